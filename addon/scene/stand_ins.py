"""Meshes that stand for hair and points in a file, with all that a material may ask of those."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np

from ...geometry.strands import Fitted, between, fit_rings, most_triangles, share_budget
from ...geometry.topology import Array
from ...geometry.transforms import transform_points
from ...geometry.tubes import Tubes, build_tubes
from ..journal import Journal
from . import mesh_arrays as arrays
from .attributes import hashed
from .evaluate import Piece, StandIn
from .hair import Hair, read_hair

TRIANGLE_BUDGET = 500_000  # for all the hair and points of a file
_STRAND_TEXELS, _POINT_TEXELS = 64, 2
_TYPES = {1: "FLOAT", 3: "FLOAT_VECTOR", 4: "FLOAT_COLOR"}  # by width


def piece_of(stand_in: StandIn, journal: Journal) -> Piece:
    """With a new mesh, which belongs to the journal."""
    tubes = stand_in.tubes
    mesh: Any = journal.own(bpy.data.meshes.new(stand_in.label))
    mesh.vertices.add(len(tubes.positions))
    mesh.loops.add(tubes.triangles.size)
    mesh.polygons.add(len(tubes.triangles))
    mesh.attributes["position"].data.foreach_set("vector", tubes.positions.ravel())
    mesh.attributes[".corner_vert"].data.foreach_set("value", tubes.triangles.ravel())
    mesh.polygons.foreach_set("loop_start", np.arange(len(tubes.triangles), dtype="i") * 3)
    mesh.update(calc_edges=True)
    for name, values in stand_in.attributes.items():
        _write(mesh, tubes, name, values.astype(np.float32)[tubes.rings])
    if stand_in.default_uv in mesh.uv_layers:
        mesh.uv_layers.active = mesh.uv_layers[stand_in.default_uv]
        mesh.uv_layers.active.active_render = True
    if stand_in.default_color in mesh.color_attributes:
        mesh.attributes.default_color_name = stand_in.default_color
    material = next((m for m in bpy.data.materials if m.session_uid == stand_in.material), None)
    space = np.full(3, 0.5), np.full(3, 0.5)
    return Piece(mesh, [material], space, list(stand_in.placements), stand_in=stand_in)


def _write(mesh: Any, tubes: Tubes, name: str, values: Array) -> None:
    if values.shape[1] in _TYPES:
        kind = _TYPES[values.shape[1]]
        made = mesh.attributes.new(name, kind, "POINT")
        made.data.foreach_set(arrays.ATTRIBUTE_TYPES[kind][0], values.ravel())
    elif len(mesh.uv_layers) < arrays.MAX_UV_MAPS:
        arrays.write_uv(mesh, name, values[tubes.triangles.ravel()])


def read_stand_ins(
    objects: Sequence[Any], override: Any, notes: list[str]
) -> dict[int, list[StandIn]]:
    """By the session_uid of their object. Render settings must be in use."""
    found = read_hair(objects, override)
    every = [(obj, hair) for obj, each in found.items() for hair in each]
    shares = share_budget([most_triangles(hair.strands) for _, hair in every], TRIANGLE_BUDGET)
    made: dict[int, list[StandIn]] = {}
    for (obj, hair), share in zip(every, shares, strict=True):
        fitted = fit_rings(hair.strands, share)
        stand_in = _stand_in(obj, hair, fitted)
        if len(stand_in.tubes.triangles):
            made.setdefault(obj.session_uid, []).append(stand_in)
        kept, total = len(fitted.rings.counts), round(len(hair.numbers) * hair.strands.stands_for)
        if kept < total:
            kind = "points" if hair.strands.counts is None else "strands"
            notes.append(
                f"{obj.name}: {kept:,} of {total:,} {kind} stand for all,"
                f" to stay within {TRIANGLE_BUDGET:,} triangles"
            )
    return made


def _stand_in(obj: Any, hair: Hair, fitted: Fitted) -> StandIn:
    strands, is_cloud = hair.strands, hair.strands.counts is None
    values = {name: between(each, fitted.place) for name, each in hair.by_point.items()}
    values |= {name: each[fitted.strand] for name, each in hair.by_strand.items()}
    roots = strands.points[strands.starts[fitted.strand]]
    tubes = build_tubes(fitted.rings, _POINT_TEXELS if is_cloud else _STRAND_TEXELS)
    generated: Array = tubes.positions
    if hair.texture_space:
        centre, half = hair.texture_space
        generated = ((roots - centre) / np.where(half == 0, np.inf, 2 * half) + 0.5)[tubes.rings]
    return StandIn(
        label=hair.label,
        tubes=tubes,
        material=hair.material.session_uid if hair.material else 0,
        placements=hair.placements,
        generated=generated,
        attributes=values | _built_ins(obj, hair, fitted, roots),
        default_uv=hair.default_uv,
        default_color=hair.default_color,
    )


def _built_ins(obj: Any, hair: Hair, fitted: Fitted, roots: Array) -> dict[str, Array]:
    """What Curves Info and Point Info give."""
    strands = hair.strands
    matrix = np.array(obj.matrix_world) @ hair.placements[0]
    scale = np.linalg.norm(matrix[:3, :3].sum(axis=1)) / np.sqrt(3)
    radius = between(strands.radii[:, None], fitted.place) * scale
    random = hashed(hair.numbers, words=2)[fitted.strand, None]
    if strands.counts is None:
        position = transform_points(roots, matrix)
        found = {"point_position": position, "point_radius": radius, "point_random": random}
    else:
        found = {
            "is_strand": np.ones_like(radius),
            "intercept": fitted.rings.along[:, None],
            "strand_length": strands.lengths[fitted.strand, None],
            "strand_thickness": 2 * radius,
            "strand_random": random,
        }
    return {f"shadeloom:{name}": values for name, values in found.items()}
