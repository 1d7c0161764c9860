"""From the operator's arguments to a KernelRun."""

from __future__ import annotations

import re
from typing import Any

from ...edsl.errors import ShadeloomError
from ...loading.values import parse_assignments
from .. import current
from ..scripting import sources
from .job import KernelRun
from .ports import split_values

MAX_FRAMES = 10_000


def make_request(kernel: Any, values: str, options: Any) -> KernelRun:
    """`kernel` comes from `sources`. `options` has the rest of the operator's properties."""
    bindings, assignments = split_values(kernel, values)
    frames = _frames(options.frames)
    if options.simulate and not frames:
        scene = current.context().scene
        frames = _frames(f"{scene.frame_start}-{scene.frame_end}")
    return KernelRun(
        kernel=kernel,
        values=parse_assignments(kernel.parameters, assignments),
        bindings=bindings,
        domain=options.domain,
        size=(options.width, options.height),
        frames=frames,
        directory=sources.argument_path(options.directory) if options.directory else None,
        backend=options.backend,
        simulates=options.simulate,
        keeps_only_last=options.simulate and options.only_last,
    )


def _frames(text: str) -> range:
    if not text.strip():
        return range(0)
    found = re.fullmatch(r"(-?[0-9]{1,6})-(-?[0-9]{1,6})(?::([1-9][0-9]{0,5}))?", text.strip())
    frames = range(int(found[1]), int(found[2]) + 1, int(found[3] or 1)) if found else range(0)
    if not 0 < len(frames) <= MAX_FRAMES:
        raise ShadeloomError(f"Frames are written as 1-24 or 1-24:2, and are {MAX_FRAMES} at most")
    return frames
