"""Arguments of Python types, and the keys that tell their values apart."""

from __future__ import annotations

import inspect
from collections.abc import Hashable
from typing import Any

from ..errors import PythonControlFlow
from ..types.arrays import contents
from ..types.value import Value, describe


class Fixed:
    """A Python value, for which the function is specialised."""

    def __init__(self, thing: Any, role: str) -> None:
        self.thing = thing
        self.key = _freeze(thing, role)

    @property
    def mark(self) -> str:
        """A word for the name of the specialised function."""
        if isinstance(self.thing, int | str):
            return str(self.thing)
        return str(getattr(self.thing, "__name__", None) or getattr(self.thing, "_name", ""))


def _freeze(thing: Any, role: str) -> Any:
    if isinstance(thing, Value):
        if thing._literal is None:
            raise PythonControlFlow(
                f"{role} is fixed while tracing, so it cannot be or hold {describe(thing)}: "
                "give the parameter a shader type"
            )
        return contents(thing)
    if isinstance(thing, tuple | list):
        return type(thing), *(_freeze(item, role) for item in thing)
    if isinstance(thing, dict):
        return dict, _freeze(list(thing.items()), role)
    if hasattr(type(thing), "tolist"):
        return type(thing), _freeze(thing.tolist(), role)
    if not isinstance(thing, Hashable):
        return id(thing), repr(thing), _settings(thing)
    return type(thing), thing, _settings(thing)


def _settings(thing: Any) -> Hashable:
    """The numbers and strings that an object holds, which may change."""
    held = [] if inspect.isclass(thing) else getattr(thing, "__dict__", {}).values()
    return tuple(repr(item) for item in held if isinstance(item, int | float | str))
