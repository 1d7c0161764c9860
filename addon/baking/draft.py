"""A bake for a live preview: small, with one sample, and in PNG files that are not compressed."""

from __future__ import annotations

import struct
import zlib
from dataclasses import replace
from typing import Any

import numpy as np

from ...bake.job import Progress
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
            texture.files[tile] = {key: _stored_png(maps.images[key]) for key in maps.textured}
    return result


def _stored_png(rgba: Any) -> bytes:
    """Compressing a preview and decoding it again would take as long as shading it."""
    height, width, _ = rgba.shape
    rows = np.zeros((height, 1 + 4 * width), np.uint8)  # each begins with 0, for no filter
    rows[:, 1:] = rgba[::-1].reshape(height, -1)
    header = struct.pack(">4sIIBB3x", b"IHDR", width, height, 8, 6)
    parts = [b"\x89PNG\r\n\x1a\n"]
    for chunk in (header, b"IDAT" + zlib.compress(rows.data, 0), b"IEND"):
        parts += [struct.pack(">I", len(chunk) - 4), chunk, struct.pack(">I", zlib.crc32(chunk))]
    return b"".join(parts)
