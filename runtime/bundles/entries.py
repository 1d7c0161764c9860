"""A material, a kernel or a graph as the plans that hosts run."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ...edsl.calls.kernel import KernelSource
from ...edsl.calls.material import Material
from ...edsl.program import Parameter, Program
from ...edsl.types.basic_types import IVec3
from ..errors import BadArgument
from ..fields.steps import most_active_cells
from ..graphs.graph import Graph, size_outputs_like_kernels
from ..graphs.plan import Dispatch, GraphPlan
from ..graphs.recorder import GraphArray, Recorder
from . import standalone

Runnable = Material | KernelSource | Graph

MOST_BINDINGS = 8  # WebGPU's default limit
GRID = "kernel:grid"
_SQUARE_SIZE = 512, 512


def entry_names(thing: Runnable) -> tuple[str, ...]:
    """The default comes first."""
    return standalone.ENTRIES if isinstance(thing, Material) else ("main",)


def entry_plan(
    thing: Runnable, target: str, entry: str | None, fixed: Mapping[str, Any]
) -> GraphPlan:
    """With these values for parameters of Python types."""
    if (entry := entry or entry_names(thing)[0]) not in entry_names(thing):
        names = ", ".join(entry_names(thing))
        raise BadArgument(f"{thing.name} has the entries {names}, not {entry!r}")
    if isinstance(thing, Graph):
        return thing.program(target, **fixed)
    if not isinstance(thing, Material):
        return _plan_of(thing.name, [thing.program(target, **fixed)], "")
    # One dispatch writes all maps, unless the material's own arrays leave no room for them.
    maps = standalone.MAPS
    whole = standalone.entry_program(thing, fixed, "wgsl", entry)
    maps_at_once = max(1, MOST_BINDINGS - len(whole.bindings) + len(maps))
    programs = [
        standalone.entry_program(thing, fixed, target, entry, maps[first : first + maps_at_once])
        for first in range(0, 1 if entry == "points" else len(maps), maps_at_once)
    ]
    return _plan_of(thing.name, programs, entry)


def _plan_of(name: str, programs: Sequence[Program], entry: str) -> GraphPlan:
    """Programs that share their arguments by name, each over its first output."""
    g = Recorder(name, programs[0].target)
    for parameter in programs[0].parameters:
        g.declare_parameter(replace(parameter, offsets=()))
    bindings = {b.name: b for program in programs for b in program.bindings if b.data is None}
    arrays: dict[str, GraphArray] = {
        b.name: g.declare_array(b.name, b.layout, b.dimensions, "output" if b.writable else "input")
        for b in sorted(bindings.values(), key=lambda binding: binding.writable)
    }
    size_outputs_like_kernels(g, list(arrays.values()))
    if entry == "square":
        g.default_size(arrays[standalone.MAP_PREFIX + standalone.MAPS[0]], _SQUARE_SIZE)
    steps = []
    for program in programs:
        own = [binding for binding in program.bindings if binding.data is None]
        if not own:
            raise BadArgument(f"{name} has no array to take its grid from")
        model = arrays[max(own, key=lambda b: (not b.layout.is_field, b.writable)).name]
        threads = model.size
        if program.active_field:
            threads = [most_active_cells(arrays[program.active_field])]
        elif model.planned.layout.is_field:  # whose size only the device knows
            threads = g.declare_parameter(Parameter(GRID, IVec3._layout))
        grid = (*(side.formula for side in threads), 1, 1)[:3]
        formulas = {
            each.name: tuple(("parameter", each.name, at) for at in range(each.layout.words))
            for each in program.parameters
        }
        steps.append(Dispatch(program, grid, {b.name: b.name for b in own}, {}, formulas))
    return replace(g.plan(), steps=tuple(steps))
