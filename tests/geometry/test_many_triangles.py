"""Work on large meshes, counted on small ones with small chunks."""

import numpy as np

from shadeloom.bake import shapes
from shadeloom.bake.passes.keys import BLOCK
from shadeloom.bake.raster import batches, coverage
from shadeloom.runtime.device import get_device


def test_shuffled_triangles_do_not_shade_each_block_once_for_each_chunk(monkeypatch):
    monkeypatch.setattr(batches, "CHUNK_TRIANGLES", 400)
    mesh = shapes.sphere()
    mesh = mesh.select(np.random.default_rng(0).permutation(len(mesh.triangles)))
    found = coverage.Coverage(get_device(), [mesh], coverage.Band(512, 512, 0, 512, 2))
    chosen = np.concatenate([chunk.selection for chunk in found.chunks])
    assert len(found.chunks) == 10 and sorted(chosen) == list(range(len(mesh.triangles)))
    visits = sum(found.blocks_of(chunk).shape[0] for chunk in found.chunks)
    assert visits < 1.6 * (512 // BLOCK) ** 2
