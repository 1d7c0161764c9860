"""What a Surface knows of the geometry around it, and who supplies that to a program."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, Protocol

from .program import Program
from .tracer.body import active
from .tracer.following import opaque
from .tracer.inputs import uniform
from .types.basic_types import Float

OCCLUSION, THICKNESS, CURVATURE, BEVEL = "occlusion", "thickness", "curvature", "bevel"
THICKNESS_CONE = math.radians(20)  # around the inward normal, in which thickness is measured
_PREFIX = "surface:mask "


@dataclass(frozen=True)
class Mask:
    """A kind of question. All but occlusion look at the object's own triangles only."""

    name: str
    inside: bool = False
    only_local: bool = True


class Masks(Protocol):
    """A renderer's answers."""

    def __call__(self, mask: Mask, surface: Any, distance: Any, samples: Any) -> Any:
        """A world normal for BEVEL, and otherwise a Float. The arguments may be traced."""


def supply_masks(masks: Masks) -> None:
    """Answer the masks of the program being traced. Call it before the material.

    A bake answers from layers that it computed beforehand. Another renderer may answer from
    formulas, or from its own rays: docs/python.md has an example.
    """
    active().trace.once["masks"] = masks


def ask(mask: Mask, surface: Any, distance: Any, samples: Any) -> Any:
    active().trace.reads.add("masks")
    masks: Masks = active().trace.once.get("masks", _alone)
    if active().target.shades_pixels:  # whose masks are plain arithmetic
        return masks(mask, surface, distance, samples)
    return opaque(lambda s, reach: masks(mask, s, reach, samples), surface, distance)


def _alone(mask: Mask, surface: Any, distance: Any, samples: Any) -> Any:
    """As on a flat surface with nothing near, unless the host sets the parameter."""
    name = _PREFIX + mask.name + " in the scene" * (not mask.only_local)
    share = uniform(name, Float, 0.0 if mask.name == CURVATURE else 1.0)
    if mask.name == BEVEL:
        return share * surface.world_normal
    return share * (distance if mask.name == THICKNESS else 1.0)


def reads_masks(program: Program) -> bool:
    """Whether a material's own program depends on the geometry around a point."""
    return any(parameter.name.startswith(_PREFIX) for parameter in program.parameters)


def reads_scene(program: Program) -> bool:
    """Whether it depends on other objects too."""
    return any(p.name == f"{_PREFIX}{OCCLUSION} in the scene" for p in program.parameters)
