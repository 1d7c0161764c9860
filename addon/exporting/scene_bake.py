"""Baking all that a render shows, for files: at the scene's frame, or at each of a range.

It may run in a background step. Between its turns on the main thread the scene is the user's.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ...bake.job import Progress
from ...bake.maps import Maps
from ...bake.result import BakeResult
from ...edsl.errors import ShadeloomError
from ...files.writing import system_errors
from ...gltf.document import Document
from ...gltf.mesh_maps import add_mesh_maps
from ...gltf.save import save
from ...gltf.shipping.ship import ship
from ...plan.plan import Plan
from ...plan.scene import Scene
from .. import current, tasks
from ..baking.as_shown import Setting, read_as_shown
from ..baking.compute import compute, describe_plan
from ..baking.read import find_objects
from ..baking.request import BakeRequest
from ..journal import Journal, object_mode
from ..light.host import cycles_light
from ..scene import timeline
from ..scene.dicing import dice
from ..scene.variants import variants_enabled
from ..scene.visibility import rendered_objects
from .export import check_path, export_document


@dataclass(frozen=True)
class BakedScene:
    """The bake of one frame."""

    result: BakeResult
    request: BakeRequest
    selected_only: bool
    frame: int | None  # None where the scene is at it

    @property
    def sets(self) -> dict[str, Maps]:
        """The maps, by the name of their object and material."""
        return self.result.folder_sets

    @property
    def notes(self) -> list[str]:
        """What was decided on the user's behalf."""
        return self.result.notes

    @property
    def warnings(self) -> list[Any]:
        """Where the result differs from the source. Saving may add some."""
        return self.result.warnings

    @property
    def new_uvs(self) -> bool:
        return self.result.plan.has_new_uv

    def save(self, path: Path, progress: Progress | None = None) -> list[Path]:
        """Write a .glb, or a .gltf with its files, whole or not at all."""
        check_path(path)
        with system_errors():
            document = tasks.on_main(self._export)()
            if self.request.mesh_maps and not self.request.for_folder:
                self._add_mesh_maps(document, progress)
            shipped = ship(document, self.request.shipping, path, self._weights, progress)
            self.warnings.extend(shipped.warnings)
            self.request.refuse(shipped.warnings)
            if progress:
                progress(1.0, "Writing")  # the last chance to cancel
            written, notes = save(shipped.document, path)
        self.notes.extend([*shipped.notes, *notes])
        return written

    @property
    def _weights(self) -> dict[str, float]:
        own = {each.name: each.weight for each in self.result.plan.scene.instances}
        return own | dict(self.request.weights)

    def _add_mesh_maps(self, document: Document, progress: Progress | None) -> None:
        request, result = self.request, self.result
        with cycles_light(request, result, lambda: _scene_at(self.frame, request)) as light:
            add_mesh_maps(document, result, request.mesh_maps, request.settings, progress, light)
        request.refuse(result.warnings)

    def _export(self) -> Callable[[], Document]:
        with _scene_at(self.frame, self.request):
            return export_document(self.result, self.request, self.selected_only)


class SceneBaker:
    """Every export bakes through one. Each frame keeps the layout of the first."""

    def __init__(
        self,
        request: BakeRequest,
        selected_only: bool,
        held: Journal | None = None,
        warnings: Sequence[str] = (),
    ) -> None:
        """With `held`, the scene stays at each frame until the next, as a simulation needs.

        `warnings` are those of opening the file.
        """
        self._warnings = warnings
        self._request, self._selected_only = replace(request, for_export=True), selected_only
        self._subject = _subject(selected_only)
        self._held, self._has_moved = held, False
        self.first: BakeResult | None = None  # which gathers the notes and warnings of all frames

    def bake(self, frame: int | None, progress: Progress | None = None) -> BakedScene:
        """None is the frame that the scene is at."""
        frame = self._go_to(frame)
        scene, setting = self._read(frame, progress)
        first = self.first.plan if self.first else None
        result = compute(scene, self._request, progress, first, setting)
        self.first = self.first or result
        return BakedScene(result, self._request, self._selected_only, frame)

    def plan(
        self, frame: int | None, progress: Progress | None = None
    ) -> tuple[Plan, dict[str, Any]]:
        """What `bake` would do, and that as a user sees it."""
        frame = self._go_to(frame)
        return describe_plan(self._read(frame, progress)[0], self._request, progress)

    def _check_subject(self) -> None:
        """Raise if the scene or the selection is no longer the one that was to be exported."""
        if _subject(self._selected_only) != self._subject:
            raise ShadeloomError("The objects to export changed during the bake: export again")

    def _go_to(self, frame: int | None) -> int | None:
        if self._held is None or frame is None:
            return frame
        if not self._has_moved:
            timeline.come_back(self._held)
            self._has_moved = True
        timeline.go_to(frame)
        return None

    def _objects(self) -> list[Any]:
        if self.first:
            find_objects(self.first.plan.scene)
        self._check_subject()
        objects = rendered_objects(self._selected_only)
        if self._selected_only and not objects:
            raise ShadeloomError("There is nothing to export: no object is selected and rendered")
        return objects

    def _read(self, frame: int | None, progress: Progress | None) -> tuple[Scene, Setting]:
        scene, setting = read_as_shown(
            self._objects, self._request, lambda: _scene_at(frame, self._request), progress
        )
        scene.warnings[:0] = self._warnings
        if not scene.instances:
            if self._request.material is not None:
                raise ShadeloomError("The scene has no faces to bake on")
            if not self._request.mesh_maps:
                scene.notes.append("No material is procedural, so nothing was baked")
        return scene, setting

    def note(self, text: str) -> None:
        if self.first:
            self.first.notes.append(text)

    def warn(self, warning: object) -> None:
        self._request.refuse([warning])
        if self.first and str(warning) not in map(str, self.first.warnings):
            self.first.warnings.append(warning)


def _subject(selected_only: bool) -> tuple[int, set[int]]:
    context = current.context()
    objects = context.view_layer.objects.selected if selected_only else ()
    return context.scene.session_uid, {obj.session_uid for obj in objects}


@contextmanager
def _scene_at(frame: int | None, request: BakeRequest) -> Iterator[None]:
    """At a frame or at the present one. Afterwards the scene is as it was."""
    with object_mode(), variants_enabled(), Journal() as journal:
        if frame is not None:
            timeline.come_back(journal)
            timeline.go_to(frame)
        if request.is_for_gltf and request.material is None:
            dice(journal)
        yield


@contextmanager
def scene_baker(
    request: BakeRequest, selected_only: bool = False, warnings: Sequence[str] = ()
) -> Iterator[SceneBaker]:
    """For a caller that keeps the main thread. Afterwards the mode and the frame are as before."""
    with object_mode(), Journal() as journal:
        yield SceneBaker(request, selected_only, journal, warnings)
