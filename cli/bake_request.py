"""The options of `shadeloom bake`, checked against each other before any work starts."""

from __future__ import annotations

import argparse
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..bake.job import Settings
from ..bake.outputs import OutputFormat
from ..bake.shapes import SHAPES
from ..loading.failures import suggest
from ..loading.values import parse_size
from .options import UsageError, usage_errors

MODEL_SUFFIXES = (".glb", ".gltf")


@dataclass(frozen=True)
class Request:
    """One bake, as the user asked for it."""

    source: Path | str  # a string is the name of a shape
    output: Path
    form: OutputFormat | None  # None when the output is a glTF file
    material: str | None
    assignments: tuple[str, ...]
    settings: Settings
    atlas: bool
    strict: bool
    report: Path | None
    verbose: bool

    @property
    def is_blend(self) -> bool:
        return Path(self.source).suffix.lower() == ".blend"


def read_request(arguments: argparse.Namespace) -> Request:
    """Raises UsageError for whatever is wrong with the options themselves."""
    with usage_errors():
        form = _form(arguments)
        request = Request(
            source=_source(arguments.input),
            output=_path(arguments.output),
            form=form,
            material=arguments.material,
            assignments=tuple(arguments.set),
            settings=_settings(arguments, form),
            atlas=arguments.atlas,
            strict=arguments.strict,
            report=None if arguments.report is None else _path(arguments.report),
            verbose=arguments.verbose,
        )
    if request.material is None and not request.is_blend:
        raise UsageError("name a --material: `shadeloom presets` lists some")
    if request.material is None and request.assignments:
        raise UsageError("--set changes a parameter of a --material, and none is named")
    if isinstance(request.source, Path) and _is_same(request.source, request.output):
        raise UsageError(f"the output would replace the input, {request.source}: name another")
    if request.report and request.report.suffix.lower() != ".json":
        raise UsageError(f"--report takes the name of a .json file, not '{arguments.report}'")
    return request


def _path(text: str) -> Path:
    if not text:
        raise UsageError("a path is empty")
    return Path(os.path.expanduser(text))


def _is_same(first: Path, second: Path) -> bool:
    return os.path.exists(first) and os.path.exists(second) and first.samefile(second)


def _source(text: str) -> Path | str:
    if text in SHAPES:
        return text
    path = _path(text)
    if path.suffix.lower() not in (".blend", *MODEL_SUFFIXES):
        hint = "" if path.suffix else f". {suggest(text, SHAPES, 'shapes')}"
        raise UsageError(f"INPUT is a .blend, .glb or .gltf file, or a shape, not '{text}'{hint}")
    return path


def _given(**options: Any) -> dict[str, Any]:
    """Only the options that were given, so that the defaults stay the engine's."""
    return {name: value for name, value in options.items() if value is not None}


def _form(arguments: argparse.Namespace) -> OutputFormat | None:
    output, slashed = _path(arguments.output), arguments.output.endswith(("/", os.sep))
    if output.suffix.lower() in MODEL_SUFFIXES and not slashed:
        for name in ("format", "packing", "normals", "quality", "height_map"):
            if (value := getattr(arguments, name)) is not None and value is not False:
                flag = name.replace("_", "-")
                raise UsageError(f"--{flag} is for a folder of maps, not for a glTF file")
        return None
    if output.suffix[1:2].isalpha() and not slashed and not os.path.isdir(output):
        raise UsageError(
            f"OUT is a .glb, a .gltf or a folder, not a {output.suffix} file. "
            f"For a folder of this name, write {output}{os.sep}"
        )
    image = arguments.format and arguments.format.lower().replace("jpg", "jpeg")
    others = {name: getattr(arguments, name) for name in ("packing", "normals", "quality")}
    return OutputFormat(**_given(image=image, **others))


def _settings(arguments: argparse.Namespace, form: OutputFormat | None) -> Settings:
    width, height = (None, None) if arguments.size is None else parse_size(arguments.size)
    bits = arguments.bits or (form.least_bits if form else None)
    others = {name: getattr(arguments, name) for name in ("samples", "margin", "backend")}
    return Settings(
        height_map=arguments.height_map, **_given(width=width, height=height, bits=bits, **others)
    )
