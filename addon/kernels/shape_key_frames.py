"""A sequence of positions, as one shape key for each frame."""

from __future__ import annotations

import math
import re
from typing import Any

import bpy
import numpy as np

from ...edsl.errors import ShadeloomError
from ..journal import Journal
from ..scene import fcurves, timeline
from ..scene.mesh_arrays import read
from .domains import Array
from .job import KernelRun, MeshChange, numbered


def move_points(points: Any, positions: Array, journal: Journal) -> None:
    """The vertices of a mesh, or the points of a shape key."""
    journal.callback(points.foreach_set, "co", read(points, "co", 3).ravel())
    points.foreach_set("co", np.ascontiguousarray(positions, np.float32).ravel())


def store_frame(obj: Any, change: MeshChange, request: KernelRun, journal: Journal) -> None:
    """A shape key that is at full strength in its frame, and off in the frames beside it."""
    assert change.frame is not None
    stem = request.kernel.name[:50]
    name = numbered(stem, change.frame)
    if not obj.data.shape_keys:
        journal.callback(obj.shape_key_clear)
        obj.shape_key_add(name="Basis", from_mix=False)
    keys, base = obj.data.shape_keys, obj.active_shape_key
    if name == base.name:
        raise ShadeloomError(f"The active shape key of {obj.name} is a frame: choose its basis")
    if (key := keys.key_blocks.get(name)) is None:
        key = obj.shape_key_add(name=name, from_mix=False)
        journal.callback(obj.shape_key_remove, key)
        _animate(key, change.frame, request.frames.step, journal)
        key.data.foreach_set("co", np.ascontiguousarray(change.load(), np.float32).ravel())
    else:
        move_points(key.data, change.load(), journal)
    journal.set(key, "relative_key", base)
    if change.frame == request.frames[-1]:
        _join_earlier_frames(keys, stem, request.frames, journal)


def _animate(key: Any, peak: int, step: int, journal: Journal) -> None:
    keys, actions = key.id_data, set(bpy.data.actions)
    if keys.animation_data is None:
        journal.callback(keys.animation_data_clear)
    journal.callback(lambda: bpy.data.batch_remove(set(bpy.data.actions) - actions))
    for frame in (peak - step, peak, peak + step):
        key.value = float(frame == peak)
        key.keyframe_insert("value", frame=frame)
        journal.callback(key.keyframe_delete, "value", frame=frame)


def _join_earlier_frames(keys: Any, stem: str, frames: range, journal: Journal) -> None:
    """After a run with another step, keys would overlap, and their shapes would add up.

    Earlier frames between the new ones are muted. Each key then fades out by its neighbours' peaks.
    """
    found = (re.fullmatch(rf"{re.escape(stem)}_(-?\d+)", key.name) for key in keys.key_blocks)
    by_frame = {int(each[1]): keys.key_blocks[each[0]] for each in found if each}
    for frame, key in by_frame.items():
        if frames[0] <= frame <= frames[-1]:
            journal.set(key, "mute", frame not in frames)
    curves = {each.data_path: each for each in fcurves.curves(keys.animation_data)}
    peaks = [-math.inf, *sorted(at for at, key in by_frame.items() if not key.mute), math.inf]
    for before, peak, after in zip(peaks, peaks[1:], peaks[2:], strict=False):
        key = by_frame[int(peak)]
        curve = curves.get(key.path_from_id("value"))
        if curve is None or len(points := curve.keyframe_points) != 3 or points[1].co.x != peak:
            continue  # The user has animated it.
        is_new, (first, _, last) = peak in frames, points
        start = peak - frames.step if is_new else first.co.x
        end = peak + frames.step if is_new else last.co.x
        journal.callback(curve.update)
        for point, at in ((first, max(start, before)), (last, min(end, after))):
            journal.keep(point, "co_ui")
            point.co_ui = at, point.co.y
        curve.update()
        # Blender would keep the last value that was set until the frame changes.
        journal.set(key, "value", curve.evaluate(timeline.now()[0]))
