"""Blender's events. A handler only takes notes, since it may not change Blender's data."""

from __future__ import annotations

import threading
from typing import Any

import bpy

from ...edsl.errors import ShadeloomError
from .. import properties, status, tasks
from ..layers import painting
from ..scripting import assigned, trust
from ..scripting.properties import source_listeners
from ..stored import upkeep
from . import bake_pixels, live, surroundings, undoing, updates, watcher


def _is_rendering() -> bool:
    """A render calls the handlers from its own thread."""
    return threading.current_thread() is not threading.main_thread()


def _on_update(_scene: Any, depsgraph: Any) -> None:
    if updates.are_ours or _is_rendering():
        return
    reshaped = []
    for update in depsgraph.updates:
        if update.id.id_type == "IMAGE":
            surroundings.forget(update.id.original)
        elif update.id.id_type == "OBJECT":
            if update.is_updated_geometry:
                reshaped.append(update.id.original)
                surroundings.forget(update.id.original)
            if update.is_updated_geometry or update.is_updated_transform:
                live.forget_scene()
    watcher.note_update(reshaped)


def _on_frame(scene: Any, depsgraph: Any) -> None:
    if not _is_rendering():
        watcher.note_frame_change()
        _on_update(scene, depsgraph)


def _before_undo(*_: Any) -> None:
    live.stop()
    if status.running:
        status.running.cancel()


def _after_undo(direction: str) -> None:
    bake_pixels.drop_undone_pixels()
    painting.after_undo()
    surroundings.forget()
    watcher.note_undo(direction)


def _before_load(*_: Any) -> None:
    _before_undo()
    watcher.forget()
    status.last.clear()
    bake_pixels.forget()
    surroundings.forget()
    assigned.forget()
    painting.forget()
    undoing.forget()
    trust.file_closed()


def _after_load(*_: Any) -> None:
    trust.file_opened()
    upkeep.catch_up()


def _before_save(*_: Any) -> None:
    painting.before_save()


def _after_save(*_: Any) -> None:
    try:
        trust.file_saved()
    except ShadeloomError as error:
        status.last.failed(error)


_HANDLERS = {
    "depsgraph_update_post": _on_update,
    "frame_change_post": _on_frame,
    "undo_pre": _before_undo,
    "redo_pre": _before_undo,
    "undo_post": lambda *_: _after_undo("undo"),
    "redo_post": lambda *_: _after_undo("redo"),
    "load_pre": _before_load,
    "load_post": _after_load,
    "save_pre": _before_save,
    "save_post": _after_save,
}


def register() -> None:
    """Begin to watch."""
    source_listeners.append(watcher.source_edited)
    properties.live_listeners.append(watcher.live_switched)
    for event, handler in _HANDLERS.items():
        getattr(bpy.app.handlers, event).append(bpy.app.handlers.persistent(handler))
    if not bpy.app.background:  # where no timer runs, and one makes bpy 4.5 hang at exit
        bpy.app.timers.register(watcher.tick, first_interval=watcher.IDLE_SECONDS, persistent=True)


def unregister() -> None:
    """Stop, and wait for what was running."""
    source_listeners.remove(watcher.source_edited)
    properties.live_listeners.remove(watcher.live_switched)
    for event, handler in _HANDLERS.items():
        getattr(bpy.app.handlers, event).remove(handler)
    if bpy.app.timers.is_registered(watcher.tick):
        bpy.app.timers.unregister(watcher.tick)
    _before_load()
    tasks.stop_all()
