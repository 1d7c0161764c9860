"""Cellular noise, with the values of Blender's Voronoi Texture."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from ..calls.functions import function
from ..calls.intrinsics import clamp, min, mix, saturate, select
from ..calls.shader import Shader, var
from ..types.basic_types import Color, Float
from ..types.numeric import Numeric
from ..types.structs import Struct
from . import sites
from .lattice import NEWEST_BLENDER, as_floats, check_choice, fitted, in_cells, joined, known
from .noise import MOST_DETAIL, octaves
from .sites import Style

Feature = Literal["f1", "f2", "smooth_f1"]
Metric = Literal["euclidean", "manhattan", "chebychev", "minkowski"]

PCG_SINCE = (5, 0)  # earlier versions of Blender scatter the sites with lookup3


class Voronoi(NamedTuple):
    """The chosen site: how far it is in cells, its random colour, and where it is."""

    distance: Float
    color: Color
    position: Any


class Scatter(Struct):
    """The numbers that shape a Voronoi texture."""

    __slots__ = ()
    detail: Float
    roughness: Float
    lacunarity: Float
    randomness: Float


def _scatter(texture: str, **numbers: Any) -> tuple[Scatter, bool]:
    """The numbers within their ranges, and whether there may be more than one octave."""
    detail, roughness, lacunarity, randomness = as_floats(texture, **numbers)
    detail, roughness = clamp(detail, 0, MOST_DETAIL), saturate(roughness)
    is_fractal = known(detail) != 0 and known(roughness) != 0
    return Scatter(detail, roughness, lacunarity, saturate(randomness)), is_fractal


def _style(point: Any, metric: str, blender: tuple[int, ...]) -> Style:
    if point._size == 1:
        return Style("manhattan", uses_pcg=False)
    return Style(metric, uses_pcg=tuple(blender) >= PCG_SINCE)


def _layers(sh: Shader, scatter: Scatter, is_fractal: bool) -> Iterator[tuple[Any, Any]]:
    """Opens the loop over octaves, if there is one. Yields their frequency and strength."""
    if not is_fractal:
        yield Float(1), Float(1)
        return
    sh.frequency, sh.amplitude = var(1.0), var(1.0)
    for _, share in octaves(sh, select(scatter.roughness > 0, scatter.detail, 0), whole=False):
        sh.strength = sh.amplitude * share
        yield sh.frequency, sh.strength
        sh.frequency *= scatter.lacunarity
        sh.amplitude *= scatter.roughness


def _tiled(period: Any, frequency: Any) -> tuple[Any, Any]:
    """An octave's cells to a tile, and the factor on its coordinates."""
    if period is None:
        return None, frequency
    cells, stretch = fitted(period * abs(frequency))
    return cells, stretch * frequency


@function
def voronoi_sites(
    sh: Shader,
    p: Numeric,
    period: Any,
    scatter: Scatter,
    exponent: Float,
    width: Float,
    mode: tuple[Style, str, bool, bool],
) -> Any:
    style, feature, is_fractal, normalize = mode
    search = sites.blended_sites if feature == "smooth_f1" else sites.nearest_site
    option = width if feature == "smooth_f1" else feature == "f2"
    sh.distance, sh.color, sh.position, sh.weight = var(0.0), var(Color), var(type(p)), var(0.0)
    for frequency, strength in _layers(sh, scatter, is_fractal):
        cells, factor = _tiled(period, frequency)
        octave = Voronoi(*search(p * factor, cells, scatter.randomness, exponent, style, option))
        sh.distance += octave.distance * strength
        sh.color += octave.color * strength
        sh.position = mix(sh.position, octave.position / factor, strength)
        sh.weight += strength
    if normalize:
        corner = joined([0.5 + 0.5 * scatter.randomness] * p._size)
        reach = sites.unranked(sites.rank(corner, style.metric, exponent), style.metric, exponent)
        sh.distance /= sh.weight * reach * (2 if feature == "f2" else 1)
        sh.color /= sh.weight
    return sh.distance, sh.color, sh.position


@function
def voronoi_edges(
    sh: Shader, p: Numeric, period: Any, scatter: Scatter, mode: tuple[Style, bool, bool]
) -> Any:
    style, is_fractal, normalize = mode
    sh.reach = 0.5 + 0.5 * scatter.randomness
    sh.distance, sh.largest = var(8.0), var(sh.reach)
    for frequency, strength in _layers(sh, scatter, is_fractal):
        cells, factor = _tiled(period, frequency)
        edge = sites.nearest_edge(p * factor, cells, scatter.randomness, style)
        sh.distance = mix(sh.distance, min(sh.distance, edge / frequency), strength)
        sh.largest = mix(sh.largest, sh.reach / frequency, strength)
    return sh.distance / sh.largest if normalize else sh.distance


def voronoi(
    p: Any,
    scale: Any = 5.0,
    detail: Any = 0.0,
    roughness: Any = 0.5,
    lacunarity: Any = 2.0,
    *,
    feature: Feature = "f1",
    metric: Metric = "euclidean",
    randomness: Any = 1.0,
    smoothness: Any = 1.0,
    exponent: Any = 0.5,
    normalize: bool = False,
    period: Any = None,
    blender: tuple[int, ...] = NEWEST_BLENDER,
) -> Voronoi:
    """Blender's Voronoi Texture at a Float, Vec2, Vec3 or Vec4: `.distance`, `.color`, `.position`.

    `feature` chooses the nearest site, the second nearest, or a blend as wide as `smoothness`.
    `exponent` is the Minkowski metric's. With a `period`, the pattern repeats after that distance
    along each axis of `p`. `blender=(4, 5)` gives the pattern of versions before 5.0.
    """
    check_choice("voronoi", "feature", feature, Feature)
    check_choice("voronoi", "metric", metric, Metric)
    point, period = in_cells("voronoi", p, scale, period)
    scatter, is_fractal = _scatter(
        "voronoi", detail=detail, roughness=roughness, lacunarity=lacunarity, randomness=randomness
    )
    smoothness, exponent = as_floats("voronoi", smoothness=smoothness, exponent=exponent)
    width = saturate(smoothness) * 0.5
    if feature == "smooth_f1" and known(width) == 0:
        feature = "f1"
    mode = _style(point, metric, blender), feature, is_fractal, bool(normalize)
    distance, color, position = voronoi_sites(point, period, scatter, exponent, width, mode)
    return Voronoi(distance, color, position / scale)


def voronoi_edge(
    p: Any,
    scale: Any = 5.0,
    detail: Any = 0.0,
    roughness: Any = 0.5,
    lacunarity: Any = 2.0,
    *,
    randomness: Any = 1.0,
    normalize: bool = False,
    period: Any = None,
    blender: tuple[int, ...] = NEWEST_BLENDER,
) -> Float:
    """The distance, in cells, to the nearest border between the cells of `voronoi`."""
    point, period = in_cells("voronoi_edge", p, scale, period)
    numbers = {"detail": detail, "roughness": roughness, "lacunarity": lacunarity}
    scatter, is_fractal = _scatter("voronoi_edge", **numbers, randomness=randomness)
    mode = _style(point, "euclidean", blender), is_fractal, bool(normalize)
    return Float(voronoi_edges(point, period, scatter, mode))


def voronoi_radius(
    p: Any,
    scale: Any = 5.0,
    *,
    randomness: Any = 1.0,
    period: Any = None,
    blender: tuple[int, ...] = NEWEST_BLENDER,
) -> Float:
    """The radius, in cells, of the largest ball around the nearest site that stays in its cell."""
    point, period = in_cells("voronoi_radius", p, scale, period)
    (randomness,) = as_floats("voronoi_radius", randomness=randomness)
    cells, factor = _tiled(period, Float(1))
    style = _style(point, "euclidean", blender)
    return Float(sites.free_radius(point * factor, cells, saturate(randomness), style))
