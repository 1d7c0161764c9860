"""Results as plain Python: numbers, tuples and records for one point, and arrays for many."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ...edsl.calls.functions import Function
from ...edsl.tracer.folding import shortest


class Record(Mapping[str, Any]):
    """A struct's fields, as `record.name` or `record["name"]`. It passes for the struct."""

    def __init__(self, kind: Any, fields: dict[str, Any]) -> None:
        self._kind, self._fields = kind, fields

    def __getattribute__(self, name: str) -> Any:
        # Before Mapping's own names, since a field may be called `values` or `items`.
        fields = object.__getattribute__(self, "__dict__").get("_fields", ())
        return fields[name] if name in fields else object.__getattribute__(self, name)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if isinstance(method := getattr(self._kind, name, None), Function):
            return functools.partial(method, self)
        known = ", ".join(self._fields)
        raise AttributeError(f"{self._kind.__name__} has no field {name}; it has {known}")

    def __getitem__(self, name: str) -> Any:
        return self._fields[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._fields)

    def __len__(self) -> int:
        return len(self._fields)

    def __dir__(self) -> list[str]:
        return list(self._fields)

    def __repr__(self) -> str:
        """Without the fields that have their defaults, which are most of a PBR's."""
        defaults = self._kind._defaults
        shown = (
            f"{name}={value!r}"
            for name, value in self._fields.items()
            if name not in defaults or not _is_all(value, defaults[name].plain())
        )
        return f"{self._kind.__name__}({', '.join(shown)})"


def _is_all(value: Any, default: Any) -> bool:
    if isinstance(value, np.ndarray):
        return not value.dtype.names and bool((value == np.asarray(default, value.dtype)).all())
    return not isinstance(value, Record) and bool(value == default)


def is_record(kind: Any) -> bool:
    """Whether it is a struct, and neither a matrix nor an array."""
    return bool(kind._layout.fields and not kind._layout.shape)


def as_plain(kind: Any, array: Any, *, is_single: bool) -> Any:
    """From the host's form of one value of this type, or of an array of them."""
    if is_record(kind):
        fields = kind._fields.items()
        return Record(
            kind, {name: as_plain(part, array[name], is_single=is_single) for name, part in fields}
        )
    if not is_single:
        return np.array(array)
    if members := kind._members():
        return tuple(as_plain(m, array[n], is_single=True) for n, m in enumerate(members))
    number = array.item()
    return shortest(number) if isinstance(number, float) else number
