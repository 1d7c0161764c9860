"""Render a material on a ball, or a glTF model, to a PNG file."""

from __future__ import annotations

import argparse
import os
import re
import sys
from pathlib import Path
from typing import Any

from ..options import (
    BACKENDS,
    MATERIAL_HELP,
    MODEL_SUFFIXES,
    UsageError,
    add_set_option,
    material_files,
    one_of,
    read_material_values,
    read_path,
    usage_errors,
    with_images,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("subject", metavar="M", help=f"{MATERIAL_HELP}; or a .glb or .gltf file")
    add("-o", "--output", metavar="OUT.png", help="default: M's name, in the current folder")
    add_set_option(parser, "a parameter of M")
    add("--show", metavar="NAME", help="draw a value that M names, as sh.NAME, and give its range")
    add("--size", default="512", metavar="N", help="as 512, 1k or 800x600 (default: %(default)s)")
    add("--samples", type=int, default=8, metavar="N", help="for each pixel (default: 8)")
    for name, way in (("azimuth", "to the right of the front"), ("elevation", "above level")):
        add(f"--{name}", type=float, default=15, metavar="DEGREES", help=f"{way} (default: 15)")
    add("--trust-paths", action="store_true", help="let a glTF name files outside its folder")
    add("--backend", **one_of(*BACKENDS), default="wgpu", help="default: %(default)s")


def run(arguments: argparse.Namespace) -> None:
    from ... import preview
    from ...files.inputs import Inputs
    from ...files.writing import check_writable, write_file
    from ...gltf.document import Document
    from ...loading.resolve import load_material, split_spec
    from ...loading.values import parse_size
    from ...preview.renderer import check_samples, checked_size
    from ...runtime.device import start_device
    from ..console import ProgressLine, say
    from ..script_reads import noting_reads

    subject, backend = read_path(arguments.subject), arguments.backend
    is_model = subject.suffix.lower() in MODEL_SUFFIXES
    shown = "" if arguments.show is None else "_" + re.sub(r"\W+", "_", arguments.show).strip("_")
    named = f"{Path(split_spec(arguments.subject)[0]).stem}{shown}.png"
    output = read_path(named if arguments.output is None else arguments.output)
    with usage_errors():
        size = checked_size(parse_size(arguments.size))
        camera = preview.Camera(arguments.azimuth, arguments.elevation)
        check_samples(arguments.samples)
    _check(arguments, subject, output)
    check_writable(output)
    start_device(backend)
    with ProgressLine(sys.stderr) as progress, noting_reads() as read:
        if is_model:
            scene = preview.read_model(subject, trust_paths=arguments.trust_paths)
            if os.path.lexists(output):  # or the model would be read again for nothing
                read.update(Document.load(subject, arguments.trust_paths).inputs)
        else:
            material = load_material(arguments.subject)
            read.update(material_files(arguments.subject))
            values = with_images(material, read_material_values(material, arguments.set))
            if not shown:
                scene = preview.on_ball(material, values, size, backend=backend, progress=progress)
        if shown:
            data, facts = _value_picture(arguments, material, values, size, camera, progress)
        Inputs([*read]).protect(output)
        if not shown:
            options = {"camera": camera, "samples": arguments.samples, "backend": backend}
            data = preview.render(scene, size, **options, progress=progress).png()
    write_file(output, data)
    for warning in () if shown else scene.warnings:
        say(f"warning: {warning}")
    if shown:
        print(facts)
    print(f"wrote {output}: {size[0]}x{size[1]}")


def _check(arguments: argparse.Namespace, subject: Path, output: Path) -> None:
    is_model = subject.suffix.lower() in MODEL_SUFFIXES
    if subject.suffix.lower() == ".blend":
        raise UsageError("a .blend cannot be previewed: bake it to a .glb, and preview that")
    if output.suffix.lower() != ".png":
        raise UsageError(f"OUT is a .png file, not '{arguments.output}'")
    if arguments.output is None and os.path.lexists(output):  # It may be the model's own texture.
        raise UsageError(f"{output} exists: to replace it, write -o {output}")
    if is_model and arguments.set:
        raise UsageError("--set changes a parameter of a material, and a model has none")
    if is_model and arguments.show is not None:
        raise UsageError("--show draws a value of a material's script, and a model has none")


def _value_picture(
    arguments: argparse.Namespace,
    material: Any,
    values: dict[str, Any],
    size: tuple[int, int],
    camera: Any,
    progress: Any,
) -> tuple[bytes, str]:
    """The PNG file, and a line about the value's range."""
    from ...bake.job import Part, Settings
    from ...edsl.watching import names_of
    from ...files.png import encode_png
    from ...loading.names import find_name
    from ...preview.ball import ball
    from ...preview.legend import legend_height, with_legend
    from ...preview.named_values import picture_of_value

    names, strip = names_of(material, values), legend_height(size)
    with usage_errors():
        name = find_name(arguments.show, names, material.name)
    parts, settings = [Part(ball(), material, values)], Settings(backend=arguments.backend)
    picture = picture_of_value(parts, name, (size[0], size[1] - strip), camera, settings, progress)
    return encode_png(with_legend(picture, strip)), f"{name}: {', '.join(picture.facts())}"
