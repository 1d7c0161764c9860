"""The arguments of a material's function, from what an engine has and what goes with the mesh."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from ..edsl.live.interface import ATTRIBUTE, CLOCK, FIELD, MASK, POSE, Input
from ..edsl.types.surface import OBJECT_TO_WORLD
from .controls import CENTER, SIZE
from .live import Live
from .model import GENERATED, MASK_UV

_TO_Z_UP = (
    "mat4(vec4(1.0, 0.0, 0.0, 0.0), vec4(0.0, 0.0, 1.0, 0.0),"
    " vec4(0.0, -1.0, 0.0, 0.0), vec4(0.0, 0.0, 0.0, 1.0))"
)
FRAME = ("tangent", "bitangent", "world_normal")


def glsl_vector(*parts: str) -> str:
    return f"vec{len(parts)}({', '.join(parts)})"


def glsl_pose(to_world: str, is_inverse: bool) -> str:
    """A matrix between Y-up spaces, as one between Blender's."""
    matrix = f"inverse({to_world})" if is_inverse else to_world
    return f"{_TO_Z_UP} * {matrix} * transpose({_TO_Z_UP})"


@dataclass(frozen=True)
class Feed:
    """Texts in the engine's language. Each variable is one that `.x` can follow.

    `directions` has position, normal, world_position and those of FRAME, all with Y up.
    """

    live: Live
    directions: Mapping[str, str]
    uv_set: Callable[[int], str]  # a variable, whose V is 0 at the bottom
    mask_row: Callable[[int], str]  # a variable: see `mask_lookup`
    control: Callable[[str], str]  # by the name of CENTER or SIZE
    time: str
    pose: Callable[[bool], str]  # object to world, or its inverse, between Z-up spaces
    vector: Callable[..., str] = glsl_vector

    def arguments(self, inputs: Sequence[Input]) -> list[str]:
        return list(map(self._argument, inputs))

    def _argument(self, read: Input) -> str:
        if read.role == ATTRIBUTE:
            return self.vector(*self.live.attributes[read.source].components(self.uv_set))
        if read.role in (MASK, FIELD):
            return self._mask(read)
        if read.role == CLOCK:
            return self.time if read.source == "time" else f"{self.time} * {self.live.frame_rate!r}"
        if read.role == POSE:
            return self.pose(read.source != OBJECT_TO_WORLD)
        if read.source == "uv":
            return self.uv_set(0)
        return self._generated() if read.source == "generated" else self._z_up(read.source)

    def _z_up(self, name: str) -> str:
        given = self.directions[name]
        return self.vector(f"{given}.x", f"-{given}.z", f"{given}.y")

    def _generated(self) -> str:
        if place := self.live.attributes.get(GENERATED):
            return self.vector(*place.components(self.uv_set)[:3])
        center, size = self.control(CENTER), self.control(SIZE)
        return f"({self._z_up('position')} - {center}) / (2.0 * {size}) + 0.5"

    def _mask(self, read: Input) -> str:
        masks = self.live.masks
        assert masks
        values = []
        for number in masks.numbers(read):
            layer, texel = masks.layers[number], f"{self.mask_row(number // 3)}.{'xyz'[number % 3]}"
            values.append(f"({layer.low:.6e} + {layer.high - layer.low:.6e} * {texel})")
        if len(values) == 1:
            return values[0]
        if read.role == FIELD:
            return self.vector(*values)
        x, y = values
        shares = x, y, f"sqrt(max(1.0 - {x} * {x} - {y} * {y}, 0.0))"
        return " + ".join(f"{self._z_up(a)} * {b}" for a, b in zip(FRAME, shares, strict=True))

    def mask_lookup(self, row: int, sample: Callable[[str, str], str]) -> str:
        """Three layers. `sample` gives the colour of the mask map at a U, and a V from below."""
        assert self.live.masks
        uv = self.uv_set(self.live.attributes[MASK_UV].first_set)
        coarse, fine = (
            sample(
                *(f"({uv}.{x} * {a:.8f} + {b:.8f})" for x, a, b in zip("xy", *place, strict=True))
            )
            for place in (self.live.masks.placement(row, is_fine) for is_fine in (False, True))
        )
        return f"{coarse} + {fine} / 255.0"


def directions_read(live: Live, inputs: Sequence[Input]) -> set[str]:
    """Those of `Feed.directions` that the inputs need, and the frame of any direction set."""
    names = {each.source for each in inputs if each.role == "surface"} - {"uv", "generated"}
    has_bevel = any(each.role == MASK and each.source == "bevel" for each in inputs)
    if has_bevel or live.channels & {"normal", "clearcoat_normal", "anisotropy"}:
        names |= set(FRAME)
    return names | ({"position"} if CENTER in live.controls else set())
