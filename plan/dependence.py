"""What a material's texels depend on, from what was recorded while it was traced."""

from __future__ import annotations

from collections.abc import Iterable
from enum import IntEnum

from ..edsl.masks import reads_scene
from ..edsl.program import Program
from ..edsl.types.surface import WORLD_DIRECTIONS
from .scene import SceneMaterial

_DIRECTED = frozenset({"normal", "clearcoat_normal", "anisotropy", "anisotropy_direction"})


class Dependence(IntEnum):
    """Each takes in those before it."""

    NOTHING = 0  # It is the same all over.
    MESH = 1
    SCALE = 2  # Heights and masks are in scene units.
    ROTATION = 3
    POSITION = 4
    SCENE = 5  # the other objects too


def dependence(program: Program) -> Dependence:
    """Of a material's own program."""
    reads = program.reads
    if reads_scene(program):
        return Dependence.SCENE
    if "world_position" in reads:
        return Dependence.POSITION
    if reads & WORLD_DIRECTIONS:
        return Dependence.ROTATION
    if not reads:
        return Dependence.NOTHING
    is_measured = reads & {"texel_size", "masks"} or is_directed(program)
    return Dependence.SCALE if is_measured else Dependence.MESH


def widest_dependence(materials: Iterable[SceneMaterial]) -> Dependence:
    """Among those that are traced."""
    found = (dependence(each.program) for each in materials if each.program)
    return max(found, default=Dependence.NOTHING)


def is_directed(program: Program) -> bool:
    """Whether it may give maps in tangent space."""
    return bool(program.channels & _DIRECTED or "height" in program.channels)


def follows_tangents(program: Program) -> bool:
    """Whether it may give directions that turn with the UV islands, and not with the surface."""
    return bool(program.channels & _DIRECTED) and "world directions" not in program.reads


def needs_tangents(program: Program) -> bool:
    """Whether its texels would change with the tangents of its mesh."""
    return is_directed(program) or bool(program.reads & {"tangent_frame", "tangents"})
