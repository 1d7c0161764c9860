"""How `run` takes arguments and gives results, alike for kernels and graphs."""

from __future__ import annotations

from collections import namedtuple
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from ..edsl.calls.kernel import EntryPoint
from .convert import check_names
from .errors import BadArgument


def check_arguments(entry: EntryPoint, given: Iterable[str]) -> None:
    """Refuses an unknown argument, and a parameter that one of `run`'s own would hide."""
    names = [slot.name for slot in entry.slots]
    for taken in ("grid", "backend"):
        if taken in names:
            raise BadArgument(f"run() has its own {taken}: rename that of {entry.name}")
    check_names(entry.name, "argument", given, names)


def is_shape(value: object) -> bool:
    """Contents come as an array or a list, so a tuple of integers is always a shape."""
    items = value if isinstance(value, tuple) else (value,)
    return all(isinstance(item, int | np.integer) for item in items)


def as_result(outputs: Mapping[str, Any]) -> Any:
    """None, the one output, or a named tuple of several."""
    if len(outputs) > 1:
        return _outputs_type(tuple(outputs))(*outputs.values())
    return next(iter(outputs.values()), None)


@lru_cache(maxsize=256)
def _outputs_type(names: tuple[str, ...]) -> Any:
    return namedtuple("Outputs", names, rename=True)
