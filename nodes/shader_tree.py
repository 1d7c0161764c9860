"""What the mixed shaders of a material amount to, told before they are traced."""

from __future__ import annotations

import operator
from enum import Enum, auto
from typing import Any

from ..edsl.lib import bsdf, spectrum, toon
from ..edsl.types.basic_types import Float
from .expression import Call, Expr, Texels, call, in_order
from .run import fold

BACK = "shadeloom_back"  # an attribute that is 1 on the reversed copies of faces
# What a bake knows of its ray and its side. A flag has a key that no other number has.
NO, YES = call(Float, False), call(Float, True)


class Sides(Enum):
    """How a material's back compares with its front."""

    ALIKE = auto()
    FRONT_ONLY = auto()
    DIFFERENT = auto()


def is_call(expr: Expr, function: Any) -> bool:
    return isinstance(expr, Call) and expr.function is function


def leaves(shader: Expr) -> list[Call]:
    """The shaders that it mixes and adds."""
    found, pending, seen = [], [shader], set()
    while pending:
        shader = pending.pop()
        if shader.key not in seen:
            seen.add(shader.key)
            if is_call(shader, bsdf.mix_shader) or is_call(shader, operator.add):
                pending += shader.parts[:2]
            elif isinstance(shader, Call):
                found.append(shader)
    return found


def settled(value: Expr) -> Any:
    """The number that follows from the ray or the side alone, or else None."""
    if value.varies or not any(each.key in (NO.key, YES.key) for each in in_order([value])):
        return None
    return fold(value)


def _named(shader: Call) -> dict[str, Expr]:
    return shader.split(shader.parts)[1]


def is_clear(shader: Expr) -> bool:
    """Whether nothing of it is to be seen."""

    def hides_nothing(leaf: Call) -> bool:
        if leaf.function is bsdf.transparent_bsdf:
            return not leaf.parts or min(fold(leaf.parts[0]) or (0,)) >= 1
        return "alpha" in _named(leaf) and settled(_named(leaf)["alpha"]) == 0

    return all(map(hides_nothing, leaves(shader)))


def transmits(shader: Expr) -> bool:
    """Whether some of it is glass."""

    def is_glass(leaf: Call) -> bool:
        if leaf.function is bsdf.dielectric:
            return shows_inside(leaf.parts[0])
        return leaf.function is bsdf.glass_bsdf or "transmission" in _named(leaf)

    return any(map(is_glass, leaves(shader)))


def shows_inside(shader: Expr) -> bool:
    """Whether one may see through some of it."""

    def is_veil(leaf: Call) -> bool:
        alpha = _named(leaf).get("alpha")
        is_solid = alpha is None or (fold(alpha) or 0) >= 1
        return leaf.function is bsdf.transparent_bsdf or not is_solid

    return transmits(shader) or any(map(is_veil, leaves(shader)))


def is_shadeless(shader: Expr, asks_ray: bool) -> bool:
    """Whether it only shows colours, and is not meant as a lamp.

    That is a colour linked to a shader's socket, or an emission for the camera or of toon shades.
    """
    lights = [leaf for leaf in leaves(shader) if leaf.function is not bsdf.transparent_bsdf]
    if not lights or any(leaf.function is not bsdf.emission_bsdf for leaf in lights):
        return False
    if any(map(_may_exceed_white, lights)):  # An unlit colour cannot.
        return False
    is_toon = any(is_call(each, toon.shader_to_rgb) for each in in_order([shader]))
    return asks_ray or is_toon or all(len(leaf.parts) == 1 for leaf in lights)


def _may_exceed_white(emission: Call) -> bool:
    color, *others = emission.parts
    strength = fold(others[0]) if others else 1.0
    is_radiance = any(
        is_call(each, spectrum.blackbody)
        or (isinstance(each, Texels) and each.picture.dtype.startswith("float"))
        for each in in_order([color], into_routines=True)
    )
    return is_radiance or strength is None or max(fold(color) or (1.0,)) * strength > 1 + 1e-6
