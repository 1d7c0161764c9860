"""What of its object's pose a node material depends on.

Cycles' normals and tangents are in world space, so a bump reads the world's directions, and yet
gives the same texels however the object is turned. That holds while such directions only pass from
the nodes that make them to those that take them.
"""

from __future__ import annotations

import operator
from collections.abc import Mapping
from enum import Enum, auto

from ..edsl.calls.intrinsics import dot, normalize
from ..edsl.lib import geometry, normals
from ..edsl.lib.flatten import flatten
from ..edsl.types.surface import POSE_VALUES, WORLD_DIRECTIONS
from .expression import SURFACE, Call, Expr, Field, Rise, Routine, Setting, in_order


class _Kind(Enum):
    PLAIN = auto()  # the same however the object is turned
    TURNING = auto()  # a direction in the world, which turns with the object
    MATRIX = auto()  # the object's own
    UNKNOWN = auto()


_TAKE_DIRECTIONS = ("normal", "coat_normal", "tangent")  # as arguments of shaders and of these:
_MAKE_DIRECTIONS = (
    *(normals.bump, normals.normal_map, normals.displacement, normals.tangent_displacement),
    *(geometry.radial_tangent, geometry.uv_tangent, geometry.normal_to_world, "bevel_normal"),
)
_RULES: Mapping[tuple[object, ...], _Kind] = {
    (normals.displaced_normal, _Kind.PLAIN, _Kind.TURNING): _Kind.TURNING,
    (normals.normal_to_object, _Kind.MATRIX, _Kind.TURNING): _Kind.PLAIN,
    (dot, _Kind.TURNING, _Kind.TURNING): _Kind.PLAIN,
    (normalize, _Kind.TURNING): _Kind.TURNING,
    (operator.add, _Kind.TURNING, _Kind.TURNING): _Kind.TURNING,
    (operator.sub, _Kind.TURNING, _Kind.TURNING): _Kind.TURNING,
}


class Pose:
    """Corrects what tracing a material's result has recorded."""

    def __init__(self, result: Expr) -> None:
        """`result` must still have its Rises."""
        kinds: dict[str, _Kind] = {}
        every = list(in_order([result], into_routines=True))
        for expr in every:
            kinds[expr.key] = _kind_of(expr, kinds)
        self.is_rigid = kinds[result.key] == _Kind.PLAIN
        self._has_matrix = _Kind.MATRIX in kinds.values()
        self._moves_points = any(
            getattr(expr, "function", None) == "transform_point"
            and kinds[expr.parts[0].key] == _Kind.MATRIX
            for expr in every
        )

    def correct(self, reads: set[str]) -> None:
        """The object's matrices are plain values to the tracer, and its directions all alike."""
        if reads:
            reads.add("world directions")
        if self._has_matrix:
            reads.add("world_position" if self._moves_points else "world_normal")
        if self.is_rigid and reads & WORLD_DIRECTIONS:
            reads |= {"tangents"} if "tangent_frame" in reads else set()
            reads -= WORLD_DIRECTIONS
            reads.add("texel_size")  # as the scale still counts


def _kind_of(expr: Expr, kinds: Mapping[str, _Kind]) -> _Kind:
    parts = [kinds[part.key] for part in expr.parts]
    if isinstance(expr, Setting):
        return _Kind.MATRIX if expr.name in POSE_VALUES else _Kind.PLAIN
    if isinstance(expr, Field) and expr.parts[0].key == SURFACE.key:
        world = {"world_normal": _Kind.TURNING, "world_position": _Kind.UNKNOWN}
        return world.get(expr.name, _Kind.PLAIN)
    if isinstance(expr, Rise):
        return parts[0]
    if isinstance(expr, Routine):
        parts.append(kinds[expr.result.key])
    if isinstance(expr, Call):
        return _of_call(expr, parts, kinds)
    return _Kind.PLAIN if set(parts) <= {_Kind.PLAIN} else _Kind.UNKNOWN


def _of_call(call: Call, parts: list[_Kind], kinds: Mapping[str, _Kind]) -> _Kind:
    function = call.function
    if isinstance(function, Routine):
        parts = [*parts, kinds[function.key]]
    elif found := _RULES.get((function, *parts)):
        return found
    makes = function in _MAKE_DIRECTIONS
    positional, named = call.split(parts)
    if makes or function is flatten or getattr(function, "__name__", "").endswith("_bsdf"):
        if any(named.pop(name, _Kind.TURNING) != _Kind.TURNING for name in _TAKE_DIRECTIONS):
            return _Kind.UNKNOWN
        space = call.split(call.parts)[1].get("space")
        if getattr(space, "value", None) == "world":
            return _Kind.UNKNOWN
    allowed = {_Kind.PLAIN, _Kind.MATRIX} if makes else {_Kind.PLAIN}
    if not {*positional, *named.values()} <= allowed:
        return _Kind.UNKNOWN
    return _Kind.TURNING if makes else _Kind.PLAIN
