"""Fields in a graph. They become plain buffers and dispatches, which any host can play."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

from ...edsl.fields import headers, storage
from ...edsl.fields.elements import Element, as_element, element_in
from ...edsl.program import Program
from ..errors import BadArgument
from ..graphs.numbers import Number
from .data import EmptyField

if TYPE_CHECKING:
    from ..graphs.recorder import GraphArray, Recorder


class _Extent(NamedTuple):
    """Of a temporary. An input's or an output's is known only on the device."""

    size: tuple[Any, ...]
    slots: Any


class FieldSteps:
    """The part of a Recorder that knows of fields."""

    def __init__(self, g: Recorder) -> None:
        self._g = g
        self._extents: dict[str, _Extent] = {}
        self._notes: dict[tuple[str, ...], GraphArray] = {}

    def new(self, element: Any, size: Any, blocks: Any, low: Any, high: Any) -> GraphArray:
        extent = self._extent(size, blocks)
        field = self._temporary(as_element(element), extent)
        self._start(field, extent.size, low, high)
        return field

    def like(self, model: GraphArray, element: Any) -> GraphArray:
        """With the model's size and box, and room for at least as many blocks."""
        element = _element(model) if element is None else as_element(element)
        if extent := self._extents.get(model.planned.name):
            field = self._temporary(element, extent)
        else:
            field = self._g.buffer(element, _count_like(model, element))
        self._header_step(headers.start_field_like, field, model)
        return field

    def default_size(
        self, output: GraphArray, size: Any, blocks: Any = None, low: Any = 0, high: Any = 1
    ) -> Any:
        """Starts the field unless its caller has. Gives its count of words."""
        extent = self._extent(size, blocks)
        self._start(output, extent.size, low, high)
        return _count(_element(output), extent)

    def size_outputs_like_inputs(self, arrays: list[GraphArray]) -> None:
        """At the end of a graph's function: a field with no size follows the first input field."""
        g, fields = self._g, [array for array in arrays if array.planned.layout.is_field]
        model = next((field for field in fields if field.planned.role == "input"), None)
        for field in fields:
            if model and field.planned.role == "output" and field.planned.size is None:
                count = g._size("size", _count_like(model, _element(field)), 1)
                field.planned = replace(field.planned, size=count)
                self._header_step(headers.start_field_like, field, model)
                g._steps.insert(0, g._steps.pop())

    def grid(self, program: Program, bound: Mapping[str, GraphArray], given: Any) -> Any:
        """The grid of a dispatch where a field settles it, and else the one given."""
        if program.active_field:
            refuse_grid(program, given)
            return most_active_cells(bound[program.active_field])
        if given is not None or not bound:
            return given
        if not all(array.planned.layout.is_field for array in bound.values()):
            return None
        first = max((b for b in program.bindings if b.data is None), key=lambda b: b.writable)
        if extent := self._extents.get(bound[first.name].planned.name):
            return extent.size
        raise BadArgument(f"The graph cannot know the size of {first.name}: give grid=...")

    def note_failures(self, program: Program, bound: Mapping[str, GraphArray]) -> None:
        """After a dispatch. The notes are temporaries that no step clears, and hosts check them."""
        g = self._g
        for binding in program.bindings:
            if binding.writable and binding.layout.is_field:
                key = program.entry, binding.name, binding.layout.name
                if key not in self._notes:
                    name = f"note:{len(g._arrays)}:{binding.name} of {program.entry}"
                    size = (storage.HEADER_WORDS,)
                    self._notes[key] = g.declare_array(
                        name, binding.layout, 1, "temporary", size=size
                    )
                self._header_step(headers.note_failure, self._notes[key], bound[binding.name])

    def clear(self, field: GraphArray) -> None:
        """Frees all blocks, and keeps the header."""
        header = self._g.buffer(_element(field), storage.HEADER_WORDS)
        self._header_step(headers.copy_header, header, field)
        self._g._move("clear", field)
        self._header_step(headers.copy_header, field, header)

    def _extent(self, size: Any, blocks: Any) -> _Extent:
        g, sides = self._g, (*size, 1, 1)[:3] if isinstance(size, tuple | list) else (size,) * 3
        g._counts("A field's size", size, range(1, 4))
        g._counts("A field's blocks", 0 if blocks is None else blocks, range(1, 2))
        if not any(isinstance(each, Number) for each in (*sides, blocks)):
            EmptyField(sides, blocks)  # which checks them
        return _Extent(sides, storage.slots_for(storage.table_words(sides), blocks, g.min))

    def _temporary(self, element: Element, extent: _Extent) -> GraphArray:
        field = self._g.buffer(element, _count(element, extent))
        self._extents[field.planned.name] = extent
        return field

    def _start(self, field: GraphArray, size: Any, low: Any, high: Any) -> None:
        low, high = ((x,) * 3 if isinstance(x, int | float | Number) else x for x in (low, high))
        self._header_step(headers.start_field, field, size=size, low=low, high=high)

    def _header_step(
        self, function: Any, field: GraphArray, *model: GraphArray, **values: Any
    ) -> None:
        program = headers.program_of(function, self._g._target, *map(_element, (field, *model)))
        arrays = dict(zip(("field", "model"), (field, *model), strict=False))
        self._g._append_dispatch(program, 1, arrays, values)


def most_active_cells(field: GraphArray) -> Any:
    """As if the table held blocks too, since its size is not known. Spare threads end at once."""
    return field.count // _element(field).block_words * storage.BLOCK_CELLS


def refuse_grid(program: Program, grid: Any) -> None:
    """With too few threads, some cells would be passed over."""
    if grid is not None:
        raise BadArgument(
            f"{program.entry} runs over the active cells of {program.active_field}, "
            "so it takes no grid"
        )


def _element(field: GraphArray) -> Element:
    return element_in(field.planned.layout)


def _count(element: Element, extent: _Extent) -> Any:
    return storage.total_words(storage.table_words(extent.size), extent.slots, element.block_words)


def _count_like(model: GraphArray, element: Element) -> Any:
    theirs, ours = _element(model).block_words + 2, element.block_words + 2
    return model.count if ours <= theirs else model.count * ours // theirs + 1
