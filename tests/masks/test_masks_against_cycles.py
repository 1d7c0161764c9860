"""Occlusion, bevels and high-poly normals, beside Cycles' bakes of the same objects."""

import numpy as np
import pytest

bpy = pytest.importorskip("bpy")

from support.blender_scenes import add, node, node_material
from support.mask_scenes import cycles_bake, occluder_of, part_of

from shadeloom import *
from shadeloom.bake.baker import bake
from shadeloom.bake.job import Settings


@material
def occluded(sh, s):
    return PBR(occlusion=s.ambient_occlusion(1.0), normal=s.to_tangent(s.bevel_normal(0.3)))


@material
def plain(sh, s):
    return PBR()


def with_material(obj, build=lambda tree: {}):
    obj.data.materials.append(node_material("baked", build))
    return obj


def degrees_apart(ours, theirs):
    a, b = ours[..., :3] / 127.5 - 1, theirs * 2 - 1
    return np.degrees(np.arctan2(np.linalg.norm(np.cross(a, b), axis=-1), (a * b).sum(axis=-1)))


def test_occlusion_of_a_monkey_on_a_floor(scene):
    monkey = with_material(add("monkey", rotation=(0.3, 0, 0.5)))
    monkey.modifiers.new("smooth", "SUBSURF").render_levels = 1
    monkey.data.shade_smooth()
    floor = add("plane", size=8, location=(0, 0, -1))
    scene.world = bpy.data.worlds.new("sky")
    scene.world.light_settings.distance = 1.0
    theirs, covered = cycles_bake(monkey, 128, 128, type="AO")
    part = part_of(monkey, occluded, occluders=[occluder_of(floor)])
    ours = bake([part], Settings(128, 128)).images["orm"][..., 0] / 255
    assert theirs[covered].mean() < 0.8
    assert np.abs(ours - theirs[..., 0])[covered].mean() < 0.02


@pytest.mark.parametrize("shape", ["cube", "cylinder"])
def test_bevels(scene, shape):
    def bevel(tree):
        return {"Normal": node(tree, "Bevel", {"Radius": 0.3}, samples=16)[0]}

    obj = with_material(add(shape, rotation=(0.4, 0.2, 0)), bevel)
    theirs, covered = cycles_bake(obj, 64, 32, type="NORMAL")
    ours = bake([part_of(obj, occluded)], Settings(64, 64)).images["normal"]
    rounded = covered & (theirs[..., 2] < 0.995)
    assert rounded.sum() > 100
    assert degrees_apart(ours, theirs)[rounded].mean() < 2


def test_normals_from_a_high_poly_ball(scene):
    low = with_material(add("uv_sphere", segments=16, ring_count=8, rotation=(0.5, 0, 0)))
    high = add("ico_sphere", subdivisions=5, location=(0.02, 0, 0))
    for vertex in high.data.vertices:
        x, y, z = vertex.co
        vertex.co *= 1 + 0.05 * np.sin(7 * x) * np.sin(6 * y + 5 * z)
    high.scale = (-1, 1, 1.05)
    for each in (low, high):
        each.data.shade_smooth()
    theirs, covered = cycles_bake(low, 64, 1, [high], type="NORMAL", cage_extrusion=0.25)
    part = part_of(low, plain, high=[part_of(high, plain)], reach=0.25)
    maps = bake([part], Settings(64, 64, 1))
    assert degrees_apart(np.array([128, 128, 255]), theirs)[covered].mean() > 8
    assert degrees_apart(maps.images["normal"], theirs)[covered].mean() < 0.5
    assert not maps.warnings
