"""Baking the scene to a folder of images."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any

from ...bake.outputs import OutputFormat
from ...bake.result import BakeResult
from ...bake.sequence import write_maps
from ...edsl.errors import ShadeloomError
from ...files.writing import check_writable
from .. import status, tasks
from ..baking.request import BakeRequest
from ..scene import timeline
from ..scene.origin import scene_origin
from ..scripting import sources
from ..shipping_settings import parts
from .scene_bake import SceneBaker, scene_baker


def export_steps(request: BakeRequest, options: Any) -> tasks.Steps[BakeResult]:
    """Write what the properties of `shadeloom.export_maps` ask for. Gives the first frame."""
    folder, frames = checked_folder(options.directory), _frames(options)
    form = output_format(options)
    form.check_packs(request.mesh_maps.names, options.height_map)
    bits = max(int(options.bits), form.least_bits)
    settings = replace(request.settings, bits=bits, height_map=options.height_map)
    request = replace(request, settings=settings, for_folder=True)
    origin = scene_origin(options.selected_only)
    if frames and timeline.has_simulation():  # which goes astray if the frame is put back each time
        with scene_baker(request, options.selected_only) as baker:
            files = write_maps(baker, origin, folder, form, frames)
    else:
        baker = SceneBaker(request, options.selected_only)
        files = yield lambda progress: write_maps(baker, origin, folder, form, frames, progress)
    assert baker.first is not None
    status.last.wrote(folder, files, file=len(files))
    return baker.first


def output_format(options: Any) -> OutputFormat:
    """From an operator's properties."""

    def chosen(name: str) -> Any:
        value = getattr(options, name)
        return None if value in ("none", "auto", 0) else value

    others = {name: chosen(name) for name in ("packing", "normals", "quality", "data_quality")}
    texts = parts(options.names), parts(options.pack)
    return OutputFormat.of(chosen("profile"), *texts, image=chosen("format"), **others)


def checked_folder(directory: str) -> Path:
    """One that can be written to."""
    if not directory:
        raise ShadeloomError("Name a `directory` for the maps")
    folder = sources.argument_path(directory)
    check_writable(folder / "maps")
    return folder


def _frames(options: Any) -> range | None:
    if not options.animation:
        return None
    if options.frame_end < options.frame_start:
        raise ShadeloomError(f"The frames end at {options.frame_end}, before they start")
    return range(options.frame_start, options.frame_end + 1, options.frame_step)
