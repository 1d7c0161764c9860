"""Frozen pieces as the planner's instances."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ...edsl.errors import ShadeloomError
from ...plan.dependence import Dependence, widest_dependence
from ...plan.earlier import EarlierBake
from ...plan.scene import Instance, SceneMaterial
from ..properties import is_stored
from ..scene import mesh_arrays as arrays
from ..scene.copies import PieceOf, Wanted, read_copies
from ..scene.evaluate import Piece
from .read_bakes import EarlierBakes
from .read_materials import MaterialReader
from .read_meshes import MeshReader, source_uv_name
from .request import BakeRequest


class PieceKey(NamedTuple):
    """The key of an instance."""

    session_uid: int  # of its object
    number: int  # among that object's pieces
    pieces: int
    uv_map: str  # the name of its mesh's own
    materials: tuple[int, ...] = ()  # the session_uid of each slot's, or 0


def uid_of(material: Any) -> int:
    return int(material.session_uid) if material else 0


class InstanceReader:
    """Serves one reading of the scene."""

    def __init__(
        self,
        request: BakeRequest,
        materials: MaterialReader,
        meshes: MeshReader,
        pieces: Mapping[Any, list[Piece]],
        earlier: EarlierBakes,
    ) -> None:
        self._request, self._materials, self._meshes = request, materials, meshes
        self._pieces, self._earlier = pieces, earlier
        self._copied: dict[Instance, tuple[PieceOf, Wanted]] = {}

    def low(
        self, obj: Any, high: Sequence[Instance], reach: float, is_repeated: bool
    ) -> list[Instance]:
        """Those of an object's pieces that need a bake."""
        found, pieces = [], self._pieces[obj]
        # The exporter applies the whole transform to a mesh with a skin.
        is_skinned = any(each.type == "ARMATURE" and each.object for each in obj.modifiers)
        has_variants = any(piece.variant is not None for piece in pieces)
        for number, piece in enumerate(pieces):
            details, stands_alone = (
                () if piece.stand_in else high,
                has_variants or bool(piece.stand_in),
            )
            is_copied = self._request.is_for_gltf and (is_repeated or not piece.is_own)
            is_copied = is_copied and not (is_skinned or stands_alone or details)
            worn, labels, earlier = self._slots(obj, number, piece, bool(details), is_copied)
            if not any(worn):
                continue
            sources = tuple(map(uid_of, piece.materials))
            key = PieceKey(
                obj.session_uid, number, len(pieces), source_uv_name(piece.mesh), sources
            )
            instance = Instance(
                key=key,
                name=obj.name,
                mesh=self._meshes.read(obj, piece, worn),
                materials=worn,
                labels=labels,
                placed=np.array(obj.matrix_world, np.float64) @ piece.placements[0],
                is_repeated=is_repeated or len(piece.placements) > 1,
                may_stretch=not (is_skinned or piece.is_instanced or stands_alone),
                weight=obj.shadeloom.weight if is_stored(obj) else 1.0,
                high=details,
                reach=reach,
                earlier=earlier,
                stands_alone=stands_alone,
                slot_names=_slot_names(piece),
            )
            found.append(instance)
            names = dict.fromkeys(
                name for each in instance.slots_of for name in each.instance_values
            )
            is_posed = (
                instance.is_repeated and widest_dependence(instance.slots_of) >= Dependence.ROTATION
            )
            if is_copied and (names or is_posed):
                self._copied[instance] = (obj, piece.number), Wanted(piece, names)
        return found

    def with_copies(self, instances: list[Instance], shown: Sequence[Any]) -> list[Instance]:
        """Those whose materials tell their places apart get these, with the values at each."""
        copies = read_copies(dict(self._copied.values()), shown) if self._copied else {}
        own = {each: copies[key] for each, (key, _) in self._copied.items() if key in copies}
        return [
            replace(each, copies=own[each], may_stretch=each.may_stretch and own[each].size == 1)
            if each in own
            else each
            for each in instances
        ]

    def high(self, obj: Any) -> list[Instance]:
        """One for each place of each piece."""
        found, request, reader = [], self._request, self._materials
        for piece in self._pieces[obj]:
            used, own = _used_slots(piece), piece.materials
            given = request.material and reader.instead_of([own[slot] for slot in used])
            worn = [
                given or reader.read(m, obj, True) if k in used else None for k, m in enumerate(own)
            ]
            mesh = self._meshes.read(obj, piece, worn)
            first = Instance(None, obj.name, mesh, worn, (), slot_names=_slot_names(piece))
            found += [replace(first, placed=at) for at in piece.matrices(obj)]
        return found

    def cage(self, obj: Any) -> list[Instance]:
        """Its shape alone."""
        if not self._pieces[obj]:
            raise ShadeloomError(f"The cage {obj.name} has no faces")
        return [
            Instance(
                None, obj.name, self._meshes.read(obj, piece, ()), (), (), piece.matrices(obj)[0]
            )
            for piece in self._pieces[obj]
        ]

    def _slots(
        self, obj: Any, number: int, piece: Piece, has_high: bool, is_copied: bool
    ) -> tuple[list[SceneMaterial | None], list[str], dict[int, EarlierBake]]:
        """For each slot: what is to be baked, the name for that, and what its last bake had."""
        request, reader, bakes, own = self._request, self._materials, self._earlier, piece.materials
        worn: list[SceneMaterial | None] = [None] * len(own)
        labels, earlier = [""] * len(own), dict[int, EarlierBake]()
        slots = [slot for slot in _used_slots(piece) if request.slot in (None, slot)]
        for slot in slots:
            bake = None if piece.stand_in else bakes.at(obj, number, slot, own[slot])
            if request.only_bakes and uid_of(bake) not in request.only_bakes:
                continue
            carried, recipe = bake and bakes.carried(obj, number, piece, bake), bakes.recipe(bake)
            is_personal = (
                request.only_bakes or bake in bakes.finished or (carried and carried.painting)
            )
            if request.material or recipe.material:
                material = reader.instead_of(
                    [own[k] for k in slots], recipe if recipe.material else None
                )
            elif (
                has_high
                or is_personal
                or request.takes_any_material
                or reader.needs_bake(own[slot])
            ):
                must_trace = has_high or bool(request.vertex_channel)
                material = reader.read(own[slot], obj, must_trace, is_copied)
                material = material if is_personal else reader.with_image_maps(material, piece.mesh)
                if piece.stand_in and material.displacement:  # Cycles moves only meshes.
                    material = replace(material, displacement=None)
            else:
                continue
            labels[slot] = f"{obj.name} {bakes.label(material, bake)}"
            worn[slot] = bakes.as_shown(material, bake) if bake else material
            earlier |= {slot: carried} if carried else {}
        return worn, labels, earlier


def _slot_names(piece: Piece) -> list[str]:
    return [each.name if each else "Default" for each in piece.materials]


def _used_slots(piece: Piece) -> list[int]:
    return list(np.unique(arrays.face_slots(piece.mesh, len(piece.materials))).tolist())
