"""The curves of actions, in any version of Blender."""

from __future__ import annotations

from typing import Any


def curves(animation: Any) -> list[Any]:
    """Those that play on a datablock or in a strip. Its action may have slots for others too."""
    return [curve for each in curve_lists(animation) for curve in each]


def curve_lists(animation: Any) -> list[Any]:
    """Blender's collections that hold them."""
    slot = getattr(animation, "action_slot", None)
    return [each for own, each in _by_slot(animation.action) if own is None or own == slot]


def action_curves(action: Any) -> list[Any]:
    """Those of all its slots."""
    return [curve for _, each in _by_slot(action) for curve in each]


def _by_slot(action: Any) -> list[tuple[Any, Any]]:
    if not getattr(action, "layers", None):  # before Blender 4.4
        return [(None, action.fcurves)] if hasattr(action, "fcurves") else []
    strips = (strip for layer in action.layers for strip in layer.strips)
    return [(bag.slot, bag.fcurves) for strip in strips for bag in strip.channelbags]
