"""Judging a tile from its texels alone."""

import numpy as np

from shadeloom.bake.job import Settings
from shadeloom.bake.seamless import SeamlessTile
from shadeloom.bake.tile_size import TileSize

# Where the edge is like any other row, it is still now and then the one with the largest step.
CHANCE = 1.15


def bake_tile(material, values=None, size=(2, 2), texels=96, samples=4, **options):
    """Its maps, and its warnings."""
    size = TileSize(*size)
    settings = size.texels(Settings(texels, texels, samples, height_map=True, **options))
    baked = SeamlessTile(material, values, size).bake(settings)
    (maps,) = baked.sets.values()
    return maps, baked.warnings


def channels_of(maps):
    """Each channel of each map, in levels of eight bits."""
    found = {
        f"{name}[{index}]": image[..., index].astype(float)
        for name, image in maps.images.items()
        for index in range(image.shape[2])
    }
    if maps.height is not None and np.ptp(maps.height) > 0:
        found["height"] = maps.height.astype(float) / np.ptp(maps.height) * 255
    return found


def seams_in(channels):
    """Those whose mean step across an edge is larger than between any two rows inside."""
    found = {}
    for name, texels in channels.items():
        for axis in range(2):
            steps = np.abs(np.roll(texels, -1, axis) - texels).mean(axis=1 - axis)
            if steps[-1] > steps[:-1].max() * CHANCE + 0.05:
                found[name, "vu"[axis]] = round(steps[-1], 2), round(steps[:-1].max(), 2)
    return found
