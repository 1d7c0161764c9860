"""How the pieces of an exported file differ from the objects' own meshes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ...naming import listed
from .. import current
from ..journal import Journal
from . import evaluate
from .evaluate import Piece, StandIn
from .hair import hair_systems, may_have_hair
from .stand_ins import piece_of, read_stand_ins
from .variants import variants_of
from .visibility import hides_own_mesh, is_unseen
from .volumes import drop_volume_faces, is_only_volume, is_volume

_MOVING = evaluate.DEFORMING - {"PARTICLE_SYSTEM", "COLLISION", "SURFACE"}


@dataclass(eq=False)
class Contents:
    """It is made when the scene is read, and gives the same pieces again when that is written."""

    keeps_materials: bool  # False where one material is baked onto everything
    is_gltf: bool  # False for a folder of maps, which has no meshes
    stand_ins: dict[int, list[StandIn]] = field(default_factory=dict)  # by session_uid
    warnings: dict[str, None] = field(default_factory=dict)

    @property
    def override(self) -> Any:
        """The view layer's material, if it counts."""
        return current.context().view_layer.material_override if self.keeps_materials else None

    def variants(self, obj: Any) -> dict[int, dict[int, Any]]:
        is_kept = self.is_gltf and self.keeps_materials and not self.override
        return variants_of(obj) if is_kept else {}

    def may_change(self, obj: Any) -> bool:
        """Whether the object's own mesh and slots may not be all that there is to it."""
        return (self.is_gltf and may_have_hair(obj)) or self.changes(obj)

    def changes(self, obj: Any) -> bool:
        """The same, once the hair has been read."""
        if self.override or not self.is_gltf:
            return bool(self.override)
        has_volume = any(is_only_volume(slot.material) for slot in obj.material_slots)
        has_more = obj.session_uid in self.stand_ins or self.variants(obj)
        return bool(has_volume or has_more or hides_own_mesh(obj))

    def tell_of_left_out(self, objects: Sequence[Any], notes: list[str]) -> None:
        """Of those among the rendered objects of which the file has nothing."""
        for obj in objects:
            if is_volume(obj):
                self._warn(obj, "glTF has no smoke or fog, so it is left out")
            elif obj.type in ("GREASEPENCIL", "GPENCIL"):
                self._warn(obj, "Grease Pencil is left out. Convert it to a mesh")
        if unseen := [obj.name for obj in objects if is_unseen(obj) and not is_volume(obj)]:
            notes.append(
                f"{listed(unseen)}: left out, as a holdout, a shadow catcher"
                " or an object that is hidden from the camera"
            )

    def read_hair(self, objects: Sequence[Any], notes: list[str]) -> None:
        """Render settings must be in use."""
        if self.is_gltf:
            self.stand_ins = read_stand_ins(objects, self.override, notes)
        for obj in objects:
            if obj.session_uid in self.stand_ins and _has_moving_hair(obj):
                self._warn(
                    obj, "its hair is as at this frame, and does not bend with the animation"
                )

    def apply(self, pieces: Mapping[Any, list[Piece]], journal: Journal) -> None:
        """Change the lists of freshly frozen pieces into those of the file."""
        override = self.override
        for obj, own in pieces.items():
            for piece in own if override else ():
                piece.materials = [override] * len(piece.materials)
            if self.is_gltf:
                own[:] = [piece for piece in own if self._keep_surface(obj, piece)]
                own.extend(self._variant_pieces(obj, own, journal))
                made = [piece_of(each, journal) for each in self.stand_ins.get(obj.session_uid, ())]
                own.extend(piece for piece in made if self._keep_surface(obj, piece))

    def _keep_surface(self, obj: Any, piece: Piece) -> bool:
        if piece.is_own and hides_own_mesh(obj):
            return False
        for material in drop_volume_faces(piece) if self.keeps_materials else ():
            self._warn(obj, f'glTF has no smoke or fog, so "{material.name}" is left out')
        return len(piece.mesh.polygons) > 0

    def _variant_pieces(self, obj: Any, own: Sequence[Piece], journal: Journal) -> list[Piece]:
        """A copy of the mesh for each variant, to be baked like any other."""
        if not own or not own[0].is_own:
            return []
        return [
            replace(
                own[0],
                mesh=journal.own(own[0].mesh.copy()),
                materials=[worn.get(slot, each) for slot, each in enumerate(own[0].materials)],
                variant=number,
            )
            for number, worn in self.variants(obj).items()
        ]

    def _warn(self, obj: Any, text: str) -> None:
        self.warnings[f"{obj.name}: {text}"] = None


def _has_moving_hair(obj: Any) -> bool:
    if any(each.particle_system.use_hair_dynamics for each in hair_systems(obj)):
        return True
    scalp = obj.data.surface if obj.type == "CURVES" else obj
    if scalp is None or scalp.type != "MESH":
        return False
    movers = [getattr(m, "object", None) for m in scalp.modifiers if m.type in _MOVING]
    return any(each and each.animation_data for each in (*movers, scalp.data.shape_keys))
