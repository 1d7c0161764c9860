"""How much of a texture one texel covers, so that a filtered bake can leave out finer octaves."""

from __future__ import annotations

from typing import Any

from ..calls.intrinsics import length, min
from ..tracer.body import active
from ..tracer.inputs import uniform
from ..types.basic_types import Float
from .surfaces import for_footprints

FADING = "bake:fading"  # 1 where a texel has several samples


def footprint(point: Any) -> Float | None:
    """How far the point moves over a texel's shorter side, if that is known and wanted."""
    body = active()
    follower = for_footprints(body)
    if follower is None or not follower.of(point):
        return None
    with follower.unseen():
        reach = min(*map(length, follower.of(point))) * uniform(FADING, Float, 0.0)
        return Float(body.settle(reach, "footprint"))
