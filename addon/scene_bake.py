"""Baking all that a render shows, for files: at the scene's frame, or at each of a range."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..bake.job import Progress
from ..bake.maps import Maps
from ..edsl.errors import ShadeloomError
from . import evaluate, switch, timeline
from .compute import compute
from .export import check_path, write_gltf
from .gather import gather
from .journal import Journal, object_mode
from .plan import Request, Result, refuse_warnings
from .visibility import rendered_objects


@dataclass(frozen=True)
class BakedScene:
    """The bake of one frame. Save it before the scene goes to another."""

    result: Result
    selected_only: bool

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
        return write_gltf(self.result, path, self.selected_only)


class SceneBaker:
    """A source for `bake.sequence.write_maps`. Every frame keeps the layout of the first."""

    def __init__(self, request: Request, selected_only: bool, journal: Journal) -> None:
        self._request, self._journal = replace(request, for_export=True), journal
        self._selected_only = selected_only
        self._has_moved = False
        self.first: Result | None = None  # which gathers the notes and warnings of all frames

    def bake(self, frame: int | None, progress: Progress | None = None) -> BakedScene:
        """None is the frame that the scene is at."""
        if frame is not None:
            if not self._has_moved:
                timeline.come_back(self._journal)
                self._has_moved = True
            timeline.go_to(frame)
        objects = rendered_objects(self._selected_only)
        if self._selected_only and not objects:
            raise ShadeloomError("There is nothing to export: no object is selected and rendered")
        for obj in evaluate.with_instanced(objects) if self._request.for_folder else ():
            switch.show(obj, False, self._journal)
        plan = gather(objects, self._request, self.first)
        if not plan.targets:
            if self._request.material is not None:
                raise ShadeloomError("The scene has no faces to bake on")
            plan.notes.append("No material is procedural, so nothing was baked")
        result = compute(plan, progress)
        self.first = self.first or result
        return BakedScene(result, self._selected_only)

    def note(self, text: str) -> None:
        if self.first:
            self.first.plan.notes.append(text)

    def warn(self, warning: object) -> None:
        refuse_warnings(self._request, [warning])
        if self.first and str(warning) not in map(str, self.first.warnings):
            self.first.warnings.append(warning)


@contextmanager
def scene_baker(request: Request, selected_only: bool = False) -> Iterator[SceneBaker]:
    """Afterwards the scene is in the mode and at the frame that it was."""
    with object_mode(), Journal() as journal:
        yield SceneBaker(request, selected_only, journal)
