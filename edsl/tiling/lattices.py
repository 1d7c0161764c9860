"""Fitting a tile to a lattice of unit cells, of up to four dimensions and at any angle.

`a` and `b` are how a point changes over one tile along u and along v.
"""

from __future__ import annotations

from typing import Any

from ..calls.functions import function
from ..calls.intrinsics import any, dot, exp2, floor, length, log2, max, select, sign
from ..calls.shader import Shader
from ..types.basic_types import Float, Vec2, Vec4
from ..types.structs import Struct

NO_DRIFT = 1e-3  # Less is what rounding leaves of drifts that cancel.
SLIGHT = 0.25  # A texture that changes by less of a cell is better held still than stretched.
_UP = 0.501  # not a half, at which round numbers would be at the mercy of the last bit
_BORDER = 0.381966  # of the cell numbers that stand for all: as far from any fraction as can be
_KEY_BITS = 12  # of a hashed Float, within a tile


class Repeat(Struct):
    """Two steps that lead from a cell to one that is the same, and their duals."""

    __slots__ = ()
    a: Vec4
    b: Vec4
    a_dual: Vec4
    b_dual: Vec4

    def wrap(self, axes: list[Any]) -> list[Any]:
        """The same Floats for all cells that are the same. An axis may be a vector of cells."""
        return list(_wrapped(self, *axes, *[None] * (4 - len(axes))))


@function
def _wrapped(sh: Shader, repeat: Repeat, x: Any, y: Any, z: Any, w: Any) -> Any:
    axes = [axis for axis in (x, y, z, w) if axis is not None]
    sh.u, sh.v = (
        floor(sum(axis * dual[i] for i, axis in enumerate(axes)) + _BORDER)
        for dual in (repeat.a_dual, repeat.b_dual)
    )
    return tuple(axis - sh.u * repeat.a[i] - sh.v * repeat.b[i] for i, axis in enumerate(axes))


class Fit(Struct):
    """A point that has been moved, and its whole steps."""

    __slots__ = ()
    point: Vec4
    a: Vec4
    b: Vec4
    slide: Vec4  # the part of the move that followed from the place on the tile
    a_gain: Vec4  # and how the rest has changed each step
    b_gain: Vec4
    a_dual: Vec4
    b_dual: Vec4


@function
def whole(sh: Shader, step: Any, least: float) -> Any:
    """The nearest whole step, which is zero only for one under `least`."""
    sh.size = max(abs(step))
    sh.rounded = sign(step) * floor(abs(step) * max(1, 0.5 / sh.size) + _UP)
    return select(sh.size < least, type(step)(), sh.rounded)


def _rejection(step: Any, other: Any) -> Any:
    return step - other * (dot(step, other) / dot(other, other))


@function
def duals(sh: Shader, a: Vec4, b: Vec4) -> Any:
    """Products with them tell how many times each step is in a vector."""
    sh.across = _rejection(b, a)
    sh.b_dual = select(
        length(sh.across) > 1e-5 * length(b), sh.across / dot(sh.across, sh.across), Vec4()
    )
    return (a - sh.b_dual * dot(a, b)) / dot(a, a), sh.b_dual


@function
def repeat_of(sh: Shader, a: Vec4, b: Vec4) -> Repeat:
    """With short steps, by Gauss's reduction, since the duals of others are not precise."""
    sh.first, sh.second = (select(max(abs(each)) < NO_DRIFT, Vec4(), each) for each in (a, b))
    for _ in range(3):
        sh.times = floor(dot(sh.first, sh.second) / dot(sh.first, sh.first) + _UP)
        sh.first, sh.second = sh.second - sh.first * sh.times, sh.first
    return Repeat(sh.first, sh.second, *duals(sh.first, sh.second))


@function
def whole_steps(sh: Shader, a: Vec4, b: Vec4, least: float) -> Any:
    """The two whole steps, and whether they lie along one line."""
    sh.a, sh.b = whole(a, least), whole(b, least)
    sh.is_a = length(a) >= length(b)
    sh.long, sh.short = select(sh.is_a, a, b), select(sh.is_a, b, a)
    sh.is_flat = length(_rejection(sh.short, sh.long)) < 0.05 * length(sh.short)
    sh.is_flat &= length(_rejection(sh.short, sh.long)) < SLIGHT
    sh.is_flat |= length(_rejection(sh.b, sh.a)) <= 1e-5 * length(sh.b)
    sh.in_line = sh.is_flat & any(sh.a != 0) & any(sh.b != 0)
    # Along one line, a texture repeats after their common divisor. A simple ratio keeps that long.
    sh.ratio = floor(2 * dot(sh.short, sh.long) / dot(sh.long, sh.long) + _UP) / 2
    sh.parts = select(abs(sh.ratio) == 0.5, 2.0, 1.0)
    sh.fitted = whole(sh.long / sh.parts, least / 2) * sh.parts
    return (
        select(sh.in_line, sh.fitted * select(sh.is_a, 1.0, sh.ratio), sh.a),
        select(sh.in_line, sh.fitted * select(sh.is_a, sh.ratio, 1.0), sh.b),
        sh.in_line,
    )


@function
def fit_point(
    sh: Shader, p: Vec4, a: Vec4, b: Vec4, place: Any, least: float, stretches: bool
) -> Fit:
    """Slide the point by its `place` on the tile, which leaves a warp as strong as it was.

    With `stretches`, scale it instead where that can be done, which can be undone exactly.
    """
    sh.a, sh.b = (select(max(abs(each)) < NO_DRIFT, Vec4(), each) for each in (a, b))
    sh.whole_a, sh.whole_b, sh.in_line = whole_steps(sh.a, sh.b, least)
    sh.place = Vec2(*(dot(p, dual) for dual in duals(sh.a, sh.b))) if place is None else place
    sh.slid_a, sh.slid_b = (
        select(any(fitted != 0) & ~sh.in_line, own, fitted) if stretches else fitted
        for own, fitted in ((sh.a, sh.whole_a), (sh.b, sh.whole_b))
    )
    sh.slide = (sh.slid_a - sh.a) * sh.place.x + (sh.slid_b - sh.b) * sh.place.y
    sh.point = p + sh.slide
    sh.a_gain, sh.b_gain = sh.whole_a - sh.slid_a, sh.whole_b - sh.slid_b
    sh.a_dual, sh.b_dual = duals(sh.slid_a, sh.slid_b) if stretches else (Vec4(), Vec4())
    if stretches:
        sh.point += sh.a_gain * dot(sh.a_dual, sh.point) + sh.b_gain * dot(sh.b_dual, sh.point)
    gains = sh.a_gain, sh.b_gain
    return Fit(sh.point, sh.whole_a, sh.whole_b, sh.slide, *gains, sh.a_dual, sh.b_dual)


@function
def unfit(sh: Shader, fit: Fit, p: Vec4) -> Vec4:
    """A point near the fitted one, in the space from which that came."""
    sh.first = Vec2(1 + dot(fit.a_dual, fit.a_gain), dot(fit.a_dual, fit.b_gain))
    sh.second = Vec2(dot(fit.b_dual, fit.a_gain), 1 + dot(fit.b_dual, fit.b_gain))
    sh.u, sh.v = dot(fit.a_dual, p), dot(fit.b_dual, p)
    sh.area = sh.first.x * sh.second.y - sh.first.y * sh.second.x
    sh.times = Vec2(sh.u * sh.second.y - sh.v * sh.first.y, sh.v * sh.first.x - sh.u * sh.second.x)
    return Vec4(p - (fit.a_gain * sh.times.x + fit.b_gain * sh.times.y) / sh.area - fit.slide)


@function
def fit_number(sh: Shader, x: Float, amount: Vec2, place: Any, stretches: bool) -> Any:
    """The number, changed so that it drifts by whole amounts, and those amounts."""
    sh.counts = whole(amount, SLIGHT)
    sh.factor = dot(sh.counts, amount) / dot(amount, amount)
    if place is None:
        return x * select(max(abs(amount)) < NO_DRIFT, 1.0, sh.factor), sh.counts
    sh.factor = select(any(sh.counts != 0), sh.factor, 1.0) if stretches else 1.0
    return x * sh.factor + dot(sh.counts - amount * sh.factor, place), sh.counts


@function
def coarsened(sh: Shader, key: Float, wrapped: Float, amount: Vec2, span: Float) -> Float:
    """A wrapped key without the last bits, in which it differs from tile to tile."""
    sh.is_still = max(abs(amount)) < NO_DRIFT
    sh.unit = exp2(floor(log2(span) + 0.01) - _KEY_BITS)
    return Float(select(sh.is_still, key, floor(wrapped / sh.unit + _UP) * sh.unit))
