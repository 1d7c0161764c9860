"""Fresnel's law, and what stands for it in node materials."""

from __future__ import annotations

from typing import Any

from ..calls.intrinsics import max, min, mix, sqrt
from ..types.basic_types import Float

_TYPICAL_COSINE = 0.8  # Most of a round shape is seen at about this angle.


def reflectance(ior: Any) -> Any:
    """The share of light that a dielectric reflects head-on."""
    return ((ior - 1) / (ior + 1)) ** 2


def fresnel(cosine: Any, ior: Any) -> Float:
    """The share of unpolarised light that a dielectric reflects, by the cosine of its angle."""
    c, eta = abs(Float(cosine)), max(Float(ior), 1e-5)
    g = sqrt(eta * eta - 1 + c * c)  # 0 where all is reflected
    a, b = (g - c) / (g + c), (c * (g + c) - 1) / (c * (g - c) + 1)
    return Float(mix(1.0, 0.5 * a * a * (1 + b * b), Float(g > 0)))


def facing(cosine: Any, blend: Any = 0.5) -> Float:
    """Layer Weight's Facing, by the cosine of the angle of view."""
    b = min(max(Float(blend), 0.0), 1 - 1e-5)
    return Float(1 - abs(Float(cosine)) ** mix(2 * b, 0.5 / (1 - b), Float(b >= 0.5)))


def facing_ior(blend: Any) -> Float:
    """The index of refraction that reflects about as much as Layer Weight's Facing."""
    root = sqrt(min(facing(_TYPICAL_COSINE, blend), 0.8))
    return Float((1 + root) / (1 - root))


def coat_strength(ior: Any) -> Float:
    """What a coat reflects at a slant, as a multiple of glTF's, whose IOR is 1.5."""
    eta = max(Float(ior), 1e-5)
    return Float(fresnel(0.5, max(eta, 1 / eta)) / fresnel(0.5, 1.5))
