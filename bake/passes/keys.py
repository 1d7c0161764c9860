"""The word that each texel holds once it is rasterised.

Its top bits say how near the texel's centre is to a triangle, and the rest which triangle, so that
an atomic maximum keeps the nearest. Where no triangle is near, the top bits are zero, and the rest
is 1 more than the number of the texel that it copies, or 0 beyond the margin.
"""

from __future__ import annotations

from typing import Any

from ...edsl.types.basic_types import Int

INDEX_BITS = 26
MOST_TRIANGLES = 2**INDEX_BITS
INSIDE = 2 ** (32 - INDEX_BITS) - 1
BLOCK = 8  # texels are shaded, and far ones filled, in squares of this side


def is_covered(key: Any) -> Any:
    return key >= 1 << INDEX_BITS


def is_inside(key: Any) -> Any:
    return key >= INSIDE << INDEX_BITS


def index_of(key: Any) -> Int:
    return Int(key & (MOST_TRIANGLES - 1))
