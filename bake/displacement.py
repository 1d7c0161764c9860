"""True displacement, as a step from a Scene to one whose meshes have been moved."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import replace

import numpy as np

from ..edsl.lib.undisplaced import REST_NORMAL, REST_POSITION
from ..geometry.mesh import Floats
from ..geometry.tangents import build_mesh
from ..geometry.topology import Array, area_vectors, renumber, sums, unit, weld
from ..plan.scene import Instance, Scene, SceneMaterial, SceneMesh
from ..plan.share import texel_key
from .job import Progress, Settings
from .parts import part_of
from .vertices import bake_vertices


def displace(scene: Scene, settings: Settings, progress: Progress) -> Scene:
    """Instances that move alike keep sharing their mesh."""
    known: dict[Hashable, SceneMesh] = {}
    instances = []
    for instance in scene.instances:
        moving = {slots: m.displacement for m, slots in instance.slots_of.items() if m.displacement}
        if moving:
            key = tuple((slots, texel_key(instance, each)) for slots, each in moving.items())
            if key not in known:
                known[key] = _moved(instance, moving, scene, settings, progress)
        instances.append(replace(instance, mesh=known[key]) if moving else instance)
    return replace(scene, instances=instances) if known else scene


def _moved(
    instance: Instance,
    moving: dict[tuple[int, ...], SceneMaterial],
    scene: Scene,
    settings: Settings,
    progress: Progress,
) -> SceneMesh:
    """Each point moves once, along its smooth normal, so that no crack opens at a hard edge."""
    mesh = instance.mesh
    points = renumber(weld(mesh.positions))
    smooth = _normals(mesh.positions, mesh.triangles, points)
    uv = np.zeros_like(mesh.positions[:, :2]) if mesh.uv is None else np.nan_to_num(mesh.uv)
    others = uv, uv, mesh.generated, mesh.attributes
    whole = build_mesh(mesh.triangles, mesh.positions, smooth, *others)[0]
    offsets = np.zeros((points.max() + 1, 3))
    for slots, material in moving.items():
        selection = mesh.in_slots(slots)
        # One triangle at each point is enough.
        _, first = np.unique(points[mesh.triangles[selection]], return_index=True)
        selection = selection[np.unique(first // 3)]
        part = part_of(whole.select(selection), whole, material, instance, scene.occluders)
        found = bake_vertices(part, settings, lambda *_: progress(0.0, "Displacing")).channels
        in_world = found["emission"] - found["specular_color"]
        offsets[points[mesh.triangles[selection]]] = in_world[part.mesh.triangles]
    local = offsets @ np.linalg.inv(instance.matrix[:3, :3]).T
    positions = (mesh.positions + local[points]).astype(np.float32)
    fans = renumber(weld(points[:, None], mesh.normals.round(3)))
    is_moved = offsets[points].any(axis=1, keepdims=True)
    normals = np.where(is_moved, _normals(positions, mesh.triangles, fans), mesh.normals)
    rest = {REST_POSITION: mesh.positions, REST_NORMAL: mesh.normals}
    return replace(
        mesh, positions=positions, normals=normals, attributes={**mesh.attributes, **rest}
    )


def _normals(positions: Floats, triangles: Array, groups: Array) -> Floats:
    """For each vertex, the mean over the triangles at all vertices of its group."""
    weighted = area_vectors(positions, triangles).repeat(3, axis=0)
    totals = sums(weighted, groups[triangles].ravel(), groups.max() + 1)
    return np.asarray(unit(totals)[groups], np.float32)
