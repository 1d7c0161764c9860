"""A simulation's frames on the device, where each starts from the outputs of the last.

As `compute`, it needs no Blender.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from ...bake.job import Progress
from ...edsl.calls.kernel import trace_kernel
from ...edsl.calls.threads import thread_index
from ...edsl.errors import ShadeloomError
from ...edsl.program import Layout, Program
from ...edsl.tracer.inputs import bind
from ...edsl.types.buffers import Buffer, Output
from ...edsl.types.rebuilding import kind_of
from ...files.writing import system_errors
from ...loading.failures import script_errors
from ...runtime import loops
from ...runtime.device import Device, DeviceArray, get_device
from ...runtime.graphs.commands import prepare
from ...runtime.graphs.graph import Graph, split_arguments
from ...runtime.graphs.kernel_plans import kernel_plan
from ...runtime.graphs.plan import GraphPlan
from ...runtime.graphs.recorder import Recorder
from .compute import Collector, built, stage_of
from .job import Job, Subject, Task
from .ports import Port


class Simulation:
    """`advance` takes the tasks of a few frames at a time."""

    def __init__(self, job: Job, frames: int, floats: set[str]) -> None:
        self.results = Collector(job, floats)
        self._job, self._frames = job, frames
        self._states: dict[Subject | None, _State] = {}

    @system_errors()
    def advance(self, frames: Sequence[tuple[int, list[Task], bool]], progress: Progress) -> bool:
        """Each has its number, and whether it is kept. False if all must be done again."""
        device = get_device(self._job.request.backend)
        for frame, tasks, is_kept in frames:
            for task in tasks:
                state = self._states.setdefault(task.subject, _State(device, self._job))
                done, stage = state.steps, stage_of(self._job, task, frame)

                def report(done: int = done, stage: str = stage) -> None:
                    progress((done + device.progress[0] % 1) / self._frames, stage)

                progress(done / self._frames, stage)
                with device.watching(report), script_errors():
                    state.step(task)
                    found = state.read() if is_kept else None
                if found is not None and not self.results.add(task, found):
                    return False
        return True


class _State:
    """The arrays of one object. An input is sent again only if the scene gave another."""

    def __init__(self, device: Device, job: Job) -> None:
        self._device, self._kernel, self.steps = device, job.request.kernel, 0
        self._arrays: dict[str, DeviceArray] = {}
        self._sent: dict[str, Any] = {}
        self._outputs: list[str] = []

    def step(self, task: Task) -> None:
        device, kernel = self._device, self._kernel
        fixed, arguments = kernel.split(task.arguments)
        is_graph = isinstance(kernel, Graph)
        traced = kernel.program(device.target, **fixed)
        plan = traced if is_graph else kernel_plan(kernel, device.target, fixed)
        values = self._send(plan, arguments, task)
        if self.steps:
            self._carry(task.carried)

        def work() -> None:
            if is_graph:
                run = prepare(plan, values, self._shapes(), frame=self.steps)
                statuses: loops.Statuses = {}
                loops.play(device, run, self._arrays, statuses)
                loops.check(statuses)
            else:
                loops.dispatch(device, traced, task.grid, values, self._arrays)
            device.wait()

        loops.watch_loops(device, work)
        self.steps += 1

    def read(self) -> dict[str, Any]:
        return {name: self._arrays[name].read() for name in self._outputs}

    def _shapes(self) -> dict[str, tuple[int, ...]]:
        return {name: array.shape for name, array in self._arrays.items()}

    def _send(self, plan: GraphPlan, arguments: dict[str, Any], task: Task) -> dict[str, object]:
        """Gives the parameters' values."""
        whole = {to.argument for to, _ in task.carried if not to.field}
        for each in plan.bindings if self.steps else ():
            is_state = each.writable or each.name in whole
            if is_state or _is_same(self._sent[each.name], arguments[each.name]):
                arguments.pop(each.name, None)
        self._sent |= arguments
        values, contents, shapes = split_arguments(plan, built(arguments), task.grid)
        if not self.steps:
            shapes = prepare(plan, values, shapes).shapes
            self._device.require_room(plan.name, [(x.layout, shapes[x.name]) for x in plan.arrays])
            self._outputs = [each.name for each in plan.bindings if each.writable]
        for each in plan.bindings:
            if each.name in contents:
                array = self._device.upload(each.layout, contents[each.name], each.dimensions)
                self._arrays[each.name] = array
            elif not self.steps:
                self._arrays[each.name] = self._device.array(each.layout, shapes[each.name])
        return values

    def _carry(self, carried: Sequence[tuple[Port, Port]]) -> None:
        g = Recorder("carry", self._device.target)
        for to, source in carried:
            old, new = self._arrays[source.argument], self._arrays[to.argument]
            if old.shape != new.shape:
                raise ShadeloomError(
                    f"{to.label} takes {source.label} at the next frame, so they need one size"
                )
            if to.field or source.field:
                ends = old.layout, source.field, new.layout, to.field
                g.dispatch(_field_copier(self._device.target, *ends), old=old, new=new)
            else:
                g.copy(old, new)
        if carried:
            self._device.submit(g.plan(), arrays=g.device_arrays)


def _is_same(old: Any, new: Any) -> bool:
    if isinstance(old, Mapping):
        return all(_is_same(old[name], new[name]) for name in old)
    return old is new or (hasattr(old, "corners") and _is_same(vars(old), vars(new)))


@lru_cache(maxsize=64)
def _field_copier(target: str, old: Layout, taken: str, new: Layout, given: str) -> Program:
    """Between buffers of which one or both hold structs."""

    def fill(_: object) -> None:
        kinds: Any = Buffer, Output
        source, goal = bind("old", kinds[0][kind_of(old)]), bind("new", kinds[1][kind_of(new)])
        value = getattr(source[thread_index()], taken) if taken else source[thread_index()]
        goal[thread_index()] = goal[thread_index()].replace(**{given: value}) if given else value

    return trace_kernel("carry", target, (64, 1, 1), fill)
