"""Which uses of a field become a live shader's input, and which are refused."""

import pytest

from shadeloom.edsl.errors import Unsupported
from shadeloom.edsl.live.function import live_function
from shadeloom.loading.resolve import load_text

SCRIPT = """from shadeloom import *
from shadeloom.edsl.lib.normals import rises
@function
def at(s: Surface, f: Field[Int]):
    return (f.sample(s.position),)
@material
def wet(sh, s: Surface, f: Field[Int]):
    sh.here = at(s, f)[0]
    return PBR(height=sh.here + Float({}))
"""


def traced(use):
    return live_function(load_text(SCRIPT.format(use), "wet.py"))


@pytest.mark.parametrize(
    "use", ["ddx(sh.here)", "at(s.stepped(s.step_x), f)[0]", "rises(s, at, [sh.here], f)[0][0]"]
)
def test_a_field_and_its_slopes_are_one_input(use):
    fields = [each for each in traced(use).inputs if each.role == "field"]
    assert [(each.source, each.sample.place) for each in fields] == [("f", "position")]


@pytest.mark.parametrize(
    ("use", "line"),
    [
        ("f.sample(s.position + 1)", 9),
        ("f.sample(s.generated)", 9),
        ("f.sample(s.position, 'nearest')", 9),
        ("f[0, 0, 0]", 9),
        ("f.low.x", 9),
        ("at(s.replace(position=s.normal), f)[0]", 5),
        ("at(s.stepped(s.step_x.replace(position=s.normal)), f)[0]", 5),
    ],
)
def test_any_other_use_is_refused_at_its_line(use, line):
    with pytest.raises(Unsupported, match="field") as refusal:
        traced(use)
    assert refusal.value.location.line == line


SCATTERED = """import numpy as np
from shadeloom import *
@kernel
def scatter(sh, points: Buffer[Vec3], density: OutputField[Float]):
    density.add(density.cell_at(points[thread_index()]), 1)
@material
def wet(sh, s: Surface):
    density = computed(scatter, points=np.zeros((2, 3)), density=EmptyField(8))
    return PBR(height=density.sample(s.position))
"""


def test_a_bump_shares_the_run_whose_arguments_the_material_makes():
    inputs = live_function(load_text(SCATTERED, "wet.py")).inputs
    assert [each.source for each in inputs if each.sample] == ["computed:0:density"]
