"""Using the sidebar's data without a window, where no timer runs by itself."""

import time

import bpy
from support.blender_scenes import add, baked_image, texels

from shadeloom.addon.scripting import assigned, controls, trust
from shadeloom.addon.watching import live, watcher

# One shader serves nearly every test, as each new one costs a compilation.
SCRIPT = """from shadeloom import *

@material
def tint(sh, s: Surface, red: Float = param(0.5, min=0, max=1, description="How red")) -> PBR:
    return PBR(base_color=Color(red, s.uv.x, 0.0))
"""


def small_bakes():
    settings = bpy.context.scene.shadeloom
    settings.size, settings.preview_size, settings.samples = 32, 16, 1


def new_text(content=SCRIPT, name="tint.py", allowed=True):
    text = bpy.data.texts.new(name)
    text.from_string(content)
    if allowed:
        trust.allow(text)
    return text


def plane_with(spec, values=""):
    """A new plane, the only selected object, whose material has this source."""
    small_bakes()
    bpy.ops.object.select_all(action="DESELECT")
    plane = add("plane")
    assert bpy.ops.shadeloom.set_source(material=str(spec), values=values) == {"FINISHED"}
    return plane


def source():
    return assigned.active_original(bpy.context.object).shadeloom


def control(name):
    return next(each for each in controls.in_use(source()) if each.parameter == name)


def values():
    return {each.parameter: each.get("value") for each in controls.in_use(source())}


def drag(name, value):
    """What Blender does for each step of a drag."""
    control(name)["value"] = value
    source().id_data.update_tag()
    bpy.context.view_layer.update()


def bake():
    assert bpy.ops.shadeloom.bake(size=32, samples=1) == {"FINISHED"}


def color_map(obj=None):
    return baked_image(obj or bpy.context.object, "base_color")


def red(obj=None):
    return texels(color_map(obj))[4, 4, 0]


def settle(until=lambda: not live.is_active()):
    """Be Blender's timer until live mode is at rest."""
    bpy.context.view_layer.update()
    watcher.wake()
    deadline = time.monotonic() + 120
    watcher.tick()
    while not until():
        assert time.monotonic() < deadline
        time.sleep(0.004)
        watcher.tick()


def reopen(path):
    bpy.ops.wm.save_as_mainfile(filepath=str(path))
    bpy.ops.wm.open_mainfile(filepath=str(path))
