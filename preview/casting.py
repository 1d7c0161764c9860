"""The pass that casts rays: what each pixel sees, and which lights reach that point.

It knows nothing of materials, so its results serve every material on the same shape.
"""

from __future__ import annotations

from typing import Any

from ..edsl.calls.functions import function
from ..edsl.calls.intrinsics import dot, fract, max, min, normalize, select
from ..edsl.calls.shader import Shader, var
from ..edsl.calls.threads import thread_index
from ..edsl.lib.brdf import frame_around
from ..edsl.lib.bvh import FAR, Bvh, Hit
from ..edsl.lib.microfacets import sample_cosine
from ..edsl.tracer.inputs import bind, uniform
from ..edsl.types.basic_types import Float, Int, IVec3, Vec2, Vec3, Vec4
from ..edsl.types.buffers import Buffer, Output
from ..edsl.types.structs import Struct
from ..runtime.kernel import kernel
from .camera import View, pixel_of, ray_through
from .lights import Lamp, light_from
from .scene import SHADOW_CASTERS, Vertex
from .studio import SOFT_BOXES, Environment, scattered, towards_box

ENVIRONMENT_RAYS = len(SOFT_BOXES) + 1
_CLEARANCE = 1e-5  # of a point's distance from the eye and from the origin, to outrun rounding


class Seen(Struct):
    """Where a pixel's ray ends."""

    __slots__ = ()
    triangle: Int  # -1 for none
    weights: Vec2
    distance: Float
    side: Float  # -1 on a triangle's back
    blocked: Int  # a bit for each soft box, and then one for the sky
    lamps_blocked: Int


def corners_of(triangle: Any, weights: Any) -> list[tuple[Any, Any]]:
    """Each Vertex of a triangle, with its share in a point."""
    vertices, numbers = bind("vertices", Buffer[Vertex]), bind("triangles", Buffer[IVec3])[triangle]
    shares = 1 - weights.x - weights.y, weights.x, weights.y
    return [(vertices[number], share) for number, share in zip(numbers, shares, strict=True)]


@function
def on_smooth_surface(sh: Shader, hit: Hit, side: Float) -> tuple[Vec3, Vec3]:
    """Hanika's point above a flat triangle, which its neighbours do not shadow, and the normal."""
    sh.point, sh.normal = hit.position, Vec3(0)
    for vertex, share in corners_of(hit.triangle, hit.weights):
        sh.up = normalize(vertex.normal) * side
        sh.point -= sh.up * min(dot(hit.position - vertex.position, sh.up), 0) * share
        sh.normal += sh.up * share
    return sh.point, normalize(sh.normal)


@kernel
def cast(
    sh: Shader,
    tree: Bvh,
    view: View,
    paths: Buffer[Vec4],
    seen: Output[Seen],
    has_environment: bool,
    has_lamps: bool,
) -> None:
    """A path is the colour that a pixel still lets through, and how far its ray has come."""
    sh.path = select(view.layer == 0, Vec4(1, 1, 1, 0), paths[thread_index()])
    sh.pixel = pixel_of(view, thread_index())
    sh.ray = ray_through(view, sh.pixel)
    sh.start = sh.path.w * (1 + _CLEARANCE)
    sh.hit = tree.cast(view.eye + sh.ray * sh.start, sh.ray, select(max(sh.path.xyz) > 0, FAR, 0))
    sh.side = select(dot(sh.hit.normal, sh.ray) > 0, -1.0, 1.0)
    sh.distance = sh.start + sh.hit.distance
    sh.point, sh.normal = on_smooth_surface(sh.hit, sh.side)
    sh.origin = sh.point + sh.hit.normal * sh.side * _CLEARANCE * (sh.distance + max(abs(sh.point)))
    sh.blocked, sh.lamps_blocked = var(0), var(0)
    if has_environment:
        environment = uniform("environment", Environment)
        # Neighbours differ as much as they can, so that what noise is left is fine.
        sh.dither = (
            fract(dot(sh.pixel, (0.7548777, 0.5698403))),
            fract(dot(sh.pixel, (0.618, 0.414))),
        )
        sh.random = fract(scattered(view.sample) + sh.dither)
        sh.sky = sample_cosine(sh.random) @ frame_around(sh.normal, Vec3(1, 0, 0))
        with sh.for_(select(sh.hit.found, ENVIRONMENT_RAYS, 0)) as number:
            sh.light = sh.sky
            for other, box in enumerate(SOFT_BOXES):
                to_box = towards_box(box, environment, sh.random)
                sh.light = select(number == other, to_box, sh.light)
            sh.blocked |= Int(tree.blocks(sh.origin, sh.light, FAR, SHADOW_CASTERS)) << number
    if has_lamps:
        lamps = bind("lamps", Buffer[Lamp])
        with sh.for_(select(sh.hit.found, lamps.count, 0)) as number:
            sh.light, sh.reach, _ = light_from(lamps[number], sh.origin)
            is_blocked = tree.blocks(sh.origin, sh.light, sh.reach, SHADOW_CASTERS)
            sh.lamps_blocked |= Int(is_blocked) << number
    seen[thread_index()] = Seen(
        sh.hit.triangle, sh.hit.weights, sh.distance, sh.side, sh.blocked, sh.lamps_blocked
    )
