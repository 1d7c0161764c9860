"""What mesh maps ask of a plan: surfaces kept apart, colours for IDs, and UVs of their own."""

from __future__ import annotations

import colorsys
import math
from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace

import numpy as np

from ..geometry.creases import cut_at_creases
from ..geometry.packing import GAP
from . import chart, pack, size
from .options import MeshMapOptions, PlanOptions
from .plan import Plan, Route, Submesh, TextureSet
from .scene import Instance, Scene, SceneMesh

ID_COLOR = "shadeloom:id"  # the name of an attribute
_OF_SHAPE_ALONE = {"id", "curvature", "thickness"}
_GOLDEN = (5**0.5 - 1) / 2
# Occlusion and light are soft, so under Auto they get this share of what colours would.
_SOFT_SHARE, _LEAST_SOFT_TEXELS = 0.25, 1024**2


def sharing_key(instance: Instance, options: MeshMapOptions) -> Hashable:
    """Equal for instances of one mesh whose mesh maps are equal."""
    if not _OF_SHAPE_ALONE.issuperset(options.names):
        return instance
    if options.names in ((), ("id",)):
        return None
    metric = instance.matrix[:3, :3].T @ instance.matrix[:3, :3]
    sizes = np.append(metric / np.trace(metric), np.log(np.trace(metric)))
    return bytes((sizes.round(4) + 0.0).tobytes())


def sharing_warnings(scene: Scene, options: MeshMapOptions) -> list[str]:
    placed = [name for name in options.names if name not in _OF_SHAPE_ALONE]
    names = dict.fromkeys(each.name for each in scene.instances if each.is_repeated and placed)
    return [
        f"{name}: its instances share one bake, so {', '.join(placed)} cannot follow their places."
        " Make them real objects to give each its own"
        for name in names
    ]


def id_colors(scene: Scene) -> dict[str, tuple[int, ...]]:
    """Bytes for each material's name. Neighbours in the alphabet differ most."""
    shown = (each for low in scene.instances for each in (*low.high, low))
    names = sorted({name for each in shown for name in _slot_names(each).values()})
    colors = (
        colorsys.hsv_to_rgb(k * _GOLDEN % 1, (0.9, 0.55)[k // 3 % 2], (1, 0.75, 0.5)[k // 5 % 3])
        for k in range(len(names))
    )
    return {n: tuple(round(255 * x) for x in c) for n, c in zip(names, colors, strict=True)}


def with_id_colors(scene: Scene) -> Scene:
    """Each mesh gets them as an attribute, since one script may stand for all of its materials."""
    colors, meshes = id_colors(scene), dict[Hashable, SceneMesh]()

    def coloured(instance: Instance) -> Instance:
        mesh, names = instance.mesh, _slot_names(instance)
        if (key := (mesh, *names.items())) not in meshes:
            values = np.zeros((len(mesh.positions), 3), np.float32)
            for slot, name in names.items():
                values[mesh.triangles[mesh.slots == slot]] = np.divide(colors[name], 255)
            meshes[key] = replace(mesh, attributes={**mesh.attributes, ID_COLOR: values})
        return replace(instance, mesh=meshes[key], high=list(map(coloured, instance.high)))

    return replace(scene, instances=list(map(coloured, scene.instances)))


def _slot_names(instance: Instance) -> dict[int, str]:
    return {
        slot: instance.slot_names[slot] if instance.slot_names else material.name
        for material, slots in instance.slots_of.items()
        for slot in slots
    }


def diagonal(instance: Instance) -> float:
    """Of its bounding box, along its own axes and at its scale in the world."""
    extent = np.ptp(instance.mesh.positions, axis=0)
    return float(np.linalg.norm(extent * np.linalg.norm(instance.matrix[:3, :3], axis=0)))


def typical_size(submeshes: Iterable[Submesh]) -> float:
    """A mean of the objects' diagonals, which neither screws nor a vast ground can take over."""
    sizes = {each.instance: 0.0 for each in submeshes if each.area > 0}
    lengths = np.array(list(map(diagonal, sizes)) or [1.0])
    return float(np.exp(np.average(np.log(lengths), weights=lengths)))


def plan_lightmap(scene: Scene, options: PlanOptions, tell: Callable[[str], None]) -> Plan:
    """One set of maps on new UVs, in which every surface has texels of its own."""
    worn = {
        instance: {
            material: Submesh(instance, material, slots, instance.weight, users=[instance])
            for material, slots in instance.slots_of.items()
        }
        for instance in scene.instances
    }
    members = [submesh for each in worn.values() for submesh in each.values()]
    texture = TextureSet("Mesh maps", Route.MAPS, members, is_atlas=True)
    plan = Plan(scene, options, worn, [texture], [*scene.notes], [*scene.warnings])
    islands = {
        each: cut_at_creases(found, each.mesh.normals[each.triangles])
        for each, found in chart.islands_for(members, lambda: tell("Unwrapping")).items()
    }
    texels = size.auto_texels(members, even=bool(options.density))
    scales = {each: math.sqrt(texels[each] / (each.area or math.inf)) for each in members}

    def tick() -> None:
        tell("Packing")

    if options.density:
        scales = {each: math.sqrt(each.weight) for each in members}
        pack.pack_for_density(texture, islands, scales, options.density, tick)
        return plan
    texture.size = options.size or size.auto_size(texture, _softened(texels, options), islands)
    if pack.pack(texture, islands, _normalised(scales), tick).gap < GAP:
        plan.warnings.append(
            f"The mesh maps' islands are too many for {texture.size[0]}x{texture.size[1]} texels,"
            " and lie close enough to bleed into each other. Bake larger maps"
        )
    return plan


def _softened(texels: dict[Submesh, float], options: PlanOptions) -> dict[Submesh, float]:
    if options.mesh_maps.is_unlit:
        return texels
    share = max(_SOFT_SHARE, min(1.0, _LEAST_SOFT_TEXELS / sum(texels.values())))
    return {each: count * share for each, count in texels.items()}


def _normalised(scales: dict[Submesh, float]) -> dict[Submesh, float]:
    """A surface without area still needs a scale."""
    most = max(scales.values()) or 1.0
    return {each: scale or most for each, scale in scales.items()}
