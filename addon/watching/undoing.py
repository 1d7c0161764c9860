"""The undo steps that live mode adds, and how Undo and Redo pass over them.

Undo cannot cope with datablocks that came or went between its steps, so a live bake that makes any
adds a step. The one before it then has the user's change without its bake. To stop there would only
start that bake again, so Undo and Redo go on by one more.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import bpy

from .. import current
from . import stamps

_half_done: set[tuple[int, str, str]] = set()


def bakes_of(objects: Iterable[Any]) -> dict[Any, str]:
    """What `push` needs to know of objects from before their bake."""
    return {obj: stamps.token_of(obj) for obj in objects}


def push(earlier: Mapping[Any, str]) -> None:
    _half_done.update(_state(obj, token) for obj, token in earlier.items())
    _call(bpy.ops.ed.undo_push, message="Live Bake")


def pass_over(direction: str) -> bool:
    """After an "undo" or a "redo", repeat it if that has ended between a change and its bake."""
    obj = current.context().view_layer.objects.active
    if not (obj and _half_done and _state(obj, stamps.token_of(obj)) in _half_done):
        return False
    return _call(getattr(bpy.ops.ed, direction))


def forget() -> None:
    _half_done.clear()


def _state(obj: Any, token: str) -> tuple[int, str, str]:
    stamp = stamps.of_materials(obj)
    return obj.session_uid, token, stamp["values"] + stamp["code"] + stamp["text"]


def _call(operator: Any, **options: Any) -> bool:
    with bpy.context.temp_override(window=current.context().window_manager.windows[0]):
        return bool(operator.poll() and operator(**options) == {"FINISHED"})
