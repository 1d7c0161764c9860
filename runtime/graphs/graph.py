"""`@graph`: a function that records dispatches, and runs like a kernel."""

from __future__ import annotations

import math
import traceback
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing
from contextvars import ContextVar
from dataclasses import replace
from functools import cached_property
from typing import Any

from ...edsl.calls.fixed import Fixed
from ...edsl.calls.kernel import EntryPoint
from ...edsl.checks.reuse import Programs
from ...edsl.errors import OwnFramesHidden, ShadeloomError, TypeMismatch
from ...edsl.tracer import inputs
from ...edsl.tracer.location import Location, is_ours
from ...edsl.tracer.signature import Signature, Slot
from ...edsl.types.buffers import is_resource_annotation, split_annotation
from ...edsl.types.packing import element_of
from .. import loops
from ..calling import as_result, check_arguments, is_shape
from ..convert import convert
from ..device import Device, get_device
from ..errors import BadArgument
from ..fields.data import as_given
from ..grid import Size, counts
from .commands import Shape, prepare
from .kernel_plans import size_outputs_like_kernels
from .plan import GraphPlan, PlannedArray
from .recorder import GraphArray, Recorder

_recording: ContextVar[tuple[object, ...]] = ContextVar("the graphs being recorded", default=())


class _Signature(Signature):
    @cached_property
    def generator_at(self) -> int | None:
        return 0


class Graph(EntryPoint):
    """Has a Kernel's `name`, `slots`, `parameters`, `split`, `program` and `run`."""

    def __init__(self, python: Callable[..., None]) -> None:
        self.signature = _Signature(python)
        self.name = python.__name__
        self.__doc__ = python.__doc__
        code = python.__code__
        if not code.co_argcount or code.co_varnames[0] != "g":
            wanted = f"def {self.name}(g, ...)"
            raise TypeMismatch(f"a graph is written as {wanted}", self.signature.origin)

    @cached_property
    def _plans(self) -> Programs[GraphPlan]:
        return Programs(self.signature.python)

    def program(self, target: str = "wgsl", /, **fixed: Any) -> GraphPlan:
        """The graph on a target, with values for its parameters of Python types."""
        if unknown := self.split(fixed)[1]:
            raise TypeMismatch(f"{self.name}() has no parameter {min(unknown)} of a Python type")
        key = target, Fixed(sorted(fixed.items()), self.name).key
        if (self, key) in (outer := _recording.get()):
            raise BadArgument(f"The graph {self.name} is a step of itself: use g.repeat")
        token = _recording.set((*outer, (self, key)))
        try:
            with OwnFramesHidden():
                return self._plans.get(key, fixed, lambda: self._record(target, fixed))
        except ShadeloomError as error:
            error.location = error.location or _users_line(error) or self.signature.origin
            raise
        finally:
            _recording.reset(token)

    def _record(self, target: str, fixed: dict[str, Any]) -> GraphPlan:
        g = Recorder(self.name, target)
        given = {p.name: g.declare_parameter(p) for p in self.parameters if not p.fixed}
        resources = [slot for slot in self.slots if is_resource_annotation(slot.annotation)]
        resources.sort(key=lambda slot: split_annotation(slot.annotation)[0]._writable)
        arrays = {slot.name: _declare(g, slot) for slot in resources}
        size_outputs_like_kernels(g, list(arrays.values()))
        given |= arrays
        try:
            given |= {s.name: inputs.argument(s, fixed) for s in self.slots if s.name not in given}
        except TypeMismatch as error:
            error.location = self.signature.origin
            raise
        if self.signature.run(g, [given[slot.name] for slot in self.slots]) is not None:
            raise BadArgument(f"The graph {self.name} returns nothing: it fills its outputs")
        g.check_blocks()
        g._fields.size_outputs_like_inputs(list(arrays.values()))
        return g.plan()

    def run(
        self, /, *, grid: Size | None = None, backend: str = "wgpu", **arguments: object
    ) -> Any:
        """Runs the graph as `Kernel.run` does a kernel. `grid` sizes the outputs left out."""
        device = get_device(backend)
        check_arguments(self, arguments)
        fixed, rest = self.split(arguments)
        plan = self.program(device.target, **fixed)
        outputs = run_plan(device, plan, rest, grid).items()
        return as_result({n: as_given(n, plan.binding(n).layout, array) for n, array in outputs})


def graph(function: Callable[..., None], /) -> Graph:
    """Makes `def name(g, ...)` a Graph, whose parameters are declared as a kernel's are."""
    return Graph(function)


def split_arguments(
    plan: GraphPlan, arguments: Mapping[str, object], grid: Size | None = None
) -> tuple[dict[str, object], dict[str, Any], dict[str, Shape]]:
    """The parameters' values, the arrays' contents, and the shapes that are settled."""
    values, contents, shapes = dict(arguments), {}, {}
    for array in plan.bindings:
        name, value = array.name, values.pop(array.name, None)
        if array.layout.is_field:
            if value is not None:
                contents[name] = convert(name, array.layout, value, 1)
                shapes[name] = contents[name].shape
        elif array.writable and is_shape(value):
            shapes[name] = counts(name, value, 2)
        elif value is not None:
            contents[name] = convert(name, array.layout, value, array.dimensions)
            shapes[name] = contents[name].shape[: array.dimensions]
        elif array.writable and grid is not None and not _has_own_size(plan, array):
            threads = (*counts("grid", grid, 3), 1)
            shapes[name] = (math.prod(threads),) if array.dimensions == 1 else threads[1::-1]
    return values, contents, shapes


def run_plan(
    device: Device, plan: GraphPlan, arguments: Mapping[str, object], grid: Size | None = None
) -> dict[str, Any]:
    """Uploads, runs and reads back. All arguments are checked before the device is touched."""
    values, contents, given = split_arguments(plan, arguments, grid)
    shapes = prepare(plan, values, given).shapes
    device.require_room(plan.name, [(each.layout, shapes[each.name]) for each in plan.arrays])

    def work() -> dict[str, Any]:
        with ExitStack() as stack:
            arrays = {}
            for each in plan.bindings:
                if each.name in contents:
                    array = device.upload(each.layout, contents[each.name], each.dimensions)
                else:
                    array = device.array(each.layout, shapes[each.name])
                arrays[each.name] = stack.enter_context(closing(array))
            loops.submit(device, plan, values, arrays)
            device.wait()
            return {each.name: arrays[each.name].read() for each in plan.bindings if each.writable}

    return loops.watch_loops(device, work)


def _has_own_size(plan: GraphPlan, output: PlannedArray) -> bool:
    """Whether the graph gave it another size than a kernel's output would have."""
    g = Recorder(plan.name, plan.target)
    arrays = [g.declare_array(a.name, a.layout, a.dimensions, a.role) for a in plan.bindings]
    size_outputs_like_kernels(g, arrays)
    return replace(output, size=g.plan().binding(output.name).size) != output


def _declare(g: Recorder, slot: Slot) -> GraphArray:
    kind, element = split_annotation(slot.annotation)
    element = element or kind._default_element
    if element is None:
        raise BadArgument(f"{slot.name} needs an element type, as in {kind.__name__}[Float]")
    layout = element_of(element)[1]
    if kind._writable:
        return g.declare_array(slot.name, layout, kind._dimensions, "output")
    return g.declare_array(slot.name, layout, kind._dimensions, "input")


def _users_line(error: BaseException) -> Location | None:
    frames = [pair for pair in traceback.walk_tb(error.__traceback__) if not is_ours(pair[0])]
    return Location(frames[-1][0].f_code.co_filename, frames[-1][1]) if frames else None
