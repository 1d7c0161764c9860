"""An exported file against the scene that it came from, in Cycles."""

import bpy
import numpy as np
from support.blender_exports import Glb
from support.blender_scenes import changes, render, replace_with_import, snapshot
from support.validator import assert_valid


def exported(path, through_blender=False, **options):
    """A valid file, from a scene that stays as it was."""
    settings = bpy.context.scene.shadeloom
    settings.bake_on_export, settings.size = through_blender, options.get("size", settings.size)
    settings.auto_size = "size" not in options
    before = snapshot()
    if through_blender:
        bpy.ops.export_scene.gltf(filepath=str(path), export_apply=True)
    else:
        bpy.ops.shadeloom.export_gltf(filepath=str(path), **options)
    assert not changes(before)
    assert_valid(path)
    return Glb(path)


def decibels(glb, size=64, samples=8):
    """Under a sun and a grey sky, as a screen shows them. The scene is replaced by the file."""
    scene = bpy.context.scene
    sun = bpy.data.objects.new("Sun", bpy.data.lights.new("Sun", "SUN"))
    sun.data.energy, sun.rotation_euler = 2, (0.8, 0.1, -0.5)
    scene.collection.objects.link(sun)
    scene.world = bpy.data.worlds.new("Sky")
    scene.world.color = 0.5, 0.5, 0.5
    expected = render(scene, size, samples)
    replace_with_import(scene, glb.path)
    found = render(scene, size, samples)
    covered = np.maximum(expected, found)[..., 3] > 0.5
    assert covered.mean() > 0.05
    error = (expected.clip(0, 1) ** (1 / 2.2) - found.clip(0, 1) ** (1 / 2.2))[covered, :3]
    return -10 * np.log10(np.mean(error**2) + 1e-12)
