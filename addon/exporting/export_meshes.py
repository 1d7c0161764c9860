"""Meshes for a glTF file: modifiers applied as in a render, with skins and shape keys kept."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import bmesh
import numpy as np
from mathutils import Matrix

from ...edsl.errors import ShadeloomError
from ...edsl.lib.undisplaced import REST_POSITION
from ...geometry.topology import unit
from ...plan.scene import SceneMesh
from ..baking.read import ByPiece, still_fits
from ..journal import Journal
from ..scene import evaluate
from ..scene import mesh_arrays as arrays
from ..scene.evaluate import Piece

_NORMALS = "shadeloom normals"


def export_pieces(
    objects: Sequence[Any], targets: Mapping[Any, ByPiece], warnings: list[Any], journal: Journal
) -> dict[Any, list[Piece]]:
    """The pieces of each object at rest. Their meshes belong to the journal."""
    with Journal() as scratch:
        evaluate.use_render_settings(objects, scratch)
        with Journal() as rest:
            for obj in objects:
                _put_at_rest(obj, rest)
            pieces = evaluate.freeze(objects, journal)
            for obj in objects:
                if obj.type == "MESH" and pieces[obj] and not pieces[obj][0].is_instanced:
                    pieces[obj][0].mesh = _complete(obj, pieces[obj][0].mesh, warnings, journal)
        posed = [obj for obj in targets if not still_fits(pieces[obj], targets[obj])]
        pieces |= evaluate.freeze(posed, journal)
    for obj in posed:
        if not still_fits(pieces[obj], targets[obj]):
            raise ShadeloomError(f"{obj.name} has changed since it was baked: export it again")
        warnings.append(
            f"{obj.name}: its pose changes which faces its modifiers make,"
            " so it is exported as posed, without skin or shape keys"
        )
        for modifier in obj.modifiers:
            if modifier.type == "ARMATURE":
                journal.set(modifier, "object", None)
    return pieces


def _put_at_rest(obj: Any, journal: Journal) -> None:
    evaluate.pin_shape_key(obj, 0, journal)
    for modifier in obj.modifiers:
        if modifier.type == "ARMATURE":
            journal.set(modifier, "show_viewport", False)


def _complete(obj: Any, frozen: Any, warnings: list[Any], journal: Journal) -> Any:
    """A mesh with the frozen one's geometry, and the object's shape keys and custom properties."""
    if not any(modifier.show_viewport for modifier in obj.modifiers):
        return journal.own(obj.data.copy())
    if not evaluate.shape_keys(obj):
        for name in obj.data.keys():  # noqa: SIM118 (datablocks cannot be iterated)
            if name not in frozen and name not in frozen.bl_rna.properties:
                frozen[name] = obj.data[name]
        return frozen
    # A copy of the object's mesh brings the keys' settings, animation and drivers along.
    mesh = journal.own(obj.data.copy())
    geometry = bmesh.new()
    geometry.from_mesh(frozen)
    geometry.to_mesh(mesh)
    geometry.free()
    basis = arrays.positions(frozen)
    for index, key in enumerate(mesh.shape_keys.key_blocks):
        with Journal() as scratch:
            evaluate.pin_shape_key(obj, index, scratch)
            points = evaluate.evaluated_positions(obj)
        if points.shape != basis.shape:
            warnings.append(
                f"{obj.name}: the shape key {key.name!r} changes how many vertices the modifiers"
                " make, so it has no effect in the file"
            )
            points = basis
        key.data.foreach_set("co", points.ravel())
    return mesh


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
