"""Passes gathered into a graph, which the worker cuts into pieces that any watchdog allows."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import nullcontext
from typing import Any

from ...edsl.calls.kernel import KernelSource
from ...edsl.program import Program
from ...runtime import loops
from ...runtime.device import Device, DeviceArray
from ...runtime.graphs.plan import Dispatch, GraphPlan, PlannedArray


class Recording:
    """`tell` hears how much of the steps' weight is done, over all plays, and the stage."""

    def __init__(self, device: Device, tell: Callable[[float, str], None] | None = None) -> None:
        self.device, self._tell = device, tell
        self._steps: list[Dispatch] = []
        self._names: dict[DeviceArray, str] = {}
        self._done = self._pending = 0.0

    def add(
        self,
        program: Program | KernelSource,
        threads: int,
        arguments: Mapping[str, Any],
        stage: str = "",
        weight: float = 0.0,
        safe_threads: int = 0,
    ) -> None:
        """Arguments that the program does not take are left out."""
        if isinstance(program, KernelSource):
            fixed, arguments = program.split(arguments)
            program = program.program(self.device.target, **fixed)
        values = {p.name: arguments[p.name] for p in program.parameters if p.name in arguments}
        arrays = {
            each.name: self._names.setdefault(arguments[each.name], str(len(self._names)))
            for each in program.bindings
            if each.data is None
        }
        step = Dispatch(program, (threads, 1, 1), arrays, values, {}, stage, safe_threads)
        self._steps.append(step)
        self._pending += weight

    def play(self) -> None:
        """Run what has been added, to its end."""
        steps, arrays = tuple(self._steps), {name: array for array, name in self._names.items()}
        self._steps, self._names = [], {}
        written = {s.arrays[b.name] for s in steps for b in s.program.bindings if b.writable}
        planned = tuple(
            PlannedArray(name, a.layout, len(a.shape), "output" if name in written else "input")
            for name, a in arrays.items()
        )
        device, plan = self.device, GraphPlan("bake", self.device.target, (), planned, steps)
        device.wait()  # so that the progress is this graph's
        with device.watching(self._report) if self._tell else nullcontext():
            loops.submit(device, plan, {}, arrays)
            device.wait()
        self._done, self._pending = self._done + self._pending, 0.0
        if self._tell:
            self._tell(self._done, "")

    def _report(self) -> None:
        assert self._tell is not None
        share, stage = self.device.progress
        self._tell(self._done + share * self._pending, stage)


def launch(
    device: Device, program: Program | KernelSource, threads: int, arguments: Mapping[str, Any]
) -> None:
    """Run one pass to its end."""
    recording = Recording(device)
    recording.add(program, threads, arguments)
    recording.play()
