"""Hair and points as rings, in as much detail as a number of triangles allows.

What does not fit is thinned out, most where it is buried among the others. What is left there is
widened, so that it hides as much as all did.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .thinning import thin_out
from .topology import Array, ranges, unit
from .tubes import Rings, mean_width, strips

_STEPS = 4  # the most segments of a ribbon between two points
_TUBES = ((12, 8), (8, 4), (6, 2), (4, 2), (3, 1))  # sides, and the most steps that go with them
_SLENDER = 100  # radii in a strand's length, beyond which its outline is not seen
_BALLS = (24, 16, 12, 8, 6, 4)  # sides
_TURN = 0.08  # radians, for a segment of a tube
_PROBES = 8  # places on each strand where its exposure is measured
_STRAYING = 0.001  # of a strand's length: how far a segment may always lie from it


@dataclass(frozen=True, eq=False)
class Strands:
    """Curves that run smoothly through their points. Without `counts`, each point is a ball."""

    points: Array
    radii: Array
    counts: Array | None = None  # for each strand, its number of points, 2 or more
    stands_for: float = 1.0  # how many strands of the source each one does
    is_straight: bool = False  # between its points

    @cached_property
    def sizes(self) -> Array:
        return np.ones(len(self.points), int) if self.counts is None else self.counts

    @cached_property
    def starts(self) -> Array:
        return np.asarray(np.cumsum(self.sizes) - self.sizes)

    @cached_property
    def distances(self) -> Array:
        """For each point, the way from its root."""
        steps = np.linalg.norm(np.diff(self.points, axis=0, prepend=self.points[:1]), axis=1)
        total = np.cumsum(steps, dtype=np.float64)
        return np.asarray(total - np.repeat(total[self.starts], self.sizes))

    @cached_property
    def lengths(self) -> Array:
        return np.asarray(self.distances[self.starts + self.sizes - 1])

    @cached_property
    def intercepts(self) -> Array:
        """For each point, its share of the way to the tip."""
        return np.asarray(self.distances / np.repeat(self.lengths, self.sizes).clip(1e-30))

    @cached_property
    def mean_radii(self) -> Array:
        return np.asarray(np.add.reduceat(self.radii, self.starts) / self.sizes)

    @cached_property
    def bends(self) -> Array:
        """For each point, the angle that its strand turns by on the way there from the last."""
        ways = unit(np.diff(self.points, axis=0, append=self.points[-1:]))
        angles = np.arccos(np.einsum("ij,ij->i", ways, np.roll(ways, 1, axis=0)).clip(-1, 1))
        angles[self.starts] = angles[self.starts + self.sizes - 1] = 0
        angles = (angles + np.roll(angles, 1)) / 2
        angles[self.starts] = 0
        return np.asarray(angles)

    @cached_property
    def needs(self) -> Array:
        """For each point, how many segments should lead there from the last.

        A chord strays from an arc by its length times its angle over 8.
        """
        steps = np.diff(self.distances, prepend=0).clip(0)
        allowed = np.maximum(self.mean_radii, self.lengths * _STRAYING).clip(1e-30)
        return np.asarray(np.sqrt(steps * (self.bends + 1e-4) / np.repeat(8 * allowed, self.sizes)))


class Fitted(NamedTuple):
    """Rings, and where on their strands they lie."""

    rings: Rings
    strand: Array  # for each ring
    place: Array  # for each ring: the number of a point, and a fraction of the way to the next


def share_budget(wanted: Sequence[int], budget: int) -> list[int]:
    """Each gets an equal share, and what the modest leave goes to the others."""
    shares = [0] * len(wanted)
    for rank, index in enumerate(np.argsort(wanted, kind="stable").tolist()):
        shares[index] = min(wanted[index], budget // (len(wanted) - rank))
        budget -= shares[index]
    return shares


def most_triangles(strands: Strands) -> int:
    """What `fit_rings` takes when nothing limits it."""
    if strands.counts is None:
        return len(strands.points) * _ball_triangles(_BALLS[0])
    sides, steps = _tube_choices(strands)[0]
    return int(_tube_segments(strands, steps).sum()) * 2 * sides


def fit_rings(strands: Strands, budget: int) -> Fitted:
    """Tubes if all strands can be, or else ribbons. Neighbours in space are neighbours in order."""
    order = _spatial_order(strands.points[strands.starts])
    if strands.counts is None:
        return _balls(strands, order, budget)
    for sides, steps in _tube_choices(strands):
        segments = _tube_segments(strands, steps)
        if strands.stands_for == 1 and segments.sum() * 2 * sides <= budget:
            return _along(strands, order, segments[order], sides, np.ones(len(order)))
    segments = _segments(strands)[order]
    chosen, widening = _thinned(strands, order, 2 * segments, budget)
    segments = segments[chosen].clip(1, max(budget // 2, 1))
    return _along(strands, order[chosen], segments, 2, widening * strands.stands_for)


def between(values: Array, place: Array) -> Array:
    """Rows of values for each point, at places between the points."""
    lower = place.astype(int)
    fraction = (place - lower)[:, None]
    upper = np.minimum(lower + 1, len(values) - 1)
    return np.asarray(values[lower] * (1 - fraction) + values[upper] * fraction)


def _tube_choices(strands: Strands) -> Sequence[tuple[int, int]]:
    is_slender = strands.lengths.sum() > _SLENDER * strands.mean_radii.sum()
    return _TUBES[2:] if is_slender else _TUBES


def _segments(strands: Strands) -> Array:
    """Those of each ribbon."""
    needed = np.ceil(np.add.reduceat(strands.needs, strands.starts))
    # One segment would lose the shape of a strand's taper.
    return np.asarray(np.minimum(needed.clip(2), (strands.sizes - 1) * _STEPS).astype(int))


def _tube_segments(strands: Strands, most_steps: int) -> Array:
    """Every point gets a ring, so that radii and attributes are kept."""
    spans = strands.sizes - 1
    # A bulge is a bend of the outline.
    ends = strands.radii[strands.starts] + strands.radii[strands.starts + spans]
    bulges = 8 * np.abs(strands.mean_radii - ends / 2) / strands.lengths.clip(1e-30)
    turns = np.add.reduceat(strands.bends, strands.starts) + bulges
    steps = np.ceil(turns / spans / _TURN).clip(1, 1 if strands.is_straight else most_steps)
    return np.asarray(spans * steps.astype(int))


def _along(strands: Strands, kept: Array, segments: Array, sides: int, widening: Array) -> Fitted:
    counts = segments + 1
    strand = np.repeat(kept, counts)
    first, spans = strands.starts[strand], strands.sizes[strand] - 1
    way = ranges(np.zeros_like(counts), counts) * spans / np.repeat(segments, counts)
    if sides == 2:  # Ribbons have few rings, which go where they bend.
        needs = np.cumsum(strands.needs + 1e-6)
        wanted = needs[first] + (needs[first + spans] - needs[first]) * way / spans
        way = (np.interp(wanted, needs, np.arange(len(needs))) - first).clip(0, spans)
    span = np.minimum(way.astype(int), spans - 1)
    t = (way - span)[:, None]
    shape = np.column_stack([strands.points, strands.radii])
    a, b, c, d = (shape[first + (span + k).clip(0, spans)] for k in (-1, 0, 1, 2))
    if strands.is_straight:
        found = b + (c - b) * t
    else:  # Catmull-Rom
        cubic = (2 * a - 5 * b + 4 * c - d) + t * (3 * (b - c) + d - a)
        found = b + t / 2 * (c - a + t * cubic)
    centres, radii = found[:, :3], found[:, 3].clip(0)
    index, ends = np.arange(len(way)), np.cumsum(counts) - 1
    before, after = index - 1, index + 1
    before[ends - segments], after[ends] = ends - segments, ends
    radii[ends] = strands.radii[(first + spans)[ends]]  # so that a closed tip is one vertex
    place = first + way
    along = between(strands.intercepts[:, None], place)[:, 0]
    axes = unit(centres[after] - centres[before])
    radii = radii * np.repeat(widening, counts) / mean_width(sides)
    return Fitted(Rings(centres, axes, radii, along, counts, sides), strand, place)


def _ball_triangles(sides: int) -> int:
    return 2 * strips(sides) * (sides // 2 - 1)


def _balls(strands: Strands, order: Array, budget: int) -> Fitted:
    fitting = (sides for sides in _BALLS if _ball_triangles(sides) * len(order) <= budget)
    sides = next(fitting, _BALLS[-1])
    chosen, growth = _thinned(strands, order, np.full(len(order), _ball_triangles(sides)), budget)
    kept, count = order[chosen], sides // 2 + 1
    along = np.linspace(0, 1, count)
    height, girth = -np.cos(along * math.pi), np.sin(along * math.pi).round(9)
    # A convex body hides a quarter of its area on average, so the facets get the sphere's.
    slant = np.hypot(np.diff(height), np.diff(girth) * math.cos(math.pi / sides))
    area = math.pi * mean_width(sides) * float(((girth[1:] + girth[:-1]) * slant).sum())
    point = np.repeat(kept, count)
    radii = strands.radii[point] * np.sqrt(np.repeat(growth, count) * 4 * math.pi / area)
    axes = np.tile([0.0, 0.0, 1.0], (len(point), 1))
    rings = Rings(
        centres=strands.points[point] + axes * (radii * np.tile(height, len(kept)))[:, None],
        axes=axes,
        radii=radii * np.tile(girth, len(kept)),
        along=np.tile(along, len(kept)),
        counts=np.full(len(kept), count),
        sides=sides,
    )
    return Fitted(rings, point, point.astype(np.float64))


def _thinned(strands: Strands, order: Array, costs: Array, budget: int) -> tuple[Array, Array]:
    """The places in `order` of those that stay, and for how many each of them stands."""
    if costs.sum() <= budget:
        return np.arange(len(order)), np.ones(len(order))
    points, radii = strands.points, strands.radii[:, None]
    if strands.counts is None:
        return thin_out(points[order, None], math.pi * radii[order] ** 2, costs, budget)
    ways = (np.arange(_PROBES) + np.random.default_rng(0).random((len(order), 1))) / _PROBES
    places = (strands.starts[order, None] + ways * (strands.sizes[order, None] - 1)).ravel()
    # From all around, a strand hides pi / 4 of its length times its width.
    widths = between(radii, places).reshape(ways.shape) * (math.pi / 2 * strands.stands_for)
    areas = widths * strands.lengths[order, None] / _PROBES
    return thin_out(between(points, places).reshape(*ways.shape, 3), areas, costs, budget)


def _spatial_order(points: Array) -> Array:
    """Along a Morton curve."""
    extent = max(float(np.ptp(points, axis=0).max()), 1e-30)
    cells = ((points - points.min(axis=0)) / extent * 1023).astype(np.int64)
    codes = sum((cells >> bit & 1) @ (np.array([1, 2, 4]) << 3 * bit) for bit in range(10))
    return np.argsort(codes, kind="stable")
