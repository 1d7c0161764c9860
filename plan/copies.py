"""The places of an instanced mesh whose materials differ from one to the next.

They get a few bakes between them, and each a tint on one of those.
"""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..geometry.topology import Array

# What glTF has factors for: base colour, emission, roughness and metallic.
COLOR, EMISSION, ROUGHNESS, METALLIC, TINT_WIDTH = slice(0, 3), slice(3, 6), 6, 7, 8
UNSEEN_ERROR = 3e-5  # as a mean square of what a screen shows
_WEIGHTS = np.array([*[1 / 3] * 6, 1 / 16, 1 / 8])
_LEAST_LIT = 1e-7  # a mean square, below which a channel is black


@dataclass(frozen=True, eq=False)
class Copies:
    """Each array has a row for each place."""

    matrices: Array  # object to world
    values: Mapping[str, Array]  # of the materials' parameters, by name
    tints: Mapping[Hashable, Array] = field(default_factory=dict)  # by material

    @property
    def size(self) -> int:
        return len(self.matrices)


class Variant(NamedTuple):
    """One bake, and the kinds of copies that show it."""

    baked: int
    members: Array
    tints: Array  # (members, materials, TINT_WIDTH), which may be above 1


def kinds_of(inputs: Array, most: int) -> tuple[Array, Array]:
    """Rows in groups of like ones: a typical row for each, and each row's group.

    The group that is most spread out is halved, until all rows of each are equal.
    """
    inputs = np.nan_to_num(inputs)
    scaled = inputs / np.maximum(np.ptp(inputs, axis=0), 1e-12)
    groups = [np.arange(len(inputs))]
    spreads = [_spread(scaled)]
    while len(groups) < most and spreads[widest := int(np.argmax(np.max(spreads, 1)))].any():
        along = scaled[groups[widest], spreads[widest].argmax()]
        is_low = along <= (along.min() + along.max()) / 2
        halves = [groups[widest][is_low], groups[widest][~is_low]]
        groups[widest : widest + 1] = halves
        spreads[widest : widest + 1] = [_spread(scaled[half]) for half in halves]
    labels, typical = np.zeros(len(inputs), int), []
    for number, rows in enumerate(groups):
        labels[rows] = number
        typical.append(rows[np.square(scaled[rows] - scaled[rows].mean(0)).sum(1).argmin()])
    return np.array(typical), labels


def _spread(rows: Array) -> Array:
    return np.asarray(rows.var(axis=0) * len(rows) * (np.ptp(rows, axis=0) > 1e-6))


def choose_variants(
    factors: Array, others: Array, counts: Array, may_tint: Array, most: int
) -> tuple[list[Variant], float]:
    """For kinds of copies, each sampled at the same points. Also gives the error that is left.

    `factors` are the linear channels that can be tinted, as (kinds, materials, points, TINT_WIDTH).
    `others` are all the rest, as (kinds, numbers), scaled so that squares add up to an error.
    """
    powers = np.square(factors).mean(axis=2)
    products = np.einsum("kmpc,bmpc->bkmc", factors, factors) / factors.shape[2]
    tints = products / np.maximum(powers, _LEAST_LIT)[:, None]
    tints = np.where((powers > _LEAST_LIT)[:, None] & may_tint[:, None], tints, 1.0)
    shown = _on_screen(factors)
    errors = np.array(
        [
            np.square(_on_screen(baked * own[:, :, None]) - shown).mean(axis=2).sum(1) @ _WEIGHTS
            + np.square(others - rest).sum(axis=1)
            for baked, own, rest in zip(factors, tints, others, strict=True)
        ]
    )
    # Among bakes that serve equally well, the brightest has been sampled most exactly.
    order = np.argsort(-powers.sum(axis=(1, 2)), kind="stable")
    excess = np.maximum(errors - UNSEEN_ERROR, 0)[order]
    chosen, left = list[int](), np.full(len(counts), np.inf)
    while left.any() and len(chosen) < most:
        best = int((np.minimum(excess, left) @ counts).argmin())
        chosen.append(int(order[best]))
        left = np.minimum(left, excess[best])
    labels = errors[chosen].argmin(axis=0)
    groups = ((baked, np.flatnonzero(labels == number)) for number, baked in enumerate(chosen))
    variants = [Variant(baked, own, tints[baked, own]) for baked, own in groups if len(own)]
    return variants, float(left @ counts / counts.sum())


def _on_screen(factors: Array) -> Array:
    """Nearly sRGB for colours, and bright emission by its ratio."""
    shown = factors.copy()
    colors = factors[..., :ROUGHNESS].clip(0)
    shown[..., :ROUGHNESS] = np.sqrt(colors.clip(max=1)) + np.log(colors.clip(1)) / 2
    return shown
