from dataclasses import replace

import numpy as np
import pytest
from layout_checks import (
    box,
    check_layout,
    plane,
    polygon,
    ramp,
    rock,
    sheet,
    signed_areas,
    torus,
    true_areas,
)

from shadeloom import cache
from shadeloom.geometry import charting
from shadeloom.geometry.packing import pack
from shadeloom.geometry.unwrap import Shape, unwrap
from shadeloom.gltf.scene import read_scene


def some_vertices(shape, random):
    return random.integers(len(shape.positions), size=1 + len(shape.positions) // 12)


def some_faces(shape, random):
    return (random.random(shape.faces.max() + 1) < 0.25)[shape.faces]


def fold(shape, random):
    positions, moved = shape.positions.copy(), some_vertices(shape, random)
    positions[moved] += random.normal(size=(len(moved), 3)) * 0.3 * (1, 1, random.integers(2))
    return replace(shape, positions=positions)


def collapse(shape, random):
    positions = shape.positions.copy()
    for a, b, c in shape.triangles[random.integers(len(shape.triangles), size=4)]:
        positions[[a, b][: random.integers(1, 3)]] = positions[c]
    return replace(shape, positions=positions)


def double(shape, random):
    chosen = some_faces(shape, random)
    triangles = np.vstack([shape.triangles, shape.triangles[chosen, :: random.choice([1, -1])]])
    faces = np.append(shape.faces, shape.faces[chosen] + shape.faces.max() + 1)
    return replace(shape, triangles=triangles, faces=faces)


def rewind(shape, random):
    chosen = some_faces(shape, random)[:, None]
    return replace(shape, triangles=np.where(chosen, shape.triangles[:, ::-1], shape.triangles))


def add_fins(shape, random):
    fins = shape.triangles[random.integers(len(shape.triangles), size=6)]
    fins[:, 2] = random.integers(len(shape.positions), size=6)
    faces = np.append(shape.faces, shape.faces.max() + 1 + np.arange(6))
    return replace(shape, triangles=np.vstack([shape.triangles, fins]), faces=faces)


def spoil_uv(shape, random):
    if shape.uv is None or random.random() < 0.3:
        return replace(shape, uv=None)
    uv = shape.uv * random.choice([-7, 1, 30], 2)
    uv[some_vertices(shape, random)[:2]] = random.choice([np.nan, np.inf, 0, 0.5])
    return replace(shape, uv=uv)


def damaged(seed):
    random = np.random.default_rng(seed)
    turn = np.linspace(0, 2 * np.pi, 40, endpoint=False)
    star = np.column_stack([np.cos(turn), np.sin(turn), 0 * turn]) * random.uniform(0.3, 1, (40, 1))
    bases = [
        plane(2, 1, 8, 6),
        torus(),
        ramp(),
        box((3, 1, 0.2), 3),
        rock(5, 0.4, seed),
        polygon(star),
    ]
    shape = bases[seed % len(bases)]
    for damage in (fold, collapse, double, rewind, add_fins, spoil_uv):
        if random.random() < 0.5:
            shape = damage(shape, random)
    size, offset = [(1, 0), (1e-6, 0), (1e6, 0), (1, 3e3)][random.integers(4)]
    positions = (shape.positions * size + offset).astype(np.float32)
    return replace(shape, positions=positions, may_turn=bool(random.integers(2)))


def island_count(shape):
    return unwrap([shape])[0].labels.max() + 1


@pytest.mark.parametrize("seed", range(72))
def test_a_damaged_mesh_gets_a_sound_layout(seed):
    shape = damaged(seed)
    width, height = [(256, 256), (512, 128), (200, 333), (4096, 4096), (1024, 1024)][seed % 5]
    [islands] = unwrap([shape])
    flat, true = np.abs(signed_areas(islands.corners)), true_areas(shape)
    assert np.allclose(
        np.bincount(islands.labels, flat),
        np.bincount(islands.labels, true),
        1e-2,
        1e-6 * true.sum(),
    )
    packed = pack([islands], [1], width, height)
    assert packed.gap >= 3
    check_layout([shape], packed, width, height)


def test_shapes_in_one_call_do_not_touch_each_other():
    shapes = [
        box(),
        replace(box(), uv=None),
        ramp(),
        box(),
        Shape(np.zeros((3, 3)), np.array([[0, 1, 2]])),
    ]
    together = unwrap(shapes)
    for shape, islands in zip(shapes, together, strict=True):
        assert islands.labels.max() + 1 == island_count(shape)
    check_layout(shapes, pack(together, [1] * 5, 256, 256), 256, 256)


def test_a_selection_ignores_unused_and_non_finite_vertices():
    whole = plane(1, 1, 6, 6)
    positions = whole.positions.copy()
    positions[-1], positions[0] = 1e30, np.nan
    [islands] = unwrap([Shape(positions, whole.triangles[:24], whole.faces[:24] * 7 - 20)])
    assert np.allclose(np.abs(signed_areas(islands.corners)), [0] * 2 + [1 / 72] * 22)


def test_sound_islands_keep_their_shape_and_only_bad_ones_are_mended():
    shape = box(cuts=2)
    uv = shape.uv @ [(1, 0), (0.3, 1)] * 5  # sheared, tiled and stacked
    uv[4] = (-3, 9)  # folds the first side
    [islands] = unwrap([replace(shape, uv=uv)])
    assert islands.kept.sum() == 5 and not islands.kept[islands.labels[:8]].any()
    edges, given = (np.diff(x[8:], axis=1) for x in (islands.corners, uv[shape.triangles]))
    assert np.allclose(edges, given / 5, atol=1e-6)


def test_stretched_islands_are_cured_along_their_axes():
    [islands] = unwrap([box((10, 1, 0.1))])
    assert islands.kept.all()
    sides = np.ptp(islands.corners.reshape(6, -1, 2), axis=1)
    assert np.allclose(sides[::2], [(10, 1), (1, 0.1), (0.1, 10)], rtol=1e-4)


def test_the_halves_of_a_mirrored_mesh_become_two_islands():
    shape = plane(2, 1, 4, 2)
    [islands] = unwrap([replace(shape, uv=np.abs(shape.uv - (0.5, 0)))])
    assert islands.kept.tolist() == [True, True]


def test_an_island_that_lies_over_itself_is_not_kept():
    shape = ramp(turns=1.02, rise=0.1)
    assert not unwrap([replace(shape, uv=shape.positions[:, :2])])[0].kept.any()
    shape = ramp(turns=0.98, rise=0.1)
    assert unwrap([replace(shape, uv=shape.positions[:, :2])])[0].kept.all()


def test_islands_that_may_not_turn_keep_their_tangents():
    shapes = [replace(box((1 + k, 1, 0.4)), may_turn=False) for k in range(4)]
    shapes[1] = replace(shapes[1], uv=shapes[1].uv * (-1, 1))
    packed = pack(unwrap(shapes), [1] * 4, 256, 256)
    check_layout(shapes, packed, 256, 256)
    for shape, uv in zip(shapes, packed.uv, strict=True):
        edges, given = np.diff(uv, axis=1), np.diff(shape.uv[shape.triangles], axis=1)
        assert (np.sign(edges.round(6)) == np.sign(given)).all()


def test_winding_does_not_break_a_surface_up():
    shape = replace(plane(1, 1, 12, 12), uv=None)
    assert island_count(rewind(shape, np.random.default_rng(0))) == 1


def test_the_sides_of_a_pipe_are_joined():
    pipe = sheet(lambda u, v: (np.cos(2 * np.pi * u), np.sin(2 * np.pi * u), 6 * v), 24, 1)
    assert island_count(replace(pipe, uv=None)) == 1


def test_a_rough_surface_is_not_confetti():
    shape = rock(30, 0.5)
    assert island_count(shape) < len(shape.triangles) / 200


def test_xatlas_gets_only_small_pieces_within_the_budget(monkeypatch):
    sizes, real = [], charting.xatlas_charts
    monkeypatch.setattr(charting, "xatlas_charts", lambda x: sizes.append(len(x)) or real(x))
    monkeypatch.setattr("shadeloom.geometry.unwrap.XATLAS_BUDGET", 2000)
    unwrap([rock(20, 0.1), *(rock(4, 0.2, seed) for seed in range(30))])
    assert set(sizes) == {192} and sum(sizes) <= 2000


def test_a_huge_folded_polygon_is_one_island():
    shape = polygon(np.random.default_rng(0).normal(size=(3000, 3)))
    [islands] = unwrap([shape])
    assert not islands.labels.any() and (signed_areas(islands.corners) > 0).all()


def test_results_are_the_same_bytes_and_are_kept():
    def run():
        return pack(unwrap([damaged(seed) for seed in range(6)]), [1] * 6, 300, 200)

    first = run()
    assert run() is first
    cache.clear()
    again = run()
    assert again is not first
    assert [uv.tobytes() for uv in again.uv] == [uv.tobytes() for uv in first.uv]


def test_tick_cancels():
    def cancel():
        raise TimeoutError

    with pytest.raises(TimeoutError):
        unwrap([torus()], cancel)
    with pytest.raises(TimeoutError):
        pack(unwrap([torus()]), [1], 77, 77, cancel)


def test_islands_are_stitched_whatever_numpys_default_integer_is(corpus):
    """With the 32 bits of numpy 1 on Windows, keys once overflowed and left 71 islands."""
    ((_, mesh, *_),) = read_scene(corpus / "models/monkey.glb")
    (islands,) = unwrap([Shape(mesh.positions, mesh.triangles, np.arange(len(mesh.triangles)))])
    assert islands.labels.max() < 50
