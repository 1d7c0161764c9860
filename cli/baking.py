"""Carrying out one bake for the command, and telling the user what came of it."""

from __future__ import annotations

import dataclasses
import os
import sys
import time
from collections.abc import Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from ..bake import descriptions
from ..bake.job import Progress, share_of
from ..bake.maps import Maps
from ..bake.sequence import Baked, write_maps
from ..edsl.errors import ShadeloomError
from ..files.inputs import Inputs
from ..files.ownership import Origin
from ..files.writing import check_writable, safe_names
from ..gltf.shipping.options import Shipping, size_text
from ..loading.resolve import load_material
from ..plan import report as plan_report
from ..runtime.device import get_device, start_device
from .bake_command import BakeCommand
from .bakers import Baker, open_blend, open_gltf
from .console import ProgressLine, say, silenced
from .converting import convert
from .options import material_files, read_material_values, require_blend, with_images
from .report import reporting
from .script_reads import noting_reads
from .tile_baker import open_tile

BAKING_SHARE = 0.9  # of the progress; the rest is for writing
_SHARE_BEFORE_MESH_MAPS = 0.2  # which a scene's glTF file gets as it is saved


def carry_out(request: BakeCommand) -> None:
    """Bake, write the output and the report, and say what was done."""
    started = time.perf_counter()
    if request.report and descriptions.read(request.report):
        raise _report_in_the_way(request.report)
    # Before the report is begun, since a failure writes it too.
    Inputs([Path(request.source), *material_files(request.material)]).protect(request.report)
    runs_scripts = request.material is not None or request.trust_scripts
    reads = noting_reads() if runs_scripts else nullcontext(set[Path]())  # Listening slows tracing.
    with reporting(request.report) as report, reads as read:
        settings = dataclasses.asdict(request.settings)
        del settings["time"], settings["frame"], settings["for_png"]
        settings["auto_size"] = request.auto_size and not request.density
        report.update(input=request.source, material=request.material, settings=settings)
        report["frames"] = list(request.frames)
        _check_paths(request)
        report.update(values={}, notes=[], warnings=[])
        try:
            if request.only_converts:
                convert(request, report)
            else:
                _bake(request, read, report)
        finally:
            _tell(report)
    seconds = time.perf_counter() - started
    if request.dry_run:
        print(f"{request.output}: {plan_report.summary(report['plan'])}")
        for heading, text in plan_report.lines(report["plan"]):
            print(f"  {heading}: {text}")
    else:
        parts = [] if request.only_converts else [_summary(request, report["sets"])]
        if request.shipping != Shipping():
            parts.insert(0, size_text(sum(path.stat().st_size for path in report["files"])))
        print(f"wrote {request.output}: {', from '.join(parts)} in {seconds:.1f} s")


def _bake(request: BakeCommand, read: set[Path], report: dict[str, Any]) -> None:
    start_device(request.settings.backend)  # It starts while the script and the model load.
    material = None if request.material is None else load_material(request.material)
    report["values"] = read_material_values(material, request.assignments) if material else {}
    values = with_images(material, report["values"], request.is_blend) if material else {}
    hush = request.is_blend and not request.verbose
    opened = open_blend if request.is_blend else open_tile if request.tile_size else open_gltf
    with silenced() if hush else nullcontext(sys.stderr) as stream:
        with ProgressLine(stream) as progress:
            with opened(request, material, values, progress) as (baker, origin):
                run = _Run(request, baker, origin, read, report)
                report["files"] = (run.plan if request.dry_run else run.write)(progress)


def _check_paths(request: BakeCommand) -> None:
    if request.is_blend:
        require_blend(Path(request.source))
    elif isinstance(request.source, Path) and not os.path.isfile(request.source):
        raise ShadeloomError(f"there is no file at {request.source}")
    check_writable(request.output / "maps" if request.form else request.output)


class _Run:
    """Bakes and writes, and keeps the report up to date for the case that either fails."""

    def __init__(
        self,
        request: BakeCommand,
        baker: Baker,
        origin: Origin,
        read: set[Path],
        report: dict[str, Any],
    ) -> None:
        self._request, self._baker, self._origin, self._report = request, baker, origin, report
        self._read = read
        read.update(material_files(request.material))
        self._protect_inputs()

    def plan(self, progress: Progress) -> list[Path]:
        plan, self._report["plan"] = self._baker.plan(
            next(iter(self._request.frames), None), progress
        )
        self._add("notes", *plan.notes)
        self.warn(*plan.warnings)
        return []

    def write(self, progress: Progress) -> list[Path]:
        request = self._request
        if request.form is not None:
            frames = request.frames if request.is_sequence else None
            origin = dataclasses.replace(self._origin, written_later=request.report)
            return write_maps(self, origin, request.output, request.form, frames, progress)
        share = _SHARE_BEFORE_MESH_MAPS if request.mesh_maps and request.is_blend else BAKING_SHARE
        baked = self.bake(None, share_of(progress, 0, share))
        progress(share, "Writing")
        try:
            return baked.save(request.output, share_of(progress, share, 1 - share))
        finally:
            self._add("notes", *baked.notes)  # Saving may add some of each.
            self._add("warnings", *baked.warnings)

    def bake(self, frame: int | None, progress: Progress) -> Baked:
        baked = self._baker.bake(
            next(iter(self._request.frames), None) if frame is None else frame, progress
        )
        self._protect_inputs()  # A script may open more files as it is traced.
        _spare_descriptions(self._request, baked)
        adapter = get_device(self._request.settings.backend).info
        self._report.update(adapter=str(adapter), software=adapter.software)
        sets = baked.sets if self._request.form else baked.result.sets
        described = {name: _describe(maps) for name, maps in sets.items()}
        self._report["sets"] = described | self._report.get("sets", {})
        self._add("notes", *baked.notes)
        self.warn(*baked.warnings)
        return baked

    def note(self, text: str) -> None:
        self._add("notes", text)

    def warn(self, *warnings: object) -> None:
        self._add("warnings", *warnings)
        if self._request.strict and warnings:
            raise ShadeloomError("nothing was written, because of --strict and the warnings above")

    def _protect_inputs(self) -> None:
        self._origin.inputs.add([*self._read])
        self._origin.inputs.protect(self._request.report, self._request.output)

    def _add(self, field: str, *messages: object) -> None:
        self._report[field] = list(dict.fromkeys([*self._report[field], *map(str, messages)]))


def _spare_descriptions(request: BakeCommand, baked: Baked) -> None:
    """The report is written last, and would replace a set's JSON file of the same name."""
    report = request.report
    if report is None or not request.form or report.resolve().parent != request.output.resolve():
        return
    if report.stem.casefold() in map(str.casefold, safe_names(baked.sets)):
        raise _report_in_the_way(report)


def _report_in_the_way(report: Path) -> ShadeloomError:
    return ShadeloomError(f"{report} describes a set of maps: give --report another name")


def _describe(maps: Maps) -> dict[str, Any]:
    return {
        "size": maps.images["base_color"].shape[1::-1],
        "textures": [name for name in maps.images if maps.needs_texture(name)],
    }


def _summary(request: BakeCommand, sets: Mapping[str, Any]) -> str:
    if not sets:
        others = "mesh maps" if request.mesh_maps else "no maps"
        return "vertex colours" if request.vertex_colors else others
    sizes = sorted({each["size"] for each in sets.values()})
    size = " to ".join(
        dict.fromkeys(f"{width}x{height}" for width, height in (sizes[0], sizes[-1]))
    )
    frames = f"{len(request.frames)} frames of " if len(request.frames) > 1 else ""
    return f"{frames}{len(sets)} set{'s' * (len(sets) != 1)} of {size} maps"


def _tell(report: Mapping[str, Any]) -> None:
    if "adapter" in report:
        say(f"adapter: {report['adapter']}")
    for note in report["notes"]:
        say(f"note: {note}")
    for warning in report["warnings"]:
        say(f"warning: {warning}")
