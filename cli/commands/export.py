"""Write a material, a kernel or a graph as a bundle, which runs without Python."""

from __future__ import annotations

import argparse
import json
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from ...edsl.errors import ShadeloomError
from ..options import (
    ARTIFACTS,
    MATERIAL_HELP,
    add_set_option,
    is_slashed,
    material_files,
    one_of,
    read_material_values,
    read_path,
    read_values,
    require_folder,
    with_images,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("material", metavar="M", help=MATERIAL_HELP)
    parser.add_argument("-o", "--output", required=True, metavar="BUNDLE", help="a folder or .zip")
    add_set_option(parser, "a parameter's default, or for a Python type its only value")
    parser.add_argument(
        "--target",
        action="append",
        default=[],
        **one_of("wgsl", "cuda"),
        help="write only this source (default: both)",
    )
    parser.add_argument(
        "--artifact",
        action="append",
        default=[],
        **one_of(*ARTIFACTS),
        help="also compile to this; a fatbin needs nvcc, and spv the extra `slang`",
    )
    parser.add_argument(
        "--architecture",
        action="append",
        default=[],
        metavar="sm_NN",
        type=str.lower,
        help="the NVIDIA GPUs that artifacts are for; repeatable (default: sm_75)",
    )
    parser.add_argument("--trust-scripts", action="store_true", help="let M be native code")


def run(arguments: argparse.Namespace) -> None:
    from ...edsl.calls.material import Material
    from ...files.inputs import Inputs
    from ...files.writing import write_file
    from ...loading.resolve import load, locate
    from ...runtime.bundles.container import is_bundle, zipped
    from ...runtime.bundles.writing import bundle_files
    from ..script_reads import noting_reads

    output = read_path(arguments.output)
    is_zip = output.suffix.lower() == ".zip" and not is_slashed(arguments.output)
    if not is_zip:
        require_folder(arguments.output, "a .zip")
    with noting_reads() as read:
        thing = load(arguments.material, trust=arguments.trust_scripts)
        if isinstance(thing, Material):
            values = with_images(thing, read_material_values(thing, arguments.set, False))
        else:
            values = read_values(thing, arguments.set)
        files = bundle_files(
            thing, values, arguments.target, arguments.artifact, arguments.architecture
        )
    source = locate(arguments.material)[0]
    is_again = is_bundle(source)  # A bundle may be exported in place.
    if is_again and output in Inputs([source]):
        _refuse_loss(source, files)
    inputs = Inputs(() if is_again else [*read, *material_files(arguments.material)])
    inputs.protect(output, *(output / name for name in files))
    if is_zip:
        write_file(output, zipped(files))
    else:
        _write_folder(output, files)
    print(f"wrote {output}: {len(files)} files, {sum(map(len, files.values())):,} bytes")


def _refuse_loss(bundle: Path, files: Mapping[str, bytes]) -> None:
    """Without its script, a language or an artifact that it loses cannot always be made again."""
    from ...runtime.bundles.container import Container

    old, new = (
        {Path(x).suffix for x in each} for each in (Container(bundle).manifest["files"], files)
    )
    if lost := ", ".join(sorted(old - new)):
        raise ShadeloomError(f"{bundle} would lose its {lost} files: export it to another place")


def _write_folder(folder: Path, files: Mapping[str, bytes]) -> None:
    """Replaces an earlier export. Files that were not part of that are left alone."""
    from ...files.ownership import inspect
    from ...files.writing import write_files
    from ...runtime.bundles.container import MANIFEST, describe_file, listed_files

    old = listed_files(folder)
    if old is None and os.path.isdir(folder) and os.listdir(folder):
        raise ShadeloomError(f"{folder} holds other files than a bundle: name a new folder")
    for name in [*files, *(old or ())]:
        if not Path(os.path.realpath(folder / name)).is_relative_to(os.path.realpath(folder)):
            raise ShadeloomError(f"{folder / name} is a link that leaves the bundle: remove it")
    for name in sorted(files.keys() - {MANIFEST, *(old or ())}):
        if os.path.lexists(folder / name):
            raise ShadeloomError(f"{folder / name} is no part of the bundle: move it away")
    entries = json.loads(inspect(folder / MANIFEST))["files"] if old else {}
    write_files({folder / name: content for name, content in files.items()})
    for name in entries.keys() - files.keys():
        if describe_file(inspect(folder / name)).items() >= entries[name].items():  # not edited
            with suppress(OSError):
                (folder / name).unlink()
                (folder / name).parent.rmdir()
