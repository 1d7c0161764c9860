"""The size of maps, chosen by texel density."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ..geometry.uv_check import size_for_density
from .job import Part, Settings


def sized_for(parts: Sequence[Part], settings: Settings, density: float) -> Settings:
    """Settings whose square maps give each part that many texels a scene unit. 0 is off."""
    if not density or not parts:
        return settings
    size = max(
        size_for_density(p.mesh.bake_uv, p.mesh.triangles, p.mesh.positions, density, p.matrix)
        for p in parts
    )
    return replace(settings, width=size, height=size)
