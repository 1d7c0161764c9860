"""One octave of Perlin's gradient noise, in one to four dimensions."""

from __future__ import annotations

from itertools import product
from typing import Any

from ..calls.bits import bits_to_float, float_to_bits
from ..calls.functions import function
from ..calls.intrinsics import floor, select, trunc
from ..calls.shader import Shader, var
from ..derivatives.tangents import Tangents
from ..targets import cuda_warp
from ..tiling import fitting
from ..tiling.lattices import Repeat
from ..tracer.body import active
from ..types.arrays import Array
from ..types.basic_types import Float, IVec3, UInt
from ..types.numeric import Numeric
from .hashes import lookup3, stir_words
from .lattice import converted, fitted, joined, parts, wrapped

_AMPLITUDES = {1: 0.25, 2: 0.6616, 3: 0.982, 4: 0.8344}  # bring the noise to about -1..1
_SIGN_BIT = 0x80000000
_REPEAT = 100_000.0  # beyond this, floats are too coarse for a smooth noise
_PER_REPEAT = 1.00000007e-5  # rounded up, so that whole repeats leave no rest
_ALL_WHOLE = 1_000_000.0  # beyond this, most floats lie on the lattice, where the noise is 0
# A whole number within 2 ** 22, added to this float, adds as much to its bits.
_WHOLE, _WHOLE_BITS = 1.5 * 2**23, 0x4B400000

# The sixteen gradients of 3D noise, an axis to a row.
_GRADIENTS = "+-+-+-+-0000+0-0", "++--0000+-+-+-+-", "0000++--++--0+0-"
# Two bits for each: as the top of a float, they read 2, -2 or 0.
_GRADIENT_WORDS = [
    sum({"0": 0, "+": 1, "-": 3}[sign] << (30 - 2 * place) for place, sign in enumerate(row))
    for row in _GRADIENTS
]


def _has_float_bits() -> bool:
    """OSL has to compute them."""
    return active().target.name != "osl"


def _flipped(sh: Shader, term: Any, bits: Any, place: int) -> Any:
    """The term, negated if the bit at this place is set."""
    sh.term = term
    if not _has_float_bits() or isinstance(active().follower, Tangents):  # Bits have no slope.
        return select((bits & (1 << place)) == 0, sh.term, -sh.term)
    return bits_to_float(float_to_bits(sh.term) ^ ((bits << (31 - place)) & _SIGN_BIT))


def _named(sh: Shader, height: Any) -> Any:
    sh.height = height
    return sh.height


def _is_doubled(size: int) -> bool:
    return size == 3 and _has_float_bits()


@function
def slope(
    sh: Shader, bits: Numeric, x: Numeric, y: Any = None, z: Any = None, w: Any = None
) -> Any:
    """The height at an offset from a corner whose gradient the hash's low bits choose."""
    axes = [axis for axis in (x, y, z, w) if axis is not None]
    if _is_doubled(len(axes)):
        sh.place = bits + bits
        kind: Any = type(bits)
        tops = (kind(word) << sh.place & 0xC0000000 for word in _GRADIENT_WORDS)
        return sum(bits_to_float(top) * axis for top, axis in zip(tops, axes, strict=True))
    if len(axes) == 1:
        terms = {3: converted((bits & 7) + 1, "f32") * x}
    elif len(axes) == 2:
        along_x = (bits & 4) == 0
        terms = {0: select(along_x, x, y), 1: select(along_x, y, x) * 2}
    elif len(axes) == 3:
        second = select((bits & 12) == 0, y, select((bits & 13) == 12, x, z))
        terms = {0: select((bits & 8) == 0, x, y), 1: second}
    else:
        left_out = bits & 24
        terms = {i: select(left_out < 24 - 8 * i, axes[i], axes[i + 1]) for i in range(3)}
    return sum(_flipped(sh, term, bits, place) for place, term in terms.items())


@function
def corner_hash(sh: Shader, x: Numeric, y: Any = None, z: Any = None, w: Any = None) -> Any:
    return stir_words(sh, [axis for axis in (x, y, z, w) if axis is not None], low_bits=True)


def _corners(low: Any, high: Any) -> list[tuple[Any, ...]]:
    """The coordinates of a cell's corners, with the last axis fastest.

    WGSL takes four corners at once, as vectors. A software driver then overlaps their hashes.
    """
    size, ends = low._size, (parts(low), parts(high))
    across = min(size, 2) if active().target.name in ("wgsl", "spirv") else 0
    lanes = list(product((0, 1), repeat=across))
    return [
        tuple(
            joined([ends[(first + lane)[axis]][axis] for lane in lanes], low._storage)
            for axis in range(size)
        )
        for first in product((0, 1), repeat=size - across)
    ]


def _hashes(low: Any, high: Any) -> list[Any]:
    return [corner_hash(*axes) for axes in _corners(converted(low, "u32"), converted(high, "u32"))]


@function
def hashes_from_warp(sh: Shader, cell: IVec3) -> Any:
    """Where a warp lies in 2 x 2 x 2 cells, each of 27 threads hashes one of their corners."""
    sh.hashes = var(Array[UInt, 8])  # type: ignore[misc]
    lowest, is_near = cuda_warp.lowest_cell(cell)
    with sh.if_(is_near):
        sh.lane = UInt(cuda_warp.lane())
        sh.own = lookup3(lowest + IVec3(sh.lane // 9, sh.lane // 3 % 3, sh.lane % 3))
        x, y, z = cell - lowest
        sh.first = x * 9 + y * 3 + z
        for index, (x, y, z) in enumerate(product((0, 1), repeat=3)):
            sh.hashes[index] = cuda_warp.from_lane(sh.own, sh.first + (x * 9 + y * 3 + z))
    with sh.else_():
        for index, bits in enumerate(_hashes(cell, cell + 1)):
            sh.hashes[index] = bits
    return sh.hashes


@function
def perlin(sh: Shader, point: Numeric, period: Any = None) -> Float:
    """From about -1 to 1. With a `period` it repeats after that distance on each axis."""
    if on_tile := fitting.fit_noise(point):
        return perlin(on_tile.point, on_tile.repeat())
    size, cells = point._size, None
    if isinstance(period, Repeat):
        sh.p = point
    elif period is None:
        sh.rest = point - trunc(point * _PER_REPEAT) * _REPEAT
        sh.p = select(abs(point) >= _ALL_WHOLE, sh.rest + 0.5, sh.rest)
    else:
        sh.cells, sh.stretch = fitted(period)
        sh.p, cells = point * sh.stretch, sh.cells
    sh.corner = floor(sh.p)
    if period is None and _has_float_bits():  # A conversion would check its range.
        sh.cell = converted(float_to_bits(sh.corner + _WHOLE) - _WHOLE_BITS, "i32")
    else:
        sh.cell = converted(sh.corner, "i32")
    sh.f = sh.p - sh.corner
    sh.g = sh.f - 1
    sh.fade = sh.f * sh.f * (sh.f * (sh.f * (sh.f * 6 - 15) + 10))
    if size == 3 and period is None and active().target.name == "cuda":
        hashes = list(hashes_from_warp(sh.cell))
    elif isinstance(period, Repeat):  # Its steps may slant, so each corner wraps by itself.
        corners = (period.wrap(list(axes)) for axes in _corners(sh.corner, sh.corner + 1))
        words = ([converted(converted(x, "i32"), "u32") for x in axes] for axes in corners)
        hashes = [corner_hash(*axes) for axes in words]
    else:
        sh.low, sh.high = wrapped(sh.cell, cells), wrapped(sh.cell + 1, cells)
        hashes = _hashes(sh.low, sh.high)
    heights = [slope(bits, *axes) for bits, axes in zip(hashes, _corners(sh.f, sh.g), strict=True)]
    for weight in parts(sh.fade):
        heights = parts(heights[0]) if len(heights) == 1 else heights
        halves = zip(heights[: len(heights) // 2], heights[len(heights) // 2 :], strict=True)
        heights = [_named(sh, a + (b - a) * weight) for a, b in halves]
    return Float(heights[0] * (_AMPLITUDES[size] / (2 if _is_doubled(size) else 1)))
