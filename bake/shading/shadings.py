"""Running one part's material over its triangles."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ...edsl.calls.material import Material
from ...edsl.program import Program
from ...edsl.types.basic_types import IVec2
from ...runtime.device import DeviceArray
from ..job import Part, Settings
from ..masks.questions import Question
from ..masks.supply import MaskSupply, Where
from ..passes.encode import MAP_PREFIX
from ..passes.project import channels_of, resolve
from ..passes.shade import Variant, shading_program
from ..raster.coverage import Chunk, Coverage, threads_for
from ..raster.sheets import Sheet, sample_points_on, sheets_of
from .part_inputs import PartInputs, sample_offsets
from .projection import BakeContext, Projector
from .recording import Recording, launch

STAGE = "Shading"
_SCOUTED_BLOCKS = 32


class Shading:
    """A part's own material, in one pass."""

    def __init__(self, context: BakeContext, part: Part, program: Program) -> None:
        self.device, self.program = context.device, program
        self.inputs = PartInputs(
            self.device, part, program, context.settings, context.uploads, context.tell
        )
        self._masks = MaskSupply(context.geometry, part, program, context.tell)
        self.reads_masks, self._has_scouted = bool(self._masks), False

    def record(
        self, coverage: Coverage, chunk: Chunk, given: Mapping[str, Any], recording: Recording
    ) -> None:
        """Add a chunk's shading, given the band's arguments. Some may be played at once."""
        blocks = coverage.blocks_of(chunk)
        arguments = {**given, **self.inputs.for_chunk(chunk), "bake:blocks": blocks}
        if not self._masks:
            recording.add(self.program, threads_for(blocks), arguments, STAGE, threads_for(blocks))
            return
        if not self._has_scouted:
            self._scout(blocks, arguments)
        for sheet in sheets_of(self.device, blocks, self._masks.most_threads()):

            def chunks(sheet: Sheet = sheet) -> list[dict[str, Any]]:
                return [
                    arguments
                    | {"bake:sample points": sample_points_on(self.device, sheet, arguments)}
                ]

            masks = self._masks.arguments(Where(sheet, chunks, coverage, chunk.first))
            masks["bake:blocks"] = sheet.blocks
            recording.add(self.program, sheet.own, arguments | masks, STAGE, sheet.own)
            recording.play()  # or all sheets' masks would be held at once

    def _scout(self, blocks: DeviceArray, arguments: dict[str, Any]) -> None:
        """A few blocks tell which masks are wanted, which nearly always saves shading twice."""
        places, status = blocks.read(), arguments["bake:status"]
        few = self.device.upload(IVec2._layout, places[:: len(places) // _SCOUTED_BLOCKS | 1])
        own = {"bake:blocks": few, "bake:status": self.device.array(status.layout, status.shape)}
        launch(
            self.device, self.program, threads_for(few), arguments | self._masks.arguments() | own
        )
        self._masks.learn()
        self._has_scouted = True

    def questions(self) -> list[Question]:
        """The masks that the material has asked for."""
        return self._masks.questions()

    def learn(self) -> bool:
        """Whether the material lacked a mask, so that it must run again."""
        return self._masks.learn()


class ProjectedShading:
    """The materials of a part's high-poly parts, a pass for each and each sample."""

    def __init__(self, context: BakeContext, projector: Projector, program: Program) -> None:
        self.device, self.program, self._projector = context.device, program, projector
        self._offsets = [tuple(each) for each in sample_offsets(context.settings.samples)]
        self.learn = projector.learn

    def record(
        self, coverage: Coverage, chunk: Chunk, given: Mapping[str, Any], recording: Recording
    ) -> None:
        """Add a chunk's shading, given the band's arguments. Some may be played at once."""
        projector, own = self._projector, self._projector.arguments(chunk)
        for sheet in sheets_of(self.device, coverage.blocks_of(chunk), projector.most_threads()):
            arguments = {**given, **own, **projector.new_sums(sheet), "bake:blocks": sheet.blocks}
            for offset in self._offsets:
                sample_points = sample_points_on(self.device, sheet, arguments, offset)
                where = Where(sheet, list, coverage, (chunk.first, offset))
                projector.add([own], where, arguments | {"bake:sample points": sample_points})
            arguments["samples"] = len(self._offsets)
            recording.add(self.program, sheet.own, arguments, STAGE, sheet.own)
            recording.play()


def maps_of(program: Program) -> frozenset[str]:
    """Those that a shading's program writes."""
    names = (binding.name for binding in program.bindings)
    return frozenset(name.removeprefix(MAP_PREFIX) for name in names if name.startswith(MAP_PREFIX))


def _variant(settings: Settings) -> Variant:
    return Variant(settings.samples > 1, settings.bits, settings.height_map)


def own_program(
    material: Material, values: Mapping[str, Any], target: str, settings: Settings
) -> Program:
    """The pass that shades a part with its own material."""
    fixed, _ = material.split(values)
    return shading_program(material, fixed, target, _variant(settings))


def shadings_of(context: BakeContext, parts: Sequence[Part]) -> list[Shading | ProjectedShading]:
    """One for each part."""
    target, settings = context.device.target, context.settings
    projectors = {part: Projector(context, part) for part in parts if part.high}

    def program_of(part: Part) -> Program:
        if not part.high:
            return own_program(part.material, part.values, target, settings)
        channels = {"normal", "height"}.union(
            *(channels_of(source.program) for source in projectors[part].sources)
        )
        # These follow the high-poly surface too.
        channels |= {"clearcoat_normal"} if "clearcoat" in channels else set()
        channels |= {"anisotropy_direction"} if "anisotropy" in channels else set()
        return resolve.program(target, channels=frozenset(channels), variant=_variant(settings))

    programs = [program_of(part) for part in parts]
    return [
        ProjectedShading(context, projectors[part], program)
        if part.high
        else Shading(context, part, program)
        for part, program in zip(parts, programs, strict=True)
    ]
