"""Values as 32-bit words: how structs and the packed formats lie in a buffer."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, Generic, TypeVar

from ..calls.bits import bits_to_float, float_to_bits
from ..calls.intrinsics import min, saturate, select
from ..errors import TypeMismatch
from ..program import SCALAR_BYTES, Layout
from ..tracer.primitives import helper, named
from .basic_types import Float, UInt
from .numeric import Numeric
from .value import Value, describe, is_concrete, leaves

T = TypeVar("T")


class Packed(Generic[T]):
    """Floats that take less room in a buffer or image, and are Floats again when read."""

    scalar: ClassVar[str]


class Half(Packed[T]):
    """`Buffer[Half[Vec4]]` stores 16-bit floats, rounded to nearest."""

    scalar = "f16"


class Unorm8(Packed[T]):
    """`Image[Unorm8[Vec4]]` stores 0 to 1 as bytes."""

    scalar = "unorm8"


class Unorm16(Packed[T]):
    """`Buffer[Unorm16[Vec2]]` stores 0 to 1 in 16 bits."""

    scalar = "unorm16"


class Words:
    """An element whose buffer holds UInts, and which gives them a meaning of its own."""

    @property
    def layout(self) -> Layout:
        raise NotImplementedError


def element_of(annotation: Any) -> tuple[Any, Layout]:
    """The type that a shader sees, and how it is stored."""
    if isinstance(annotation, Words):
        return UInt, annotation.layout
    origin = getattr(annotation, "__origin__", None)
    if isinstance(origin, type) and issubclass(origin, Packed):
        (kind,) = annotation.__args__
        if not (is_concrete(kind) and issubclass(kind, Numeric) and kind._storage == "f32"):
            raise TypeMismatch(
                f"{origin.__name__} packs Floats or their vectors, not {describe(kind)}"
            )
        return kind, Layout(
            f"{origin.__name__}[{kind.__name__}]", origin.scalar, kind._layout.shape
        )
    if not is_concrete(annotation):
        raise TypeMismatch(f"an element must be a shader type, not {describe(annotation)}")
    return annotation, annotation._layout


@helper
def to_half(x: Any) -> Any:
    """By integer arithmetic, as targets differ in how they round."""
    bits = named("bits", float_to_bits(x))
    size = named("size", bits & 0x7FFFFFFF)
    normal = named("normal", (size - 0x38000000 + 0xFFF + ((size >> 13) & 1)) >> 13)
    subnormal = named("subnormal", UInt(round(min(abs(x), 1.0) * 2.0**24)))
    finite = named("finite", select(size < 0x38800000, subnormal, min(normal, 0x7C00)))
    return select(size > 0x7F800000, 0x7E00, finite) | ((bits >> 16) & 0x8000)


@helper
def from_half(half: Any) -> Any:
    size = named("size", half & 0x7FFF)
    bias = named("bias", select(size >= 0x7C00, UInt(0x70000000), UInt(0x38000000)))
    subnormal = named("subnormal", float_to_bits(Float(size) * 2.0**-24))
    bits = named("bits", select(size < 0x400, subnormal, (size << 13) + bias))
    return bits_to_float(bits | ((half & 0x8000) << 16))


def encode(value: Value, layout: Layout) -> list[Any]:
    """The value's words, as UInts."""
    bits = 8 * SCALAR_BYTES.get(layout.scalar, 4)
    if bits == 32:
        return [float_to_bits(x) if type(x) is Float else UInt(x) for x in leaves(value)]
    words: list[Any] = []
    for index, x in enumerate(leaves(value)):
        code = to_half(x) if layout.scalar == "f16" else UInt(saturate(x) * (2**bits - 1) + 0.5)
        if shift := index * bits % 32:
            words[-1] |= code << shift
        else:
            words.append(code)
    return words


def decode(kind: Any, layout: Layout, words: Sequence[Any]) -> Any:
    """The reverse of `encode`."""
    bits = 8 * SCALAR_BYTES.get(layout.scalar, 4)
    if bits == 32:
        return from_leaves(kind, iter(words), _from_word)
    mask = 2**bits - 1
    codes = ((word >> shift) & mask for word in words for shift in range(0, 32, bits))
    if layout.scalar == "f16":
        return from_leaves(kind, codes, lambda _, code: from_half(code))
    return from_leaves(kind, codes, lambda _, code: Float(code) / mask)


def _from_word(kind: Any, word: Any) -> Any:
    return bits_to_float(word) if kind is Float else kind(word)


def from_leaves(kind: Any, items: Iterator[Any], convert: Any) -> Any:
    if members := kind._members():
        return kind._assemble([from_leaves(member, items, convert) for member in members])
    return convert(kind, next(items))
