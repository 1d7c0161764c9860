"""The runs that a material asks for with `computed`, as steps of a graph."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from ...edsl.program import Computation, Given, Layout, Parameter
from ..calling import is_shape
from ..errors import BadArgument
from ..fields.data import EmptyField
from ..grid import counts
from .graph import Graph, split_arguments
from .kernel_plans import GRID, kernel_plan
from .nesting import Nested
from .plan import GraphPlan, PlannedArray, Role
from .recorder import GraphArray, Recorder

# Gives what stands in the graph for an argument that the material's program is given.
Supply = Callable[[Given, Parameter | PlannedArray], Any]


def record_run(
    g: Recorder, run: Computation, supply: Supply, names: Mapping[str, str], role: Role
) -> dict[str, GraphArray]:
    """Add a run to `g`. Its outputs are declared under `names`, and returned by their own."""
    kernel, target = run.kernel, g._target
    fixed, arguments = kernel.split(run.arguments)
    is_graph = isinstance(kernel, Graph)
    plan = kernel.program(target, **fixed) if is_graph else kernel_plan(kernel, target, fixed)
    outputs = [array for array in plan.bindings if array.writable]
    asked = {x.name: arguments.pop(x.name) for x in outputs if x.name in arguments}
    fields = {name: asked.pop(name) for name in list(asked) if isinstance(asked[name], EmptyField)}
    if not all(map(is_shape, asked.values())):
        raise BadArgument(f"An output of {kernel.name} starts as zeros: give it only a size")
    shapes = split_arguments(plan, asked, run.grid)[2]
    for each in (*plan.parameters, *plan.bindings):
        if isinstance(arguments.get(each.name), Given):
            arguments[each.name] = supply(arguments[each.name], each)
    own = tuple(each for each in plan.parameters if each.name != GRID)
    nested, made = Nested(g, replace(plan, parameters=own), arguments), {}
    for each in outputs:
        size = (1,) if each.name in fields else shapes.get(each.name, ())[::-1] or None
        array = made[each.name] = nested.output(each, names[each.name], role, size)
        if field := fields.get(each.name):
            words = g._fields.default_size(array, field.size, field.blocks, field.low, field.high)
            array.planned = replace(array.planned, size=g._size("size", words, 1))
    if is_graph:
        nested.record()
    else:
        grid = run.grid and counts("grid", run.grid, 3)
        g.dispatch(kernel, grid=grid, **fixed, **arguments | nested.arrays)
    return made


def plan_of_run(run: Computation, target: str) -> GraphPlan:
    """With its constants inside. Its arguments and outputs have the kernel's own names."""
    g = Recorder(run.kernel.name, target)
    record_run(g, run, lambda _, each: declare(g, each.name, each), _own(run.outputs), "output")
    return g.plan()


def declare(g: Recorder, name: str, model: Parameter | PlannedArray) -> Any:
    """A new parameter or input of the graph."""
    if isinstance(model, Parameter):
        return g.declare_parameter(Parameter(name, model.layout, model.default))
    return g.declare_array(name, model.layout, model.dimensions, "input")


def whole_if_needed(value: Any, layout: Layout) -> Any:
    """A kernel may take the frame as an Int."""
    is_cut = layout.name == "Int" and getattr(value, "kind", type(value)) is float
    return (value // 1 if hasattr(value, "kind") else int(value // 1)) if is_cut else value


def _own(outputs: Mapping[str, str]) -> dict[str, str]:
    return {name: name for name in outputs}
