"""Cages: inflated copies of low-poly meshes, from which rays look for the high-poly surface."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..edsl.errors import ShadeloomError
from ..geometry.mesh import Floats
from ..geometry.pairing import nearest_rows
from ..geometry.topology import Array, weld
from ..geometry.transforms import transform_points
from .scene import Instance

CAGE = "shadeloom:cage"  # an attribute: from each vertex to its place on the cage, in the world


def with_cages(
    instances: Sequence[Instance], cages: Sequence[Instance], must_fit: bool = True
) -> list[Instance]:
    """Each cage goes to the nearest low-poly instance that has its faces."""
    found = ((low, cage, _offsets(low, cage)) for low in instances if low.high for cage in cages)
    fitting = [(low, cage, offsets) for low, cage, offsets in found if offsets is not None]
    caged, left = dict[Instance, Instance](), list(cages)
    for low, cage, offsets in sorted(fitting, key=lambda each: float(np.square(each[2]).mean())):
        if low not in caged and cage in left:
            caged[low] = _with_offsets(low, offsets)
            left.remove(cage)
    if left and must_fit:
        raise ShadeloomError(
            f"the cage {left[0].name} has the faces of no low-poly object that lacks a cage:"
            " copy that object, and only move its vertices"
        )
    return [caged.get(each, each) for each in instances]


def with_high_of(instance: Instance, source: Instance) -> Instance:
    """It takes on what another of its shape does, whatever the order of their vertices."""
    instance = replace(instance, high=source.high, reach=source.reach)
    if CAGE not in source.mesh.attributes:
        return instance
    rows = nearest_rows(_in_world(instance), _in_world(source))
    return _with_offsets(instance, source.mesh.attributes[CAGE][rows])


def _with_offsets(instance: Instance, offsets: Floats) -> Instance:
    attributes = {**instance.mesh.attributes, CAGE: offsets}
    return replace(instance, mesh=replace(instance.mesh, attributes=attributes))


def _offsets(low: Instance, cage: Instance) -> Floats | None:
    ours, theirs = low.mesh, cage.mesh
    if len(ours.triangles) != len(theirs.triangles):
        return None
    here, there = _in_world(low), _in_world(cage)
    if ours.faces is not None and theirs.faces is not None:
        # Vertices are face corners, which agree even where polygons are cut otherwise.
        fits = len(here) == len(there) and np.array_equal(ours.faces, theirs.faces)
        return (there - here).astype(np.float32) if fits else None
    moved = here.copy()
    moved[ours.triangles] = there[theirs.triangles]
    is_torn = np.abs(moved[weld(ours.positions)[ours.triangles]] - there[theirs.triangles])
    if is_torn.max() > 1e-4 * np.ptp(there, axis=0).max():
        return None
    return (moved - here).astype(np.float32)


def _in_world(instance: Instance) -> Array:
    return transform_points(instance.mesh.positions, instance.matrix)
