"""One octave of Voronoi: searches among sites, one scattered in each cell of a grid."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

from ..calls.bits import float_to_bits
from ..calls.functions import function
from ..calls.intrinsics import all, any, floor, max, min, mix, saturate, select, sqrt
from ..calls.shader import Shader, var
from ..tiling import fitting
from ..types.basic_types import Color, Float, Int, IVec3, UInt, Vec3
from ..types.numeric import Numeric
from . import hashes
from .lattice import converted, counting, inner, joined, neighbours, parts, wrapped

_FAR = 3e38
_EIGHT_CELLS = 0b000011011_000011011  # as bits, from the lowest on
_SAME_SITE = 1e-4  # a squared distance, under which two sites have no edge between them


@dataclass(frozen=True)
class Style:
    """What is fixed while tracing."""

    metric: str
    uses_pcg: bool


def rank(gap: Any, metric: str, exponent: Any) -> Any:
    """A number that orders gaps as their lengths do, without the root."""
    if metric == "euclidean":
        return inner(gap, gap)
    sides = parts(abs(gap))
    if metric == "chebychev":
        return max(sides)
    return sum(sides if metric == "manhattan" else (side**exponent for side in sides))


def unranked(ranked: Any, metric: str, exponent: Any) -> Any:
    """The length that has this rank."""
    if metric == "euclidean":
        return sqrt(ranked)
    return ranked ** (1 / exponent) if metric == "minkowski" else ranked


@function
def site_in_cell(sh: Shader, cell: Numeric, cells: Any, uses_pcg: bool) -> Any:
    sh.key = wrapped(cell, cells)
    if uses_pcg:
        return hashes.pcg(sh.key)
    return joined(hashes.to_floats(converted(sh.key, "f32"), cell._size))


@function
def cell_color(sh: Shader, cell: Numeric, cells: Any, uses_pcg: bool) -> Color:
    sh.key = wrapped(cell, cells)
    if not uses_pcg:
        return hashes.to_color(converted(sh.key, "f32"))
    return Color(hashes.pcg(IVec3(sh.key, 0) if cell._size == 2 else sh.key).xyz)


@function
def cells_within(sh: Shader, local: Vec3, randomness: Float, most: Float, metric: str) -> UInt:
    """A bit for each of the 27 cells around a point, set if its site may rank up to `most`."""
    sh.below, sh.own, sh.above = local - (randomness - 1), max(local - randomness, 0), 1 - local
    gaps = (sh.below, sh.own, sh.above)
    for number, (z, y, x) in enumerate(product(gaps, repeat=3)):
        bit = select(rank(Vec3(x.x, y.y, z.z), metric, None) <= most, UInt(1 << number), 0)
        sh.cells = sh.cells | bit if number else bit
    return UInt(sh.cells)


class _Grid:
    """The sites around a point, measured from the corner of the point's cell."""

    def __init__(self, sh: Shader, p: Any, cells: Any, randomness: Any, style: Style) -> None:
        self._on_tile = fitting.fit_cells(p)
        if self._on_tile:
            p, cells = self._on_tile.point, self._on_tile.repeat()
        sh.corner = floor(p)
        sh.home, sh.local = converted(sh.corner, "i32"), p - sh.corner
        self.sh, self.size, self.style = sh, p._size, style
        self._cells, self._randomness = cells, randomness

    def site(self, offset: Any) -> Any:
        jitter = site_in_cell(self.sh.home + offset, self._cells, self.style.uses_pcg)
        return converted(offset, "f32") + jitter * self._randomness

    def position(self, site: Any) -> Any:
        """In the space of the point that was given."""
        position = site + self.sh.corner
        return self._on_tile.restored(position) if self._on_tile else position

    def color(self, offset: Any) -> Any:
        return cell_color(self.sh.home + offset, self._cells, self.style.uses_pcg)

    def _candidates(self, second: bool) -> Iterator[Any]:
        """Opens loops over cells. Yields the offsets of those that may hold the wanted site.

        In three dimensions, the best of the eight nearest cells leaves only one or two of the
        other nineteen in question. The eight come in Blender's order, which settles the ties
        of a grid without randomness.
        """
        sh, metric = self.sh, self.style.metric
        if second or self.size != 3 or metric == "minkowski":
            yield from neighbours(sh, self.size, 1)
            return
        sh.lowest = select(sh.local < 0.5 * self._randomness, -1, IVec3(0))
        for row in counting(sh, "row", 0, 3):
            yield from (sh.lowest + IVec3(x, row & 1, row >> 1) for x in (0, 1))
        sh.seen = UInt(_EIGHT_CELLS) << inner(sh.lowest + 1, IVec3(1, 3, 9))
        sh.left = var(cells_within(sh.local, self._randomness, sh.best, metric) & ~sh.seen)
        with sh.while_(lambda: sh.left != 0):
            sh.bit = sh.left & -sh.left
            sh.left ^= sh.bit
            sh.number = Int(float_to_bits(Float(Int(sh.bit))) >> 23) - 127
            sh.rows = sh.number * 43 >> 7  # a third, without a division
            sh.layers = sh.rows * 43 >> 7
            sh.cell = IVec3(sh.number - 3 * sh.rows, sh.rows - 3 * sh.layers, sh.layers) - 1
            yield sh.cell

    def find_nearest(self, exponent: Any = None, *, second: bool = False) -> None:
        """Sets `sh.best` to the nearest or second site's rank, and `sh.found` to its cell."""
        sh = self.sh
        sh.best, sh.found = var(_FAR), var(type(sh.home))
        if second:
            sh.first, sh.first_found = var(_FAR), var(type(sh.home))
        for offset in self._candidates(second):
            sh.gap = self.site(offset) - sh.local
            sh.rank = rank(sh.gap, self.style.metric, exponent)
            if second:  # whichever loses the first place runs for the second
                sh.wins = sh.rank < sh.first
                sh.loser = select(sh.wins, sh.first_found, offset)
                sh.first_found = select(sh.wins, offset, sh.first_found)
                sh.found = select(sh.rank < sh.best, sh.loser, sh.found)
                sh.best, sh.first = min(sh.best, max(sh.rank, sh.first)), min(sh.rank, sh.first)
            else:
                sh.found = select(sh.rank < sh.best, offset, sh.found)
                sh.best = min(sh.best, sh.rank)


@function
def nearest_site(
    sh: Shader,
    p: Numeric,
    cells: Any,
    randomness: Float,
    exponent: Float,
    style: Style,
    second: bool,
) -> Any:
    """The distance, colour and position of the nearest site, or of the second nearest."""
    grid = _Grid(sh, p, cells, randomness, style)
    grid.find_nearest(exponent, second=second)
    distance = unranked(sh.best, style.metric, exponent)
    return distance, grid.color(sh.found), grid.position(grid.site(sh.found))


@function
def blended_sites(
    sh: Shader,
    p: Numeric,
    cells: Any,
    randomness: Float,
    exponent: Float,
    style: Style,
    width: Float,
) -> Any:
    """As `nearest_site`, with a polynomial smooth minimum of this width in place of the choice."""
    grid = _Grid(sh, p, cells, randomness, style)
    sh.steepness, sh.damping = 0.5 / max(width, 1e-20), 1 / (1 + 3 * width)
    sh.distance, sh.color, sh.position = var(0.0), var(Color), var(type(p))
    sh.least_share = var(1.0)  # the first site has nothing to blend with
    for offset in neighbours(sh, grid.size, 2):
        sh.site = grid.site(offset)
        sh.own = unranked(rank(sh.site - sh.local, style.metric, exponent), style.metric, exponent)
        sh.t = saturate(0.5 + (sh.distance - sh.own) * sh.steepness)
        # Without a width, Blender looks no further than it does for the nearest site.
        sh.counts = (width > 0) | ~any(abs(offset) > 1)
        sh.share = max(select(sh.counts, sh.t * sh.t * (3 - 2 * sh.t), 0), sh.least_share)
        sh.dip = width * sh.share * (1 - sh.share)
        sh.distance = mix(sh.distance, sh.own, sh.share) - sh.dip
        sh.color = mix(sh.color, grid.color(offset), sh.share) - sh.dip * sh.damping
        sh.position = mix(sh.position, sh.site, sh.share) - sh.dip * sh.damping
        sh.least_share = 0.0
    return sh.distance, sh.color, grid.position(sh.position)


@function
def nearest_edge(sh: Shader, p: Numeric, cells: Any, randomness: Float, style: Style) -> Any:
    """The distance to the nearest plane that lies halfway between the nearest site and another."""
    grid = _Grid(sh, p, cells, randomness, style)
    grid.find_nearest()
    sh.to_nearest = grid.site(sh.found) - sh.local
    sh.edge = var(_FAR)
    for offset in neighbours(sh, grid.size, 1):
        sh.to_other = grid.site(offset) - sh.local
        sh.across = sh.to_other - sh.to_nearest
        sh.squared = inner(sh.across, sh.across)
        sh.twice = inner(sh.to_other + sh.to_nearest, sh.across) / sqrt(sh.squared)
        is_other = sh.squared > (_SAME_SITE if grid.size > 1 else 1e-12)
        sh.edge = select(is_other, min(sh.edge, sh.twice), sh.edge)
    return sh.edge * 0.5


@function
def free_radius(sh: Shader, p: Numeric, cells: Any, randomness: Float, style: Style) -> Any:
    """Half the distance from the nearest site to the site nearest to that one."""
    grid = _Grid(sh, p, cells, randomness, style)
    grid.find_nearest()
    sh.centre, sh.least = grid.site(sh.found), var(_FAR)
    for offset in neighbours(sh, grid.size, 1):
        sh.gap = grid.site(sh.found + offset) - sh.centre
        sh.least = select(all(offset == 0), sh.least, min(sh.least, inner(sh.gap, sh.gap)))
    return sqrt(sh.least) * 0.5
