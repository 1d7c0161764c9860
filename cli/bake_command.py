"""The options of `shadeloom bake`, checked against each other before any work starts."""

from __future__ import annotations

import argparse
import math
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..bake.job import Settings
from ..bake.outputs import OutputFormat
from ..bake.shapes import SHAPES
from ..bake.tile_size import TILE, TileSize
from ..gltf.shipping.options import Shipping, parse_bytes
from ..loading.failures import suggest
from ..loading.values import parse_size
from ..plan.options import MeshMapOptions
from .options import (
    MODEL_SUFFIXES,
    UsageError,
    is_slashed,
    read_path,
    require_folder,
    usage_errors,
)
from .tile_baker import read_tile_size

_FRAMES = re.compile(r"(-?\d{1,9})-(-?\d{1,9})(?::([1-9]\d{0,8}))?")
_LAST_FRAME = 1_048_574
_EXCLUSIVE = (
    ("size", "density"),
    ("frame", "frames"),
    *(("vertex_colors", name) for name in ("size", "density", "atlas")),
)


@dataclass(frozen=True)
class BakeCommand:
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
    density: float = 0.0
    auto_size: bool = False
    weights: Mapping[str, float] = field(default_factory=dict)
    dry_run: bool = False
    custom_properties: bool = False
    high_poly: tuple[str, ...] = ()
    reach: float = 0.0
    tile_facing: str | None = None
    tile_size: TileSize | None = None  # None unless the input is a tile
    cage: tuple[str, ...] = ()
    mesh_maps: MeshMapOptions = field(default_factory=MeshMapOptions)
    shipping: Shipping = field(default_factory=Shipping)  # for a glTF file
    vertex_colors: bool = False
    trust_scripts: bool = False
    trust_paths: bool = False
    frames: range = range(0)  # empty for the frame that the input is at
    is_sequence: bool = False  # whether the files get the frames' numbers

    @property
    def is_blend(self) -> bool:
        return Path(self.source).suffix.lower() == ".blend"

    @property
    def only_converts(self) -> bool:
        """Whether it is a glTF file that keeps its materials, and is only shipped."""
        bakes = bool(self.material or self.mesh_maps or self.vertex_colors or self.high_poly)
        bakes = bool(bakes or self.atlas or self.density or not self.auto_size)
        is_gltf = isinstance(self.source, Path) and not self.is_blend
        return is_gltf and self.shipping != Shipping() and not (bakes or self.dry_run)


def read_command(arguments: argparse.Namespace) -> BakeCommand:
    """Raises UsageError for whatever is wrong with the options themselves."""
    form = _form(arguments)
    with usage_errors():
        request = BakeCommand(
            source=_source(arguments.input),
            output=read_path(arguments.output),
            form=form,
            material=arguments.material,
            assignments=tuple(arguments.set),
            settings=_settings(arguments, form),
            atlas=arguments.atlas,
            strict=arguments.strict,
            report=None if arguments.report is None else read_path(arguments.report),
            verbose=arguments.verbose,
            density=_positive(arguments, "density"),
            auto_size=form is None and not _has_size(arguments),
            weights=dict(map(_weight, arguments.weight)),
            dry_run=arguments.dry_run,
            custom_properties=arguments.custom_properties,
            high_poly=tuple(arguments.high_poly),
            reach=_positive(arguments, "reach"),
            cage=tuple(arguments.cage),
            mesh_maps=_mesh_maps(arguments),
            tile_facing=arguments.tile_facing,
            tile_size=read_tile_size(arguments, form is not None),
            shipping=Shipping() if form else _shipping(arguments),
            vertex_colors=arguments.vertex_colors,
            trust_scripts=arguments.trust_scripts,
            trust_paths=arguments.trust_paths,
            frames=_frames(arguments),
            is_sequence=arguments.frames is not None,
        )
    _check_combinations(arguments, request)
    if request.material is None and not (
        request.is_blend or request.mesh_maps or request.only_converts
    ):
        raise UsageError("name a --material: `shadeloom presets` lists some")
    if request.material is None and request.assignments:
        raise UsageError("--set changes a parameter of a --material, and none is named")
    if isinstance(request.source, Path) and _is_same(request.source, request.output):
        raise UsageError(f"the output would replace the input, {request.source}: name another")
    if request.report and request.report.suffix.lower() != ".json":
        raise UsageError(f"--report takes the name of a .json file, not '{arguments.report}'")
    return request


def _check_combinations(arguments: argparse.Namespace, request: BakeCommand) -> None:
    for first, second in _EXCLUSIVE:
        if _is_given(arguments, first) and _is_given(arguments, second):
            raise UsageError(f"{_flag(first)} and {_flag(second)} do not go together")
    if request.reach and not request.high_poly:
        raise UsageError("--reach is how far to look for a --high-poly object, and none is named")
    if request.cage and not request.high_poly:
        raise UsageError("--cage is where to look for a --high-poly object from, and none is named")
    _check_mesh_maps(arguments, request)
    if request.is_sequence and not request.form:
        raise UsageError("--frames needs a folder as OUT. A glTF file can hold one --frame")
    if request.form and arguments.size is not None and not _has_size(arguments):
        raise UsageError("--size auto is for a glTF file: give a folder of maps a size")
    if request.vertex_colors and request.form:
        raise UsageError("--vertex-colors needs a .glb or a .gltf as OUT")


def _mesh_maps(arguments: argparse.Namespace) -> MeshMapOptions:
    names = (name.strip().lower() for text in arguments.maps for name in text.split(","))
    light = _given(light_as=arguments.light_as, light_samples=arguments.light_samples)
    return MeshMapOptions(tuple(names), _positive(arguments, "ao_distance"), **light)


def _check_mesh_maps(arguments: argparse.Namespace, request: BakeCommand) -> None:
    names = request.mesh_maps.names
    for option, name in (("ao_distance", "ao"), ("light_as", "light"), ("light_samples", "light")):
        if _is_given(arguments, option) and name not in names:
            raise UsageError(f"{_flag(option)} needs --maps {name}")
    if "light" in names and not request.is_blend:
        raise UsageError("--maps light needs a .blend as INPUT, since Cycles bakes its light")
    if request.vertex_colors and not (request.is_blend or request.material):
        raise UsageError("name a --material to bake to vertex colours")
    if request.form and arguments.light_as:
        raise UsageError("--light-as is for a glTF file: a folder always gets a lightmap")


def _is_given(arguments: argparse.Namespace, name: str) -> bool:
    value = getattr(arguments, name)
    return value is not None and value is not False and value != []


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _positive(arguments: argparse.Namespace, name: str) -> float:
    value: float | None = getattr(arguments, name)
    if value is not None and not 0 < value < math.inf:
        raise UsageError(f"{_flag(name)} must be above 0, not {value:g}")
    return value or 0.0


def _has_size(arguments: argparse.Namespace) -> bool:
    return arguments.size is not None and arguments.size.lower() != "auto"


def _weight(text: str) -> tuple[str, float]:
    name, _, number = text.rpartition("=")
    with suppress(ValueError):
        if name and 0 < float(number) < math.inf:
            return name, float(number)
    raise UsageError(f"--weight is NAME=N with N above 0, as Hero=4, not '{text}'")


def _frames(arguments: argparse.Namespace) -> range:
    if arguments.frames is None:
        frames = (
            range(0) if arguments.frame is None else range(arguments.frame, arguments.frame + 1)
        )
    else:
        found = _FRAMES.fullmatch(arguments.frames)
        frames = range(int(found[1]), int(found[2]) + 1, int(found[3] or 1)) if found else range(0)
        if not frames:
            raise UsageError(f"--frames is FIRST-LAST, as 1-24 or 1-24:2, not '{arguments.frames}'")
    if frames and max(-frames[0], frames[-1]) > _LAST_FRAME:
        raise UsageError(f"frames end at {_LAST_FRAME}, as in Blender")
    return frames


def _is_same(first: Path, second: Path) -> bool:
    return os.path.exists(first) and os.path.exists(second) and first.samefile(second)


def _source(text: str) -> Path | str:
    if text in (*SHAPES, TILE):
        return text
    path = read_path(text)
    if path.suffix.lower() not in (".blend", *MODEL_SUFFIXES):
        hint = "" if path.suffix else f". {suggest(text, [*SHAPES, TILE], 'shapes')}"
        raise UsageError(f"INPUT is a .blend, .glb or .gltf file, or a shape, not '{text}'{hint}")
    return path


def _given(**options: Any) -> dict[str, Any]:
    """Only the options that were given, so that the defaults stay the engine's."""
    return {name: value for name, value in options.items() if value is not None}


def _form(arguments: argparse.Namespace) -> OutputFormat | None:
    is_model = read_path(arguments.output).suffix.lower() in MODEL_SUFFIXES
    if is_model and not is_slashed(arguments.output):
        for name in ("packing", "normals", "names", "pack", "height_map"):
            if _is_given(arguments, name):
                raise UsageError(f"{_flag(name)} is for a folder of maps, not for a glTF file")
        return None
    require_folder(arguments.output, "a .glb, a .gltf")
    for name in ("budget", "keep"):
        if _is_given(arguments, name):
            raise UsageError(f"{_flag(name)} is for a glTF file, not for a folder of maps")
    image = _image(arguments)
    others = {
        key: vars(arguments)[key] for key in ("packing", "normals", "quality", "data_quality")
    }
    with usage_errors():
        form = OutputFormat.of(
            arguments.profile, arguments.names, arguments.pack, image=image, **others
        )
        form.check_packs(_mesh_maps(arguments).names, arguments.height_map)
    return form


def _image(arguments: argparse.Namespace) -> str | None:
    image: str | None = arguments.format
    return "jpeg" if image == "jpg" else image


def _shipping(arguments: argparse.Namespace) -> Shipping:
    if arguments.keep and arguments.profile != "web":
        raise UsageError("--keep needs --profile web, since no other merges objects")
    return Shipping(
        *(arguments.profile, _image(arguments), arguments.quality, arguments.data_quality),
        budget=None if arguments.budget is None else parse_bytes(arguments.budget),
        keep=tuple(arguments.keep),
    )


def _settings(arguments: argparse.Namespace, form: OutputFormat | None) -> Settings:
    width, height = parse_size(arguments.size) if _has_size(arguments) else (None, None)
    bits = arguments.bits or (form.least_bits if form else None)
    others = {name: getattr(arguments, name) for name in ("samples", "margin", "backend")}
    return Settings(
        height_map=arguments.height_map, **_given(width=width, height=height, bits=bits, **others)
    )
