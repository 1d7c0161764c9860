"""Masks and fields for an engine, which cannot work them out: baked into one image.

Three layers share a row of the image. A row has their high bytes on the left and the rest on the
right, since not every engine loads 16 bits. Each tile has a border, so that mipmaps keep them
apart. The image has no alpha, which importers tamper with.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ..bake.baker import bake
from ..bake.job import Part, Progress, Settings, share_of
from ..bake.masks.questions import Question
from ..bake.passes.mask_lookup import KINDS
from ..edsl.calls.material import Material
from ..edsl.live.interface import FieldSample, Input
from ..edsl.masks import BEVEL, CURVATURE, Mask, ask
from ..edsl.types.basic_types import Float, Int
from ..edsl.types.pbr import PBR
from ..edsl.types.surface import Surface
from .field_layers import showing_field

_FINE_STEPS = 15  # between two values of the high byte. More would only store the rays' noise.
_BORDER_SHARE = 16
_UNASKED = {CURVATURE: 0.05, BEVEL: 0.05}  # distances; 1 for the others
_UNASKED_SAMPLES = 64


@Material
def one_mask(
    s: Surface, distance: Float = Float(1), samples: Int = Int(1), kind: int = 0, axis: int = 0
) -> PBR:
    """As a height, which a bake gives in floats. A bevel is the X and Y of a normal map."""
    mask = KINDS[kind]
    found = ask(mask, s, distance, samples)
    return PBR(height=s.to_tangent(found)[axis] if mask.name == BEVEL else found)


@dataclass(frozen=True)
class Layer:
    """One number of a mask or a field, whose texels run from `low` to `high`."""

    question: Question | FieldSample
    axis: int
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class MaskMap:
    """Layer n is in row n // 3 from the bottom, and in channel n % 3."""

    layers: Sequence[Layer]
    pixels: NDArray[np.uint8]  # RGB, bottom row first
    border: int  # round each tile, in texels

    def placement(self, row: int, is_fine: bool) -> tuple[tuple[float, float], tuple[float, float]]:
        """The scale and then the offset that take a UV into a tile."""
        height, width = self.pixels.shape[:2]
        side, pitch = width // 2 - 2 * self.border, width // 2
        corner = (self.border + pitch * is_fine) / width, (self.border + pitch * row) / height
        return (side / width, side / height), corner

    @property
    def rows(self) -> int:
        return -(-len(self.layers) // 3)

    @property
    def distances(self) -> dict[Mask, list[float]]:
        found: dict[Mask, list[float]] = {}
        for question in dict.fromkeys(each.question for each in self.layers):
            if isinstance(question, Question):
                found.setdefault(question.mask, []).append(question.distance)
        return found

    def numbers(self, read: Input) -> list[int]:
        """Of the layers that answer this: two for a bevel, and else one for each of its numbers."""
        wanted, asked = read.sample or (read.mask, read.distance), [x.question for x in self.layers]
        keys = (each[:2] if isinstance(each, Question) else each for each in asked)
        return [number for number, key in enumerate(keys) if key == wanted]


def all_questions(masks: Iterable[Mask], asked: Sequence[Question]) -> list[Question]:
    """With one for each kind of mask that the present values leave unused."""
    found = []
    for mask in dict.fromkeys(masks):
        own = [each for each in asked if each.mask == mask]
        own = own or [Question(mask, _UNASKED.get(mask.name, 1.0), _UNASKED_SAMPLES)]
        samples = max(each.samples for each in own)
        found += [Question(mask, at, samples) for at in sorted({each.distance for each in own})]
    return found


def _width(question: Question | FieldSample) -> int:
    return 1 + (question.mask.name == BEVEL) if isinstance(question, Question) else question.width


def _showing(parts: Sequence[Part], question: Question | FieldSample, axis: int) -> list[Part]:
    if isinstance(question, FieldSample):
        return showing_field(parts, question, axis)
    values = {"distance": question.distance, "samples": question.samples}
    values |= {"kind": KINDS.index(question.mask), "axis": axis}
    return [replace(each, material=one_mask, values=values) for each in parts]


def bake_masks(
    parts: Sequence[Part],
    questions: Sequence[Question | FieldSample],
    settings: Settings,
    progress: Progress,
) -> MaskMap:
    """On the parts' `bake_uv`, in square tiles of the settings' size."""
    wanted = [(each, axis) for each in questions for axis in range(_width(each))]
    side, settings = settings.width, replace(settings, samples=1, height_map=True)
    border, layers = side // _BORDER_SHARE, []
    pitch = side + 2 * border
    pixels = np.zeros((-(-len(wanted) // 3), pitch, 2 * pitch, 3), np.uint8)
    for number, (question, axis) in enumerate(wanted):
        shown = _showing(parts, question, axis)
        found = bake(
            shown, settings, share_of(progress, number / len(wanted), 1 / len(wanted))
        ).height
        assert found is not None
        low, high = float(found.min()), float(found.max())
        high = high if high > low else low + 1
        steps = np.rint((found - low) / (high - low) * 255 * _FINE_STEPS)
        coarse, fine = np.divmod(np.pad(steps, border, "edge"), _FINE_STEPS)
        pixels[number // 3, ..., number % 3] = np.hstack([coarse, fine * (255 // _FINE_STEPS)])
        layers.append(Layer(question, axis, low, high))
    return MaskMap(layers, pixels.reshape(-1, 2 * pitch, 3), border)
