"""Bake material presets as tiles, look for seams in every map, and draw each one 3 by 3."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from shadeloom.loading.presets import BUILT_IN, list_presets
from shadeloom.loading.resolve import load_material

ROOT = Path(__file__).parents[1]
SIZES = (2.0, 2.0), (1.3, 0.9)  # Few patterns fit the second by themselves.
TEXELS = 256
LIGHT = np.array([-0.45, 0.55, 0.7])


def picture(maps: Any) -> Image.Image:
    """The base colour under a slanting light, nine times."""
    color = maps.pixels("base_color")[..., :3].astype(float)
    normal = maps.pixels("normal")[..., :3] / 127.5 - 1
    lit = color * np.clip(normal @ LIGHT / LIGHT[2], 0.05, None)[..., None] ** 0.6
    return Image.fromarray(np.tile(lit.clip(0, 255).astype(np.uint8)[::-1], (3, 3, 1)))


def main() -> int:
    sys.path.insert(0, str(ROOT / "tests"))
    from support import tiles  # type: ignore[import-not-found]

    every = [each.name for each in list_presets(BUILT_IN) if each.kind == "material"]
    every = [name for name in every if not load_material(name).reads_kernels]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="PRESET")
    parser.add_argument("-o", "--output", type=Path, default=ROOT / "out/tiles")
    arguments, failed = parser.parse_args(), False
    arguments.output.mkdir(parents=True, exist_ok=True)
    for name in arguments.names or every:
        for size in SIZES:
            maps, warnings = tiles.bake_tile(load_material(name), size=size, texels=TEXELS)
            faults = [*warnings, *tiles.seams_in(tiles.channels_of(maps)).items()]
            print(f"{name} at {size[0]:g} by {size[1]:g} m: {faults or 'seamless'}", flush=True)
            picture(maps).save(arguments.output / f"{name}_{size[0]:g}x{size[1]:g}.png")
            failed |= bool(faults)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
