"""The strip under a picture of a value, which says what its shades mean."""

from __future__ import annotations

import numpy as np

from ..geometry.topology import Array
from .named_values import ValuePicture

_SMALLEST = 192  # pixels a side, below which a picture has no room for one
_PAPER, _INK = (30, 30, 30, 255), (235, 235, 235, 255)


def legend_height(size: tuple[int, int]) -> int:
    return max(min(size) // 12, 32) if min(size) >= _SMALLEST else 0


def with_legend(picture: ValuePicture, height: int) -> Array:
    """Its pixels, above a strip of this height."""
    from PIL import Image, ImageDraw, ImageFont

    pixels = picture.pixels()
    if not height:
        return pixels
    width, (low, high), inset = pixels.shape[1], picture.scale, height // 6
    strip = np.full((height, width, 4), _PAPER, np.uint8)
    if len(picture.ranges):
        ramp = np.linspace(low, high, width - 2 * inset)[:, None]
        components = 1 if picture.values.shape[2] == 1 else 3
        strip[inset : 2 * inset + 2, inset:-inset, :3] = picture.shades(ramp.repeat(components, 1))
    image = Image.fromarray(strip)
    draw = ImageDraw.Draw(image)
    try:
        font = ImageFont.load_default(height * 0.36)
    except (TypeError, ImportError):  # before Pillow 10.1, or without FreeType
        font = ImageFont.load_default()
    texts = {0.5: picture.name.encode("ascii", "replace").decode()}
    texts |= {0.0: f"{low:.4g}", 1.0: f"{high:.4g}"} if len(picture.ranges) else {}
    for place, text in texts.items():
        left = inset + place * (width - 2 * inset - draw.textlength(text, font))
        draw.text((left, height * 0.48), text, _INK, font)
    return np.concatenate([np.asarray(image)[::-1], pixels])
