"""Where Cycles' rough highlights differ from glTF's.

The functions for plain GGX use only arithmetic, so they take Python's numbers too.
"""

from __future__ import annotations

from typing import Any

from ..calls.intrinsics import max, min, sqrt


def scattered_share(roughness: Any) -> Any:
    """The share of light that meets a rough surface again. Plain GGX loses it.

    It is a fit to renders of a ball.
    """
    return 1 - 1 / (1 + 1.9 * roughness**4)


def mirror_albedo(color: Any, roughness: Any) -> Any:
    """What a metal reflects over all its bounces, each of which takes on its colour."""
    again = scattered_share(roughness)
    return color * (1 - again) / (1 - min(color, 1.0) * again)


def mirror_color(albedo: Any, roughness: Any) -> Any:
    """The inverse of `mirror_albedo`."""
    again = scattered_share(roughness)
    return albedo / (1 - again + albedo * again)


def plain_ggx_color(color: Any, roughness: Any, metallic: Any, transmission: Any = 0.0) -> Any:
    """The colour with which a surface that keeps all light is as dark as one with plain GGX."""
    # Glass has two surfaces, and each takes on the root of its colour.
    lost = metallic * color + (1 - metallic) * transmission * 1.5 * color**0.5
    return color / (1 + scattered_share(roughness) * lost)


def stretched(roughness: Any, aspect: Any) -> dict[str, Any]:
    """glTF's roughness and anisotropy for a highlight that Cycles narrows by `aspect`.

    Cycles widens it by as much the other way. glTF only widens it, and does so towards 1.
    """
    across, along = roughness**2 * aspect, min(roughness**2 / aspect, 1.0)
    anisotropy = sqrt(max(along - across, 0.0) / max(1 - across, 1e-6))
    return {"roughness": roughness * sqrt(aspect), "anisotropy": anisotropy}
