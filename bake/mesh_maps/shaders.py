"""The materials that stand in for a surface's own, to give its mesh maps.

Each gives one to three numbers from 0 to 1, in the channels of the ORM map.
"""

from __future__ import annotations

import math
from typing import Any

from ...edsl.calls.intrinsics import cos, cross, dot, normalize, select, sin
from ...edsl.calls.material import Material
from ...edsl.calls.shader import Shader, var
from ...edsl.lib.bvh import Bvh
from ...edsl.types.basic_types import Float, Vec3
from ...edsl.types.pbr import PBR
from ...edsl.types.surface import Surface
from ...plan.mesh_maps import ID_COLOR

_AO_SAMPLES, _THICKNESS_SAMPLES = 128, 32
_FEELERS, _FEELER_LENGTH, _TOUCHING = 8, 3.5, 0.75  # rays, and their lengths in texels


def as_data(numbers: Any) -> PBR:
    """A Vec3."""
    return PBR(occlusion=numbers.x, roughness=numbers.y, metallic=numbers.z)


@Material
def ao(s: Surface, distance: Float = Float(1), only_local: bool = False) -> PBR:
    return PBR(occlusion=s.ambient_occlusion(distance, _AO_SAMPLES, only_local=only_local))


@Material
def curvature(s: Surface, radius: Float = Float(1)) -> PBR:
    return PBR(occlusion=0.5 + 0.5 * radius * s.curvature_at(radius))


@Material
def thickness(s: Surface, distance: Float = Float(1), top: Float = Float(1)) -> PBR:
    return PBR(occlusion=s.thickness(distance, _THICKNESS_SAMPLES) / top)


@Material
def id_color(s: Surface) -> PBR:
    return as_data(s.attribute(ID_COLOR, Vec3))


@Material
def world_normal(s: Surface) -> PBR:
    return as_data(s.world_normal * 0.5 + 0.5)


@Material
def position(s: Surface, low: Vec3 = Vec3(0), extent: Vec3 = Vec3(1)) -> PBR:
    return as_data((s.world_position - low) / extent)


@Material
def buried(sh: Shader, s: Surface, tree: Bvh) -> PBR:
    """1 just behind another surface that passes through this one, and where that cuts a texel."""
    sh.flat = normalize(cross(s.step_x.world_position, s.step_y.world_position))
    sh.up = select(dot(sh.flat, s.world_normal) < 0, -sh.flat, sh.flat)
    sh.across = normalize(s.step_x.world_position)
    sh.origin, sh.is_hidden = s.world_position + sh.up * s.texel_size * 0.02, var(False)
    with sh.for_(_FEELERS) as number:
        sh.angle = Float(number) * (2 * math.pi / _FEELERS)
        sh.step = (
            sh.across * cos(sh.angle) + cross(sh.up, sh.across) * sin(sh.angle)
        ) * s.texel_size
        sh.hit = tree.cast(sh.origin, sh.step, _FEELER_LENGTH)
        sh.is_back = dot(sh.hit.normal, sh.step) > 0
        sh.is_hidden |= sh.hit.found & (sh.is_back | (sh.hit.distance < _TOUCHING))
    return PBR(occlusion=Float(sh.is_hidden))
