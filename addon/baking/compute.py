"""From a Scene to its maps. It may run on any thread, and `progress` stops it by raising."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any

from ...bake.executor import Executor
from ...bake.job import Progress
from ...bake.maps import Maps
from ...bake.result import BakeResult
from ...files.writing import system_errors
from ...loading.failures import script_errors
from ...plan.plan import Plan, TextureSet
from ...plan.scene import Scene
from .. import tasks
from ..journal import object_mode
from ..light.host import cycles_light
from .cycles_bake import bake_with_cycles
from .request import BakeRequest


def compute(
    scene: Scene,
    request: BakeRequest,
    progress: Progress | None = None,
    first: Plan | None = None,
    as_read: Callable[[], AbstractContextManager[Any]] = object_mode,
) -> BakeResult:
    """Plan and bake. Cycles gets its turn on the main thread, within `as_read`.

    `first` is the plan of the first frame of a range.
    """

    def cycles(plan: Plan, sets: Sequence[TextureSet]) -> dict[TextureSet, dict[int, Maps]]:
        def on_main() -> dict[TextureSet, dict[int, Maps]]:
            with as_read():
                return bake_with_cycles(plan, sets, request.settings)

        return tasks.on_main(on_main)

    with system_errors(), script_errors():
        executor = Executor(scene, request.settings, progress)
        if not request.vertex_channel:
            executor.compile_ahead()
        plan = executor.plan(request.options, first)
        request.refuse(plan.warnings)
        if request.vertex_channel:
            result = executor.paint(plan, "" if request.for_export else request.vertex_channel)
        else:
            result = executor.run(plan, cycles, encode=not request.for_folder)
        if plan.options.mesh_maps and plan.sets:
            with cycles_light(request, result, as_read) as light:
                executor.add_mesh_maps(result, light)
    request.refuse(result.warnings)
    return result


def compute_draft(scene: Scene, request: BakeRequest, most: int, progress: Progress) -> BakeResult:
    """For a live preview: on the same UVs, with maps of `most` texels a side at most."""
    with system_errors(), script_errors():
        executor = Executor(scene, request.settings, progress)
        return executor.draft(executor.plan(request.options), most)


def describe_plan(
    scene: Scene, request: BakeRequest, progress: Progress | None = None
) -> tuple[Plan, dict[str, Any]]:
    """What `compute` would do, and that as a user sees it."""
    with system_errors(), script_errors():
        executor = Executor(scene, request.settings, progress)
        plan = executor.plan(request.options)
        return plan, executor.describe(plan)
