"""A Layout as numpy sees it.

The host's form of an element differs from the stored one in two ways: a Bool is a numpy bool, and
a packed element has no padding.
"""

from __future__ import annotations

import math
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..edsl.program import Layout

_DTYPES = {
    "f32": "<f4",
    "i32": "<i4",
    "u32": "<u4",
    "bool": "?",
    "f16": "<f2",
    "unorm16": "<u2",
    "unorm8": "u1",
}


def host_dtype(layout: Layout) -> np.dtype[Any]:
    """The dtype of an array of such elements. Its shape ends in `layout.shape`."""
    return _dtype(layout, "?")


@lru_cache(maxsize=1024)
def _dtype(layout: Layout, boolean: str) -> np.dtype[Any]:
    if layout.fields:
        return np.dtype([(name, _dtype(part, boolean), part.shape) for name, part in layout.fields])
    return np.dtype(boolean if layout.scalar == "bool" else _DTYPES[layout.scalar])


def same_storage(a: Layout, b: Layout) -> bool:
    """Whether two layouts differ in nothing but the names of their types."""
    if a.is_field or b.is_field:  # whose name tells what its words mean
        return a == b
    return a is b or (
        (a.scalar, a.shape, len(a.fields)) == (b.scalar, b.shape, len(b.fields))
        and all(
            name == other_name and same_storage(part, other)
            for (name, part), (other_name, other) in zip(a.fields, b.fields, strict=True)
        )
    )


def describe(layout: Layout) -> str:
    """A layout's name and storage, for messages."""
    if layout.fields:
        storage = ", ".join(f"{name}: {describe(part)}" for name, part in layout.fields)
    else:
        storage = layout.scalar
    return f"{layout.name} ({' x '.join([*map(str, layout.shape), storage])})"


def is_stored_as_is(layout: Layout) -> bool:
    """Whether the host's form has the very bytes of the stored one."""
    return host_dtype(layout).itemsize * math.prod(layout.shape) == layout.words * 4


def to_bytes(layout: Layout, array: NDArray[Any]) -> NDArray[np.uint8]:
    """The stored bytes of an array in the host's form."""
    stored = np.ascontiguousarray(array, _dtype(layout, "<u4"))
    data = stored.reshape(-1).view(np.uint8)
    used = stored.itemsize * math.prod(layout.shape)
    if used == layout.words * 4:
        return data
    return np.pad(data.reshape(-1, used), ((0, 0), (0, layout.words * 4 - used))).reshape(-1)


def from_bytes(layout: Layout, data: NDArray[np.uint8], shape: tuple[int, ...]) -> NDArray[Any]:
    """The host's form of stored bytes, which is a view of them if it can be."""
    stored = _dtype(layout, "<u4")
    used = stored.itemsize * math.prod(layout.shape)
    if used != layout.words * 4:
        data = np.ascontiguousarray(data.reshape(-1, layout.words * 4)[:, :used]).reshape(-1)
    return data.view(stored).reshape(shape + layout.shape).astype(host_dtype(layout), copy=False)
