"""A graph as a step of another: its steps are written into the outer plan, which stays flat."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ..convert import check_names, convert
from ..errors import BadArgument
from . import numbers
from .formulas import LEAVES, Formula, leaves
from .plan import Dispatch, GraphPlan, Move, PlannedArray, Repeat, Role, Step, check_fit

if TYPE_CHECKING:
    from .recorder import GraphArray, Recorder


class Nested:
    """One use of a plan in `g`. Outputs that `arguments` lacks are declared by `output`."""

    def __init__(self, g: Recorder, plan: GraphPlan, arguments: Mapping[str, Any]) -> None:
        self._g, self._plan, self._depth = g, plan, len(g._repeats)
        names = [each.name for each in plan.bindings] + [each.name for each in plan.parameters]
        check_names(plan.name, "argument", arguments, names)
        self._scalars: dict[str, list[Formula]] = {}
        for each in plan.parameters:
            role, value = f"{each.name} of {plan.name}", arguments.get(each.name, each.default)
            if value is None:
                raise BadArgument(f"{role} has no default, so it needs a value")
            convert(role, each.layout, numbers.stand_in(value), 0)
            self._scalars[each.name] = list(map(g._formula, numbers.flatten(each.layout, value)))
        self.arrays: dict[str, GraphArray] = {}
        for array in plan.bindings:
            if array.name in arguments:
                self.arrays[array.name] = g._bound(array, arguments[array.name])
            elif not array.writable:
                raise BadArgument(f"{plan.name} needs an array for {array.name}")
        bound = {name: array.planned for name, array in self.arrays.items()}
        for name in bound:
            check_fit(plan.name, plan.binding(name), bound)

    def output(self, array: PlannedArray, name: str, role: Role, size: Any = None) -> GraphArray:
        """Declare one of the plan's arrays. Without `size`, it has that which the plan gives it."""
        if size is None and array.size is None:
            raise BadArgument(f"{self._plan.name} needs an array or a size for {array.name}")
        size = tuple(size or map(self._formula, array.size or ()))
        if any(leaf[0] in ("index", "frame") for formula in size for leaf in leaves(formula)):
            raise BadArgument("An array has one size, which cannot follow from a counter")
        declared = array.layout, array.dimensions, role
        self.arrays[array.name] = self._g.declare_array(name, *declared, size=size, data=array.data)
        return self.arrays[array.name]

    def record(self) -> None:
        """Add the steps."""
        g = self._g
        for array in self._plan.arrays:
            if array.name not in self.arrays:
                role: Role = "temporary" if array.writable else "constant"
                kind, _, title = (*array.name.split(":", 2), "", "")[:3]
                is_note = kind == "note"  # of a field's failure, which must outlast the round
                name = f"note:{len(g._arrays)}:{title}" if is_note else f"{role}:{len(g._arrays)}"
                self.output(array, name, role)
                if array.writable and self._depth and not is_note:  # It starts each round as zeros.
                    g._steps.append(Move("clear", (name,)))
        g._steps.extend(self._steps(self._plan.steps))

    def _steps(self, steps: Sequence[Step]) -> Iterator[Step]:
        for step in steps:
            if isinstance(step, Repeat):
                yield Repeat(self._formula(step.count), tuple(self._steps(step.steps)))
            elif isinstance(step, Move):
                yield Move(step.verb, tuple(self.arrays[each].planned.name for each in step.arrays))
            else:
                yield self._dispatch(step)

    def _dispatch(self, step: Dispatch) -> Dispatch:
        return replace(
            step,
            grid=tuple(map(self._formula, step.grid)),
            arrays={name: self.arrays[each].planned.name for name, each in step.arrays.items()},
            formulas={name: tuple(map(self._formula, x)) for name, x in step.formulas.items()},
            label=step.label or self._g._label,
        )

    def _formula(self, formula: Formula) -> Formula:
        if not isinstance(formula, tuple):
            return formula
        kind, *rest = formula
        if kind == "parameter":
            return self._scalars[rest[0]][rest[1]]
        if kind == "size":
            side: Formula = self.arrays[rest[0]].size[rest[1]].formula
            return side
        if kind == "index":
            return kind, rest[0] + self._depth
        return formula if kind in LEAVES else (kind, *map(self._formula, rest))
