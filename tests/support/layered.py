"""A red plane with layers on it, and the colours that it bakes to."""

import bpy
import numpy as np
from support import sidebar
from support.baked_scenes import bake, wearing
from support.blender_scenes import baked_image, node_material, texels

from shadeloom.addon.scripting import assigned

RED, GREEN, BLUE = [255, 0, 0], [0, 255, 0], [0, 0, 255]
RUST = """from shadeloom import *

@material
def rust(sh, s: Surface, color: Color = param((0.0, 0.0, 1.0))) -> PBR:
    return PBR(base_color=color, roughness=0.5 + 0.1 * s.uv.x)
"""


def red_plane(kind="plane", **options):
    sidebar.small_bakes()
    red = node_material("Red", lambda tree: {"Base Color": (1, 0, 0, 1)})
    return wearing(red, kind, **options)


def do(name, /, **options):
    assert getattr(bpy.ops.shadeloom, name)(**options) == {"FINISHED"}


def add_fill(color="0,0,1", **options):
    do("add_layer", values=f"color={color}", **options)
    return stack().layers[stack().active_layer]


def stack(obj=None):
    return assigned.active_original(obj or bpy.context.object).shadeloom


def grey_attribute(obj, values, name="Mask"):
    """One value for all vertices, or one for each."""
    attribute = obj.data.color_attributes.new(name, "FLOAT_COLOR", "POINT")
    for item, value in zip(
        attribute.data, np.broadcast_to(values, len(attribute.data)), strict=True
    ):
        item.color = value, value, value, 1


def shown(obj=None):
    """The bake's base colours as bytes, bottom row first, whether they are a map or one value."""
    obj = obj or bpy.context.object
    nodes = obj.active_material.node_tree.nodes
    if "base_color" in nodes:
        return texels(baked_image(obj, "base_color"))[..., :3]
    linear = np.array(nodes["Principled BSDF"].inputs["Base Color"].default_value[:3])
    encoded = np.where(linear > 0.0031308, 1.055 * linear ** (1 / 2.4) - 0.055, 12.92 * linear)
    return np.tile(np.rint(encoded * 255).astype(int), (32, 32, 1))


def baked(**options):
    bake(**options)
    return shown()


def middle(**options):
    return baked(**options)[16, 16].tolist()


def fill_image(image, color, box=(0, 0, 1, 1)):
    """What a brush does. `box` is left, bottom, right and top, as shares of the image."""
    pixels = (texels(image) / 255).astype(np.float32)
    left, bottom, right, top = np.rint(np.multiply(box, image.size[:] * 2)).astype(int)
    pixels[bottom:top, left:right] = color
    image.pixels.foreach_set(pixels.ravel())
