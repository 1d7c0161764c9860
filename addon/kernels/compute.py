"""The second step of a run: the kernel's calls, and their results in the form that is stored.

It needs no Blender. It may run on any thread, and `progress` stops it by raising Cancelled.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from ...bake.job import Progress
from ...bake.masks.bvh import build_bvh
from ...edsl.errors import ShadeloomError
from ...files.writing import system_errors
from ...geometry.transforms import transform_points
from ...loading.failures import script_errors
from ...runtime.device import get_device
from . import pixels
from .domains import Array
from .elements import resized, to_rows
from .job import ImageChange, Job, MeshChange, MeshOutput, Outcome, Task, Triangles
from .ports import Port
from .spool import Spool


@system_errors()
def compute(job: Job, progress: Progress | None = None) -> Outcome:
    """Run every task."""
    floats: set[str] = set()
    while (outcome := _attempt(job, floats, progress or (lambda _share, _stage: None))) is None:
        pass
    return outcome


class Collector:
    """Turns the results of tasks into an Outcome. `floats` names the images that are EXRs."""

    def __init__(self, job: Job, floats: set[str]) -> None:
        self._outcome, self._floats, self._spool = Outcome(job, list(job.notes)), floats, Spool()

    def add(self, task: Task, results: dict[str, Array]) -> bool:
        """False if a late frame needs floats. A sequence has one format, so all are made again."""
        outcome, floats = self._outcome, self._floats
        for output in task.mesh_outputs:
            assert task.subject is not None
            rows = self._spool.keep_rows(_stored_rows(task, output, results, outcome.warnings))
            outcome.meshes.append(MeshChange(task.subject, output.destination, task.frame, rows))
        for image in task.image_outputs:
            name, found = image.port.name, _rows(image.port, results, task)
            if name not in floats and pixels.needs_floats(found):
                floats.add(name)
                if name in outcome.images:
                    return False
            suffix, bits = (".exr", 32) if name in floats else (".png", image.bits)
            change = outcome.images.setdefault(name, ImageChange(name, image.is_color, suffix))
            shape = results[image.port.argument].shape[:2]
            data = pixels.encode(found, shape, is_color=image.is_color, bits=bits)
            change.files[task.frame] = self._spool.keep(data)
        return True

    def finish(self) -> Outcome:
        """Once all have been added."""
        outcome = self._outcome
        outcome.notes += [
            f"'{name}' leaves the range 0 to 1, so it is an EXR" for name in sorted(self._floats)
        ]
        outcome.warnings = list(dict.fromkeys(outcome.warnings))
        outcome.adapter = str(get_device(outcome.job.request.backend).info)
        return outcome


def stage_of(job: Job, task: Task, frame: int | None) -> str:
    """What the progress bar says."""
    name = task.subject.name if task.subject else job.request.kernel.name
    return name if frame is None else f"{name}, frame {frame}"


def built(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """With a Bvh for each Triangles."""
    return {
        name: build_bvh(value.positions, value.corners) if isinstance(value, Triangles) else value
        for name, value in arguments.items()
    }


def _attempt(job: Job, floats: set[str], progress: Progress) -> Outcome | None:
    collector, device = Collector(job, floats), get_device(job.request.backend)

    def report(number: int, stage: str) -> None:
        share = device.progress[0]  # of a graph; it stays at 1 when none is running
        progress((number + share % 1) / len(job.tasks), stage)

    for number, task in enumerate(job.tasks):
        stage = stage_of(job, task, task.frame)
        progress(number / len(job.tasks), stage)
        with device.watching(partial(report, number, stage)):
            results = _run(job, task)
        if not collector.add(task, results):
            return None
    return collector.finish()


def _run(job: Job, task: Task) -> dict[str, Array]:
    arguments = built(task.arguments)
    with script_errors():
        results = job.request.kernel.run(grid=task.grid, backend=job.request.backend, **arguments)
    outputs: list[Any] = [*task.mesh_outputs, *task.image_outputs]
    written = {output.port.argument for output in outputs}
    names = [name for name in _argument_order(job) if name in written]
    return dict(zip(names, results if len(names) > 1 else [results], strict=True))


def _argument_order(job: Job) -> list[str]:
    return [slot.name for slot in job.request.kernel.slots]


def _rows(port: Port, results: dict[str, Array], task: Task) -> Array:
    elements = results[port.argument]
    rows = to_rows(elements[port.field] if port.field else elements, port.layout)
    if bad := int((~np.isfinite(rows)).any(axis=1).sum()):
        when = "" if task.frame is None else f" at frame {task.frame}"
        raise ShadeloomError(
            f"{port.label} is NaN or infinite in {bad} of {len(rows)} elements{when}, "
            "so nothing was changed"
        )
    return rows


def _stored_rows(
    task: Task, output: MeshOutput, results: dict[str, Array], warnings: list[str]
) -> Array:
    assert task.subject is not None
    goal, rows = output.destination, _rows(output.port, results, task)
    if rows.dtype == np.uint32 and rows.max(initial=0) >= 2**31:
        raise ShadeloomError(f"{output.port.label} passes {2**31 - 1}, which no attribute holds")
    if goal.kind == "group" or goal.is_color or goal.data_type == "FLOAT":
        rows = resized(rows.astype(np.float32), 4 if goal.is_color else 1)
    rows = task.subject.topology.carry(rows, output.domain, goal.domain)
    if output.matrix is not None:
        rows = transform_points(rows, output.matrix)
    if goal.kind == "group" or goal.data_type == "BYTE_COLOR":
        if rows.size and pixels.needs_floats(rows):
            warnings.append(f"'{goal.name}' holds only 0 to 1, so other values were clamped")
        rows = rows.clip(0, 1)
    return rows
