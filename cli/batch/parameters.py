"""The `set` of jobs: the image files that it names, and whether their materials take it."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from ...edsl.errors import ShadeloomError
from ...files.image_files import ImageFile
from ...loading.failures import script_errors
from ...loading.feeds import PREFIX, split_output
from ...loading.resolve import load_material, split_spec
from ..console import say
from ..options import read_material_values
from .bake_options import bake_parser
from .folder import Job
from .job_file import blaming


def image_in(value: Any) -> ImageFile | None:
    """Known by its ending, so that no script is run to plan a batch."""
    found = ImageFile.parse(value.strip()) if isinstance(value, str) else None
    return found if found and found.has_known_suffix else None


def from_here(assignment: str) -> str:
    """With the path of an image, an array or a kernel made absolute."""
    name, _, value = assignment.partition("=")
    prefix = PREFIX * value.startswith(PREFIX)
    path = value.removeprefix(prefix)
    file = split_spec(split_output(path)[0])[0] if prefix else path
    if (prefix or path.lower().endswith(".npy")) and os.path.exists(file) and Path(file).suffix:
        return f"{name}={prefix}{os.path.abspath(path)}"
    if image := image_in(value):
        return f"{name}={image._replace(path=os.path.abspath(os.path.expanduser(image.path)))}"
    return assignment


def images_of(job: Job) -> Iterator[str]:
    for flag in job.flags:
        if flag.startswith("--set=") and (image := image_in(flag.split("=", 2)[2])):
            yield os.path.join(job.directory, os.path.expanduser(image.path))


def check_parameters(jobs: Iterable[Job]) -> None:
    """Raises UsageError for a name or a value that a job's material refuses. It runs scripts."""
    materials: dict[str, Any] = {}
    warned: set[str] = set()

    def warn(text: str) -> None:
        if text not in warned:
            warned.add(text)
            say(f"warning: {text}")

    firsts: dict[tuple[str, ...], Job] = {}
    for job in jobs:
        firsts.setdefault(job.flags, job)
    for job in firsts.values():
        arguments = bake_parser().parse_args(job.command_line)
        if (spec := arguments.material) is None:
            continue
        if spec not in materials:
            materials[spec] = None
            try:
                with contextlib.chdir(job.directory), contextlib.redirect_stdout(sys.stderr):
                    with script_errors():
                        _ = (material := load_material(spec)).parameters
                materials[spec] = material
            except ShadeloomError as error:  # Those jobs fail, and the others still run.
                warn(str(error))
        if materials[spec] is not None:
            with blaming(job.name), contextlib.chdir(job.directory):
                with contextlib.redirect_stdout(sys.stderr), script_errors():  # of its kernels
                    read_material_values(materials[spec], arguments.set)
        for path in images_of(job):
            if not os.path.isfile(path):
                warn(f"there is no image at {path}")
