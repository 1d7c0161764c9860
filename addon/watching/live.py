"""Live mode: bake small at once, and in full when the changes stop. Only the latest wish counts.

The scene is read once and kept, so that a change of a control costs only the shading.
"""

from __future__ import annotations

import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import bpy

from ...edsl.errors import Cancelled, ShadeloomError
from .. import current, status, tasks
from ..scripting import assigned
from ..stored import switch
from . import stamps, undoing, updates
from .bake_pixels import images_of, keep_strokes

QUIET_SECONDS = 0.35  # without a change, before the full bake begins
_PATIENCE = 2.0  # for a stale bake's shader to end, since stopping it costs a restart


@dataclass
class _LastBake:
    """What the last live bake read from the scene, and what it left there."""

    key: object
    request: Any
    scene: Any
    shapes: dict[int, stamps.Stamp]
    taken: dict[int, stamps.Stamp] = field(default_factory=dict)
    applied: Any = None


@dataclass
class _Request:
    uids: frozenset[int]
    since: float
    is_previewed: bool = False


_kept: _LastBake | None = None
_wish: _Request | None = None
task: tasks.Task[None] | None = None
is_refining = False


def request(objects: Iterable[Any]) -> None:
    """Ask for a bake of these objects as they will then be. `advance` does it."""
    global _wish
    uids = frozenset(obj.session_uid for obj in objects)
    _wish = _Request(uids | (_wish.uids if _wish else frozenset()), time.monotonic())
    if task and is_refining:
        task.cancel(_PATIENCE)


def is_active() -> bool:
    """Whether a bake is running or due."""
    return bool(task or _wish)


def advance() -> None:
    """Do what is due, on the main thread. A failure goes to the sidebar and changes nothing."""
    global task, is_refining, _wish
    try:
        if task and task.advance():
            task, _wish = None, None if is_refining else _wish
        if not task and _wish:
            is_refining = _wish.is_previewed
            if not is_refining or time.monotonic() > _wish.since + QUIET_SECONDS:
                _wish.is_previewed = True
                task = tasks.Task(_steps(_wish.uids, is_preview=not is_refining))
                if task.advance():
                    task = _wish = None
    except Cancelled:
        task = None
    except BaseException as error:
        task, _wish = None, _wish if _wish and not _wish.is_previewed else None
        forget_scene()
        if not isinstance(error, ShadeloomError):
            raise
        status.last.failed(error)


def stop() -> None:
    """Drop all that is running, due or kept."""
    global task, _wish
    if task:
        task.cancel(_PATIENCE)
    task = _wish = None
    forget_scene()


def forget_scene() -> None:
    """An object has changed, so the next bake must read the scene again."""
    global _kept
    _kept = None


def company(obj: Any) -> list[Any]:
    """The object, and those whose bakes on show have its materials or share its maps."""

    def parts(each: Any) -> set[Any]:
        return {*assigned.originals(each), *images_of(each)} - {None}

    wanted, others = parts(obj), current.context().view_layer.objects
    baked = (each for each in others if each != obj and stamps.stored(each) and shows_bake(each))
    return [obj, *(each for each in baked if wanted & parts(each))]


def shows_bake(obj: Any) -> bool:
    """Whether the object has a bake, and is switched to it."""
    return bool(switch.shown_bakes(obj))


def _steps(uids: frozenset[int], is_preview: bool) -> tasks.Steps[None]:
    yield from tasks.warm_up()
    from ..baking.compute import compute, compute_draft
    from ..baking.read import find_objects
    from ..node_trees.node_material import trace_ahead

    yield from trace_ahead(stamps.by_uid(uids).values())
    with updates.ignored():
        kept = _read(uids)
    if kept is None:
        return
    if not (is_preview and kept.taken):  # A preview is out of date whatever its stamp says.
        kept.taken = stamps.take(find_objects(kept.scene), kept.request, kept.shapes)
    size = current.context().scene.shadeloom.preview_size
    given = kept.scene, kept.request
    work = partial(compute_draft, *given, size) if is_preview else partial(compute, *given)
    result = yield work
    with updates.ignored():
        before, earlier = _datablocks(), undoing.bakes_of(find_objects(kept.scene))
        keep_strokes(find_objects(kept.scene))
        _show(kept, result)
        stamps.write(kept.taken, is_preview)
    status.last.succeeded(result)
    if _datablocks() != before and not bpy.app.background:
        undoing.push(earlier)


def _read(uids: frozenset[int]) -> _LastBake | None:
    global _kept
    from .. import actions
    from ..baking.apply import require_local
    from ..baking.read import find_objects, read_scene, with_present_values

    objects = stamps.by_uid(uids)
    request = actions.make_request(current.context().scene.shadeloom)
    worn = {uid: assigned.originals(obj) for uid, obj in objects.items()}
    key = request, {uid: [m and m.session_uid for m in found] for uid, found in worn.items()}
    is_kept = _kept and _kept.key == key and not _has_fresh_strokes(objects.values())
    if _kept and is_kept and (scene := with_present_values(_kept.scene, request)):
        _kept.scene = scene
        return _kept
    require_local(list(objects.values()))
    scene = read_scene(objects.values(), request)
    if untraced := [m.name for each in scene.instances for m in each.slots_of if not m.shader]:
        raise ShadeloomError(f"{untraced[0]} needs Cycles, which is not live: press Bake")
    baked = {obj.session_uid: stamps.of_shape(obj) for obj in find_objects(scene)}
    _kept = _LastBake(key, request, scene, baked) if baked else None
    for uid, obj in objects.items():
        if uid not in baked and shows_bake(obj):  # its own materials need no bake any more
            actions.show([obj], baked=False)
    return _kept


def _has_fresh_strokes(objects: Iterable[Any]) -> bool:
    from ..stored.painted import is_touched

    return any(is_touched(image) for obj in objects for image in images_of(obj))


def _show(kept: _LastBake, result: Any) -> None:
    from ..baking.apply import apply
    from ..baking.read import find_objects

    is_shown = all(map(shows_bake, find_objects(result.plan.scene)))
    is_alike = kept.applied is not None and _layout_key(kept.applied) == _layout_key(result)
    apply(result, kept.request, has_same_layout=is_shown and is_alike)
    kept.applied = result


def _layout_key(result: Any) -> object:
    """Equal for results that put the same surfaces at the same places. UVs come from a cache."""
    return [
        (
            [(user.key, each.slots) for each in baked.planned.members for user in each.users],
            [id(chart.uv) for chart in baked.planned.charts.values()],
        )
        for baked in result.baked.values()
    ]


def _datablocks() -> set[int]:
    kinds = bpy.data.materials, bpy.data.images, bpy.data.node_groups, bpy.data.objects
    return {block.session_uid for blocks in kinds for block in blocks}
