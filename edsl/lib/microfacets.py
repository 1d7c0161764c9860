"""The GGX and Charlie lobes. Directions are of unit length, in a frame whose z is the normal.

`alpha` is the square of a roughness. GGX takes one along x and one along y.
"""

from __future__ import annotations

from ..calls.functions import function
from ..calls.intrinsics import (
    cos,
    dot,
    exp,
    length,
    max,
    min,
    mix,
    normalize,
    pi,
    reflect,
    saturate,
    select,
    sin,
    sqrt,
    tau,
)
from ..calls.shader import Shader
from ..types.basic_types import Float, Vec2, Vec3

# Conty and Kulla's fit of the sheen's shadowing, when fully rough and when smooth.
_SHEEN_FIT = (
    (21.5473, 25.3245),
    (3.82987, 3.32435),
    (0.19823, 0.16801),
    (-1.97760, -1.27393),
    (-4.32054, -4.85967),
)


@function
def schlick(cosine: Float) -> Float:
    """How far the reflectance has risen from its value head-on to its value at a glance."""
    return Float(saturate(1 - cosine) ** 5)


@function
def ggx_distribution(sh: Shader, half: Vec3, alpha: Vec2) -> Float:
    sh.stretched = Vec3(half.xy / alpha, half.z)
    return Float(half.z > 0) / (pi * alpha.x * alpha.y * dot(sh.stretched, sh.stretched) ** 2)


@function
def smith_length(direction: Vec3, alpha: Vec2) -> Float:
    return length(Vec3(direction.xy * alpha, direction.z))


@function
def ggx(sh: Shader, view: Vec3, light: Vec3, alpha: Vec2) -> Float:
    """The distribution times Smith's height-correlated visibility, without Fresnel."""
    sh.hidden = light.z * smith_length(view, alpha) + view.z * smith_length(light, alpha)
    return select(light.z > 0, ggx_distribution(normalize(view + light), alpha) / sh.hidden / 2, 0)


@function
def sample_facet(sh: Shader, view: Vec3, alpha: Vec2, random: Vec2) -> Vec3:
    """The normal of a facet that the viewer sees, by Dupuy and Benyoub's spherical caps."""
    sh.stretched = normalize(Vec3(view.xy * alpha, view.z))
    sh.z = mix(1.0, -sh.stretched.z, random.y)
    sh.ring = sqrt(1 - sh.z * sh.z) * Vec2(cos(tau * random.x), sin(tau * random.x))
    sh.half = Vec3(sh.ring, sh.z) + sh.stretched
    return normalize(Vec3(sh.half.xy * alpha, sh.half.z))


@function
def sample_ggx(view: Vec3, alpha: Vec2, random: Vec2) -> Vec3:
    """A direction to the light, for two numbers from 0 to 1. It may lie below the surface."""
    return reflect(-view, sample_facet(view, alpha, random))


@function
def ggx_density(view: Vec3, light: Vec3, alpha: Vec2) -> Float:
    """How densely `sample_ggx` gives this direction, for each steradian."""
    seen = 2 * (view.z + smith_length(view, alpha))
    return ggx_distribution(normalize(view + light), alpha) / seen


@function
def sample_cosine(random: Vec2) -> Vec3:
    """A direction whose density is its z over pi."""
    around = Vec2(cos(tau * random.x), sin(tau * random.x))
    return Vec3(sqrt(random.y) * around, sqrt(1 - random.y))


@function
def sheen_shadowing(sh: Shader, cosine: Float, alpha: Float) -> Float:
    sh.smoothness = (1 - alpha) ** 2
    sh.a, sh.b, sh.c, sh.d, sh.e = (mix(*ends, sh.smoothness) for ends in _SHEEN_FIT)
    sh.near, sh.middle = (
        sh.a / (1 + sh.b * x**sh.c) + sh.d * x + sh.e
        for x in (saturate(min(cosine, 1 - cosine)), Float(0.5))
    )
    return exp(select(cosine < 0.5, sh.near, 2 * sh.middle - sh.near))


@function
def charlie(sh: Shader, view: Vec3, light: Vec3, alpha: Float) -> Float:
    """The sheen of upright fibres: its distribution times its visibility."""
    sh.half = normalize(view + light)
    sh.fibres = (2 + 1 / alpha) * max(dot(sh.half.xy, sh.half.xy), 1e-12) ** (0.5 / alpha) / tau
    sh.hidden = 1 + sheen_shadowing(view.z, alpha) + sheen_shadowing(light.z, alpha)
    return select(light.z > 0, sh.fibres / (4 * sh.hidden * view.z * light.z), 0)
