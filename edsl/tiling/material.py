"""A material as a seamless tile shows it."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any

from .. import masks
from ..calls.kernel import trace_kernel
from ..calls.material import Material
from ..calls.threads import thread_index
from ..errors import TooLarge
from ..program import Program
from ..tracer.body import Body, active
from ..tracer.inputs import bind, uniform
from ..tracer.location import caller
from ..tracer.trace import TILE
from ..types.basic_types import Float, Vec2, Vec3
from ..types.buffers import Buffer, Output
from ..types.matrices import Mat3
from ..types.pbr import PBR
from ..types.surface import Step, Surface
from .drift import Drift, Drifts
from .follower import Follower
from .tile import Learned, Role, Tile

SIZE = "tile:size"  # in scene units
PLACES, RESULTS = "tile:places", "tile:results"  # of the program that checks a tile
_COORDINATES = {"uv": False, "generated": False, "position": True, "world_position": True}
_MOST_TRACES = 64
_CHECKED_STEP = 1 / 512  # of a tile, for slopes


class Tiled(Material):
    """For a plane of the tile's size that lies level round the origin, with UVs from 0 to 1.

    If it `is_upright`, the material sees that plane as a wall that faces the front view.
    """

    def __init__(
        self,
        inner: Material,
        fixed: Mapping[str, Any],
        uv_maps: Collection[str],
        is_upright: bool = False,
    ) -> None:
        """It is only good for these values of the parameters that have Python types."""
        super().__init__(inner.signature.python, inner.name)
        self._inner, self._fixed, self._uv_maps = inner, fixed, uv_maps
        self._is_upright = is_upright
        self._variables: Learned = {}

    def shade(self, surface: Surface, fixed: Mapping[str, Any]) -> PBR:
        body = active()
        tile = body.trace.once.setdefault(TILE, Tile(self._variables, self._uv_maps))
        tile.host_line = caller()
        masks.supply_masks(_on_a_plane)
        follower, place = Follower(body, tile), body.settle(surface.uv - 0.5, "place")
        surface, drifts = _stretched(surface, tile.stretch), Drifts()
        surface = _upright(surface) if self._is_upright else surface
        for name, is_measured in _COORDINATES.items():
            span = tile.stretch * (uniform(SIZE, Vec2, (1.0, 1.0)) if is_measured else 1)
            field = list(Surface._fields).index(name)
            drifts[field, 0] = Drift(Vec2(span.x, 0), place)
            drifts[field, 2 if self._is_upright and name != "uv" else 1] = Drift(
                Vec2(0, span.y), place
            )
        body.follower = follower
        try:
            shaded = self._inner.shade(follower.mark(surface, drifts), fixed)
        finally:
            body.follower = None
        assert tile.is_checked or not tile.has_learned, "checking_program comes first"
        for path, drift in follower.of(shaded).items():
            tile.note(Role.SHOWN, [drift.amount], list(PBR._fields)[path[0]])
        return shaded

    def checking_program(self, target: str) -> tuple[Program, Tile]:
        """It shades PLACES, given as UVs, and keeps RECORDS. It must be traced before any other."""

        def fill(body: Body) -> None:
            body.trace.once[TILE] = tile
            surface = _flat_surface(bind(PLACES, Buffer[Vec2])[thread_index()])
            bind(RESULTS, Output[PBR])[thread_index()] = self.shade(surface, self._fixed)

        for _ in range(_MOST_TRACES):
            tile = Tile(self._variables, self._uv_maps, is_checked=True)
            program = trace_kernel(f"check_{self.name}", target, (64, 1, 1), fill)
            if not tile.has_learned:
                return program, tile
        raise TooLarge(f"{self.name} hands its coordinates through too many variables for a tile")


def _on_a_plane(mask: masks.Mask, surface: Any, distance: Any, samples: Any) -> Any:
    if mask.name == masks.BEVEL:
        return surface.world_normal
    return distance if mask.name == masks.THICKNESS else Float(mask.name != masks.CURVATURE)


def _stretched(surface: Any, stretch: Any) -> Any:
    def coordinates(owner: Any) -> dict[str, Any]:
        return {
            name: getattr(owner, name) * (stretch if name == "uv" else Vec3(stretch, 1))
            for name in _COORDINATES
        }

    steps = {name: getattr(surface, name) for name in ("step_x", "step_y")}
    steps = {name: step.replace(**coordinates(step)) for name, step in steps.items()}
    return surface.replace(**coordinates(surface), **steps)


def _upright(surface: Any) -> Any:
    def turned(v: Any) -> Any:
        return Vec3(v.x, -v.z, v.y)

    def vectors(owner: Any) -> dict[str, Any]:
        names = "position", "normal", "world_position", "world_normal"
        found = {name: turned(getattr(owner, name)) for name in names}
        return found | {"generated": owner.generated.xzy}

    steps = {name: getattr(surface, name) for name in ("step_x", "step_y")}
    steps = {name: step.replace(**vectors(step)) for name, step in steps.items()}
    frame = Mat3(*map(turned, surface.tangent_frame))
    return surface.replace(**vectors(surface), **steps, tangent_frame=frame)


def _flat_surface(uv: Any) -> Surface:
    size = uniform(SIZE, Vec2, (1.0, 1.0))

    def coordinates(uv: Any, centre: float) -> dict[str, Any]:
        position = Vec3((uv - centre) * size, 0)
        places = {"position": position, "world_position": position}
        return {"uv": uv, "generated": Vec3(uv, centre), **places}

    return Surface(
        **coordinates(uv, 0.5),
        step_x=Step(**coordinates(Vec2(_CHECKED_STEP, 0), 0)),
        step_y=Step(**coordinates(Vec2(0, _CHECKED_STEP), 0)),
        texel_size=_CHECKED_STEP * (size.x + size.y) / 2,
    )
