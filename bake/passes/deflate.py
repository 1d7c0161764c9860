"""A map's rows as a PNG holds them: filtered, and in the tokens of files/deflate_codes.py.

A thread takes a stretch of one row, as long as the longest match. Rows count from the top.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ...edsl.calls.intrinsics import all, min, select
from ...edsl.calls.kernel import KernelSource
from ...edsl.calls.shader import Shader, var
from ...edsl.calls.threads import thread_position
from ...edsl.tracer.inputs import bind, uniform
from ...edsl.types.basic_types import Int, IVec4, UInt, Vec4
from ...edsl.types.buffers import Atomic, Buffer, Output
from ...edsl.types.images import Image
from ...edsl.types.packing import Unorm8
from ...files.deflate_codes import END, LONGEST_MATCH, SIZE_SHIFT, TOKENS
from ...files.png import ADLER_BASE, PAETH, SUB

COUNT_COPIES = 32  # so that threads seldom wait for the same counter
ROW_SUMS = 3  # its bits, the sum of its bytes, and that of each times its place


def _start(sh: Shader, row_step: Any = 1) -> None:
    sh.channels = uniform("channels", Int)
    sh.length = LONGEST_MATCH // sh.channels
    sh.stretches = (bind("image", Image[Unorm8[Vec4]]).width + sh.length - 1) // sh.length
    sh.number = thread_position().x
    sh.row, sh.stretch = sh.number // sh.stretches * row_step, sh.number % sh.stretches


def _paeth(sh: Shader, left: Any, above: Any, corner: Any) -> Any:
    sh.to_left, sh.to_above = abs(above - corner), abs(left - corner)
    sh.to_corner = abs(left + above - 2 * corner)
    other = select(sh.to_above <= sh.to_corner, above, corner)
    return select(sh.to_left <= min(sh.to_above, sh.to_corner), left, other)


def _walk(
    sh: Shader, emit: Callable[[Any], None], see: Callable[[Any, Any], None] | None = None
) -> None:
    """`emit` gets each token. `see` gets each texel's filtered bytes, and their place in the row.

    The first row does without the one above it, which another band makes.
    """
    image = bind("image", Image[Unorm8[Vec4]])
    sh.y, sh.first = uniform("top", Int) - sh.row, sh.stretch * sh.length
    sh.last = min(sh.first + sh.length, image.width) - 1
    sh.mask = IVec4(255, 255, 255, select(sh.channels == 4, 255, 0))

    def levels(x: Any, rise: int) -> Any:
        is_inside = (x >= 0) & (sh.row >= rise)
        return select(is_inside, IVec4(image[x, sh.y + rise] * 255 + 0.5), 0)

    sh.kind = select(sh.row == 0, SUB, PAETH)
    with sh.if_(sh.first == 0):
        emit(sh.kind)
        if see:
            see(IVec4(sh.kind, 0, 0, 0), 0)
    sh.left, sh.corner = var(levels(sh.first - 2, 0)), var(levels(sh.first - 2, 1))
    sh.before, sh.run = var(IVec4(0)), var(0)
    # The texel before the stretch is filtered too, so that a run can go on from it.
    with sh.for_(sh.first - 1, sh.last + 1) as x:
        sh.here, sh.above = levels(x, 0), levels(x, 1)
        sh.filtered = (sh.here - _paeth(sh, sh.left, sh.above, sh.corner)) & sh.mask
        with sh.if_(x >= sh.first):
            sh.repeats = all(sh.filtered == sh.before) & (x > 0)
            sh.run += Int(sh.repeats)
            with sh.if_((sh.run > 0) & (~sh.repeats | (x == sh.last))):
                emit(END + sh.run)
                sh.run = 0
            with sh.if_(~sh.repeats):
                for byte in sh.filtered.xyz:
                    emit(byte)
                with sh.if_(sh.channels == 4):
                    emit(sh.filtered.w)
            if see:
                see(sh.filtered, 1 + x * sh.channels)
        sh.left, sh.corner, sh.before = sh.here, sh.above, sh.filtered


@KernelSource
def count_tokens(sh: Shader, row_step: Int, counts: Atomic[UInt]) -> None:
    _start(sh, row_step)
    sh.copy = sh.number % COUNT_COPIES * TOKENS
    _walk(sh, lambda token: counts.add(sh.copy + token, 1))


@KernelSource
def measure_rows(sh: Shader, code: Buffer[UInt], sizes: Output[UInt], rows: Atomic[UInt]) -> None:
    """`sizes` gets the bits of each stretch, and `rows` the ROW_SUMS of each row."""
    _start(sh)
    sh.size, sh.total, sh.moment = var(UInt(0)), var(UInt(0)), var(UInt(0))
    sh.origin = sh.stretch * sh.length * sh.channels

    def emit(token: Any) -> None:
        sh.size += code[token] >> SIZE_SHIFT

    def see(values: Any, place: Any) -> None:
        sh.texel_total = sum(values)
        sh.total += UInt(sh.texel_total)
        sh.moment += UInt(sh.texel_total * (place - sh.origin) + sum(values * (0, 1, 2, 3)))

    _walk(sh, emit, see)
    sizes[sh.number] = sh.size
    sh.shifted = sh.total % ADLER_BASE * UInt(sh.origin % ADLER_BASE) % ADLER_BASE
    for place, value in enumerate((sh.size, sh.total, (sh.moment + sh.shifted) % ADLER_BASE)):
        rows.add(sh.row * ROW_SUMS + place, value)


@KernelSource
def pack_rows(
    sh: Shader, code: Buffer[UInt], sizes: Buffer[UInt], starts: Buffer[UInt], words: Atomic[UInt]
) -> None:
    """`starts` has the first bit of each row. `words` must be zeros."""
    _start(sh)
    sh.position = var(starts[sh.row])
    with sh.for_(sh.number - sh.stretch, sh.number) as earlier:
        sh.position += sizes[earlier]
    sh.word, sh.used, sh.pending = var(Int(sh.position >> 5)), var(sh.position & 31), var(UInt(0))
    sh.bits, sh.size = var(UInt), var(UInt)

    def emit(token: Any) -> None:
        sh.bits = code[token]
        sh.size = sh.bits >> SIZE_SHIFT
        sh.bits &= 2**SIZE_SHIFT - 1
        sh.pending |= sh.bits << sh.used
        sh.used += sh.size
        with sh.if_(sh.used >= 32):
            words.or_(sh.word, sh.pending)
            sh.word += 1
            sh.used -= 32
            sh.pending = sh.bits >> (sh.size - sh.used)

    _walk(sh, emit)
    words.or_(sh.word, sh.pending)
