"""An entry's arrays and steps as a manifest holds them, in both directions."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ...edsl.program import Program
from .. import uniforms
from ..errors import BadBundle
from ..graphs.formulas import BINARY, UNARY, Formula
from ..graphs.plan import (
    Dispatch,
    GraphPlan,
    Move,
    PlannedArray,
    Repeat,
    Step,
    check_dispatch,
    check_move,
    check_swaps,
)
from .records import Record, by_name, parameter_record, read_parameter, read_type, type_record

_MOST_NESTING = 16


def entry_record(
    plan: GraphPlan, name_of: Callable[[Program], str], store: Callable[[bytes], str]
) -> dict[str, Any]:
    """Nothing in it depends on the plan's target."""
    return {
        "parameters": [parameter_record(parameter) for parameter in plan.parameters],
        "arrays": [_array_record(array, store) for array in plan.arrays],
        "steps": [_step_record(step, name_of) for step in plan.steps],
    }


def _array_record(array: PlannedArray, store: Callable[[bytes], str]) -> dict[str, Any]:
    record: dict[str, Any] = {"name": array.name, "type": type_record(array.layout)}
    record |= {"dimensions": array.dimensions, "role": array.role}
    if array.size is not None:
        record["size"] = array.size
    return record if array.data is None else record | {"file": store(array.data)}


def _step_record(step: Step, name_of: Callable[[Program], str]) -> dict[str, Any]:
    if isinstance(step, Move):
        return {"step": step.verb, "arrays": step.arrays}
    if isinstance(step, Repeat):
        inner = [_step_record(each, name_of) for each in step.steps]
        return {"step": "repeat", "count": step.count, "steps": inner}
    values = {
        each.name: step.formulas.get(each.name)
        or [+x for x in uniforms.scalars(each, step.values.get(each.name, each.default))]
        for each in step.program.parameters
    }
    return {
        "step": "dispatch",
        "program": name_of(step.program),
        "grid": step.grid,
        "arrays": dict(sorted(step.arrays.items())),
        "values": dict(sorted(values.items())),
    }


class EntryReader:
    """Gives a plan that is as sound as a recorded one."""

    def __init__(self, record: Record, fetch: Callable[[str], bytes]) -> None:
        self._record, self._fetch = record, fetch
        self._parameters = by_name("parameter", record["parameters"], read_parameter)
        self._arrays: dict[str, PlannedArray] = {}
        by_name("array", record["arrays"], self._array)

    def plan(self, name: str, target: str, programs: Mapping[str, Program]) -> GraphPlan:
        """The entry, with these programs."""
        steps = self._steps(self._record["steps"], programs, 0)
        parameters, arrays = tuple(self._parameters.values()), tuple(self._arrays.values())
        plan = GraphPlan(name, target, parameters, arrays, steps)
        check_swaps(plan)
        return plan

    def _array(self, record: Record) -> None:
        name, layout, role = record["name"], read_type(record["type"]), record["role"]
        size = tuple(self._formula(x, None) for x in record["size"]) if "size" in record else None
        data = self._fetch(record["file"]) if "file" in record else None
        is_sound = len(size) == record["dimensions"] if size else role in ("input", "output")
        is_sound &= (role == "constant") == (data is not None) and not (size and role == "input")
        if is_sound and data is not None:
            sides = [side if type(side) is int else math.nan for side in size or ()]
            is_sound = math.prod(sides) * layout.words * 4 == len(data)
        if not is_sound:
            raise BadBundle(f"the role, size and file of the array {name} do not agree")
        self._arrays[name] = PlannedArray(name, layout, record["dimensions"], role, size, data)

    def _named(self, name: str) -> PlannedArray:
        if name not in self._arrays:
            raise BadBundle(f"a step uses the array {name}, which the entry lacks")
        return self._arrays[name]

    def _steps(
        self, records: Sequence[Record], programs: Mapping[str, Program], depth: int
    ) -> tuple[Step, ...]:
        steps: list[Step] = []
        for record in records:
            if record["step"] == "dispatch":
                steps.append(self._dispatch(record, programs, depth))
            elif record["step"] != "repeat":
                check_move(record["step"], list(map(self._named, record["arrays"])))
                steps.append(Move(record["step"], tuple(record["arrays"])))
            elif depth < _MOST_NESTING:
                inner = self._steps(record["steps"], programs, depth + 1)
                steps.append(Repeat(self._formula(record["count"], depth), inner))
            else:
                raise BadBundle(f"repeats nest more than {_MOST_NESTING} deep")
        return tuple(steps)

    def _dispatch(self, record: Record, programs: Mapping[str, Program], depth: int) -> Dispatch:
        if (program := programs.get(record["program"])) is None:
            raise BadBundle(f"a step uses the program {record['program']}, which is missing")
        arrays, values = record["arrays"], record["values"]
        counts = {each.name: each.layout.words for each in program.parameters}
        bindings = {binding.name for binding in program.bindings if binding.data is None}
        if arrays.keys() != bindings or {n: len(each) for n, each in values.items()} != counts:
            raise BadBundle(f"a step's arguments are not those of {record['program']}")
        check_dispatch(program, {binding: self._named(name) for binding, name in arrays.items()})
        grid = tuple(self._formula(each, depth) for each in record["grid"])
        formulas = {n: tuple(self._formula(x, depth) for x in each) for n, each in values.items()}
        return Dispatch(program, grid, arrays, {}, formulas)

    def _formula(self, data: Any, depth: int | None) -> Formula:
        """`depth` counts the open repeats. It is None in a size, which reads no counter."""
        match data:
            case bool():
                pass
            case int() | float():
                return data
            case ["parameter", str(name), int(at)] if name in self._parameters:
                if 0 <= at < self._parameters[name].layout.words:
                    return tuple(data)
            case ["size", str(name), int(axis)] if name in self._arrays:
                if 0 <= axis < self._arrays[name].dimensions:
                    return tuple(data)
            case ["index", int(level)] if 0 <= level < (depth or 0):
                return tuple(data)
            case ["frame"] if depth is not None:
                return tuple(data)
            case [str(operation), *operands]:
                if len(operands) == (1 if operation in UNARY else 2 if operation in BINARY else -1):
                    return operation, *(self._formula(each, depth) for each in operands)
        raise BadBundle(f"{str(data)[:80]} is not a formula, or reads what it cannot")
