"""`ddx`, `ddy`, `fwidth` and `gradient`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..calls.outside import takes_plain_values
from ..errors import TypeMismatch
from ..tracer.body import active
from ..types.basic_types import Float, Vec2, Vec3, Vec4
from ..types.conversion import lift, relabel
from ..types.numeric import Numeric
from ..types.value import Value, describe
from .surfaces import across_image, own_copy, refuse_on_a_tile
from .tangents import Directions, Tangents

_REACH = 1e-3  # in the point's own units


def _floats(thing: Any, role: str) -> Any:
    value = Float(thing) if type(thing) is int else lift(thing, role)
    if not isinstance(value, Numeric) or value._storage != "f32":
        raise TypeMismatch(f"{role} must be a Float or a vector of them, not {describe(value)}")
    return value


def _changes(name: str, x: Any, *axes: int) -> list[Any]:
    value, body = _floats(x, f"the argument of {name}()"), active()
    follower = across_image(body, name)
    if follower is None or not follower.of(value):
        return [value._zero() for _ in axes]
    body.use(value)  # Its tangents may be literals, which would be good outside its block.
    with follower.unseen():
        return [relabel(type(value), follower.of(value)[axis]) for axis in axes]


def ddx(x: Any) -> Any:
    """How much x changes over one texel to the right, or in OSL over one pixel."""
    return _changes("ddx", x, 0)[0]


def ddy(x: Any) -> Any:
    """How much x changes over one texel upwards, or in OSL over one pixel."""
    return _changes("ddy", x, 1)[0]


def fwidth(x: Any) -> Any:
    """`abs(ddx(x)) + abs(ddy(x))`: the range of x within a texel."""
    across, up = _changes("fwidth", x, 0, 1)
    return abs(across) + abs(up)


@takes_plain_values(p=Float | Vec2 | Vec3 | Vec4)
def gradient(field: Callable[[Any], Any], p: Any) -> Any:
    """The slope of the Float `field(p)` along each axis of `p`, in the type of `p`.

    `normalize(gradient(lambda q: sdf.sphere(q, 1.0), p))` is the normal of a distance field.
    """
    if isinstance(field, Value) or not callable(field):
        raise TypeMismatch(
            f"gradient() takes a function, not {describe(field)}: write gradient(lambda q: ..., p)"
        )
    body = active()
    refuse_on_a_tile(body, "gradient")
    point = own_copy(body, _floats(p, "the point of gradient()"), "point")
    kind, below = type(point), body.follower
    assert below is None or isinstance(below, Tangents)
    follower = body.follower = Tangents(body, Directions(kind._size, _REACH), below)
    axes = range(kind._size)
    try:
        follower.mark(point, tuple(kind(*(float(i == axis) for i in axes)) for axis in axes))
        height = _floats(field(point), "what the function of gradient() gives")
    finally:
        follower.end()
    if height._size > 1:
        raise TypeMismatch(
            f"the function of gradient() must give a Float, not {describe(height)}: "
            "take the gradient of each component"
        )
    body.use(height)
    return kind(*follower.of(height))
