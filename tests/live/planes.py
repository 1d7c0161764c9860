"""One material on a plane, drawn live and baked, with a pixel for each texel."""

import numpy as np
from support.drawing import Draw, Point, whole_screen

from shadeloom import *
from shadeloom.bake.baker import bake
from shadeloom.bake.job import Part, Settings
from shadeloom.geometry.tangents import build_mesh

ACROSS, UP, ORIGIN = np.float32([(0.6, 0.1, 0.2), (-0.1, 0.5, 0.05), (0.13, -0.21, 0.37)])
NORMAL, TANGENT = (each / np.linalg.norm(each) for each in (np.cross(ACROSS, UP), ACROSS))
BITANGENT = np.cross(NORMAL, TANGENT)
TIME = 1.5
# A flat, open surface's.
MASKS = {"occlusion": 1.0, "curvature": 0.0, "bevel": tuple(NORMAL), "thickness": 1e6}


def in_texels(pbr):
    """Three at a time, as a pixel has room for no more."""
    color = Vec3(colors.linear_to_srgb(pbr.base_color))
    return color, Vec3(pbr.occlusion, pbr.roughness, pbr.metallic), pbr.normal * 0.5 + 0.5


def live(target, material, size, values=None, options=None, shown=in_texels, **more):
    """A picture for each thing `shown`, side by side. Each of `more` is a function of the UV."""
    count = 3 if shown is in_texels else 1

    @stages.fragment
    def plane(sh, point: Point) -> Vec4:
        # No pair of pixels straddles this jump.
        sh.part = floor(point.uv.x * count)
        sh.uv = Vec2(point.uv.x * count - sh.part, point.uv.y)
        sh.p = Vec3(ORIGIN) + Vec3(ACROSS) * sh.uv.x + Vec3(UP) * sh.uv.y
        inputs = MASKS | {"uv": sh.uv, "position": sh.p, "world_position": sh.p, "time": TIME}
        inputs |= {"normal": Vec3(NORMAL), "world_normal": Vec3(NORMAL)}
        inputs |= {"tangent": Vec3(TANGENT), "bitangent": Vec3(BITANGENT)}
        inputs |= {"generated": Vec3(sh.uv, 0.5)} | {k: each(sh.uv) for k, each in more.items()}
        parts = shown(stages.shade(material, {"wear": sh.uv.x * 5}, **inputs))
        return Vec4(Array(list(parts))[Int(sh.part)], 1)

    return Draw(stages.emit(whole_screen, plane, target, values, options), (count * size, size))


def baked(material, size, values=None):
    """The three maps that `in_texels` shows, from 0 to 1."""
    uv = np.float32([(0, 0), (1, 0), (1, 1), (0, 0), (1, 1), (0, 1)])
    positions, triangles = ORIGIN + uv @ [ACROSS, UP], np.arange(6, dtype=np.int32).reshape(2, 3)
    more = None, np.float32(np.column_stack([uv, [0.5] * 6])), {"wear": uv[:, 0] * 5}
    mesh, _ = build_mesh(triangles, positions, np.tile(NORMAL, (6, 1)), uv, *more)
    maps = bake([Part(mesh, material, values or {})], Settings(size, size, 1, bits=16, time=TIME))
    images = [maps.images[name][..., :3] for name in ("base_color", "orm", "normal")]
    return np.hstack(images) / 65535


def share_alike(picture, maps):
    """Of the pixels of the worst map, those that are within 2 of 255."""
    is_alike = np.abs(picture[..., :3] - maps).max(axis=2) <= 2 / 255
    return min(each.mean() for each in np.hsplit(is_alike, 3))
