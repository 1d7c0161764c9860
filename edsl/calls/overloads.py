"""How a built-in function takes numbers and vectors of any type and size."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..errors import TypeMismatch
from ..tracer.primitives import primitive
from ..types import conversion
from ..types.numeric import Scalar, Vector
from ..types.value import Value, describe

FLOATS = ("f32",)
NUMBERS = ("f32", "i32", "u32")
INTEGERS = ("i32", "u32")


def apply(
    name: str,
    things: tuple[Any, ...],
    build: Callable[..., Any] | None = None,
    takes: tuple[str, ...] = FLOATS,
) -> Any:
    """Bring the arguments to one type, and pass them to `build` or to the primitive."""
    storage = takes[-1] if takes != NUMBERS else ""
    kind, operands = conversion.unify(f"{name}()", things, storage=storage)
    if kind._storage not in takes:
        wanted = "integers" if takes == INTEGERS else "Floats" if takes == FLOATS else "numbers"
        mend = "" if takes == INTEGERS else ": convert it with Float(...)"
        raise TypeMismatch(f"{name}() takes {wanted}, not {kind.__name__}{mend}")
    result = build(*operands) if build else primitive(name, kind, *operands)
    is_known = result._literal is not None and isinstance(result, Scalar)
    return result.plain() if is_known and not has_value(things) else result


def has_value(things: Any) -> bool:
    """Whether any is a shader's value, and not a plain number."""
    return any(
        isinstance(thing, Value) or (isinstance(thing, tuple | list) and has_value(thing))
        for thing in things
    )


def apply_to_vectors(name: str, things: tuple[Any, ...], build: Callable[..., Any]) -> Any:
    """As `apply`, but a single number is refused."""
    for thing in things:
        value = thing if isinstance(thing, Value) else conversion.lift(thing, f"{name}()")
        if not isinstance(value, Vector):
            raise TypeMismatch(f"{name}() takes vectors, not {describe(thing)}")
    return apply(name, things, build)
