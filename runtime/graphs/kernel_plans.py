"""Programs as plans, so that a kernel can go wherever a graph does."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ...edsl.calls.kernel import KernelSource
from ...edsl.program import Parameter, Program
from ...edsl.types.basic_types import IVec3
from ..errors import BadArgument
from ..fields.steps import most_active_cells
from .plan import Dispatch, GraphPlan
from .recorder import GraphArray, Recorder

GRID = "kernel:grid"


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
    steps = []
    for program in programs:
        own = [binding for binding in program.bindings if binding.data is None]
        if not own:
            raise BadArgument(f"{g._name} has no array to take its grid from")
        model = known[max(own, key=lambda b: (not b.layout.is_field, b.writable)).name]
        threads = model.size
        if program.active_field:
            threads = [most_active_cells(known[program.active_field])]
        elif model.planned.layout.is_field:  # whose size only the device knows
            threads = g.declare_parameter(Parameter(GRID, IVec3._layout))
        grid = (*(side.formula for side in threads), 1, 1)[:3]
        formulas = {
            each.name: tuple(("parameter", each.name, at) for at in range(each.layout.words))
            for each in program.parameters
        }
        steps.append(Dispatch(program, grid, {b.name: b.name for b in own}, {}, formulas))
    plan = g.plan()
    return replace(plan, steps=(*plan.steps, *steps))


def size_outputs_like_kernels(g: Recorder, arrays: list[GraphArray]) -> None:
    """Each output follows the first, and that the first input. Inputs come first in `arrays`."""
    arrays = [array for array in arrays if not array.planned.layout.is_field]
    model = arrays[0] if arrays else None
    for array in arrays:
        if model and array.planned.role == "output":
            if array is not model:
                is_image = array.planned.dimensions == 2
                g.default_size(array, (model.width, model.height) if is_image else model.count)
            model = model if model.planned.role == "output" else array
