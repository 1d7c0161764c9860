"""`shadeloom emit` for an engine."""

from __future__ import annotations

import argparse
import os
import re
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ..engines.targets import DEFAULT_MASK_SIZE, LEAST_MASK_SIZE, MOST_MASK_SIZE, TARGETS
from ..naming import listed
from .options import (
    MODEL_SUFFIXES,
    UsageError,
    material_files,
    read_material_values,
    read_path,
    require_blend,
    require_folder,
    usage_errors,
    with_images,
)

if TYPE_CHECKING:
    from ..engines.subject import Subject
    from ..files.ownership import Origin

_IN_BLEND = re.compile(r"(.+?\.blend)(?::(.*))?", re.IGNORECASE | re.DOTALL)


def split_blend(spec: str) -> tuple[str, str] | None:
    """The file and the material of `FILE.blend:MATERIAL`. Either may have colons of its own."""
    found = _IN_BLEND.fullmatch(spec)
    return (found[1], found[2] or "") if found else None


def write(arguments: argparse.Namespace) -> None:
    from ..engines.folder import write_shader
    from ..engines.live import make_live
    from ..files.writing import check_writable
    from .console import ProgressLine, say
    from .script_reads import noting_reads

    if arguments.output is None:
        raise UsageError(f"{TARGETS[arguments.target].label} needs several files: add -o FOLDER")
    require_folder(arguments.output, "")
    folder, mask_size = read_path(arguments.output), _mask_size(arguments.mask_size)
    check_writable(folder / "shader")
    with noting_reads() as read:
        in_blend = split_blend(arguments.material)
        subject, origin = _from_blend(arguments, *in_blend) if in_blend else _from_script(arguments)
        with ProgressLine(sys.stderr) as progress:
            live = make_live(subject, mask_size, arguments.backend, progress)
    origin.inputs.add([*read])
    files = write_shader(live, arguments.target, folder, origin, arguments.strict)
    for note in live.notes:
        say(f"note: {note}")
    for warning in live.warnings:
        say(f"warning: {warning}")
    print(f"wrote {folder}: {', '.join(file.name for file in files[:-1])}")


def _mask_size(text: str | None) -> int:
    from ..loading.values import parse_size

    with usage_errors():
        width, height = parse_size(str(DEFAULT_MASK_SIZE) if text is None else text)
    if width != height or not LEAST_MASK_SIZE <= width <= MOST_MASK_SIZE:
        sizes = f"from {LEAST_MASK_SIZE} to {MOST_MASK_SIZE}"
        raise UsageError(f"--mask-size is one number {sizes}, not {text}")
    return width


def _from_script(arguments: argparse.Namespace) -> tuple[Subject, Origin]:
    from ..bake.shapes import SHAPES
    from ..engines.subject import BALL, on_model
    from ..files.inputs import Inputs
    from ..files.ownership import Origin
    from ..loading.presets import preset_files
    from ..loading.resolve import load_material, locate

    model: Path | str = BALL if arguments.model is None else arguments.model
    if model not in (BALL, *SHAPES):
        model = read_path(str(model))
        if model.suffix.lower() not in MODEL_SUFFIXES:
            kinds = f"{', '.join([BALL, *SHAPES])}, a .glb or a .gltf"
            raise UsageError(f"--model is {kinds}, not '{arguments.model}'")
    material = load_material(arguments.material)
    values = with_images(material, read_material_values(material, arguments.set))
    subject, read = on_model(material, values, model, arguments.trust_paths)
    script = locate(arguments.material)[0]
    is_preset = script in (file for _, file in preset_files(None).values())
    inputs = Inputs([*read, *material_files(arguments.material)])
    return subject, Origin(f"preset {script.stem}" if is_preset else script, inputs)


def _from_blend(arguments: argparse.Namespace, file: str, name: str) -> tuple[Subject, Origin]:
    from .console import silenced

    if arguments.model is not None:
        raise UsageError("--model is for a preset or a script: a .blend has its own objects")
    require_blend(path := read_path(file))
    with nullcontext() if arguments.verbose else silenced():
        from ..addon.exporting.shader_folder import read_subject
        from ..addon.node_trees.node_script import find_material, material_names
        from ..addon.scene.origin import scene_origin
        from ..addon.scripting.stored_sources import open_with_sources

        with open_with_sources(path, arguments.trust_scripts) as warnings:
            names = [name] if name else material_names()
            if len(names) != 1:
                known = f": {listed(map(repr, names))}" if names else ", of which it has none"
                raise UsageError(
                    f"write {os.path.basename(file)}:NAME, for one of its materials{known}"
                )
            subject = read_subject(find_material(names[0]), None, arguments.backend)
            subject.scene.warnings[:0] = warnings
            origin = scene_origin()
    return _with_values(subject, arguments.set), origin


def _with_values(subject: Subject, assignments: Sequence[str]) -> Subject:
    """A control is named by its label."""
    from ..loading.values import parse_assignments

    labelled = [replace(each, name=each.name.strip()) for each in subject.controls.values()]
    with usage_errors():
        by_label = parse_assignments(labelled, assignments)
    names = dict(zip((each.name for each in labelled), subject.controls, strict=True))
    return subject.with_values({names[label]: value for label, value in by_label.items()})
