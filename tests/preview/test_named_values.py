"""Pictures of the values that a material names."""

import numpy as np
import pytest
from PIL import Image as Pillow
from support.command import call

from shadeloom import *
from shadeloom.bake.job import Part
from shadeloom.edsl.watching import names_of
from shadeloom.loading.names import find_name
from shadeloom.preview.ball import ball
from shadeloom.preview.named_values import picture_of_value


@function
def bump_up(sh, total: InOut[Float]) -> Bool:
    sh.before = total.value
    total.value += 10
    return total.value > 0


@function
def halved(sh, x: Float) -> Float:
    sh.before = x
    sh.half = x / 2
    return sh.half


@material
def sample(sh, s: Surface, gain: Float = 2.0) -> PBR:
    sh.p = s.position
    sh.pair = var(Vec2(7, 0))
    sh.pair.y = sh.p.z
    sh.total = var(sh.p.x)
    with sh.if_(sh.p.x > 0):
        sh.right = sh.p.x * gain
    with sh.elif_(bump_up(sh.total)):
        sh.odd = 1 / floor(sh.p.z + 1)
    with sh.for_(3) as turn:
        sh.round = Float(turn) + sh.p.y
    sh.shade = s.ambient_occlusion(0.5, 4)
    return PBR(roughness=halved(sh.p.z), height=sh.p.x)


def shown(text, **values):
    name = find_name(text, names_of(sample, values), "sample")
    return picture_of_value([Part(ball(), sample, values)], name, (24, 20))


@pytest.fixture(scope="module")
def p():
    picture = shown("p")
    assert np.linalg.norm(picture.values[picture.covered], axis=1).max() == pytest.approx(1, 0.01)
    assert picture.values[15, 12, 2] > 0 > picture.values[10, 5, 0]
    return picture.values[picture.covered]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("pair", lambda x, y, z: [0 * z + 7, z]),
        ("total", lambda x, y, z: [np.where(x > 0, x, x + 10)]),
        ("round", lambda x, y, z: [y + 2]),
        ("half", lambda x, y, z: [z / 2]),
    ],
)
def test_each_point_shows_the_last_value_given(p, name, expected):
    picture = shown(name)
    assert (picture.reached == picture.covered).all()
    assert pytest.approx(np.array(expected(*p.T)), abs=1e-5) == picture.values[picture.covered].T


def test_a_branch_shows_where_it_runs(p):
    picture = shown("right", gain=3)
    assert picture.reached[picture.covered].tolist() == (p[:, 0] > 0).tolist()
    right = p[p[:, 0] > 0, 0]
    assert picture.ranges[0] == pytest.approx((3 * right.min(), 3 * right.max()))
    assert picture.facts()[1] == f"{np.mean(p[:, 0] <= 0):.0%} has no value (green stripes)"


def test_masks_are_those_of_a_bake():
    ((low, high),) = shown("shade").ranges
    assert low < 0.9 < high


@pytest.mark.parametrize(
    ("typed", "found"),
    [("sh.p", "p"), ("p.x", "p.x"), ("half", "halved/half"), ("roughness", "result/roughness")],
)
def test_names_may_be_short(typed, found):
    assert str(find_name(typed, names_of(sample, {}), "sample")) == found


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ("totl", "Did you mean 'total'"),
        ("before", "'bump_up/before' or 'halved/before'"),
        ("qqq", "It has .*pair, result/height"),
    ],
)
def test_a_wrong_name_lists_the_near_ones(typed, words):
    with pytest.raises(ShadeloomError, match=words):
        find_name(typed, names_of(sample, {}), "sample")


SCRIPT = """from shadeloom import *

@material
def ramp(sh, s: Surface) -> PBR:
    sh.level = select(s.position.z > 0.8, exp(s.position.z * 1000), clamp(s.position.x, -0.25, 0.5))
    return PBR()
"""


def test_the_command_draws_a_value_and_gives_its_range(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "ramp.py").write_text(SCRIPT)
    out = call(capfd, "preview ramp.py --show level --size 200").out
    assert out.startswith("level: -0.25 to 0.5, ")
    assert "NaN or infinite" in out
    picture = Pillow.open("ramp_level.png")
    assert picture.size == (200, 200)
    left, right, top = (picture.getpixel(at) for at in ((30, 90), (170, 90), (100, 8)))
    assert (left, right, top) == ((64, 153, 255, 255), (255, 158, 38, 255), (255, 0, 255, 255))
    assert "'level'?" in call(capfd, "preview ramp.py --show levl", status=2).err
