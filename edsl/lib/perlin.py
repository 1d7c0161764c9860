"""One octave of Perlin's gradient noise, in one to four dimensions."""

from __future__ import annotations

from itertools import product
from typing import Any

from ..basic_types import Float, UInt
from ..body import active
from ..functions import function
from ..intrinsics import bits_to_float, float_to_bits, floor, select, trunc
from ..numeric import Numeric
from ..shader import Shader
from .hashes import lookup3
from .lattice import converted, fitted, joined, parts, wrapped

_AMPLITUDES = {1: 0.25, 2: 0.6616, 3: 0.982, 4: 0.8344}  # bring the noise to about -1..1
_SIGN_BIT = 0x80000000
_REPEAT = 100_000.0  # beyond this, floats are too coarse for a smooth noise
_PER_REPEAT = 1.00000007e-5  # rounded up, so that whole repeats leave no rest
_ALL_WHOLE = 1_000_000.0  # beyond this, most floats lie on the lattice, where the noise is 0


def _flipped(sh: Shader, term: Any, bits: UInt, place: int) -> Any:
    """The term, negated if the bit at this place is set."""
    sh.term = term
    if active().target.name == "osl":  # where a float's bits have to be computed
        return select((bits & (1 << place)) == 0, sh.term, -sh.term)
    return bits_to_float(float_to_bits(sh.term) ^ ((bits << (31 - place)) & _SIGN_BIT))


@function
def slope(sh: Shader, bits: UInt, offset: Numeric) -> Float:
    """The height at `offset` from a corner whose gradient the hash's low bits choose."""
    axes = parts(offset)
    if len(axes) == 1:
        terms = {3: Float((bits & 7) + 1) * offset}
    elif len(axes) == 2:
        (x, y), along_x = axes, (bits & 4) == 0
        terms = {0: select(along_x, x, y), 1: select(along_x, y, x) * 2}
    elif len(axes) == 3:
        x, y, z = axes
        second = select((bits & 12) == 0, y, select((bits & 13) == 12, x, z))
        terms = {0: select((bits & 8) == 0, x, y), 1: second}
    else:
        left_out = bits & 24
        terms = {i: select(left_out < 24 - 8 * i, axes[i], axes[i + 1]) for i in range(3)}
    return Float(sum(_flipped(sh, term, bits, place) for place, term in terms.items()))


@function
def perlin(sh: Shader, point: Numeric, period: Any = None) -> Float:
    """From about -1 to 1. With a `period` it repeats after that distance on each axis."""
    cells = None
    if period is None:
        sh.rest = point - trunc(point * _PER_REPEAT) * _REPEAT
        sh.p = select(abs(point) >= _ALL_WHOLE, sh.rest + 0.5, sh.rest)
    else:
        sh.cells, sh.stretch = fitted(period)
        sh.p, cells = point * sh.stretch, sh.cells
    sh.corner = floor(sh.p)
    sh.cell = converted(sh.corner, "i32")
    sh.low, sh.high = wrapped(sh.cell, cells), wrapped(sh.cell + 1, cells)
    sh.f = sh.p - sh.corner
    sh.g = sh.f - 1
    sh.fade = sh.f * sh.f * (sh.f * (sh.f * (sh.f * 6 - 15) + 10))
    cell_ends, offset_ends = (parts(sh.low), parts(sh.high)), (parts(sh.f), parts(sh.g))
    heights = []
    for corner in product((0, 1), repeat=point._size):
        cell = joined([cell_ends[end][axis] for axis, end in enumerate(corner)], "i32")
        offset = joined([offset_ends[end][axis] for axis, end in enumerate(corner)])
        heights.append(slope(lookup3(cell), offset))
    for weight in reversed(parts(sh.fade)):
        heights = [a + (b - a) * weight for a, b in zip(heights[::2], heights[1::2], strict=True)]
    result: Float = heights[0] * _AMPLITUDES[point._size]
    return result
