"""Calls that are made while nothing is traced. The runtime answers them, by running a program."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ParamSpec, TypeVar, cast

from ..tracer.body import ACTIVE, active

P = ParamSpec("P")
R = TypeVar("R")

# Takes the callee, its arguments, and types for those that are not annotated with a shader type.
runner: Callable[[Any, Sequence[Any], Mapping[str, Any], Mapping[str, Any]], Any] | None = None


def call(callee: Any, positional: Sequence[Any], named: Mapping[str, Any], **kinds: Any) -> Any:
    return runner(callee, positional, named, kinds) if runner else active()


def takes_plain_values(**kinds: Any) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Let a Python function be called outside a trace as a @function can, with these types."""

    def decorate(python: Callable[P, R]) -> Callable[P, R]:
        @functools.wraps(python)
        def either(*positional: P.args, **named: P.kwargs) -> R:
            if ACTIVE.get() is None:
                return cast(R, call(python, positional, named, **kinds))
            return python(*positional, **named)

        vars(either)["kinds"] = kinds
        return either

    return decorate
