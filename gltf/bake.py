"""Baking one material onto a glTF model or a plain shape."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from ..bake.executor import Executor
from ..bake.job import Progress, Settings, share_of
from ..bake.mesh_maps.shaders import world_normal
from ..bake.result import BakeResult
from ..edsl.calls.material import Material
from ..edsl.errors import ShadeloomError
from ..plan.options import MeshMapOptions, PlanOptions
from ..plan.plan import Plan
from .document import Document
from .mesh_maps import add_mesh_maps
from .read import ModelReader, open_model
from .save import save, to_files
from .scene import naming
from .shipping.options import Shipping
from .shipping.ship import ship
from .write import Dressed, Finished, as_it_is


class BakedModel:
    """The maps by the name of their set, and the model that they belong on."""

    def __init__(
        self,
        result: BakeResult,
        dressed: Dressed | Finished,
        material_name: str,
        shipping: Shipping | None = None,
        strict: bool = False,
    ) -> None:
        self._shipping, self._strict = shipping or Shipping(), strict
        self.result, self._dressed, self._material_name = result, dressed, material_name
        self.sets = result.folder_sets
        self.notes = (*result.notes, *dressed.notes)  # what was changed
        self.warnings = tuple(result.warnings)
        self.new_uvs = result.plan.has_new_uv  # If so, the maps fit the saved model alone.

    def save(self, path: Path | str, progress: Progress | None = None) -> list[Path]:
        """Write a .glb, or a .gltf with its buffer and images, whole or not at all."""
        written, notes = save(self._shipped(Path(path), progress), Path(path))
        self.notes = (*self.notes, *notes)
        return written

    def files(self, path: Path | str) -> dict[Path, bytes]:
        """What `save` would write."""
        files = to_files(self._shipped(Path(path)), Path(path))
        return {file: x if isinstance(x, bytes) else b"".join(x) for file, x in files.items()}

    def _shipped(self, path: Path, progress: Progress | None = None) -> Document:
        weights = self.result.plan.options.weights
        shipped = ship(self._document, self._shipping, path, weights, progress)
        self.notes = tuple(dict.fromkeys([*self.notes, *shipped.notes]))
        self.warnings += tuple(each for each in shipped.warnings if each not in self.warnings)
        if self._strict and shipped.warnings:
            raise ShadeloomError("nothing was written, because it is strict and there are warnings")
        return shipped.document

    @cached_property
    def _document(self) -> Document:
        """Made on demand, since encoding the maps is wasted on those who want only `sets`."""
        return self._dressed.with_materials(self.result, self._material_name)


class Model:
    """A .glb, a .gltf, or the string "plane", "cube" or "sphere", read once for many bakes.

    Each mesh gets its own set of maps, of the settings' size. With `atlas`, all share one. A
    `density` in texels for each scene unit chooses their size, and with `auto_size` the planner
    chooses both sets and sizes. `weights` multiply the texels of nodes, by name. `high_poly` names
    the nodes or meshes whose surface others take, and `cage` those from which it is looked for.
    `mesh_maps` go into the saved model, or with `for_folder` into each of its sets of maps.
    With `trust_paths`, its URIs may name files outside its folder.
    `shipping` says how it is saved, and with `strict` that may lose no look.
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
        for_folder: bool = False,
        trust_paths: bool = False,
        shipping: Shipping | None = None,
        strict: bool = False,
    ) -> None:
        self._shipping, self._strict = shipping, strict
        self._mesh_maps, self._for_folder = mesh_maps or MeshMapOptions(), for_folder
        if "light" in self._mesh_maps.names:
            raise ShadeloomError("light is baked by Cycles, and so only from a .blend")
        self._path, self._has_size = Path(source), not (auto_size or density)
        self._options = PlanOptions(None, density, atlas, weights or {}, for_export=True)
        self._dressed: Dressed | None = None
        with naming(self._path):
            self._reader = ModelReader(open_model(source, trust_paths), high_poly, reach, cage)
        self.inputs = self._reader.document.inputs

    def bake(
        self,
        material: Material | None,
        values: Mapping[str, Any] | None = None,
        settings: Settings | None = None,
        progress: Progress | None = None,
        first: BakedModel | None = None,
    ) -> BakedModel:
        """Bake onto every surface. `first` is the bake of the first frame of a range.

        With no material, the model's own are baked for a folder, and left as they are for a file.
        """
        settings = replace(settings or Settings(), for_png=not self._for_folder)
        executor, plan = self._plan(material, values, settings, progress, False, first)
        result = executor.run(plan)
        if plan.options.mesh_maps:
            executor.add_mesh_maps(result)
        return self._dress(result, material, settings, progress)

    def bake_vertices(
        self,
        material: Material | None,
        values: Mapping[str, Any] | None = None,
        settings: Settings | None = None,
        progress: Progress | None = None,
    ) -> BakedModel:
        """Bake to COLOR_0, with no maps."""
        executor, plan = self._plan(material, values, settings, progress, True)
        return self._dress(executor.paint(plan), material, settings, progress)

    def plan(
        self,
        material: Material | None,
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
        material: Material | None,
        values: Mapping[str, Any] | None,
        settings: Settings | None,
        progress: Progress | None,
        to_vertices: bool,
        first: BakedModel | None = None,
    ) -> tuple[Executor, Plan]:
        settings = settings or Settings()
        share_of(progress, 0, 1)(0.0, "Reading the model")
        if material:
            material.program_for(values or {})  # A mistake in it is not the file's.
        size = (settings.width, settings.height) if self._has_size else None
        own = self._mesh_maps if self._for_folder else MeshMapOptions()
        with naming(self._path):
            if material or self._for_folder:
                scene = self._reader.scene(material, values or {}, "ao" in own.names)
            else:  # Only its shapes are of use.
                scene = self._reader.scene(world_normal, {})
        scene.frame, scene.time = settings.frame, settings.time
        executor = Executor(scene, settings, progress)
        options = replace(self._options, size=size, to_vertices=to_vertices, mesh_maps=own)
        if not (material or self._for_folder):
            return executor, Plan(scene, options, {}, notes=scene.notes)
        return executor, executor.plan(options, first.result.plan if first else None)

    def _dress(
        self,
        result: BakeResult,
        material: Material | None,
        settings: Settings | None,
        progress: Progress | None,
    ) -> BakedModel:
        """UVs and tangents are those of the last bake, if they suit."""
        name = material.name if material else self._path.stem
        dressed: Dressed | Finished
        with naming(self._path):
            if not result.plan.sets:
                dressed = as_it_is(self._reader)
            else:
                if self._dressed is None or not self._dressed.fits(result):
                    self._dressed = Dressed(self._reader, result)
                dressed = self._dressed
            if self._mesh_maps and not self._for_folder:
                dressed = Finished(dressed.with_materials(result, name), dressed.notes)
                settings = settings or Settings()
                add_mesh_maps(dressed.document, result, self._mesh_maps, settings, progress)
        return BakedModel(result, dressed, name, self._shipping, self._strict)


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
