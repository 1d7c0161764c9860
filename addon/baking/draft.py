"""A bake for a live preview: small, with one sample, and in PNG files that are not compressed."""

from __future__ import annotations

from dataclasses import replace

from ...bake.job import Progress
from ...files.png import store_png
from .compute import compute
from .plan import Plan, Result

_MARGIN = 4


def compute_draft(plan: Plan, most: int, progress: Progress) -> Result:
    """As `compute`, with maps of `most` texels a side at most."""
    full = plan.request.settings
    size = most if plan.request.density else min(most, full.width)
    settings = replace(full, width=size, height=size, samples=1, margin=min(full.margin, _MARGIN))
    request = replace(plan.request, settings=settings, density=0.0, for_folder=True)  # no files
    result = compute(replace(plan, request=request), progress)
    for texture in set(result.textures.values()):
        for tile, maps in texture.maps.items():
            texture.files[tile] = {key: store_png(maps.images[key]) for key in maps.textured}
    return result
