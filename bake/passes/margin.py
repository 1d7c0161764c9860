"""Margins: which covered texel each empty one copies.

Within the margin it is the nearest, exactly. Further out, a whole block copies one texel that is
about the nearest: that holds under mip-mapping, and costs a PNG almost nothing.
"""

from __future__ import annotations

from itertools import product
from typing import Any

from ...edsl.calls.bits import leading_zeros
from ...edsl.calls.functions import function
from ...edsl.calls.intrinsics import all, max, min, select
from ...edsl.calls.kernel import KernelSource
from ...edsl.calls.shader import Shader, var
from ...edsl.calls.threads import grid_size, thread_position
from ...edsl.lib.lattice import counting
from ...edsl.tracer.inputs import bind
from ...edsl.types.basic_types import Int, IVec2, UInt
from ...edsl.types.buffers import Buffer, Output
from ...edsl.types.images import Image, OutputImage
from .keys import BLOCK, MOST_TRIANGLES, index_of, is_covered

WORD = 32
NOWHERE = -20_000  # further from every texel than any other texel is, and safe to square


@function
def squared_distance(a: IVec2, b: IVec2) -> UInt:
    x, y = a - b
    return UInt(x * x + y * y)


@KernelSource
def survey(
    sh: Shader,
    keys: Buffer[UInt],
    size: IVec2,
    covered: Output[UInt],
    seeds: OutputImage[IVec2],
    triangles: OutputImage[IVec2],
) -> None:
    """For each block along a word: coverage as bits, a covered texel, and its triangles."""
    sh.corner = thread_position().xy * IVec2(WORD, BLOCK)
    with sh.for_(WORD // BLOCK) as column:
        sh.seed, sh.range = var(IVec2(NOWHERE)), var(IVec2(MOST_TRIANGLES, -1))
        with sh.for_(min(BLOCK, size.y - sh.corner.y)) as row:
            sh.bits = var(UInt)
            with sh.for_(column * BLOCK, min(column * BLOCK + BLOCK, size.x - sh.corner.x)) as bit:
                sh.texel = sh.corner + IVec2(bit, row)
                sh.key = keys[sh.texel.y * size.x + sh.texel.x]
                with sh.if_(is_covered(sh.key)):
                    sh.bits |= UInt(1) << bit
                    sh.seed = sh.texel
                    sh.range = IVec2(
                        min(sh.range.x, index_of(sh.key)), max(sh.range.y, index_of(sh.key))
                    )
            covered[(sh.corner.y + row) * grid_size().x + thread_position().x] |= sh.bits
        sh.block = sh.corner // BLOCK + IVec2(column, 0)
        seeds[sh.block] = sh.seed
        triangles[sh.block] = sh.range


@KernelSource
def flood(sh: Shader, seeds: Image[IVec2], jump: Int, nearer: OutputImage[IVec2]) -> None:
    """One round of jump flooding, over blocks."""
    sh.block = thread_position().xy
    sh.centre = sh.block * BLOCK + BLOCK // 2
    sh.best = var(seeds[sh.block])
    for direction in product((-1, 0, 1), repeat=2):
        if direction != (0, 0):
            sh.seed = seeds[sh.block + IVec2(direction) * jump]
            is_nearer = squared_distance(sh.seed, sh.centre) < squared_distance(sh.best, sh.centre)
            sh.best = select(is_nearer, sh.seed, sh.best)
    nearer[sh.block] = sh.best


@function
def nearest_bit(sh: Shader, bits: UInt, position: Int) -> Int:
    """The set bit nearest to a position, which may lie outside the word. There must be one."""
    sh.from_position = select(position >= WORD, 0, UInt(0xFFFFFFFF) << max(position, 0))
    sh.above, sh.below = bits & sh.from_position, bits & ~sh.from_position
    sh.next = 31 - Int(leading_zeros(sh.above & -sh.above))
    sh.last = 31 - Int(leading_zeros(sh.below))
    takes_next = (sh.below == 0) | ((sh.above != 0) & (sh.next - position < position - sh.last))
    return select(takes_next, sh.next, sh.last)


@function
def listed_texel(sh: Shader, blocks: Buffer[IVec2]) -> IVec2:
    """This thread's texel, in a grid that has a thread for each texel of each listed block."""
    sh.number = thread_position().x
    return blocks[sh.number // BLOCK**2] * BLOCK + IVec2(sh.number, sh.number // BLOCK) % BLOCK


@KernelSource
def link_near(
    sh: Shader,
    blocks: Buffer[IVec2],
    covered: Buffer[UInt],
    size: IVec2,
    margin: Int,
    keys: Output[UInt],
) -> None:
    """Searches rows outwards, until none can hold anything nearer."""
    sh.texel = listed_texel(blocks)
    sh.index = sh.texel.y * size.x + sh.texel.x
    sh.words = (size.x + WORD - 1) // WORD
    sh.first_word = max(sh.texel.x - margin, 0) // WORD
    sh.last_word = min((sh.texel.x + margin) // WORD, sh.words - 1)
    is_wanted = all(sh.texel < size) & ~is_covered(keys[sh.index])
    sh.best, sh.source, sh.turn = var(select(is_wanted, margin * margin + 1, 0)), var(-1), var(0)
    with sh.while_(lambda: ((sh.turn + 1) // 2) ** 2 < sh.best):
        sh.rise = select(sh.turn % 2 == 0, -1, 1) * ((sh.turn + 1) // 2)
        sh.y = sh.texel.y + sh.rise
        sh.turn += 1
        sh.is_row = (sh.y >= 0) & (sh.y < size.y)
        for word in counting(sh, "word", sh.first_word, sh.last_word):
            sh.bits = select(sh.is_row, covered[sh.y * sh.words + word], 0)
            sh.x = word * WORD + nearest_bit(sh.bits, sh.texel.x - word * WORD)
            sh.distance = (sh.x - sh.texel.x) ** 2 + sh.rise**2
            with sh.if_((sh.bits != 0) & (sh.distance < sh.best)):
                sh.best, sh.source = sh.distance, sh.y * size.x + sh.x
    with sh.if_(sh.source >= 0):
        keys[sh.index] = UInt(sh.source + 1)


@KernelSource
def fill(
    sh: Shader,
    blocks: Buffer[IVec2],
    keys: Buffer[UInt],
    seeds: Image[IVec2],
    size: IVec2,
    maps: tuple[Any, ...],
) -> None:
    """Copies into the empty texels of each map, given as its name and its annotation."""
    sh.texel = listed_texel(blocks)
    sh.key = keys[sh.texel.y * size.x + sh.texel.x]
    with sh.if_(all(sh.texel < size) & ~is_covered(sh.key)):
        sh.row = Int((sh.key - 1) // UInt(size.x))
        sh.nearest = IVec2(Int(sh.key - 1) - sh.row * size.x, sh.row)
        sh.source = select(sh.key == 0, seeds[sh.texel // BLOCK], sh.nearest)
        for name, annotation in maps:
            image = bind(name, annotation)
            image[sh.texel] = image[sh.source]
