"""One .glb under one sun, as the preview draws it and as Cycles does without bounces."""

import numpy as np
import pytest

bpy = pytest.importorskip("bpy")
from mathutils import Matrix, Vector
from support.colors import as_srgb

from shadeloom import preview
from shadeloom.bake.job import Settings
from shadeloom.gltf.bake import bake_model
from shadeloom.loading.resolve import load_material
from shadeloom.preview.camera import HALF_ANGLE

SUN = preview.Light(3.0, direction=(0.6, 0.5, -0.62))
CAMERA = preview.Camera(25, 20)
SIZE, SAMPLES = 128, 32


def by_cycles(model, shown):
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.ops.import_scene.gltf(filepath=str(model))
    scene = bpy.context.scene
    scene.camera = camera = bpy.data.objects.new("camera", bpy.data.cameras.new("camera"))
    camera.location, camera.data.angle = CAMERA.eye(shown.center, shown.radius), 2 * HALF_ANGLE
    camera.rotation_euler = Matrix(CAMERA.axes().T.tolist()).to_euler()
    sun = bpy.data.objects.new("sun", bpy.data.lights.new("sun", "SUN"))
    sun.data.energy, sun.data.angle = SUN.strength, 0
    sun.rotation_euler = Vector(SUN.direction).to_track_quat("-Z", "Y").to_euler()
    for each in (camera, sun):
        scene.collection.objects.link(each)
    scene.render.engine, scene.render.film_transparent = "CYCLES", True
    scene.cycles.samples, scene.cycles.max_bounces, scene.cycles.use_denoising = SAMPLES, 0, False
    scene.cycles.pixel_filter_type, scene.cycles.use_adaptive_sampling = "BOX", False
    scene.render.resolution_x = scene.render.resolution_y = SIZE
    scene.render.image_settings.file_format = "OPEN_EXR"
    scene.render.filepath = str(model.with_suffix(".exr"))
    bpy.ops.render.render(write_still=True)
    pixels = np.empty((SIZE, SIZE, 4), np.float32)
    bpy.data.images.load(scene.render.filepath).pixels.foreach_get(pixels.ravel())
    return pixels


def decibels(model):
    """PSNR of sRGB values, over the model alone: the empty background would flatter it."""
    shown, lighting = preview.read_model(model), preview.Lighting(studio=0, lights=(SUN,))
    ours = preview.render(shown, SIZE, camera=CAMERA, lighting=lighting, samples=SAMPLES).linear
    theirs = by_cycles(model, shown)
    covered = (ours[..., 3] > 0) | (theirs[..., 3] > 0)
    both = np.array([ours[covered, :3], theirs[covered, :3]]).clip(0, 1)
    assert both.mean() > 0.01
    both = as_srgb(both)
    return -10 * np.log10(np.mean((both[0] - both[1]) ** 2))


@pytest.mark.bpy
@pytest.mark.parametrize(("shape", "preset"), [("sphere", "rusty_paint"), ("monkey", "brick")])
def test_it_is_30_decibels_from_cycles(scene, tmp_path, shape, preset):
    if shape == "monkey":
        bpy.ops.mesh.primitive_monkey_add(location=(3, 1, 2), rotation=(0.1, 0, 0.2))
        bpy.context.object.scale = (-1, 1.3, 1.2)
        bpy.ops.export_scene.gltf(filepath=str(shape := tmp_path / "monkey.glb"))
    bake_model(shape, load_material(preset), {}, Settings(256, 256)).save(tmp_path / "baked.glb")
    assert decibels(tmp_path / "baked.glb") >= 30
