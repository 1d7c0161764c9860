"""A run from start to end, of a kernel that a caller names or of the sidebar's."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ...edsl.errors import ShadeloomError
from .. import actions, current, tasks
from ..scripting import assigned, controls, sources
from .apply import apply
from .compute import compute
from .job import KernelRun, Outcome
from .ports import format_bindings
from .read import read
from .request import make_request


def kernel_steps(
    objects: Sequence[Any], options: Any, kernel: str = "", values: str = ""
) -> tasks.Steps[Outcome]:
    """`options` has the operator's properties. Without `kernel`, the sidebar's runs."""
    if values.strip("; ") and not kernel:
        raise ShadeloomError("`values` are for a preset or a script: name one in `kernel`")
    request = make_request(sources.kernel(kernel), values, options) if kernel else _chosen(options)
    job = read(objects, replace(request, backend=actions.backend_of(options)))
    outcome: Outcome = yield lambda progress: compute(job, progress)
    apply(outcome)
    return outcome


def _chosen(options: Any) -> KernelRun:
    source = current.context().scene.shadeloom.kernel
    if source.kind == "PRESET" and not source.preset_name:
        raise ShadeloomError("Name a kernel: a preset, or script.py[:name]")
    assigned.refresh(source)
    kernel = assigned.load(source)
    request = make_request(kernel, format_bindings(controls.picked(source)), options)
    return replace(request, values=controls.numbers(source, kernel))
