"""The built-in functions that read the bits of a number."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..tracer.primitives import primitive
from ..types.numeric import numeric_type
from .overloads import INTEGERS, apply


def _bitcast(storage: str) -> Callable[[Any], Any]:
    return lambda x: primitive(f"bitcast:{storage}", numeric_type(storage, x._size), x)


def _unsigned(x: Any) -> Any:
    return numeric_type("u32", x._size)(x)


def float_to_bits(x: Any) -> Any:
    """A Float's 32 bits, as a UInt."""
    return apply("float_to_bits", (x,), _bitcast("u32"))


def bits_to_float(bits: Any) -> Any:
    """The Float that has these bits."""
    return apply("bits_to_float", (bits,), lambda x: _bitcast("f32")(_unsigned(x)), INTEGERS)


def _bit_count(name: str, x: Any) -> Any:
    def build(v: Any) -> Any:
        bits = _unsigned(v)
        return type(v)(primitive(name, type(bits), bits))

    return apply(name, (x,), build, INTEGERS)


def count_bits(x: Any) -> Any:
    """How many of an integer's 32 bits are set."""
    return _bit_count("count_bits", x)


def leading_zeros(x: Any) -> Any:
    """How many of an integer's 32 bits lie above its highest set one."""
    return _bit_count("leading_zeros", x)


def is_finite(x: Any) -> Any:
    """False for infinity and NaN. It reads the bits, as compilers may assume neither occurs."""
    return apply("is_finite", (x,), lambda v: (float_to_bits(v) & 0x7F800000) != 0x7F800000)
