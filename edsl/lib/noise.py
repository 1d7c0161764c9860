"""Fractal Perlin noise, with the values of Blender's Noise Texture."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, Literal, NamedTuple

from ..calls.functions import function
from ..calls.intrinsics import ceil, clamp, log2, max, min, mix, saturate, select
from ..calls.outside import takes_plain_values
from ..calls.shader import Shader, var
from ..derivatives.footprints import footprint
from ..types.basic_types import Color, Float, Int, Vec2, Vec3, Vec4
from ..types.numeric import Numeric
from ..types.structs import Struct
from .hashes import to_float
from .lattice import (
    NEWEST_BLENDER,
    Lazy,
    as_floats,
    check_choice,
    counting,
    in_cells,
    joined,
    known,
)
from .perlin import perlin

Kind = Literal[
    "fbm", "multifractal", "hybrid_multifractal", "ridged_multifractal", "hetero_terrain"
]

MOST_DETAIL = 15
FUSED_SINCE = (5, 1)  # earlier builds round the shifts differently, which fine octaves magnify
_ALWAYS_KEPT = 2  # the detail up to which nothing fades
_FAINT = 1 / 8  # the strength, beside the first, of an octave that may fade
_SPENT = 0.001  # a hybrid multifractal stops at this weight


class _Mode(NamedTuple):
    kind: str
    whole: bool
    normalize: bool
    fused: bool


class Octaves(Struct):
    """How a fractal's layers follow one another."""

    __slots__ = ()
    detail: Float
    roughness: Float
    lacunarity: Float
    offset: Float
    gain: Float


def octaves(sh: Shader, detail: Any, *, whole: bool) -> Iterator[tuple[Any, Any]]:
    """Opens the loop over octaves. Yields the index, and a share that is under 1 for a fraction."""
    sh.last = Int(detail if whole else ceil(detail))
    for index in counting(sh, "octave", 0, sh.last):
        yield index, 1 if whole else min(detail - Float(index - 1), 1)


def is_whole(detail: Any) -> bool:
    """Whether the last octave is known to count in full."""
    return known(detail) is not None and known(detail).is_integer()


def _times(period: Any, factor: Any) -> Any:
    return None if period is None else period * abs(factor)


@function
def detail_to_keep(sh: Shader, layers: Octaves, width: Float, faint: Float) -> Float:
    """Down to a texel of this width, and further while octaves are strong.

    A ramp or a threshold behind the noise then still meets the same spread of values.
    """
    sh.coarse = -log2(width) / log2(layers.lacunarity)
    sh.strong = log2(faint) / log2(layers.roughness) - 1
    fades = (width > 0) & (layers.lacunarity > 1) & (layers.roughness < 1)
    return select(fades, min(max(sh.coarse, sh.strong, _ALWAYS_KEPT), layers.detail), layers.detail)


def kept_detail(point: Any, layers: Octaves, gain: Any = 1.0) -> Float | None:
    """`kept` for an fBM at this point, whose values are then magnified `gain` times."""
    if known(layers.detail) is not None and known(layers.detail) <= _ALWAYS_KEPT:
        return None
    width = footprint(point)
    return None if width is None else detail_to_keep(layers, width, _FAINT / gain)


@function
def fbm(
    sh: Shader,
    p: Numeric,
    period: Any,
    layers: Octaves,
    whole: bool,
    normalize: bool,
    kept: Any = None,
) -> Any:
    """Octaves beyond the detail `kept` count as their mean, which is 0."""
    detail = layers.detail
    sh.frequency, sh.amplitude = var(1.0), var(1.0)
    sh.total, sh.weight = var(0.0), var(0.0)
    blends_means = normalize and not whole
    if blends_means:
        sh.coarser = var(Vec2)

    def add(height: Any) -> None:
        if blends_means:
            sh.coarser = Vec2(sh.total, sh.weight)
        if height is not None:
            sh.total += height * sh.amplitude
        sh.weight += sh.amplitude
        sh.amplitude *= layers.roughness

    last = detail if kept is None else kept
    for index, share in octaves(sh, last, whole=whole and kept is None):
        height = perlin(p * sh.frequency, _times(period, sh.frequency))
        if not normalize:
            height *= share
        elif kept is not None:  # A fraction of the detail itself is blended in below.
            height *= share / min(detail - Float(index - 1), 1)
        add(height)
        sh.frequency *= layers.lacunarity
    if normalize and kept is not None:
        with sh.for_(sh.last, Int(ceil(detail))):
            add(None)
    if not normalize:
        return sh.total
    mean = sh.total / sh.weight
    if blends_means:
        mean = mix(mean, sh.coarser.x / sh.coarser.y, ceil(detail) - detail)
    return mean * 0.5 + 0.5


def _multiplied(sh: Shader, height: Any, _index: Any, share: Any, _layers: Octaves) -> None:
    sh.value *= height * sh.amplitude * share + 1


def _terrain(sh: Shader, height: Any, index: Any, share: Any, layers: Octaves) -> None:
    sh.value += (height + layers.offset) * sh.amplitude * select(index == 0, 1, sh.value) * share


def _hybrid(sh: Shader, height: Any, _index: Any, share: Any, layers: Octaves) -> None:
    sh.signal = (height + layers.offset) * sh.amplitude
    sh.value += sh.weight * sh.signal * share
    sh.weight = min(sh.weight * (layers.gain * sh.signal), 1)
    with sh.if_(sh.weight <= _SPENT):
        sh.break_()


def _ridged(sh: Shader, height: Any, _index: Any, _share: Any, layers: Octaves) -> None:
    sh.signal = (layers.offset - abs(height)) ** 2 * sh.weight
    sh.value += sh.signal * sh.amplitude
    sh.weight = saturate(sh.signal * layers.gain)


# How each of Musgrave's fractals takes in an octave.
_STEPS: dict[str, Callable[..., None]] = {
    "multifractal": _multiplied,
    "hetero_terrain": _terrain,
    "hybrid_multifractal": _hybrid,
    "ridged_multifractal": _ridged,
}


@function
def musgrave(sh: Shader, p: Numeric, period: Any, layers: Octaves, whole: bool, kind: str) -> Any:
    sh.point, sh.frequency = var(p), var(1.0)
    sh.value, sh.weight, sh.amplitude = var(float(kind == "multifractal")), var(1.0), var(1.0)
    # Ridges ignore a fraction of an octave.
    for index, share in octaves(sh, layers.detail, whole=whole or kind == "ridged_multifractal"):
        height = perlin(sh.point, _times(period, sh.frequency))
        _STEPS[kind](sh, height, index, share, layers)
        sh.amplitude *= layers.roughness
        sh.point *= layers.lacunarity
        sh.frequency *= layers.lacunarity
    return sh.value


@cache
def _far_away(size: int, seed: int, fused: bool) -> Any:
    """A fixed shift, behind which the same noise looks like another."""
    keys = [Float(seed)] if size == 1 else [Vec2(seed, axis) for axis in range(size)]
    # Python's numbers round once, as a fused multiply and add does; Floats round twice.
    randoms = [known(to_float(key)) if fused else to_float(key) for key in keys]
    return joined([100 + random * 100 for random in randoms])


def _shift(size: int, seeds: range, index: Any, fused: bool) -> Any:
    """The shift for the seed at a traced index."""
    shift = _far_away(size, seeds[0], fused)
    for position in range(1, len(seeds)):
        shift = select(index == position, _far_away(size, seeds[position], fused), shift)
    return shift


@function
def distorted(sh: Shader, p: Numeric, period: Any, distortion: Float, fused: bool) -> Any:
    size = p._size
    sh.moved = var(p)
    with sh.if_(distortion != 0):
        for axis in counting(sh, "axis", 0, size - 1):
            sh.push = perlin(p + _shift(size, range(size), axis, fused), period) * distortion
            sh.moved += joined([select(axis == each, sh.push, 0) for each in range(size)])
    return sh.moved


def _fractal(p: Any, period: Any, layers: Octaves, mode: _Mode, kept: Any) -> Any:
    if mode.kind == "fbm":
        return fbm(p, period, layers, mode.whole, mode.normalize, kept)
    return musgrave(p, period, layers, mode.whole, mode.kind)


@function
def green_and_blue(
    sh: Shader, p: Numeric, period: Any, layers: Octaves, mode: _Mode, kept: Any
) -> Any:
    size = p._size
    sh.pair = var(Vec2)
    for channel in counting(sh, "channel", 0, 1):
        shifted = p + _shift(size, range(size, size + 2), channel, mode.fused)
        sh.pair = Vec2(sh.pair.y, _fractal(shifted, period, layers, mode, kept))
    return sh.pair


class Noise:
    """The outputs of a noise. Each is computed where it is first read."""

    def __init__(self, *arguments: Any) -> None:
        self._arguments = arguments

    @Lazy
    def value(self) -> Float:
        """The noise. Normalised fBM runs from 0 to 1."""
        return Float(_fractal(*self._arguments))

    @Lazy
    def color(self) -> Color:
        """Three unrelated noises, of which red is `value`."""
        return Color(self.value, green_and_blue(*self._arguments))


def noise_texture(
    p: Any,
    scale: Any = 5.0,
    detail: Any = 2.0,
    roughness: Any = 0.5,
    lacunarity: Any = 2.0,
    *,
    distortion: Any = 0.0,
    kind: Kind = "fbm",
    normalize: bool = True,
    offset: Any = 0.0,
    gain: Any = 1.0,
    period: Any = None,
    blender: tuple[int, ...] = NEWEST_BLENDER,
) -> Noise:
    """Blender's Noise Texture at a Float, Vec2, Vec3 or Vec4: read `.value` or `.color`.

    `detail`, up to 15, adds that many octaves, each `lacunarity` times finer and `roughness` times
    as strong as the last. `normalize` is for fBM; `offset` and `gain` are for the other kinds.
    With a `period`, the noise repeats after that distance along each axis of `p`.
    `blender` is the version whose rounding to follow, which shows in the fourth decimal.
    """
    check_choice("noise", "kind", kind, Kind)
    point, period = in_cells("noise", p, scale, period)
    detail, roughness, distortion = as_floats(
        "noise", detail=detail, roughness=roughness, distortion=distortion
    )
    rest = as_floats("noise", lacunarity=lacunarity, offset=offset, gain=gain)
    layers = Octaves(clamp(detail, 0, MOST_DETAIL), max(roughness, 0), *rest)
    mode = _Mode(kind, is_whole(detail), bool(normalize), tuple(blender) >= FUSED_SINCE)
    # The other kinds multiply their octaves, so that a mean cannot stand in for one.
    kept = kept_detail(point, layers) if kind == "fbm" else None
    if known(distortion) != 0:
        point = distorted(point, period, distortion, mode.fused)
    return Noise(point, period, layers, mode, kept)


@takes_plain_values(
    p=Float | Vec2 | Vec3 | Vec4, scale=Float, detail=Float, roughness=Float, lacunarity=Float
)
def noise(
    p: Any,
    scale: Any = 1.0,
    detail: Any = 0.0,
    roughness: Any = 0.5,
    lacunarity: Any = 2.0,
    *,
    period: Any = None,
) -> Float:
    """Smooth noise from 0 to 1: the value of `textures.noise`, by default of one octave."""
    return noise_texture(p, scale, detail, roughness, lacunarity, period=period).value
