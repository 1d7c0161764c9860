"""Margins: which covered texel each empty one copies.

Within the margin it is the nearest, exactly. Further out, a whole block copies one texel that is
about the nearest: that holds under mip-mapping, and costs a PNG almost nothing.
"""

from __future__ import annotations

from itertools import product
from typing import Any

from ...edsl.calls.bits import leading_zeros
from ...edsl.calls.functions import function
from ...edsl.calls.intrinsics import all, any, max, min, select
from ...edsl.calls.kernel import KernelSource
from ...edsl.calls.shader import Shader, var
from ...edsl.calls.threads import grid_size, thread_position
from ...edsl.lib.lattice import counting
from ...edsl.tracer.inputs import bind
from ...edsl.types.basic_types import Float, Int, IVec2, UInt
from ...edsl.types.buffers import Buffer, Output
from ...edsl.types.images import Image, OutputImage
from .keys import BLOCK, MOST_TRIANGLES, index_of, is_covered

WORD = 32
_TIE_BITS = 10  # for twice the widest margin, and a block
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


@function
def listed_column(sh: Shader, blocks: Buffer[IVec2]) -> IVec2:
    """The lowest of this thread's texels, in a grid with a thread for each column of each block."""
    sh.number = thread_position().x
    return blocks[sh.number // BLOCK] * BLOCK + IVec2(sh.number % BLOCK, 0)


@function
def nearest_in_row(
    sh: Shader, covered: Buffer[UInt], size: IVec2, texel: IVec2, margin: Int
) -> Int:
    """The step along the row to its nearest covered texel, or one that is beyond the margin."""
    sh.words, sh.step = (size.x + WORD - 1) // WORD, var(margin + 1)
    sh.last_word = min((texel.x + margin) // WORD, sh.words - 1)
    for word in counting(sh, "word", max(texel.x - margin, 0) // WORD, sh.last_word):
        sh.bits, sh.place = covered[texel.y * sh.words + word], texel.x - word * WORD
        sh.own = nearest_bit(sh.bits, sh.place) - sh.place
        sh.step = select((sh.bits != 0) & (abs(sh.own) < abs(sh.step)), sh.own, sh.step)
    return Int(select((texel.y >= 0) & (texel.y < size.y), sh.step, margin + 1))


@KernelSource
def link_near(
    sh: Shader,
    blocks: Buffer[IVec2],
    covered: Buffer[UInt],
    size: IVec2,
    margin: Int,
    keys: Output[UInt],
) -> None:
    """Searches rows outwards from a column's middle, until none can hold anything nearer.

    A rank is a squared distance, and then what settles a tie: the nearer row, and the upper one.
    """
    sh.foot = listed_column(blocks)
    sh.beyond = margin * margin + 1 << _TIE_BITS
    ranks, sources = ([f"{name}_{row}" for row in range(BLOCK)] for name in ("rank", "source"))
    for rank, source in zip(ranks, sources, strict=True):
        setattr(sh, rank, var(sh.beyond))
        setattr(sh, source, var(0))
    sh.turn = var(0)
    with sh.while_(lambda: True):
        sh.row = BLOCK // 2 + select(sh.turn % 2 == 0, sh.turn // 2, -1 - sh.turn // 2)
        sh.step = nearest_in_row(covered, size, sh.foot + IVec2(0, sh.row), margin)
        sh.found = (sh.foot.y + sh.row) * size.x + sh.foot.x + sh.step
        for row, (rank, source) in enumerate(zip(ranks, sources, strict=True)):
            sh.rise = sh.row - row
            sh.own = (sh.step**2 + sh.rise**2 << _TIE_BITS) + 2 * abs(sh.rise) - Int(sh.rise > 0)
            setattr(sh, source, select(sh.own < getattr(sh, rank), sh.found, getattr(sh, source)))
            setattr(sh, rank, min(sh.own, getattr(sh, rank)))
        sh.turn += 1
        sh.gap = max(sh.turn // 2 - (BLOCK // 2 - 1), 0)
        with sh.if_(sh.gap**2 << _TIE_BITS > max([getattr(sh, rank) for rank in ranks])):
            sh.break_()
    for row, (rank, source) in enumerate(zip(ranks, sources, strict=True)):
        is_margin = (getattr(sh, rank) > 0) & (getattr(sh, rank) < sh.beyond)
        with sh.if_(is_margin & all(sh.foot + IVec2(0, row) < size)):
            keys[(sh.foot.y + row) * size.x + sh.foot.x] = UInt(getattr(sh, source) + 1)


@KernelSource
def fill(
    sh: Shader,
    blocks: Buffer[IVec2],
    keys: Buffer[UInt],
    seeds: Image[IVec2],
    size: IVec2,
    maps: tuple[Any, ...],
) -> None:
    """Copies into the empty texels of each map, given as its name and its annotation.

    A column's texels mostly copy the same one, which is then read once.
    """
    sh.foot = listed_column(blocks)
    sh.seed, sh.held = seeds[sh.foot // BLOCK], var(IVec2(NOWHERE))
    images = {f"copy_{number}": bind(*each) for number, each in enumerate(maps)}
    for name, image in images.items():
        setattr(sh, name, var(image._kind))
    for row in counting(sh, "row", 0, BLOCK - 1):
        sh.texel = sh.foot + IVec2(0, row)
        sh.key = keys[sh.texel.y * size.x + sh.texel.x]
        with sh.if_(all(sh.texel < size) & ~is_covered(sh.key)):
            sh.source = select(sh.key == 0, sh.seed, texel_numbered(Int(sh.key - 1), size.x))
            with sh.if_(any(sh.source != sh.held)):
                sh.held = sh.source
                for name, image in images.items():
                    setattr(sh, name, image[sh.source])
            for name, image in images.items():
                image[sh.texel] = getattr(sh, name)


@function
def texel_numbered(sh: Shader, number: Int, width: Int) -> IVec2:
    """Floats divide much faster than integers, and miss the row by one at most."""
    sh.guess = Int(Float(number) / Float(width))
    sh.rest = number - sh.guess * width
    sh.row = sh.guess + Int(sh.rest >= width) - Int(sh.rest < 0)
    return IVec2(number - sh.row * width, sh.row)
