"""Distance fields, patterns and projections, against brute force in numpy."""

import numpy as np
import pytest
from numpy.linalg import norm
from numpy.testing import assert_allclose, assert_array_equal
from support.language import evaluate

from shadeloom import *

RANDOM = np.random.default_rng(0)
P3 = RANDOM.uniform(-1.5, 1.5, (400, 3))
P2 = P3[:, :2]
WIDE = RANDOM.uniform(-4, 4, (500, 2))


def to_outline(points, corners):
    """The distance to 2,000 points of each side, signed by the winding number."""
    starts = np.array(corners, float) @ [1, 1j]
    ends, points = np.roll(starts, -1), (points @ [1, 1j])[:, None]
    border = np.linspace(starts, ends, 2000).ravel()
    inside = abs(np.angle((ends - points) / (starts - points)).sum(axis=1)) > 1
    return abs(points - border).min(axis=1) * np.where(inside, -1, 1)


def rectangle(x, y):
    return [(x, y), (-x, y), (-x, -y), (x, -y)]


def test_flat_shapes():
    notched = [(-1, -1), (1, -0.8), (0.1, 0), (0.9, 1), (-0.7, 0.6)]
    pentagon = [(np.cos(a), np.sin(a)) for a in np.arange(5) * 2 * np.pi / 5]
    got = evaluate(
        lambda sh, p: Array(
            sdf.circle(p, 0.7),
            sdf.box(p, (1, 0.5), 0.2),
            sdf.box(sdf.rotate(p, pi / 4), 0.5**0.5),
            sdf.ngon(p, 5, 1),
            sdf.polygon(p, notched),
            sdf.polygon(p, notched[::-1]),
            sdf.capsule(p, (-1, 0), (0.5, 0.5), 0.1),
            sdf.plane(p, (3, 4), 0.5),
        ),
        (Vec2, P2),
    )
    expected = [
        norm(P2, axis=1) - 0.7,
        to_outline(P2, rectangle(0.8, 0.3)) - 0.2,
        to_outline(P2, [(1, 0), (0, 1), (-1, 0), (0, -1)]),
        to_outline(P2, pentagon),
        to_outline(P2, notched),
        to_outline(P2, notched),
        to_outline(P2, [(-1, 0), (0.5, 0.5)]) - 0.1,
        P2 @ [0.6, 0.8] - 0.5,
    ]
    assert_allclose(got.T, expected, atol=6e-4)  # half the spacing of the border's points


def test_solid_shapes():
    got = evaluate(
        lambda sh, p: Array(
            sdf.sphere(p, 0.7),
            sdf.box(p, (1, 0.5, 1.2)),
            sdf.torus(p, 1, 0.3),
            sdf.cylinder(p, 0.8, 1, 0.1),
            sdf.cone(p, 1.2, 1.4),
            sdf.capsule(p, (0, 0, 0), (0, 0, 0), 0.7),
        ),
        (Vec3, P3),
    )
    size = np.array([1, 0.5, 1.2])
    profile = np.stack([norm(P2, axis=1), P3[:, 2]], axis=1)
    angles = np.linspace(0, 2 * np.pi, 4000)
    ring = np.stack([np.cos(angles), np.sin(angles), 0 * angles], axis=1)
    expected = [
        norm(P3, axis=1) - 0.7,
        norm(P3 - P3.clip(-size, size), axis=1) - (size - abs(P3)).min(axis=1).clip(0),
        norm(P3[:, None] - ring, axis=2).min(axis=1) - 0.3,
        to_outline(profile, rectangle(0.7, 0.9)) - 0.1,
        to_outline(profile, [(-1.2, 0), (1.2, 0), (0, 1.4)]),
        norm(P3, axis=1) - 0.7,
    ]
    assert_allclose(got.T, expected, atol=6e-4)


def test_combinators():
    got = evaluate(
        lambda sh, d: Array(
            sdf.union(*d),
            sdf.intersection(*d),
            sdf.subtraction(*d),
            sdf.union(d.x, d.y, smooth=0.8),
            sdf.intersection(d.x, d.y, smooth=0.8),
            sdf.subtraction(d.x, d.y, smooth=d.z * 0),
            sdf.shell(d.x, 0.2),
            sdf.fill(d.x),
            sdf.fill(d.x, 2),
            *sdf.repeat(d.xy, (0.5, 0)),
        ),
        (Vec3, P3),
    )
    a, b, c = P3.T
    h = (0.5 + 0.5 * (b - a) / 0.8).clip(0, 1)
    melted = 0.8 * h * (1 - h)
    t = (a / 2 + 0.5).clip(0, 1)
    expected = [
        *(P3.min(axis=1), P3.max(axis=1), np.max([a, -b, -c], axis=0)),
        *(b + (a - b) * h - melted, a + (b - a) * h + melted, np.maximum(a, -b)),
        *(abs(a) - 0.1, a < 0, 1 - t * t * (3 - 2 * t), a - np.round(a * 2) / 2, b),
    ]
    assert_allclose(got.T, expected, atol=1e-6)


IDS = np.indices((25, 25)).reshape(2, -1).T - 12
SHIFTED = IDS + (IDS[:, 1:] % 2) * [0.5, 0]


def test_hexagons_are_the_cells_nearest_to_their_centres():
    cell = evaluate(lambda sh, p: patterns.hexagons(p), (Vec2, WIDE))
    centers = SHIFTED * [1, 3**0.5 / 2]
    squared = ((WIDE[:, None] - centers) ** 2).sum(axis=2)
    nearest, (first, second) = squared.argmin(axis=1), np.sort(squared)[:, :2].T
    assert_array_equal(cell["id"], IDS[nearest])
    assert_allclose(cell["center"], centers[nearest], atol=1e-6)
    assert_allclose(cell["offset"], WIDE - centers[nearest], atol=1e-6)
    assert_allclose(cell["edge"], (second - first) / 2, atol=1e-6)


def test_bricks_are_the_rectangles_that_hold_the_point():
    def shade(sh, p):
        brick = patterns.bricks(p, (0.8, 0.4))
        return brick, brick.mask(gap=0.1)

    cell, mask = evaluate(shade, (Vec2, WIDE))
    centers = (SHIFTED + 0.5) * [0.8, 0.4]
    depth = ([0.4, 0.2] - abs(WIDE[:, None] - centers)).min(axis=2)
    assert_array_equal(cell["id"], IDS[depth.argmax(axis=1)])
    assert_allclose(cell["center"], centers[depth.argmax(axis=1)], atol=1e-6)
    assert_allclose(cell["edge"], depth.max(axis=1), atol=1e-6)
    assert_array_equal(mask, depth.max(axis=1) >= 0.05)


def test_square_patterns():
    flat, solid, square, stripe, dot_ = evaluate(
        lambda sh, p: (
            patterns.checker(p),
            patterns.checker(Vec3(p, -0.5)),
            patterns.squares(p),
            patterns.stripes(p, 0.3),
            patterns.dots(p, 0.4),
        ),
        (Vec2, WIDE),
    )
    ids, offset = np.floor(WIDE), WIDE % 1 - 0.5
    assert_array_equal([flat, 1 - solid], [ids.sum(axis=1) % 2] * 2)
    assert_array_equal([square["id"], dot_["id"], stripe["id"]], [ids, ids, ids * [1, 0]])
    edges = 0.5 - abs(offset).max(axis=1), 0.15 - abs(offset[:, 0]), 0.4 - norm(offset, axis=1)
    assert_allclose([square["edge"], stripe["edge"], dot_["edge"]], edges, atol=1e-6)


@pytest.mark.parametrize(("over", "first_row"), [(1, [1, 0, 1, 0]), (2, [1, 1, 0, 1])])
def test_weave(over, first_row):
    along = np.stack([np.arange(400) / 100, np.full(400, 0.5)], axis=1)
    points = np.vstack([along, along + np.array([1, 1]), [(2, 3), (0.5, -1)]])
    thread = evaluate(lambda sh, p: patterns.weave(p, 0.6, over), (Vec2, points))
    crossings = thread[50:400:100]
    assert crossings["id"].tolist() == [[1, 0] if up else [0, x] for x, up in enumerate(first_row)]
    assert crossings["direction"][:, 0].tolist() == first_row
    assert (crossings["height"] == 1).all()
    assert_array_equal(thread["id"][450:800:100, 0], first_row)
    assert_allclose(thread["height"][99], thread["height"][101], atol=0.02)
    assert thread["mask"][-2:].tolist() == [0, 1] and thread["height"][-2] == 0


def test_triplanar():
    normals = np.vstack([np.eye(3), -np.eye(3), RANDOM.normal(size=(394, 3))])
    normals /= norm(normals, axis=1, keepdims=True)
    uv, rough, flat, leaning, sharp = evaluate(
        lambda sh, p, n: (
            projection.triplanar(lambda uv: uv, p, n),
            projection.triplanar(lambda uv: PBR(roughness=uv.y), p, n).roughness,
            projection.triplanar_normal(lambda uv: (0, 0, 1), p, n),
            projection.triplanar_normal(lambda uv: (0.6, 0, 0.8), p, n),
            projection.triplanar_weights(n, 500),
        ),
        (Vec3, P3),
        (Vec3, normals),
    )
    weights = normals**4 / (normals**4).sum(axis=1, keepdims=True)
    up = np.eye(3)[[2, 2, 1]]
    right = np.cross(up, np.where(normals < 0, -1, 1)[:, :, None] * np.eye(3))
    expected = [np.einsum("nac,nc,na->n", right, P3, weights), (P3 @ up.T * weights).sum(axis=1)]
    assert_allclose(uv.T, expected, atol=1e-5)
    assert_allclose(rough, expected[1], atol=1e-5)
    assert_allclose(flat, normals, atol=1e-6)
    facing = right[np.arange(6), np.arange(6) % 3]
    assert_allclose(leaning[:6], 0.8 * normals[:6] + 0.6 * facing, atol=1e-6)
    assert_allclose(sharp.sum(axis=1), 1, atol=1e-5)


def test_triplanar_images():
    @kernel
    def project(sh, image: Image, color: Output[Vec4], normal: Output[Vec3]):
        color[0] = projection.triplanar(image, (0.25, 0.5, 9), (0, 0, 1))
        normal[0] = projection.triplanar_normal(image, (0.25, 0.5, 9), (0, 0, 1))

    color, normal = project.run(image=[[(0.8, 0.5, 0.9, 1), (0, 0, 0, 0)]], grid=1)
    assert_allclose(color, [(0.8, 0.5, 0.9, 1)], atol=1e-6)
    assert_allclose(normal, [(0.6, 0, 0.8)], atol=1e-6)
