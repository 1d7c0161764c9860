"""Digests of what a bake reads beyond its object's own data: pixels, and the evaluated scene."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

import bpy

from .. import current
from ..layers import stored as layers
from ..names import BAKE_UV
from ..scripting import assigned, controls
from ..scripting.assigned import digest_of

_ALWAYS_READ = 1024**2  # pixels. A script that sets some sends no update.
_SET_BY_A_BAKE = BAKE_UV, "material_index"

_pixels: dict[int, tuple[object, str]] = {}  # by session_uid
_surfaces: dict[int, str] = {}
_arrays: dict[int, dict[object, str]] = {}


def of_images(materials: Iterable[Any]) -> str:
    """The pixels that these sources read."""
    images = dict.fromkeys(image for each in materials if each for image in _images(each))
    return digest_of([_of_pixels(image) for image in images])


def forget(block: Any = None) -> None:
    """An image or an object's shape has changed, or else any may have."""
    for known in (_pixels, _surfaces, _arrays):
        if block is None:
            known.clear()
        else:
            known.pop(block.session_uid, None)


def of_evaluated(obj: Any) -> dict[str, str]:
    """What modifiers and poses make of an object in the viewport. Nothing if that hides it."""
    from ..scene import evaluate

    if not obj.visible_get():
        return {}
    if obj.type == "MESH" and not evaluate.has_geometry_nodes(obj):
        found = [_of_mesh(obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).data)]
    else:
        found = sorted({shape for owner, shape, _ in _meshes() if owner == obj})
    return {"faces": digest_of([f for f, _ in found]), "pose": digest_of([p for _, p in found])}


def of_neighbours(material: Any) -> list[str]:
    """The shapes of the objects whose nearness is a mask."""
    found = filter(None, (mask.object for mask in layers.masks_of_kind(material, "NEAR")))
    return [_of_surface(obj) for obj in found]


def of_arrays(source: Any) -> list[str]:
    """What a source's buffers read of other objects. It runs no script."""
    chosen = (each for each in controls.in_use(source) if each.kind == controls.ARRAY)
    return [_of_object(each.object) for each in chosen if each.object]


def _of_object(obj: Any) -> str:
    from ..kernels.object_inputs import digest_of_object

    known, frame = _arrays.get(obj.session_uid, {}), current.context().scene.frame_float
    if frame not in known:
        known = {frame: digest_of_object(obj)}
    _arrays[obj.session_uid] = known
    return known[frame]


def _of_surface(obj: Any) -> str:
    from ...cache import digest
    from ..scene.neighbours import triangles_of

    if obj.session_uid not in _surfaces:
        _surfaces[obj.session_uid] = digest(*triangles_of(obj) or ()).hex()
    return _surfaces[obj.session_uid]


def of_others() -> str:
    """All meshes of the viewport, and where they are."""
    return digest_of(sorted((shape, matrix) for _, shape, matrix in _meshes()))


def _meshes() -> Iterator[tuple[Any, tuple[str, str], str]]:
    known: dict[int, tuple[str, str]] = {}
    instances: Any = bpy.context.evaluated_depsgraph_get().object_instances
    for each in instances:
        if each.object.type == "MESH" and len((mesh := each.object.data).polygons):
            if (key := mesh.as_pointer()) not in known:
                known[key] = _of_mesh(mesh)
            matrix = [round(number, 4) + 0.0 for row in each.matrix_world for number in row]
            yield (each.parent or each.object).original, known[key], str(matrix)


def _of_mesh(mesh: Any) -> tuple[str, str]:
    """Its faces, and all that lies on them."""
    from ...cache import digest
    from ..scene import mesh_arrays as arrays

    if not len(mesh.polygons):
        return "", ""
    named = sorted((each for each in mesh.attributes), key=lambda each: each.name)
    values = (
        arrays.read(each.data, *arrays.ATTRIBUTE_TYPES[each.data_type])
        for each in named
        if each.name[0] != "." and each.name not in _SET_BY_A_BAKE
        if each.data_type in arrays.ATTRIBUTE_TYPES
    )
    return digest(arrays.corner_vertices(mesh)).hex(), digest(*values).hex()


def _images(material: Any) -> Iterator[Any]:
    for source in assigned.sources_in(material):
        yield from filter(None, (each.image for each in controls.in_use(source)))
    yield from layers.images(material)
    base = [] if assigned.source_of(material) else [layers.nodes_of(material)]
    trees = [each.node_tree for each in (*base, *layers.node_materials(material)) if each.node_tree]
    for tree in trees:  # which grows
        for node in tree.nodes:
            if (group := getattr(node, "node_tree", None)) and group not in trees:
                trees.append(group)
            elif getattr(node, "image", None) and any(each.is_linked for each in node.outputs):
                yield node.image


def _of_pixels(image: Any) -> str:
    from ...cache import digest
    from ..node_trees.node_images import float_pixels

    width, height = image.size
    state = image.is_dirty, image.packed_file and image.packed_file.size, width, height
    is_unsure = image.is_dirty and width * height <= _ALWAYS_READ
    if is_unsure or _pixels.get(image.session_uid, (None,))[0] != state:
        _pixels[image.session_uid] = state, digest(float_pixels(image)).hex() if width else ""
    return _pixels[image.session_uid][1]
