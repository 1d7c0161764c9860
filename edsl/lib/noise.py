"""Perlin noise with the values of Blender's Noise Texture."""

from __future__ import annotations

from itertools import product
from typing import Any

from ..basic_types import Float, Int, IVec3, UInt, UVec3, Vec3
from ..functions import function
from ..intrinsics import clamp, floor, fract, max, mix, select, trunc
from ..shader import Shader, var
from .hashes import lookup3

_AMPLITUDE = 0.982  # brings the noise to about -1..1
_PERIOD = 100_000.0  # beyond this, floats are too coarse for a smooth noise


@function
def gradient(sh: Shader, bits: UInt, offset: Vec3) -> Float:
    sh.h = bits & 15
    sh.u = select(sh.h < 8, offset.x, offset.y)
    sh.v = select(sh.h < 4, offset.y, select((sh.h & 13) == 12, offset.x, offset.z))
    return select((sh.h & 1) != 0, -sh.u, sh.u) + select((sh.h & 2) != 0, -sh.v, sh.v)


@function
def perlin(sh: Shader, point: Vec3) -> Float:
    """One octave, from about -1 to 1."""
    sh.p = point - _PERIOD * trunc(point / _PERIOD) + select(abs(point) >= 1e6, 0.5, 0.0)
    sh.cell = UVec3(IVec3(floor(sh.p)))
    sh.f = sh.p - floor(sh.p)
    sh.fade = sh.f * sh.f * sh.f * (sh.f * (sh.f * 6 - 15) + 10)
    values = [gradient(lookup3(sh.cell + c), sh.f - c) for c in product((0, 1), repeat=3)]
    for weight in reversed(list(sh.fade)):
        values = [mix(a, b, weight) for a, b in zip(values[::2], values[1::2], strict=True)]
    return values[0] * _AMPLITUDE


@function
def fractal(sh: Shader, p: Vec3, detail: Float, roughness: Float, lacunarity: Float) -> Float:
    sh.total, sh.weight, sh.amplitude, sh.frequency = var(0.0), var(0.0), var(1.0), var(1.0)
    with sh.for_(Int(detail) + 1):
        sh.total += perlin(p * sh.frequency) * sh.amplitude
        sh.weight += sh.amplitude
        sh.amplitude *= roughness
        sh.frequency *= lacunarity
    sh.result = var(sh.total / sh.weight)
    with sh.if_(fract(detail) != 0):
        sh.total += perlin(p * sh.frequency) * sh.amplitude
        sh.result = mix(sh.result, sh.total / (sh.weight + sh.amplitude), fract(detail))
    return sh.result * 0.5 + 0.5


def noise(
    p: Any, scale: Any = 1.0, detail: Any = 0.0, roughness: Any = 0.5, lacunarity: Any = 2.0
) -> Float:
    """Blender's Noise Texture (fBM), from 0 to 1. `detail` adds that many finer octaves."""
    return fractal(p * scale, clamp(Float(detail), 0, 15), max(roughness, 0.0), lacunarity)
