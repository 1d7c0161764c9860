"""`shadeloom bake tile`: its own option, and the baker behind it."""

from __future__ import annotations

import argparse
import dataclasses
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from ..bake.job import Progress, Settings
from ..bake.tile_size import TILE, TileSize
from ..edsl.calls.material import Material
from ..files.ownership import Origin
from .options import UsageError

if TYPE_CHECKING:
    from ..bake.seamless import BakedTile, SeamlessTile
    from ..plan.plan import Plan
    from .bake_command import BakeCommand

_FRAMES_A_SECOND = 24  # Blender's default
_FOR_MODELS = ("atlas", "weight", "high_poly", "maps", "vertex_colors")


def read_tile_size(arguments: argparse.Namespace, is_folder: bool) -> TileSize | None:
    """None for any input but a tile."""
    if arguments.input != TILE:
        if arguments.tile_size is not None or arguments.tile_facing:
            raise UsageError(f"--tile-size and --tile-facing are for `shadeloom bake {TILE}`")
        return None
    if not is_folder:
        raise UsageError("a tile is written as maps: name a folder as OUT")
    for name in _FOR_MODELS:
        if getattr(arguments, name):
            raise UsageError(f"--{name.replace('_', '-')} is for models, not for a tile")
    if arguments.tile_size is None:
        return TileSize()
    width, has_height, height = arguments.tile_size.lower().removesuffix("m").partition("x")
    try:
        return TileSize(float(width), float(height if has_height else width))
    except ValueError:
        given = arguments.tile_size
        raise UsageError(f"--tile-size is in metres, as 2 or 2x0.5, not '{given}'") from None


@contextmanager
def open_tile(
    command: BakeCommand, material: Material | None, values: Mapping[str, Any], progress: Progress
) -> Iterator[tuple[_TileBaker, Origin]]:
    from ..bake.seamless import SeamlessTile

    assert material is not None
    tile = SeamlessTile(material, values, command.tile_size, facing=command.tile_facing)
    baker = _TileBaker(tile, tile.size.texels(command.settings, command.density))
    yield baker, Origin(TILE, part=material.name)


@dataclasses.dataclass(frozen=True)
class _TileBaker:
    tile: SeamlessTile
    settings: Settings

    def bake(self, frame: int | None, progress: Progress) -> BakedTile:
        return self.tile.bake(self._at(frame), progress)

    def plan(self, frame: int | None, progress: Progress) -> tuple[Plan, dict[str, Any]]:
        executor, plan = self.tile.plan(self._at(frame), progress)
        return plan, executor.describe(plan)

    def _at(self, frame: int | None) -> Settings:
        frame = frame or 0
        return dataclasses.replace(self.settings, frame=frame, time=frame / _FRAMES_A_SECOND)
