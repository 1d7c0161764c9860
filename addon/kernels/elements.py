"""Rows of a scene's numbers as a kernel's element type, and back, converted as in nodes."""

from __future__ import annotations

import math

import numpy as np

from ...edsl.errors import ShadeloomError
from ...edsl.lib.color import LUMINANCE
from ...edsl.program import Layout
from ...geometry.mesh import as_rgba
from .domains import Array

_LUMINANCE = np.array(LUMINANCE, np.float32)


def width_of(layout: Layout) -> int:
    """The numbers in one element."""
    return math.prod(layout.shape)


def holds_color(layout: Layout) -> bool:
    """Whether the element is a Color, packed or not."""
    return layout.name == "Color" or layout.name.endswith("[Color]")


def to_elements(rows: Array, layout: Layout, what: str, *, is_color: bool = False) -> Array:
    """(count, width) values as elements. `what` names them in a refusal."""
    width = width_of(layout)
    if (width == 16) != (rows.shape[1] == 16):
        found = "matrices" if width != 16 else "no matrices"
        raise ShadeloomError(f"{what} holds {found}, and cannot be read as {layout.name}")
    if layout.scalar == "bool":
        rows = rows > 0 if rows.shape[1] == 1 or width > 1 else abs(rows[:, :3]).max(1)[:, None] > 0
    rows = resized(rows, width, is_color=is_color)
    if layout.scalar in ("i32", "u32"):
        limits = np.iinfo(np.int32 if layout.scalar == "i32" else np.uint32)
        if rows.size and not limits.min <= rows.min().item() <= rows.max().item() <= limits.max:
            raise ShadeloomError(f"{what} has values outside the range of {layout.name}")
        rows = rows.astype(limits.dtype, copy=False)
    elif layout.scalar != "bool":
        rows = rows.astype(np.float32, copy=False)
        rows = rows.clip(0, 1) if layout.scalar.startswith("unorm") else rows
    return rows.reshape(len(rows), *layout.shape)


def to_rows(elements: Array, layout: Layout) -> Array:
    """A kernel's output as (count, width) values."""
    rows = elements.reshape(-1, width_of(layout))
    if layout.scalar.startswith("unorm"):
        return np.asarray(rows / np.float32(np.iinfo(rows.dtype).max))
    return rows.astype(np.float32, copy=False) if layout.scalar == "f16" else rows


def resized(rows: Array, width: int, *, is_color: bool = False) -> Array:
    """One number from several is their mean, or a colour's luminance. A missing alpha is 1."""
    if rows.shape[1] == width:
        return rows
    if width == 1:
        grey = rows[:, :3] @ _LUMINANCE if is_color else rows[:, :3].mean(axis=1)
        return np.asarray(grey[:, None])
    return np.ascontiguousarray(as_rgba(rows)[:, :width])
