"""`gradient` against central differences of the same formulas in numpy's doubles."""

import numpy as np
import pytest
from support.differential import TARGETS, Case, run

from shadeloom import *
from shadeloom.edsl.derivatives import tangents
from shadeloom.edsl.derivatives.rules import RULES
from shadeloom.edsl.errors import NotAVariable, TypeMismatch
from shadeloom.edsl.targets.wgsl import WGSL
from shadeloom.edsl.tracer.primitives import primitive

POINTS = np.random.default_rng(5).uniform(-1.4, 1.4, (24, 3)).astype(np.float32)


def differences(formula, step=1e-6):
    def slope(p, axis):
        return (formula(*(p + axis * step)) - formula(*(p - axis * step))) / (2 * step)

    return np.array([[slope(p, axis) for axis in np.eye(3)] for p in POINTS.astype(float)])


def of_one(ours, theirs):
    return lambda p: ours(p.x * p.y * 0.5) * p.z, lambda x, y, z: theirs(x * y * 0.5) * z


def guarded(function):
    return lambda x: function(x) if x > 0 else 0.0


def hermite(t):
    return t * t * (3 - 2 * t)


SAME_NAME = floor, ceil, trunc, sign, exp, exp2, sin, cos, tan, sinh, cosh, tanh, abs
FORMULAS = {
    **{each.__name__: of_one(each, getattr(np, each.__name__)) for each in SAME_NAME},
    **{
        each.__name__: of_one(each, guarded(getattr(np, each.__name__)))
        for each in (sqrt, log, log2)
    },
    **{
        each.__name__: of_one(each, getattr(np, f"arc{each.__name__[1:]}"))
        for each in (asin, acos, atan)
    },
    "round": of_one(round, np.round),
    "fract": of_one(fract, lambda x: x % 1),
    "saturate": of_one(saturate, lambda x: np.clip(x, 0, 1)),
    "sums": (lambda p: -p.x + p.y - p.z / 3, lambda x, y, z: -x + y - z / 3),
    "divide": (lambda p: p.x / p.y, lambda x, y, z: x / y),
    "modulo": (lambda p: p.x % p.y + p.z // p.y, lambda x, y, z: x % y + z // y),
    "power": (lambda p: abs(p.x) ** p.y + p.z**11, lambda x, y, z: abs(x) ** y + z**11),
    "atan2": (lambda p: atan2(p.y, p.x), lambda x, y, z: np.arctan2(y, x)),
    "unguarded": (
        lambda p: primitive("pow", Float, abs(p.x), p.y) + primitive("atan2", Float, p.z, p.x),
        lambda x, y, z: abs(x) ** y + np.arctan2(z, x),
    ),
    "extremes": (lambda p: min(p) * max(p), lambda *p: np.min(p) * np.max(p)),
    "select": (lambda p: select(p.x > 0, p.y, p.z * p.x), lambda x, y, z: y if x > 0 else z * x),
    "mix": (lambda p: mix(p.xy, p.zx, p.y).y, lambda x, y, z: y + (x - y) * y),
    "smoothstep": (
        lambda p: smoothstep(p.x - 2, p.y + 1, p.z),
        lambda x, y, z: hermite(np.clip((z - x + 2) / (y - x + 3), 0, 1)),
    ),
    "vectors": (
        lambda p: dot(cross(p, p.zzx + 1), normalize(p.yzx)) + length(p * p.x),
        lambda x, y, z: (
            np.cross([x, y, z], [z + 1, z + 1, x + 1]) @ [y, z, x] / np.linalg.norm([x, y, z])
            + np.linalg.norm([x, y, z]) * abs(x)
        ),
    ),
    "colour": (lambda p: (Color(p) * Color(p.y) + p.z).r, lambda x, y, z: x * y + z),
    "integers": (lambda p: Float(Int(p.x * 3)) * p.y, lambda x, y, z: int(x * 3) * y),
}


@struct
class Ball:
    centre: Vec2
    radius: Float
    count: Int = 2

    def distance(self, p: Vec2) -> Float:
        return length(p - self.centre) - self.radius * Float(self.count)


@function
def late(sh, p: Vec3) -> Float:
    """The loop reads `a` and `b` before the lines that give them tangents."""
    sh.a, sh.b = var(1.0), var(2.0)
    with sh.for_(4) as i:
        sh.a = sh.a * sh.b
        with sh.if_(i == 2):
            sh.continue_()
        sh.b = sin(sh.a * p.x) + p.y
    return sh.a


def plain_late(x, y, z):
    a, b = 1, 2
    for i in range(4):
        a *= b
        b = b if i == 2 else np.sin(a * x) + y
    return a


@function
def both(sh, x: Float, y: Float) -> tuple[Float, Float]:
    with sh.if_(x < -0.5):
        sh.return_(1.0, 2.0)
    with sh.if_(x < 0.5):
        sh.return_(x * y, y)
    return 3.0, x * x


@function
def chained(sh, p: Vec3) -> Float:
    sh.found = var(p.z)
    with sh.if_(p.y > 0.5):
        sh.found = 1.0
    with sh.elif_(both(p.x, p.y)[1] > 0.2):
        sh.found *= sum(both(p.x, p.y))
    return sh.found


def plain_chained(x, y, z):
    a, b = (1, 2) if x < -0.5 else (x * y, y) if x < 0.5 else (3, x * x)
    return 1 if y > 0.5 else z * (a + b) if b > 0.2 else z


@function
def exchange(a: InOut[Float], b: InOut[Float], by: Float):
    a.value, b.value = b.value * by, a.value


@function
def parts(sh, p: Vec3) -> Float:
    sh.row, sh.v, sh.one = var(Array([p.x, 2.0, p.y * p.z])), var(p), var(1.0)
    sh.at = Int(p.x + 1.5)
    sh.row[sh.at] = sh.row[sh.at] * p.z
    sh.row[sh.at + 5] = p.x
    sh.v.xy = sh.v.yx * sh.v.z
    sh.v = sh.v.zxy
    exchange(sh.row[0], sh.one, p.y)
    return sh.row[0] + sh.row[1] * sh.row[2] + sh.one * sh.v.y + Array(list(p))[sh.at] + sh.v[sh.at]


def plain_parts(x, y, z):
    row, at, v = [x, 2, y * z], int(x + 1.5), (z, y * z, x * z)
    row[at] *= z
    return y + row[1] * row[2] + row[0] * v[1] + (x, y, z)[at] + v[at]


FORMULAS |= {
    "loop": (late, plain_late),
    "branches": (chained, plain_chained),
    "parts": (parts, plain_parts),
    "structs": (
        lambda p: select(p.z > 0, Ball(p.xy, 1.0).replace(radius=p.z), Ball((1, 2), p.x)).distance(
            p.zx
        ),
        lambda x, y, z: np.hypot(z - x, x - y) - 2 * z if z > 0 else np.hypot(z - 1, x - 2) - 2 * x,
    ),
    "matrix": (lambda p: (Mat2(p.xy, p.zx) @ p.yz).y, lambda x, y, z: z * y + x * z),
    "second": (
        lambda p: gradient(lambda q: sin(q.x * p.z) * q.y**2, p.xy).x,
        lambda x, y, z: z * np.cos(x * z) * y * y,
    ),
    "second, in a loop": (
        lambda p: gradient(late, p).y,
        lambda x, y, z: plain_late(x, y + 1e-20j, z).imag * 1e20,
    ),
}


@pytest.mark.parametrize("target", TARGETS)
def test_every_rule_and_statement_agrees_with_differences(target, monkeypatch):
    used, applied = [], tangents.applied
    monkeypatch.setattr(
        tangents, "applied", lambda *given: used.append(given[0]) or applied(*given)
    )
    cases = [
        Case(lambda sh, p, ours=ours: gradient(ours, p), (Vec3,), (POINTS,))
        for ours, _ in FORMULAS.values()
    ]
    for (name, (_, theirs)), found in zip(FORMULAS.items(), run(target, cases), strict=True):
        np.testing.assert_allclose(found, differences(theirs), 1e-3, 1e-4, err_msg=name)
    assert [name for name, rule in RULES.items() if rule not in used] == []


def test_every_operation_on_floats_has_a_rule():
    on_bits = {*"all any and or xor not shl shr rem count_bits leading_zeros".split()}
    comparisons = {"lt", "le", "gt", "ge", "eq", "ne"}
    assert {name.split()[0] for name in WGSL.operations} - on_bits - comparisons <= RULES.keys()


def test_points_without_a_finite_slope_give_none_and_axes_keep_theirs():
    def field(p):
        return length(p.xy) + sqrt(p.x) + log(p.y) + 1 / p.x + normalize(p.xy).x + atan2(p.z, 2.0)

    assert gradient(field, (0, 0, 0)) == (0, 0, 0.5)


def test_mistakes_are_refused():
    with pytest.raises(TypeMismatch, match="must give a Float"):
        gradient(lambda p: p, (1, 2))
    with pytest.raises(TypeMismatch, match="takes a function"):
        gradient(1.5, (1, 2))

    @function
    def leaks(sh, x: Float) -> Float:
        sh.kept = var(0.0)

        def field(p):
            sh.kept = p
            return sh.kept

        return gradient(field, x)

    with pytest.raises(NotAVariable, match="declare it inside"):
        leaks(1.0)
