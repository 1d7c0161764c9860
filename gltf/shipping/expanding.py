"""Undoing quantisation and instancing, for those that read neither."""

from __future__ import annotations

import numpy as np
import pygltflib

from ...geometry.topology import unit
from ..accessors import add_vectors, read_floats
from ..document import Document, remove_extension, undeclare
from .instancing import INSTANCING
from .primitives import all_primitives
from .quantizing import QUANTIZATION

_WIDTHS = {"TRANSLATION": 3, "ROTATION": 4, "SCALE": 3}


def expand_instances(document: Document) -> int:
    """Give each instance a node. Returns how many there are."""
    count = 0
    for node in [each for each in document.all("nodes") if "mesh" in each]:
        table = node.get("extensions", {}).get(INSTANCING, {}).get("attributes", {})
        columns = {
            x.lower(): read_floats(document, table[x], _WIDTHS[x]) for x in _WIDTHS if x in table
        }
        if not remove_extension(node, INSTANCING) or not columns:
            continue
        if "rotation" in columns:
            columns["rotation"] = unit(columns["rotation"].astype(float), (0, 0, 0, 1))
        shown = {key: node.pop(key) for key in ("mesh", "weights") if key in node}
        for values in zip(*(rows.tolist() for rows in columns.values()), strict=False):
            child = document.add("nodes", shown | dict(zip(columns, values, strict=True)))
            node.setdefault("children", []).append(child)
            count += 1
    return count


def restore_floats(document: Document) -> None:
    """Store as floats what only KHR_mesh_quantization allows to be integers."""
    if QUANTIZATION not in document.root.get("extensionsUsed", ()):
        return
    restored: dict[int, int] = {}
    for primitive in all_primitives(document):
        for table in (primitive["attributes"], *primitive.get("targets", ())):
            for name, index in table.items():
                is_float = document.root["accessors"][index]["componentType"] == pygltflib.FLOAT
                if is_float or not name.startswith(("POSITION", "NORMAL", "TANGENT", "TEXCOORD_")):
                    continue
                if index not in restored:
                    rows = read_floats(document, index)
                    if name in ("NORMAL", "TANGENT") and table is primitive["attributes"]:
                        rows = np.hstack([unit(rows[:, :3]), np.sign(rows[:, 3:])])
                    restored[index] = add_vectors(document, rows, bounded=name == "POSITION")
                table[name] = restored[index]
    undeclare(document.root, QUANTIZATION)
