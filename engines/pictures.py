"""A shader's images, in the smallest form that holds them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from ..edsl.errors import ShadeloomError
from ..edsl.live.interface import Sampler
from ..edsl.targets.glsl import GLSL
from ..edsl.targets.raster import RasterTarget
from ..files.png import encode_png
from ..files.srgb import to_linear, to_srgb
from ..files.writing import safe_name
from ..naming import distinct_names

MASKS = "masks"  # the label of the mask map, which no other image gets
_SAME_NUMBER = 1e-6
# Its names have capitals, to differ from those of all controls.
_FROM_SRGB = """\
vec4 {name}(vec4 Texel) {
    vec3 Curved = pow((Texel.rgb + 0.055) / 1.055, vec3(2.4));
    return vec4(mix(Curved, Texel.rgb / 12.92, step(Texel.rgb, vec3(0.04045))), Texel.a);
}"""


@dataclass(frozen=True, eq=False)
class Picture:
    """RGBA, with the bottom row first. With `is_srgb`, its colours are yet to be made linear."""

    pixels: NDArray[Any]
    is_srgb: bool = False

    @property
    def is_bytes(self) -> bool:
        return bool(self.pixels.dtype == np.uint8)

    def floats(self) -> NDArray[np.float32]:
        top = np.iinfo(self.pixels.dtype).max if self.pixels.dtype.kind == "u" else 1
        return self.pixels.astype(np.float32) / np.float32(top)

    def png(self) -> bytes:
        is_opaque = (self.pixels[..., 3] == np.iinfo(self.pixels.dtype).max).all()
        return encode_png(self.pixels[..., : 3 if is_opaque else 4])


def picture_of(sampler: Sampler) -> Picture:
    """Floats that came from an ordinary picture become its bytes again."""
    if sampler.pixels is None:
        raise ShadeloomError(f"the material needs an image for '{sampler.parameter}'")
    given = np.asarray(sampler.pixels)
    given = given.reshape(*given.shape[:2], -1)
    is_whole = given.dtype.kind == "u" and sampler.layout.scalar.startswith("unorm")
    dtype: Any = given.dtype if is_whole or given.dtype == np.float16 else np.dtype(np.float32)
    pixels = np.full((*given.shape[:2], 4), np.iinfo(dtype).max if is_whole else 1, dtype)
    pixels[..., : 3 if given.shape[2] == 1 else given.shape[2]] = given
    if is_whole or sampler.is_table:
        return Picture(pixels)
    for is_srgb in (False, True):
        may_fit = _as_bytes(pixels[:: len(pixels) // 8 + 1], is_srgb) is not None
        if may_fit and (found := _as_bytes(pixels, is_srgb)) is not None:
            return Picture(found, is_srgb)
    return Picture(pixels)


def _as_bytes(pixels: NDArray[Any], is_srgb: bool) -> NDArray[np.uint8] | None:
    stored = np.nan_to_num(pixels.astype(np.float32)).clip(0, 1)
    if is_srgb:
        stored[..., :3] = to_srgb(stored[..., :3])
    levels = np.rint(stored * 255)
    back = levels / 255
    if is_srgb:
        back[..., :3] = to_linear(back[..., :3])
    return levels.astype(np.uint8) if np.abs(back - pixels).max() <= _SAME_NUMBER else None


def labelled(samplers: Sequence[Sampler]) -> dict[str, tuple[str, Picture]]:
    """For each sampler's name, a label for a file, and the picture. Some may share both."""
    first: dict[int, Sampler] = {}
    for each in samplers:
        first.setdefault(id(each.pixels), each)
    labels = distinct_names([MASKS, *(safe_name(each.parameter) for each in first.values())])[1:]
    found = dict(zip(first, zip(labels, map(picture_of, first.values()), strict=True), strict=True))
    return {each.name: found[id(each.pixels)] for each in samplers}


class PictureReader(RasterTarget):
    """For an engine that loads the files of `picture_of` as plain numbers, and only repeats."""

    from_srgb: ClassVar[str]  # a function of a texel, with {name} for its name

    def decoded(self, variables: Sequence[str], texel: str) -> str:
        sampler, once = self.sampler_of(variables), self.trace.once
        if (key := ("is sRGB", id(sampler.pixels))) not in once:
            once[key] = picture_of(sampler).is_srgb
        return f"{self.helper('from_srgb', self.from_srgb)}({texel})" if once[key] else texel


class PictureGLSL(PictureReader, GLSL):
    from_srgb = _FROM_SRGB

    def texel(self, sampler: Sequence[str], at: str) -> str:
        return self.decoded(sampler, super().texel(sampler, at))

    def filtered(self, sampler: Sequence[str], uv: str, along_x: str, along_y: str) -> str:
        if (wrap := self.sampler_of(sampler).wrap) != "repeat":
            folded = f"1.0 - abs(mod({uv}, 2.0) - 1.0)" if wrap == "mirror" else uv
            edge = f"0.5 / vec2({self.image_size(sampler)})"
            uv = f"clamp({folded}, {edge}, 1.0 - {edge})"
        return self.decoded(sampler, super().filtered(sampler, uv, along_x, along_y))
