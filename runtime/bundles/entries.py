"""A material, a kernel or a graph as the plans that hosts run."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ...edsl.calls.kernel import KernelSource
from ...edsl.calls.material import Material
from ...edsl.program import Given, Parameter, Program
from ..errors import BadArgument
from ..graphs.computing import declare, record_run, whole_if_needed
from ..graphs.graph import Graph
from ..graphs.kernel_plans import declare_arguments, kernel_plan, with_dispatches
from ..graphs.plan import GraphPlan, PlannedArray
from ..graphs.recorder import Recorder
from . import standalone

Runnable = Material | KernelSource | Graph

MOST_BINDINGS = 8  # WebGPU's default limit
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
        return kernel_plan(thing, target, fixed)
    # One dispatch writes all maps, unless the material's own arrays leave no room for them.
    maps = standalone.MAPS
    whole = standalone.entry_program(thing, fixed, "wgsl", entry)
    maps_at_once = max(1, MOST_BINDINGS - len(whole.bindings) + len(maps))
    programs = [
        standalone.entry_program(thing, fixed, target, entry, maps[first : first + maps_at_once])
        for first in range(0, 1 if entry == "points" else len(maps), maps_at_once)
    ]
    return _material_plan(thing.name, programs, entry)


def _material_plan(name: str, programs: Sequence[Program], entry: str) -> GraphPlan:
    """The kernels that the material reads run first, on the entry's own parameters and inputs."""
    g, first = Recorder(name, programs[0].target), programs[0]
    runs = first.computed
    later = {binding for run in runs for binding in run.outputs.values()}
    known = declare_arguments(g, programs, without=later)
    if entry == "square":
        g.default_size(known[standalone.MAP_PREFIX + standalone.MAPS[0]], _SQUARE_SIZE)

    def supply(given: Given, model: Parameter | PlannedArray) -> Any:
        if given.name not in known:
            known[given.name] = declare(g, given.name, model)
        return whole_if_needed(known[given.name], model.layout)

    for run in runs:
        made = record_run(g, run, supply, run.outputs, "temporary")
        known |= {run.outputs[output]: array for output, array in made.items()}
    return with_dispatches(g, programs, known)
