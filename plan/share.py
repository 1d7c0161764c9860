"""Which surfaces give the same texels, so that one bake serves them all.

Six equal cubes with a noise on their own coordinates share. With one on the world's they do not.
"""

from __future__ import annotations

from collections.abc import Hashable, Mapping

import numpy as np

from ..edsl.errors import ShadeloomError
from ..geometry.topology import Array
from ..geometry.transforms import flat_axes, mirrors, uneven_scale
from .dependence import Dependence, dependence, widest_dependence
from .mesh_maps import sharing_key
from .options import PlanOptions
from .plan import Submesh
from .scene import Instance, Scene, SceneMaterial

MAX_TRIANGLES = 1 << 26  # over all submeshes

Places = Mapping[tuple[Hashable, tuple[int, ...]], Submesh]  # by an instance's key, and slots


def share(
    scene: Scene, options: PlanOptions, earlier: Places
) -> dict[Instance, dict[SceneMaterial, Submesh]]:
    """A submesh for each material of each instance. What was apart `earlier` stays apart."""
    known: dict[Hashable, Submesh] = {}
    found: dict[Instance, dict[SceneMaterial, Submesh]] = {}
    for instance in scene.instances:
        found[instance], weight = {}, options.weights.get(instance.name, instance.weight)
        for material, slots in instance.slots_of.items():
            kept = instance.earlier.get(slots[0])
            apart = slots, earlier.get((instance.key, slots)), kept and kept.key
            key = texel_key(instance, material), apart, sharing_key(instance, options.mesh_maps)
            submesh = known.setdefault(key, Submesh(instance, material, slots, weight))
            if _bulk(instance) > _bulk(submesh.instance) * 1.001:  # It needs the most texels.
                submesh.instance, submesh.material = instance, material
            submesh.weight = max(submesh.weight, weight)
            submesh.users.append(instance)
            found[instance][material] = submesh
    count = sum(len(submesh.selection) for submesh in known.values())
    if count > MAX_TRIANGLES:
        raise ShadeloomError(
            f"it has {count:,} triangles, counting each instance's that gets its own bake, "
            f"and {MAX_TRIANGLES:,} is the most: split it up"
        )
    for submesh in known.values():
        submesh.stretch = stretch_of(submesh.instance, options)
    return found


def stretch_of(instance: Instance, options: PlanOptions) -> Array | None:
    """The uneven scale that an export bakes for, and moves into the mesh if the maps need that.

    Blender applies a normal map before an object's scale, and glTF viewers after it, so no map is
    right in both. Cycles bakes an object as it stands.
    """
    is_traced = all(material.shader for material in instance.slots_of)
    may = options.for_export and instance.may_stretch and is_traced and not options.to_vertices
    return uneven_scale(instance.matrix) if may else None


def pose_warnings(scene: Scene) -> list[str]:
    """About what one bake cannot show at every place of an instance."""
    found = []
    for instance in scene.instances:
        reads = widest_dependence(instance.slots_of)
        if instance.is_repeated and reads >= Dependence.ROTATION:
            found.append(
                f"{instance.name}: the material depends on where an instance is, but instances"
                " share one bake. Make them real objects to give each its own"
            )
        elif instance.is_repeated and any(m.tells_instances_apart for m in instance.slots_of):
            found.append(
                f"{instance.name}: the material has other values on each instance,"
                " but instances share one bake. Make them real objects to give each its own"
            )
        if reads > Dependence.NOTHING and flat_axes(instance.placed) == 1:
            found.append(
                f"{instance.name}: its scale is 0 on one axis, under which normal maps fail."
                " Apply the scale"
            )
    return found


def texel_key(instance: Instance, material: SceneMaterial) -> Hashable:
    """Equal where a material gives the same all over two instances."""
    if material.program is None or instance.high:
        return instance, material
    reads, linear = dependence(material.program), instance.matrix[:3, :3]
    pose: Hashable = None
    if reads >= Dependence.SCALE:
        metric = linear.T @ linear
        sizes = np.append(metric / np.trace(metric), np.log(np.trace(metric)))
        # Each of these changes what an export does with the scale, or how a shader sees it.
        others = instance.may_stretch, mirrors(linear), all(m.shader for m in instance.slots_of)
        pose = _rounded(sizes, 4), others
    if reads >= Dependence.ROTATION:
        pose = pose, _rounded(linear / np.abs(linear).max(), 5)
    if reads >= Dependence.POSITION:
        pose = pose, _rounded(instance.matrix[:3, 3] / np.abs(linear).max(), 6)
    return (
        instance.mesh.content,
        material.look,
        material.double_sided,
        material.maps_in_images,
        pose,
    )


def _rounded(numbers: Array, digits: int) -> bytes:
    return bytes((numbers.round(digits) + 0.0).tobytes())  # Adding zero makes -0.0 into 0.0.


def _bulk(instance: Instance) -> float:
    return float(np.square(instance.matrix[:3, :3]).sum())
