"""What the cells of a field hold: whole words, or quantised numbers that share a word."""

from __future__ import annotations

import numbers
import re
from dataclasses import dataclass
from typing import Any, ClassVar

from ..calls.bits import bits_to_float, float_to_bits
from ..calls.intrinsics import min, select
from ..errors import TypeMismatch
from ..program import FIELD_PREFIX, Layout
from ..types import basic_types
from ..types.basic_types import Float, Int, UInt
from ..types.packing import Words
from ..types.value import describe
from .storage import BLOCK_CELLS

_PLAIN = "Float Vec2 Vec3 Vec4 Color Int IVec2 IVec3 IVec4 UInt UVec2 UVec3 UVec4".split()
_QUANTISED_NAME = re.compile(r"(\w+)\[(\d{1,2})(?:, (\d+(?:\.\d+)?(?:e[+-]\d+)?))?\]")


@dataclass(frozen=True, repr=False)
class Element(Words):
    """The cells of one kind of field. A code is the bits of one number, as a UInt."""

    name: str
    kind: Any  # what a shader reads and stores
    bits: int = 32  # of each number
    is_signed: bool = False  # of a quantised one
    step: float = 0.0  # between two fixed-point numbers

    def __repr__(self) -> str:
        return self.name

    @property
    def layout(self) -> Layout:
        return Layout(f"{FIELD_PREFIX}{self.name}]", "u32")

    @property
    def per_word(self) -> int:
        """No number lies across two words, since no atomic operation could change it."""
        return 32 // self.bits

    @property
    def block_words(self) -> int:
        return int(-(-BLOCK_CELLS // self.per_word) * self.kind._size)

    @property
    def mask(self) -> int:
        return (1 << self.bits) - 1

    @property
    def sign_bit(self) -> int:
        return self.is_signed << (self.bits - 1)

    def decode(self, code: Any) -> Any:
        """One number. Bits above the code's own are ignored."""
        if self.kind._storage == "f32" and not self.step:
            return bits_to_float(code)
        whole = Int(code) if self.is_signed or self.kind._storage == "i32" else code
        if spare := 32 - self.bits:
            whole = (whole << spare) >> spare if self.is_signed else whole & self.mask
        return Float(whole) * self.step if self.step else whole

    def encode(self, number: Any) -> Any:
        """An integer keeps its low bits. A fixed-point number stops at the ends of its range."""
        if self.kind._storage == "f32" and not self.step:
            return float_to_bits(number)
        return self.added(UInt(0), number)

    def added(self, code: Any, number: Any) -> Any:
        """The code of a sum, by the rules of `encode`. Not for Floats."""
        if not self.step:
            return (code + UInt(number)) & self.mask
        steps = UInt(round(abs(number) * (1 / self.step)))
        above_least = code ^ self.sign_bit
        lowered = above_least - min(steps, above_least)
        raised = above_least + min(steps, self.mask - above_least)
        return select(number < 0, lowered, raised) ^ self.sign_bit


class _Quantised:
    _is_signed: ClassVar[bool]
    _has_limit: ClassVar[bool]

    def __class_getitem__(cls, given: Any) -> Any:
        name, arguments = cls.__name__, given if isinstance(given, tuple) else (given,)
        if len(arguments) != 1 + cls._has_limit:
            wanted = "bits, limit" if cls._has_limit else "bits"
            raise TypeMismatch(f"{name} is written as {name}[{wanted}]")
        bits, limit = arguments[0], arguments[-1]
        if not isinstance(bits, numbers.Integral) or not 1 <= int(bits) <= 32:
            raise TypeMismatch(f"{name} has from 1 to 32 bits, not {bits!r}")
        bits = int(bits)
        if not cls._has_limit:
            return Element(f"{name}[{bits}]", Int if cls._is_signed else UInt, bits, cls._is_signed)
        if not isinstance(limit, numbers.Real) or not 1e-20 <= float(limit) <= 1e20:
            raise TypeMismatch(f"the limit of {name} must be from 1e-20 to 1e20, not {limit!r}")
        step = float(limit) / 2 ** (bits - cls._is_signed)
        return Element(f"{name}[{bits}, {float(limit)!r}]", Float, bits, cls._is_signed, step)


class IntBits(_Quantised):
    """`Field[IntBits[5]]` holds Ints from -16 to 15, six to a word."""

    _is_signed, _has_limit = True, False


class UIntBits(_Quantised):
    """`Field[UIntBits[5]]` holds UInts from 0 to 31, six to a word."""

    _is_signed, _has_limit = False, False


class FixedPoint(_Quantised):
    """`Field[FixedPoint[10, 4.0]]` holds Floats from -4 to just under 4, in 1,024 steps."""

    _is_signed, _has_limit = True, True


class UFixedPoint(_Quantised):
    """`Field[UFixedPoint[10, 4.0]]` holds Floats from 0 to just under 4, in 1,024 steps."""

    _is_signed, _has_limit = False, True


def as_element(annotation: Any) -> Element:
    """From what stands in the brackets of `Field[...]`."""
    if isinstance(annotation, Element):
        return annotation
    name = getattr(annotation, "__name__", "")
    if name not in _PLAIN or annotation is not getattr(basic_types, name):
        raise TypeMismatch(
            "a field holds Float, Int, UInt, a vector of them, or a quantised number such as "
            f"UIntBits[8] or FixedPoint[10, 1.0], not {describe(annotation)}"
        )
    return Element(name, annotation)


def element_in(layout: Layout) -> Element:
    """The reverse of `Element.layout`."""
    name = layout.name.removeprefix(FIELD_PREFIX).removesuffix("]")
    if name in _PLAIN:
        return as_element(getattr(basic_types, name))
    found = _QUANTISED_NAME.fullmatch(name)
    for family in _Quantised.__subclasses__():
        if found and family.__name__ == found[1]:
            limit = [float(found[3])] if found[3] else []
            return as_element(family.__class_getitem__((int(found[2]), *limit)))
    raise TypeMismatch(f"{layout.name} is not a field of the language")
