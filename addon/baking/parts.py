"""A plan's surfaces as the engine takes them. It needs no Blender."""

from __future__ import annotations

from typing import Any

from ...bake.job import Part
from ...bake.stretch import stretched
from ...geometry.mesh import Mesh
from ...geometry.tangents import build_mesh
from .plan import Group, Plan, Surface


class Parts:
    """Makes the parts of one plan, and each surface's mesh only once."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._meshes: dict[int, Mesh] = {}
        self._high: dict[Surface, list[Part]] = {}

    def of(self, surface: Surface, group: Group, faces: Any) -> Part:
        """Some faces of a group whose material is traced."""
        assert group.material is not None
        stretch = surface.stretch
        whole = self._mesh(surface)
        part = Part(
            whole if faces.all() else whole.select(surface.inside(faces)),
            group.material,
            group.values,
            surface.matrix if stretch is None else surface.matrix / (*stretch, 1),
            whole=whole,
            occluders=self._plan.occluders,
            high=[part for high in surface.high for part in self._all_of(high)],
            reach=self._plan.request.reach,
        )
        return stretched(part, stretch)

    def _all_of(self, surface: Surface) -> list[Part]:
        if surface not in self._high:
            self._high[surface] = [self.of(surface, g, g.faces) for g in surface.groups]
        return self._high[surface]

    def _mesh(self, surface: Surface) -> Mesh:
        key = id(surface.positions)  # which the instances of a high-poly piece share
        if key not in self._meshes:
            positions: Any = surface.positions
            normals: Any = surface.normals
            if surface.stretch is not None:
                positions, normals = positions * surface.stretch, normals / surface.stretch
            others = surface.bake_uv, surface.uv, surface.generated, surface.attributes
            self._meshes[key] = build_mesh(surface.triangles, positions, normals, *others)[0]
        return self._meshes[key]
