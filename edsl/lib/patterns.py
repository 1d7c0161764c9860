"""Regular patterns of the plane. Cells are one unit across, so scale `p` to size them."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from ..calls.functions import function
from ..calls.intrinsics import dot, floor, fract, length, max, min, mix, select, smoothstep, sqrt
from ..calls.shader import Shader
from ..tiling import fitting
from ..tiling.fitting import mirrored
from ..types.basic_types import Float, Int, IVec2, Vec2, Vec3
from ..types.structs import Struct

__all__ = [
    "Cell",
    "Thread",
    "bricks",
    "checker",
    "dots",
    "hexagons",
    "mirrored",
    "squares",
    "stripes",
    "weave",
]

_ROW = math.sqrt(3) / 2  # between rows of hexagons


class Cell(Struct):
    """The cell of a pattern that a point is in."""

    __slots__ = ()
    id: IVec2  # column and row: hash it for a random value that is the same all over the cell
    center: Vec2
    offset: Vec2  # the point, from the centre
    edge: Float  # how far inside its border the point is

    def mask(self, gap: Any = 0.0, softness: Any = 0.0) -> Any:
        """1 in the cell, and 0 in a gap of that width between cells. It fades over `softness`."""
        return smoothstep((gap - softness) / 2, (gap + softness) / 2, self.edge)


class Thread(Struct):
    """The thread of a cloth that is seen at a point."""

    __slots__ = ()
    id: IVec2  # (0, column) for a thread along y, and (1, row) for one along x
    direction: Vec2
    mask: Float  # 0 in the holes between threads, and else 1
    height: Float  # from 0 to 1


def _on_tile(pattern: Callable[..., Cell], p: Any, period: Any, ids: Any, *more: Any) -> Cell:
    """Whole periods fill the tile. Each has so many `ids` along x and y."""
    fitted = fitting.fit_pattern(p, period)
    assert fitted is not None
    cell = pattern(fitted.point * period, *more)
    center = fitted.restored(cell.center / period) * period
    return cell.replace(id=fitting.wrap(cell.id, fitted.repeat(*ids)), center=center)


@function
def checker(p: Vec2 | Vec3) -> Float:
    """0 and 1 in turn, in squares or cubes. The one that starts at the origin is 0."""
    if on_tile := fitting.fit_pattern(p, 2):
        p = on_tile.point * 2
    return Float(sum(Int(floor(each)) for each in p) & 1)


@function
def squares(sh: Shader, p: Vec2) -> Cell:
    """A grid of squares."""
    if fitting.drifts(p):
        return _on_tile(squares, p, 1, (1, 1))
    sh.offset = fract(p) - 0.5
    return Cell(IVec2(floor(p)), floor(p) + 0.5, sh.offset, 0.5 - max(abs(sh.offset)))


@function
def stripes(sh: Shader, p: Vec2, width: Float = Float(0.5)) -> Cell:
    """Stripes along y. `edge` is negative between them."""
    sh.across = fract(p.x) - 0.5
    center = Vec2(floor(p.x) + 0.5, 0)
    return Cell(IVec2(floor(p.x), 0), center, Vec2(sh.across, p.y), width / 2 - abs(sh.across))


@function
def dots(sh: Shader, p: Vec2, radius: Float = Float(0.25)) -> Cell:
    """A disc in each square. `edge` is negative between them."""
    sh.square = squares(p)
    return sh.square.replace(edge=radius - length(sh.square.offset))


@function
def bricks(sh: Shader, p: Vec2, size: Vec2 = Vec2(1, 0.5), shift: Float = Float(0.5)) -> Cell:
    """Rows of rectangles. Odd rows are moved along x by `shift` of a brick."""
    if fitting.drifts(p):
        sh.rows = select(fract(shift) == 0, 1.0, 2.0)
        return _on_tile(bricks, p, size * Vec2(1, sh.rows), (1, sh.rows), size, fract(shift))
    sh.row = floor(p.y / size.y)
    sh.moved = shift * Float(Int(sh.row) & 1)
    sh.column = floor(p.x / size.x - sh.moved)
    sh.center = Vec2(sh.column + sh.moved + 0.5, sh.row + 0.5) * size
    sh.offset = p - sh.center
    return Cell(IVec2(sh.column, sh.row), sh.center, sh.offset, min(size / 2 - abs(sh.offset)))


@function
def hexagons(sh: Shader, p: Vec2) -> Cell:
    """Hexagons with a corner upwards, one at the origin. Odd rows are moved along x by a half."""
    spacing = Vec2(1, 2 * _ROW)
    if fitting.drifts(p):
        return _on_tile(hexagons, p, spacing, (1, 2))
    sh.even, sh.odd = floor(p / spacing + 0.5), floor(p / spacing) + 0.5
    sh.to_even, sh.to_odd = p - sh.even * spacing, p - sh.odd * spacing
    sh.at = select(dot(sh.to_even, sh.to_even) <= dot(sh.to_odd, sh.to_odd), sh.even, sh.odd)
    sh.center = sh.at * spacing
    sh.offset = p - sh.center
    sh.edge = 0.5 - max(abs(sh.offset.x), dot(abs(sh.offset), (0.5, _ROW)))
    return Cell(IVec2(floor(sh.at.x), sh.at.y * 2), sh.center, sh.offset, sh.edge)


@function
def is_over(crossing: IVec2, over: Int, under: Int) -> Float:
    return Float((crossing.x - crossing.y) % (over + under) < over)


@function
def weave(
    sh: Shader, p: Vec2, width: Float = Float(0.8), over: Int = Int(1), under: Int = Int(1)
) -> Thread:
    """Cloth. A thread along x passes `over` some threads and `under` some: 2 and 1 make a twill."""
    if on_tile := fitting.fit_pattern(p, Float(over + under)):
        sh.period = Float(over + under)
        sh.point = on_tile.point * sh.period
        sh.thread = weave(sh.point, width, over, under)
        sh.same = fitting.wrap(IVec2(floor(sh.point)), on_tile.repeat(sh.period, sh.period))
        return sh.thread.replace(id=IVec2(sh.thread.id.x, sh.same[sh.thread.id.x]))
    sh.crossing, sh.offset = IVec2(floor(p)), fract(p) - 0.5
    # Each thread eases from its level at this crossing to its level at the next nearest.
    sh.side = select(sh.offset < 0, IVec2(-1), IVec2(1))
    sh.ease = smoothstep(0, 1, abs(sh.offset))
    sh.here = is_over(sh.crossing, over, under)
    sh.weft = mix(sh.here, is_over(sh.crossing + IVec2(sh.side.x, 0), over, under), sh.ease.x)
    sh.warp = 1 - mix(sh.here, is_over(sh.crossing + IVec2(0, sh.side.y), over, under), sh.ease.y)
    sh.covers = abs(sh.offset) < width / 2
    sh.is_weft = sh.covers.y & (~sh.covers.x | (sh.here > 0))
    sh.across = select(sh.is_weft, sh.offset.y, sh.offset.x) * 2 / width
    sh.mask = Float(sh.covers.x | sh.covers.y)
    return Thread(
        id=select(sh.is_weft, IVec2(1, sh.crossing.y), IVec2(0, sh.crossing.x)),
        direction=select(sh.is_weft, Vec2(1, 0), Vec2(0, 1)),
        mask=sh.mask,
        height=sh.mask * (select(sh.is_weft, sh.weft, sh.warp) + sqrt(1 - sh.across**2)) / 2,
    )
