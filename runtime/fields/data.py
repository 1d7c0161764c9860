"""Fields in the host's memory: what `run` takes and gives."""

from __future__ import annotations

import math
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...edsl.fields import storage
from ...edsl.fields.elements import Element, as_element, element_in
from ...edsl.fields.field import StoredField
from ...edsl.fields.storage import BLOCK_CELLS, HEADER_WORDS, HIGH, LOW, NEEDED, ROOM, SIZE, SLOTS
from ...edsl.program import Layout
from ...edsl.types.basic_types import Float, IVec3, Vec3
from ..convert import convert
from ..errors import BadArgument
from ..grid import counts
from ..layouts import host_dtype
from . import codes
from .codes import Words
from .failures import check_status

MOST_WORDS = 1 << 30


class EmptyField:
    """A field without blocks, of whatever type the kernel that is given it declares.

    `size` counts cells, x first; one number gives a cube. `blocks` is how many it has room for, by
    default all. The cells fill the box from `low` to `high`.
    """

    def __init__(self, size: Any, blocks: int | None = None, low: Any = 0, high: Any = 1) -> None:
        sides = counts("A field's size", size, 3)
        self.size = (*sides, 1, 1)[:3] if hasattr(size, "__len__") else sides * 3
        if 0 in self.size:
            raise BadArgument(f"A field has at least one cell along each axis, not {size!r}")
        self.blocks = None if blocks is None else counts("A field's blocks", blocks, 1)[0]
        self.low, self.high = _corner("low", low), _corner("high", high)
        if not all(-math.inf < a < b < math.inf for a, b in zip(self.low, self.high, strict=True)):
            raise BadArgument(f"A field's low must be under its high, not {low!r} and {high!r}")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, EmptyField) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash(self.size)

    def words_for(self, element: Element) -> Words:
        """The field as it lies on a device."""
        table = storage.table_words(self.size)
        slots = storage.slots_for(table, self.blocks)
        if (total := storage.total_words(table, slots, element.block_words)) > MOST_WORDS:
            raise BadArgument(
                f"A field takes 4 GiB at most, not {total / 2**28:,.1f}: give it fewer "
                + ("cells" if table > MOST_WORDS else "blocks")
            )
        words = np.zeros(total, np.uint32)
        words[ROOM], words[SLOTS] = storage.room_in(slots) if slots < table else table, slots
        words[SIZE : SIZE + 3] = self.size
        words[LOW : HIGH + 3] = np.array([*self.low, *self.high], np.float32).view(np.uint32)
        return words


class FieldData(StoredField):
    """The contents of a field. `words` is the buffer that a device holds, and does not change."""

    def __init__(self, words: Words, element: Any = Float, name: str = "that was given") -> None:
        self.element = as_element(element)
        is_words = isinstance(words, np.ndarray) and words.dtype == np.uint32 and words.ndim == 1
        if not is_words or len(words) < HEADER_WORDS:
            found = "another array" if isinstance(words, np.ndarray) else type(words).__name__
            raise BadArgument(
                f"The field {name} must be an EmptyField, or a FieldData such as "
                f"FieldData.from_array(...) gives, not {found}"
            )
        check_status(name, words)
        self.words = words.view()
        self.words.flags.writeable = False
        self.size = tuple(words[SIZE : SIZE + 3].tolist())
        self.low = tuple(words[LOW : LOW + 3].copy().view(np.float32).tolist())
        self.high = tuple(words[HIGH : HIGH + 3].copy().view(np.float32).tolist())
        self.blocks, self.active_blocks = int(words[ROOM]), int(words[NEEDED])
        table, slots = storage.table_words(self.size), int(words[SLOTS])
        needed = storage.total_words(table, slots, self.element.block_words)
        if not self.blocks <= slots <= table or not table or needed > len(words):
            raise BadArgument(f"The field {name} has no size, or is not of {self.element.name}")

    @classmethod
    def from_cells(
        cls, field: EmptyField, cells: object, values: object, element: Any = Float
    ) -> FieldData:
        """That field, with a value in each of some cells, which are rows of x, y and z."""
        element = as_element(element)
        places = convert("A field's cells", IVec3._layout, cells, 1).astype(np.int64)
        coded = codes.encode(element, values)
        if len(coded) != len(places):
            raise BadArgument(f"{len(places)} cells need as many values, not {len(coded)}")
        if (outside := ((places < 0) | (places >= field.size)).any(axis=1)).any():
            raise BadArgument(f"The cell {places[outside][0]} is not in a field of {field.size}")
        sides = storage.block_sides(field.size)
        numbers = _numbered(places // sides, storage.blocks_along(field.size))
        blocks, rows = np.unique(numbers, return_inverse=True)
        filled = np.zeros((len(blocks), BLOCK_CELLS, element.kind._size), np.uint32)
        filled[rows, _numbered(places % sides, sides)] = coded
        return _with_blocks(field, element, blocks, codes.pack(element, filled))

    @classmethod
    def from_array(
        cls,
        array: object,
        element: Any = Float,
        blocks: int | None = None,
        low: Any = 0,
        high: Any = 1,
    ) -> FieldData:
        """From an array of shape (z, y, x), (y, x) or (x,). Blocks of zeros are left out."""
        values, components = np.asarray(array), as_element(element).kind._layout.shape
        axes = values.ndim - len(components)
        if not 1 <= axes <= 3 or values.shape[axes:] != components:
            wanted = ", ".join(["z, y, x", *map(str, components)])
            raise BadArgument(f"A field's array must be of shape ({wanted}), not {values.shape}")
        values = values.reshape((1,) * (3 - axes) + values.shape)
        is_set = values.any(axis=3) if components else values != 0
        field = EmptyField(values.shape[2::-1], blocks, low, high)
        return cls.from_cells(field, np.argwhere(is_set)[:, ::-1], values[is_set], element)

    def __repr__(self) -> str:
        sides, used = " x ".join(map(str, self.size)), f"{self.active_blocks} of {self.blocks}"
        return f"<FieldData of {self.element.name}, {sides} cells, {used} blocks>"

    @property
    def nbytes(self) -> int:
        """Its size on a device."""
        return self.words.nbytes

    def cells(self) -> tuple[NDArray[np.int32], NDArray[Any]]:
        """The active cells, as rows of x, y and z, and their values. Their order never varies."""
        blocks, words = self._blocks()
        sides = storage.block_sides(self.size)
        corners = _places(blocks, storage.blocks_along(self.size)) * np.array(sides, np.int32)
        cells = corners[:, None] + _places(np.arange(BLOCK_CELLS), sides)
        inside = (cells < self.size).all(axis=2)
        return cells[inside], codes.decode(self.element, codes.unpack(self.element, words)[inside])

    def to_array(self) -> NDArray[Any]:
        """All cells, in an array of shape (z, y, x)."""
        layout = self.element.kind._layout
        array = np.zeros(self.size[::-1] + layout.shape, host_dtype(layout))
        cells, values = self.cells()
        array[cells[:, 2], cells[:, 1], cells[:, 0]] = values
        return array

    def with_room(self, blocks: int | None) -> FieldData:
        """The same cells, with room for that many blocks. Equal fields then have equal words."""
        field = EmptyField(self.size, blocks, self.low, self.high)
        return _with_blocks(field, self.element, *self._blocks())

    @cached_property
    def _least_bytes(self) -> bytes:
        return self.with_room(self.active_blocks).words.tobytes()

    def _blocks(self) -> tuple[NDArray[np.int64], Words]:
        """The numbers of those that exist, and a row of words for each."""
        table = self.words[HEADER_WORDS : HEADER_WORDS + storage.table_words(self.size)]
        blocks, length = np.flatnonzero(table > storage.PENDING), self.element.block_words
        firsts = table[blocks] ^ np.uint32(storage.EXISTS)
        if not len(blocks):
            return blocks, np.zeros((0, length), np.uint32)
        if int(firsts.max()) + length > len(self.words):
            raise BadArgument("This field is damaged: a block lies outside its words")
        return blocks, np.lib.stride_tricks.sliding_window_view(self.words, length)[firsts]


def field_words(name: str, layout: Layout, value: Any) -> Words:
    """What is uploaded for a field: from an EmptyField, a FieldData, or the words of one."""
    element = element_in(layout)
    if isinstance(value, EmptyField):
        return value.words_for(element)
    data = value if isinstance(value, FieldData) else FieldData(value, element, name)
    if data.element != element:
        raise BadArgument(f"{name} must be a field of {element.name}, not of {data.element.name}")
    return data.words


def as_given(name: str, layout: Layout, array: NDArray[Any]) -> Any:
    """An array that was read from a device, as its user gets it."""
    return FieldData(array, element_in(layout), name) if layout.is_field else array


def _with_blocks(field: EmptyField, element: Element, blocks: Any, rows: Words) -> FieldData:
    words, count = field.words_for(element), len(blocks)
    words[NEEDED] = count
    check_status("that was given", words)
    table, slots = storage.table_words(field.size), int(words[SLOTS])
    # Spread out, so that a search for a free slot meets no long run of taken ones.
    taken = np.arange(count, dtype=np.int64) * slots // max(count, 1) if slots < table else blocks
    first = storage.first_slot(table, slots)
    words[HEADER_WORDS + blocks] = storage.EXISTS + first + taken * element.block_words
    words[HEADER_WORDS + table :][:count] = words[HEADER_WORDS + table + slots + taken] = blocks + 1
    words[first : first + slots * element.block_words].reshape(slots, -1)[taken] = rows
    return FieldData(words, element)


def _corner(name: str, given: Any) -> tuple[float, ...]:
    spread = (given,) * 3 if isinstance(given, int | float | np.number) else given
    return tuple(convert(f"A field's {name}", Vec3._layout, spread, 0).tolist())


def _numbered(places: NDArray[Any], sides: tuple[int, ...]) -> NDArray[Any]:
    return np.asarray(np.ravel_multi_index(tuple(places.T[::-1]), sides[::-1]))


def _places(numbers: NDArray[Any], sides: tuple[int, ...]) -> NDArray[np.int32]:
    return np.column_stack(np.unravel_index(numbers, sides[::-1])[::-1]).astype(np.int32)
