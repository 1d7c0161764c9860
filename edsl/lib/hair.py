"""The colour of a mass of hair, after Chiang, Bitterli, Tappan and Burley's model of 2016."""

from __future__ import annotations

from typing import Any

from ..calls.intrinsics import exp, log, max, mix, saturate, sqrt
from ..types.basic_types import Color, Float, Vec3

_FIT = (0.245, 5.574, -10.73, 2.532, -0.215, 5.969)  # a polynomial, from its highest power down
_EUMELANIN, _PHEOMELANIN = (0.506, 0.841, 1.653), (0.343, 0.733, 1.924)  # what each absorbs


def _depth(radial_roughness: Any) -> Any:
    spread, total = saturate(Float(radial_roughness)), Float(0)
    for coefficient in _FIT:
        total = total * spread + coefficient
    return total


def strand_color(color: Any) -> Color:
    """Of opaque strands that stand for hair of this colour.

    Hair passes light on where they cast shadows, so they are lighter: by about half of what a path
    tracer would need, since most viewers draw few of those shadows.
    """
    mass = saturate(Color(color))
    return Color(2 * mass / (1 + mass))


def absorption_color(absorption: Any, radial_roughness: Any) -> Color:
    """Of hair with this absorption coefficient."""
    return Color(exp(-sqrt(max(Vec3(absorption), 0.0)) * _depth(radial_roughness)))


def melanin_color(
    melanin: Any, redness: Any, tint: Any, radial_roughness: Any, strength: Any = 1.0
) -> Color:
    """Of hair with a share of melanin from 0 to 1, which `strength` multiplies, and then dyed."""
    amount = -log(max(1 - Float(melanin) * strength, 1e-4))
    pigment = mix(Vec3(*_EUMELANIN), Vec3(*_PHEOMELANIN), Float(redness)) * amount
    dye = log(max(Vec3(tint), 1e-8)) / _depth(radial_roughness)
    return absorption_color(pigment + dye * dye, radial_roughness)
