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
from .. import current, preferences, status, tasks
from ..baking import switch
from ..journal import Journal
from ..scene.procedural import is_procedural
from ..scripting import assigned
from . import stamps, updates

QUIET_SECONDS = 0.35  # without a change, before the full bake begins
_PATIENCE = 2.0  # for a stale bake's shader to end, since stopping it costs a restart


@dataclass
class _Kept:
    """What the last live bake read from the scene, and what it left there."""

    key: object
    plan: Any
    shapes: dict[int, stamps.Stamp]
    taken: dict[int, stamps.Stamp] = field(default_factory=dict)
    applied: Any = None
    wirings: dict[str, object] = field(default_factory=dict)  # by a texture set's name


@dataclass
class _Wish:
    uids: frozenset[int]
    since: float
    is_previewed: bool = False


_kept: _Kept | None = None
_wish: _Wish | None = None
task: tasks.Task[None] | None = None
is_refining = False


def request(objects: Iterable[Any]) -> None:
    """Ask for a bake of these objects as they will then be. `advance` does it."""
    global _wish
    uids = frozenset(obj.session_uid for obj in objects)
    _wish = _Wish(uids | (_wish.uids if _wish else frozenset()), time.monotonic())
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
    wanted = {*assigned.originals(obj), *(slot.material for slot in obj.material_slots)} - {None}
    found = [obj]
    for other in current.context().view_layer.objects:
        if other != obj and shows_bake(other) and stamps.stored(other):
            worn = {*assigned.originals(other), *(slot.material for slot in other.material_slots)}
            if wanted & worn and not is_painted(other):
                found.append(other)
    return found


def is_painted(obj: Any) -> bool:
    """Whether a new bake would destroy the user's unsaved painting."""
    return any(image.is_dirty for image in stamps.images_of(obj))


def shows_bake(obj: Any) -> bool:
    """Whether the object has a bake, and is switched to it."""
    record = switch.record_of(obj)
    return bool(record and record.shown)


def _steps(uids: frozenset[int], is_preview: bool) -> tasks.Steps[None]:
    yield from tasks.warm_up()
    from ..baking.compute import compute
    from ..baking.draft import compute_draft
    from ..node_trees.node_material import trace_ahead

    yield from trace_ahead(stamps.by_uid(uids).values())
    with updates.ignored():
        kept = _read(uids)
    if kept is None:
        return
    if not (is_preview and kept.taken):  # A preview is out of date whatever its stamp says.
        kept.taken = stamps.take(kept.plan, kept.shapes)
    size = current.context().scene.shadeloom.preview_size
    work = partial(compute_draft, kept.plan, size) if is_preview else partial(compute, kept.plan)
    result = yield work
    with updates.ignored():
        before = _datablocks()
        _show(kept, result)
        stamps.write(kept.taken, is_preview)
    status.last.succeeded(result)
    # Undo cannot cope with datablocks that came or went between its steps.
    if _datablocks() != before and not bpy.app.background:
        with bpy.context.temp_override(window=current.context().window_manager.windows[0]):
            bpy.ops.ed.undo_push(message="Live Bake")


def _read(uids: frozenset[int]) -> _Kept | None:
    global _kept
    from .. import actions
    from ..baking.apply import require_local
    from ..baking.gather import gather
    from ..scene import timeline

    objects = stamps.by_uid(uids)
    request = actions.make_request(current.context().scene.shadeloom)
    worn = {uid: assigned.originals(obj) for uid, obj in objects.items()}
    key = request, {uid: [m and m.session_uid for m in found] for uid, found in worn.items()}
    if _kept and _kept.key == key and _retrace(_kept.plan, objects):
        _kept.plan.frame, _kept.plan.time = timeline.now()
        return _kept
    for uid, materials in worn.items():
        for material in filter(is_procedural, materials):
            if _trace(material, objects[uid])[0] is None:
                raise ShadeloomError(f"{material.name} needs Cycles, which is not live: press Bake")
    require_local(list(objects.values()))
    plan = gather(objects.values(), request)
    baked = stamps.by_uid(target.session_uid for target in plan.targets)
    shapes = {uid: stamps.of_shape(obj) for uid, obj in baked.items()}
    _kept = _Kept(key, plan, shapes) if plan.targets else None
    for uid, obj in objects.items():
        if uid not in baked and shows_bake(obj):  # its own materials need no bake any more
            actions.show([obj], baked=False)
    return _kept


def _trace(material: Any, obj: Any) -> Any:
    from ...loading.failures import script_errors
    from ..baking.surfaces import trace_nodes

    with script_errors():
        return trace_nodes(material, obj, preferences.get("backend"))


def _retrace(plan: Any, objects: dict[int, Any]) -> bool:
    """Give a plan the materials' present values. False if more than values has changed."""
    materials = {material.name_full: material for material in bpy.data.materials}
    for target in plan.targets:
        for group in (group for each in target.surfaces if each for group in each.groups):
            own, obj = materials.get(group.source), objects.get(target.session_uid)
            if not (own and obj and is_procedural(own)):
                return False
            material, values, _ = _trace(own, obj)
            # Fixed values, such as a count, may change which attributes are read.
            if material is not group.material or (
                material.split(values)[0] != material.split(group.values)[0]
            ):
                return False
            group.values = values
    return True


def _show(kept: _Kept, result: Any) -> None:
    from ..baking.apply import apply, find_objects

    objects, wirings = find_objects(result), kept.wirings
    kept.wirings = {texture.name: _wiring(texture) for texture in result.textures.values()}
    is_whole = all(
        shows_bake(o) and all(e.material for e in o.shadeloom.materials) for o in objects
    )
    if is_whole and _fits(kept.applied, result):
        _refill(result, objects, {n for n, w in kept.wirings.items() if wirings.get(n) != w})
    else:
        apply(result)
    kept.applied = result


def _wiring(texture: Any) -> object:
    maps = next(iter(texture.maps.values()))
    return repr((maps.constants, maps.scales, texture.alpha_mode))


def _fits(old: Any, new: Any) -> bool:
    """Whether two results of one plan differ in nothing but texels and constants."""
    from ..baking.plan import FIRST_TILE

    def images(result: Any) -> list[Any]:
        sets = result.textures.values()
        return [[(tile, list(files)) for tile, files in each.files.items()] for each in sets]

    return (
        old is not None
        and images(old) == images(new)
        and all(list(texture.files) == [FIRST_TILE] for texture in new.textures.values())
        and all(
            uv is old.bake_uv[s] or (uv == old.bake_uv[s]).all() for s, uv in new.bake_uv.items()
        )
    )


def _refill(result: Any, objects: dict[Any, Any], rewired: set[str]) -> None:
    """Leaves the nodes alone where it can, as the viewport would compile them again."""
    from ..baking import materials, principled

    done = set()
    with Journal() as journal:
        for obj, target in objects.items():
            for number, surface in enumerate(target.surfaces):
                for group in surface.groups if surface else ():
                    texture = result.textures[group]
                    material = obj.shadeloom.materials[f"{number}:{group.slots[0]}"].material
                    if material not in done:
                        done.add(material)
                        old = materials.baked_images(material)
                        images = materials.refilled_images(material, texture, journal)
                        if texture.name in rewired or set(old) != set(images.values()):
                            principled.wire(material, texture, images, result.uv_map(surface))
        journal.pop_all()


def _datablocks() -> set[int]:
    kinds = bpy.data.materials, bpy.data.images, bpy.data.node_groups, bpy.data.objects
    return {block.session_uid for blocks in kinds for block in blocks}
