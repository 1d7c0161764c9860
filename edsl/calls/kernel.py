"""Entry points: functions whose parameters come from outside, traced into whole programs."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cached_property
from typing import Any

from ..checks.reuse import Programs
from ..errors import OwnFramesHidden, TraceError, TypeMismatch
from ..program import Parameter, Program
from ..tracer import inputs
from ..tracer.body import Body
from ..tracer.feed import Feed
from ..tracer.signature import Signature, Slot
from ..tracer.trace import Trace
from ..types.buffers import is_resource_annotation, split_annotation
from ..types.images import OutputImage
from .fixed import Fixed
from .functions import run_body

MAX_WORKGROUP = 256  # WebGPU's default limit


class EntryPoint:
    """What kernels and materials share: parameters, and a cache of programs."""

    signature: Signature
    name: str

    @property
    def slots(self) -> tuple[Slot, ...]:
        return self.signature.slots

    @cached_property
    def parameters(self) -> tuple[Parameter, ...]:
        """The values that a user can set."""
        return inputs.parameters_of(self.signature, self.slots)

    def split(self, values: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
        """Values by name, as those fixed while tracing, and those given when running."""
        names = {slot.name for slot in self.slots if inputs.is_fixed(slot)}
        names |= {name for name, value in values.items() if isinstance(value, Feed)}
        fixed = {name: value for name, value in values.items() if name in names}
        return fixed, {name: value for name, value in values.items() if name not in names}

    @cached_property
    def _programs(self) -> Programs[Program]:
        return Programs(self.signature.python)

    def cached(
        self, key: Hashable, fixed: Mapping[str, Any], trace: Callable[[], Program]
    ) -> Program:
        """The program for this key and these fixed values, traced if it is not kept."""
        if unknown := self.split(fixed)[1]:
            raise TypeMismatch(f"{self.name}() has no parameter {min(unknown)} of a Python type")
        _ = self.parameters
        key = key, Fixed(sorted(fixed.items()), self.name).key
        with OwnFramesHidden():
            return self._programs.get(key, fixed, trace)


def input_slots(entry: EntryPoint) -> list[Slot]:
    """The buffers and images that it reads."""
    resources = (slot for slot in entry.slots if is_resource_annotation(slot.annotation))
    return [slot for slot in resources if not split_annotation(slot.annotation)[0]._writable]


def output_slots(entry: EntryPoint) -> list[Slot]:
    """Those that it writes."""
    resources = (slot for slot in entry.slots if is_resource_annotation(slot.annotation))
    return [slot for slot in resources if split_annotation(slot.annotation)[0]._writable]


def trace_kernel(
    name: str, target: str, workgroup: tuple[int, int, int], fill: Callable[[Body], None]
) -> Program:
    """The program whose entry point `fill` traces."""
    trace = Trace(target)
    trace.workgroup = workgroup
    with trace.function(name) as body:
        body.is_entry = body.returns_nothing = True
        fill(body)
    entry = trace.target.entry_name(name)
    return trace.finish(entry, trace.target.kernel(entry, body))


class KernelSource(EntryPoint):
    """A function that runs once for each thread of a grid."""

    def __init__(
        self, python: Callable[..., None], workgroup: int | Sequence[int] | None = None
    ) -> None:
        self.signature = Signature(python)
        self.name = python.__name__
        self.__doc__ = python.__doc__
        self._workgroup = None if workgroup is None else _checked_workgroup(workgroup)

    @property
    def workgroup(self) -> tuple[int, int, int]:
        resources = (s.annotation for s in self.slots if is_resource_annotation(s.annotation))
        writes_image = any(split_annotation(each)[0] is OutputImage for each in resources)
        return self._workgroup or ((8, 8, 1) if writes_image else (64, 1, 1))

    def program(self, target: str = "wgsl", /, **fixed: Any) -> Program:
        """The kernel on a target, with values for its parameters of Python types."""

        def fill(body: Body) -> None:
            try:
                body.target.check_kernel_feature("a kernel")
                arguments = [inputs.argument(slot, fixed) for slot in self.slots]
            except TraceError as error:
                error.location = self.signature.origin
                raise
            run_body(self.signature, body, arguments)

        with OwnFramesHidden():
            return self.cached(
                target, fixed, lambda: trace_kernel(self.name, target, self.workgroup, fill)
            )


def _checked_workgroup(given: int | Sequence[int]) -> tuple[int, int, int]:
    sizes = (given,) if isinstance(given, int) else tuple(given)
    if not 1 <= len(sizes) <= 3 or not all(isinstance(size, int) and size > 0 for size in sizes):
        raise TypeMismatch(f"workgroup must be one to three whole numbers above 0, not {given!r}")
    x, y, z = (*sizes, 1, 1)[:3]
    if math.prod(sizes) > MAX_WORKGROUP or z > 64:
        raise TypeMismatch(f"a workgroup has at most {MAX_WORKGROUP} threads, and 64 along z")
    return x, y, z
