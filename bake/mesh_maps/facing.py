"""Which side of a two-sided surface gets its one lightmap: that which the cameras see.

A room is often a cube seen from within, and a renderer does not mind which way a wall faces.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...edsl.calls.intrinsics import dot, select
from ...edsl.calls.kernel import KernelSource
from ...edsl.calls.shader import Shader
from ...edsl.calls.threads import thread_position
from ...edsl.lib.bvh import Bvh
from ...edsl.types.basic_types import Float, Int, Vec3
from ...edsl.types.buffers import Buffer, Output
from ...geometry.mesh import Occluder
from ...geometry.topology import Array, components, shared_edges, unit, weld
from ...plan.scene import Instance, Scene
from ...runtime.device import Device
from ..masks.geometry import Geometry, in_world, outward
from ..shading.recording import launch

SIDE = "shadeloom:side"  # an attribute: -1 where a surface has been turned over
_RAYS = 1 << 16  # from each camera
_CLEAR_MAJORITY = 4


@KernelSource
def look_around(
    sh: Shader, tree: Bvh, eye: Vec3, directions: Buffer[Vec3], seen: Output[Int]
) -> None:
    """Each ray's triangle counted from 1, and negative if its back is met."""
    sh.direction = directions[thread_position().x]
    sh.hit = tree.cast(eye, sh.direction)
    sh.side = select(dot(sh.hit.normal, sh.direction) > Float(0), -1, 1)
    seen[thread_position().x] = (sh.hit.triangle + 1) * sh.side


def facing(scene: Scene, eyes: Sequence[Array], device: Device) -> Scene:
    """Each connected piece of which the eyes see mostly the back is turned over."""
    shown = [each for each in scene.instances if not each.is_repeated and not each.high]
    if not (eyes and any(material.double_sided for each in shown for material in each.slots_of)):
        return scene
    objects = [
        Occluder(each.mesh.positions, outward(each.mesh.triangles, each.matrix), each.matrix)
        for each in shown
    ]
    seen = np.concatenate([_seen_from(eye, objects, device) for eye in eyes])
    count = sum(len(each.triangles) for each in objects)
    fronts, backs = (np.bincount(x[x > 0] - 1, minlength=count) for x in (seen, -seen))
    turned, first = {}, 0
    for instance in shown:
        own = slice(first, first := first + len(instance.mesh.triangles))
        if backs[own].any():
            turned[instance] = _turned(instance, backs[own] - _CLEAR_MAJORITY * fronts[own])
    return replace(scene, instances=[turned.get(each, each) for each in scene.instances])


def _seen_from(eye: Array, objects: Sequence[Occluder], device: Device) -> Array:
    """Half of the rays go all around, and half towards triangles, so that small things are met."""
    random = np.random.default_rng(0)
    aims = [random.normal(size=(_RAYS // 2, 3))]
    for each in objects:
        some = random.integers(len(each.triangles), size=max(_RAYS // 2 // len(objects), 8))
        points = np.einsum(
            "tc,tcx->tx",
            random.dirichlet((1, 1, 1), len(some)),
            each.positions[each.triangles[some]],
        )
        aims.append(in_world(points, each.matrix) - eye)
    directions = unit(np.concatenate(aims))
    directions = np.resize(directions, (-(-len(directions) // 256) * 256, 3))
    seen = device.array(Int._layout, len(directions))
    arguments = {
        "tree": Geometry(device).tree_of(objects),
        "eye": eye,
        "directions": device.upload(Vec3._layout, directions.astype(np.float32)),
        "seen": seen,
    }
    launch(device, look_around, len(directions), arguments)
    return np.asarray(seen.read())


def _turned(instance: Instance, votes: Array) -> Instance:
    mesh = instance.mesh
    forth, back = shared_edges(weld(mesh.positions)[mesh.triangles])
    pieces = components(len(mesh.triangles), forth // 3, back // 3)
    may_turn = np.array([bool(each and each.double_sided) for each in instance.materials])
    chosen = (np.bincount(pieces, votes)[pieces] > 0) & may_turn[mesh.slots]
    if not chosen.any():
        return instance
    sides = np.ones((len(mesh.positions), 1), np.float32)
    sides[mesh.triangles[chosen]] = -1
    mesh = replace(
        mesh,
        triangles=np.where(chosen[:, None], mesh.triangles[:, [0, 2, 1]], mesh.triangles),
        normals=mesh.normals * sides,
        attributes={**mesh.attributes, SIDE: sides},
    )
    return replace(instance, mesh=mesh)
