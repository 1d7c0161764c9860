"""A Surface from as little as a position."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ...edsl.calls.intrinsics import normalize
from ...edsl.lib.brdf import frame_around
from ...edsl.types.basic_types import Float, Vec3
from ...edsl.types.surface import FRAME, TIME, Step, Surface
from ..errors import BadArgument
from .arguments import Arguments, Maker

_STEP = 1e-3  # over which slopes are measured
_CLOCK = {"time": TIME, "frame": FRAME}


def add_surface(arguments: Arguments, name: str, thing: Any) -> Maker:
    """From a Surface, from positions, or from a dict of fields, which the rest then follow."""
    if isinstance(thing, Surface) or getattr(getattr(thing, "dtype", None), "names", None):
        return arguments.add(name, Surface, thing)
    given = dict(thing) if isinstance(thing, Mapping) else {"position": thing}
    if unknown := [each for each in given if each not in (*Surface._fields, *_CLOCK)]:
        known = ", ".join([*Surface._fields, *_CLOCK])
        raise BadArgument(f"{name} has no field {unknown[0]}; it has {known}")
    for field in given.keys() & _CLOCK:
        if Float._coerce(given[field]) is None:
            raise BadArgument(f"{name}.{field} must be one number, for all points")
        arguments.uniforms[_CLOCK[field]] = given.pop(field)
    makers = {f: arguments.add(f"{name}.{f}", Surface._fields[f], given[f]) for f in given}
    return lambda: _completed({field: make() for field, make in makers.items()})


def _completed(given: dict[str, Any]) -> Surface:
    """A flat piece of an object that stands at the origin."""
    on_plane = Vec3(given["uv"], 0) if "uv" in given else Vec3()
    position = given.get("position", given.get("world_position", on_plane))
    normal = given.get("normal", given.get("world_normal", Vec3(0, 0, 1)))
    frame = frame_around(normalize(given.get("world_normal", normal)), Vec3(1, 0, 0))

    def places(point: Any) -> dict[str, Any]:
        return {"position": point, "world_position": point, "generated": point}

    steps = {
        "step_x": Step(**places(frame[0] * _STEP), uv=(_STEP, 0)),
        "step_y": Step(**places(frame[1] * _STEP), uv=(0, _STEP)),
    }
    others = {"uv": position.xy, "normal": normal, "world_normal": normal, "tangent_frame": frame}
    return Surface(**places(position) | steps | others | given)
