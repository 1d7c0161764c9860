"""A whole run, from the operator's arguments to a changed scene."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import partial
from typing import Any

import bpy

from ...edsl.errors import ShadeloomError
from ...edsl.material import Material
from ...loading.values import parse_assignments
from .. import sources
from ..tasks import Steps
from .apply import apply
from .compute import compute
from .job import Outcome, Request
from .ports import split_values
from .read import read

MAX_FRAMES = 10_000


def load_kernel(spec: str) -> Any:
    """The kernel, graph or bundle that the caller has named."""
    if not spec:
        raise ShadeloomError("Name a kernel: a preset, or script.py[:name]")
    if isinstance(found := sources.load(spec), Material):
        raise ShadeloomError(f"'{spec}' is a material, and a @kernel is needed here")
    return found


def make_request(kernel: Any, values: str, options: Any) -> Request:
    """`kernel` comes from `sources`. `options` has the rest of the operator's properties."""
    bindings, assignments = split_values(kernel, values)
    frames = _frames(options.frames)
    if options.directory.startswith("//") and not bpy.data.filepath:
        raise ShadeloomError(f"Save the .blend file first: {options.directory} lies beside it")
    return Request(
        kernel=kernel,
        values=parse_assignments(kernel.parameters, assignments),
        bindings=bindings,
        domain=options.domain,
        size=(options.width, options.height),
        frames=frames,
        directory=sources.absolute(options.directory) if options.directory else None,
        backend=options.backend,
    )


def steps(objects: Sequence[Any], request: Request) -> Steps[Outcome]:
    """The run, for `tasks.finish` to do now or for a `tasks.Task` to do in the background."""
    outcome: Outcome = yield partial(compute, read(objects, request))
    apply(outcome)
    return outcome


def _frames(text: str) -> range:
    if not text.strip():
        return range(0)
    found = re.fullmatch(r"(-?[0-9]{1,6})-(-?[0-9]{1,6})(?::([1-9][0-9]{0,5}))?", text.strip())
    frames = range(int(found[1]), int(found[2]) + 1, int(found[3] or 1)) if found else range(0)
    if not 0 < len(frames) <= MAX_FRAMES:
        raise ShadeloomError(f"Frames are written as 1-24 or 1-24:2, and are {MAX_FRAMES} at most")
    return frames
