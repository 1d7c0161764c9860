"""Baking one material onto a glTF model or a plain shape."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..bake.baker import bake
from ..bake.job import Part, Progress, Settings
from ..edsl.errors import ShadeloomError
from ..edsl.material import Material
from .layout import lay_out, open_model
from .model import BakedModel
from .scene import naming

__all__ = ["BakedModel", "bake_model"]

MAX_TEXELS = 1 << 30  # over all sets, whose three plain maps then take 12 GB


def bake_model(
    source: Path | str,
    material: Material,
    values: Mapping[str, Any] | None = None,
    settings: Settings | None = None,
    progress: Progress | None = None,
    atlas: bool = False,
) -> BakedModel:
    """Bake onto every surface of a .glb, a .gltf, or the string "plane", "cube" or "sphere".

    Each mesh gets its own set of maps. With `atlas`, all share one.
    """
    values, settings = values or {}, settings or Settings()
    attributes = material.attributes(values)
    _share(progress, 0, 1)(0.0, "Reading the model")
    with naming(Path(source)):
        layout = lay_out(
            open_model(source), min(settings.width, settings.height), attributes, atlas
        )
        count = len(layout.sets)
        if not count:
            raise ShadeloomError("it has no triangles to bake on")
        if count * settings.width * settings.height > MAX_TEXELS:
            raise ShadeloomError(
                f"it needs {count} sets of maps, too many at this size: use one atlas"
            )
    sets = {}
    for number, (name, members) in enumerate(layout.sets.items()):
        parts = [
            Part(mesh, material, values, matrix)
            for mesh, matrix in zip(members.meshes, members.matrices, strict=True)
        ]
        sets[name] = bake(parts, settings, _share(progress, number, count))
    return BakedModel(layout, sets, material.name)


def _share(progress: Progress | None, number: int, count: int) -> Progress:
    """The progress of one of several equal steps."""

    def report(done: float, doing: str) -> None:
        if progress:
            progress((number + done) / count, doing)

    return report
