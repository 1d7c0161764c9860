"""Shape keys as glTF's morph targets can hold them: each an offset from the basis, with no mask."""

from __future__ import annotations

from typing import Any

import bmesh
import numpy as np

from .. import current
from ..journal import Journal
from ..scene import evaluate
from ..scene import mesh_arrays as arrays


def are_relative(obj: Any) -> bool:
    """False too for an object that has none."""
    return bool(evaluate.shape_keys(obj) and obj.data.shape_keys.use_relative)


def pinned(obj: Any) -> int | None:
    """The number of the key that is shown alone, if any is."""
    return obj.active_shape_key_index if obj.show_only_shape_key else None


def needs_rewriting(obj: Any) -> bool:
    """Whether the exporter would give the keys another effect than they have on screen."""
    keys = evaluate.shape_keys(obj)
    return bool(keys) and (not are_relative(obj) or obj.show_only_shape_key or _are_indirect(keys))


def with_keys(obj: Any, frozen: Any, pin: int | None, warnings: list[Any], journal: Journal) -> Any:
    """A mesh with the object's keys. `frozen` is its basis after modifiers, if it has any."""
    # A copy of the object's mesh brings the keys' settings, animation and drivers along.
    mesh = journal.own(obj.data.copy())
    is_rewritten = _are_indirect(evaluate.shape_keys(obj))
    if is_rewritten:
        _make_direct(obj, mesh, pin)
    if frozen is not None:
        with Journal() as scratch:
            shapes = _modified_shapes(_twin(obj, mesh, scratch) if is_rewritten else obj)
        geometry = bmesh.new()
        geometry.from_mesh(frozen)
        geometry.to_mesh(mesh)
        geometry.free()
        basis = arrays.positions(frozen)
        for key, points in zip(mesh.shape_keys.key_blocks, shapes, strict=True):
            if points.shape != basis.shape:
                warnings.append(
                    f"{obj.name}: the shape key {key.name!r} changes how many vertices the"
                    " modifiers make, so it has no effect in the file"
                )
            key.data.foreach_set("co", (points if points.shape == basis.shape else basis).ravel())
    if pin is not None:
        mesh.shape_keys.animation_data_clear()
        for index, key in enumerate(mesh.shape_keys.key_blocks):
            key.slider_min, key.slider_max = min(key.slider_min, 0), max(key.slider_max, 1)
            key.value = index == pin
    return mesh


def _are_indirect(keys: list[Any]) -> bool:
    return any(key.vertex_group or key.relative_key != keys[0] for key in keys[1:])


def _make_direct(obj: Any, mesh: Any, pin: int | None) -> None:
    keys = list(mesh.shape_keys.key_blocks)
    shapes = {key.name: arrays.read(key.data, "co", 3) for key in keys}
    basis = shapes[keys[0].name]
    is_masked = any(key.vertex_group for key in keys)
    vertices, groups, weights = arrays.group_weights(mesh) if is_masked else (np.zeros(0),) * 3
    for index, key in enumerate(keys[1:], 1):
        offsets = shapes[key.name] - (basis if index == pin else shapes[key.relative_key.name])
        if group := obj.vertex_groups.get(key.vertex_group):
            inside = groups == group.index
            offsets *= np.bincount(vertices[inside], weights[inside], len(basis))[:, None]
        key.data.foreach_set("co", (basis + offsets).ravel())
        key.vertex_group, key.relative_key = "", keys[0]


def _twin(obj: Any, mesh: Any, journal: Journal) -> Any:
    """The object's modifiers on another mesh."""
    twin = journal.own(obj.copy())
    twin.data = mesh
    journal.link(twin, current.context().scene.collection)
    return twin


def _modified_shapes(obj: Any) -> list[Any]:
    shapes = []
    for index in range(len(evaluate.shape_keys(obj))):
        with Journal() as scratch:
            evaluate.pin_shape_key(obj, index, scratch)
            shapes.append(evaluate.evaluated_positions(obj))
    return shapes
