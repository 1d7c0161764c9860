"""From a plan and the arguments of one run to the commands that a worker plays.

Everything is checked here, without a device.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ...edsl.program import Layout, Program
from .. import uniforms
from ..convert import check_names
from ..errors import BadArgument
from ..foreign import is_divisible
from ..grid import check_whole, counts
from .formulas import Facts, Formula, leaves
from .plan import Dispatch, GraphPlan, Move, PlannedArray, Repeat, Step, walk

Shape = tuple[int, ...]

MOST_WRITTEN_OUT = 200_000  # steps, where a repeat's counter makes each differ
MAX_STEPS = 100_000_000  # in a run, with every round of a repeat counted


@dataclass
class Run:
    """A plan for given arguments. Commands number `arrays` and `programs`: see worker/player.py."""

    arrays: list[PlannedArray]  # the plan's, and then the programs' tables
    shapes: dict[str, Shape]  # as in numpy
    programs: list[Program]
    commands: list[tuple[Any, ...]]
    undivided: list[tuple[str, list[int]]] = field(default_factory=list)  # entry, workgroups

    @property
    def outputs(self) -> list[int]:
        """The places of the outputs in `arrays`."""
        return [place for place, array in enumerate(self.arrays) if array.role == "output"]

    def check_limits(self, max_groups: Sequence[int]) -> None:
        """Refuses what a device with this limit cannot run."""
        for entry, groups in self.undivided:
            check_whole(entry, groups, max_groups)


def prepare(
    plan: GraphPlan, values: Mapping[str, object], given: Mapping[str, Shape], frame: int = 0
) -> Run:
    """The run with these parameters, and with inputs and outputs of these shapes."""
    check_names(plan.name, "parameter", values, (each.name for each in plan.parameters))
    check_names(plan.name, "array", given, (each.name for each in plan.bindings))
    facts = Facts(frame=frame)
    for parameter in plan.parameters:
        value = values.get(parameter.name, parameter.default)
        if value is None:
            raise BadArgument(f"{parameter.name} has no default, so it needs a value")
        facts.parameters[parameter.name] = uniforms.scalars(parameter, value)
    for array in plan.arrays:
        facts.sizes[array.name] = _size(plan, array, given.get(array.name), facts)
    shapes = {name: tuple(size[::-1]) for name, size in facts.sizes.items()}
    run = Run(list(plan.arrays), shapes, list(plan.programs), [])
    run.commands += _Writer(run, facts).write(plan.steps)
    if (steps := _step_count(run.commands)) > MAX_STEPS:
        raise BadArgument(
            f"A run of {plan.name} has {MAX_STEPS:,} steps at most, not {steps:,}: repeat less"
        )
    return run


def _step_count(commands: Sequence[tuple[Any, ...]]) -> int:
    return sum(c[1] * max(_step_count(c[2]), 1) if c[0] == "repeat" else 1 for c in commands)


def _size(plan: GraphPlan, array: PlannedArray, shape: Shape | None, facts: Facts) -> Shape:
    if shape is not None:
        if len(shape) != array.dimensions:
            expected = "(count,)" if array.dimensions == 1 else "(height, width)"
            raise BadArgument(f"{array.name} must be of shape {expected}, not {shape}")
        return shape[::-1]
    if array.size is None:
        what = "an array or a size" if array.writable else "an array"
        what = "a field" if array.layout.is_field else what
        raise BadArgument(f"{plan.name} needs {what} for {array.name}")
    return _counts(f"The size of {array.name}", array.size, facts)


def _counts(name: str, formulas: Sequence[Formula], facts: Facts) -> Shape:
    values = [facts.evaluate(formula) for formula in formulas]
    return counts(name, [int(value) if value.is_integer() else value for value in values], 3)


def _reads_counter(steps: Sequence[Step], depth: int) -> bool:
    formulas: list[Formula] = []
    for step in walk(steps):
        if isinstance(step, Repeat):
            formulas.append(step.count)
        elif isinstance(step, Dispatch):
            formulas += [*step.grid, *(x for each in step.formulas.values() for x in each)]
    return any(leaf == ("index", depth) for formula in formulas for leaf in leaves(formula))


class _Writer:
    def __init__(self, run: Run, facts: Facts) -> None:
        self._run, self._facts = run, facts
        self._places = {array.name: place for place, array in enumerate(run.arrays)}
        self._programs = {id(program): place for place, program in enumerate(run.programs)}
        self._tables: dict[tuple[bytes, Layout], str] = {}
        self._written = 0

    def write(self, steps: Sequence[Step]) -> Iterator[tuple[Any, ...]]:
        for step in steps:
            self._written += 1
            if self._written > MOST_WRITTEN_OUT:
                raise BadArgument(
                    f"Repeats that use their counter can make {MOST_WRITTEN_OUT:,} steps at most"
                )
            if isinstance(step, Repeat):
                yield from self._repeat(step)
            else:
                yield self._dispatch(step) if isinstance(step, Dispatch) else self._move(step)

    def _repeat(self, step: Repeat) -> Iterator[tuple[Any, ...]]:
        (count,) = _counts("A repeat's count", [step.count], self._facts)
        indices = self._facts.indices
        indices.append(0)
        if _reads_counter(step.steps, len(indices) - 1):
            for index in range(count):
                indices[-1] = index
                yield from self.write(step.steps)
        elif count:
            yield "repeat", count, list(self.write(step.steps))
        indices.pop()

    def _move(self, step: Move) -> tuple[Any, ...]:
        shapes = [self._run.shapes[name] for name in step.arrays]
        if shapes[0] != shapes[-1]:
            raise BadArgument(
                f"{step.verb} takes arrays of one shape, and {' and '.join(step.arrays)} have "
                f"{shapes[0]} and {shapes[1]}"
            )
        return step.verb, *(self._places[name] for name in step.arrays)

    def _dispatch(self, step: Dispatch) -> tuple[Any, ...]:
        program, facts = step.program, self._facts
        grid = _counts(f"The grid of {program.entry}", step.grid, facts)
        names = {
            b.name: step.arrays[b.name] if b.data is None else self._table(b.data, b.layout)
            for b in program.bindings
        }
        computed = {
            name: uniforms.Scalars(map(facts.evaluate, formulas))
            for name, formulas in step.formulas.items()
        }
        shapes = {binding: self._run.shapes[name] for binding, name in names.items()}
        block = uniforms.pack(program, grid, {**step.values, **computed}, shapes)
        groups = [math.ceil(a / b) for a, b in zip(grid, program.workgroup, strict=True)]
        if not is_divisible(program):
            self._run.undivided.append((program.entry, groups))
        places = [self._places[name] for name in names.values()]
        number = self._programs[id(program)]
        return "dispatch", number, bytes(block), places, groups, step.label, step.safe_threads

    def _table(self, data: bytes, layout: Layout) -> str:
        run = self._run
        if (data, layout) not in self._tables:
            name = self._tables[data, layout] = f"\0table {len(self._tables)}"
            run.shapes[name] = (len(data) // (4 * layout.words),)
            self._places[name] = len(run.arrays)
            run.arrays.append(PlannedArray(name, layout, 1, "constant", run.shapes[name], data))
        return self._tables[data, layout]
