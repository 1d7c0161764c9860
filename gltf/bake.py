"""Baking one material onto a glTF model or a plain shape."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from ..bake.executor import Executor
from ..bake.job import Progress, Settings, share_of
from ..bake.result import BakeResult
from ..edsl.calls.material import Material
from ..plan.options import MeshMapOptions, PlanOptions
from ..plan.plan import Plan
from .document import Document
from .read import ModelReader, open_model
from .save import save, to_files
from .scene import naming
from .write import Dressed


class BakedModel:
    """The maps by the name of their set, and the model that they belong on."""

    def __init__(self, result: BakeResult, dressed: Dressed, material_name: str) -> None:
        self.result, self._dressed, self._material_name = result, dressed, material_name
        self.sets = result.folder_sets
        self.notes = (*result.notes, *dressed.notes)  # what was changed
        self.warnings = tuple(result.warnings)
        self.new_uvs = result.plan.has_new_uv  # If so, the maps fit the saved model alone.

    def save(self, path: Path | str, progress: Progress | None = None) -> list[Path]:
        """Write a .glb, or a .gltf with its buffer and images, whole or not at all."""
        written, notes = save(self._document, Path(path))
        self.notes = (*self.notes, *notes)
        return written

    def files(self, path: Path | str) -> dict[Path, bytes]:
        """What `save` would write."""
        files = to_files(self._document, Path(path))
        return {file: x if isinstance(x, bytes) else b"".join(x) for file, x in files.items()}

    @cached_property
    def _document(self) -> Document:
        """Made on demand, since encoding the maps is wasted on those who want only `sets`."""
        return self._dressed.with_materials(self.result, self._material_name)


class Model:
    """A .glb, a .gltf, or the string "plane", "cube" or "sphere", read once for many bakes.

    Each mesh gets its own set of maps, of the settings' size. With `atlas`, all share one. A
    `density` in texels for each scene unit chooses their size, and with `auto_size` the planner
    chooses both sets and sizes. `weights` multiply the texels of nodes, by name. `high_poly` names
    the nodes or meshes whose surface others take. With `trust_paths`, its URIs may name files
    outside its folder.
    """

    def __init__(
        self,
        source: Path | str,
        *,
        atlas: bool = False,
        density: float = 0.0,
        auto_size: bool = False,
        weights: Mapping[str, float] | None = None,
        high_poly: Sequence[str] = (),
        reach: float = 0.0,
        cage: Sequence[str] = (),
        mesh_maps: MeshMapOptions | None = None,
        trust_paths: bool = False,
    ) -> None:
        self._cage, self._mesh_maps = cage, mesh_maps or MeshMapOptions()
        self._path, self._has_size = Path(source), not (auto_size or density)
        self._options = PlanOptions(None, density, atlas, weights or {}, for_export=True)
        self._dressed: Dressed | None = None
        with naming(self._path):
            self._reader = ModelReader(open_model(source, trust_paths), high_poly, reach)
        self.inputs = self._reader.document.inputs

    def bake(
        self,
        material: Material,
        values: Mapping[str, Any] | None = None,
        settings: Settings | None = None,
        progress: Progress | None = None,
        first: BakedModel | None = None,
    ) -> BakedModel:
        """Bake onto every surface. `first` is the bake of the first frame of a range."""
        executor, plan = self._plan(material, values, settings, progress, False, first)
        return self._dress(executor.run(plan), material)

    def bake_vertices(
        self,
        material: Material,
        values: Mapping[str, Any] | None = None,
        settings: Settings | None = None,
        progress: Progress | None = None,
    ) -> BakedModel:
        """Bake to COLOR_0, with no maps."""
        executor, plan = self._plan(material, values, settings, progress, True)
        return self._dress(executor.paint(plan), material)

    def plan(
        self,
        material: Material,
        values: Mapping[str, Any] | None = None,
        settings: Settings | None = None,
        progress: Progress | None = None,
        to_vertices: bool = False,
    ) -> tuple[Plan, dict[str, Any]]:
        """What a bake would do, and that as a user sees it."""
        executor, plan = self._plan(material, values, settings, progress, to_vertices)
        return plan, executor.describe(plan)

    def _plan(
        self,
        material: Material,
        values: Mapping[str, Any] | None,
        settings: Settings | None,
        progress: Progress | None,
        to_vertices: bool,
        first: BakedModel | None = None,
    ) -> tuple[Executor, Plan]:
        settings = settings or Settings()
        share_of(progress, 0, 1)(0.0, "Reading the model")
        material.program_for(values or {})  # A mistake in it is not the file's.
        size = (settings.width, settings.height) if self._has_size else None
        with naming(self._path):
            scene = self._reader.scene(material, values or {})
        scene.frame, scene.time = settings.frame, settings.time
        executor = Executor(scene, settings, progress)
        options = replace(self._options, size=size, to_vertices=to_vertices)
        return executor, executor.plan(options, first.result.plan if first else None)

    def _dress(self, result: BakeResult, material: Material) -> BakedModel:
        """UVs and tangents are those of the last bake, if they suit."""
        if self._dressed is None or not self._dressed.fits(result):
            with naming(self._path):
                self._dressed = Dressed(self._reader, result)
        return BakedModel(result, self._dressed, material.name)


def bake_model(
    source: Path | str,
    material: Material,
    values: Mapping[str, Any] | None = None,
    settings: Settings | None = None,
    progress: Progress | None = None,
    atlas: bool = False,
    *,
    trust_paths: bool = False,
) -> BakedModel:
    """Read a `Model`, and bake it once."""
    model = Model(source, atlas=atlas, trust_paths=trust_paths)
    return model.bake(material, values, settings, progress)
