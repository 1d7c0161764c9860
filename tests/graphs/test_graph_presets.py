import numpy as np

from shadeloom.loading.resolve import load


def test_reaction_diffusion_grows_a_pattern_that_tiles(backend):
    grow = load("reaction_diffusion").run
    pattern = grow(pattern=(48, 64), cells=64, steps=900, backend=backend)
    assert 0.2 < np.mean(pattern > 0.5) < 0.7 and pattern.std() > 0.25
    for axis in (0, 1):
        steps = np.abs(pattern - np.roll(pattern, 1, axis)).mean(1 - axis)
        assert steps[0] <= steps[1:].max()
    other = grow(pattern=(48, 64), cells=64, steps=50, seed=1, backend=backend)
    assert abs(np.corrcoef(pattern.ravel(), other.ravel())[0, 1]) < 0.3


def test_erosion_moves_ground_downhill_and_loses_none(backend):
    y, x = np.mgrid[-1:1:48j, -1:1:64j]
    height = np.exp(-4 * (x * x + y * y)) + 0.01 * np.random.default_rng(0).random(x.shape)
    erode = load("erosion").run
    eroded, streams = erode(height=height, steps=150, backend=backend)
    change = eroded - height
    assert abs(change.mean()) < 1e-5
    assert change[height > 0.6].mean() < -0.01 and change[height < 0.1].mean() > 0.002
    assert streams[24, 32] < streams[(height > 0.2) & (height < 0.4)].mean() < 1
    np.testing.assert_allclose(erode(height=height, steps=0, backend=backend).eroded, height, 1e-6)
