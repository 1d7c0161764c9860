"""Moving texels to where they lower the error most, and saying where detail is still lost."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..geometry.topology import Array
from ..geometry.uv_check import MAX_SIZE

if TYPE_CHECKING:
    from .plan import Submesh

MOST_TEXELS = 2**24  # for a scene
_FACTORS = 2.0 ** np.arange(-2, 5)
# Errors are mean squares of values from 0 to 1, so 1e-4 is 40 dB.
_UNSEEN = 3e-5  # A surface gives up texels only while its error stays under this.
_LOST = 1e-3
_HELD = 2.5e-4
# By how much a million more texels must lower a scene's error: within what its area gives it, and
# beyond that. Images have a finest detail that can be reached, and noise has none.
_LEAST_GAIN, _GAIN_FOR_IMAGES, _GAIN_FOR_NOISE = 1e-6, 1e-4, 3e-3
_GRAINY_TILT = 0.01


class Detail(NamedTuple):
    """Of a material, for texels of falling widths in the world."""

    lengths: Array
    errors: Array
    tilts: Array  # the variance of its normals

    def error(self, length: Array | float) -> Array:
        return self._at(self.errors, length)

    def has_grain(self, length: float) -> bool:
        """Whether texels so wide hide steep bumps."""
        return bool(self._at(self.tilts, length / 2) > _GRAINY_TILT)

    def aliases(self, length: float) -> bool:
        """Whether a few samples are too few for texels so wide."""
        return bool(self.error(length / 2) > _LOST)

    def _at(self, values: Array, length: Array | float) -> Array:
        along = np.log(self.lengths[::-1]), np.log(values[::-1] + 1e-12)
        return np.asarray(np.exp(np.interp(np.log(length), *along)))


DetailOf = Callable[["Submesh"], Detail | None]


def follow_detail(texels: Mapping[Submesh, float], detail_of: DetailOf) -> dict[Submesh, float]:
    """The same budget, or less if that loses nothing, or more if much is gained."""
    measured = {each: found for each in texels if (found := detail_of(each))}
    if not measured:
        return dict(texels)
    given, budget = np.array([texels[each] for each in measured]), sum(texels.values())
    choices = given[:, None] * _FACTORS
    rows = zip(measured.items(), choices, strict=True)
    errors = np.array([found.error(np.sqrt(each.area / row)) for (each, found), row in rows])
    errors[(_FACTORS < 1) & (errors > _UNSEEN)] = np.inf
    errors *= given[:, None] / budget
    limits = np.array(
        [_GAIN_FOR_IMAGES if _reads_images(each) else _GAIN_FOR_NOISE for each in measured]
    )

    def chosen(gains: Array) -> Array:
        costs = errors + gains[:, None] * choices / 1e6
        return np.asarray(given * _FACTORS[costs.argmin(axis=1)])

    gains = np.full(len(given), _LEAST_GAIN)
    while chosen(gains).sum() > given.sum() * 1.001 and (gains < limits).any():
        gains = np.minimum(gains * 1.5, limits)
    while chosen(gains).sum() > max(MOST_TEXELS, given.sum()) * 1.001:
        gains *= 1.5
    return {**texels, **dict(zip(measured, chosen(gains).tolist(), strict=True))}


def size_to_hold(detail: Detail, length: float, side: int) -> int | None:
    """For maps with texels so wide: a larger side, if it would keep what is now lost."""
    factors = 2 ** np.arange(1, max(round(math.log2(MAX_SIZE / side)), 0) + 1)
    enough = factors[detail.error(length / factors) < _HELD]
    return side * int(enough[0]) if len(enough) and detail.error(length) > _LOST else None


def _reads_images(submesh: Submesh) -> bool:
    return any(np.ndim(value) == 3 for value in submesh.material.values.values())
