"""From high-poly parts to a low-poly one: finding each sample's point, shading it, and resolving.

The samples of a texel may land on different parts, so each part's material runs in a pass of its
own, and adds to sums that the last pass turns into maps. Directions are summed in world space.
"""

from __future__ import annotations

from collections.abc import Mapping
from itertools import accumulate
from typing import Any

from ...edsl.calls.functions import function
from ...edsl.calls.intrinsics import cross, dot, length, max, normalize
from ...edsl.calls.kernel import KernelSource, trace_kernel
from ...edsl.calls.material import Material
from ...edsl.calls.shader import Shader, var
from ...edsl.calls.threads import thread_position
from ...edsl.lib.bvh import Bvh
from ...edsl.program import Program
from ...edsl.tracer.body import Body
from ...edsl.tracer.inputs import bind, uniform
from ...edsl.types.basic_types import Bool, Float, Int, Vec2, Vec3
from ...edsl.types.buffers import Buffer, Output
from ...edsl.types.matrices import Mat3
from ...edsl.types.pbr import DIRECTIONS, PBR
from ...edsl.types.value import leaves
from .interpolate import Placement, Triangle, blend, surface_at, weights_near
from .keys import BLOCK
from .report import MISSED, count
from .sample_points import SamplePoint, find_sample_point
from .shade import Variant, channels_at, filtered_means, find_triangle, write_texel

SUMS, SUMS_LENGTH = "bake:sums", "bake:sums length"
# The sums have a layer for each number here. All but directions are summed less their defaults, so
# that a material need not add to a channel that it does not set.
WIDTHS = {name: 3 if name in DIRECTIONS else kind._size for name, kind in PBR._fields.items()}
WIDTHS |= {"not finite": 1, "missed": 1}
FIRST_LAYER = dict(zip(WIDTHS, accumulate(WIDTHS.values(), initial=0), strict=False))
LAYERS = sum(WIDTHS.values())
_SETS = "bake:sets "
_MOST_BACK_FACES = 8


@KernelSource
def project(
    sh: Shader,
    tree: Bvh,
    directions: Buffer[Mat3],
    reach: Float,
    found: Output[SamplePoint],
    has_cage: bool,
) -> None:
    """The outermost front face along a ray, or else the point itself, numbered after the tree's."""
    find_sample_point(sh)
    placement, weights = uniform("bake:placement", Placement), sh.sample_point.weights
    sh.outwards = Vec3(1 - weights.x - weights.y, weights) @ directions[sh.index]
    sh.up = normalize(sh.outwards)
    sh.position = placement.linear @ blend(sh.triangle, "position", weights) + placement.translation
    sh.nudge = max(max(abs(sh.position)), reach) * 2.0**-19
    sh.above = var(length(sh.outwards) if has_cage else reach)
    sh.below = max(sh.above, reach)
    sh.result = var(
        sh.sample_point.replace(number=sh.sample_point.number + uniform("high triangles", Int))
    )
    with sh.for_(_MOST_BACK_FACES):
        sh.hit = tree.cast(sh.position + sh.up * sh.above, -sh.up, sh.above + sh.below)
        with sh.if_(~sh.hit.found):
            sh.break_()
        with sh.if_(dot(sh.hit.normal, sh.up) > 0):
            offset = sh.above - sh.hit.distance
            sh.result = SamplePoint(
                sh.hit.triangle + 1, sh.hit.weights, sh.sample_point.spacing, offset
            )
            sh.break_()
        sh.above -= sh.hit.distance + sh.nudge
    found[thread_position().x] = sh.result


@function
def laid_flat(sh: Shader, t: Triangle, linear: Mat3, spacing: Float) -> Triangle:
    """With texels of this size in its own plane, for measuring slopes."""
    sh.ab, sh.ac = (linear @ (end.position - t.a.position) / spacing for end in (t.b, t.c))
    sh.along = normalize(sh.ab)
    return t.replace(
        a=t.a.replace(texel=(0, 0)),
        b=t.b.replace(texel=Vec2(length(sh.ab), 0)),
        c=t.c.replace(texel=Vec2(dot(sh.ac, sh.along), length(cross(sh.ac, sh.along)))),
    )


def _places(name: str) -> list[Any]:
    layers = range(FIRST_LAYER[name], FIRST_LAYER[name] + WIDTHS[name])
    return [layer * uniform(SUMS_LENGTH, Int) + thread_position().x for layer in layers]


def _add(name: str, value: Any) -> None:
    sums = bind(SUMS, Output[Float])
    for place, number in zip(_places(name), leaves(value), strict=True):
        sums[place] += number


def _shade_sample_points(sh: Shader, material: Material, fixed: Mapping[str, Any]) -> None:
    find_sample_point(sh)
    placement, step = uniform("bake:placement", Placement), uniform("bake:step", Float)
    sh.flat = laid_flat(sh.triangle, placement.linear, sh.sample_point.spacing)
    sh.s = surface_at(sh.flat, sh.index, sh.sample_point.weights, placement, step)
    sh.all_finite = var(True)
    channels = channels_at(sh, sh.s, material, fixed)
    for name in channels:
        uniform(_SETS + name, Bool, True)
    channels["height"] = channels.get("height", 0.0) + sh.sample_point.offset
    for name in DIRECTIONS:
        direction = channels.pop(name, PBR._defaults[name])
        _add(name, sh.s.to_world(Vec3(direction, 0) if type(direction) is Vec2 else direction))
    for name, value in channels.items():
        _add(name, value - PBR._defaults[name])
    _add("not finite", Float(~sh.all_finite))
    _add("missed", Float(uniform("bake:is fallback", Bool)))


def sample_points_program(material: Material, fixed: Mapping[str, Any], target: str) -> Program:
    """The pass that adds a material's channels at "bake:sample points" to the sums."""

    def fill(body: Body) -> None:
        _shade_sample_points(Shader(body), material, fixed)

    def trace() -> Program:
        return trace_kernel(f"sample_points_{material.name}", target, (BLOCK**2, 1, 1), fill)

    return material.cached((target, "sample_points"), fixed, trace)


def channels_of(program: Program) -> set[str]:
    """Those that the material of a `sample_points_program` sets."""
    names = (parameter.name for parameter in program.parameters)
    return {name.removeprefix(_SETS) for name in names if name.startswith(_SETS)}


@KernelSource
def resolve(sh: Shader, samples: Float, channels: frozenset[str], variant: Variant) -> None:
    """Write the maps, with directions in the low-poly mesh's tangent space."""
    find_triangle(sh)
    sums, placement = bind(SUMS, Buffer[Float]), uniform("bake:placement", Placement)
    sh.weights = weights_near(sh.triangle, Vec2(sh.texel) + 0.5, 0.0)
    sh.s = surface_at(sh.triangle, sh.index, sh.weights, placement, 1.0)
    means = {}
    for name in filter(channels.__contains__, PBR._fields):
        kind = Vec3 if name in DIRECTIONS else PBR._fields[name]
        setattr(sh, name, kind(*(sums[place] for place in _places(name))) / samples)
        mean = getattr(sh, name)
        if name in DIRECTIONS:
            mean = sh.s.to_tangent(mean) * length(mean)
            means[name] = mean if PBR._fields[name] is Vec3 else mean.xy
        else:
            means[name] = mean + PBR._defaults[name]
    sh.all_finite = sums[_places("not finite")[0]] == 0
    with sh.if_(sums[_places("missed")[0]] > 0):
        count(MISSED)
    write_texel(sh, filtered_means(means, variant.filtered), variant)
