"""Scenes for comparing how materials look before and after an export."""

import bpy
import numpy as np
from support import blender_scenes as scenes
from support.blender_exports import Glb, export

from shadeloom.addon import status

from .colors import as_srgb

ROUTES = ("command", "exporter")
HALF = 3  # of the view's width


def exported(route, path, size=32):
    """The file from Export glTF, or from Blender's exporter with its option to bake."""
    if route == "command":
        return export(path, size=size)
    settings = bpy.context.scene.shadeloom
    settings.size, settings.samples, settings.bake_on_export = size, 1, True
    assert bpy.ops.export_scene.gltf(filepath=str(path), export_apply=True) == {"FINISHED"}
    return Glb(path)


def warnings():
    """Those of the last export."""
    return [str(each) for each in status.last.warnings]


def extension(material, name):
    return material["extensions"][f"KHR_materials_{name}"]


def put(shape, material, x=0, y=0, **options):
    if shape == "uv_sphere":
        options |= {"segments": 24, "ring_count": 12}
    obj = scenes.add(shape, location=(x, y, 0), **options)
    obj.data.materials.append(material)
    if shape == "uv_sphere":
        obj.data.shade_smooth()
    return obj


def picture(name, paint, data=False):
    """A packed image. `paint(u, v)` gives its colour."""
    v, u = (np.mgrid[:8, :8] + 0.5) / 8
    image = bpy.data.images.new(name, 8, 8, is_data=data)
    pixels = np.stack(np.broadcast_arrays(*paint(u, v), np.ones_like(u)), axis=-1)
    image.pixels.foreach_set(pixels.astype(np.float32).ravel())
    image.pack()
    return image


def light(scene, sky=0.5, sun=0.0):
    """An even sky, and a sun and a camera that both look straight down."""
    scene.world = bpy.data.worlds.new("Sky")
    if bpy.app.version < (5, 0):
        scene.world.use_nodes = True
    scene.world.node_tree.nodes["Background"].inputs[0].default_value = (sky, sky, sky, 1)
    scene.camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    scene.camera.location.z = 20
    scene.camera.data.type, scene.camera.data.ortho_scale = "ORTHO", 2 * HALF
    scene.collection.objects.link(scene.camera)
    if sun:
        lamp = bpy.data.objects.new("Sun", bpy.data.lights.new("Sun", "SUN"))
        lamp.data.energy, lamp.data.angle = sun, 0
        scene.collection.objects.link(lamp)


def around(pixels, x, y, radius=0.9):
    """The pixels of a square about a place in the view."""
    low, high = ((np.array([y, x]) + HALF + d) / 2 / HALF * len(pixels) for d in (-radius, radius))
    return pixels[round(low[0]) : round(high[0]), round(low[1]) : round(high[1])]


def decibels(a, b):
    """PSNR of sRGB values, over the pixels that either covers."""
    both = np.array([a, b])[:, (a[..., 3] > 0.5) | (b[..., 3] > 0.5), :3].clip(0, 1)
    both = as_srgb(both)
    return -10 * np.log10(np.mean((both[0] - both[1]) ** 2) + 1e-12)
