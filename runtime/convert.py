"""Turning what a user passes into an array of a layout, losing nothing but precision."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..edsl.program import Layout
from .errors import BadArgument
from .layouts import host_dtype

_AXES = {0: (), 1: ("n",), 2: ("height", "width")}


def convert(name: str, layout: Layout, value: object, dimensions: int) -> NDArray[Any]:
    """`value` in the host's form of `layout`, with that many axes ahead of the element's own.

    The result may be `value` itself, so it must not be written to.
    """
    if layout.is_field:
        from .fields.data import field_words  # which converts its cells here

        return field_words(name, layout, value)
    return _convert(name, layout, _plain(value), _AXES[dimensions])


def check_names(owner: str, kind: str, given: Iterable[str], known: Iterable[str]) -> None:
    """Refuses a name that is not known."""
    names = dict.fromkeys(known)
    for name in given:
        if name not in names:
            listed = ", ".join(list(names)[:12]) + (", ..." if len(names) > 12 else "")
            raise BadArgument(f"{owner} has no {kind} {name!r}: it has {listed or 'none'}")


def _plain(value: Any) -> Any:
    """Replaces the language's literals, such as `Vec3(1, 2, 3)`, with numbers, tuples and dicts."""
    if isinstance(value, int | float | np.ndarray):
        return value
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    return _plain(value.plain()) if hasattr(type(value), "plain") else value


def _convert(name: str, layout: Layout, value: Any, axes: tuple[int | str, ...]) -> NDArray[Any]:
    if layout.fields:
        return _convert_structs(name, layout, value, axes)
    wanted = axes + layout.shape
    try:
        array = np.asarray(value)
    except (ValueError, TypeError):
        raise BadArgument(f"{name} must be of shape {_text(wanted)}, not ragged") from None
    if array.shape == (0,) and axes:
        array = array.reshape((0,) * len(axes) + layout.shape)
    if array.dtype.kind not in "biuf":
        if array.dtype == object and array.size and all(type(x) is int for x in array.flat):
            raise BadArgument(f"{name} must be in the range of {layout.name}, not beyond 64 bits")
        found = array.dtype if isinstance(value, np.ndarray) else _type_inside(array)
        raise BadArgument(f"{name} must be {layout.name} numbers, not {found}")
    _check_shape(name, layout, array.shape, wanted)
    dtype = host_dtype(layout)
    if array.dtype == dtype or not array.size:
        return array.astype(dtype, copy=False)
    return _cast(name, layout, array, dtype)


def _cast(name: str, layout: Layout, array: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    kind = array.dtype.kind
    if layout.scalar.startswith("unorm"):
        if kind != "f":
            raise BadArgument(f"{name} must be floats or {dtype}, not {array.dtype}")
        _check_range(name, array, 0, 1)
        return np.asarray(array.astype(np.float64) * np.iinfo(dtype).max + 0.5).astype(dtype)
    if dtype.kind == "b":
        if kind == "f":
            raise BadArgument(f"{name} must be booleans, not {array.dtype}")
        _check_range(name, array, 0, 1)
    elif kind == "b":
        raise BadArgument(f"{name} must be {layout.name} numbers, not bool")
    elif dtype.kind == "f":
        return _cast_to_float(name, array, dtype)
    elif kind == "f":
        raise BadArgument(f"{name} must be integers, not {array.dtype}")
    else:
        _check_range(name, array, int(np.iinfo(dtype).min), int(np.iinfo(dtype).max))
    return array.astype(dtype)


def _cast_to_float(name: str, array: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    with np.errstate(over="ignore", under="ignore"):
        result = array.astype(dtype)
    overflowed = np.isinf(result) & np.isfinite(array)
    if overflowed.any():
        limit = float(np.finfo(dtype).max)
        raise BadArgument(f"{name} must be within ±{limit:.5g}, not {array[overflowed][0]}")
    return result


def _check_range(name: str, array: NDArray[Any], low: int, high: int) -> None:
    for extreme in (array.min().item(), array.max().item()):
        if not low <= extreme <= high:
            raise BadArgument(f"{name} must be from {low} to {high}, not {extreme}")


def _check_shape(
    name: str, layout: Layout, shape: tuple[int, ...], wanted: tuple[int | str, ...]
) -> None:
    if len(shape) != len(wanted) or any(
        isinstance(size, int) and size != found for size, found in zip(wanted, shape, strict=True)
    ):
        expected = f"of shape {_text(wanted)}" if wanted else f"one {layout.name}"
        found = f"of shape {_text(shape)}" if shape else "one number"
        raise BadArgument(f"{name} must be {expected}, not {found}")


def _convert_structs(
    name: str, layout: Layout, value: Any, axes: tuple[int | str, ...]
) -> NDArray[Any]:
    wanted, dtype = axes + layout.shape, host_dtype(layout)
    if isinstance(value, np.ndarray) and value.dtype == dtype:
        _check_shape(name, layout, value.shape, wanted)
        return value
    columns = {}
    for field, part in layout.fields:
        column = _convert(f"{name}.{field}", part, _column(name, layout, value, field), wanted)
        columns[field] = column
        wanted = column.shape[: len(wanted)]  # The first field settles the count for the others.
    result = np.empty(tuple(map(int, wanted)), dtype)
    for field, column in columns.items():
        result[field] = column
    return result


def _column(name: str, layout: Layout, value: Any, field: str) -> Any:
    """One field of every struct in `value`."""
    if isinstance(value, list):
        return [_column(name, layout, item, field) for item in value]
    if isinstance(value, Mapping):
        names = tuple(value)
    elif isinstance(value, np.ndarray | np.void) and value.dtype.names:
        names = value.dtype.names
    else:
        found = f"an array of {value.dtype}" if hasattr(value, "dtype") else type(value).__name__
        raise BadArgument(
            f"{name} must be {layout.name} structs (a structured array, a dict of arrays or a list "
            f"of dicts), not {found}"
        )
    fields = [known for known, _ in layout.fields]
    if set(names) != set(fields):
        given = ", ".join(map(str, names))
        raise BadArgument(f"{name}'s fields must be {', '.join(fields)}, not {given or 'none'}")
    return value[field]


def _type_inside(array: NDArray[Any]) -> str:
    odd = (item for item in array.reshape(-1).tolist() if not isinstance(item, int | float))
    return type(next(odd, None)).__name__


def _text(shape: tuple[int | str, ...]) -> str:
    return f"({', '.join(map(str, shape))}{',' if len(shape) == 1 else ''})"
