"""One octave of Perlin's gradient noise, in one to four dimensions."""

from __future__ import annotations

from itertools import product
from typing import Any

from ..basic_types import Float, UInt
from ..functions import function
from ..intrinsics import floor, max, mix, select, trunc
from ..numeric import Numeric
from ..shader import Shader, var
from .hashes import lookup3
from .lattice import converted, fitted, joined, parts, wrapped

_AMPLITUDES = {1: 0.25, 2: 0.6616, 3: 0.982, 4: 0.8344}  # bring the noise to about -1..1
_REPEAT = 100_000.0  # beyond this, floats are too coarse for a smooth noise
_ALL_WHOLE = 1_000_000.0  # beyond this, most floats lie on the lattice, where the noise is 0


@function
def slope(sh: Shader, bits: UInt, offset: Numeric) -> Float:
    """The height at `offset` from a corner whose gradient the hash's low bits choose."""
    axes = parts(offset)
    if len(axes) == 1:
        terms = {8: Float((bits & 7) + 1) * offset}
    elif len(axes) == 2:
        (x, y), along_x = axes, (bits & 4) == 0
        terms = {1: select(along_x, x, y), 2: select(along_x, y, x) * 2}
    elif len(axes) == 3:
        x, y, z = axes
        second = select((bits & 12) == 0, y, select((bits & 13) == 12, x, z))
        terms = {1: select((bits & 8) == 0, x, y), 2: second}
    else:
        left_out = bits & 24
        terms = {1 << i: select(left_out < 24 - 8 * i, axes[i], axes[i + 1]) for i in range(3)}
    height: Float = sum(select((bits & sign) == 0, term, -term) for sign, term in terms.items())
    return height


@function
def perlin(sh: Shader, point: Numeric, period: Any = None) -> Float:
    """From about -1 to 1. With a `period` it repeats after that distance on each axis."""
    cells = None
    if period is None:
        sh.p = var(point)
        with sh.if_(max(parts(abs(point))) >= _REPEAT):
            sh.rest = point - trunc(point / _REPEAT) * _REPEAT
            # A compiler would add the half to the point itself, and lose it, if not for the floor.
            # Floats of that size are whole sixteenths.
            sh.p = select(abs(point) >= _ALL_WHOLE, floor(sh.rest * 16 + 8) / 16, sh.rest)
    else:
        sh.cells, sh.stretch = fitted(period)
        sh.p, cells = point * sh.stretch, sh.cells
    sh.corner = floor(sh.p)
    sh.cell = converted(sh.corner, "i32")
    sh.low, sh.high = wrapped(sh.cell, cells), wrapped(sh.cell + 1, cells)
    sh.f = sh.p - sh.corner
    sh.g = sh.f - 1
    sh.fade = sh.f * sh.f * (sh.f * (sh.f * (sh.f * 6 - 15) + 10))
    sides = zip(zip(parts(sh.low), parts(sh.f)), zip(parts(sh.high), parts(sh.g)))
    heights = []
    for corner in product(*sides):
        cell, offset = zip(*corner)
        heights.append(slope(lookup3(joined(cell, "i32")), joined(offset)))
    for weight in reversed(parts(sh.fade)):
        heights = [mix(a, b, weight) for a, b in zip(heights[::2], heights[1::2])]
    result: Float = heights[0] * _AMPLITUDES[point._size]
    return result
