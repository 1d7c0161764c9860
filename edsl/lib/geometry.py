"""What Blender's input nodes know of the surface, beyond the fields of `Surface`."""

from __future__ import annotations

from typing import Any

from ..calls.functions import function
from ..calls.intrinsics import cross, dot, length, normalize, select, sign
from ..calls.shader import Shader
from ..tracer.body import active
from ..types.basic_types import Float, Vec2, Vec3
from ..types.matrices import Mat3, Mat4
from ..types.surface import Surface

_ALIGNED = 0.01  # the slant up to which a UV map counts as running the way the baked one does


def normal_to_world(to_object: Any, normal: Any) -> Vec3:
    """A unit normal in world space, given the inverse of its object's matrix."""
    rows = zip(Mat4(to_object), Vec3(normal), strict=False)
    return Vec3(normalize(sum(row.xyz * part for row, part in rows)))


def _flattened(direction: Any, normal: Any) -> Vec3:
    return cross(normal, normalize(cross(direction, normal)))


def radial_tangent(s: Surface, axis: str = "z", to_object: Any = None) -> Vec3:
    """The direction round an axis of the object, in world space."""
    x, y, z = s.generated - 0.5
    around = {"x": Vec3(0, -z, y), "y": Vec3(-z, 0, x), "z": Vec3(-y, x, 0)}[axis]
    if to_object is not None:
        around = normal_to_world(to_object, around)
    return _flattened(around, s.world_normal)


def uv_tangent(s: Surface, uv_map: str = "") -> Vec3:
    """The direction in which a UV map's U grows, in world space."""
    return _flattened(uv_frame(s, uv_map)[0], s.world_normal)


def uv_frame(s: Surface, uv_map: str = "") -> Mat3:
    """As `s.tangent_frame`, for a UV map that need not be the one that is baked to."""
    if not uv_map and active().target.shades_pixels:
        return s.tangent_frame
    if not uv_map:
        return frame_of_steps(s, s.step_x.uv, s.step_y.uv)
    here, *there = (
        point.attribute(uv_map, Vec2, (0, 0))
        for point in (s, s.stepped(s.step_x), s.stepped(s.step_y))
    )
    return frame_of_steps(s, there[0] - here, there[1] - here)


@function
def frame_of_steps(sh: Shader, s: Surface, x: Vec2, y: Vec2) -> Mat3:
    along_x, along_y, up = s.step_x.world_position, s.step_y.world_position, s.tangent_frame[2]
    sh.area = x.x * y.y - x.y * y.x
    sh.is_aligned = (abs(x.y) <= _ALIGNED * x.x) & (abs(y.x) <= _ALIGNED * y.y)
    sh.along_u = (along_x * y.y - along_y * x.y) * sign(sh.area)
    sh.along_v = (along_y * x.x - along_x * y.x) * sign(sh.area)
    sh.tangent = _flattened(sh.along_u, normalize(up)) * length(up)
    sh.bitangent = cross(normalize(up), sh.tangent)
    own = Mat3(sh.tangent, sh.bitangent * sign(dot(sh.bitangent, sh.along_v)), up)
    if active().target.shades_pixels:  # The screen's axes say nothing of the tangents.
        return own
    return Mat3(select(sh.is_aligned, s.tangent_frame, own))


@function
def wireframe(sh: Shader, s: Surface, size: Float) -> Float:
    """1 within half of `size` of an edge of the triangle, in world units, and 0 elsewhere."""
    along_x, along_y = s.step_x.world_position, s.step_y.world_position
    sh.area = length(cross(along_x, along_y))
    here, x, y = (
        Vec3(w, total - w.x - w.y)
        for w, total in ((s.weights, 1), (s.step_x.weights, 0), (s.step_y.weights, 0))
    )
    # A corner's weight, over its gradient, is the distance to the opposite edge.
    a, b, c = (
        here[i] * sh.area < 0.5 * size * length(along_y * x[i] - along_x * y[i]) for i in range(3)
    )
    return Float(a | b | c)
