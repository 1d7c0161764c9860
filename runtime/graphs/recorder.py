"""The `g` of a graph's function. It also builds a graph over a device's arrays at run time."""

from __future__ import annotations

import copy
import functools
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ...edsl.calls.kernel import EntryPoint
from ...edsl.calls.material import Material
from ...edsl.program import Binding, Layout, Parameter, Program
from ...edsl.types.packing import element_of
from ..array import DeviceArray
from ..convert import check_names, convert
from ..errors import BadArgument
from ..fields.steps import FieldSteps
from ..layouts import to_bytes
from . import numbers
from .blocks import Block
from .formulas import Formula, leaves
from .nesting import Nested
from .numbers import Number, Numbers, as_number
from .plan import (
    Dispatch,
    GraphPlan,
    Move,
    PlannedArray,
    Role,
    Step,
    check_dispatch,
    check_move,
    check_swaps,
)


class GraphArray:
    """A buffer or an image, in a graph's function. Only kernels can read its elements."""

    def __init__(self, planned: PlannedArray) -> None:
        self.planned = planned

    def __repr__(self) -> str:
        return f"<{self.planned.role} {self.planned.name}>"

    @property
    def size(self) -> Any:
        """An image's width and height, or a buffer's count as a vector of one."""
        planned = self.planned
        named = [("size", planned.name, axis) for axis in range(planned.dimensions)]
        formulas = named if planned.role in ("input", "output") else planned.size or ()
        return Numbers(Number(formula, int) for formula in formulas)

    @property
    def count(self) -> Any:
        """The number of elements."""
        return self.width * self.height if self.planned.dimensions == 2 else self.width

    @property
    def width(self) -> Any:
        """The number of texels in a row."""
        return self.size[0]

    @property
    def height(self) -> Any:
        """The number of rows."""
        return self.size[1] if self.planned.dimensions == 2 else 1


class Recorder:
    """Records steps. Sizes are counts with x first, and may be computed from inputs."""

    def __init__(self, name: str, target: str) -> None:
        self._name, self._target = name, target
        self._parameters: list[Parameter] = []
        self._arrays: dict[str, GraphArray] = {}
        self._steps: list[Step] = []
        self._repeats: list[object] = []
        self._unfinished: list[Block] = []
        self._label = ""
        self._adopted: dict[int, GraphArray] = {}
        self.device_arrays: dict[str, DeviceArray] = {}  # to submit the plan with
        self._fields = FieldSteps(self)

    @property
    def frame(self) -> Any:
        """How many frames a host has run before this one. It is 0 in `run`."""
        return Number(("frame",), int)

    def min(self, *things: Any) -> Any:
        """The smallest."""
        return functools.reduce(functools.partial(numbers.apply, "min"), things)

    def max(self, *things: Any) -> Any:
        """The largest."""
        return functools.reduce(functools.partial(numbers.apply, "max"), things)

    def buffer(self, element: Any, count: Any) -> GraphArray:
        """A buffer that stays on the device. It is zeros at the start of each run."""
        return self._temporary(element, self._size("count", count, 1))

    def image(self, element: Any, size: Any) -> GraphArray:
        """An image of (width, height) that stays on the device, and starts each run as zeros."""
        return self._temporary(element, self._size("size", size, 2))

    def field(
        self, element: Any, size: Any, blocks: Any = None, low: Any = 0, high: Any = 1
    ) -> GraphArray:
        """A field that stays on the device, and starts each run empty. See EmptyField."""
        return self._fields.new(element, size, blocks, low, high)

    def like(self, array: Any, element: Any = None) -> GraphArray:
        """A new array or field of that one's size, and of its type unless another is given."""
        model = self._own(array)
        if model.planned.layout.is_field:
            return self._fields.like(model, element)
        size = self._size("size", model.size, model.planned.dimensions)
        return self._temporary(element or model.planned.layout, size)

    def default_size(self, output: Any, size: Any, **field: Any) -> None:
        """Sets the size of an output that the caller leaves out. A field takes those of `field`."""
        array = self._own(output)
        if array.planned.role != "output":
            raise BadArgument(f"default_size takes an output, not {array!r}")
        is_field = array.planned.layout.is_field
        check_names("default_size", "argument", field, ("blocks", "low", "high") * is_field)
        size = self._fields.default_size(array, size, **field) if is_field else size
        formulas = self._size("size", size, array.planned.dimensions)
        earlier = list(self._arrays)[: list(self._arrays).index(array.planned.name)]
        for kind, name, *_ in (leaf for formula in formulas for leaf in leaves(formula)):
            if kind == "size" and name not in earlier:
                raise BadArgument(
                    f"The size of {array.planned.name} can follow from inputs and from the "
                    f"outputs before it, not from {name}"
                )
        array.planned = replace(array.planned, size=formulas)

    def dispatch(
        self, kernel: EntryPoint | Program, /, *, grid: Any = None, **arguments: Any
    ) -> None:
        """Runs a kernel. `grid` defaults to the size of its first output, or else first input.

        It also runs a graph, whose outputs may be left out where they are not needed.
        """
        program = self._program(kernel, arguments)
        if isinstance(program, GraphPlan):
            if grid is not None:
                raise BadArgument(f"{program.name} is a graph, whose steps have their own grids")
            Nested(self, program, arguments).record()
            return
        bindings = [binding for binding in program.bindings if binding.data is None]
        parameters = {parameter.name: parameter for parameter in program.parameters}
        check_names(
            program.entry, "argument", arguments, [*(b.name for b in bindings), *parameters]
        )
        bound = {b.name: self._bound(b, arguments[b.name]) for b in bindings if b.name in arguments}
        check_dispatch(program, {name: array.planned for name, array in bound.items()})
        if grid is None and not bindings:
            raise BadArgument(f"{program.entry} has no array to take its grid from: give grid=...")
        grid = self._fields.grid(program, bound, grid)
        if grid is None:
            grid = bound[max(bindings, key=lambda b: (not b.layout.is_field, b.writable)).name].size
        self._append_dispatch(program, grid, bound, arguments)
        self._fields.note_failures(program, bound)

    def _append_dispatch(
        self, program: Program, grid: Any, bound: Mapping[str, GraphArray], arguments: Any
    ) -> None:
        threads = (*self._counts("grid", grid, range(1, 4)), 1, 1)[:3]
        arrays = {name: array.planned.name for name, array in bound.items()}
        values, formulas = self._values(program, arguments)
        self._steps.append(Dispatch(program, threads, arrays, values, formulas, self._label))

    def clear(self, array: Any) -> None:
        """Sets an array to zeros, or frees all blocks of a field."""
        if self._own(array).planned.layout.is_field:
            self._fields.clear(self._own(array))
        else:
            self._move("clear", array)

    def copy(self, source: Any, destination: Any) -> None:
        """Copies an array to another of its type and size."""
        self._move("copy", source, destination)

    def swap(self, first: Any, second: Any) -> None:
        """Exchanges the contents of two arrays of one type and size, at no cost."""
        self._move("swap", first, second)

    def repeat(self, count: Any) -> Block:
        """Repeats the steps of its block, and gives their number from 0."""
        (formula,) = self._counts("A repeat's count", count, range(1, 2))
        return Block(self, formula, is_loop=True)

    def if_(self, condition: Any) -> Block:
        """Runs the steps of its block only if the condition holds."""
        if as_number(condition).kind is not bool:
            raise BadArgument(f"if_ takes a condition, not {condition!r}")
        return Block(self, self._formula(as_number(condition + 0)), is_loop=False)

    def check_blocks(self) -> None:
        """Call when the graph's function has ended."""
        for block in self._unfinished:
            raise BadArgument(
                "This block is not recorded to its end: put `with` before it, and let no "
                "exception leave it",
                block.location,
            )

    def stage(self, label: str) -> None:
        """Names the steps from here on, for `Device.progress`."""
        self._label = label

    def declare_parameter(self, parameter: Parameter) -> Any:
        """Adds a parameter of the graph, and gives what stands for it."""
        self._parameters.append(parameter)
        return numbers.parameter(parameter.name, parameter.layout)

    def declare_array(
        self, name: str, layout: Layout, dimensions: int, role: Role, **more: Any
    ) -> GraphArray:
        """Adds a named array."""
        self._arrays[name] = GraphArray(PlannedArray(name, layout, dimensions, role, **more))
        return self._arrays[name]

    def plan(self) -> GraphPlan:
        """All that has been recorded."""
        arrays = tuple(array.planned for array in self._arrays.values())
        plan = GraphPlan(
            self._name, self._target, tuple(self._parameters), arrays, tuple(self._steps)
        )
        check_swaps(plan)
        return plan

    def _program(self, kernel: Any, arguments: dict[str, Any]) -> Program | GraphPlan:
        """Takes the arguments of Python types out of `arguments`."""
        if isinstance(kernel, EntryPoint) and not isinstance(kernel, Material):
            fixed = {name: arguments.pop(name) for name in kernel.split(arguments)[0]}
            for name, value in fixed.items():
                if numbers.has_number(value):
                    raise BadArgument(
                        f"{name} of {kernel.name} has a Python type, so the graph's parameter "
                        "for it needs one too"
                    )
            traced: Any = kernel
            if isinstance(kernel := traced.program(self._target, **fixed), GraphPlan):
                return kernel
        if not isinstance(kernel, Program):
            raise BadArgument(f"A step must be a kernel or a graph, not a {type(kernel).__name__}")
        if kernel.target != self._target:
            raise BadArgument(f"{kernel.entry} must be {self._target}, not {kernel.target}")
        return kernel

    def _values(
        self, program: Program, arguments: Mapping[str, Any]
    ) -> tuple[dict[str, Any], dict[str, tuple[Formula, ...]]]:
        values, formulas = {}, {}
        for parameter in program.parameters:
            name, value = parameter.name, arguments.get(parameter.name, parameter.default)
            if value is None:
                raise BadArgument(f"{name} of {program.entry} has no default, so it needs a value")
            if name not in arguments:
                continue
            convert(f"{name} of {program.entry}", parameter.layout, numbers.stand_in(value), 0)
            if numbers.has_number(value):
                formulas[name] = tuple(map(self._formula, numbers.flatten(parameter.layout, value)))
            else:
                values[name] = copy.deepcopy(value)  # the function may go on to change a list
        return values, formulas

    def _formula(self, number: Number) -> Formula:
        if not number.repeats.issubset(self._repeats):
            raise BadArgument("A repeat's counter cannot be used after its block")
        return number.formula

    def _counts(self, name: str, given: Any, lengths: range) -> tuple[Formula, ...]:
        items = [as_number(x) for x in (given if isinstance(given, Sequence) else [given])]
        if len(items) not in lengths or any(item.kind is not int for item in items):
            wanted = {1: "an integer", 2: "(width, height)", 3: "1 to 3 integers"}[lengths[-1]]
            raise BadArgument(f"{name} must be {wanted}, not {given!r}")
        return tuple(map(self._formula, items))

    def _size(self, name: str, given: Any, dimensions: int) -> tuple[Formula, ...]:
        size = self._counts(name, given, range(dimensions, dimensions + 1))
        if any(leaf[0] in ("index", "frame") for formula in size for leaf in leaves(formula)):
            raise BadArgument("An array has one size, which cannot follow from a counter")
        return size

    def _temporary(self, element: Any, size: tuple[Formula, ...]) -> GraphArray:
        layout = element if isinstance(element, Layout) else element_of(element)[1]
        name = f"temporary:{len(self._arrays)}"
        return self.declare_array(name, layout, len(size), "temporary", size=size)

    def _own(self, array: Any) -> GraphArray:
        if isinstance(array, DeviceArray):
            if id(array) not in self._adopted:
                name = f"array:{len(self._arrays)}"
                self.device_arrays[name] = array
                adopted = self.declare_array(name, array.layout, len(array.shape), "output")
                self._adopted[id(array)] = adopted
            return self._adopted[id(array)]
        if not isinstance(array, GraphArray) or self._arrays.get(array.planned.name) is not array:
            raise BadArgument(f"This must be an array of the graph {self._name}, not {array!r}")
        return array

    def _bound(self, binding: Binding | PlannedArray, thing: Any) -> GraphArray:
        if isinstance(thing, GraphArray | DeviceArray) or binding.writable:
            return self._own(thing)
        layout, dimensions = binding.layout, binding.dimensions
        contents = convert(binding.name, layout, thing, dimensions)
        name, size = f"constant:{len(self._arrays)}", contents.shape[:dimensions][::-1]
        data = to_bytes(layout, contents).tobytes()
        return self.declare_array(name, layout, dimensions, "constant", size=size, data=data)

    def _move(self, verb: str, *things: Any) -> None:
        arrays = [self._own(thing).planned for thing in things]
        check_move(verb, arrays)
        self._steps.append(Move(verb, tuple(array.name for array in arrays)))
