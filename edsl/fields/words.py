"""A field's buffer as words, and its header. No index can reach outside the buffer."""

from __future__ import annotations

from typing import Any

from ..calls.bits import bits_to_float
from ..calls.intrinsics import max, min, select
from ..targets.forms import ATOM
from ..tracer.body import Body, active
from ..types.basic_types import Float, Int, IVec3, UInt, Vec3
from ..types.buffers import Resource
from . import storage
from .elements import Element


class FieldWords(Resource[Any]):
    """What the functions of this package see of a field."""

    _element: Element

    def __init__(self, name: str, element: Any, data: bytes | None = None) -> None:
        super().__init__(name, element, data)
        self._label = name

    def _word(self, index: Any) -> Any:
        def load(body: Body, i: Any) -> None:
            body.leave(self._load(body, self._inside(i)))

        return self._call("at", [Int(index)], load, pure=not self._writable)

    def _cached_word(self, index: Any) -> Any:
        """It may miss what other threads of this dispatch have stored."""
        if not self._atomic or not has_plain_access():
            return self._word(index)

        def load(body: Body, i: Any) -> None:
            body.leave(body.value(UInt, (self._place(body, i), ATOM)))

        return self._call("cached", [Int(index)], load)

    def _set_word(self, index: Any, word: Any) -> None:
        def store(body: Body, i: Any, value: Any) -> None:
            place, text = self._place(body, i), body.use(value)[0]
            is_plain = has_plain_access()
            stored = f"{place} = {text}" if is_plain else body.target.atomic("store", place, [text])
            body.statement(f"{stored};")

        self._call("set", [Int(index), UInt(word)], store)

    def _change_word(self, operation: str, index: Any, *words: Any) -> Any:
        """An atomic operation, which gives the old word."""

        def change(body: Body, i: Any, *values: Any) -> None:
            place, operands = self._place(body, i), [body.use(value)[0] for value in values]
            body.leave(body.value(UInt, (body.target.atomic(operation, place, operands), ATOM)))

        return self._call(operation, [Int(index), *map(UInt, words)], change)

    def _add_float(self, index: Any, number: Any) -> None:
        """Only on CUDA."""

        def add(body: Body, i: Any, value: Any) -> None:
            place = f"reinterpret_cast<float*>(&{self._place(body, i)})"
            body.statement(f"atomicAdd({place}, {body.use(value)[0]});")

        self._call("add_float", [Int(index), Float(number)], add)

    def _inside(self, index: Any) -> Any:
        """All that lies outside is the last word, a zero. So reading a cell needs no branch."""
        return Int(min(UInt(index), UInt(max(self._size - 1, 0))))

    def _place(self, body: Body, index: Any) -> str:
        return self._units(body, body.settle(self._inside(index), "inside"))[0]

    def _corner(self, first: int) -> Vec3:
        return Vec3(*(bits_to_float(self._cached_word(first + axis)) for axis in range(3)))

    def _sides(self) -> IVec3:
        return IVec3(*(Int(self._cached_word(storage.SIZE + axis)) for axis in range(3)))


def has_plain_access() -> bool:
    """Whether a buffer of atomics can be used as any other, and has an atomic add of floats."""
    return active().target.name == "cuda"


def block_bits(size: Any) -> Any:
    """The logarithms of `storage.block_sides`."""
    flat = select(size.y > 1, IVec3(5, 4, 0), IVec3(9, 0, 0))
    return active().settle(select(size.z > 1, IVec3(3, 3, 3), flat), "bits")


def blocks_along(size: Any, bits: Any) -> Any:
    """As `storage.blocks_along`."""
    return active().settle(((size - 1) >> bits) + 1, "blocks")
