"""Blender's materials as the planner takes them. Each is traced once, unless it asks its object."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any

from ...edsl.calls.material import Material
from ...edsl.errors import ShadeloomError
from ...edsl.types.basic_types import Color, Float
from ...edsl.types.pbr import PBR
from ...edsl.types.surface import Surface
from ...layers.stack import MATERIAL, NODES, Source
from ...nodes.errors import Untraceable
from ...nodes.material import Description, Displaced
from ...nodes.shader_tree import Sides
from ...plan.scene import SceneMaterial
from ..kernels.object_inputs import with_objects
from ..layers import outputs, stored
from ..layers.read import StackReader, missing_on
from ..node_trees.image_maps import Split, split
from ..node_trees.node_material import displacement_of, from_blender
from ..node_trees.node_objects import asks_object, tells_instances_apart
from ..scene.dicing import adaptive_modifier, displaces
from ..scene.procedural import is_procedural, uses_nodes
from ..scripting import assigned, source_values, sources
from ..stored.links import Recipe
from .read_meshes import source_uv_name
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
        self._pixels: dict[str, Any] = {}
        self._descriptions: dict[SceneMaterial, Description] = {}  # of those that read images
        self._splits: dict[SceneMaterial, tuple[Split, SceneMaterial]] = {}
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
            self._known[recipe, both] = SceneMaterial(
                shader.name, shader, with_objects(values), both
            )
        return self._known[recipe, both]

    def read(
        self, material: Any, obj: Any, must_trace: bool = False, is_copied: bool = False
    ) -> SceneMaterial:
        """A slot's material, which may be None, as it is on an object."""
        base = stored.nodes_of(material)
        has_nodes = uses_nodes(base) and not assigned.source_of(material)
        of_nodes = filter(uses_nodes, [*[base] * has_nodes, *stored.node_materials(material)])
        trees = [each.node_tree for each in of_nodes]
        if material not in self._asking:
            self._asking[material] = any(asks_object(t) or tells_instances_apart(t) for t in trees)
        mesh = Displaced.NOT
        if has_nodes and self._request.is_for_gltf and not must_trace and displaces(base):
            mesh = Displaced.MORE_COARSELY if adaptive_modifier(obj) else Displaced.AS_IN_A_RENDER
        is_copied = is_copied and self._asking[material]
        key = material, self._asking[material] and obj, must_trace, mesh, is_copied
        self.warnings += missing_on(material, obj)
        if key not in self._known:
            found = SceneMaterial(
                name=(material or plain).name,
                shader=None,
                double_sided=not (material and material.use_backface_culling),
                origin=material and material.session_uid,
                tells_instances_apart=any(map(tells_instances_apart, trees)),
            )
            if has_nodes:
                found = self._with_nodes(found, base, obj, must_trace, mesh, is_copied)
            else:
                shader, values = _without_nodes(material)
                found = replace(found, shader=shader, values=values)
            if stored.has_layers(material):
                found = self._with_layers(found, has_nodes, material, obj, is_copied)
            self._known[key] = found
        return self._known[key]

    def _with_layers(
        self, base: SceneMaterial, has_nodes: bool, material: Any, obj: Any, is_copied: bool
    ) -> SceneMaterial:
        if base.shader is None:
            raise ShadeloomError(
                f"{self.warnings[-1]}. Layers cannot lie on what only Cycles can bake: remove"
                " them, press Bake and Keep Bake, and add them to that"
            )
        backend, of_instances = self._request.settings.backend, [*base.instance_values]

        def nodes(of: Any, prefix: str) -> Source:
            traced = from_blender(
                of, obj, backend, self._pixels, is_copied=is_copied, prefix=prefix
            )
            self.warnings += traced.warnings
            of_instances.extend(traced.instance_values)
            return Source(NODES, traced.material, traced.values)

        under = Source(NODES if has_nodes else MATERIAL, base.shader, base.values)
        as_viewed = not self._request.repeats_bakes
        stack = StackReader(nodes, self._pixels).stack(material, under, as_viewed)
        shader, values = outputs.for_bake(stack, material, as_viewed)
        return replace(base, shader=shader, values=values, instance_values=tuple(of_instances))

    def with_image_maps(self, material: SceneMaterial, mesh: Any) -> SceneMaterial:
        """The same, with the maps that can stay in its images' space on this mesh."""
        if material not in self._descriptions or self._request.atlas:
            return material
        if material not in self._splits:
            found = split(self._descriptions[material], self._pixels)
            made = replace(material, image_maps=found.maps)
            if found.maps and found.maps[0].has_all_constants:
                made = replace(made, shader=plain, values={})
            self._splits[material] = found, made
        found, made = self._splits[material]
        return made if found.maps and found.fits(mesh, source_uv_name(mesh)) else material

    def _with_nodes(
        self,
        found: SceneMaterial,
        material: Any,
        obj: Any,
        must_trace: bool,
        mesh: Displaced,
        is_copied: bool,
    ) -> SceneMaterial:
        given = material, obj, self._request.settings.backend, self._pixels
        try:
            traced = from_blender(*given, mesh, self._request.is_for_gltf, is_copied)
            if mesh is not Displaced.NOT:
                moving = displacement_of(*given, is_copied)
                moved = SceneMaterial(found.name, moving.material, moving.values)
                moved = replace(moved, instance_values=moving.instance_values)
                found = replace(found, displacement=moved)
        except Untraceable as error:
            if must_trace:
                raise ShadeloomError(
                    f"{error}. Cycles can bake it, but not from a high-poly object or to"
                    " vertices: bake it to images first"
                ) from error
            self.warnings.append(error.warning)
            return found
        self.warnings += traced.warnings
        found = replace(found, shader=traced.material, values=traced.values)
        own = found.displacement.instance_values if found.displacement else ()
        found = replace(found, instance_values=(*traced.instance_values, *own))
        if traced.description.sides is not Sides.ALIKE:
            found = replace(found, double_sided=False)
        if (
            self._request.is_for_gltf
            and not must_trace
            and self._pixels.keys() & traced.values.keys()
        ):
            self._descriptions[found] = traced.description
        return found


def _without_nodes(material: Any) -> tuple[Material, Mapping[str, Any]]:
    if material is None:
        return plain, {}
    if assigned.source_of(material):
        return source_values.trace(material)
    values = {name: getattr(material, name) for name in ("metallic", "roughness")}
    return plain, {"color": material.diffuse_color[:3], **values}
