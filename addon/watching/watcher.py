"""Notices changes to the active object's materials: for live mode, and the out-of-date mark.

The work is done in `tick`, a timer, from the notes that handlers.py has taken.
"""

from __future__ import annotations

import time
import traceback
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import bpy

from ...edsl.errors import ShadeloomError
from .. import current, editors, status
from ..journal import is_editable
from ..layers import painting
from ..properties import is_stored
from ..scripting import assigned
from ..stored import switch, upkeep
from . import live, stamps, undoing

IDLE_SECONDS = 0.4  # between looks at the scripts on disk
_BUSY_SECONDS = 0.004
# The parts of a stamp that start a live bake. A pose changes too often, and only sets the mark.
_FOLLOWED = {"values", "code"}
_FOLLOWED_ON_SHOW = {"pixels", "generated", "shape", "detail", "faces"}


@dataclass
class _Notes:
    is_dirty: bool = True
    was_undone: str = ""  # "undo" or "redo", until the next look
    was_frame_change: bool = False
    is_in_tick: bool = False
    looked_at: float = 0.0
    active: int = 0  # the session_uid of the object of the last look
    seen: dict[int, stamps.Stamp] = field(default_factory=dict)
    shapes: dict[int, stamps.Stamp] = field(default_factory=dict)
    others: stamps.Stamp | None = None
    counts: object = None  # of the file's objects and materials
    out_of_date: int = 0  # `active`, if its bake is
    shown: object = None  # what the sidebar was last drawn for
    drawn_at: float = 0.0
    text_was_run: bool = False


_notes = _Notes()


def is_out_of_date(obj: Any) -> bool:
    """As of the last tick. Only the active object is followed."""
    return bool(obj.session_uid == _notes.out_of_date)


def live_switched(is_on: bool) -> None:
    """Catch up with what was changed meanwhile, or stop."""
    obj = current.context().view_layer.objects.active
    if not is_on:
        live.stop()
    elif obj and _may_go_live(obj) and (is_out_of_date(obj) or not switch.record_of(obj)):
        live.request(live.company(obj))
    wake()


def source_changed() -> None:
    """A source was chosen or allowed, which calls for a live bake even if it was so before."""
    obj = current.context().view_layer.objects.active
    if obj:
        _notes.seen[obj.session_uid] = {}
        _notes.shapes.pop(obj.session_uid, None)  # of which a new mask may read more
    wake()


def source_edited(source: Any) -> None:
    """One of its stored properties has been set."""
    assigned.refresh(source)
    if source.id_data.id_type == "MATERIAL":
        source_changed()


def leave_alone(objects: Iterable[Any]) -> None:
    """Take these objects' materials as they now are for no change."""
    for obj in objects:
        _notes.seen.pop(obj.session_uid, None)


def run_text(obj: Any) -> None:
    """Bake the object whether or not live mode is on, and go to the line of any error."""
    _notes.text_was_run = True
    live.request(live.company(obj))
    wake()


def note_update(reshaped: Iterable[Any]) -> None:
    """Something in the scene has changed, and so has the geometry of these objects."""
    _notes.others = None
    for obj in reshaped:
        _notes.shapes.pop(obj.session_uid, None)
    wake()


def note_frame_change() -> None:
    """What the next look finds changed was not changed by the user."""
    _notes.was_frame_change = True


def note_undo(direction: str) -> None:
    """After an "undo" or a "redo", anything may have changed."""
    _notes.shapes.clear()
    _notes.others = _notes.counts = None
    _notes.was_undone = direction
    wake()


def forget() -> None:
    """Another file is being opened."""
    global _notes
    _notes = _Notes()


def wake() -> None:
    """Have `tick` look again, as soon as Blender is free."""
    _notes.is_dirty = True
    if bpy.app.timers.is_registered(tick) and not _notes.is_in_tick:
        bpy.app.timers.unregister(tick)
        bpy.app.timers.register(tick, persistent=True)


def tick() -> float:
    """Gives the seconds until it is next due."""
    if _must_wait():
        return IDLE_SECONDS / 4
    _notes.is_in_tick = True
    try:
        if _notes.was_undone and undoing.pass_over(_notes.was_undone):
            return _BUSY_SECONDS
        if _notes.is_dirty or time.monotonic() > _notes.looked_at + IDLE_SECONDS:
            _look()
        was_active = live.is_active()
        if _is_free():
            live.advance()
        if was_active and not live.is_active():
            _finished()
    except ShadeloomError as error:
        status.last.failed(error)
    except Exception:  # noqa: BLE001 (Blender drops a timer that raises)
        traceback.print_exc()
    finally:
        _notes.is_in_tick = False
    _redraw_if_changed()
    return _BUSY_SECONDS if live.is_active() and _is_free() else IDLE_SECONDS


def _must_wait() -> bool:
    """A render reads the scene from another thread. A move or a stroke is no time for undo."""
    jobs: Any = ("RENDER", "OBJECT_BAKE")
    return any(map(bpy.app.is_job_running, jobs)) or editors.is_transforming()


def _is_free() -> bool:
    return status.running is None and _is_in_a_live_mode()


def _is_in_a_live_mode() -> bool:
    """Painting on a layer leaves the mesh and the bake's own images alone."""
    return bool(current.context().mode == "OBJECT" or painting.canvas())


def _finished() -> None:
    if _notes.text_was_run and status.last.location:
        editors.move_cursor(*status.last.location)
    _notes.text_was_run, _notes.is_dirty = False, True
    _look()


def _look() -> None:
    context, notes = current.context(), _notes
    is_dirty, notes.is_dirty, notes.looked_at = notes.is_dirty, False, time.monotonic()
    was_undone, was_frame_change = notes.was_undone, notes.was_frame_change
    notes.was_undone, notes.was_frame_change = "", False
    if notes.counts != (counts := (len(bpy.data.objects), len(bpy.data.materials))):
        notes.counts = counts
        upkeep.catch_up()
    obj = context.view_layer.objects.active
    painting.tidy()
    stored = any(map(assigned.is_more_than_nodes, assigned.originals(obj)))
    kernel = [context.scene.shadeloom.kernel] if is_stored(context.scene) else []
    for source in (*assigned.sources_on(obj), *(each for each in kernel if each.version)):
        if source.kind != "TEXT":  # which runs when the user says so, and not half typed
            assigned.refresh(source)
    uid = obj.session_uid if obj else 0
    if uid != notes.active:
        is_dirty, notes.active, notes.others = True, uid, None
        if notes.seen.get(uid):  # Selecting an object is no reason to bake it.
            del notes.seen[uid]
    if not obj or not (stored or stamps.stored(obj)):
        notes.out_of_date = uid if obj and stamps.is_borrowed(obj) else 0
        return
    if not (is_dirty or stored) or not _is_in_a_live_mode():
        return
    now = stamps.of_materials(obj) | _geometry(obj)
    _request_if_due(obj, now, may_start=not (was_undone or was_frame_change))
    if not live.is_active():
        notes.out_of_date = uid if _is_stale(obj, now) else 0


def _request_if_due(obj: Any, now: stamps.Stamp, may_start: bool) -> None:
    """Ask for a live bake if one is due. Without `may_start`, only one on show is kept current."""
    parts = _FOLLOWED | _FOLLOWED_ON_SHOW if live.shows_bake(obj) else _FOLLOWED
    followed = {part: now[part] for part in parts & now.keys()}
    before, _notes.seen[obj.session_uid] = _notes.seen.get(obj.session_uid), followed
    has_changed = before == {} or any((before or {}).get(k, v) != v for k, v in followed.items())
    frame = {"frame": stamps.of_pose(obj)["frame"]}
    is_behind = stamps.is_torn(obj) or stamps.differs(obj, followed | frame)
    if may_start:
        is_current = live.shows_bake(obj) and stamps.stored(obj) and not is_behind
        is_due = has_changed and (not is_current or live.is_active())
    else:
        is_due = is_behind and live.shows_bake(obj)
    if is_due and _may_go_live(obj):
        live.request(live.company(obj))


def _geometry(obj: Any) -> stamps.Stamp:
    """Playing would have a large mesh read at each frame, so then it is not looked at."""
    if not stamps.stored(obj) or editors.is_playing():
        return {}
    if obj.session_uid not in _notes.shapes:
        _notes.shapes[obj.session_uid] = stamps.of_shape(obj)
    _notes.others = _notes.others or stamps.of_others(obj)
    return _notes.shapes[obj.session_uid] | _notes.others


def _is_stale(obj: Any, now: stamps.Stamp) -> bool:
    if not stamps.stored(obj):
        return stamps.is_borrowed(obj)
    is_behind = stamps.is_torn(obj) or stamps.differs(obj, now | stamps.of_pose(obj))
    return is_behind or (editors.is_playing() and is_out_of_date(obj))


def _may_go_live(obj: Any) -> bool:
    scene = current.context().scene
    if is_stored(scene) and (not scene.shadeloom.live or scene.shadeloom.high_poly):
        return False
    sources = assigned.sources_on(obj)
    if any(assigned.is_held_up(each) or not assigned.is_chosen(each) for each in sources):
        return False
    stored = any(map(assigned.is_more_than_nodes, assigned.originals(obj)))
    # Blender shows nodes by itself, and a bake that the sidebar did not make is not its to replace.
    is_wanted = stored or (live.shows_bake(obj) and stamps.stored(obj))
    return bool(is_wanted and is_editable(obj))


def _redraw_if_changed() -> None:
    is_full = live.task is not None and live.is_refining
    shown = _notes.out_of_date, status.last.serial, assigned.serial, is_full, live.is_active()
    if shown != _notes.shown or (is_full and time.monotonic() > _notes.drawn_at + 0.1):
        _notes.shown, _notes.drawn_at = shown, time.monotonic()
        editors.redraw()
