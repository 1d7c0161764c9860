"""The primitive operations on Python numbers, so that a target never evaluates constants itself."""

from __future__ import annotations

import math
import operator
import struct
from collections.abc import Callable
from functools import lru_cache
from typing import Any

_FLOAT = struct.Struct("f")
_FORMATS = {"f32": "f", "i32": "i", "u32": "I"}
INTEGER_RANGES = {"i32": (-(2**31), 2**31 - 1), "u32": (0, 2**32 - 1)}


def to_float32(number: float) -> float:
    try:
        rounded: float = _FLOAT.unpack(_FLOAT.pack(number))[0]
    except (OverflowError, struct.error):
        return math.inf if number > 0 else -math.inf
    return rounded


@lru_cache(maxsize=4096)
def _shortest(number: float) -> float:
    for digits in range(6, 9):
        candidate = float(f"{number:.{digits}g}")
        if abs(candidate) <= 3.4e38 and to_float32(candidate) == number:
            return candidate
    return number if abs(number) > 3.4e38 else float(f"{number:.9g}")


def shortest(number: float) -> float:
    """The number with the fewest digits that is the same 32-bit float."""
    return _shortest(number) if number else number  # the cache cannot tell 0.0 from -0.0


def narrow(number: Any, storage: str) -> Any:
    """Round or wrap a result into 32 bits."""
    if storage == "f32":
        return to_float32(number)
    if storage == "bool":
        return bool(number)
    low, _ = INTEGER_RANGES[storage]
    return (int(number) - low) % 2**32 + low


def convert(number: Any, storage: str) -> Any:
    if isinstance(number, float) and storage in INTEGER_RANGES:
        low, high = INTEGER_RANGES[storage]
        return 0 if math.isnan(number) else int(min(max(number, low), high))
    return narrow(number, storage)


def _divide(a: Any, b: Any) -> Any:
    if isinstance(a, float):
        return a / b
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


_SAME_NAME = (
    "acos asin atan atan2 ceil cos cosh exp floor log log2 pow sin sinh sqrt tan tanh trunc"
)
_FOLDS: dict[str, Callable[..., Any]] = {
    **{name: getattr(math, name) for name in _SAME_NAME.split()},
    **{name: getattr(operator, name) for name in "add sub mul neg xor lt le gt ge eq ne".split()},
    "div": _divide,
    "rem": lambda a, b: a - _divide(a, b) * b,
    "shl": operator.lshift,
    "shr": operator.rshift,
    "and": operator.and_,
    "or": operator.or_,
    "not": lambda a: not a if isinstance(a, bool) else ~a,
    "abs": abs,
    "min": min,
    "max": max,
    "round": round,
    "exp2": lambda x: 2.0**x,
    "select": lambda chosen, other, condition: chosen if condition else other,
    "count_bits": lambda x: (x % 2**32).bit_count(),
    "leading_zeros": lambda x: 32 - (x % 2**32).bit_length(),
}


def can_fold(operation: str) -> bool:
    return operation in _FOLDS or ":" in operation


def fold(operation: str, source: str, result: str, numbers: tuple[Any, ...]) -> Any:
    """One component. Outside an operation's domain the result is junk, for a guard to discard."""
    if operation.startswith("convert:"):
        return convert(numbers[0], result)
    if operation.startswith("bitcast:"):
        return struct.unpack(_FORMATS[result], struct.pack(_FORMATS[source], numbers[0]))[0]
    try:
        return narrow(_FOLDS[operation](*numbers), result)
    except OverflowError:
        return math.inf
    except (ValueError, ZeroDivisionError):
        return math.nan if result == "f32" else 0
