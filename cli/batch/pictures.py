"""The pictures of the contact sheet."""

from __future__ import annotations

import re
from collections.abc import Iterable

from ...files.writing import write_file
from .bake_options import bake_parser
from .folder import Job

_SIZE, _SAMPLES = 256, 4
_BASE_COLOR = re.compile(r"_(base_color|BC)[\d_-]*\.(png|jpg|webp)$")


def can_draw(job: Job) -> bool:
    """Whether the output is a model. A folder of maps is shown by its base colour."""
    return not job.name.endswith("/")


def draw(job: Job) -> None:
    """Render the job's output, as a viewer would read it."""
    from ... import preview

    backend = bake_parser().parse_args(job.command_line).backend or "wgpu"
    scene = preview.read_model(job.folder / job.name)
    write_file(job.picture, preview.render(scene, _SIZE, samples=_SAMPLES, backend=backend).png())


def picture_of(job: Job, files: Iterable[str]) -> str | None:
    """The path, from the output folder, of an image that shows what the job wrote."""
    if files and can_draw(job) and job.picture.exists():
        return job.picture.relative_to(job.folder).as_posix()
    return None if can_draw(job) else next(filter(_BASE_COLOR.search, files), None)
