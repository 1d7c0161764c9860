"""What recording a graph yields: plain data, which is also what a bundle holds."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from ...edsl.program import Binding, Layout, Parameter, Program
from ..errors import BadArgument
from ..foreign import text_of
from ..layouts import describe, same_storage
from .formulas import Formula

Role: TypeAlias = Literal["input", "output", "temporary", "constant"]


@dataclass(frozen=True)
class PlannedArray:
    """A buffer or an image. An input or an output has the fields of a kernel's Binding."""

    name: str
    layout: Layout
    dimensions: int
    role: Role
    size: tuple[Formula, ...] | None = None  # x first. An output has it unless it is given.
    data: bytes | None = None  # a constant's

    @property
    def writable(self) -> bool:
        """Whether steps may change it."""
        return self.role in ("output", "temporary")


@dataclass(frozen=True)
class Dispatch:
    """Runs a program. Parameters that neither mapping names keep their defaults."""

    program: Program
    grid: tuple[Formula, ...]  # three
    arrays: Mapping[str, str]  # for each of the program's bindings, the plan's array
    values: Mapping[str, Any] = field(default_factory=dict)
    formulas: Mapping[str, tuple[Formula, ...]] = field(default_factory=dict)  # one a scalar
    label: str = ""
    safe_threads: int = 0  # that any GPU runs within its watchdog's time; 0 has that measured


@dataclass(frozen=True)
class Move:
    """`clear` zeroes one array, `copy` copies the first to the second, `swap` exchanges two."""

    verb: str
    arrays: tuple[str, ...]


@dataclass(frozen=True)
class Repeat:
    """Runs steps a number of times."""

    count: Formula
    steps: tuple[Step, ...]


Step: TypeAlias = Dispatch | Move | Repeat


@dataclass(frozen=True)
class GraphPlan:
    """A graph for one target. An array's size reads only parameters and the arrays before it."""

    name: str
    target: str
    parameters: tuple[Parameter, ...]
    arrays: tuple[PlannedArray, ...]
    steps: tuple[Step, ...]

    @property
    def bindings(self) -> tuple[PlannedArray, ...]:
        """The named inputs and outputs."""
        return tuple(array for array in self.arrays if array.role in ("input", "output"))

    def binding(self, name: str) -> PlannedArray:
        """The array of that name."""
        return {array.name: array for array in self.arrays}[name]

    @property
    def programs(self) -> tuple[Program, ...]:
        """Each program once, in the order of first use."""
        used = (step.program for step in walk(self.steps) if isinstance(step, Dispatch))
        return tuple({id(program): program for program in used}.values())

    @property
    def source(self) -> str:
        """The programs' sources, one after another, for reading."""
        return "\n".join(f"// {each.entry}\n\n{text_of(each)}" for each in self.programs)


def walk(steps: Sequence[Step]) -> Iterator[Step]:
    """All steps, with those inside repeats."""
    for step in steps:
        yield step
        if isinstance(step, Repeat):
            yield from walk(step.steps)


def check_dispatch(program: Program, bound: Mapping[str, PlannedArray]) -> None:
    """Refuses arrays that do not fit the program's bindings."""
    for binding in program.bindings:
        if binding.data is None:
            check_fit(program.entry, binding, bound)


def check_fit(
    owner: str, binding: Binding | PlannedArray, bound: Mapping[str, PlannedArray]
) -> None:
    """The same for one binding, of a program or of a plan."""
    name, array = f"{binding.name} of {owner}", bound.get(binding.name)
    if array is None:
        raise BadArgument(f"{owner} needs an array for {binding.name}")
    if not same_storage(binding.layout, array.layout):
        expected, found = describe(binding.layout), describe(array.layout)
        raise BadArgument(f"{name} must be an array of {expected}, not of {found}")
    if array.dimensions != binding.dimensions:
        kinds = ["a buffer", "an image"][:: 1 if binding.dimensions == 1 else -1]
        raise BadArgument(f"{name} must be {kinds[0]}, not {kinds[1]}")
    if binding.writable:
        _check_writable(array)
        if sum(other is array for other in bound.values()) > 1:
            raise BadArgument(
                f"{name} is written, so it must be its own array: make another with g.like, "
                "and g.swap the two"
            )


def check_move(verb: str, arrays: Sequence[PlannedArray]) -> None:
    """Refuses arrays that cannot be cleared, copied or swapped."""
    for array in arrays if verb == "swap" else arrays[-1:]:
        _check_writable(array)
    if verb == "clear":
        return
    first, second = arrays
    if first is second:
        raise BadArgument(f"{verb} takes two arrays, not {first.name} twice")
    if not same_storage(first.layout, second.layout) or first.dimensions != second.dimensions:
        raise BadArgument(f"{verb} takes arrays of one type, not {first.name} and {second.name}")


def check_swaps(plan: GraphPlan) -> None:
    """An output is copied home at the end, which must not overwrite another."""
    groups = {array.name: {array.name} for array in plan.arrays}
    outputs = {array.name for array in plan.arrays if array.role == "output"}
    for step in walk(plan.steps):
        if isinstance(step, Move) and step.verb == "swap":
            joined = groups[step.arrays[0]] | groups[step.arrays[1]]
            groups.update(dict.fromkeys(joined, joined))
            if len(joined & outputs) > 1:
                names = " and ".join(sorted(joined & outputs))
                raise BadArgument(f"The outputs {names} cannot be swapped with each other: copy")


def _check_writable(array: PlannedArray) -> None:
    if not array.writable:
        raise BadArgument(f"{array.name} is an input, so it cannot be changed: copy it first")
