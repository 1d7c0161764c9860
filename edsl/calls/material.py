"""`@material`: a function from a point of a surface to PBR values."""

from __future__ import annotations

import copy
import typing
from collections.abc import Callable, Mapping
from typing import Any

from ..derivatives.surfaces import with_tangents_if_wanted
from ..errors import TraceError, TypeMismatch
from ..program import Program
from ..tracer import inputs
from ..tracer.body import ACTIVE, Body
from ..tracer.signature import ABSENT, Slot
from ..tracer.trace import Trace
from ..types.buffers import Buffer, Output
from ..types.pbr import PBR
from ..types.surface import Surface
from ..types.value import is_concrete
from . import outside
from .functions import Function
from .kernel import EntryPoint, trace_kernel
from .threads import thread_index


class Material(Function[PBR], EntryPoint):
    """Called from another shader, as `rusty_paint(s, wear=0.3)`, it is an ordinary function."""

    def __init__(self, python: Callable[..., PBR], name: str | None = None) -> None:
        super().__init__(python)
        self.name = name or self.name
        signature = self.signature
        if not signature.slots or signature.slots[0].annotation not in (Surface, ABSENT):
            wanted = f"def {python.__name__}(sh, s: Surface, ...) -> PBR"
            raise TypeMismatch(f"a material is written as {wanted}", signature.origin)
        if signature.result not in (PBR, ABSENT):
            raise TypeMismatch(f"the material {self.name} must return PBR", signature.origin)
        signature.result = PBR
        for slot in self.slots:
            if is_concrete(slot.annotation) and slot.control.default is ABSENT:
                raise TypeMismatch(
                    f"{slot.name} of {self.name}() needs a default", signature.origin
                )

    @property
    def slots(self) -> tuple[Slot, ...]:
        return self.signature.slots[1:]

    @property
    def reads_kernels(self) -> bool:
        """Whether its own code calls `computed`, which is known without tracing."""
        return "computed" in self.signature.python.__code__.co_names

    def __call__(self, *positional: Any, **named: Any) -> PBR:
        call, body, first = super().__call__, ACTIVE.get(), self.signature.slots[0].name
        if body is None:
            return typing.cast(PBR, outside.call(self, positional, named))
        if positional:
            return with_tangents_if_wanted(
                body, positional[0], lambda s: call(s, *positional[1:], **named)
            )
        if first in named:
            return with_tangents_if_wanted(body, named[first], lambda s: call(**named | {first: s}))
        return call(*positional, **named)

    def shade(self, surface: Surface, fixed: Mapping[str, Any]) -> PBR:
        """Call it with its parameters as the program's own inputs."""
        try:
            arguments = {slot.name: inputs.argument(slot, dict(fixed)) for slot in self.slots}
        except TraceError as error:
            error.location = self.signature.origin
            raise
        return self(surface, **arguments)

    def program(self, target: str = "wgsl", /, **fixed: Any) -> Program:
        """An OSL shader, or elsewhere a kernel from a buffer of `surfaces` to one of `results`."""

        def fill(body: Body) -> None:
            surfaces = inputs.bind("surfaces", Buffer[Surface])
            results = inputs.bind("results", Output[PBR])
            results[thread_index()] = self.shade(surfaces[thread_index()], fixed)

        def trace() -> Program:
            native = Trace(target).target.material(self, fixed)
            return native or trace_kernel(f"shade_{self.name}", target, (64, 1, 1), fill)

        return self.cached(target, fixed, trace)

    def program_for(self, values: Mapping[str, Any]) -> Program:
        """Its own program, which tells what it reads and sets with these values."""
        return self.program("wgsl", **self.split(values)[0])

    def renamed(self, name: str) -> Material:
        """The same material and programs, under another name in messages."""
        _ = self._programs
        twin = copy.copy(self)
        twin.name = name
        return twin

    def attributes(self, values: Mapping[str, Any]) -> tuple[str, ...]:
        """The named mesh attributes that it reads, given these values of its parameters."""
        return self.program_for(values).attributes


def material(python: Callable[..., PBR]) -> Material:
    """Make `def name(sh, s: Surface, ...) -> PBR` a material.

    Each further parameter with a shader type is a control, and can change without compiling.
    """
    return Material(python)
