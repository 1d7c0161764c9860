"""Where `ddx` and `ddy` begin: the Surface that the outermost material is given.

Only a call of one of them, or of a noise that can fade, shows that tangents are needed. That
tracing is then given up, and the material is traced again, so that others pay nothing.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from ..calls.intrinsics import length, select
from ..errors import MisplacedStatement, Unsupported
from ..tracer.body import Body
from ..tracer.inputs import uniform
from ..tracer.origins import note_reading
from ..tracer.trace import TILE
from ..types.basic_types import Float
from ..types.surface import Step, Surface
from ..types.value import coerce
from .tangents import Directions, Tangents

T = TypeVar("T")

READ = "derivatives"  # among `Program.reads`, if it takes any across the image
FOOTPRINT = "bake:footprint"  # how many texels `Surface.texel_size` spans
_IMAGE = Directions(2, reach=0.25, is_image=True)
_COORDINATES = _IMAGE._replace(ends_at_textures=True)
_OSL_STEPS = 10.0  # in a pixel
_IN_MATERIAL, _MAY_FADE = "in a material", "may fade"  # in `Trace.once`


class _Wanted(BaseException):
    """No `except Exception` in a script may stop it."""


def expect_derivatives(body: Body) -> None:
    """From now on, this program's materials are traced with tangents."""
    body.trace.once[_Wanted] = _IMAGE
    body.trace.reads |= {READ, "texel_size"}


def allow_fading(body: Body) -> None:
    """This program's noises may leave out what is finer than a texel."""
    body.trace.once[_MAY_FADE] = True


@contextmanager
def on_its_own(body: Body, wants: dict[Hashable, Any], key: Hashable) -> Iterator[None]:
    """What is called meanwhile is the outermost material, and has tangents only if it asks.

    `wants` remembers that it did. Another trace that is given it has no tracing to give up.
    """
    once, flags = body.trace.once, (_IN_MATERIAL, _MAY_FADE, _Wanted)
    before: dict[Any, Any] = {flag: once.pop(flag) for flag in flags if flag in once}
    if key in wants:
        once[_Wanted] = wants[key]
    try:
        yield
    finally:
        if _Wanted in once:
            wants[key] = once[_Wanted]
        for flag in flags:
            once.pop(flag, None)
        once.update(before)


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
    if body.trace.once.get(_Wanted) is not _IMAGE:
        expect_derivatives(body)
        raise _Wanted
    return _image_follower(body)


def for_footprints(body: Body) -> Tangents | None:
    """The same for a noise's own use, for which the tangents of coordinates are enough."""
    once = body.trace.once
    if not (once.get(_MAY_FADE) and once.get(_IN_MATERIAL)) or TILE in once:
        return None
    if _Wanted not in once:
        once[_Wanted] = _COORDINATES
        raise _Wanted
    return _image_follower(body)


def _image_follower(body: Body) -> Tangents | None:
    layers = body.follower.layers() if isinstance(body.follower, Tangents) else ()
    return next((each for each in layers if each.directions.is_image), None)


def with_tangents_if_wanted(
    body: Body, surface: Any, shade: Callable[[Any], T], seed: Callable[[Any], Any] | None = None
) -> T:
    """Calls a material, or a fragment stage, for whose inputs `seed` gives the tangents."""
    once = body.trace.once
    if once.get(_IN_MATERIAL):
        return shade(surface)
    once[_IN_MATERIAL], below = True, body.follower
    try:
        while True:
            with suppress(_Wanted):
                body.follower = below
                return shade(_followed(body, surface, seed) if _Wanted in once else surface)
    finally:
        once[_IN_MATERIAL], body.follower = False, below


def _followed(body: Body, surface: Any, seed: Callable[[Any], Any] | None) -> Any:
    below = body.follower if isinstance(body.follower, Tangents) else None
    follower = Tangents(body, body.trace.once[_Wanted], below)
    given = surface if seed else coerce(surface, Surface, "the surface")
    surface = note_reading(own_copy(body, given, "s"), given)
    with follower.unseen():
        follower.mark(surface, seed(surface) if seed else _across_a_texel(body, surface))
    body.follower = follower
    return surface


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
