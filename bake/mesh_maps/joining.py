"""Many parts as one, in the world. Each part costs its own calls of the device, however small."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np

from ...geometry.mesh import Mesh
from ...geometry.topology import unit
from ...geometry.transforms import mirrors
from ..job import Part
from ..masks.geometry import in_world, outward, world_normals


def joined(parts: Sequence[Part]) -> list[Part]:
    """For materials that read nothing in object space, and no mask of their own object alone.

    Parts join if their values are the very same objects.
    """
    groups: dict[Hashable, list[Part]] = {}
    for part in parts:
        names = part.material.attributes(part.values)
        present = tuple((n, x.shape[1:]) for n, x in part.mesh.attributes.items() if n in names)
        values = tuple((name, id(value)) for name, value in part.values.items())
        is_alone = part.high or part.material.program_for(part.values).computed
        groups.setdefault(part if is_alone else (part.material, values, present), []).append(part)
    return [_as_one(group) if len(group) > 1 else group[0] for group in groups.values()]


def _as_one(parts: Sequence[Part]) -> Part:
    first, meshes = parts[0], list(map(_in_world, parts))
    starts = np.cumsum([0, *(len(each.positions) for each in meshes)], dtype=np.int32)
    fields = ("positions", "normals", "bake_uv", "tangents", "uv", "generated")
    names = set(first.material.attributes(first.values)).intersection(first.mesh.attributes)
    mesh = Mesh(
        triangles=np.concatenate([x.triangles + at for x, at in zip(meshes, starts, strict=False)]),
        attributes={name: np.concatenate([x.attributes[name] for x in meshes]) for name in names},
        **{name: np.concatenate([getattr(x, name) for x in meshes]) for name in fields},
    )
    return Part(
        mesh, first.material, first.values, occluders=first.occluders, occluders_are_all=True
    )


def _in_world(part: Part) -> Mesh:
    """With only the vertices that it uses."""
    mesh, linear = part.mesh, np.asarray(part.matrix)[:3, :3]
    used, corners = np.unique(mesh.triangles, return_inverse=True)
    tangents = mesh.tangents[used]
    tangents[:, :3] = unit(tangents[:, :3] @ linear.T)
    tangents[:, 3] *= -1 if mirrors(linear) else 1
    return replace(
        mesh,
        triangles=outward(corners.reshape(-1, 3).astype(np.int32), part.matrix),
        positions=in_world(mesh.positions[used], part.matrix),
        normals=world_normals(mesh.normals[used], part.matrix),
        tangents=tangents,
        attributes={name: values[used] for name, values in mesh.attributes.items()},
        **{name: getattr(mesh, name)[used] for name in ("bake_uv", "uv", "generated")},
    )
