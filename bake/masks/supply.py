"""The host's side of passes/mask_lookup.py: learns what a material asks, and makes the layers."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import partial
from typing import Any

from ...cache import cached
from ...edsl.errors import ShadeloomError
from ...edsl.program import Program
from ...edsl.types.basic_types import Vec2, Vec3
from ...runtime.device import DeviceArray
from ..job import Part
from ..passes import mask_lookup as lookup
from ..raster.sheets import Sheet
from .geometry import Geometry
from .layers import Chunks, SheetPoints
from .questions import Asked, Question

_MOST_ROUNDS = 24


@dataclass(frozen=True)
class Where:
    """A sheet's points. Their masks are kept while `owner` lives, set apart by `key`."""

    sheet: Sheet
    chunks: Chunks
    owner: object
    key: Hashable
    are_texels: bool = True


class MaskSupply:
    """The masks of one part, for one bake."""

    def __init__(
        self, geometry: Geometry, part: Part, program: Program, tell: Callable[[str], None]
    ) -> None:
        self.geometry, self.device, self.part, self._tell = geometry, geometry.device, part, tell
        names = {parameter.name for parameter in program.parameters}
        self._asked = {m: Asked() for m in lookup.KINDS if lookup.ready_parameter(m) in names}
        self._rounds = 0
        if self._asked:
            self._wanted = self.device.array(Vec2._layout, len(lookup.KINDS) * lookup.CELLS)

    def __bool__(self) -> bool:
        return bool(self._asked)

    def learn(self) -> bool:
        """Whether the material has asked for a mask that it was not given, and must run again."""
        if not self._asked:
            return False
        wanted = self._wanted.read().reshape(len(lookup.KINDS), -1, 2)
        if not wanted.any():
            return False
        self._wanted.clear()
        for mask, cells in zip(lookup.KINDS, wanted, strict=True):
            if cells.any():
                self._asked[mask] = self._asked[mask].with_more(cells[cells[:, 0] > 0])
        self._rounds += 1
        if self._rounds > _MOST_ROUNDS:
            raise ShadeloomError(
                f"{self.part.material.name} keeps asking for masks at new distances: "
                "do not work a mask's distance out from the same mask"
            )
        return True

    def questions(self) -> list[Question]:
        return [each for mask, asked in self._asked.items() for each in asked.questions(mask)]

    def most_threads(self) -> int:
        """Of a sheet whose layers fit a buffer."""
        layers = sum(lookup.width_of(question.mask) for question in self.questions())
        return self.device.max_buffer_bytes // (4 * Vec3._layout.words * max(layers, 1))

    def arguments(self, where: Where | None = None) -> dict[str, Any]:
        """For the shading pass. Without `where` there are no layers: so it only asks."""
        if not self._asked:
            return {}
        arguments: dict[str, Any] = {lookup.WANTED: self._wanted}
        first = 0
        for mask, asked in self._asked.items():
            arguments[lookup.ready_parameter(mask)] = asked.ready(first)
            first += len(asked.questions(mask)) * lookup.width_of(mask)
        arguments[lookup.LAYER_LENGTH] = where.sheet.threads if where else 0
        arguments[lookup.LAYERS] = (
            self._layers(where, first) if where and first else self.device.array(Vec3._layout, 1)
        )
        return arguments

    def _layers(self, where: Where, count: int) -> DeviceArray:
        sheet, part, questions = where.sheet, self.part, self.questions()
        place = where.key, sheet.first, sheet.threads
        keys = [(place, q, self.geometry.key(part, not q.mask.only_local)) for q in questions]

        def tell() -> None:
            self._tell("Computing masks")

        def make() -> DeviceArray:
            points = SheetPoints(self.geometry, part, sheet, where.chunks, tell, where.are_texels)
            layers, first = self.device.array(Vec3._layout, count * sheet.threads), 0
            for question, key in zip(questions, keys, strict=True):
                values = cached(("mask", key), partial(points.values, question), where.owner)
                points.fit(question, values, layers, first)
                first += lookup.width_of(question.mask)
            self._tell("Shading")
            return layers

        return cached(("mask layers", *keys), make, where.owner)
