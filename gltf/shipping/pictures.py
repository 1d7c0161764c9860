"""An image at other sizes and qualities, each with the error that it would show on the surface."""

from __future__ import annotations

import math
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ...files.image_formats import decode_rgba, encode_jpeg, encode_webp, resized
from ...files.png import encode_png
from ...geometry.topology import Array
from ..schema import Malformed
from .image_uses import ImageUse

EXACT = 100  # the quality at which nothing is lost
ROUNDED = 101  # stands for lossless WebP of fewer levels
USUAL_QUALITY = 90
_LEAST_SIDE = 8
_WEBP_SIDE = 16383
_TINY = 64 * 64  # texels. Each is then large enough to be seen.
_FEW_COLORS, _WORTH_EXACT = 64, 2.0  # times the bytes
_GRAINY_BYTES = 0.2  # for each texel
_ROUNDED_STEP = 4  # of 255
_WORTH_A_BYTE = 2.5e-4  # the error that one more byte for each texel must remove


class Encoded(NamedTuple):
    data: bytes
    size: tuple[int, int]
    shrinks: int
    quality: int
    error: float  # a mean square, as in a render of the surface that it covers


class Picture:
    """One image of a file, in one format: "png", "jpeg" or "webp"."""

    def __init__(self, data: bytes, size: tuple[int, int], use: ImageUse, kind: str) -> None:
        self.source, self.use, self._kind = Encoded(data, size, 0, EXACT, 0.0), use, kind
        self._tried: dict[tuple[int, int], Encoded] = {}

    @cached_property
    def kind(self) -> str:
        """PNG stands in where JPEG lacks alpha, and where WebP cannot be so large."""
        if self._kind == "jpeg" and (self._pixels.shape[2] == 4 or self.is_crisp):
            return "png"
        return "png" if max(self.source.size) > _WEBP_SIDE else self._kind

    @property
    def is_crisp(self) -> bool:
        """Pixel art and palettes, whose every texel is meant."""
        return self.use.is_nearest or self.use.is_palette or math.prod(self.source.size) <= _TINY

    @property
    def most_shrinks(self) -> int:
        """Each halves the texels."""
        if self.use.is_nearest or self.use.is_palette:
            return 0
        return max(math.floor(2 * math.log2(max(self.source.size) / _LEAST_SIDE)), 0)

    def usual(self, quality: int | None) -> Encoded:
        """At full size. With no quality asked for, an image that the usual one harms gets more."""
        if self.kind == "png" or (self.is_crisp and self.kind == "webp"):
            return self.at(0, EXACT)
        lossy = self.at(0, quality or USUAL_QUALITY)
        if quality or self.kind != "webp":
            return lossy
        exact = self.at(0, EXACT) if _has_few_colors(self._pixels) else None
        if exact and len(exact.data) <= _WORTH_EXACT * len(lossy.data):
            return exact
        # Lossy WebP keeps two channels at half the resolution, whatever its quality.
        best, price = lossy, _WORTH_A_BYTE / math.prod(self.source.size)
        for better in (ROUNDED, EXACT):
            if best.error > _WORTH_A_BYTE / 4:
                best = min(best, self.at(0, better), key=lambda x: x.error + price * len(x.data))
        return best

    def at(self, shrinks: int, quality: int) -> Encoded:
        quality = EXACT if self.kind == "png" else quality
        if (shrinks, quality) not in self._tried:
            pixels = self._pixels if quality == EXACT and not shrinks else self._simplified
            if shrinks:
                width, height = (max(round(x / 2 ** (shrinks / 2)), 1) for x in self.source.size)
                pixels = resized(pixels, width, height, self.use.repeats)
            self._tried[shrinks, quality] = self._measured(
                self._encode(pixels, quality), shrinks, quality
            )
        return self._tried[shrinks, quality]

    @property
    def tried(self) -> list[Encoded]:
        return list(self._tried.values())

    def forget_pixels(self) -> None:
        """A scene's images may not all fit in memory. They are decoded again when needed."""
        for name in ("_pixels", "_simplified"):
            self.__dict__.pop(name, None)

    def _encode(self, pixels: Array, quality: int) -> bytes:
        if self.kind == "png":
            return encode_png(pixels)
        if self.kind == "jpeg":
            return encode_jpeg(pixels, quality, is_data=self.use.is_data)
        if quality >= EXACT:
            return encode_webp(_rounded(pixels) if quality == ROUNDED else pixels, None)
        data = encode_webp(pixels, quality)
        # Alpha is stored without loss. Opacity stays so, or the edges of a cut-out would crawl.
        # Other data gets fewer levels if it is so grainy that it is costly, and hides their steps.
        is_grainy = len(data) > _GRAINY_BYTES * pixels[..., 0].size
        if pixels.shape[2] == 4 and is_grainy and not self.use.is_opacity:
            return encode_webp(pixels, quality, alpha_quality=quality // 4)
        return data

    @cached_property
    def _pixels(self) -> Array:
        try:
            pixels = decode_rgba(self.source.data)
        except (OSError, SyntaxError, ValueError) as error:
            raise Malformed(f"an image is damaged ({error})") from error
        return pixels if self.use.read[3] and pixels[..., 3].min() < 255 else pixels[..., :3]

    @cached_property
    def _simplified(self) -> Array:
        """Channels that nothing reads repeat one that is read, since codecs keep grey best."""
        read = [k for k in (1, 0, 2) if self.use.read[k]]
        if len(read) == 3 or self.kind == "png":
            return self._pixels
        pixels = self._pixels.copy()
        for channel in {0, 1, 2}.difference(read):
            pixels[..., channel] = pixels[..., read[0]] if read else 255
        return pixels

    @cached_property
    def _wanted(self) -> Array:
        return self._sampled(self._pixels)

    def _measured(self, data: bytes, shrinks: int, quality: int) -> Encoded:
        pixels = decode_rgba(data)
        found, wanted = self._sampled(pixels), self._wanted
        squares = np.square(found - wanted)
        if (gain := self.use.gain) > 1:  # Its dark levels fill the screen's whole range.
            squares += np.square((found * gain).clip(0, 1) - (wanted * gain).clip(0, 1))
        if self.use.is_opacity:
            squares[:, :3] *= np.maximum(found, wanted)[:, 3:]
        error = float((squares * self.use.shows).sum(axis=1).mean())
        return Encoded(data, (pixels.shape[1], pixels.shape[0]), shrinks, quality, error)

    def _sampled(self, pixels: Array) -> Array:
        """RGBA at the use's places, as a viewer filters and cuts it."""
        use, size = self.use, np.array(pixels.shape[1::-1])
        at = (use.places * (1, -1) + (0, 1)).T * size[:, None] - 0.5
        low = np.floor(at + 0.5 * use.is_nearest).astype(np.int64)
        across, up = ((at - low) * (not use.is_nearest)).astype(np.float32)[..., None]
        mode: Any = "wrap" if use.repeats else "clip"
        x, y = (np.arange(n).take([k, k + 1], mode=mode) for n, k in zip(size, low, strict=True))
        near = pixels[y[:, None], x].astype(np.float32)
        rows = near[:, 0] + (near[:, 1] - near[:, 0]) * across
        values = np.ones((len(up), 4), np.float32)
        values[:, : pixels.shape[2]] = (rows[0] + (rows[1] - rows[0]) * up) / 255
        values[:, 3] = np.where(np.isnan(use.cutoffs), values[:, 3], values[:, 3] >= use.cutoffs)
        return values


def _has_few_colors(pixels: Array) -> bool:
    texels = pixels.reshape(-1, pixels.shape[2])
    some = texels[:: max(len(texels) // 4099, 1)]
    return len(np.unique(some, axis=0)) <= _FEW_COLORS


def _rounded(pixels: Array) -> Array:
    """With fewer levels of colour, among which are black, white and a normal map's 128."""
    levels = np.rint(np.arange(256) / _ROUNDED_STEP) * _ROUNDED_STEP
    return np.dstack([levels.clip(0, 255).astype(np.uint8)[pixels[..., :3]], pixels[..., 3:]])
