"""`Field` and `OutputField`: grids of cells whose blocks exist only where something was stored."""

from __future__ import annotations

import types
from typing import Any, Generic, TypeVar

from ..calls.bits import float_to_bits
from ..calls.intrinsics import floor
from ..calls.shader import Shader
from ..calls.threads import thread_index
from ..errors import MisplacedStatement, NotAVariable, TypeMismatch
from ..tracer.body import active
from ..tracer.location import caller
from ..types.basic_types import Bool, Float, IVec3, Vec3
from ..types.images import FILTERS
from ..types.value import coerce
from . import blocks, storage
from .cells import read_cell, write_cell
from .elements import Element, as_element
from .sampling import WRAPS, in_cells, sample_field
from .words import FieldWords

T = TypeVar("T")


class Field(FieldWords, Generic[T]):
    """An input: `density: Field[Float]`, read as `density[x, y, z]` or `density.sample(position)`.

    A cell is zero until it is stored to, and so is all that lies outside the field.
    """

    _default_element = as_element(Float)

    def __class_getitem__(cls, element: Any) -> Any:
        is_open = element is Any or element is T
        return types.GenericAlias(cls, element if is_open else as_element(element))

    @property
    def size(self) -> IVec3:
        """The number of cells along x, y and z."""
        return self._sides()

    @property
    def low(self) -> Vec3:
        """The least corner of the box that the cells fill."""
        return self._corner(storage.LOW)

    @property
    def high(self) -> Vec3:
        """The greatest corner of that box."""
        return self._corner(storage.HIGH)

    @property
    def cell_size(self) -> Any:
        """The sides of one cell, in the units of the box."""
        return (self.high - self.low) / Vec3(self.size)

    def cell_at(self, position: Any) -> IVec3:
        """The cell in which a position lies. It may be outside the field."""
        return IVec3(floor(in_cells(self, coerce(position, Vec3, "a position"))))

    def center(self, cell: Any) -> Any:
        """The position of the middle of a cell."""
        return self.low + (Vec3(_as_cell(cell)) + 0.5) * self.cell_size

    def __getitem__(self, cell: Any) -> Any:
        return read_cell(self, _as_cell(cell))

    def __setitem__(self, cell: Any, thing: Any) -> None:
        raise NotAVariable(f"{self._label} is an input: declare it as OutputField[...] to store")

    def add(self, cell: Any, thing: Any) -> None:
        """Only an OutputField can be added to."""
        self[cell] = thing

    def is_active(self, cell: Any) -> Bool:
        """Whether the cell's block exists."""
        return Bool(self._word(blocks.locate(self, _as_cell(cell)).x) > storage.PENDING)

    def sample(self, position: Any, filter: str = "linear", wrap: str = "clip") -> Any:
        """The field at a position in its box. A filter gives Floats, whatever the cells hold.

        `filter` is nearest, linear or cubic (a B-spline). `wrap` is clip, for which all outside is
        zero, clamp or repeat.
        """
        for name, choice, choices in (("filter", filter, FILTERS), ("wrap", wrap, WRAPS)):
            if choice not in choices:
                raise TypeMismatch(f"{name} must be one of {', '.join(choices)}, not {choice!r}")
        return self._sampled(coerce(position, Vec3, "a position"), filter, wrap)

    def _sampled(self, position: Any, filter: str, wrap: str) -> Any:
        return sample_field(self, position, filter, wrap)

    def active_cell(self) -> IVec3:
        """Makes the kernel run once for each cell of the blocks that exist, and gives that cell."""
        body = active()
        trace = body.trace
        if not body.is_entry or body.block is not body.root:
            raise MisplacedStatement("active_cell() belongs in a kernel itself, outside any block")
        if trace.active_field not in ("", self._label):
            raise MisplacedStatement(
                f"this kernel runs over the cells of {trace.active_field} already: "
                f"ask {self._label}.is_active(cell)"
            )
        if body.has_barrier or (self, "grows") in trace.once:
            raise MisplacedStatement("active_cell() comes before any barrier or store to its field")
        trace.active_field = self._label
        exists, cell = blocks.active_cell(self, thread_index())
        sh = Shader(body)
        with sh.if_(~exists):
            sh.return_()
        body.end_chain()
        return cell


class OutputField(Field[T]):
    """A kernel's result. Storing or adding to a cell makes its block. It can be read too."""

    _writable = _atomic = True
    _last_read: tuple[Any, Any] = None, None

    def __getitem__(self, cell: Any) -> Any:
        self._last_read = cell, caller()
        return super().__getitem__(cell)

    def __setitem__(self, cell: Any, thing: Any) -> None:
        is_change = self._last_read[0] is cell and self._last_read[1] == caller()
        if is_change and not active().trace.active_field:
            raise TypeMismatch(
                f"another thread can come between this read and store: write "
                f"{self._label}.add(cell, value), or read on an earlier line if none can"
            )
        self._write("store", cell, thing)

    def add(self, cell: Any, thing: Any) -> None:
        """Add to a cell, which any number of threads may do at once."""
        self._write("add", cell, thing)

    def set_box(self, low: Any, high: Any) -> None:
        """Move the box that the cells fill, for the kernels that run after this one."""
        for first, corner in ((storage.LOW, low), (storage.HIGH, high)):
            for axis, number in enumerate(coerce(corner, Vec3, "a corner of the box")):
                self._set_word(first + axis, float_to_bits(number))
        _note_change()

    def _write(self, verb: str, cell: Any, thing: Any) -> None:
        trace = active().trace
        # New blocks would be among the active cells for some threads, and not for others.
        may_grow = trace.active_field != self._label
        if may_grow:
            trace.once[self, "grows"] = True
        value = coerce(thing, self._element.kind, f"a cell of {self._label}")
        write_cell(self, _as_cell(cell), value, verb, may_grow)
        _note_change()


class StoredField:
    """Cells that the host holds. Sampling is here so that a mistake is blamed on its caller."""

    element: Element

    @property
    def _least_bytes(self) -> bytes:
        raise NotImplementedError

    def sample(self, position: Any, filter: str = "linear", wrap: str = "clip") -> Any:
        """In a shader, as `Field.sample`. The cells become a part of it, and of its bundle."""
        trace = active().trace
        if self not in trace.once:
            name = f"constant:field:{len(trace.bindings)}"
            trace.once[self] = Field(name, self.element, self._least_bytes)
        return trace.once[self].sample(position, filter, wrap)


def _as_cell(cell: Any) -> IVec3:
    return coerce(cell, IVec3, "a cell")


def _note_change() -> None:
    body = active()
    body.changes_buffers, body.effect_at = True, len(body.lines)
