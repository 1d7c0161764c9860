"""The few numbers of a stack that stay parameters when it becomes a script or a smart material."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from ..edsl.types.basic_types import Color, Float
from ..nodes.naming import Namer
from .stack import Source, Stack
from .tracing import BASE, default_of, layer_prefix, mask_prefix, source_prefix


class Exposed(NamedTuple):
    """A parameter. One that is no colour runs from 0 to 1."""

    name: str
    input: str  # the name of the value that it stands for
    kind: Any
    default: Any
    description: str


def exposed(stack: Stack, namer: Namer) -> list[Exposed]:
    """The colour of what lies all over, and for each other layer, how much of it there is."""
    return [each._replace(name=namer.claim(each.name)) for each in _candidates(stack)]


def _candidates(stack: Stack) -> Iterator[Exposed]:
    if stack.base and (color := _color(stack.base, BASE, "color", "The colour of the base")):
        yield color
    for number, layer in enumerate(stack.layers):
        if layer.source.is_empty:
            continue
        prefix, title = layer_prefix(number), layer.name.lower()
        amounts = [
            (mask_prefix(number, index), mask.source.values.get("amount", 0.5))
            for index, mask, _ in layer.mask_steps()
            if not mask.invert and any(slot.name == "amount" for slot in mask.source.slots)
        ]
        is_ground = not (number or stack.base or layer.masks)
        if is_ground and (color := _color(layer.source, prefix, title, f"The {title}'s colour")):
            yield color
        elif amounts:
            (owner, amount), about = amounts[0], f"How much {title} there is"
            yield Exposed(title, f"{source_prefix(owner)}amount", Float, _saturated(amount), about)
        else:
            about = f"The opacity of the {title}"
            yield Exposed(title, f"{prefix}opacity", Float, _saturated(layer.opacity), about)


def _saturated(value: float) -> float:
    return min(max(float(value), 0.0), 1.0)


def _color(source: Source, owner: str, name: str, description: str) -> Exposed | None:
    slot = next((slot for slot in source.slots if slot.annotation is Color), None)
    if slot is None:
        return None
    value = tuple(source.values.get(slot.name, default_of(slot)))
    return Exposed(name, source_prefix(owner) + slot.name, Color, value, description)
