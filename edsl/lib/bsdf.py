"""Blender's shader nodes as sums of lobes."""

from __future__ import annotations

from typing import Any


class BSDF:
    """A sum of lobes."""

    def __init__(self, **sums: Any) -> None:
        self.sums = sums


def emission_bsdf(color: Any, strength: Any = 1.0) -> BSDF:
    """Light."""
    return BSDF(emission=color * strength)
