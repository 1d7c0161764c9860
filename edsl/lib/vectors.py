"""Projecting, rotating and mapping vectors, as Blender's vector nodes do. Angles are in radians."""

from __future__ import annotations

from ..calls.functions import function
from ..calls.intrinsics import cos, cross, dot, length, normalize, select, sin
from ..calls.shader import Shader
from ..types.basic_types import Float, Vec3
from ..types.matrices import Mat3, Mat4
from .lattice import check_choice

_MAPPINGS = ("point", "texture", "vector", "normal")


@function
def project(v: Vec3, onto: Vec3) -> Vec3:
    """The part of a vector that lies along another."""
    return Vec3(onto * (dot(v, onto) / dot(onto, onto)))


@function
def face_forward(v: Vec3, incident: Vec3, reference: Vec3) -> Vec3:
    """The vector if `incident` and `reference` point against each other, and else its opposite."""
    return Vec3(select(dot(incident, reference) < 0, v, -v))


@function
def euler_matrix(sh: Shader, angles: Vec3) -> Mat3:
    """The rotation about X, then Y, then Z."""
    sh.c, sh.s = cos(angles), sin(angles)
    c, s = sh.c, sh.s
    sh.tilted = Vec3(c.y, s.x * s.y, c.x * s.y)
    sh.rolled = Vec3(0, c.x, -s.x)
    return Mat3(
        sh.tilted * c.z - sh.rolled * s.z,
        sh.tilted * s.z + sh.rolled * c.z,
        Vec3(-s.y, s.x * c.y, c.x * c.y),
    )


@function
def rotate_euler(v: Vec3, angles: Vec3, center: Vec3 = Vec3(), invert: bool = False) -> Vec3:
    """A point turned about X, then Y, then Z. `invert` undoes that."""
    turn = euler_matrix(angles)
    return Vec3(((v - center) @ turn if invert else turn @ (v - center)) + center)


@function
def rotate(sh: Shader, v: Vec3, axis: Vec3, angle: Float, center: Vec3 = Vec3()) -> Vec3:
    """A point turned anticlockwise about an axis of any length. A zero axis leaves it alone."""
    sh.unit, sh.arm = normalize(axis), v - center
    sh.along = sh.unit * dot(sh.unit, sh.arm)
    sh.across = (sh.arm - sh.along) * cos(angle) + cross(sh.unit, sh.arm) * sin(angle)
    return Vec3(select(length(axis) == 0, v, center + sh.along + sh.across))


@function
def mapping(
    v: Vec3,
    location: Vec3 = Vec3(),
    rotation: Vec3 = Vec3(),
    scale: Vec3 = Vec3(1),
    kind: str = "point",
) -> Vec3:
    """Blender's Mapping node: scale, rotate, and move.

    `kind` is point, texture (the reverse), vector (not moved) or normal (kept at right angles to
    the surface, and of length 1).
    """
    return mapping_by_matrix(v, location, euler_matrix(rotation), scale, kind)


@function
def mapping_by_matrix(v: Vec3, location: Vec3, turn: Mat3, scale: Vec3, kind: str) -> Vec3:
    """As `mapping`, with the rotation worked out already."""
    check_choice("mapping", "kind", kind, _MAPPINGS)
    if kind == "texture":
        return Vec3(((v - location) @ turn) / scale)
    if kind == "normal":
        return Vec3(normalize(turn @ (v / scale)))
    turned = turn @ (v * scale)
    return Vec3(turned + location if kind == "point" else turned)


@function
def transform_normal(normal: Vec3, inverse: Mat4) -> Vec3:
    """The unit normal of a surface after a transformation, whose inverse is given."""
    return Vec3(normalize(inverse.transposed().transform_direction(normal)))
