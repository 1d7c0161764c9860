"""A bake, or one for each frame of a range, as a folder of maps."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Protocol

from ..edsl.errors import ShadeloomError
from ..files.ownership import Origin
from ..files.writing import drafting
from ..runtime.scratch import temporary_folder
from .folder import MapFolder
from .job import Progress, share_of
from .maps import Maps
from .outputs import OutputFormat, add_sets
from .result import BakeResult

_BAKING_SHARE = 0.9  # of a frame's progress; the rest is for writing


class Baked(Protocol):
    """What baking a glTF model and baking a Blender scene both give."""

    @property
    def result(self) -> BakeResult: ...
    @property
    def sets(self) -> Mapping[str, Maps]: ...
    @property
    def notes(self) -> Sequence[str]: ...
    @property
    def warnings(self) -> Sequence[object]: ...
    @property
    def new_uvs(self) -> bool: ...
    def save(self, path: Path, progress: Progress | None = None) -> list[Path]: ...


class Bakeable(Protocol):
    """Something to bake, and where to tell what came of it."""

    def bake(self, frame: int | None, progress: Progress) -> Baked:
        """None is the frame that the source is at."""

    def note(self, text: str) -> None: ...
    def warn(self, warning: object, /) -> None:
        """It may raise, and then nothing is written."""


def write_maps(
    source: Bakeable,
    origin: Origin,
    folder: Path,
    form: OutputFormat,
    frames: range | None = None,
    progress: Progress | None = None,
) -> list[Path]:
    """Write all frames or none. Maps on new UVs come with NAME_baked.glb, which has them."""
    with drafting() as draft:
        output, scales = MapFolder(folder, origin, draft, frames), None
        every: Sequence[int | None] = frames or [None]
        for number, frame in enumerate(every):
            prefix = "" if frame is None else f"Frame {frame}: "
            step = share_of(progress, number / len(every), 1 / len(every), prefix)
            baked = source.bake(frame, share_of(step, 0, _BAKING_SHARE))
            if not baked.sets:
                raise ShadeloomError("there are no maps to write: no material is procedural")
            step(_BAKING_SHARE, "Writing")
            if baked.new_uvs and not number:
                output.add_model(origin.name, _as_glb(baked))
            earlier, scales = scales, [_scales(maps) for maps in baked.sets.values()]
            if earlier not in (None, scales):
                source.warn(
                    "Values go above 1 by an amount that changes between frames:"
                    ' multiply each frame by the "scales" in its JSON file'
                )
            for warning in baked.warnings:
                source.warn(warning)
            output.is_atlas = baked.result.plan.options.atlas
            for loss in add_sets(output, baked.sets, form, frame):
                source.warn(loss)
            step(1.0, "Writing")  # the last chance to cancel, before the files are put in place
        written = output.write()
    for note in output.notes:
        source.note(note)
    return written


def _scales(maps: Maps) -> dict[str, float]:
    return {name: float(f"{scale:.3g}") for name, scale in maps.scales.items()}


def _as_glb(baked: Baked) -> bytes:
    with temporary_folder() as folder:
        (path,) = baked.save(Path(folder, "model.glb"))
        return path.read_bytes()
