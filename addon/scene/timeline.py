"""The scene's frame, and going to another for a while."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ...edsl.errors import ShadeloomError
from .. import current
from ..journal import Journal
from . import evaluate

_TRANSFORM = "location", "rotation_euler", "rotation_quaternion", "rotation_axis_angle", "scale"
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
    keep_pose(list(scene.objects), journal)
    for block in _animated_blocks():
        for curve in curves(block.animation_data):
            _keep_path(block, curve.data_path, journal)
    journal.callback(scene.frame_set, scene.frame_current, subframe=scene.frame_subframe)


def keep_pose(objects: Sequence[Any], journal: Journal) -> None:
    """Playing an action forgets the values that had no key."""
    for obj in objects:
        for owner in (obj, *(obj.pose.bones if obj.pose else ())):
            journal.keep(owner, *_TRANSFORM)
        for key in evaluate.shape_keys(obj):
            journal.keep(key, "value")
    journal.keep(current.context().scene, "frame_subframe", "frame_current")


def _animated_blocks() -> list[Any]:
    data = current.context().blend_data
    trees = [material.node_tree for material in data.materials]
    blocks = *data.objects, *data.materials, *trees, *data.node_groups, *data.lights, *data.cameras
    return [block for block in blocks if block and block.animation_data]


def curves(animation: Any) -> list[Any]:
    """Those of a datablock's action, in any version of Blender."""
    if (action := animation.action) is None:
        return []
    if not getattr(action, "layers", None):  # before Blender 4.4
        return list(getattr(action, "fcurves", ()))
    strips = (strip for layer in action.layers for strip in layer.strips)
    return [curve for strip in strips for bag in strip.channelbags for curve in bag.fcurves]


def _keep_path(block: Any, path: str, journal: Journal) -> None:
    parent, _, name = path.rpartition(".")
    try:
        owner = block.path_resolve(parent) if parent else block
    except ValueError:  # An action may hold curves for other datablocks.
        return
    if name.isidentifier() and hasattr(owner, name):
        journal.keep(owner, name)
