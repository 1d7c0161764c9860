"""Bumps, normal maps and displacement, as Cycles has them. Normals are in world space."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ..calls.bits import is_finite
from ..calls.functions import function
from ..calls.intrinsics import all, dot, max, mix, normalize, saturate, select
from ..calls.material import Material
from ..calls.shader import Shader, var
from ..tracer.body import active
from ..tracer.origins import note_reading
from ..types.basic_types import Color, Float, Vec3
from ..types.conversion import lift
from ..types.matrices import Mat4
from ..types.pbr import PBR
from ..types.surface import Surface
from .geometry import normal_to_world, uv_frame
from .lattice import counting
from .probes import probed, probes_for


def rises(
    s: Surface, heights: Callable[..., Any], here: Sequence[Any], *more: Any, width: Any = 0.1
) -> list[Any]:
    """For each height, the pair of how far it rises over `s.step_x` and over `s.step_y`.

    `heights(s, *more)` is a `@function` that gives a tuple of them. `here` is that tuple at `s`.
    The slope is measured across `width` texels, as with the Filter Width of Blender's Bump.
    """
    here = [active().settle(lift(value, "a height"), "height") for value in here]
    probes = active().settle(probes_for(s, width), "probes")
    a, b = _evaluate(s, probes, heights, more, [type(value) for value in here], 2, len(here))
    return _over_steps(probes, a, b, here)


def rises_and_values(
    s: Surface,
    heights: Callable[..., Any],
    kinds: Sequence[Any],
    count: int,
    *more: Any,
    width: Any = 0.1,
) -> list[Any]:
    """The `rises` of the first `count` items that `heights` gives, and then all its items at `s`.

    `kinds` has their types. This compiles faster than a call of `heights` followed by `rises`.
    """
    probes = active().settle(probes_for(s, width), "probes")
    a, b, here = _evaluate(s, probes, heights, more, kinds, 3, count)
    return [*_over_steps(probes, a, b, here), *here]


def _evaluate(
    s: Surface,
    probes: Any,
    heights: Callable[..., Any],
    more: Sequence[Any],
    kinds: Sequence[Any],
    rounds: int,
    count: int,
) -> list[list[Any]]:
    """The items at each probe, and then at `s`. Earlier rounds keep only `count` of them."""
    sh, places = Shader(active()), ("at_a", "at_b", "here")[:rounds]
    names = [
        [f"{place}_{index}" for index in range(len(kinds) if place == places[-1] else count)]
        for place in places
    ]
    for row in names:
        for name, kind in zip(row, kinds, strict=False):
            setattr(sh, name, var(kind))
    # Drivers inline every call, so a loop spares them the copies.
    for index in counting(sh, "probe", 0, rounds - 1):
        found = heights(note_reading(probed(s, probes, index), s), *more)
        later = [[getattr(sh, name) for name in row[:count]] for row in names[1:]]
        for row, values in zip(names, [*later, found], strict=True):
            for name, value in zip(row, values, strict=True):
                setattr(sh, name, value)
    return [[getattr(sh, name) for name in row] for row in names]


def _over_steps(probes: Any, *heights: Sequence[Any]) -> list[Any]:
    """Rises to the probes, as rises over the surface's own steps."""
    return [
        tuple((a - here) * step.x + (b - here) * step.y for step in (probes.x, probes.y))
        for a, b, here in zip(*heights, strict=False)
    ]


def _or_else(normal: Any, fallback: Any) -> Vec3:
    return Vec3(select(all(is_finite(normal)) & (dot(normal, normal) > 0), normal, fallback))


def bump(
    s: Surface, rise: Sequence[Any], strength: Any = 1.0, distance: Any = 1.0, normal: Any = None
) -> Vec3:
    """Blender's Bump, for a height's pair of `rises`. A negative distance inverts it."""
    base = s.world_normal if normal is None else Vec3(normal)
    return bump_normal(s, base, rise[0] * distance, rise[1] * distance, strength)


@function
def bump_normal(sh: Shader, s: Surface, n: Vec3, x: Float, y: Float, strength: Float) -> Vec3:
    sh.tilted = s.bumped(n, x, y)
    return _or_else(normalize(mix(n, sh.tilted, max(strength, 0.0))), n)


@function
def with_height_in_normal(
    sh: Shader, s: Surface, material: Material, fixed: dict[str, Any], in_loop: bool = False
) -> PBR:
    """A material's values at `s`, with the slope of its height added to its tangent normal.

    `in_loop` takes both steps with one call, which a GPU's driver compiles a fifth faster.
    """
    sh.here = material.shade(s, fixed)
    if "height" not in active().trace.channels:
        return sh.here
    # Compilers drop all of the later calls but what the height depends on.
    if in_loop:
        sh.rise_x, sh.rise_y = var(0.0), var(0.0)
        for axis in counting(sh, "axis", 0, 1):
            moved = s.stepped(select(axis == 0, s.step_x, s.step_y))
            sh.rise_x = sh.rise_y
            sh.rise_y = material.shade(moved, fixed).height - sh.here.height
    else:
        sh.rise_x = material.shade(s.stepped(s.step_x), fixed).height - sh.here.height
        sh.rise_y = material.shade(s.stepped(s.step_y), fixed).height - sh.here.height
    sh.tilted = s.to_tangent(s.bumped(s.to_world(sh.here.normal), sh.rise_x, sh.rise_y))
    return sh.here.replace(normal=_or_else(sh.tilted, sh.here.normal))


def displaced_normal(s: Surface, rise: Sequence[Any]) -> Vec3:
    """The normal that a displacement gives, for that vector's pair of `rises`."""
    return s.bumped(s.world_normal, dot(rise[0], s.world_normal), dot(rise[1], s.world_normal))


def displacement(
    s: Surface, height: Any, midlevel: Any, scale: Any, normal: Any = None, to_world: Any = None
) -> Vec3:
    """Blender's Displacement, in world space. With the object's matrix, heights scale with it."""
    direction = normalize(s.world_normal) if normal is None else Vec3(normal)
    if to_world is not None:
        matrix = Mat4(to_world)
        direction = matrix.transform_direction(normalize(normal_to_object(matrix, direction)))
    return Vec3(direction * ((Float(height) - midlevel) * scale))


def normal_to_object(to_world: Any, normal: Any) -> Vec3:
    """A world normal in the space of an object, not of unit length."""
    return Vec3(sum(row.xyz * part for row, part in zip(Mat4(to_world), normal, strict=False)))


def tangent_displacement(s: Surface, offset: Any) -> Vec3:
    """An offset along the tangent, normal and bitangent of the UV map, in world space."""
    v = Vec3(offset)
    return Vec3(Vec3(v.x, v.z, v.y) @ uv_frame(s))


def normal_map(
    s: Surface,
    color: Any,
    strength: Any = 1.0,
    *,
    space: str = "tangent",
    flip: tuple[float, float, float] = (1, 1, 1),
    uv_map: str = "",
    to_object: Any = None,
    normal: Any = None,
) -> Vec3:
    """Blender's Normal Map, in "tangent", "world" or "object" space, which needs `to_object`.

    `flip` is (1, -1, 1) for DirectX's maps.
    """
    base, amount = s.world_normal if normal is None else normal, Float(strength)
    v = active().settle((Vec3(Color(color)) * 2 - 1) * flip, "mapped")
    if space == "tangent":
        scaled = Vec3(v.xy * amount, mix(1.0, v.z, saturate(amount)))
        return _or_else(active().settle(normalize(scaled @ uv_frame(s, uv_map))), base)
    aim = normal_to_world(to_object, v) if space == "object" else normalize(v)
    return _or_else(active().settle(normalize(mix(base, aim, max(amount, 0.0)))), base)
