"""A field that had no room for a store says so in its header. That is never passed over."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from ...edsl.fields import storage
from ...edsl.program import Layout
from ..errors import OutOfBlocks

T = TypeVar("T")

STATUS_WORDS = storage.ROOM + 1


def check_status(name: str, words: Sequence[int] | Any) -> None:
    """Raises if a field that starts with these words has failed."""
    needed, room = int(words[storage.NEEDED]), int(words[storage.ROOM])
    name = name.rpartition(":")[2]
    if needed & storage.HAS_NO_HEADER:
        raise OutOfBlocks(f"The field {name} has no cells: give it a size, as EmptyField(256) does")
    if needed & storage.GREW_UNDER_ITS_KERNEL:
        raise OutOfBlocks(
            f"The field {name} cannot get new blocks from a kernel that runs over its active "
            "cells: store to a second field"
        )
    if needed > room:
        raise OutOfBlocks(
            f"The field {name} ran out of blocks: it needs at least {needed:,}, and has room for "
            f"{room:,}. Give it more blocks, or fewer cells"
        )


def check_written(
    written: Iterable[tuple[str, Layout, tuple[int, ...], T]], read: Callable[[list[T]], Any]
) -> None:
    """Of the names, layouts, shapes and buffers of what some work wrote, checks the fields.

    `read` waits for the work, and gives the first STATUS_WORDS of each of some buffers.
    """
    fields = [(shape, name, buffer) for name, layout, shape, buffer in written if layout.is_field]
    if not fields:
        return
    # A graph's own notes are the shortest, and name the step that failed first.
    shapes, names, buffers = zip(*sorted(fields, key=lambda field: field[0]), strict=True)
    if shapes[0][0] < STATUS_WORDS:
        check_status(names[0], (storage.HAS_NO_HEADER, 0))
    for name, words in zip(names, read(list(buffers)), strict=True):
        check_status(name, words)
