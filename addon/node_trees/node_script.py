"""Convert to Script, for the operator and the command."""

from __future__ import annotations

import io
import json
import re
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ... import language
from ...edsl.errors import ShadeloomError
from ...files.inputs import Inputs
from ...files.ownership import Names, inspect
from ...files.writing import write_files
from ...loading.failures import suggest
from ...nodes.errors import NodeWarning
from ...nodes.material import describe
from ...nodes.script import Script, to_script
from .. import current
from ..scene.file_references import missing_link
from ..scripting.assigned import script_files
from ..stored.links import original_of
from .node_graph import read_graph

_LOADS = re.compile(
    r"^(IMAGES = dict\(np\.load\(Path\(__file__\))\.with_\w+\(\"(.*)\.npz\"\)", re.MULTILINE
)


def material_names() -> list[str]:
    """Of the open file's materials that something uses, without the bakes of them."""
    used = (each for each in bpy.data.materials if each.users and not each.is_grease_pencil)
    return [each.name for each in used if original_of(each) == each]


def find_material(name: str) -> Any:
    """The open file's material of that name."""
    if (material := bpy.data.materials.get(name)) is None:
        hint = suggest(name, bpy.data.materials.keys(), "materials")
        raise ShadeloomError(f"there is no material {name!r}. {hint}")
    if material.is_missing:
        raise ShadeloomError(missing_link(material))
    return material


def convert(material: Any, obj: Any = None) -> tuple[Script, tuple[NodeWarning, ...]]:
    """The script for a material as it is on `obj`, or else on the first object that has it."""
    graph = read_graph(material, wearer(material, obj))
    description = describe(graph, for_script=True)
    return to_script(description, vars(language)), description.warnings


def wearer(material: Any, obj: Any = None) -> Any:
    """`obj` if it has the material, or else the first object that does."""
    users = (each for each in current.context().scene.objects if _wears(each, material))
    return obj if obj and _wears(obj, material) else next(users, None)


def trees_of(material: Any) -> list[Any]:
    """Its tree of nodes, and those of the groups in it at any depth."""
    trees = [material.node_tree] if material.node_tree else []
    for tree in trees:
        groups = {node.node_tree for node in tree.nodes if node.type == "GROUP"}
        trees += groups - {None, *trees}
    return trees


def _wears(obj: Any, material: Any) -> bool:
    return any(
        original_of(slot.material) == material or slot.material == material
        for slot in obj.material_slots
    )


def save(script: Script, path: Path) -> list[Path]:
    """Write the script, and beside it an .npz file of its images if it has any."""
    if path.suffix.lower() != ".py":
        raise ShadeloomError(f"a script's name ends in .py, unlike {path.name!r}")
    inputs = Inputs([*filter(None, [bpy.data.filepath]), *script_files()])
    inputs.protect(path)
    # Only the images of the script that is replaced may go with it.
    loaded = _LOADS.finditer(inspect(path).decode(errors="replace"))
    stems = (found[2] or path.stem for found in loaded)
    own = [f"{stem}.npz" for stem in stems if re.fullmatch(rf"{re.escape(path.stem)}(_\d+)?", stem)]
    names, files = Names(path.parent, own, inputs), {path: script.text.encode()}
    if script.pictures:
        archive = io.BytesIO()
        arrays: dict[str, Any] = {name: each.read() for name, each in script.pictures.items()}
        np.savez_compressed(archive, **arrays)
        name = f"{names.claim(path.stem, ['.npz'])}.npz"
        files[path.with_name(name)] = archive.getvalue()
        if name != f"{path.stem}.npz":
            call = f".with_name({json.dumps(name, ensure_ascii=False)})"
            files[path] = _LOADS.sub(lambda found: found[1] + call, script.text).encode()
    written = write_files(files | {path.with_name(k): each for k, each in script.scripts.items()})
    names.remove_leftovers(written)
    return written
