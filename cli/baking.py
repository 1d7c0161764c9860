"""Carrying out one bake for the command, and telling the user what came of it."""

from __future__ import annotations

import dataclasses
import importlib.util
import os
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any, Protocol

from ..bake.files import check_writable, safe_name
from ..bake.job import Progress
from ..bake.maps import Maps
from ..bake.outputs import write_folder
from ..edsl.errors import ShadeloomError
from ..edsl.material import Material
from ..loading.resolve import load_material
from ..loading.values import parse_assignments
from ..runtime.device import get_device, start_device
from .bake_request import Request
from .console import ProgressLine, say, silenced
from .options import usage_errors
from .report import reporting

BAKING_SHARE = 0.9  # of the progress; the rest is for writing


class Baked(Protocol):
    """What baking a glTF model and baking a .blend both give."""

    @property
    def sets(self) -> Mapping[str, Maps]: ...
    @property
    def notes(self) -> Sequence[str]: ...
    @property
    def warnings(self) -> Sequence[object]: ...
    def save(self, path: Path) -> list[Path]: ...


def carry_out(request: Request) -> None:
    """Bake, write the output and the report, and say what was done."""
    started = time.perf_counter()
    with reporting(request.report) as report:
        settings = dataclasses.asdict(request.settings)
        report.update(input=request.source, material=request.material, settings=settings)
        _check_paths(request)
        start_device(request.settings.backend)  # It starts while the script and the model load.
        material = None if request.material is None else load_material(request.material)
        with usage_errors():
            values = parse_assignments(material.parameters if material else (), request.assignments)
        report.update(values=values, notes=[], warnings=[])
        hush = request.is_blend and not request.verbose
        try:
            with silenced() if hush else nullcontext(sys.stderr) as stream:
                with ProgressLine(stream) as progress:
                    _bake_and_write(request, material, values, progress, report)
        finally:
            _tell(report)
    sets, size = len(report["sets"]), f"{request.settings.width}x{request.settings.height}"
    maps = f"{sets} set{'s' * (sets != 1)} of {size} maps"
    print(f"wrote {request.output}: {maps} in {time.perf_counter() - started:.1f} s")


def _check_paths(request: Request) -> None:
    if isinstance(request.source, Path) and not os.path.isfile(request.source):
        raise ShadeloomError(f"there is no file at {request.source}")
    if request.is_blend and importlib.util.find_spec("bpy") is None:
        raise ShadeloomError(
            "a .blend needs bpy: install Shadeloom's extra `blender`, on Python 3.11 or 3.13"
        )
    check_writable(request.output / "maps" if request.form else request.output)


def _bake_and_write(
    request: Request,
    material: Material | None,
    values: Mapping[str, Any],
    progress: Progress,
    report: dict[str, Any],
) -> None:
    def baking(share: float, doing: str) -> None:
        progress(share * BAKING_SHARE, doing)

    baked, new_uvs = _bake(request, material, values, baking)
    adapter = get_device(request.settings.backend).info
    report.update(adapter=str(adapter), software=adapter.software, notes=list(baked.notes))
    report["sets"] = {name: _describe(maps) for name, maps in baked.sets.items()}
    report["warnings"] = [str(warning) for warning in baked.warnings]
    if request.strict and baked.warnings:
        raise ShadeloomError("nothing was written, because of --strict and the warnings above")
    progress(BAKING_SHARE, "Writing")
    if request.form is None:
        report["files"] = baked.save(request.output)
    elif not baked.sets:
        raise ShadeloomError("there are no maps to write: name a --material, or write a .glb")
    else:
        extra = _model_beside_maps(request, baked) if new_uvs else {}
        report["files"] = write_folder(baked.sets, request.output, request.form, extra)
        report["notes"] += [f"The maps lie on new UVs, which are in {path}" for path in extra]
    report["warnings"] = [str(warning) for warning in baked.warnings]  # Saving may add some.


def _bake(
    request: Request, material: Material | None, values: Mapping[str, Any], progress: Progress
) -> tuple[Baked, bool]:
    """The bake, and whether any of it lies on UVs that the input does not have."""
    common = (values, request.settings, progress, request.atlas)
    if request.is_blend:
        progress(0.0, "Starting Blender")
        from ..addon.blend_file import bake_blend

        blend = bake_blend(request.source, material, *common, strict=request.strict)
        return blend, any(map(blend.result.has_new_uv, blend.result.plan.surfaces))
    from ..gltf.bake import bake_model

    assert material is not None
    model = bake_model(request.source, material, *common)
    return model, model.new_uvs


def _model_beside_maps(request: Request, baked: Baked) -> dict[Path, bytes]:
    name = f"{safe_name(Path(request.source).stem)}_baked.glb"
    with tempfile.TemporaryDirectory() as folder:
        baked.save(Path(folder, name))
        return {request.output / name: Path(folder, name).read_bytes()}


def _describe(maps: Maps) -> dict[str, Any]:
    return {
        "size": maps.images["base_color"].shape[1::-1],
        "textures": [name for name in maps.images if maps.needs_texture(name)],
    }


def _tell(report: Mapping[str, Any]) -> None:
    if "adapter" in report:
        say(f"adapter: {report['adapter']}")
    for note in report["notes"]:
        say(f"note: {note}")
    for warning in report["warnings"]:
        say(f"warning: {warning}")
