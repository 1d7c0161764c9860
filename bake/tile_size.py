"""The size of a seamless tile. It is apart from the bake, which takes time to import."""

from __future__ import annotations

from dataclasses import dataclass, replace

from ..edsl.errors import ShadeloomError
from .job import Settings

TILE = "tile"  # as the command's input
DEFAULT_SIDE = 2.0  # as Blender's plane, for which the presets are sized
_SHORTEST, _LONGEST = 1e-3, 1e4


@dataclass(frozen=True)
class TileSize:
    """In metres."""

    width: float = DEFAULT_SIDE
    height: float = DEFAULT_SIDE

    def __post_init__(self) -> None:
        for side in (self.width, self.height):
            if not _SHORTEST * 0.999 <= side <= _LONGEST:
                limits = f"{_SHORTEST:g} to {_LONGEST:g} m"
                raise ShadeloomError(f"a side of a tile must be from {limits}, not {side:g}")

    def texels(self, settings: Settings, density: float = 0.0) -> Settings:
        """Square texels, unless the settings ask for maps that are not square."""
        if not density and settings.width != settings.height:
            return settings
        density = density or settings.width / max(self.width, self.height)
        width, height = (max(round(side * density), 1) for side in (self.width, self.height))
        return replace(settings, width=width, height=height)
