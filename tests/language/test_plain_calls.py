"""Shader code called on numbers and numpy arrays, outside any trace."""

from typing import TypeVar

import numpy as np
import pytest

from shadeloom import *
from shadeloom.edsl.errors import TypeMismatch
from shadeloom.runtime.errors import BadArgument
from shadeloom.runtime.evaluating import calls

POINTS = np.random.default_rng(1).uniform(-2, 2, (5, 3)).astype(np.float32)
T = TypeVar("T")


@struct
class Ray:
    origin: Vec3
    direction: Vec3 = Vec3(0, 0, 1)

    def at(self, t: Float) -> Vec3:
        return self.origin + self.direction * t


@function
def collatz(sh, n: Int) -> tuple[Int, Bool]:
    sh.n, sh.steps = var(n), var(0)
    with sh.while_(lambda: sh.n > 1):
        sh.n = select(sh.n % 2 == 0, sh.n // 2, 3 * sh.n + 1)
        sh.steps += 1
    return sh.steps, sh.steps > 5


@function
def moved(p: Vec3, by: Float = 1.0, times: int = 1) -> Ray:
    return Ray(p + by * times)


@material
def stripes(sh, s: Surface, tint: Color = (1, 0.5, 0), width: Float = 0.5) -> PBR:
    rise = s.stepped(s.step_x).position.x - s.position.x
    return PBR(
        base_color=tint * s.world_position.x,
        roughness=s.uv.y * width + s.time,
        metallic=s.attribute("wear", default=0.25),
        normal=s.to_tangent(s.bumped(s.world_normal, rise, 0)),
    )


def test_noise_is_that_of_a_kernel():
    @kernel
    def in_kernel(sh, points: Buffer[Vec3], out: Output[Float]):
        out[thread_index()] = noise(points[thread_index()], 3, detail=2)

    expected = in_kernel.run(points=POINTS)
    assert noise(POINTS, 3, detail=2) == pytest.approx(expected, abs=1e-6)
    single = noise(tuple(POINTS[0].tolist()), 3, detail=2)
    assert type(single) is float
    assert single == pytest.approx(expected[0], abs=1e-6)
    swept = noise(POINTS[:, None], scale=np.array([1, 3]), detail=2)
    assert swept[:, 1] == pytest.approx(expected, abs=1e-6)
    assert noise(POINTS, scale=(1, 2, 4)) == pytest.approx(noise(POINTS * (1, 2, 4)), abs=1e-6)


def test_numbers_give_numbers_and_arrays_give_arrays(monkeypatch):
    assert repr(collatz(27)) == "(111, True)"
    monkeypatch.setattr(calls, "_WORDS_AT_ONCE", 8)
    steps, is_long = collatz(np.array([[1, 2, 3], [6, 7, 27]]))
    assert steps.tolist() == [[0, 1, 7], [8, 16, 111]]
    assert is_long.tolist() == (steps > 5).tolist()
    assert collatz(np.zeros((0, 2), int))[0].shape == (0, 2)


def test_arguments_broadcast_as_in_numpy():
    by = np.arange(4.0)[:, None]
    assert moved(POINTS, by, times=2).origin == pytest.approx(POINTS + 2 * by[..., None], abs=1e-6)
    assert moved([(1, 2, 3), (4, 5, 6)]).origin.tolist() == [[2, 3, 4], [5, 6, 7]]


def test_a_record_reads_well_and_can_be_passed_on():
    ray = moved(Vec3(0.1, 2, 3), by=0)
    assert repr(ray) == "Ray(origin=(0.1, 2.0, 3.0))"
    assert dict(ray) == {"origin": (0.1, 2, 3), "direction": (0, 0, 1)}
    assert ray.at(2) == Ray((0.1, 2, 3)).at(2) == (0.1, 2, 5)
    assert moved(POINTS).at(np.arange(5))[:, 2] == pytest.approx(POINTS[:, 2] + 1 + np.arange(5))


def test_a_material_takes_positions_a_dict_or_a_surface():
    shaded = stripes(POINTS, width=2)
    assert shaded.base_color == pytest.approx(POINTS[:, :1] * (1, 0.5, 0))
    assert shaded.roughness == pytest.approx(2 * POINTS[:, 1])
    assert shaded.metallic.tolist() == [0.25] * 5
    assert shaded.normal[0] == pytest.approx(np.array([-1, 0, 1]) / 2**0.5, abs=1e-3)
    assert stripes({"uv": (0, 0.5), "time": 2}).roughness == 2.25
    assert stripes(Surface(position=(1, 2, 3)), 0.5).base_color == (0, 0, 0)


def test_generic_image_and_in_out_parameters():
    @function
    def grow(sh, x: InOut[Float], by: T, picture: Image[Float]) -> T:
        x.value += picture[1, 0]
        return by * 2

    doubled, grown = grow(1.5, POINTS, np.array([[0, 4.0]]))
    assert doubled == pytest.approx(POINTS * 2)
    assert grown.tolist() == [5.5] * 5


def test_the_library_keeps_a_shaders_arithmetic_on_constants():
    distances = evaluate_shader(lambda p: textures.voronoi(p).distance, POINTS)
    assert textures.voronoi(POINTS[0].tolist()).distance.plain() == pytest.approx(
        distances[0], 1e-5
    )
    assert mix(PBR(roughness=0), PBR(roughness=1), 0.25).roughness.plain() == 0.25
    assert evaluate_shader(sin, POINTS) == pytest.approx(np.sin(POINTS), abs=1e-5)


def test_a_changed_closure_is_seen():
    factors = [2.0]
    scaled = function(lambda sh, x: x * factors[0])
    assert scaled(np.ones(1)).tolist() == [2]
    factors[0] = 3.0
    assert scaled(np.ones(1)).tolist() == [3]


@material
def worn(s: Surface) -> PBR:
    return PBR(metallic=s.attribute("wear"))


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: moved(POINTS, np.ones(4)), r"\(5,\) for p, \(4,\) for by"),
        (lambda: moved(POINTS[:, :2]), r"must be \(\.\.\., 3\), not \(5, 2\)"),
        (lambda: moved("here"), "p must be Vec3"),
        (lambda: moved([(1, 2, 3), (4, 5)]), "array of them"),
        (lambda: moved(POINTS, times=np.ones(5, int)), "cannot be an array"),
        (lambda: collatz(np.ones(3)), "must be integers"),
        (collatz, "needs an argument for n"),
        (lambda: stripes({"postion": POINTS}), "no field postion"),
        (lambda: stripes(POINTS, widht=1), "widht"),
        (lambda: worn(POINTS), "attribute 'wear'"),
        (lambda: evaluate_shader(textures.noise, POINTS), "reads one of its outputs"),
    ],
)
def test_mistakes_are_named(call, words):
    with pytest.raises((BadArgument, TypeMismatch), match=words) as raised:
        call()
    assert raised.value.location is None or raised.value.location.file == __file__
