"""Baking one material onto a glTF model or a plain shape."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any
from weakref import WeakSet

from ..bake.baker import bake
from ..bake.density import sized_for
from ..bake.dependence import dependence
from ..bake.job import Part, Progress, Settings
from ..bake.memory_check import require_room
from ..bake.sequence import share_of
from ..bake.stretch import is_directed, stretched
from ..bake.vertex_colors import for_gltf
from ..bake.vertices import bake_vertices
from ..edsl.calls.material import Material
from ..edsl.errors import ShadeloomError
from .layout import Layout, Needs, TextureSet, lay_out, open_model, write_colors
from .model import BakedModel
from .scene import naming

__all__ = ["BakedModel", "Model", "bake_model"]


class Model:
    """A .glb, a .gltf, or the string "plane", "cube" or "sphere", read once for many bakes.

    Each mesh gets its own set of maps. With `atlas`, all share one. A `density` in texels for each
    scene unit chooses their size. `high_poly` names the nodes or meshes whose surface others take.
    With `trust_paths`, its URIs may name files outside its folder.
    """

    def __init__(
        self,
        source: Path | str,
        *,
        atlas: bool = False,
        density: float = 0.0,
        high_poly: Sequence[str] = (),
        reach: float = 0.0,
        trust_paths: bool = False,
    ) -> None:
        self._path, self._density = Path(source), density
        self._needs = Needs(atlas=atlas, high_poly=tuple(high_poly), reach=reach)
        self._latest: tuple[Needs, Layout] | None = None
        self._directed: WeakSet[Material] = WeakSet()
        with naming(self._path):
            self._document = open_model(source, trust_paths)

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
        needs = self._needs_of(material, values, size=min(settings.width, settings.height))
        needs = replace(needs, even=material in self._directed)
        if self._latest is None or self._latest[0] != needs:
            self._latest = needs, self._lay_out(needs)
        layout = self._latest[1]
        parts = {name: self._parts(layout, x, material, values) for name, x in layout.sets.items()}
        with naming(self._path):
            sized = {name: sized_for(each, settings, self._density) for name, each in parts.items()}
            require_room(list(sized.values()))
        sets, share = {}, 1 / len(parts)
        # Only its maps tell whether a material needs even scale, so those that would tell go first.
        unsure = {name for name, each in layout.sets.items() if each.meshes & layout.uneven}
        for number, name in enumerate(sorted(parts, key=lambda name: name not in unsure)):
            sets[name] = bake(parts[name], sized[name], share_of(progress, number * share, share))
            if name in unsure and is_directed(sets[name]):
                self._directed.add(material)
                return self.bake(material, values, settings, progress)
        return BakedModel(layout, {name: sets[name] for name in parts}, material.name)

    def bake_vertices(
        self,
        material: Material,
        values: Mapping[str, Any] | None = None,
        settings: Settings | None = None,
        progress: Progress | None = None,
    ) -> BakedModel:
        """Bake to COLOR_0, with no maps."""
        values, maps, modes = values or {}, {}, {}
        layout = self._lay_out(self._needs_of(material, values, to_vertices=True))
        share = 1 / len(layout.sets)
        for number, (name, members) in enumerate(layout.sets.items()):
            (part,) = self._parts(layout, members, material, values)
            found = bake_vertices(part, settings, share_of(progress, number * share, share))
            colors, maps[name], modes[name] = for_gltf(found)
            write_colors(layout, name, members.members[0], colors, maps[name])
        return BakedModel(layout, maps, material.name, modes)

    def _needs_of(self, material: Material, values: Mapping[str, Any], **more: Any) -> Needs:
        reads = dependence([(material, values)])
        return replace(self._needs, attributes=material.attributes(values), reads=reads, **more)

    def _lay_out(self, needs: Needs) -> Layout:
        with naming(self._path):
            layout = lay_out(self._document.copy(), needs)
            if not layout.sets:
                raise ShadeloomError("it has no triangles to bake on")
        return layout

    def _parts(
        self, layout: Layout, members: TextureSet, material: Material, values: Mapping[str, Any]
    ) -> list[Part]:
        def part(mesh: Any, matrix: Any, **more: Any) -> Part:
            return Part(mesh, material, values, matrix, occluders=layout.occluders, **more)

        parts = []
        for member in members.members:
            high, reach = [part(*each) for each in member.high], self._needs.reach
            low = part(member.mesh, member.matrix, whole=member.whole, high=high, reach=reach)
            parts.append(stretched(low, layout.stretches.get(member.mesh_number)))
        return parts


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
