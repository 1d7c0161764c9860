"""How a field lies in its buffer of words. Bundles and hosts depend on this layout.

    header   HEADER_WORDS words, at the places below
    table    for each block of the whole field, x fastest: 0, PENDING, or EXISTS + its first word
    active   for each slot: 1 + the number of a block that exists, in order of creation
    owners   for each slot: 0, or 1 + the number of the block that lies in it
    slots    from a multiple of ALIGNMENT on: the cells of one block each, x fastest
    a zero   at the very end

Only the header of an empty field is not zero. The functions here take plain numbers, and a graph's.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

NEEDED = 0  # blocks that were asked for, with the faults below. Above ROOM, the field has failed.
ROOM = 1  # blocks that it can hold
SLOTS = 2
SIZE = 3  # three i32
LOW = 6  # three f32: the corners of the box that the cells fill
HIGH = 9
HEADER_WORDS = 16

GREW_UNDER_ITS_KERNEL = 1 << 31
HAS_NO_HEADER = 1 << 30
COUNT_MASK = HAS_NO_HEADER - 1

PENDING = 1
EXISTS = 1 << 31
BLOCK_BITS = 9
BLOCK_CELLS = 1 << BLOCK_BITS
ALIGNMENT = 32
BLOCKS_TO_A_SPARE_SLOT = 16  # which keeps the search for a free slot short in a full field


def block_sides(size: Sequence[Any]) -> tuple[Any, Any, Any]:
    """8 x 8 x 8 cells, or 32 x 16 in a flat field, or 512 in a row."""
    is_deep = size[2] > 1
    is_flat = (size[1] > 1) * (1 - is_deep)
    up, deep = 1 + 7 * is_deep + 15 * is_flat, 1 + 7 * is_deep
    return BLOCK_CELLS // (up * deep), up, deep


def blocks_along(size: Sequence[Any]) -> tuple[Any, ...]:
    """The sides of the table."""
    pairs = zip(size, block_sides(size), strict=True)
    return tuple((cells + side - 1) // side for cells, side in pairs)


def table_words(size: Sequence[Any]) -> Any:
    across, up, deep = blocks_along(size)
    return across * up * deep


def slots_for(table: Any, blocks: Any, least: Callable[[Any, Any], Any] = min) -> Any:
    """The slots that leave room for this many blocks, or for all of them."""
    if blocks is None:
        return table
    return least(blocks + blocks // BLOCKS_TO_A_SPARE_SLOT + 1, table)


def room_in(slots: Any) -> Any:
    """The reverse of `slots_for`, where there are fewer slots than blocks in the table."""
    return slots - (slots + BLOCKS_TO_A_SPARE_SLOT) // (BLOCKS_TO_A_SPARE_SLOT + 1)


def total_words(table: Any, slots: Any, block_words: int) -> Any:
    return HEADER_WORDS + ALIGNMENT + table + slots * (2 + block_words)


def slots_in(total: Any, table: Any, block_words: int) -> Any:
    """The reverse of `total_words`."""
    return (total - HEADER_WORDS - ALIGNMENT - table) // (2 + block_words)


def first_slot(table: Any, slots: Any) -> Any:
    """The word at which the cells begin."""
    return (HEADER_WORDS + table + 2 * slots + ALIGNMENT - 1) // ALIGNMENT * ALIGNMENT
