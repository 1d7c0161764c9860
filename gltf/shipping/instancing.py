"""Drawing the copies of a mesh at once, as EXT_mesh_gpu_instancing."""

from __future__ import annotations

import json
from collections.abc import Collection, Sequence

import numpy as np

from ...geometry.topology import Array, unit
from ..accessors import add_vectors
from ..document import Document, declare
from ..scene import compose
from ..schema import Json
from .primitives import is_blended, vertex_count
from .static_nodes import Anchor, Static, attach, static_nodes, take_meshes

INSTANCING = "EXT_mesh_gpu_instancing"
_MIRROR = np.diag([-1.0, 1, 1, 1])
_FEW_COPIES, _FEW_VERTICES = 4, 200  # So little is cheaper to merge than to draw by itself.
_LEAST_BLENDED = 100  # Viewers sort nodes by depth, but not instances.


def is_cheap_to_copy(document: Document, mesh: int, count: int) -> bool:
    """Whether storing a mesh `count` times over costs next to nothing."""
    primitives = document.root["meshes"][mesh]["primitives"]
    vertices = sum(vertex_count(document, primitive) for primitive in primitives)
    return count <= _FEW_COPIES and (count - 1) * vertices <= _FEW_VERTICES


def share_equal_meshes(document: Document, pinned: Collection[int]) -> None:
    """Let static nodes show one mesh where theirs differ only in name."""
    first: dict[str, int] = {}
    texts = [json.dumps(mesh["primitives"], sort_keys=True) for mesh in document.all("meshes")]
    for each in static_nodes(document, pinned):
        document.root["nodes"][each.node]["mesh"] = first.setdefault(texts[each.mesh], each.mesh)


def instance(document: Document, pinned: Collection[int]) -> int:
    """Replace the static nodes that show one mesh by one node. Returns how many were replaced.

    Viewers turn faces round by the node's transform alone, so mirrored copies get a mirrored node.
    A sheared copy stays as it is, since an instance has only translation, rotation and scale.
    """
    groups: dict[tuple[Anchor, int, bool], list[Static]] = {}
    static = static_nodes(document, pinned)
    mirrors = np.linalg.det(np.array([each.matrix for each in static]).reshape(-1, 4, 4)) < 0
    for each, is_mirrored in zip(static, mirrors.tolist(), strict=True):
        groups.setdefault((each.anchor, each.mesh, is_mirrored), []).append(each)
    taken: list[Static] = []
    for (anchor, mesh, is_mirrored), copies in groups.items():
        matrices = np.array([each.matrix for each in copies])
        parts, fits = _decompose(_MIRROR @ matrices if is_mirrored else matrices)
        if not _is_worth_it(document, mesh, int(fits.sum())):
            continue
        attributes = {name: add_vectors(document, rows[fits]) for name, rows in parts.items()}
        node: Json = {"mesh": mesh, "extensions": {INSTANCING: {"attributes": attributes}}}
        if name := document.root["nodes"][copies[0].node].get("name"):
            node["name"] = f"{name} (instances)"
        attach(document, anchor, node | ({"scale": [-1, 1, 1]} if is_mirrored else {}))
        taken += [each for each, fit in zip(copies, fits, strict=True) if fit]
    if taken:
        declare(document.root, INSTANCING, required=True)
        take_meshes(document, taken, pinned)
    return len(taken)


def _is_worth_it(document: Document, mesh: int, count: int) -> bool:
    primitives: Sequence[Json] = document.root["meshes"][mesh]["primitives"]
    if any(each.get("mode", 4) < 4 for each in primitives):  # three.js instances only triangles.
        return False
    if any(is_blended(document, each) for each in primitives):
        return count >= _LEAST_BLENDED
    return count > 1 and not is_cheap_to_copy(document, mesh, count)


def _decompose(matrices: Array) -> tuple[dict[str, Array], Array]:
    """The instances' attributes, and for each whether they give its matrix."""
    scale = np.linalg.norm(matrices[:, :3, :3], axis=1)
    translation, rotation = matrices[:, :3, 3], _quaternions(matrices[:, :3, :3] / scale[:, None])
    missed = (compose(translation, rotation, scale) - matrices)[:, :3, :3] / scale[:, None]
    parts = {"TRANSLATION": translation}
    if np.abs(rotation[:, :3]).max() > 1e-7:
        parts["ROTATION"] = rotation
    if np.abs(scale - 1).max() > 1e-6:
        parts["SCALE"] = scale
    return parts, np.abs(missed).max(axis=(1, 2)) < 1e-4


def _quaternions(m: Array) -> Array:
    """Each row of this symmetric table is a multiple of the quaternion. The longest is exact."""
    trace = np.trace(m, axis1=1, axis2=2)
    table = np.empty((len(m), 4, 4))
    table[:, :3, :3] = m + m.transpose(0, 2, 1) + np.eye(3) * (1 - trace)[:, None, None]
    table[:, 3, :3] = table[:, :3, 3] = (m - m.transpose(0, 2, 1))[:, [2, 0, 1], [1, 2, 0]]
    table[:, 3, 3] = 1 + trace
    return unit(table[np.arange(len(m)), np.einsum("nii->ni", table).argmax(axis=1)], (0, 0, 0, 1))
