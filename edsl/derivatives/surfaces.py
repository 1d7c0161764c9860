"""Where `ddx` and `ddy` begin: the Surface that the outermost material is given.

Only a call of one of them shows that tangents are needed. That tracing is then given up, and the
material is traced again, so that other materials pay nothing.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from ..calls.intrinsics import length, select
from ..errors import MisplacedStatement, Unsupported
from ..tracer.body import Body
from ..tracer.inputs import uniform
from ..tracer.trace import TILE
from ..types.basic_types import Float
from ..types.surface import Step, Surface
from ..types.value import coerce
from .tangents import Directions, Tangents

T = TypeVar("T")

READ = "derivatives"  # among `Program.reads`, if it takes any across the image
FOOTPRINT = "bake:footprint"  # how many texels `Surface.texel_size` spans
_IMAGE = Directions(2, reach=0.25, is_image=True)
_OSL_STEPS = 10.0  # in a pixel
_IN_MATERIAL = "in a material"  # in `Trace.once`


class _Wanted(BaseException):
    """No `except Exception` in a script may stop it."""


def expect_derivatives(body: Body) -> None:
    """From now on, this program's materials are traced with tangents."""
    body.trace.once[_Wanted] = True
    body.trace.reads |= {READ, "texel_size"}


def refuse_on_a_tile(body: Body, name: str) -> None:
    if TILE in body.trace.once:
        raise Unsupported(
            f"{name}() cannot be used on a seamless tile: bake the material on a plane, "
            "or use s.texel_size"
        )


def across_image(body: Body, name: str) -> Tangents | None:
    """The follower of `ddx` and `ddy`, or None where nothing in this function varies."""
    refuse_on_a_tile(body, name)
    if not body.trace.once.get(_IN_MATERIAL):
        raise MisplacedStatement(
            f"{name}() belongs in a material, or in what one calls: elsewhere, use gradient()"
        )
    if not body.trace.once.get(_Wanted):
        raise _Wanted
    layers = body.follower.layers() if isinstance(body.follower, Tangents) else ()
    return next((each for each in layers if each.directions.is_image), None)


def with_tangents_if_wanted(body: Body, surface: Any, shade: Callable[[Any], T]) -> T:
    """Calls a material."""
    once = body.trace.once
    if once.get(_IN_MATERIAL):
        return shade(surface)
    once[_IN_MATERIAL], below = True, body.follower
    try:
        if not once.get(_Wanted):
            try:
                return shade(surface)
            except _Wanted:
                expect_derivatives(body)
        follower = Tangents(body, _IMAGE, below if isinstance(below, Tangents) else None)
        surface = own_copy(body, coerce(surface, Surface, "the surface"), "s")
        with follower.unseen():
            follower.mark(surface, _across_a_texel(body, surface))
        body.follower = follower
        return shade(surface)
    finally:
        once[_IN_MATERIAL], body.follower = False, below


def own_copy(body: Body, value: Any, wish: str) -> Any:
    """One that can be given tangents, which a literal cannot, and that nothing else holds."""
    copy = body.constant(type(value), body.use(value)[0], wish)
    return body.follower.copy(value, copy) if body.follower else copy


def _across_a_texel(body: Body, s: Any) -> tuple[Any, ...]:
    steps = s.step_x, s.step_y
    if body.target.name == "osl":
        count = Float(_OSL_STEPS)
    else:
        step = sum(length(each.world_position) for each in steps) / 2
        texel = s.texel_size / uniform(FOOTPRINT, Float, 1.0)
        count = body.settle(select(texel > 0, texel / step, 1.0), "steps")
    return tuple(
        Surface._zero()._with({name: getattr(each, name) * count for name in Step._fields})
        for each in steps
    )
