"""The textures and hashes as scripts use them."""

import numpy as np
import pytest
from support.differential import TARGETS, Case, run
from support.language import evaluate, source_of

from shadeloom import (
    Float,
    Int,
    IVec3,
    ShadeloomError,
    UInt,
    UVec4,
    Vec2,
    Vec3,
    Vec4,
    hashes,
    noise,
    textures,
    var,
)

POINTS = np.random.default_rng(0).uniform(-1, 1, (64, 3)).astype(np.float32)
OLD = (4, 5)

# Between them, these reach every function of the library.
SAMPLERS = {
    "noise": lambda p: textures.noise(p, 2, 1.5).color,
    "noise 1D": lambda p: textures.noise(p.x, kind="hybrid_multifractal", offset=0.5).value,
    "noise 2D": lambda p: textures.noise(p.xy, 1, 1, distortion=0.5, period=2).value,
    "noise 4D": lambda p: textures.noise(Vec4(p, 0.3), kind="ridged_multifractal").value,
    "f1": lambda p: list(textures.voronoi(p, 2, 0.5, normalize=True)),
    "f2": lambda p: textures.voronoi(p.xy, feature="f2", metric="minkowski", blender=OLD).distance,
    "smooth": lambda p: textures.voronoi(p.xy, feature="smooth_f1", period=1).color,
    "edge": lambda p: textures.voronoi_edge(Vec4(p, 0.3)),
    "radius": lambda p: textures.voronoi_radius(p.x),
    "gabor": lambda p: textures.gabor(p, anisotropy=0.5).value,
    "wave": lambda p: textures.wave(p, 1, kind="rings", distortion=2),
    "brick": lambda p: list(textures.brick(p, 1)),
    "checker": textures.checker,
    "gradient": lambda p: textures.gradient(p, "radial"),
    "magic": lambda p: textures.magic(p, 1, depth=4),
    "white": lambda p: textures.white_noise(p).color,
}
CASES = [Case(lambda sh, p, f=each: f(p), (Vec3,), (POINTS,)) for each in SAMPLERS.values()]


@pytest.fixture(scope="module")
def on_wgsl():
    return run("wgsl", CASES)


@pytest.mark.parametrize("target", TARGETS[1:])
def test_every_target_gives_the_same_values(on_wgsl, target):
    for name, expected, found in zip(SAMPLERS, on_wgsl, run(target, CASES), strict=True):
        assert expected.std() > 0.01, name
        np.testing.assert_allclose(found, expected, rtol=0, atol=1e-4, err_msg=name)


@pytest.mark.parametrize(
    "sample",
    [
        lambda p, n: textures.noise(p, n, n - 0.5, n / 4, n, distortion=n - 2).value,
        lambda p, n: textures.noise(p, 3, n, kind="multifractal").value,
        lambda p, n: textures.noise(p, 3, n, normalize=False).value,
        lambda p, n: textures.voronoi(p, 3, n - 2, feature="smooth_f1", smoothness=n - 2).color,
        lambda p, n: textures.voronoi_edge(p, 3, 2, n - 2, normalize=True),
        lambda p, n: textures.wave(p, 1, distortion=n, detail=n),
    ],
)
def test_code_left_out_for_a_literal_changes_nothing(sample):
    fixed, traced = evaluate(
        lambda sh, p, two: (sample(p, 2.0), sample(p, two)),
        (Vec3, POINTS),
        (Float, np.full(len(POINTS), 2)),
    )
    np.testing.assert_allclose(fixed, traced, atol=1e-5)


def test_unread_outputs_and_unused_features_emit_nothing():
    plain = source_of(lambda sh, p: textures.noise(p).value, Vec3)
    full = source_of(lambda sh, p: textures.noise(p, 5, 2.5, distortion=1).color, Vec3)
    for word in ("green_and_blue", "distorted", "coarser"):
        assert word in full
        assert word not in plain
    assert plain.count("= perlin(") == 1


def test_an_output_read_inside_a_block_is_still_there_after_it():
    def shade(sh, p):
        sh.p = var(p)
        result, sh.inside = textures.noise(sh.p), var(0.0)
        sh.p += 1
        with sh.if_(p.x > 0):
            sh.inside = result.value
        return sh.inside, result.color.r, noise(p, 5, 2)

    inside, after, expected = evaluate(shade, (Vec3, POINTS))
    np.testing.assert_allclose(after, expected, atol=1e-6)
    np.testing.assert_allclose(inside, np.where(POINTS[:, 0] > 0, expected, 0), atol=1e-6)


TILED = {
    "noise": lambda p, **k: textures.noise(p, 2.7, 1.5, 0.5, 1.9, distortion=0.4, **k).color.g,
    "terrain": lambda p, **k: textures.noise(p, -2.7, 1, kind="hetero_terrain", **k).value,
    "voronoi": lambda p, **k: textures.voronoi(p, 2.7, 1, 0.5, 1.9, **k).distance,
    "smooth": lambda p, **k: textures.voronoi(p, 2.7, feature="smooth_f1", **k).color.r,
    "edge": lambda p, **k: textures.voronoi_edge(p, 2.7, blender=OLD, **k),
}


@pytest.mark.parametrize("name", TILED)
def test_a_period_repeats_the_pattern_without_a_seam(name):
    # The first points lie on the seam, so that a step of 0.0002 crosses it.
    start = POINTS[:, :2] * np.float32(np.arange(64) >= 16)[:, None] + (-1e-4, 0.3)
    start[:, 1] += POINTS[:, 2]
    shifts = np.array([(0, 0), (1.5, 0), (-3, 0), (2e-4, 0), (0.75, 0), (0, 1.5)])
    points = (start + shifts[:, None]).reshape(-1, 2)
    values = evaluate(lambda sh, p: TILED[name](p, period=(1.5, 0)), (Vec2, points))
    here, next_tile, far_tile, across, halfway, along_y = values.reshape(len(shifts), -1)
    np.testing.assert_allclose([next_tile, far_tile], [here, here], atol=2e-4)
    np.testing.assert_allclose(across, here, atol=0.02)
    assert min(np.abs(halfway - here).mean(), np.abs(along_y - here).mean()) > 0.02


def test_a_tiled_site_lies_at_its_distance_from_the_point():
    def shade(sh, p):
        site = textures.voronoi(p, 2.7, period=1)
        return site.distance, site.position

    distance, position = evaluate(shade, (Vec3, POINTS))
    np.testing.assert_allclose(np.linalg.norm(position - POINTS, axis=1) * 3, distance, atol=1e-5)


def test_the_cells_that_voronoi_skips_hold_no_nearer_site():
    def shade(sh, p, randomness):
        # Minkowski's metric looks in all 27 cells.
        pairs = ({"metric": "manhattan"}, 1.0), ({}, 2.0)
        return tuple(
            Vec4(site.position, site.distance)
            for own, exponent in pairs
            for options in (own, {"metric": "minkowski", "exponent": exponent})
            for site in [textures.voronoi(p, 1, randomness=randomness, **options)]
        )

    random = np.random.default_rng(0)
    ties = np.indices((5, 5, 5)).reshape(3, -1).T / 2 - 1  # without randomness
    points = np.float32([*ties, *random.uniform(-20, 20, (5000, 3))])
    randomness = np.float32([0] * len(ties) + [*random.choice([0.3, 0.7, 1, 1], 5000)])
    found = evaluate(shade, (Vec3, points), (Float, randomness))
    for skipping, whole in (found[:2], found[2:]):
        np.testing.assert_allclose(skipping, whole, atol=1e-4)


def test_hashes_of_neighbouring_keys_are_even_and_unrelated():
    def shade(sh, i):
        cell = IVec3(i % 16, i // 16 % 16, i // 256)
        return hashes.to_vec4(i), hashes.pcg(cell), hashes.to_vec2(Float(i)), hashes.to_color(cell)

    columns = np.hstack(evaluate(shade, (Int, np.arange(-2048, 2048))))
    for column in columns.T:
        counts, _ = np.histogram(column, 8, (0, 1))
        assert counts.sum() == len(column)
        assert np.abs(counts - 512).max() < 90
    together = np.corrcoef(np.hstack([columns[1:], columns[:-1]]).T)
    assert np.abs(together - np.eye(len(together))).max() < 0.07


def test_a_literal_key_hashes_as_a_traced_one():
    key = (1, 2**32 - 1, 7, 0)
    traced = evaluate(lambda sh, k: hashes.lookup3(k), (UVec4, np.array([key], np.uint32)))
    assert hashes.lookup3(UVec4(*key)).plain() == traced[0]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda p: textures.voronoi(p, feature="F1"), "must be one of 'f1', 'f2'"),
        (lambda p: textures.noise(p, kind="billow"), "kind of noise"),
        (lambda p: textures.wave(p, direction="spherical"), "'diagonal', not 'spherical'"),
        (lambda p: textures.gabor(p.x), "must be Vec2 or Vec3"),
        (lambda p: textures.gabor(p.xy, orientation=p), "orientation of gabor"),
        (lambda p: noise(IVec3(p)), "the point of noise"),
        (lambda p: noise(p, detail=p), "detail of noise"),
        (lambda p: noise(p.x, p), "scale of noise"),
        (lambda p: textures.voronoi(p.x, p), "scale of voronoi"),
        (lambda p: noise(p, period=(1, 1)), "period of noise"),
        (lambda p: textures.magic(p, depth=Int(p.x)), "depth of magic"),
        (lambda p: hashes.pcg(UInt(1)), "vector of integers"),
        (lambda p: hashes.to_float(p > 0), "key of a hash"),
    ],
)
def test_a_mistake_names_the_argument(mistake, message):
    with pytest.raises(ShadeloomError, match=message):
        source_of(lambda sh, p: mistake(p), Vec3)
