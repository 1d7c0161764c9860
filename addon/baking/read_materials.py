"""Blender's materials as the planner takes them. Each is traced once, unless it asks its object."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from typing import Any

from ...edsl.calls.material import Material
from ...edsl.errors import ShadeloomError
from ...edsl.types.basic_types import Color, Float
from ...edsl.types.pbr import PBR
from ...edsl.types.surface import Surface
from ...nodes.errors import Untraceable
from ...nodes.shader_tree import Sides
from ...plan.scene import SceneMaterial
from ..node_trees.node_material import from_blender
from ..node_trees.node_objects import asks_object, tells_instances_apart
from ..scene.procedural import is_procedural, uses_nodes
from ..scripting import assigned, sources
from ..stored.links import Recipe
from .request import BakeRequest


@Material
def plain(
    _s: Surface,
    color: Color = Color(0.8),
    metallic: Float = Float(0),
    roughness: Float = Float(0.5),
) -> PBR:
    """What an empty slot, or a material without nodes, looks like."""
    return PBR(base_color=color, metallic=metallic, roughness=roughness)


class MaterialReader:
    """Serves one reading of the scene."""

    def __init__(self, request: BakeRequest) -> None:
        self._request = request
        self._known: dict[Hashable, SceneMaterial] = {}
        self._procedural: dict[Any, bool] = {}
        self._asking: dict[Any, bool] = {}
        self._one_sided: set[Any] = set()  # by their use of Backfacing
        self._pixels: dict[str, Any] = {}
        self.warnings: list[Any] = []

    def needs_bake(self, material: Any) -> bool:
        """Whether glTF cannot hold it as it is."""
        if material not in self._procedural:
            self._procedural[material] = is_procedural(material)
        return self._procedural[material]

    def instead_of(self, replaced: list[Any], recipe: Recipe | None = None) -> SceneMaterial:
        """The request's own material, or else a recipe's, for the slots that hold these."""
        both = not all(each and each.use_backface_culling for each in replaced)
        if (recipe, both) not in self._known:
            shader: Any = self._request.material  # mypy takes a Material in a class for a method
            values = self._request.values
            if recipe:
                shader, values = sources.material(recipe.material, recipe.values, stored=True)
            self._known[recipe, both] = SceneMaterial(shader.name, shader, values, both)
        return self._known[recipe, both]

    def read(self, material: Any, obj: Any, must_trace: bool = False) -> SceneMaterial:
        """A slot's material, which may be None, as it is on an object."""
        has_nodes = uses_nodes(material) and not assigned.source_of(material)
        if material not in self._asking:
            self._asking[material] = has_nodes and asks_object(material.node_tree)
        key = material, self._asking[material] and obj, must_trace
        if key not in self._known:
            shader, values = self._trace(material, obj, must_trace)
            self._known[key] = SceneMaterial(
                name=(material or plain).name,
                shader=shader,
                values=values,
                double_sided=not (material and material.use_backface_culling)
                and material not in self._one_sided,
                origin=material and material.session_uid,
                tells_instances_apart=has_nodes and tells_instances_apart(material.node_tree),
            )
        return self._known[key]

    def _trace(
        self, material: Any, obj: Any, must: bool
    ) -> tuple[Material | None, Mapping[str, Any]]:
        if material is None:
            return plain, {}
        if assigned.source_of(material):
            return assigned.trace(material)[:2]
        if not uses_nodes(material):
            values = {name: getattr(material, name) for name in ("metallic", "roughness")}
            return plain, {"color": material.diffuse_color[:3], **values}
        try:
            backend, has_backs = self._request.settings.backend, self._request.for_gltf
            traced = from_blender(material, obj, backend, self._pixels, has_backs)
        except Untraceable as error:
            if must:
                raise ShadeloomError(
                    f"{error}. Cycles can bake it, but not from a high-poly object or to"
                    " vertices: bake it to images first"
                ) from error
            self.warnings.append(error.warning)
            return None, {}
        self.warnings += traced.warnings
        self._one_sided |= set() if traced.sides is Sides.ALIKE else {material}
        return traced.material, traced.values
