"""Exporting a scene in each of the ways, and comparing the file with the scene in Cycles."""

import bpy
import numpy as np
from support.blender_exports import Glb, export
from support.blender_scenes import changes, node, node_material, render, snapshot


def glowing(name, color):
    """A material whose look needs no light. `color(tree)` gives a socket or a value."""
    fixed = {"Base Color": (0, 0, 0, 1), "Specular IOR Level": 0, "Emission Strength": 1}
    return node_material(name, lambda tree: fixed | {"Emission Color": color(tree)})


def flat(*color):
    return glowing("Flat", lambda _: (*color, 1))


def gradient():
    return glowing("Gradient", lambda tree: node(tree, "TexCoord")["Generated"])


def wearing(material, obj):
    obj.data.materials.append(material)
    return obj


def picture():
    bpy.context.scene.cycles.max_bounces = 0
    return render(bpy.context.scene, size=48, samples=16).clip(0, 1)


def by_shadeloom(path):
    return export(path, size=64)


def by_blender(path, **options):
    """With "Bake procedural materials", and the options that give what a render shows."""
    bpy.context.scene.shadeloom.bake_on_export = True
    usual = {
        "export_apply": True,
        "export_current_frame": True,
        "export_rest_position_armature": False,
        "use_renderable": True,
        "use_visible": True,
        "use_active_scene": True,
    }
    assert bpy.ops.export_scene.gltf(filepath=str(path), **usual | options) == {"FINISHED"}
    return Glb(path)


def untouched(write, path, **options):
    """Export, and fail if that has changed the scene."""
    bpy.context.scene.shadeloom.size = 64
    bpy.context.scene.shadeloom.bake_on_export = write is by_blender
    before = snapshot()
    written = write(path, **options)
    # Blender marks a particle cache that is not baked as outdated whenever its object is updated.
    marks = ".is_outdated", ".info"
    assert not {key: each for key, each in changes(before).items() if not key.endswith(marks)}
    return written


def show_only(path):
    """Swap all but the camera for a glTF file."""
    scene = bpy.context.scene
    frame, scene.background_set = scene.frame_current, None
    bpy.context.view_layer.material_override = None
    bpy.data.batch_remove([obj for obj in bpy.data.objects if obj != scene.camera])
    bpy.ops.import_scene.gltf(filepath=str(path), disable_bone_shape=True)
    scene.frame_set(frame)


def decibels(expected, got):
    """Over the pixels that either covers, which must be some."""
    covered = (expected[..., 3] > 0) | (got[..., 3] > 0)
    assert (expected[..., 3] > 0).sum() > 50
    return -10 * np.log10(np.mean(np.square(expected - got)[covered]) + 1e-12)


def likeness(write, path):
    """The file, and how like the scene it looks. The file is on show afterwards."""
    expected = picture()
    written = untouched(write, path)
    show_only(path)
    return written, decibels(expected, picture())


def told():
    """The warnings and notes of the last export."""
    from shadeloom.addon import status

    return "\n".join(map(str, [*status.last.warnings, *status.last.notes]))
