"""Programs as plans, so that a kernel can go wherever a graph does."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ...edsl.calls.kernel import KernelSource
from ...edsl.program import Program
from ..errors import BadArgument
from .plan import Dispatch, GraphPlan
from .recorder import GraphArray, Recorder


def kernel_plan(kernel: KernelSource, target: str, fixed: Mapping[str, Any]) -> GraphPlan:
    """One dispatch, over its first output."""
    g, programs = Recorder(kernel.name, target), [kernel.program(target, **fixed)]
    return with_dispatches(g, programs, declare_arguments(g, programs))


def declare_arguments(
    g: Recorder, programs: Sequence[Program], without: Collection[str] = ()
) -> dict[str, Any]:
    """What stands for each parameter and array of programs that share them by name."""
    known = {p.name: g.declare_parameter(replace(p, offsets=())) for p in programs[0].parameters}
    bindings = {b.name: b for program in programs for b in program.bindings if b.data is None}
    arrays = {
        b.name: g.declare_array(b.name, b.layout, b.dimensions, "output" if b.writable else "input")
        for b in sorted(bindings.values(), key=lambda binding: binding.writable)
        if b.name not in without
    }
    size_outputs_like_kernels(g, list(arrays.values()))
    return known | arrays


def with_dispatches(
    g: Recorder, programs: Sequence[Program], known: Mapping[str, Any]
) -> GraphPlan:
    """What has been recorded, and then each program over its first output."""
    plan, steps = g.plan(), []
    for program in programs:
        own = [binding for binding in program.bindings if binding.data is None]
        if not own:
            raise BadArgument(f"{plan.name} has no array to take its grid from")
        model = known[max(own, key=lambda binding: binding.writable).name]
        grid = (*(side.formula for side in model.size), 1, 1)[:3]
        formulas = {
            each.name: tuple(("parameter", each.name, at) for at in range(each.layout.words))
            for each in program.parameters
        }
        steps.append(Dispatch(program, grid, {b.name: b.name for b in own}, {}, formulas))
    return replace(plan, steps=(*plan.steps, *steps))


def size_outputs_like_kernels(g: Recorder, arrays: list[GraphArray]) -> None:
    """Each output follows the first, and that the first input. Inputs come first in `arrays`."""
    model = arrays[0] if arrays else None
    for array in arrays:
        if model and array.planned.role == "output":
            if array is not model:
                is_image = array.planned.dimensions == 2
                g.default_size(array, (model.width, model.height) if is_image else model.count)
            model = model if model.planned.role == "output" else array
