"""Baking a .blend file, for the command."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bpy

from ..bake.job import Progress, Settings
from ..bake.maps import Maps
from ..edsl.errors import ShadeloomError
from ..edsl.material import Material
from .compute import compute
from .export import check_path, rendered_objects, write_gltf
from .gather import gather
from .journal import object_mode
from .plan import Request, Result


@dataclass(frozen=True)
class BakedBlend:
    """The bake of the file that is open in bpy. Save it before opening another."""

    result: Result

    @property
    def sets(self) -> dict[str, Maps]:
        """The maps, by the name of their object and material."""
        return self.result.sets

    @property
    def notes(self) -> list[str]:
        """What was decided on the user's behalf."""
        return self.result.plan.notes

    @property
    def warnings(self) -> list[Any]:
        """Where the result differs from the source. Saving may add some."""
        return self.result.warnings

    def save(self, path: Path | str) -> list[Path]:
        """Write a .glb, or a .gltf with its files."""
        check_path(Path(path))
        with object_mode():
            return write_gltf(self.result, Path(path))


def open_blend(path: Path | str) -> None:
    """Make this the open file, without running any script in it."""
    if not Path(path).is_file():
        raise ShadeloomError(f"there is no file at {path}")
    try:
        bpy.ops.wm.open_mainfile(filepath=str(Path(path).resolve()), use_scripts=False)
    except RuntimeError as error:
        cause = str(error).strip().removeprefix("Error: ")
        raise ShadeloomError(f"Blender {bpy.app.version_string} cannot open it. {cause}") from error


def bake_blend(
    path: Path | str,
    material: Material | None = None,
    values: Mapping[str, Any] | None = None,
    settings: Settings | None = None,
    progress: Progress | None = None,
    atlas: bool = False,
    strict: bool = False,
    density: float = 0.0,
) -> BakedBlend:
    """Bake `material`, or else their own node materials, onto the objects that a render shows."""
    settings = settings or Settings()
    request = Request(material, values or {}, settings, atlas, strict, density, for_export=True)
    if progress:
        progress(0.0, "Reading the file")
    open_blend(path)
    with object_mode():
        plan = gather(rendered_objects(), request)
    if not plan.targets:
        if material is not None:
            raise ShadeloomError(f"{Path(path).name} has no faces to bake on")
        plan.notes.append("No material is procedural, so nothing was baked")
    return BakedBlend(compute(plan, progress))
