"""What a target's own compiler would get wrong, and what a target refuses."""

import numpy as np
import pytest
from support.differential import TARGETS, Case, run

from shadeloom import *
from shadeloom.edsl.errors import Unsupported


@pytest.mark.parametrize("target", TARGETS)
def test_a_choice_among_the_members_of_a_constructor(target):
    def shade(sh, x):
        members = x, select(x > 0, x + 1, x + 2), x + 3
        return Array(members), Vec3(*members), Vec4(x, *members), Array(x > 0, (x > 0) | (x < -5))

    x = np.array([-1.0, 1.0])
    members = [x, np.where(x > 0, x + 1, x + 2), x + 3]
    (got,) = run(target, [Case(shade, (Float,), (x,))])
    np.testing.assert_array_equal(got.T, [*members, *members, x, *members, x > 0, x > 0])


@pytest.mark.parametrize(
    "ask",
    [
        lambda sh: thread_index(),
        lambda sh: barrier(),
        lambda sh: Array[Array[Float, 2], 2]([[1, 2], [3, 4]])[Int(sh.x)][0],
    ],
)
def test_osl_refuses_at_the_line_that_asks(ask):
    @material
    def asking(sh, s):
        sh.x = s.uv.x
        ask(sh)
        return PBR()

    with pytest.raises(Unsupported, match="OSL cannot express") as caught:
        asking.program("osl")
    assert caught.value.location == (__file__, ask.__code__.co_firstlineno)
