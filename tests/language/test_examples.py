import functools
import random
import runpy
from pathlib import Path

import numpy as np
import pytest
from support.colors import as_srgb

EXAMPLES = Path(__file__).parents[2] / "examples"


@functools.cache
def example(name):
    return runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")


@pytest.mark.parametrize("modulus", [2**256 - 2**32 - 977, 2**255 - 19])
def test_big_integers_equal_pythons(modulus, runner):
    draw = random.Random(0)
    edges = [0, 1, 2**32 - 1, 2**128, 2**224 - 1, modulus - 2, modulus - 1]
    pairs = [(x, y) for x in edges for y in edges]
    pairs += [(draw.randrange(modulus), draw.randrange(modulus)) for _ in range(200)]
    a, b = map(list, zip(*pairs, strict=True))
    sums, products = example("big_integers")["add_and_multiply"](a, b, modulus, runner)
    assert sums == [(x + y) % modulus for x, y in pairs]
    assert products == [x * y % modulus for x, y in pairs]


def test_reduction_equals_numpys_sum(runner):
    total = example("reduction")["total"]
    for count in (0, 1, 63, 64, 65, 5000):
        values = np.random.default_rng(count).integers(-100, 100, count)
        assert total(values, runner) == values.sum()


def test_each_permutation_has_its_own_features_and_no_others(backend):
    names = example("permutations")
    x, y = np.meshgrid(*[(np.arange(12) + 0.5) / 6 - 1] * 2)
    normal = np.stack([x, y, np.sqrt((1 - x * x - y * y).clip(0))], axis=-1)
    light, half = np.array([[1, 2, 2]]).T / 3, np.array([[1, 2, 5]]).T / 30**0.5
    assert len(names["PERMUTATIONS"]) == 8
    for on in names["PERMUTATIONS"]:
        color = (normal @ light).clip(0) * [0.8, 0.2, 0.1]
        color += on["specular"] * (normal @ half).clip(0) ** 32
        color += on["fog"] * ([0.5, 0.6, 0.7] - color) * (1 - np.exp(normal[..., 2:] - 1))
        if on["srgb"]:
            color = as_srgb(color)
        picture = names["lit_ball"].run(picture=(12, 12), backend=backend, **on)
        np.testing.assert_allclose(picture, color * (normal[..., 2:] > 0), atol=2e-5)
        source = names["lit_ball"].program("wgsl", **on).source
        emitted = [f"fn {name}(" in source for name in ("highlight", "fogged", "linear_to_srgb")]
        assert emitted == list(on.values())
