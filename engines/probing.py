"""Tiny bakes of a live material, for what must be settled before its controls are moved."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..bake.job import Progress, Settings
from ..bake.maps import Maps
from ..bake.probe import Prober, is_blended
from ..edsl.program import Parameter
from ..edsl.tracer.folding import INTEGER_RANGES
from .controls import is_adjustable
from .model import submeshes_of
from .subject import Subject

# How far along its range each control is moved, and whether the switches are turned over.
_TRIALS = ((0.0, False), (0.3, True), (0.7, False), (1.0, True))
_LONGEST_COUNT = 100  # that an Int is raised by, since it may count the rounds of a loop


def probe(subject: Subject, settings: Settings, tell: Progress) -> Maps:
    """With its present values."""
    return Prober(subject.scene, settings, tell).maps(submeshes_of(subject))


def probes(subject: Subject, settings: Settings, tell: Progress) -> list[Maps]:
    """As it is, then with its controls moved and time passed: what is opaque may not stay so."""
    found = [probe(subject, settings, tell)]
    for share, turns_over in _TRIALS:
        moved = {
            name: _moved(each, share, turns_over)
            for name, each in subject.controls.items()
            if is_adjustable(each.layout)
        }
        later = replace(settings, time=settings.time + 3 * share, frame=settings.frame + 72 * share)
        found.append(probe(subject.with_values(moved), later, tell))
    return found


def _moved(control: Parameter, share: float, turns_over: bool) -> Any:
    if control.layout.scalar == "bool":
        return np.logical_xor(control.default, turns_over).tolist()
    now = np.asarray(control.default, np.float64)
    low = np.minimum(2 * now, 0) if control.min is None else np.full_like(now, control.min)
    high = np.maximum(now, low) + 1 if control.max is None else np.full_like(now, control.max)
    low = np.minimum(low, high)
    if control.layout.scalar == "f32":
        return (low + share * (high - low)).tolist()
    least, most = INTEGER_RANGES[control.layout.scalar]
    high = np.minimum(high, now + _LONGEST_COUNT)
    return np.rint(low + share * (high - low)).clip(least, most).astype(np.int64).tolist()


def alpha_mode(trials: Sequence[Maps]) -> str:
    """The one of glTF's that serves them all."""
    alphas = [each.images["base_color"][..., 3] for each in trials]
    if all((each == 255).all() for each in alphas):
        return "OPAQUE"
    return "BLEND" if any(map(is_blended, alphas)) else "MASK"
