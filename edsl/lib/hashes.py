"""Hashes: integers to well-mixed bits."""

from __future__ import annotations

from ..basic_types import UInt, UVec3
from ..functions import function
from ..shader import Shader, var


def _rotated(x: UInt, distance: int) -> UInt:
    return (x << distance) | (x >> (32 - distance))


@function
def lookup3(sh: Shader, key: UVec3) -> UInt:
    """Bob Jenkins' lookup3 of three words, seeded as Blender seeds it."""
    seed = 0xDEADBEEF + 3 * 4 + 13
    sh.a, sh.b, sh.c = (var(word + seed) for word in key)
    for distance, (changed, by) in zip(
        (14, 11, 25, 16, 4, 14, 24), "cb ac ba cb ac ba cb".split(), strict=True
    ):
        other = getattr(sh, by)
        setattr(sh, changed, (getattr(sh, changed) ^ other) - _rotated(other, distance))
    return sh.c
