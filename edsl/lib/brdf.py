"""glTF 2.0's metallic-roughness BRDF, with its specular, ior, anisotropy, sheen and clearcoat.

`features` is a Python set of the optional lobes. Those that it lacks are never traced.
"""

from __future__ import annotations

from typing import Any

from ..calls.functions import function
from ..calls.intrinsics import cross, dot, max, min, mix, normalize, pi, saturate, select
from ..calls.shader import Shader
from ..types.basic_types import Color, Float, Vec2, Vec3
from ..types.matrices import Mat3
from ..types.pbr import PBR
from ..types.structs import Struct
from .microfacets import charlie, ggx, schlick

Features = frozenset[str]
OPTIONAL_LOBES = frozenset({"anisotropy", "sheen_color", "clearcoat"})

SMOOTHEST = 0.03  # A perfect mirror's highlight of a point would be infinite.
SMOOTHEST_SHEEN = 0.07
_FLATTEST_VIEW = 0.01


class Lobes(Struct):
    """A material at one point, seen from one direction."""

    __slots__ = ()
    frame: Mat3 = Mat3()  # rows: the direction of anisotropy, across it, and the normal
    view: Vec3 = Vec3(0, 0, 1)  # in `frame`
    diffuse: Color = Color(0)
    head_on: Color = Color(0)  # specular reflectance, of metal and dielectric together
    glancing: Float = Float(1)
    dielectric: Vec2 = Vec2(0, 1)  # the same two, of what lies over the diffuse colour
    alpha: Vec2 = Vec2(1)
    sheen: Color = Color(0)
    sheen_alpha: Float = Float(1)
    under_sheen: Float = Float(1)  # the share of light that the sheen lets through
    coat: Float = Float(0)  # with its Fresnel term
    coat_frame: Mat3 = Mat3()
    coat_view: Vec3 = Vec3(0, 0, 1)
    coat_alpha: Vec2 = Vec2(1)


@function
def frame_around(sh: Shader, normal: Vec3, towards: Vec3) -> Mat3:
    """Axes whose third is the normal, and whose first is the nearest to `towards`."""
    sh.across = cross(normal, towards)
    sh.spare = cross(normal, select(abs(normal.x) < 0.7, Vec3(1, 0, 0), Vec3(0, 1, 0)))
    sh.second = normalize(select(dot(sh.across, sh.across) > 1e-10, sh.across, sh.spare))
    return Mat3(cross(sh.second, normal), sh.second, normal)


@function
def facing(normal: Vec3, view: Vec3) -> Vec3:
    """The normal, turned back if a normal map has tipped it away from the viewer."""
    return normalize(normal + view * max(_FLATTEST_VIEW - dot(normal, view), 0))


@function
def lobes_of(sh: Shader, pbr: PBR, tangent_frame: Mat3, view: Vec3, features: Features) -> Lobes:
    """`view` points at the viewer, in the space that the rows of `tangent_frame` are in."""
    sh.along = Vec3(pbr.anisotropy_direction, 0) @ tangent_frame
    sh.frame = frame_around(facing(normalize(pbr.normal @ tangent_frame), view), sh.along)
    sh.alpha = max(pbr.roughness, SMOOTHEST) ** 2
    sh.f0 = min(((pbr.ior - 1) / (pbr.ior + 1)) ** 2 * pbr.specular_color, 1) * pbr.specular
    fields: dict[str, Any] = {
        "frame": sh.frame,
        "view": sh.frame @ view,
        "diffuse": pbr.base_color * (1 - pbr.metallic) * (1 - pbr.transmission),
        "head_on": mix(sh.f0, pbr.base_color, pbr.metallic),
        "glancing": mix(pbr.specular, 1, pbr.metallic),
        "dielectric": Vec2(max(sh.f0), pbr.specular),
        "alpha": Vec2(sh.alpha),
    }
    if "anisotropy" in features:
        fields["alpha"] = Vec2(mix(sh.alpha, 1, pbr.anisotropy**2), sh.alpha)
    if "sheen_color" in features:
        fields["sheen"] = pbr.sheen_color
        fields["sheen_alpha"] = max(pbr.sheen_roughness, SMOOTHEST_SHEEN) ** 2
    if "clearcoat" in features:
        sh.coat_normal = facing(normalize(pbr.clearcoat_normal @ tangent_frame), view)
        sh.coat_frame = frame_around(sh.coat_normal, sh.along)
        fields["coat"] = pbr.clearcoat * mix(0.04, 1, schlick(dot(sh.coat_normal, view)))
        fields["coat_frame"], fields["coat_view"] = sh.coat_frame, sh.coat_frame @ view
        fields["coat_alpha"] = Vec2(max(pbr.clearcoat_roughness, SMOOTHEST) ** 2)
    return Lobes(**fields)


@function
def conserving(sh: Shader, lobes: Lobes, specular_albedo: Vec2, sheen_albedo: Float) -> Lobes:
    """The lobes, dimmed only where they would give back more light than they get.

    The specification's own sum does, for a pale dielectric at a glance. `specular_albedo` is what
    the GGX lobe reflects in all of its `head_on` and of its `glancing` reflectance.
    """
    sh.left = 1 - lobes.head_on * specular_albedo.x - lobes.glancing * specular_albedo.y
    sh.share = min(sh.left / max(lobes.diffuse * (1 - lobes.dielectric.x), 1e-6))
    return lobes.replace(
        diffuse=lobes.diffuse * saturate(sh.share),
        sheen=lobes.sheen / max(sheen_albedo, 1),
        under_sheen=1 - max(lobes.sheen) * min(sheen_albedo, 1),
    )


@function
def reflected(sh: Shader, lobes: Lobes, to_light: Vec3, features: Features) -> Color:
    """The BRDF times the cosine: the radiance seen under a sun of unit strength."""
    sh.light = lobes.frame @ to_light
    sh.fresnel = schlick(dot(lobes.view, normalize(lobes.view + sh.light)))
    sh.diffuse = lobes.diffuse * (1 - mix(lobes.dielectric.x, lobes.dielectric.y, sh.fresnel)) / pi
    sh.tint = mix(lobes.head_on, Color(lobes.glancing), sh.fresnel)
    sh.base = sh.diffuse + sh.tint * ggx(lobes.view, sh.light, lobes.alpha)
    if "sheen_color" in features:
        sh.sheen = lobes.sheen * charlie(lobes.view, sh.light, lobes.sheen_alpha)
        sh.base = sh.base * lobes.under_sheen + sh.sheen
    sh.base *= max(sh.light.z, 0)
    if "clearcoat" not in features:
        return sh.base
    sh.light = lobes.coat_frame @ to_light
    sh.coat = ggx(lobes.coat_view, sh.light, lobes.coat_alpha) * max(sh.light.z, 0)
    return mix(sh.base, Color(sh.coat), lobes.coat)
