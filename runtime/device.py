"""Devices: where programs run. Each drives a worker process, which it starts again when needed."""

from __future__ import annotations

import atexit
import itertools
import math
import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from ..edsl.errors import Cancelled
from ..edsl.program import Layout, Program
from . import uniforms
from .array import DeviceArray
from .bindings import binding_shapes, check_arrays, check_fields, implicit_array
from .context import Context, Statistics
from .convert import convert
from .errors import BadArgument
from .foreign import is_divisible
from .graphs.commands import Run, prepare
from .graphs.plan import GraphPlan
from .grid import Size, check_whole, counts, region, split, triple
from .layouts import from_bytes, to_bytes
from .process import WorkerProcess

__all__ = ["AdapterInfo", "Device", "DeviceArray", "close_devices", "get_device", "start_device"]

TARGETS = {"wgpu": "wgsl", "cuda": "cuda"}
TIME_LIMIT = 60.0

new_pace = itertools.count(1).__next__  # for `Device.dispatch`


@dataclass(frozen=True)
class AdapterInfo:
    """The hardware, or the software in its place, that a device runs on."""

    name: str
    api: str
    driver: str
    software: bool
    passed_over: str = ""  # why a better one is not used

    def __str__(self) -> str:
        details = [self.api, self.driver, "software, on the CPU" if self.software else ""]
        name = f"{self.name} ({', '.join(filter(None, details))})"
        return f"{name}, since {self.passed_over}" if self.passed_over else name


class Device:
    """A backend's queue of work, safe to use from several threads. `get_device` shares one.

    `time_limit` is the seconds that a wait may pass without progress before the worker is killed.
    """

    def __init__(self, backend: str = "wgpu") -> None:
        if backend not in TARGETS:
            raise BadArgument(f"backend must be {' or '.join(TARGETS)}, not {backend!r}")
        self.backend = backend
        self.target = TARGETS[backend]
        self.time_limit = TIME_LIMIT
        self.statistics = Statistics()
        self._lock = threading.RLock()
        self._context: Context | None = None
        self._this_thread = threading.local()

    @property
    def info(self) -> AdapterInfo:
        """The adapter. Asking starts the device, and raises NoDevice if there is none."""
        with self._lock:
            return AdapterInfo(**self._open().worker.greeting()[0])

    @property
    def max_buffer_bytes(self) -> int:
        """The size of the largest array."""
        with self._lock:
            return self._open().max_buffer_bytes

    @property
    def generation(self) -> int:
        """A number that changes whenever the device's arrays are lost."""
        return self.statistics.workers_started - (self.pid is not None)

    @property
    def pid(self) -> int | None:
        """The worker's process id, if one is running."""
        context = self._context
        return context.worker.pid if context and context.worker.alive else None

    @property
    def progress(self) -> tuple[float, str]:
        """Of the graph being waited for, the share done and the stage. `watching` may read it."""
        context = self._context
        return context.worker.progress if context else (1.0, "")

    @property
    def is_compiling(self) -> bool:
        """Whether that is what is being waited for. `watching` may read it."""
        return bool(self._context and self._context.worker.is_compiling)

    def holds(self, array: DeviceArray) -> bool:
        """Whether an array is this device's, and alive."""
        return array.alive and array.belongs_to(self._context)

    def start(self) -> None:
        """Begins starting the worker, and does not wait. A missing adapter is reported on use."""
        if self._lock.acquire(blocking=False):  # If it is held, the device is in use already.
            try:
                self._open()
            finally:
                self._lock.release()

    def array(self, layout: Layout, shape: Size) -> DeviceArray:
        """An array of zeros, of shape (count,) or (height, width)."""
        checked = counts("shape", shape, 2)
        with self._lock:
            return self._open().allocate(layout, checked)

    def upload(self, layout: Layout, data: object, dimensions: int = 1) -> DeviceArray:
        """A copy of `data`, as a buffer, or as an image if `dimensions` is 2."""
        if dimensions not in (1, 2):
            raise BadArgument(f"dimensions must be 1 or 2, not {dimensions!r}")
        array = convert(f"An array of {layout.name}", layout, data, dimensions)
        stored = to_bytes(layout, array)
        with self._lock:
            return self._open().allocate(layout, array.shape[:dimensions], stored)

    def host_array(self, layout: Layout, shape: Size) -> NDArray[Any]:
        """Like `numpy.empty`, but `read(out=...)` fills it, or rows of it, with one copy fewer."""
        checked = counts("shape", shape, 2)
        with self._lock:
            data = self._open().transfers.empty(math.prod(checked) * layout.words * 4)
        return from_bytes(layout, data, checked)

    def require_room(
        self, what: str, arrays: Iterable[tuple[Layout, tuple[int, ...]]], host_bytes: int = 0
    ) -> None:
        """Refuses work whose arrays, with that much of the host's memory, would not fit."""
        with self._lock:
            context = self._open()
            size = sum(context.checked_size(layout, shape) for layout, shape in arrays)
            context.transfers.require(host_bytes + size * context.is_software, what)

    def compile(self, program: Program | GraphPlan) -> None:
        """Compiles a program, or those of a plan, now and not at the first dispatch."""
        self._check_target(program)
        with self._lock:
            for each in program.programs if isinstance(program, GraphPlan) else [program]:
                self._open().pipeline(each)

    def compile_ahead(self, program: Program) -> None:
        """Begins to compile it beside other work, on wgpu. A refusal is raised at its first use."""
        self._check_target(program)
        if self.backend == "wgpu":  # CUDA's context belongs to one thread.
            with self._lock:
                self._open().begin_pipeline(program)

    def dispatch(
        self,
        program: Program,
        grid: Size,
        values: Mapping[str, object] | None = None,
        arrays: Mapping[str, DeviceArray] | None = None,
        origin: Size = (0, 0, 0),
        extent: Size | None = None,
        *,
        pace: int = 0,
    ) -> None:
        """Queues a program on a grid of threads, x first, or on a part of that grid.

        With a `pace` from `new_pace`, the whole grid runs in pieces that any watchdog allows.
        Dispatches with the same one share the speeds that are measured for their programs.
        """
        if pace and (origin != (0, 0, 0) or extent is not None):
            raise BadArgument("A paced dispatch takes no origin and no extent")
        self._check_target(program)
        arrays = arrays or {}
        whole = triple("grid", grid, (1, 1, 1))
        axes = region(whole, program.workgroup, origin, extent)
        block = uniforms.pack(program, whole, values or {}, binding_shapes(program, arrays))
        with self._lock:
            context = self._open()
            for array in arrays.values():
                array.check_usable()
            bound = [
                arrays[binding.name] if binding.data is None else context.table(binding)
                for binding in program.bindings
            ]
            numbers = [array.number_in(context) for array in bound]
            if not is_divisible(program):
                if any(axis.start for axis in axes):
                    raise BadArgument(f"{program.entry} is not divisible, so it takes no origin")
                sides = zip(axes, program.workgroup, strict=True)
                check_whole(program.entry, [-(-len(a) // b) for a, b in sides], context.max_groups)
            pipeline = context.pipeline(program)
            if pace:
                count = [-(-a // b) for a, b in zip(whole, program.workgroup, strict=True)]
                context.worker.busy = True
                context.worker.post("paced", pace, pipeline, bytes(block), numbers, count)
                self.statistics.dispatches += 1
            for first, groups in () if pace else split(axes, program.workgroup, context.max_groups):
                uniforms.set_origin(block, first)
                context.worker.busy = True
                context.worker.post("dispatch", pipeline, bytes(block), numbers, groups)
                self.statistics.dispatches += 1
            check_fields(context, program.bindings, bound)

    def submit(
        self,
        plan: GraphPlan,
        values: Mapping[str, object] | None = None,
        arrays: Mapping[str, DeviceArray] | None = None,
    ) -> None:
        """Queues a graph as one message, with an array for each of its inputs and outputs."""
        self.play(self.prepare(plan, values or {}, arrays or {}), arrays or {})

    def prepare(
        self, plan: GraphPlan, values: Mapping[str, object], arrays: Mapping[str, DeviceArray]
    ) -> Run:
        """Checks what `submit` is given, and makes of it what `play` takes."""
        self._check_target(plan)
        check_arrays(plan.name, plan.bindings, arrays)
        return prepare(plan, values, {name: array.shape for name, array in arrays.items()})

    def play(self, run: Run, arrays: Mapping[str, DeviceArray]) -> None:
        """Queues a prepared run. Temporaries that `arrays` lacks are made for it."""
        with self._lock:
            context = self._open()
            run.check_limits(context.max_groups)
            for array in arrays.values():
                array.check_usable()
            bound = [
                arrays.get(each.name) or implicit_array(context, each, run.shapes[each.name])
                for each in run.arrays
            ]
            numbers = [array.number_in(context) for array in bound]
            with context.pipelines(run.programs) as pipelines:
                context.worker.busy, context.worker.progress = True, (0.0, "")
                context.worker.post("graph", pipelines, numbers, run.commands, run.outputs)
            self.statistics.graphs += 1
            check_fields(context, run.arrays, bound)

    def wait(self) -> None:
        """Returns when all queued work is done."""
        with self._lock:
            if self._context and self._context.worker.busy:
                self._context.worker.call("wait")
                self._context.worker.busy = False

    def cancel(self) -> None:
        """Stops the work in hand, from any thread: whoever waits for it gets Cancelled.

        A shader can only be stopped by killing its worker, so all arrays are lost. An idle device
        is left as it is.
        """
        context = self._context
        if context and context.worker.busy:
            context.worker.abort(Cancelled("The work on the GPU was cancelled"))

    @contextmanager
    def watching(self, check: Callable[[], object]) -> Iterator[None]:
        """Calls `check` about ten times a second whenever this thread waits for the device.

        An exception from it ends the wait, and the worker. It must not use the device.
        """
        outer = getattr(self._this_thread, "check", None)
        self._this_thread.check = check
        try:
            yield
        finally:
            self._this_thread.check = outer

    def close(self) -> None:
        """Stops the worker. The next use starts another."""
        self.cancel()
        with self._lock:
            if self._context:
                self._context.close()

    def _open(self) -> Context:
        context = self._context
        if context and context.worker.alive:
            return context
        if context:
            context.close()
        worker = WorkerProcess(self.backend, self._patience)
        self._context = Context(worker, self._lock, self.statistics)
        self.statistics.workers_started += 1
        return self._context

    def _patience(self) -> float:
        if check := getattr(self._this_thread, "check", None):
            check()
        return self.time_limit

    def _check_target(self, program: Program | GraphPlan) -> None:
        if program.target != self.target:
            raise BadArgument(
                f"A program for {self.backend} must be {self.target}, not {program.target}"
            )


_devices: dict[str, Device] = {}


def get_device(backend: str = "wgpu") -> Device:
    """The shared device of a backend, "wgpu" or "cuda". It starts on its first use."""
    return _devices.get(backend) or _devices.setdefault(backend, Device(backend))


def start_device(backend: str = "wgpu") -> Device:
    """The shared device of a backend, which begins to start in the background."""
    device = get_device(backend)
    device.start()
    return device


def shown_stage(stage: str) -> str:
    """A stage of any work, as it is shown. Some drivers take many seconds to compile."""
    is_untold = "Compiling" not in stage and any(each.is_compiling for each in [*_devices.values()])
    return f"{stage} (compiling)".lstrip() if is_untold else stage


def close_devices() -> None:
    """Stops the workers of the shared devices."""
    for device in list(_devices.values()):
        device.close()


def _leave_workers_to_parent() -> None:
    for device in _devices.values():
        device._lock = threading.RLock()
        if device._context:
            device._context.lock = threading.RLock()
            device._context.worker.disown()
            device._context = None


atexit.register(close_devices)
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_leave_workers_to_parent)
