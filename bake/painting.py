"""Laying what a person has painted on a bake over the next one, on whatever UVs that lies."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..cache import cached
from ..edsl.calls.material import Material
from ..edsl.types.pbr import PBR
from ..edsl.types.surface import Surface
from ..geometry.mesh import Mesh
from ..geometry.topology import Array
from ..geometry.uv_check import FIRST_TILE
from ..plan.earlier import EarlierBake, Painting, Strokes
from ..plan.plan import Submesh, TextureSet
from .baker import bake
from .job import Part, Progress, Settings
from .maps import MAPS, Maps
from .texels import filled_map

_LEVELS = 0xFFFF
_SAME_UV = 1e-6


@Material
def _earlier_places(s: Surface) -> PBR:
    return PBR(occlusion=s.generated.x, roughness=s.generated.y, metallic=s.generated.z)


def carry(texture: TextureSet, settings: Settings, progress: Progress) -> Painting:
    """The painting of a set's members, on the set's own UVs. It is never made coarser."""
    painted = [each.earlier for each in texture.members if each.earlier and each.earlier.painting]
    if not painted:
        return {}
    if all(_stays(each, texture, painted[0]) for each in texture.members):
        return painted[0].painting
    sizes = [texture.size, *(s.size for each in painted for s in each.painting.values())]
    width, height = np.max(sizes, axis=0).tolist()
    margin = settings.margin * width // texture.size[0]
    settings = Settings(width, height, 1, min(margin, 256), settings.backend, bits=16)
    found: dict[tuple[str, int], Strokes] = {}
    for tile in texture.tiles:
        found |= _moved(texture, tile, settings, progress)
    return found


def overlay(maps: Maps, painting: Painting, tile: int) -> Maps:
    """A tile's maps with the painting on them."""
    images, constants = dict(maps.images), dict(maps.constants)
    for name in (name for name, own in painting if own == tile):
        under = filled_map(maps, name)
        painted, share = _at_size(painting[name, tile], under.shape[1::-1]).layers
        top = np.iinfo(under.dtype).max
        images[name] = np.rint(under * (1 - share) + painted * (top / 255)).astype(under.dtype)
        for slot in MAPS[name]:
            if share[..., slot.first : slot.first + slot.width].any():
                constants.pop(slot.channel, None)
    return replace(maps, images=images, constants=constants)


def merged(under: Strokes | None, over: Strokes) -> Strokes:
    """Later strokes on earlier ones, at the finer size."""
    if under is None:
        return over
    width, height = np.maximum(under.size, over.size)

    def enlarged(image: NDArray[Any]) -> NDArray[Any]:
        rows, columns = (
            (2 * np.arange(new) + 1) * old // (2 * new)
            for new, old in zip((height, width), image.shape, strict=False)
        )
        return np.asarray(image[rows][:, columns])

    mask = enlarged(over.mask)
    texels = np.where(mask, enlarged(over.texels), enlarged(under.texels))
    return Strokes(texels, mask | enlarged(under.mask))


class _Resized:
    def __init__(self, strokes: Strokes, size: tuple[int, ...]) -> None:
        from PIL import Image

        def resized(image: NDArray[Any]) -> NDArray[np.float32]:
            planes = (Image.fromarray(each) for each in np.moveaxis(image.astype("f"), 2, 0))
            box, new = Image.Resampling.BOX, (size[0], size[1])
            return np.dstack([np.asarray(each.resize(new, box)) for each in planes])

        # The texels times their share, and that share.
        self.layers = resized(strokes.texels * strokes.mask), resized(strokes.mask)
        self.nbytes = 2 * self.layers[0].nbytes


def _at_size(strokes: Strokes, size: tuple[int, ...]) -> _Resized:
    return cached(("strokes", size), lambda: _Resized(strokes, size), owner=strokes)


def _stays(member: Submesh, texture: TextureSet, first: EarlierBake) -> bool:
    earlier = member.earlier
    if earlier is None or earlier.uv is None or earlier.painting != first.painting:
        return False
    new = texture.charts[member].corners(member)
    return bool(np.abs(earlier.uv[member.triangles] - new).max() < _SAME_UV)


def _moved(texture: TextureSet, tile: int, settings: Settings, progress: Progress) -> Painting:
    """A bake gives each texel its earlier UV, and the number of the images that this lay on."""
    sheets: list[dict[str, Strokes]] = [{}]
    new, old = [], []
    for member, chart in texture.charts.items():
        inside = slice(None) if chart.tiles is None else chart.tiles == tile
        if tile in chart.tile_numbers:
            new.append((chart.corners(member) - chart.origin(tile))[inside])
            old.append(_places(member, sheets)[inside])
    uv, places = np.concatenate(new).reshape(-1, 2), np.concatenate(old).reshape(-1, 3)
    up, along = (np.tile(np.float32(v), (len(uv), 1)) for v in ((0, 0, 1), (1, 0, 0, 1)))  # type: ignore[arg-type]
    triangles = np.arange(len(uv), dtype=np.int32).reshape(-1, 3)
    mesh = Mesh(triangles, np.pad(uv, ((0, 0), (0, 1))), up, uv, along, uv, places)
    looked_up = bake([Part(mesh, _earlier_places)], settings, progress).images["orm"]
    found: dict[tuple[str, int], Strokes] = {}
    for number, sheet in enumerate(sheets):
        where = looked_up[..., 2] == number
        for name, strokes in sheet.items() if where.any() else ():
            blank = np.zeros(looked_up.shape, np.uint8)
            moved = found.setdefault((name, tile), Strokes(blank, blank > 0))
            x, y = (looked_up[where, :2].astype(np.int64) * strokes.size // (_LEVELS + 1)).T
            moved.texels[where], moved.mask[where] = strokes.texels[y, x], strokes.mask[y, x]
    return {key: strokes for key, strokes in found.items() if strokes.mask.any()}


def _places(member: Submesh, sheets: list[dict[str, Strokes]]) -> Array:
    """For each corner, what `_earlier_places` is to give. New images are added to `sheets`."""
    earlier, places = member.earlier, np.zeros((len(member.triangles), 3, 3), np.float32)
    if earlier is None or earlier.uv is None:
        return places
    uv = earlier.uv[member.triangles]
    known = np.isfinite(uv.sum(axis=(1, 2)))
    uv = np.where(known[:, None, None], uv, 0)
    origins = np.floor(uv.mean(axis=1))
    tiles = FIRST_TILE + origins @ (1, 10) * earlier.is_tiled
    places[..., :2] = uv - origins[:, None]
    for tile in np.unique(tiles[known]).tolist():
        sheet = {name: each for (name, own), each in earlier.painting.items() if own == tile}
        if sheet not in sheets:
            sheets.append(sheet)
        places[known & (tiles == tile), :, 2] = sheets.index(sheet) / _LEVELS
    return places
