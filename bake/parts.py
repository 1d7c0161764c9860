"""A plan's submeshes as the passes take them."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np

from ..edsl.types.surface import OBJECT_TO_WORLD, WORLD_TO_OBJECT
from ..geometry.mesh import Floats, Mesh
from ..geometry.tangents import build_mesh
from ..geometry.topology import Array, split_vertices
from ..plan.dependence import needs_tangents
from ..plan.plan import Chart, Plan, Submesh, TextureSet
from ..plan.scene import Instance, SceneMaterial, SceneMesh
from .job import Part, Subject


class Parts:
    """Makes the parts of one plan, and each instance's mesh only once.

    Without `for_any_material`, a mesh gets true tangents only if its own materials need them.
    """

    def __init__(self, plan: Plan, for_any_material: bool = False) -> None:
        self._plan, self._for_any_material = plan, for_any_material
        self._meshes: dict[Instance | SceneMesh, Mesh] = {}
        self._last_sets = {member.instance: each for each in plan.sets for member in each.members}
        self._high: dict[Hashable, list[Part]] = {}

    def of(self, submesh: Submesh, instead: SceneMaterial | None = None) -> Part:
        """All of a submesh whose material is traced, or with another on it and on its high ones."""
        instance, stretch = submesh.instance, submesh.stretch
        if instance not in self._meshes:
            programs = (each.program for each in instance.slots_of if each.program)
            exact = (
                self._for_any_material or bool(instance.high) or any(map(needs_tangents, programs))
            )
            new_uv = self._plan.new_uv(instance)
            self._meshes[instance] = self._mesh(instance.mesh, new_uv, stretch, exact)
        material = instead or submesh.material
        part = self._part(self._meshes[instance], submesh.selection, material, instance)
        high = [each for source in instance.high for each in self._all_of(source, instead)]
        part = replace(part, high=high, reach=instance.reach)
        if stretch is None:
            return part
        return replace(part, matrix=instance.matrix / (*stretch, 1), stretch=stretch.tolist())

    def in_tile(
        self, submesh: Submesh, chart: Chart, tile: int, instead: SceneMaterial | None = None
    ) -> Part:
        """What lies in one of its tiles, moved to the unit square."""
        part, origin = self.of(submesh, instead), chart.origin(tile)
        mesh = part.mesh if chart.tiles is None else part.mesh.select(chart.tiles == tile)
        if origin.any():
            mesh = replace(mesh, bake_uv=mesh.bake_uv - origin)
        return replace(part, mesh=mesh)

    def finish(self, texture: TextureSet) -> None:
        """Frees the meshes that no later set of the plan has."""
        for instance in {each.instance for each in texture.members}:
            if self._last_sets[instance] is texture:
                self._meshes.pop(instance, None)

    def _all_of(self, high: Instance, instead: SceneMaterial | None) -> list[Part]:
        if high.mesh not in self._meshes:
            self._meshes[high.mesh] = self._mesh(high.mesh, None, None, True)
        if (key := (high, instead and instead.look)) not in self._high:
            every = tuple(slot for slots in high.slots_of.values() for slot in slots)
            self._high[key] = [
                self._part(self._meshes[high.mesh], high.mesh.in_slots(slots), material, high)
                for material, slots in ({instead: every} if instead else high.slots_of).items()
            ]
        return self._high[key]

    def _part(self, whole: Mesh, some: Array, material: SceneMaterial, instance: Instance) -> Part:
        mesh = whole if len(some) == len(whole.triangles) else whole.select(some)
        part = part_of(mesh, whole, material, instance, self._plan.scene.occluders)
        return replace(part, occluders_are_all=self._plan.scene.occluders_are_all)

    def _mesh(
        self, mesh: SceneMesh, new_uv: Floats | None, stretch: Array | None, true_tangents: bool
    ) -> Mesh:
        own = np.full((len(mesh.positions), 2), np.nan, np.float32) if mesh.uv is None else mesh.uv
        triangles, source = mesh.triangles, slice(None)
        sound = bake_uv = np.nan_to_num(own, posinf=0, neginf=0)
        if new_uv is not None:
            triangles, source, bake_uv = split_vertices(triangles, new_uv, len(own))  # type: ignore[assignment]
        uv = sound[source]
        if self._plan.scene.lends_uv:
            uv = np.where(np.isnan(own[source]), bake_uv, uv)
        positions: Any = mesh.positions[source]
        normals: Any = mesh.normals[source]
        if stretch is not None:
            positions, normals = positions * stretch, normals / stretch
        attributes = {name: values[source] for name, values in mesh.attributes.items()}
        others = bake_uv, uv, mesh.generated[source], attributes
        return build_mesh(triangles, positions, normals, *others, any_tangents=not true_tangents)[0]


def part_of(
    mesh: Mesh, whole: Mesh, material: SceneMaterial, instance: Instance, occluders: Any
) -> Part:
    """Triangles with a traced material, where an instance stands."""
    assert material.shader is not None
    pose = {OBJECT_TO_WORLD: instance.matrix, WORLD_TO_OBJECT: np.linalg.inv(instance.matrix)}
    values = {name: pose.get(name, value) for name, value in material.values.items()}
    subject = Subject(instance.mesh, instance.matrix)
    return Part(mesh, material.shader, values, instance.matrix, whole, occluders, subject=subject)
