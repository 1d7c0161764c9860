"""Joining the dressed copies of a mesh, one for each material variant, into one with variants."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..journal import Journal, copy_of
from ..scene import mesh_arrays as arrays
from ..scene import variants
from ..scene.evaluate import Piece
from .staged import Staged


def join_variants(
    obj: Any,
    pieces: list[Piece],
    staged: Staged,
    sources: dict[Any, Any],
    warnings: list[Any],
    journal: Journal,
) -> None:
    """The copies leave `pieces`. `sources` has what each temporary material stands for."""
    copies = [each for each in pieces if each.variant is not None]
    pieces[:] = [each for each in pieces if each.variant is None]
    for piece in pieces if variants.are_enabled() else ():
        for name in variants.ON_MESHES:
            getattr(piece.mesh, name).clear()
    if not copies:
        return
    mesh = pieces[0].mesh
    worn = {None: _slots(mesh, mesh, staged, sources, journal)}
    for copy in copies:
        if slots := _slots(copy.mesh, mesh, staged, sources, journal):
            worn[copy.variant] = slots  # type: ignore[index]
        else:
            warnings.append(
                f"{obj.name}: a material variant is left out, for want of a free UV map"
            )
    meshes = [mesh, *(each.mesh for each in copies if each.variant in worn)]
    by_face = np.stack([arrays.face_slots(each, len(each.materials)) for each in meshes], axis=1)
    combinations, face_slots = np.unique(by_face, axis=0, return_inverse=True)
    arrays.set_materials(mesh, [worn[None][slot] for slot in combinations[:, 0]])
    mesh.polygons.foreach_set("material_index", face_slots.ravel().astype(np.int32))
    for slot, combination in enumerate(combinations):
        for (variant, materials), own in zip(worn.items(), combination, strict=True):
            if variant is not None and materials[own]:
                entry = mesh.gltf2_variant_mesh_data.add()
                entry.material_slot_index, entry.material = slot, materials[own]
                entry.variants.add().variant.variant_idx = variant
    # The UV sets keep their order, since a variant that is not baked reads the mesh's own.
    staged.meshes[mesh.name] = staged.meshes[mesh.name]._replace(new_uv=None)


def _slots(
    source: Any, mesh: Any, staged: Staged, sources: dict[Any, Any], journal: Journal
) -> list[Any]:
    """The materials of a dressed copy, reading its UVs on `mesh`. Empty if that is full."""
    materials, new_uv = list(source.materials), staged.meshes[source.name].new_uv
    for index, material in enumerate(materials):
        if not (material and (found := staged.materials.get(material.name))):
            continue
        has_maps = found.baked.planned.has_maps
        # Its numbers are for a file in which the new UV map has changed places with the first.
        swapped = {0: new_uv, new_uv: 0} if has_maps and new_uv is not None else {}
        used = {*found.image_sets.values(), *[found.uv_set] * has_maps}
        moved = {each: _uv_set(source, swapped.get(each, each), mesh) for each in sorted(used)}
        if arrays.MAX_UV_MAPS in moved.values():
            return []
        image_sets = {name: moved[each] for name, each in found.image_sets.items()}
        materials[index] = journal.own(copy_of(material))
        sources[materials[index]] = sources.get(material)
        staged.add_material(
            materials[index],
            found._replace(uv_set=moved.get(found.uv_set, 0), image_sets=image_sets),
        )
    return materials


def _uv_set(source: Any, number: int, mesh: Any) -> int:
    """The number of an equal UV map on `mesh`, which gets one if it has room."""
    uv = arrays.read_uv(source, source.uv_layers[number].name)
    equal = [np.array_equal(uv, arrays.read_uv(mesh, each.name)) for each in mesh.uv_layers]
    if not any(equal) and len(equal) < arrays.MAX_UV_MAPS:
        arrays.write_uv(mesh, f"Shadeloom variant {len(equal)}", uv)
    return [*equal, True].index(True)
