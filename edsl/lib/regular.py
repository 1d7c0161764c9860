"""Textures from a formula, with Blender's values: Wave, Brick, Checker, Gradient and Magic."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple

from ..calls.functions import function
from ..calls.intrinsics import (
    atan2,
    clamp,
    cos,
    floor,
    fract,
    length,
    max,
    min,
    saturate,
    select,
    sin,
    smoothstep,
    tau,
    trunc,
)
from ..calls.shader import Shader, var
from ..errors import TypeMismatch
from ..tiling import fitting
from ..types.basic_types import Color, Float, Int, IVec2, IVec3, UInt, Vec2, Vec3
from ..types.value import coerce, describe
from .lattice import NEWEST_BLENDER, as_floats, as_point, check_choice, known
from .noise import Octaves, fbm, is_whole, kept_detail

WaveKind = Literal["bands", "rings"]
BandsDirection = Literal["x", "y", "z", "diagonal"]
RingsDirection = Literal["x", "y", "z", "spherical"]
Profile = Literal["sin", "saw", "tri"]
GradientKind = Literal[
    "linear", "quadratic", "easing", "diagonal", "radial", "spherical", "quadratic_sphere"
]

MAGIC_WRAPS_SCALED_SINCE = (5, 2)  # earlier versions wrap the point before scaling it
_SHIFT_OF_A_SWING = 4.0  # the distortion at which a wave changes about as much as its noise
_MOST_WAVE_DETAIL = 100  # Blender sets no limit here, but frequencies soon overflow
_JUST_UNDER_ONE = 0.999999

# Each round of Magic replaces a channel with a wave of the three, added with these signs.
_MAGIC_ROUNDS = (
    ("y", -1, cos, "+-+"),
    ("x", 1, cos, "+--"),
    ("z", 1, sin, "---"),
    ("x", -1, cos, "-+-"),
    ("y", -1, sin, "-++"),
    ("y", -1, cos, "-++"),
    ("x", 1, cos, "+++"),
    ("z", 1, sin, "++-"),
    ("x", -1, cos, "--+"),
    ("y", -1, sin, "+-+"),
)


def _in_space(p: Any, texture: str) -> Any:
    point = as_point(p, texture, (2, 3))
    return Vec3(point, 0) if len(point) == 2 else point


def _off_the_lattice(p: Any) -> Any:
    """Keeps a face that lies at a whole number from flickering between two cells."""
    return (p + 0.000001) * _JUST_UNDER_ONE


@function
def wobble(sh: Shader, p: Vec3, layers: Octaves, distortion: Float, whole: bool, kept: Any) -> Any:
    sh.shift = var(0.0)
    with sh.if_(distortion != 0):
        sh.shift = distortion * (fbm(p, None, layers, whole, True, kept) * 2 - 1)
    return sh.shift


def _wave_angle(p: Any, kind: str, direction: str) -> Any:
    if kind == "bands":
        return sum(p) * 10 if direction == "diagonal" else getattr(p, direction) * 20
    return length(getattr(p, "xyz".replace(direction, ""))) * 20


def wave(
    p: Any,
    scale: Any = 5.0,
    *,
    kind: WaveKind = "bands",
    direction: BandsDirection | RingsDirection = "x",
    profile: Profile = "sin",
    phase: Any = 0.0,
    distortion: Any = 0.0,
    detail: Any = 2.0,
    detail_scale: Any = 1.0,
    detail_roughness: Any = 0.5,
) -> Float:
    """Blender's Wave Texture, from 0 to 1: bands along `direction`, or rings around it.

    `distortion` shifts the phase by a noise, which the three `detail` arguments shape.
    """
    check_choice("wave", "kind", kind, WaveKind)
    directions = BandsDirection if kind == "bands" else RingsDirection
    check_choice("wave", "direction", direction, directions)
    check_choice("wave", "profile", profile, Profile)
    phase, distortion, detail, roughness = as_floats(
        "wave", phase=phase, distortion=distortion, detail=detail, detail_roughness=detail_roughness
    )
    point = _off_the_lattice(_in_space(p, "wave") * scale)
    angle = _wave_angle(point, kind, direction) + phase
    if known(distortion) != 0:
        layers = Octaves(clamp(detail, 0, _MOST_WAVE_DETAIL), roughness, 2, 0, 0)
        at = point * detail_scale
        kept = kept_detail(at, layers, max(abs(distortion) / _SHIFT_OF_A_SWING, 1))
        angle += wobble(at, layers, distortion, is_whole(detail), kept)
    if profile == "sin":
        return Float(0.5 - 0.5 * cos(angle))
    turns = angle / tau
    return Float(fract(turns) if profile == "saw" else abs(turns - floor(turns + 0.5)) * 2)


class Brick(NamedTuple):
    """`tint` is each brick's random number from 0 to 1; `mortar` is 1 in joints and 0 on bricks."""

    tint: Float
    mortar: Float


@function
def brick_tint(sh: Shader, row: Int, column: Int) -> Any:
    sh.n = (UInt((row << 16) + (column & 0xFFFF)) + 1013) & 0x7FFFFFFF
    sh.n ^= sh.n >> 13
    return Float((sh.n * (sh.n * sh.n * 60493 + 19990303) + 1376312589) & 0x7FFFFFFF) * 2.0**-31


def _common_period(a: Any, b: Any) -> Any:
    """Of two things that happen every so many rows."""
    a, b = max(abs(a), 1), max(abs(b), 1)
    return Float(select(a % b == 0, a, select(b % a == 0, b, a * b)))


def brick(
    p: Any,
    scale: Any = 5.0,
    *,
    width: Any = 0.5,
    height: Any = 0.25,
    mortar_size: Any = 0.02,
    mortar_smooth: Any = 0.1,
    bias: Any = 0.0,
    offset: Any = 0.5,
    offset_frequency: Any = 2,
    squash: Any = 1.0,
    squash_frequency: Any = 2,
) -> Brick:
    """Blender's Brick Texture in x and y: read `.tint` and `.mortar`.

    Every `offset_frequency`-th row is shifted by `offset` bricks, and every `squash_frequency`-th
    has bricks `squash` times as wide. `bias` is added to the tint.
    """
    x, y, _ = _in_space(p, "brick") * scale
    width, height, size, smooth = as_floats(
        "brick", width=width, height=height, mortar_size=mortar_size, mortar_smooth=mortar_smooth
    )
    bias, offset, squash = as_floats("brick", bias=bias, offset=offset, squash=squash)
    shifts = coerce(offset_frequency, Int, "offset_frequency of brick()")
    squashes = coerce(squash_frequency, Int, "squash_frequency of brick()")
    varies, on_tile = (shifts != 0) & (squashes != 0), None
    if fitting.drifts(x) or fitting.drifts(y):
        rows = _common_period(select(offset % 1 != 0, shifts, 1), select(squash != 1, squashes, 1))
        period = Vec2(width, height * rows)
        on_tile = fitting.fit_pattern(Vec2(x, y), period)
    if on_tile:
        x, y = on_tile.point * period
        squash = on_tile.count(0) / max(floor(on_tile.count(0) / squash + 0.5), 1)
    row = floor(y / height)
    widening = select(varies & (Int(row) % squashes == 0), squash, 1)
    width *= widening
    x += select(varies & (Int(row) % shifts == 0), width * offset, 0)
    column = floor(x / width)
    inside = Vec2(x - width * column, y - height * row)
    margin = min(min(inside, Vec2(width, height) - inside))
    mortar = select(smooth == 0, 1, smoothstep(0, 1, (1 - margin / size) / smooth))
    if on_tile:
        column, row = fitting.wrap(IVec2(column, row), on_tile.repeat(1 / widening, rows))
    tint = saturate(brick_tint(Int(row), Int(column)) + bias)
    return Brick(tint, select(margin >= size, 0, mortar))


def checker(p: Any, scale: Any = 5.0) -> Float:
    """Blender's Checker Texture: 1 and 0 in alternate cubes."""
    point = _in_space(p, "checker") * scale
    if on_tile := fitting.fit_pattern(point, 2):
        point = on_tile.point * 2
    x, y, z = IVec3(floor(_off_the_lattice(point)))
    return Float((x ^ y ^ z) & 1)


def gradient(p: Any, kind: GradientKind = "linear") -> Float:
    """Blender's Gradient Texture, from 0 to 1: along x, around z, or towards the origin."""
    check_choice("gradient", "kind", kind, GradientKind)
    point = _in_space(p, "gradient")
    if kind == "radial":
        ramp = atan2(point.y, point.x) / tau + 0.5
    elif kind in ("spherical", "quadratic_sphere"):
        ramp = _JUST_UNDER_ONE - length(point)
    else:
        ramp = (point.x + point.y) * 0.5 if kind == "diagonal" else point.x
    if kind == "easing":
        return Float(smoothstep(0, 1, ramp))
    return Float(saturate(ramp) ** (2 if kind.startswith("quadratic") else 1))


def _signed_sum(signs: str, x: Any, y: Any, z: Any) -> Any:
    return sum(term if sign == "+" else -term for sign, term in zip(signs, (x, y, z), strict=True))


@function
def swirls(sh: Shader, p: Vec3, frequency: Float, distortion: Float, depth: int) -> Color:
    first, second, third = (
        _signed_sum(signs, *p) * 5 * frequency for signs in ("+++", "-+-", "--+")
    )
    gain = distortion if depth > 0 else 1
    sh.x, sh.y, sh.z = sin(first) * gain, cos(second) * gain, -cos(third) * gain
    for channel, sign, curve, signs in _MAGIC_ROUNDS[:depth]:
        setattr(sh, channel, curve(_signed_sum(signs, sh.x, sh.y, sh.z)) * sign * distortion)
    return Color(0.5 - Vec3(sh.x, sh.y, sh.z) / select(distortion != 0, 2 * distortion, 1))


def magic(
    p: Any,
    scale: Any = 5.0,
    *,
    depth: int = 2,
    distortion: Any = 1.0,
    blender: tuple[int, ...] = NEWEST_BLENDER,
) -> Color:
    """Blender's Magic Texture: waves of colour, fed into each other `depth` times, up to 10."""
    if not isinstance(depth, int):
        raise TypeMismatch(f"depth of magic() must be a Python int, not {describe(depth)}")
    point = _in_space(p, "magic")
    scale, distortion = as_floats("magic", scale=scale, distortion=distortion)
    if tuple(blender) >= MAGIC_WRAPS_SCALED_SINCE:
        point, scale = point * scale, 1.0
    if not fitting.drifts(point):  # Its first waves are fitted to a tile, each by itself.
        point -= trunc(point / tau) * tau
    return swirls(point, scale, distortion, max(depth, 0))
