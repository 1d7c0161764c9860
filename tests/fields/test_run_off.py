"""Rain on a wall with a roof over one half, whose triangles share no vertices."""

import numpy as np
import pytest

from shadeloom import build_bvh, load_kernel

CELLS = 64


def quad(a, b, c):
    return [a, b, c, a, c, np.add(a, c) - b]


def on_the_wall(field):
    """Rows from the foot upwards."""
    cells = field.to_array()
    ends = np.transpose([field.low, field.high])
    x, y, z = (np.interp(np.arange(CELLS) + 0.5, (0, CELLS), each) for each in ends)
    return cells[(z > 0) & (z < 1)][:, np.argmin(abs(y))][:, (x > 0) & (x < 1)]


@pytest.fixture(scope="module")
def rain():
    wall = [p for z in (0, 0.5) for p in quad((0, 0, z), (1, 0, z), (1, 0, z + 0.5))]
    ramp = quad((0, 0, 1), (0.5, 0, 1), (0.5, 0.3, 1.1))  # which leads its water to the wall
    roof = quad((0.5, -0.2, 0.95), (1.1, -0.2, 0.95), (1.1, 0.3, 1.1))
    points = np.float32([*wall, *ramp, *roof])
    mesh = build_bvh(points, np.arange(len(points)).reshape(-1, 3))

    def run(**values):
        given = {"cells": CELLS, "drops": 300, "wind": 0, "reach": 1} | values
        return on_the_wall(load_kernel("run_off").run(world_position=points, mesh=mesh, **given))

    return run


def test_streaks_run_down_across_a_seam_and_not_under_a_roof(rain):
    wall = rain()
    rows, columns = wall.shape
    open_half, sheltered = wall[:, : columns // 2 - 2], wall[: -rows // 4, columns // 2 + 6 :]
    above, below = open_half[rows // 2 + 1], open_half[rows // 2 - 2]
    assert below.mean() > 0.1 and np.corrcoef(above, below)[0, 1] > 0.9
    assert np.abs(np.diff(open_half, axis=1)).mean() > 3 * np.abs(np.diff(open_half, axis=0)).mean()
    assert open_half[-rows // 4 :].mean() > 1.5 * open_half[: rows // 4].mean()
    assert sheltered.max() == 0 and wall.max() <= 1


def test_only_the_seed_changes_the_pattern(rain):
    assert (rain() == rain()).all() and (rain() != rain(seed=1)).any()
