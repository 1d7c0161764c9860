"""A run from start to end, of a kernel that a caller names or of the sidebar's."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any

from ...edsl.errors import ShadeloomError
from ...files.writing import system_errors
from .. import actions, current, tasks
from ..scripting import assigned, controls, sources
from .apply import apply
from .compute import compute
from .job import KernelRun, Outcome
from .ports import format_bindings
from .read import Controls, Reading, read
from .request import make_request
from .simulation import Simulation

_FRAMES_AT_ONCE = 8  # whose inputs are in memory together


def kernel_steps(
    objects: Sequence[Any], options: Any, kernel: str = "", values: str = ""
) -> tasks.Steps[Outcome]:
    """`options` has the operator's properties. Without `kernel`, the sidebar's runs."""
    if values.strip("; ") and not kernel:
        raise ShadeloomError("`values` are for a preset or a script: name one in `kernel`")
    request = make_request(sources.kernel(kernel), values, options) if kernel else _chosen(options)
    request = replace(request, backend=actions.backend_of(options))
    controls_now = None if kernel else partial(_control_values, request.kernel)
    if request.simulates:
        outcome = yield from _simulate(objects, request, controls_now)
    else:
        job = read(objects, request, controls_now)
        outcome = yield lambda progress: compute(job, progress)
    apply(outcome)
    return outcome


def _simulate(
    objects: Sequence[Any], request: KernelRun, controls_now: Controls | None
) -> tasks.Steps[Outcome]:
    """Reads a few frames, runs them, and so on. With a step, the frames between are run too."""
    kept = request.frames[-1:] if request.keeps_only_last else request.frames
    frames, floats = range(request.frames[0], kept[-1] + 1), set[str]()
    reading = Reading(objects, request, controls_now)
    job = reading.job
    if request.keeps_only_last:
        job = replace(job, request=replace(request, frames=range(0)))
    done, simulation = 0, Simulation(job, len(frames), floats)
    while done < len(frames):
        with (
            system_errors(),
            closing(reading.frames(frames[done : done + _FRAMES_AT_ONCE])) as some,
        ):
            batch = [
                (frame or 0, found, frame in kept) for frame, found in tasks.for_a_moment(some)
            ]
        done += len(batch)
        if not (yield partial(simulation.advance, batch)):
            done, simulation = 0, Simulation(job, len(frames), floats)
    outcome = simulation.results.finish()
    outcome.notes += reading.notes
    return outcome


def _control_values(kernel: Any) -> dict[str, Any]:
    return controls.numbers(current.context().scene.shadeloom.kernel, kernel)


def _chosen(options: Any) -> KernelRun:
    source = current.context().scene.shadeloom.kernel
    if source.kind == "PRESET" and not source.preset_name:
        raise ShadeloomError("Name a kernel: a preset, or script.py[:name]")
    assigned.refresh(source)
    kernel = assigned.load(source)
    request = make_request(kernel, format_bindings(controls.picked(source)), options)
    return replace(request, values=controls.numbers(source, kernel))
