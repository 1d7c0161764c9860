"""The preset, against its formula in numpy."""

import numpy as np
import pytest

from shadeloom import *
from shadeloom.loading.resolve import load
from shadeloom.runtime.errors import OutOfBlocks

POINTS = np.random.default_rng(0).normal((-3, 0, 5), (0.5, 0.5, 0.1), (60, 3))


@pytest.fixture(scope="module")
def point_density():
    return load("point_density")


def density_at(places, points, radius):
    squares = (((places[:, None] - points) / radius) ** 2).sum(axis=2)
    return (np.maximum(1 - squares, 0) ** 2).sum(axis=1)


def centers_and_values(field):
    cells, values = field.cells()
    return field.low + (cells + 0.5) * np.subtract(field.high, field.low) / field.size, values


def test_each_point_adds_a_soft_ball(point_density, backend):
    points = [*POINTS, (np.nan, 0, 0), (0, np.inf, 0)]
    field = point_density.run(points=points, radius=0.3, strength=0.5, backend=backend)
    centers, values = centers_and_values(field)
    assert np.abs(values - 0.5 * density_at(centers, POINTS, 0.3)).max() < 1e-3
    # The integral of the formula, so no part of a ball is missing.
    assert values.sum() * 0.1**3 == pytest.approx(0.5 * 60 * 32 * pi / 105 * 0.3**3, rel=0.01)


def test_a_far_point_is_kept_and_coarsens_only_its_own_axis(point_density, backend):
    field = point_density.run(points=[(0, 0, 0), (0, 0, -500)], backend=backend)
    centers, values = centers_and_values(field)
    assert values[centers[:, 2] > -9].sum() == pytest.approx(values.sum() / 2, rel=0.02)
    assert np.abs(centers[values > 0, :2]).max() < 0.1


def test_no_points_give_an_empty_field_and_too_many_an_error(point_density, backend):
    assert point_density.run(points=[], backend=backend).active_blocks == 0
    with pytest.raises(OutOfBlocks, match="density of splat ran out of blocks"):
        point_density.run(points=POINTS, blocks=10, backend=backend)
