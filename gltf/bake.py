"""Baking one material onto a glTF model or a plain shape."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..bake.baker import bake
from ..bake.density import sized_for
from ..bake.dependence import dependence
from ..bake.job import Part, Progress, Settings
from ..bake.sequence import share_of
from ..edsl.errors import ShadeloomError
from ..edsl.material import Material
from .layout import Layout, Needs, TextureSet, lay_out, open_model
from .model import BakedModel
from .scene import naming

__all__ = ["BakedModel", "Model", "bake_model"]

MAX_TEXELS = 1 << 30  # over all sets, whose three plain maps then take 12 GB


class Model:
    """A .glb, a .gltf, or the string "plane", "cube" or "sphere", read once for many bakes.

    Each mesh gets its own set of maps. With `atlas`, all share one. A `density` in texels for each
    scene unit chooses their size. `high_poly` names the nodes or meshes whose surface others take.
    """

    def __init__(
        self,
        source: Path | str,
        *,
        atlas: bool = False,
        density: float = 0.0,
        high_poly: Sequence[str] = (),
        reach: float = 0.0,
    ) -> None:
        self._path, self._density = Path(source), density
        self._needs = Needs(atlas=atlas, high_poly=tuple(high_poly), reach=reach)
        self._latest: tuple[Needs, Layout] | None = None
        with naming(self._path):
            self._document = open_model(source)

    def bake(
        self,
        material: Material,
        values: Mapping[str, Any] | None = None,
        settings: Settings | None = None,
        progress: Progress | None = None,
    ) -> BakedModel:
        """Bake onto every surface. UVs and tangents are those of the last bake, if they suit."""
        values, settings = values or {}, settings or Settings()
        share_of(progress, 0, 1)(0.0, "Reading the model")
        layout = self._layout(material, values, size=min(settings.width, settings.height))
        parts = {name: self._parts(layout, x, material, values) for name, x in layout.sets.items()}
        with naming(self._path):
            sized = {name: sized_for(each, settings, self._density) for name, each in parts.items()}
            if sum(each.width * each.height for each in sized.values()) > MAX_TEXELS:
                raise ShadeloomError(
                    f"it needs {len(parts)} sets of maps, too many at this size: use one atlas"
                )
        sets = {
            name: bake(parts[name], sized[name], share_of(progress, k / len(parts), 1 / len(parts)))
            for k, name in enumerate(parts)
        }
        return BakedModel(layout, sets, material.name)

    def _layout(self, material: Material, values: Mapping[str, Any], **more: Any) -> Layout:
        reads = dependence([(material, values)])
        needs = replace(self._needs, attributes=material.attributes(values), reads=reads, **more)
        latest = self._latest
        if latest is None or latest[0] != needs:
            with naming(self._path):
                self._latest = latest = needs, lay_out(self._document.copy(), needs)
        with naming(self._path):
            if not latest[1].sets:
                raise ShadeloomError("it has no triangles to bake on")
        return latest[1]

    def _parts(
        self, layout: Layout, members: TextureSet, material: Material, values: Mapping[str, Any]
    ) -> list[Part]:
        def part(mesh: Any, matrix: Any, **more: Any) -> Part:
            return Part(mesh, material, values, matrix, occluders=layout.occluders, **more)

        return [
            part(
                member.mesh,
                member.matrix,
                whole=member.whole,
                high=[part(*high) for high in member.high],
                reach=self._needs.reach,
            )
            for member in members.members
        ]


def bake_model(
    source: Path | str,
    material: Material,
    values: Mapping[str, Any] | None = None,
    settings: Settings | None = None,
    progress: Progress | None = None,
    atlas: bool = False,
) -> BakedModel:
    """Read a `Model`, and bake it once."""
    return Model(source, atlas=atlas).bake(material, values, settings, progress)
