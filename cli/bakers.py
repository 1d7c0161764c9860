"""The command's two kinds of input, behind one face."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol

from ..bake.job import Progress, Settings
from ..bake.sequence import Baked
from ..edsl.calls.material import Material
from ..files.inputs import Inputs
from ..files.ownership import Origin
from ..plan.plan import Plan
from .bake_command import BakeCommand

_GLTF_FRAMES_A_SECOND = 24  # glTF has no frames, and this is Blender's default
_SHARED_OPTIONS = (
    *("atlas", "density", "auto_size", "weights"),
    *("high_poly", "reach", "cage", "mesh_maps", "shipping"),
)


class Baker(Protocol):
    """A frame of None is the one that the input is at."""

    def bake(self, frame: int | None, progress: Progress) -> Baked: ...
    def plan(self, frame: int | None, progress: Progress) -> tuple[Plan, dict[str, Any]]: ...


@contextmanager
def open_blend(
    command: BakeCommand, material: Material | None, values: Mapping[str, Any], progress: Progress
) -> Iterator[tuple[Baker, Origin]]:
    progress(0.0, "Starting Blender")
    from ..addon.baking.request import BakeRequest
    from ..addon.exporting.scene_bake import scene_baker
    from ..addon.scene.origin import scene_origin
    from ..addon.scripting.stored_sources import open_with_sources

    progress(0.0, "Reading the file")
    request = BakeRequest(
        material,
        values,
        command.settings,
        strict=command.strict,
        for_folder=command.form is not None,
        vertex_channel="base_color" if command.vertex_colors else "",
        custom_properties=command.custom_properties,
        **{name: getattr(command, name) for name in _SHARED_OPTIONS},
    )
    with open_with_sources(command.source, command.trust_scripts) as warnings:
        with scene_baker(request, warnings=warnings) as baker:
            yield baker, scene_origin()


@contextmanager
def open_gltf(
    command: BakeCommand, material: Material | None, values: Mapping[str, Any], progress: Progress
) -> Iterator[tuple[Baker, Origin]]:
    progress(0.0, "Reading the model")
    baker = _ModelBaker(command, material, values)
    yield baker, Origin(command.source, Inputs(baker.inputs))


class _ModelBaker:
    def __init__(
        self, command: BakeCommand, material: Material | None, values: Mapping[str, Any]
    ) -> None:
        from ..gltf.bake import BakedModel, Model

        options = {name: getattr(command, name) for name in _SHARED_OPTIONS}
        options["for_folder"] = command.form is not None
        self._model = Model(
            command.source, **options, trust_paths=command.trust_paths, strict=command.strict
        )
        self.inputs: list[Path] = self._model.inputs
        self._command, self._shown = command, (material, values)
        self._first: BakedModel | None = None

    def bake(self, frame: int | None, progress: Progress) -> Baked:
        if self._command.vertex_colors:
            return self._model.bake_vertices(*self._shown, self._at(frame), progress)
        baked = self._model.bake(*self._shown, self._at(frame), progress, self._first)
        self._first = self._first or baked
        return baked

    def plan(self, frame: int | None, progress: Progress) -> tuple[Plan, dict[str, Any]]:
        return self._model.plan(
            *self._shown, self._at(frame), progress, self._command.vertex_colors
        )

    def _at(self, frame: int | None) -> Settings:
        frame = frame or 0
        seconds = frame / _GLTF_FRAMES_A_SECOND
        return dataclasses.replace(self._command.settings, frame=frame, time=seconds)
