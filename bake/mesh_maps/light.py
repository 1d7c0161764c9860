"""The scene's light on a set's UVs: what a renderer is asked, and what is made of its answer.

Light is what a white, matte surface gives back. Times a base colour, it is what a render shows.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from ...geometry.patches import NEXT
from ...geometry.topology import Array, area_vectors, ranges, shared_edges, unit, weld
from ...plan.plan import TextureSet
from ..job import Progress, share_of
from ..maps import MeshMap
from ..masks.geometry import in_world, outward, world_normals
from .mending import grow, stitch, without_buried, without_ringing

_LIFT = 2e-5  # of the coordinates' size: how far a receiver lies above the surface that it copies
_THIN = 1.5  # texels: a triangle that is thinner may cover no texel's centre
_AROUND_A_CENTRE = np.array([(-0.3, -0.2), (0.3, -0.2), (0.0, 0.4)])
_BRIGHTEST = 99.9  # the percentile at which a map's range ends, so that a lamp leaves it levels
_DENOISING_MARGIN = 16
_BAKING_SHARE = 0.9


class Receiver(NamedTuple):
    """The triangles of one map, in the world and counter-clockwise."""

    corners: Array  # (triangles, 3, 3)
    normals: Array  # (triangles, 3, 3)
    uv: Array  # (triangles, 3, 2), in the unit square
    normal_image: Array  # (height, width, 3), in the world
    is_bumpy: bool  # whether light is to fall on the image's normals, and not the triangles'
    buried: Array  # (height, width) of bool: the texels that another surface may hide

    @property
    def size(self) -> tuple[int, int]:
        return self.normal_image.shape[1], self.normal_image.shape[0]


class LightBaker(Protocol):
    """A renderer that holds the scene. No ray sees a receiver, and later triangles win."""

    def bake(self, receivers: Sequence[Receiver], progress: Progress) -> list[Array]:
        """For each, its light, with an alpha of 1 where it has any."""

    def denoise(self, light: Array, normals: Array, progress: Progress) -> Array: ...
    def display(self, colors: Array, progress: Progress) -> Array:
        """Linear colours through the scene's view transform, in sRGB from 0 to 1."""


def triangles_in(texture: TextureSet, tile: int) -> tuple[Array, Array, Array]:
    """A Receiver's corners, normals and UVs."""
    pieces = []
    for member, chart in texture.charts.items():
        matrix, mesh = member.instance.matrix, member.mesh
        inside = slice(None) if chart.tiles is None else chart.tiles == tile
        order = outward(np.arange(3)[None], matrix)[0]
        triangles = member.triangles[inside][:, order]
        uv = (chart.corners(member) - chart.origin(tile))[inside][:, order]
        points, normals = in_world(mesh.positions, matrix), world_normals(mesh.normals, matrix)
        pieces.append((points[triangles], normals[triangles], uv))
    corners, normals, uv = map(np.concatenate, zip(*pieces, strict=True))
    return corners, normals, uv


def bake_light(
    baker: LightBaker, receivers: Sequence[Receiver], margin: int, progress: Progress
) -> list[Array]:
    """Denoised, with filled margins and without seams."""
    raw = baker.bake(list(map(_for_renderer, receivers)), share_of(progress, 0, _BAKING_SHARE))
    found, share = [], (1 - _BAKING_SHARE) / len(raw)
    for number, (receiver, each) in enumerate(zip(receivers, raw, strict=True)):
        step = share_of(progress, _BAKING_SHARE + number * share, share)
        step(0.0, "Denoising")
        covered = each[..., 3] > 0.5
        light = without_buried(np.nan_to_num(each[..., :3], posinf=0), covered, receiver.buried)
        light = grow(light, covered, _DENOISING_MARGIN)
        light = without_ringing(baker.denoise(light, receiver.normal_image, step), light)
        step(0.5, "Closing seams")
        light = grow(light.clip(0), covered, max(margin, 2))
        found.append(stitch(light, receiver.corners, receiver.normals, receiver.uv).clip(0))
    return found


def light_map(tiles: Mapping[int, Array]) -> dict[int, MeshMap]:
    """With one range for all tiles of a set."""
    top = max(float(np.percentile(each.max(axis=2), _BRIGHTEST)) for each in tiles.values())
    top = top or max(float(each.max()) for each in tiles.values()) or 1.0
    return {tile: MeshMap(each / top, {"range": [0.0, top]}) for tile, each in tiles.items()}


def _for_renderer(receiver: Receiver) -> Receiver:
    """Lifted off the real surface, which would shadow it, and with a speck for each thin place."""
    every = np.arange(3 * len(receiver.uv)).reshape(-1, 3)
    facing = unit(area_vectors(receiver.corners.reshape(-1, 3), every))
    lift = _LIFT * np.abs(receiver.corners).max(axis=(1, 2))
    lifted = receiver._replace(corners=receiver.corners + (facing * lift[:, None])[:, None])
    pairs = zip(_specks(lifted), (lifted.corners, lifted.normals, lifted.uv), strict=True)
    corners, normals, uv = (np.concatenate(pair).astype(np.float32) for pair in pairs)
    return receiver._replace(corners=corners, normals=normals, uv=uv)


def _specks(receiver: Receiver) -> tuple[Array, Array, Array]:
    """Cycles bakes only texels whose centres are covered, so a thin island could get none.

    Each texel along a thin triangle at an island's edge gets a small piece of it, over its centre.
    """
    at = receiver.uv * receiver.size
    is_border = np.ones(at.size // 2, bool)
    for corners in shared_edges(weld(receiver.uv.reshape(-1, 2).astype(np.float32)).reshape(-1, 3)):
        is_border[corners] = False
    edges = at[:, NEXT] - at
    lengths = np.linalg.norm(edges, axis=2)
    twice_area = np.abs(edges[:, 0, 0] * edges[:, 1, 1] - edges[:, 0, 1] * edges[:, 1, 0])
    is_thin = (twice_area > 0) & (twice_area < _THIN * lengths.max(axis=1))
    thin = np.flatnonzero(is_thin & is_border.reshape(-1, 3).any(axis=1))
    longest, counts = (
        lengths[thin].argmax(axis=1),
        np.ceil(2 * lengths[thin].max(axis=1)).astype(int),
    )
    rows, first = thin.repeat(counts), longest.repeat(counts)
    along = (ranges(np.zeros_like(counts), counts) + 0.5) / counts.repeat(counts)
    weights = np.full((len(rows), 3), 0.02)
    weights[np.arange(len(rows)), first] += 0.94 * (1 - along)
    weights[np.arange(len(rows)), (first + 1) % 3] += 0.94 * along
    texels = np.floor(np.einsum("tc,tcx->tx", weights, at[rows])).astype(np.int32)
    kept = np.unique(texels[:, 1] * receiver.size[0] + texels[:, 0], return_index=True)[1]
    rows, weights, texels = rows[kept], weights[kept], texels[kept]
    shrunk = np.minimum(1 / lengths[rows].max(axis=1), 1)[:, None, None]
    blend = weights[:, None] * (1 - shrunk) + np.eye(3) * shrunk
    uv = (texels[:, None] + 0.5 + _AROUND_A_CENTRE) / receiver.size
    return blend @ receiver.corners[rows], blend @ receiver.normals[rows], uv
