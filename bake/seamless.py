"""Baking a material as a tile, whose maps repeat without a seam."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..edsl.calls.material import Material
from ..edsl.errors import ShadeloomError
from ..edsl.linking.linker import LinkedMaterial
from ..edsl.tiling.material import SIZE, Tiled
from ..edsl.tiling.tile import STRETCH
from ..edsl.tracer.location import Location
from ..naming import listed
from ..plan.options import PlanOptions
from ..plan.plan import Plan
from ..plan.scene import Instance, Scene, SceneMaterial, SceneMesh
from ..runtime.device import get_device
from .executor import Executor
from .job import Progress, Settings, share_of
from .maps import Maps
from .parts import part_of
from .result import BakeResult
from .seams import Seam, SeamCheck
from .shapes import plane
from .tile_size import TILE, TileSize

FACINGS = "up", "front"


@dataclass(frozen=True)
class BakedTile:
    """For `sequence.write_maps`."""

    result: BakeResult
    new_uvs = False

    @property
    def sets(self) -> dict[str, Maps]:
        return self.result.folder_sets

    @property
    def notes(self) -> list[str]:
        return self.result.notes

    @property
    def warnings(self) -> list[Any]:
        return self.result.warnings

    def save(self, path: Path, progress: Progress | None = None) -> list[Path]:
        raise ShadeloomError("a tile is written as a folder of maps")


class SeamlessTile:
    """A material on a plane. Any of the `uv_maps` that it reads is the tile's own.

    Without a `facing`, the plane faces up, unless the material's script sets `TILE_FACING`.
    """

    def __init__(
        self,
        material: Material,
        values: Mapping[str, Any] | None = None,
        size: TileSize | None = None,
        uv_maps: Collection[str] = (),
        facing: str | None = None,
    ) -> None:
        if isinstance(material, LinkedMaterial):
            raise ShadeloomError(
                f"{material.name} is a bundle, whose textures are compiled and cannot be made to"
                " repeat: bake the tile from its script"
            )
        facing = facing or material.signature.python.__globals__.get("TILE_FACING", "up")
        if facing not in FACINGS:
            raise ShadeloomError(f"TILE_FACING must be 'up' or 'front', not {facing!r}")
        self.size = size or TileSize()
        self._values = {**(values or {}), SIZE: (self.size.width, self.size.height)}
        self._tiled = Tiled(material, material.split(self._values)[0], uv_maps, facing == "front")

    def bake(self, settings: Settings, progress: Progress | None = None) -> BakedTile:
        """What does not repeat is among the warnings."""
        executor, plan = self.plan(settings, progress)
        return BakedTile(executor.run(plan))

    def plan(self, settings: Settings, progress: Progress | None = None) -> tuple[Executor, Plan]:
        share_of(progress, 0, 1)(0.0, "Looking for seams")
        device, name = get_device(settings.backend), self._tiled.name
        program, tile = self._tiled.checking_program(device.target)
        instance = self._instance(self._values)
        assert instance.materials[0] is not None
        part = part_of(plane(), plane(), instance.materials[0], instance, ())
        stretch, seams = SeamCheck(device, part, settings, program, tile).run()
        scene = Scene([self._instance(self._values | {STRETCH: stretch})])
        scene.frame, scene.time = settings.frame, settings.time
        scene.notes.append(f"The tile is {self.size.width:g} by {self.size.height:g} m")
        if stretch != (1, 1):
            factors = " by ".join(f"{1 / factor:.0%}" for factor in stretch)
            scene.notes.append(f"The pattern is scaled to {factors}, so that whole cells fit")
        if lacking := [repr(each) for each in tile.lacking if not each.startswith("shadeloom:")]:
            scene.notes.append(f"{name} reads {listed(lacking)}, and a tile has no attributes")
        scene.warnings += [_warning(name, seam) for seam in seams]
        executor = Executor(scene, settings, progress)
        return executor, executor.plan(PlanOptions((settings.width, settings.height)))

    def _instance(self, values: Mapping[str, Any]) -> Instance:
        square, name = plane(), self._tiled.name
        halves = self.size.width / 2, self.size.height / 2, 0
        positions = (square.positions * halves).astype(np.float32)
        generated = np.column_stack([square.bake_uv, np.full(len(positions), 0.5, np.float32)])
        slots = np.zeros(len(square.triangles), np.int32)
        mesh = SceneMesh(
            square.triangles, positions, square.normals, generated, slots, square.bake_uv
        )
        return Instance(TILE, name, mesh, [SceneMaterial(name, self._tiled, values)], [name])


def _warning(material: str, seam: Seam) -> Any:
    """That of a node is a `NodeWarning`, by which the sidebar can select it."""
    if hasattr(seam.subject, "node"):
        return replace(seam.subject, material=material, message=seam.message)
    where = seam.subject if isinstance(seam.subject, Location) else material
    return f"{where}: {seam.message}"
