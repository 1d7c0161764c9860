"""The values that stay adjustable in an engine."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..edsl.program import Layout, Parameter
from ..edsl.tracer.folding import shortest
from ..edsl.tracer.names import Names, identifier
from ..edsl.types.basic_types import Vec3
from ..naming import listed
from .model import ModelObject

CENTER, SIZE = "shadeloom:texture center", "shadeloom:texture size"
_SAME_PLACE = 1e-4  # in Generated coordinates


@dataclass(frozen=True)
class Control:
    """A number, a switch, a vector or a linear colour."""

    key: str  # an identifier, in lower case
    label: str  # the user's own text
    layout: Layout
    numbers: tuple[Any, ...]
    min: float | None = None
    max: float | None = None
    description: str = ""

    @property
    def is_color(self) -> bool:
        return self.layout.name == "Color"


def is_adjustable(layout: Layout) -> bool:
    """Matrices, arrays and structs are compiled in."""
    return not (layout.fields or len(layout.shape) > 1 or "[" in layout.name)


def controls_of(parameters: Mapping[str, Parameter], notes: list[str]) -> dict[str, Control]:
    """Those that are adjustable, with a note on any others."""
    names, found = Names(lambda _: False), {}
    for name, each in parameters.items():
        layout = each.layout
        if is_adjustable(layout):
            convert = {"f32": _float, "bool": bool}.get(layout.scalar, int)
            numbers = tuple(map(convert, np.ravel(each.default)[: layout.words].tolist()))
            key = names.claim(identifier(each.name).lower())
            found[name] = Control(
                key, each.name, layout, numbers, each.min, each.max, each.description
            )
    if others := [each.name for name, each in parameters.items() if name not in found]:
        notes.append(f"Only numbers, vectors and colours stay adjustable, so not {listed(others)}")
    return found


def _float(number: float) -> float:
    return float(shortest(float(np.float32(number))))


def texture_space(
    objects: Sequence[ModelObject], others: Mapping[str, Control]
) -> dict[str, Control]:
    """CENTER and SIZE, if one box gives all Generated coordinates. Any mesh can then wear it."""
    meshes = [each.part.mesh for each in objects]
    points = np.concatenate([each.positions for each in meshes]).astype(np.float64)
    generated = np.concatenate([each.generated for each in meshes]).astype(np.float64)
    spans, extent = np.ptp(generated, axis=0), np.ptp(points, axis=0)
    size = np.where(spans * extent > 0, extent / np.where(spans > 0, spans, 1) / 2, 1)
    center = points.mean(axis=0) - (generated.mean(axis=0) - 0.5) * 2 * size
    if np.abs((points - center) / (2 * size) + 0.5 - generated).max() > _SAME_PLACE:
        return {}
    names, found = Names({each.key for each in others.values()}.__contains__), {}
    for name, value, part in ((CENTER, center, "The middle"), (SIZE, size, "Half the size")):
        label = name.partition(":")[2]
        numbers = tuple(_float(0.0 + round(x, 9)) for x in value.tolist())
        about = f"{part} of the box that Generated coordinates fill, in Blender's axes"
        found[name] = Control(names.claim(label), label, Vec3._layout, numbers, description=about)
    return found
