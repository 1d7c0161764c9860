"""Finding a cell's block, and making it.

No thread ever waits for another, and nothing depends on the order in which two words change: WebGPU
promises neither. All threads that want a new block try the same slots in the same order, and so
agree on the first that is free or already that block's. A slot is zeros before it is taken.
"""

from __future__ import annotations

from typing import Any

from ..calls.functions import function
from ..calls.intrinsics import all, min, select
from ..calls.shader import Shader, var
from ..targets import cuda_warp
from ..types.basic_types import Bool, Int, IVec3, UInt, UVec2, UVec3
from . import storage
from .storage import EXISTS, HEADER_WORDS, NEEDED, PENDING, ROOM, SLOTS
from .words import FieldWords, block_bits, blocks_along, has_plain_access

OUTSIDE = 1 << 30  # beyond any buffer, and thrice it still fits a word
_SCATTERED_TRIES = 128  # after which slots are tried in turn, so that a free one is always found


@function
def locate(sh: Shader, field: FieldWords, cell: IVec3) -> UVec2:
    """The place of the cell's block in the table, or OUTSIDE and more; and its own in that block.

    Both are sums of one term for each axis, which compilers share between neighbouring cells.
    """
    sh.size = field._sides()
    bits = block_bits(sh.size)
    along = blocks_along(sh.size, bits)
    sh.block = cell >> bits
    sh.steps = sh.block * IVec3(1, along.x, along.x * along.y) + IVec3(HEADER_WORDS, 0, 0)
    sh.far = select(UVec3(cell) < UVec3(sh.size), UVec3(sh.steps), UVec3(OUTSIDE))
    sh.near = UVec3((cell - (sh.block << bits)) << IVec3(0, bits.x, bits.x + bits.y))
    return UVec2(sh.far.x + (sh.far.y + sh.far.z), sh.near.x + (sh.near.y + sh.near.z))


def table_words(field: FieldWords) -> Any:
    size = field._sides()
    along = blocks_along(size, block_bits(size))
    return along.x * along.y * along.z


@function
def scatter(sh: Shader, block: Int, attempt: Int) -> UInt:
    sh.word = UInt(block) * 0x9E3779B1 + UInt(attempt) * 0x85EBCA77
    sh.word = (sh.word ^ (sh.word >> 15)) * 0x2C1B3C6D
    sh.word = (sh.word ^ (sh.word >> 13)) * 0x297A2D39
    return sh.word ^ (sh.word >> 16)


@function
def make_block(sh: Shader, field: FieldWords, block: Int) -> Int:
    """The block's first word, or 0 if there is no room."""
    sh.entry = field._change_word("compare_exchange", HEADER_WORDS + block, 0, PENDING)
    with sh.if_(sh.entry > PENDING):
        sh.return_(Int(sh.entry ^ EXISTS))
    sh.table = table_words(field)
    sh.room = field._cached_word(ROOM)
    sh.slots = min(field._cached_word(SLOTS), UInt(field._size))
    sh.tag = UInt(block + 1)
    with sh.if_(sh.entry == 0):  # which is so for one thread, and makes the count exact
        sh.number = field._change_word("add", NEEDED, 1)
        with sh.if_(sh.number < sh.room):
            field._set_word(HEADER_WORDS + sh.table + Int(sh.number), sh.tag)
    sh.owners = HEADER_WORDS + sh.table + Int(sh.slots)
    sh.slot = var(select(Int(sh.slots) < sh.table, scatter(block, 0) % sh.slots, UInt(block)))
    sh.first = var(0)
    with sh.for_(1, Int(sh.slots) + _SCATTERED_TRIES + 1) as attempt:
        sh.owner = field._change_word("compare_exchange", sh.owners + Int(sh.slot), 0, sh.tag)
        with sh.if_((sh.owner == 0) | (sh.owner == sh.tag)):
            cells = storage.first_slot(sh.table, Int(sh.slots))
            sh.first = cells + Int(sh.slot) * field._element.block_words
            field._set_word(HEADER_WORDS + block, UInt(sh.first) | EXISTS)
            sh.break_()
        with sh.if_(attempt & 7 == 0):
            with sh.if_(field._word(NEEDED) > sh.room):
                sh.break_()
        following = select(attempt < _SCATTERED_TRIES, scatter(block, attempt), sh.slot + 1)
        sh.slot = following % sh.slots
    return sh.first


@function
def block_to_write(sh: Shader, field: FieldWords, place: UInt, may_grow: bool) -> Int:
    """The first word of the block at that place in the table, or 0 where nothing can be stored."""
    sh.first = var(Int(field._cached_word(place) ^ EXISTS))
    block = Int(place) - HEADER_WORDS
    with sh.if_(place >= OUTSIDE):
        sh.first = 0
        with sh.if_(field._cached_word(storage.SIZE) == 0):
            field._change_word("or", NEEDED, storage.HAS_NO_HEADER)
    with sh.elif_(sh.first < 0):
        sh.first = 0
        if not may_grow:
            field._change_word("or", NEEDED, storage.GREW_UNDER_ITS_KERNEL)
        elif has_plain_access():
            sh.peers = cuda_warp.peers(block)
            with sh.if_(cuda_warp.leads(sh.peers)):
                sh.first = make_block(field, block)
            sh.first = cuda_warp.from_leader(sh.peers, sh.first)
        else:
            sh.first = make_block(field, block)
    return sh.first


@function
def active_cell(sh: Shader, field: FieldWords, number: Int) -> tuple[Bool, IVec3]:
    """Whether the blocks that exist have a cell of that number, and which it is."""
    sh.size = field._sides()
    bits = block_bits(sh.size)
    along = blocks_along(sh.size, bits)
    sh.listed = number >> storage.BLOCK_BITS
    sh.count = min(field._cached_word(NEEDED) & storage.COUNT_MASK, field._cached_word(ROOM))
    sh.block = field._cached_word(HEADER_WORDS + along.x * along.y * along.z + sh.listed) - 1
    sh.row = sh.block // UInt(along.x)
    sh.layer = sh.row // UInt(along.y)
    sh.corner = IVec3(
        Int(sh.block - sh.row * UInt(along.x)),
        Int(sh.row - sh.layer * UInt(along.y)),
        Int(sh.layer),
    )
    sh.rest = IVec3(number, number >> bits.x, number >> (bits.x + bits.y))
    sh.cell = (sh.corner << bits) + (sh.rest & ((IVec3(1) << bits) - 1))
    return (UInt(sh.listed) < sh.count) & all(sh.cell < sh.size), sh.cell
