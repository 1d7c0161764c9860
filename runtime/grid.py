"""Checking a grid of threads, and cutting it into dispatches that a device allows."""

from __future__ import annotations

import itertools
import math
import operator
from collections.abc import Iterator, Sequence
from typing import Any

from .errors import BadArgument

Size = int | Sequence[int]

# Thread indices are i32, also those past the grid in its last workgroup.
MAX_THREADS = 2**31 - 2**12


def counts(name: str, value: Any, most_axes: int) -> tuple[int, ...]:
    """A count, or a sequence of them, as a tuple."""
    try:
        items = tuple(value) if hasattr(value, "__len__") else (value,)
        result = tuple(map(operator.index, items))
    except TypeError:
        items = result = ()
    if not 1 <= len(result) <= most_axes or any(isinstance(item, bool) for item in items):
        raise BadArgument(f"{name} must be 1 to {most_axes} integers, not {value!r}")
    if not all(0 <= count <= MAX_THREADS for count in result):
        raise BadArgument(f"{name} must be from 0 to {MAX_THREADS} a side, not {value!r}")
    return result


def triple(name: str, value: Size, fill: Sequence[int]) -> tuple[int, ...]:
    """One to three counts, with those left out taken from `fill`."""
    given = counts(name, value, 3)
    return (*given, *fill[len(given) :])


def check_threads(entry: str, grid: Sequence[int]) -> None:
    """Refuses a grid in which `thread_index` would wrap."""
    if math.prod(grid) > MAX_THREADS:
        sides = " x ".join(map(str, grid))
        raise BadArgument(f"The grid of {entry} has {MAX_THREADS:,} threads at most, not {sides}")


def region(
    grid: Sequence[int], workgroup: Sequence[int], origin: Size, extent: Size | None
) -> list[range]:
    """The threads to run along each axis. Only the grid's edge can cut a workgroup short."""
    starts = triple("origin", origin, (0, 0, 0))
    sizes = grid if extent is None else triple("extent", extent, grid)
    axes = []
    for whole, group, start, size in zip(grid, workgroup, starts, sizes, strict=True):
        if start % group or start > whole:
            raise BadArgument(
                f"origin must be a multiple of the workgroup {tuple(workgroup)} inside the grid "
                f"{tuple(grid)}, not {origin}"
            )
        if size % group and start + size < whole:
            raise BadArgument(
                f"extent must be a multiple of the workgroup {tuple(workgroup)} or reach the "
                f"grid's edge, not {extent}"
            )
        axes.append(range(start, min(start + size, whole)))
    return axes


def check_whole(entry: str, groups: Sequence[int], max_groups: Sequence[int]) -> None:
    """Refuses a grid that a program which ignores its origin cannot run in one dispatch."""
    if any(map(operator.gt, groups, max_groups)):
        raise BadArgument(
            f"{entry} is not divisible, so its grid must be at most {tuple(max_groups)} "
            f"workgroups, not {tuple(groups)}"
        )


def split(
    axes: Sequence[range], workgroup: Sequence[int], max_groups: Sequence[int]
) -> Iterator[tuple[tuple[int, ...], ...]]:
    """The first thread, and the number of workgroups, of each dispatch that a region needs."""
    pieces = [
        [(start, min(most, -((start - axis.stop) // group))) for start in axis[:: group * most]]
        for axis, group, most in zip(axes, workgroup, max_groups, strict=True)
    ]
    for piece in itertools.product(*pieces):
        yield tuple(zip(*piece, strict=True))
