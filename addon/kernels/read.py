"""The first step of a run: from the scene to plain data. It changes nothing."""

from __future__ import annotations

from collections.abc import Callable, Generator, Mapping, Sequence
from typing import Any

import bpy

from ...edsl.errors import ShadeloomError
from ...files.writing import system_errors
from .. import current
from ..journal import Journal, object_mode
from ..scene import timeline
from . import other_objects
from .job import Job, KernelRun, Task
from .ports import CROWDS, holds_field, ports_of
from .subjects import choose_subjects, other_names, uses_own_mesh
from .task_reader import TaskReader, from_scene

Controls = Callable[[], Mapping[str, Any]]  # gives the parameters' values at the current frame


@system_errors()
def read(objects: Sequence[Any], request: KernelRun, controls: Controls | None = None) -> Job:
    """All that running the kernel on these objects needs."""
    reading = Reading(objects, request, controls)
    for _, tasks in reading.frames(request.frames or [None]):
        reading.job.tasks += tasks
    return reading.job


class Reading:
    """Reads frames when it is asked to. In between, it uses none of Blender's data."""

    def __init__(
        self, objects: Sequence[Any], request: KernelRun, controls: Controls | None = None
    ) -> None:
        self._request, self._controls = request, controls
        for slot in filter(holds_field, request.kernel.slots):
            raise ShadeloomError(
                f"{slot.name} of {request.kernel.name} is a field, which a scene cannot hold: use "
                "the kernel for a mask (Add Mask > Kernel), or keep the field inside a graph"
            )
        self._ports = ports = ports_of(request.kernel, request.bindings)
        if not any(port.writes for port in ports):
            raise ShadeloomError(f"{request.kernel.name} has no Output and no OutputImage")
        self.job, edited = Job(request), [obj for obj in objects if obj.mode == "EDIT"]
        takes_matrix = "matrix_world" in from_scene(request)
        arrays = [port for port in ports if port.kind == "array"]
        in_world = any("world_" in p.name and other_objects.is_geometry(p) for p in arrays)
        has_crowd = any(port.domain in CROWDS for port in arrays)
        is_placed = bool(self._others()) or takes_matrix or in_world or has_crowd
        # The scene goes to each frame only if that matters, since it can take long.
        self._moves = is_placed or bool(controls and current.context().scene.animation_data)
        self._last_frame: int | None = None
        with object_mode():
            subjects: list[Any] = [None]
            if uses_own_mesh(ports) or takes_matrix:
                subjects = choose_subjects(
                    edited or objects, ports, request.domain, self.job.notes, is_placed=is_placed
                )
            self._readers = [TaskReader(request, ports, x, editing=x in edited) for x in subjects]

    @property
    def notes(self) -> list[str]:
        """About the frames so far."""
        return list(dict.fromkeys(note for reader in self._readers for note in reader.notes))

    def frames(self, frames: Sequence[int | None]) -> Generator[tuple[int | None, list[Task]]]:
        """Each object's task at each. Afterwards, or once it is closed, the scene is as it was."""
        with object_mode(), Journal() as journal:
            for reader in self._readers:
                reader.find_object()
            for obj in self._others():
                other_objects.keep_evaluated(obj, journal)
            if self._moves and frames[0] is not None:
                timeline.come_back(journal)
                if self._last_frame is not None and timeline.has_simulation():
                    timeline.go_to(self._last_frame)  # Blender's own go on from the frame before.
            for frame in frames:
                if self._moves and frame is not None:
                    timeline.go_to(frame)
                values = self._controls() if self._controls else self._request.values
                self._last_frame = frame
                yield frame, [reader.task(frame, values) for reader in self._readers]

    def _others(self) -> list[Any]:
        return [
            other_objects.named(bpy.data.objects, name, "object", label)
            for name, label in other_names(self._ports).items()
        ]
