"""Render a material on a ball, or a glTF model, to a PNG file."""

from __future__ import annotations

import argparse
import os
import sys
from pathlib import Path

from ..options import (
    BACKENDS,
    MATERIAL_HELP,
    MODEL_SUFFIXES,
    UsageError,
    add_set_option,
    material_files,
    one_of,
    read_path,
    read_values,
    usage_errors,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("subject", metavar="M", help=f"{MATERIAL_HELP}; or a .glb or .gltf file")
    add("-o", "--output", metavar="OUT.png", help="default: M's name, in the current folder")
    add_set_option(parser, "a parameter of M")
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
    named = f"{Path(split_spec(arguments.subject)[0]).stem}.png"
    output = read_path(named if arguments.output is None else arguments.output)
    with usage_errors():
        size = checked_size(parse_size(arguments.size))
        camera = preview.Camera(arguments.azimuth, arguments.elevation)
        check_samples(arguments.samples)
    if subject.suffix.lower() == ".blend":
        raise UsageError("a .blend cannot be previewed: bake it to a .glb, and preview that")
    if output.suffix.lower() != ".png":
        raise UsageError(f"OUT is a .png file, not '{arguments.output}'")
    if arguments.output is None and os.path.lexists(output):  # It may be the model's own texture.
        raise UsageError(f"{output} exists: to replace it, write -o {output}")
    if is_model and arguments.set:
        raise UsageError("--set changes a parameter of a material, and a model has none")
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
            values = read_values(material, arguments.set)
            scene = preview.on_ball(material, values, size, backend=backend, progress=progress)
        Inputs([*read]).protect(output)
        options = {"camera": camera, "samples": arguments.samples, "backend": backend}
        picture = preview.render(scene, size, **options, progress=progress)
    write_file(output, picture.png())
    for warning in scene.warnings:
        say(f"warning: {warning}")
    print(f"wrote {output}: {size[0]}x{size[1]}")
