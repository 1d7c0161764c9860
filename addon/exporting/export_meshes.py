"""Meshes for a glTF file: modifiers applied as in a render, with skins and shape keys kept."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import bmesh
import numpy as np
from mathutils import Matrix

from ...bake.result import BakeResult
from ...edsl.errors import ShadeloomError
from ...edsl.lib.undisplaced import REST_POSITION
from ...geometry.topology import unit
from ...plan.scene import SceneMesh
from ..baking.read import ByPiece, still_fits
from ..journal import Journal
from ..scene import evaluate
from ..scene import mesh_arrays as arrays
from ..scene.evaluate import Piece
from . import shape_keys, skins
from .options import ExporterOptions
from .skins import Posing
from .staged import Staged

_NORMALS = "shadeloom normals"


def export_pieces(
    objects: Sequence[Any],
    targets: Mapping[Any, ByPiece],
    result: BakeResult,
    staged: Staged,
    options: ExporterOptions,
    journal: Journal,
) -> dict[Any, list[Piece]]:
    """The pieces of each object, at rest where a skin can pose them. The journal owns them.

    Render settings must be in use.
    """
    contents, warnings = result.plan.scene.contents, result.warnings
    fits = {obj: skins.fit_skin(obj, options, warnings) for obj in objects}
    sampled = [obj for obj in objects if fits[obj].posing is Posing.SAMPLED]
    with Journal() as rest:
        pins = {obj: shape_keys.pinned(obj) for obj in objects}
        for obj in objects:
            if shape_keys.are_relative(obj) and obj not in sampled:
                evaluate.pin_shape_key(obj, 0, rest)
            if fits[obj].posing is Posing.SKIN:
                skins.switch_off(obj, rest)
        pieces = evaluate.freeze(objects, journal)
        for obj in objects:
            for own in (each for each in pieces[obj] if each.is_own):
                if obj not in sampled:
                    own.mesh = _complete(obj, own.mesh, pins[obj], warnings, journal)
                skins.add_keys(own.mesh, fits[obj], staged, journal)
    contents.apply(pieces, journal)
    posed = [obj for obj in targets if not still_fits(pieces[obj], targets[obj])]
    again = evaluate.freeze(posed, journal)
    contents.apply(again, journal)
    for obj in posed:
        if not still_fits(again[obj], targets[obj]):
            raise ShadeloomError(f"{obj.name} has changed since it was baked: export it again")
        warnings.append(
            f"{obj.name}: its pose changes which faces its modifiers make,"
            " so it is exported as posed, without skin or shape keys"
        )
    for obj in objects:
        for modifier in (each for each in obj.modifiers if each.type == "ARMATURE"):
            if obj in again or fits[obj].posing is not Posing.SKIN or not modifier.show_render:
                journal.set(modifier, "object", None)
    return pieces | again


def _complete(obj: Any, frozen: Any, pin: int | None, warnings: list[Any], journal: Journal) -> Any:
    """A mesh with the frozen one's geometry, and the object's shape keys and custom properties."""
    is_modified = any(each.show_viewport for each in obj.modifiers) or skins.has_deforming_parent(
        obj
    )
    if not is_modified and not evaluate.shape_keys(obj):
        return journal.own(obj.data.copy())
    if shape_keys.are_relative(obj):
        return shape_keys.with_keys(obj, frozen if is_modified else None, pin, warnings, journal)
    if evaluate.shape_keys(obj):
        warnings.append(
            f"{obj.name}: glTF has no absolute shape keys, so it keeps the shape of this frame"
        )
    for name in obj.data.keys():  # noqa: SIM118 (datablocks cannot be iterated)
        if name not in frozen and name not in frozen.bl_rna.properties:
            frozen[name] = obj.data[name]
    return frozen


def apply_scale(mesh: Any, scale: Any) -> None:
    """Scale a mesh and its shape keys. Normals turn as they would under the object's scale."""
    with _carrying(mesh, unit(arrays.read(mesh.corner_normals, "vector", 3) / scale)):
        mesh.transform(Matrix.Diagonal((*scale, 1)), shape_keys=True)
        if np.prod(scale) < 0:
            mesh.flip_normals()


def apply_displacement(mesh: Any, read: SceneMesh) -> None:
    """Move a mesh and its shape keys as far as the one that was read from it has been moved."""
    if REST_POSITION not in read.attributes:
        return
    offsets = np.zeros((len(mesh.vertices), 3), np.float32)
    offsets[arrays.corner_vertices(mesh)] = read.positions - read.attributes[REST_POSITION]
    keys = mesh.shape_keys.key_blocks if mesh.shape_keys else ()
    for points in (mesh.vertices, *(key.data for key in keys)):
        points.foreach_set("co", (arrays.read(points, "co", 3) + offsets).ravel())
    mesh.update()
    mesh.shade_smooth()
    mesh.normals_split_custom_set(read.normals)


def split_ngons(mesh: Any) -> None:
    """Triangulate faces of five or more corners, for which Blender computes no tangents."""
    if arrays.read(mesh.polygons, "loop_total", 1, np.int32).max(initial=0) < 5:
        return
    with _carrying(mesh, arrays.read(mesh.corner_normals, "vector", 3)):
        geometry: Any = bmesh.new()
        geometry.from_mesh(mesh)
        ngons = [face for face in geometry.faces if len(face.verts) > 4]
        bmesh.ops.triangulate(geometry, faces=ngons, ngon_method="EAR_CLIP")
        geometry.to_mesh(mesh)
        geometry.free()


@contextmanager
def _carrying(mesh: Any, normals: Any) -> Iterator[None]:
    """The mesh ends with these normals, however its corners are moved or copied."""
    stored = mesh.attributes.new(_NORMALS, "FLOAT_VECTOR", "CORNER")
    stored.data.foreach_set("vector", normals.astype(np.float32).ravel())
    yield
    normals = arrays.read(mesh.attributes[_NORMALS].data, "vector", 3)
    mesh.attributes.remove(mesh.attributes[_NORMALS])
    if not np.allclose(normals, arrays.read(mesh.corner_normals, "vector", 3), atol=1e-4):
        mesh.normals_split_custom_set(normals)
