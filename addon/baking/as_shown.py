"""Reading objects as they are shown, for outputs that must hold what a person made of a bake.

A bake whose nodes were edited is first made again, on a temporary copy of its material. That copy
is then read like any other node material.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from ...bake.job import Progress
from ...bake.result import BakeResult
from ...plan.scene import Scene
from .. import tasks
from ..journal import Journal
from ..names import EDITED_UV
from ..scene import evaluate
from ..scene.material_keys import hold_keyed
from ..stored import links, switch
from ..stored.materials import Materials
from .compute import compute
from .dressing import Dressing, wishes_of
from .read import find_objects, read_scene
from .read_bakes import EarlierBakes
from .request import BakeRequest

Setting = Callable[[], AbstractContextManager[Any]]  # puts the scene as it is to be read


def read_as_shown(
    objects: Callable[[], list[Any]],
    request: BakeRequest,
    setting: Setting,
    progress: Progress | None,
) -> tuple[Scene, Setting]:
    """From any thread. It also gives the setting in which Cycles finds what was read."""
    if request.for_export and not request.for_folder:
        setting = partial(_with_keys_held, setting)

    def read_first() -> tuple[Scene, BakeRequest]:
        with setting():
            chosen = objects()
            edited = EarlierBakes(evaluate.with_instanced(chosen), request, {}).edited()
            if not edited:
                return read_scene(chosen, request), request
            only = frozenset(bake.session_uid for each in edited.values() for bake in each)
            first = replace(request, only_bakes=only, atlas=False, vertex_channel="", weights={})
            first = replace(first, for_folder=False, settings=replace(first.settings, bits=8))
            return read_scene(list(edited), first), first

    scene, first = tasks.on_main(read_first)
    if first is request:
        return scene, setting
    fresh = compute(scene, first, progress, as_read=setting)

    @contextmanager
    def with_edits() -> Iterator[dict[Any, Any]]:
        with setting(), Journal() as journal:
            yield _wear(fresh, journal)

    def read_again() -> Scene:
        with with_edits() as finished:
            return read_scene(objects(), request, finished)

    scene = tasks.on_main(read_again)
    scene.warnings += [each for each in fresh.warnings if str(each) not in map(str, scene.warnings)]
    return scene, with_edits


@contextmanager
def _with_keys_held(setting: Setting) -> Iterator[None]:
    with setting(), Journal() as journal:
        hold_keyed(journal)
        yield


def _wear(fresh: BakeResult, journal: Journal) -> dict[Any, Any]:
    """Gives the temporary materials, each with the bake that it stands for."""
    targets = find_objects(fresh.plan.scene)
    wishes = wishes_of(fresh, targets, {obj: switch.shown_bakes(obj) for obj in targets}, EDITED_UV)
    made = Materials([wish for each in wishes.values() for wish in each.values()], (), journal)
    worn = {obj: {at: wish.material for at, wish in each.items()} for obj, each in wishes.items()}
    Dressing(fresh, EDITED_UV, journal).dress(targets, worn)
    for wish in made.chosen:
        links.unlink(wish.material)
    return {wish.material: wish.earlier for wish in made.chosen}
