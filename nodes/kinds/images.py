"""Image Texture and Environment Texture."""

from __future__ import annotations

from typing import Any

from ...edsl.lib import image_textures
from ...edsl.lib.normals import normal_to_object
from ...edsl.types.basic_types import Color, Float, Vec3
from ..expression import Expr, Texels, call
from ..graph import Picture
from ..table import kind
from ..view import NodeView

_FILTERS = {"Linear": "linear", "Closest": "nearest", "Cubic": "cubic", "Smart": "cubic"}
_WRAPS = {"REPEAT": "repeat", "EXTEND": "clamp", "CLIP": "clip", "MIRROR": "mirror"}
_PROJECTIONS = {
    "SPHERE": image_textures.sphere_uv,
    "TUBE": image_textures.tube_uv,
    "EQUIRECTANGULAR": image_textures.equirectangular_uv,
    "MIRROR_BALL": image_textures.mirror_ball_uv,
}


@kind(
    "ShaderNodeTexImage",
    "ShaderNodeTexEnvironment",
    note="UDIM tiles of floats, sequences, movies and premultiplied PNGs are left to Cycles.",
)
def image_texture(node: NodeView, output: str) -> Expr:
    picture: Picture | None = node.properties["image"]
    if picture is None or picture.missing:
        absent = f'the image "{picture.name}" cannot be read' if picture else "it has no image"
        node.warn(f"{absent}, so it gives magenta, as in Cycles")
        return call(Color, 1.0, 0.0, 1.0) if output == "Color" else call(Float, 1.0)
    if picture.problem:
        node.refuse(f'the image "{picture.name}" cannot be used, as {picture.problem}')
    texel = _lookup(node, Texels(picture), picture.tiles, _options(node, picture))
    return texel.field("rgb" if output == "Color" else "a")


def _lookup(
    node: NodeView, image: Expr, tiles: tuple[int, int] | None, options: dict[str, Any]
) -> Expr:
    s, projection = node.surface, node.properties["projection"]
    is_flat = node.data.kind == "ShaderNodeTexImage"
    uv = call(Vec3, s.field("uv"), 0.0)
    point = node.coordinates(uv if is_flat else s.field("world_position"))
    if tiles and projection != "FLAT":
        node.refuse("UDIM tiles are projected")
    if projection == "BOX":
        blend = node.setting("blend", Float, node.properties["projection_blend"])
        # From the normal in world space, which has no slope for a bump to see.
        normal = call(normal_to_object, node.object_to_world, node.shading_normal)
        return call(image_textures.box_texture, image, point, normal, blend, **options)
    if projection == "FLAT":
        place = s.field("uv") if point is uv else point.field("xy")
    else:
        place = call(_PROJECTIONS[projection], point)
    if tiles:
        place = call(image_textures.tiled_uv, image, place, tiles)
    return call(image_textures.image_texture, image, place, **options)


def _options(node: NodeView, picture: Picture) -> dict[str, Any]:
    options: dict[str, Any] = {
        "filter": _FILTERS[node.properties["interpolation"]],
        "wrap": _WRAPS[node.properties.get("extension", "REPEAT")],
        "srgb": picture.is_srgb,
    }
    if picture.alpha_mode == "NONE":
        options["alpha"] = "ignore"
    elif picture.alpha_mode != "CHANNEL_PACKED" and not picture.is_data:
        # Cycles filters colours times alpha, and undoes that only if the alpha is used.
        if picture.dtype == "uint8":
            options["alpha"] = "multiply"
        options["straighten"] = node.used("Alpha")
    return options
