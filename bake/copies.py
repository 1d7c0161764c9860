"""Values that differ between instances, as a step from a Scene to one with variants and tints."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ..edsl.calls.material import Material
from ..edsl.tracer.inputs import uniform
from ..edsl.tracer.lru import LruCache
from ..edsl.types.basic_types import Color, Vec2
from ..edsl.types.pbr import PBR
from ..edsl.types.surface import Surface
from ..files.srgb import to_linear
from ..geometry.mesh import Mesh
from ..geometry.topology import Array
from ..naming import counted
from ..plan import copies
from ..plan.copies import COLOR, EMISSION, METALLIC, ROUGHNESS, TINT_WIDTH, Copies
from ..plan.dependence import Dependence, widest_dependence
from ..plan.scene import Instance, Scene, SceneMaterial, SceneMesh
from .baker import bake
from .detail import ANY_OTHER, WEIGHTS
from .job import Part, Progress, Settings
from .maps import MAPS, Maps
from .parts import part_of
from .sample_meshes import sample_mesh, shape_of, spread_over

MOST_BAKES = 8
MOST_TINTS = 256
_MOST_POSES = 64  # Each may need masks of its own.
_MOST_ADDED_TRIANGLES = 500_000  # Each bake has a mesh of its own.
_POINTS, _SIDE = 32, 96  # for each kind of copy, and of the map that has them all
_SAMPLE_SIZE = 1 / 64
_GAINS = "copies color", "copies emission", "copies roughness and metallic"
_with_gains: LruCache[Material] = LruCache(128)


def vary(scene: Scene, settings: Settings, progress: Progress) -> Scene:
    """Each instance with copies becomes one for each bake that they need."""
    if not any(each.copies for each in scene.instances):
        return scene
    settings = replace(settings, width=_SIDE, height=_SIDE, margin=0, samples=1, bits=16)
    varied = replace(scene, instances=[], notes=list(scene.notes))
    for instance in scene.instances:
        varied.instances += _variants(instance, varied, settings, progress)
    return varied


def _variants(
    instance: Instance, scene: Scene, settings: Settings, progress: Progress
) -> list[Instance]:
    if (every := instance.copies) is None:
        return [instance]
    typical, labels = _kinds(instance, every)
    if len(typical) == 1:
        return [replace(_as_copy(instance, every, typical[0]), copies=None)]
    kinds = [_as_copy(instance, every, row, np.ones(TINT_WIDTH)) for row in typical]
    slots = [own[0] for own in instance.slots_of.values()]
    tell = f"Trying {instance.name}'s instances"
    sampled = [
        _sample(kinds, slot, scene, settings, lambda *_: progress(0.0, tell)) for slot in slots
    ]
    factors = np.stack([each[0] for each in sampled], axis=1)
    others = np.hstack([each[1] for each in sampled])
    may_tint = np.array([_may_tint(each) for each in instance.slots_of])
    most = min(1 + _MOST_ADDED_TRIANGLES // len(instance.mesh.triangles), MOST_BAKES)
    variants, error = copies.choose_variants(factors, others, np.bincount(labels), may_tint, most)
    found = []
    for number, variant in enumerate(variants):
        gains = variant.tints.max(axis=0).clip(1)
        made = _as_copy(instance, every, typical[variant.baked], gains)
        rows = np.flatnonzero(np.isin(labels, variant.members))
        tints = (variant.tints / gains)[np.searchsorted(variant.members, labels[rows])]
        by_material: dict[Any, Array] = {
            made.materials[slot]: tints[:, k] for k, slot in enumerate(slots)
        }
        found.append(
            replace(made, copies=Copies(every.matrices[rows], {}, by_material), variant=number)
        )
    if error > copies.UNSEEN_ERROR:
        scene.notes.append(
            f"{instance.name}: {every.size} instances that differ share"
            f" {counted(len(found), 'bake')}. Realize them to give each its own"
        )
    return found


def _kinds(instance: Instance, every: Copies) -> tuple[Array, Array]:
    reads = widest_dependence(instance.slots_of)
    columns = [values.reshape(every.size, -1) for values in every.values.values()]
    if reads >= Dependence.ROTATION:
        pose = every.matrices[:, :3, : 4 if reads >= Dependence.POSITION else 3]
        columns.append(pose.reshape(every.size, -1).round(5))
    most = _MOST_POSES if reads >= Dependence.ROTATION else MOST_TINTS
    return copies.kinds_of(np.hstack(columns), most)


def _as_copy(instance: Instance, every: Copies, row: int, gains: Array | None = None) -> Instance:
    """With the place and the values of one copy. `gains` has a row for each material."""
    own = {name: values[row].tolist() for name, values in every.values.items()}
    count = len(instance.slots_of)
    rows = [None] * count if gains is None else np.broadcast_to(gains, (count, TINT_WIDTH))
    new: dict[Any, SceneMaterial] = {
        material: _with_values(material, own, gain if _may_tint(material) else None)
        for material, gain in zip(instance.slots_of, rows, strict=True)
    }
    materials = [new.get(each) for each in instance.materials]
    return replace(instance, materials=materials, placed=every.matrices[row], is_repeated=False)


def _with_values(material: SceneMaterial, own: Mapping[str, Any], gain: Array | None) -> Any:
    def changed(source: Any) -> Any:
        values = {name: own.get(name, value) for name, value in source.values.items()}
        if gain is None or source.shader.slots:
            return replace(source, values=values)
        parts = gain[COLOR], gain[EMISSION], gain[[ROUGHNESS, METALLIC]]
        values |= {name: tuple(part.tolist()) for name, part in zip(_GAINS, parts, strict=True)}
        return replace(source, shader=_gained(source.shader), values=values)

    if not material.instance_values and gain is None:
        return material
    moving = material.displacement and _with_values(material.displacement, own, None)
    in_images = tuple(map(changed, material.image_maps))
    return replace(changed(material), image_maps=in_images, displacement=moving)


def _may_tint(material: SceneMaterial) -> bool:
    """A script has parameters, and differs between copies by their poses alone."""
    if material.shader is None or (material.shader.slots and not material.image_maps):
        return False
    return bool(material.instance_values) or widest_dependence([material]) >= Dependence.ROTATION


def _gained(shader: Material) -> Material:
    """glTF's factors end at 1, so what they tint must be as bright as the brightest copy."""

    def gained(s: Surface) -> PBR:
        shaded, both = shader(s), uniform(_GAINS[2], Vec2)
        return shaded._with(
            {
                "base_color": shaded.base_color * uniform(_GAINS[0], Color),
                "emission": shaded.emission * uniform(_GAINS[1], Color),
                "roughness": shaded.roughness * both.x,
                "metallic": shaded.metallic * both.y,
            }
        )

    return _with_gains.get(shader.signature, lambda: Material(gained)).renamed(shader.name)


def _sample(
    kinds: list[Instance], slot: int, scene: Scene, settings: Settings, progress: Progress
) -> tuple[Array, Array]:
    """One material of each kind of copy, as `choose_variants` takes it."""
    first, worn = kinds[0], [each.materials[slot] for each in kinds]
    materials = [each for each in worn if each]
    material, whole = materials[0], shape_of(first.mesh)
    factors, others = np.zeros((len(kinds), _POINTS, TINT_WIDTH)), [np.zeros((len(kinds), 0))]
    differs = material.instance_values or widest_dependence([material]) >= Dependence.ROTATION
    sources = []
    if differs and (rest := MAPS.keys() - material.maps_in_images):
        meshes = _points(first, first.mesh.in_slots(first.slots_of[material]), len(kinds))
        given = zip(meshes, materials, kinds, strict=True)
        sources.append(([part_of(x, whole, m, at, scene.occluders) for x, m, at in given], rest))
    for number, own in enumerate(material.image_maps if differs else ()):
        meshes = _points(_SQUARE, np.arange(2), len(kinds))
        pairs = zip(meshes, (each.image_maps[number] for each in materials), strict=True)
        sources.append(([Part(x, each.shader, each.values) for x, each in pairs], set(own.maps)))
    for parts, names in sources:
        maps = bake(parts, settings, progress)
        others += [_take(maps, name, factors) for name in maps.images if name in names]
    return factors, np.hstack(others)


def _points(instance: Instance, selection: Array, count: int) -> list[Mesh]:
    triangles, centres = spread_over(instance, selection, _POINTS)
    weights = centres[:, None] * (1 - _SAMPLE_SIZE) + np.eye(3) * _SAMPLE_SIZE
    return [
        sample_mesh(instance.mesh, triangles, weights, k * _POINTS, _SIDE) for k in range(count)
    ]


def _take(maps: Maps, name: str, factors: Array) -> Array:
    """Put a map's channels that have factors among those, and give the others."""
    texels = maps.images[name].reshape(-1, _POINTS, 4)[: len(factors)] / 0xFFFF
    weights = np.array(WEIGHTS.get(name, ANY_OTHER))
    if name == "orm":
        factors[..., [ROUGHNESS, METALLIC]], weights[1:] = texels[..., 1:3], 0
    elif name in ("base_color", "emission"):
        linear = to_linear(texels[..., :3]) * maps.scales.get(name, 1.0)
        factors[..., COLOR if name == "base_color" else EMISSION], weights[:3] = linear, 0
    return np.asarray((texels * np.sqrt(weights / _POINTS)).reshape(len(factors), -1))


def _unit_square() -> Instance:
    uv = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], np.float32)
    points, up = np.pad(uv, ((0, 0), (0, 1))), np.tile(np.array([0, 0, 1], np.float32), (4, 1))
    triangles = np.array([(0, 1, 2), (0, 2, 3)], np.int32)
    mesh = SceneMesh(triangles, points, up, points, np.zeros(2, np.int32), uv)
    return Instance(None, "", mesh, (), ())


_SQUARE = _unit_square()
