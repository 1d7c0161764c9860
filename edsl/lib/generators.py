"""Masks from 0 to 1, for `layering.blend`.

Those that follow a mesh's shape share their controls. An `amount` of 0 covers nothing, and 1 all.
`softness` blurs the border, and `grunge` breaks it up with noise. A higher `scale` makes all finer.
"""

from __future__ import annotations

from typing import Any

from ..calls.functions import function
from ..calls.intrinsics import distance as distance_between
from ..calls.intrinsics import dot, max, mix, saturate, smoothstep, sqrt
from ..calls.shader import Shader
from ..fields.field import Field
from ..tracer.body import active
from ..types.basic_types import Float, Int, UVec4, Vec3, Vec4
from ..types.images import Image
from ..types.surface import Surface
from . import hashes
from .bvh import Bvh
from .color import LUMINANCE
from .noise import noise as fractal
from .pictures import painted_texel, texel_at

__all__ = [
    "attribute",
    "dirt",
    "edge_wear",
    "facing_up",
    "field",
    "height",
    "image",
    "near",
    "near_mesh",
    "noise",
    "painted",
    "stored_mesh",
    "streaks",
    "vertex_group",
]

GROUP_PREFIX = "shadeloom:group:"  # before a vertex group's name, as that of an attribute
_RIGHT_ANGLE = 0.8  # the curvature of one, times the radius
_RAYS = 32
_HALF, _ONE, _FIRST = Float(0.5), Float(1), Int(0)


@function
def grain(p: Vec3, seed: Int) -> Float:
    """Noise around 0 that seldom passes a half."""
    return 2.6 * (fractal(p + hashes.to_vec3(seed) * 20, detail=4, roughness=0.68) - 0.5)


@function
def covering(sh: Shader, field: Float, amount: Float, softness: Float) -> Float:
    """Where a field from 0 to 1 is highest."""
    sh.width = max(softness, 0.002)
    sh.top = (1 + sh.width) * (1 - amount)
    return Float(smoothstep(sh.top - sh.width, sh.top, saturate(field)))


@function
def edge_wear(
    sh: Shader,
    s: Surface,
    amount: Float = _HALF,
    softness: Float = Float(0.1),
    grunge: Float = _HALF,
    scale: Float = _ONE,
    seed: Int = _FIRST,
) -> Float:
    """Edges and other ridges, which are knocked first. The band is 0.06 / `scale` wide at most."""
    sh.radius = 0.06 / scale
    sh.ridge = sqrt(saturate(s.curvature_at(sh.radius) * sh.radius / _RIGHT_ANGLE))
    chips = 1.3 * grunge * grain(s.position * scale * 5, seed)
    return covering(0.08 + 0.7 * sh.ridge + chips, amount, softness)


@function
def dirt(
    sh: Shader,
    s: Surface,
    amount: Float = _HALF,
    softness: Float = _HALF,
    grunge: Float = _HALF,
    scale: Float = _ONE,
    seed: Int = _FIRST,
) -> Float:
    """Hollows and corners, up to 0.35 / `scale` from what shelters them."""
    sh.hollow = sqrt(saturate(2.5 * (1 - s.ambient_occlusion(0.35 / scale, _RAYS, False, True))))
    smears = grunge * grain(s.position * scale * 3 + 5, seed)
    return covering(0.1 + 0.85 * sh.hollow + smears, amount, softness)


@function
def facing_up(
    s: Surface,
    amount: Float = _HALF,
    softness: Float = Float(0.3),
    grunge: Float = _HALF,
    scale: Float = _ONE,
    seed: Int = _FIRST,
) -> Float:
    """What faces the sky, where dust, snow and moss settle. Half covers all that is not steep."""
    drifts = grunge * grain(s.position * scale * 3 + 11, seed)
    return covering(0.25 + 0.65 * s.world_normal.z + drifts, amount, softness)


@function
def height(
    s: Surface,
    amount: Float = _HALF,
    softness: Float = Float(0.3),
    grunge: Float = _HALF,
    scale: Float = _ONE,
    seed: Int = _FIRST,
) -> Float:
    """The object from its foot upwards, along its own Z. A half reaches half-way."""
    splashes = 0.6 * grunge * grain(s.position * scale * 4 + 17, seed)
    return covering(1 - s.generated.z + splashes, amount, softness)


@function
def streaks(
    sh: Shader,
    s: Surface,
    amount: Float = _HALF,
    softness: Float = _HALF,
    grunge: Float = _HALF,
    scale: Float = _ONE,
    seed: Int = _FIRST,
) -> Float:
    """Runs down steep faces, as rain leaves them. `grunge` makes them shorter."""
    sh.runs = grain(s.world_position * scale * Vec3(9, 9, mix(0.1, 1.0, grunge)), seed)
    return covering(0.45 + sh.runs, amount, softness) * smoothstep(0.98, 0.7, abs(s.world_normal.z))


@function
def noise(
    sh: Shader,
    s: Surface,
    amount: Float = _HALF,
    softness: Float = Float(0.2),
    grunge: Float = _HALF,
    scale: Float = _ONE,
    seed: Int = _FIRST,
) -> Float:
    """Patches all over. `grunge` frays them."""
    sh.p = s.position * scale * 2.5 + hashes.to_vec3(seed) * 20
    sh.patches = fractal(sh.p, detail=4, roughness=mix(0.3, 0.95, grunge)) - 0.5
    return covering(0.5 + sh.patches * mix(1.8, 3.6, grunge), amount, softness)


@function
def within(
    s: Surface, away: Float, softness: Float, grunge: Float, scale: Float, seed: Int
) -> Float:
    """`away` is 1 at the border."""
    ragged = away * (1 + grunge * grain(s.position * scale * 4 + 23, seed))
    return Float(smoothstep(1, 1 - max(softness, 0.002), ragged))


@function
def near(
    s: Surface,
    point: Vec3,
    distance: Float = _HALF,
    softness: Float = _HALF,
    grunge: Float = _HALF,
    scale: Float = _ONE,
    seed: Int = _FIRST,
) -> Float:
    """What lies within `distance` of a point in the world."""
    away = distance_between(s.world_position, point) / max(distance, 1e-6)
    return within(s, away, softness, grunge, scale, seed)


@function
def near_mesh(
    sh: Shader,
    s: Surface,
    mesh: Bvh,
    distance: Float = _HALF,
    softness: Float = _HALF,
    grunge: Float = _HALF,
    scale: Float = _ONE,
    seed: Int = _FIRST,
) -> Float:
    """What lies within `distance` of triangles in the world."""
    sh.reach = max(distance, 1e-6)
    sh.hit = mesh.nearest(s.world_position, sh.reach * (1 + grunge))
    return within(s, sh.hit.distance / sh.reach, softness, grunge, scale, seed) * Float(
        sh.hit.found
    )


def stored_mesh(tree: Any) -> Bvh:
    """What `build_bvh` gave, as a mesh for `near_mesh` that travels with the program."""
    trace = active().trace
    if (key := (stored_mesh, id(tree))) not in trace.once:
        name = f"constant:mesh:{len(trace.bindings)}"
        trace.once[key] = tree, Bvh(name, UVec4, tree.tobytes())
    mesh: Bvh = trace.once[key][1]
    return mesh


@function
def attribute(s: Surface, name: str) -> Float:
    """A colour attribute's grey, or any other attribute. It is 0 on a mesh that lacks it."""
    return Float(saturate(s.attribute(name, Float, default=0.0)))


@function
def vertex_group(s: Surface, name: str) -> Float:
    """A vertex group's weights, in a bake of Blender's scene. It is 0 on a mesh that lacks it."""
    return attribute(s, GROUP_PREFIX + name)


@function
def grey(texel: Vec4) -> Float:
    return Float(dot(texel.xyz, LUMINANCE))


@function
def image(s: Surface, image: Image[Any], scale: Float = _ONE) -> Float:
    """An image's grey, as it is stored, on the mesh's UVs. Clear texels give 0."""
    return grey(texel_at(image, s.uv * scale, "repeat"))


@function
def field(s: Surface, field: Field[Any]) -> Float:
    """A field's value at the surface's place in the world."""
    return Float(saturate(field.sample(s.world_position)))


@function
def painted(sh: Shader, s: Surface, image: Image[Any], under: Float = Float(0)) -> Float:
    """The image of a painted mask, over the mask `under` it. White shows, and black hides."""
    sh.texel = painted_texel(s, image)
    return Float(under * (1 - sh.texel.w) + grey(sh.texel))
