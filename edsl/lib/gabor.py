"""Sparse convolution with Gabor kernels, with the values of Blender's Gabor Texture."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from ..calls.functions import function
from ..calls.intrinsics import (
    atan2,
    cos,
    dot,
    exp,
    floor,
    length,
    max,
    normalize,
    pi,
    saturate,
    select,
    sin,
    tau,
)
from ..calls.shader import Shader, var
from ..tiling import fitting
from ..types.basic_types import Float, Vec2, Vec3
from ..types.numeric import Vector
from ..types.value import coerce
from . import hashes
from .lattice import as_floats, as_point, converted, counting, joined, neighbours, wrapped

_IMPULSES = 8  # in each cell
_KERNEL_ENERGY = {2: 0.25, 3: 0.25 / math.sqrt(2)}  # the integral of a kernel's square


class Gabor(NamedTuple):
    """The noise from about 0 to 1, and its two factors: the phase of its waves and their height."""

    value: Float
    phase: Float
    intensity: Float


def _direction(angles: Any, spread: Any, key: Any) -> Any:
    """An impulse's unit direction: from one angle in 2D, from inclination and azimuth in 3D."""
    if isinstance(angles, Float):
        turned = angles + (hashes.to_float(key) - 0.5) * pi * spread
        return Vec2(cos(turned), sin(turned))
    inclination, azimuth = angles + hashes.to_vec2(key) * pi * spread
    return Vec3(Vec2(cos(azimuth), sin(azimuth)) * sin(inclination), cos(inclination))


@function
def phasor(sh: Shader, p: Vector, frequency: Float, spread: Float, angles: Any) -> Any:
    cells = None
    if on_tile := fitting.fit_noise(p):
        p, cells = on_tile.point, on_tile.repeat()
    sh.corner = floor(p)
    sh.home, sh.local = converted(sh.corner, "i32"), p - sh.corner
    sh.total = var(Vec2)
    for offset in neighbours(sh, len(p), 1, unroll=False):
        sh.cell = converted(wrapped(sh.home + offset, cells), "f32")
        sh.from_cell = sh.local - type(p)(offset)
        for impulse in counting(sh, "impulse", 0, _IMPULSES - 1):
            turn, place, sign = (joined([*sh.cell, Float(3 * impulse + i)]) for i in range(3))
            sh.gap = sh.from_cell - joined(hashes.to_floats(place, len(p)))
            sh.squared = dot(sh.gap, sh.gap)
            with sh.if_(sh.squared < 1):
                sh.envelope = exp(-pi * sh.squared) * (0.5 + 0.5 * cos(pi * sh.squared))
                sh.angle = tau * frequency * dot(sh.gap, _direction(angles, spread, turn))
                sh.height = select(hashes.to_float(sign) < 0.5, -sh.envelope, sh.envelope)
                sh.total += Vec2(cos(sh.angle), sin(sh.angle)) * sh.height
    return sh.total


def _angles(orientation: Any, size: int) -> Any:
    if size == 2:
        return as_floats("gabor", orientation=pi / 4 if orientation is None else orientation)[0]
    given = (1, 1, 0) if orientation is None else orientation
    x, y, z = normalize(coerce(given, Vec3, "orientation of gabor() in 3D"))
    return Vec2(atan2(length(Vec2(x, y)), z), atan2(y, x))


def gabor(
    p: Any,
    scale: Any = 5.0,
    *,
    frequency: Any = 2.0,
    anisotropy: Any = 1.0,
    orientation: Any = None,
) -> Gabor:
    """Blender's Gabor Texture at a Vec2 or Vec3: read `.value`, `.phase` or `.intensity`.

    Its waves run along `orientation`, an angle in 2D and a direction in 3D, and by default
    diagonally in x and y. Less `anisotropy` scatters their directions.
    """
    point = as_point(p, "gabor", (2, 3))
    frequency, anisotropy = as_floats("gabor", frequency=frequency, anisotropy=anisotropy)
    angles = _angles(orientation, len(point))
    total = phasor(point * scale, max(frequency, 0.001), 1 - saturate(anisotropy), angles)
    six_deviations = 6 * math.sqrt(_IMPULSES * 0.5 * _KERNEL_ENERGY[len(point)])
    return Gabor(
        total.y * (0.5 / six_deviations) + 0.5,
        atan2(total.y, total.x) / tau + 0.5,
        length(total) / six_deviations,
    )
