"""The UV map for painting, on which every face of some meshes has a place of its own."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...edsl.errors import ShadeloomError
from ...geometry.mesh import Floats
from ...geometry.packing import pack
from ...geometry.unwrap import Shape, unwrap
from ...geometry.uv_check import fit
from ..baking.read_meshes import source_uv_name
from ..names import PAINT_UV
from ..scene import mesh_arrays as arrays

_PACKED_FOR = 0.5  # of the image's size, which doubles the gaps: a brush bleeds into them


def lay_out(objects: Sequence[Any], size: int) -> None:
    """A copy of their own UVs if those are sound together, and otherwise new islands."""
    owners = {obj.data: obj for obj in reversed(objects)}
    for mesh in owners:
        if len(mesh.uv_layers) >= arrays.MAX_UV_MAPS:
            raise ShadeloomError(
                f"The mesh {mesh.name!r} has no room for another UV map: remove one"
            )
    shapes = [_shape(obj) for obj in owners.values()]
    for mesh, uv in zip(owners, _own_if_sound(shapes) or _packed(shapes, size), strict=True):
        arrays.write_uv(mesh, PAINT_UV, uv)


def _shape(obj: Any) -> Shape:
    """With a vertex for each face corner."""
    mesh, name = obj.data, source_uv_name(obj.data)
    points = arrays.positions(mesh)[arrays.corner_vertices(mesh)]
    if not np.isfinite(points).all():
        raise ShadeloomError(f"{obj.name} has vertices at NaN or infinity: delete or move them")
    scale = np.abs(np.array(obj.matrix_world.to_scale(), np.float32))
    triangles, uv = arrays.triangles(mesh), arrays.read_uv(mesh, name) if name else None
    faces = arrays.corner_faces(mesh)[triangles[:, 0]]
    return Shape(points * np.where(scale > 0, scale, 1).astype(np.float32), triangles, faces, uv)


def _own_if_sound(shapes: list[Shape]) -> list[Floats] | None:
    uvs = [each.uv for each in shapes if each.uv is not None]
    if len(uvs) < len(shapes):
        return None
    starts = np.cumsum([0, *map(len, uvs)])
    triangles = np.concatenate(
        [each.triangles + at for each, at in zip(shapes, starts, strict=False)]
    )
    found = fit(np.concatenate(uvs), triangles, np.concatenate([each.positions for each in shapes]))
    is_sound = not found.problems and found.tiles is None and not any(found.shift)
    return uvs if is_sound else None


def _packed(shapes: list[Shape], size: int) -> list[Floats]:
    side = int(size * _PACKED_FOR)
    packed, found = pack(unwrap(shapes), [1.0] * len(shapes), side, side), []
    for shape, uv in zip(shapes, packed.uv, strict=True):
        found.append(np.zeros((len(shape.positions), 2), np.float32))
        found[-1][shape.triangles] = uv
    return found
