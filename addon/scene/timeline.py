"""The scene's frame, and going to another for a while."""

from __future__ import annotations

import re
from typing import Any

import bpy

from ...edsl.errors import ShadeloomError
from .. import current
from ..journal import Journal
from . import evaluate
from .fcurves import curves

_TRANSFORM = "location", "rotation_euler", "rotation_quaternion", "rotation_axis_angle", "scale"
_CUSTOM_PROPERTY = re.compile(r'(.*)\["(.*)"\]', re.DOTALL)
_SIMULATIONS = "CLOTH", "SOFT_BODY", "PARTICLE_SYSTEM", "DYNAMIC_PAINT", "FLUID"


def now() -> tuple[float, float]:
    """The frame, and the time in seconds as the Scene Time node counts it."""
    scene = current.context().scene
    frame = scene.frame_current + scene.frame_subframe
    return frame, frame * scene.render.fps_base / scene.render.fps


def go_to(frame: int) -> None:
    """Evaluate the scene at a frame."""
    scene = current.context().scene
    limits = scene.bl_rna.properties["frame_current"]
    if not limits.hard_min <= frame <= limits.hard_max:
        raise ShadeloomError(f"Blender's frames end at {limits.hard_max}, so there is no {frame}")
    scene.frame_set(frame)


def has_simulation() -> bool:
    """Whether a frame may depend on the way that the scene came to it."""
    scene = current.context().scene
    modifiers = (modifier for obj in scene.objects for modifier in obj.modifiers)
    return bool(scene.rigidbody_world) or any(
        modifier.type in _SIMULATIONS or getattr(modifier, "bakes", ()) for modifier in modifiers
    )


def come_back(journal: Journal) -> None:
    """Return to this frame when the journal is undone, with the edits that have no key yet."""
    scene = current.context().scene
    keep_unkeyed(journal)
    journal.callback(scene.frame_set, scene.frame_current, subframe=scene.frame_subframe)


def keep_unkeyed(journal: Journal) -> None:
    """Playing an action forgets the values that had no key, and Blender's exporter plays all."""
    context = current.context()
    for obj in context.scene.objects:
        for owner in (obj, *(obj.pose.bones if obj.pose else ())):
            journal.keep(owner, *_TRANSFORM)
        for key in evaluate.shape_keys(obj):
            journal.keep(key, "value")
    for block in _animated_blocks():
        animation = block.animation_data
        strips = (strip for track in animation.nla_tracks for strip in track.strips)
        paths = {curve.data_path for each in (animation, *strips) for curve in curves(each)}
        for path in paths:
            _keep_path(block, path, journal)
    journal.callback(context.view_layer.update)  # or a change of frame would come after them
    journal.keep(context.scene, "frame_subframe", "frame_current")


def _animated_blocks() -> list[Any]:
    data = current.context().blend_data
    kinds = (
        getattr(data, each.identifier)
        for each in data.bl_rna.properties
        if each.type == "COLLECTION"
    )
    blocks = [block for kind in kinds for block in kind]
    blocks += [each.node_tree for each in (*data.materials, *data.worlds, *data.lights)]
    return [block for block in blocks if getattr(block, "animation_data", None)]


def _keep_path(block: Any, path: str, journal: Journal) -> None:
    custom = _CUSTOM_PROPERTY.fullmatch(path)
    parent, name = custom.groups() if custom else path.rpartition(".")[::2]
    try:
        owner = block.path_resolve(parent) if parent else block
        value = block.path_resolve(path)
    except ValueError:  # An action may hold curves for other datablocks.
        return
    if custom:
        kept = value.to_list() if hasattr(value, "to_list") else value
        journal.callback(_put_back_custom, block, owner, bpy.utils.unescape_identifier(name), kept)
    elif name.isidentifier():
        journal.keep(owner, name)


def _put_back_custom(block: Any, owner: Any, name: str, value: Any) -> None:
    if (owner[name].to_list() if isinstance(value, list) else owner[name]) != value:
        owner[name] = value
        block.update_tag()
