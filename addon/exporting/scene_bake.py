"""Baking all that a render shows, for files: at the scene's frame, or at each of a range.

It may run in a background step. Between its turns on the main thread the scene is the user's.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ...bake.job import Progress
from ...bake.maps import Maps
from ...edsl.errors import ShadeloomError
from .. import current, tasks
from ..baking import switch
from ..baking.apply import find_objects
from ..baking.compute import compute
from ..baking.gather import gather
from ..baking.plan import Plan, Request, Result, refuse_warnings
from ..journal import Journal, object_mode
from ..scene import evaluate, timeline
from ..scene.visibility import rendered_objects
from .export import check_path, write_gltf


@dataclass(frozen=True)
class BakedScene:
    """The bake of one frame."""

    result: Result
    selected_only: bool
    frame: int | None  # None where the scene is at it

    @property
    def sets(self) -> dict[str, Maps]:
        """The maps, by the name of their object and material."""
        return {} if self.result.colors else self.result.sets

    @property
    def notes(self) -> list[str]:
        """What was decided on the user's behalf."""
        return self.result.plan.notes

    @property
    def warnings(self) -> list[Any]:
        """Where the result differs from the source. Saving may add some."""
        return self.result.warnings

    @property
    def new_uvs(self) -> bool:
        """Whether any maps lie on UVs that their meshes did not come with."""
        return any(map(self.result.has_new_uv, self.result.plan.surfaces))

    def save(self, path: Path) -> list[Path]:
        """Write a .glb, or a .gltf with its files."""
        check_path(path)
        return tasks.on_main(lambda: self._save(path))

    def _save(self, path: Path) -> list[Path]:
        with _scene_at(self.frame, self.result.plan.request, self.selected_only):
            return write_gltf(self.result, path, self.selected_only)


class SceneBaker:
    """A source for `bake.sequence.write_maps`. Every frame keeps the layout of the first."""

    def __init__(self, request: Request, selected_only: bool, held: Journal | None = None) -> None:
        """With `held`, the scene stays at each frame until the next, as a simulation needs."""
        self._request, self._selected_only = replace(request, for_export=True), selected_only
        self._subject = _subject(selected_only)
        self._held, self._has_moved = held, False
        self.first: Result | None = None  # which gathers the notes and warnings of all frames

    def bake(self, frame: int | None, progress: Progress | None = None) -> BakedScene:
        """None is the frame that the scene is at."""
        if self._held is not None and frame is not None:
            if not self._has_moved:
                timeline.come_back(self._held)
                self._has_moved = True
            timeline.go_to(frame)
            frame = None
        result = compute(tasks.on_main(lambda: self._gather(frame)), progress)
        self.first = self.first or result
        return BakedScene(result, self._selected_only, frame)

    def _gather(self, frame: int | None) -> Plan:
        if self.first:
            find_objects(self.first)
        if _subject(self._selected_only) != self._subject:
            raise ShadeloomError("The objects to export changed during the bake: export again")
        with _scene_at(frame, self._request, self._selected_only) as objects:
            if self._selected_only and not objects:
                raise ShadeloomError(
                    "There is nothing to export: no object is selected and rendered"
                )
            plan = gather(objects, self._request, self.first)
        if not plan.targets:
            if self._request.material is not None:
                raise ShadeloomError("The scene has no faces to bake on")
            plan.notes.append("No material is procedural, so nothing was baked")
        return plan

    def note(self, text: str) -> None:
        if self.first:
            self.first.plan.notes.append(text)

    def warn(self, warning: object) -> None:
        refuse_warnings(self._request, [warning])
        if self.first and str(warning) not in map(str, self.first.warnings):
            self.first.warnings.append(warning)


def _subject(selected_only: bool) -> tuple[int, set[int]]:
    context = current.context()
    objects = context.view_layer.objects.selected if selected_only else ()
    return context.scene.session_uid, {obj.session_uid for obj in objects}


@contextmanager
def _scene_at(frame: int | None, request: Request, selected_only: bool) -> Iterator[list[Any]]:
    """The objects to bake, at a frame or at the present one. Afterwards the scene is as it was."""
    with object_mode(), Journal() as journal:
        if frame is not None:
            timeline.come_back(journal)
            timeline.go_to(frame)
        objects = rendered_objects(selected_only)
        for obj in evaluate.with_instanced(objects) if request.for_folder else ():
            switch.show(obj, False, journal)
        yield objects


@contextmanager
def scene_baker(request: Request, selected_only: bool = False) -> Iterator[SceneBaker]:
    """For a caller that keeps the main thread. Afterwards the mode and the frame are as before."""
    with object_mode(), Journal() as journal:
        yield SceneBaker(request, selected_only, journal)
