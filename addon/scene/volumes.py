"""Smoke and fog, of which glTF can hold nothing."""

from __future__ import annotations

from typing import Any

import bmesh
import numpy as np

from ..scripting import assigned
from . import evaluate
from . import mesh_arrays as arrays
from .evaluate import Piece
from .procedural import active_output


def is_volume(obj: Any) -> bool:
    """A Volume object, or the domain of a smoke simulation."""
    fluids = (each for each in evaluate.render_modifiers(obj) if each.type == "FLUID")
    domains = (each.domain_settings for each in fluids if each.fluid_type == "DOMAIN")
    return obj.type == "VOLUME" or any(each and each.domain_type == "GAS" for each in domains)


def is_only_volume(material: Any) -> bool:
    """Whether a material has a volume and no surface."""
    output = None if assigned.source_of(material) else active_output(material)
    if output is None or not output.inputs["Volume"].is_linked:
        return False
    surface, volume = (
        any(link.is_valid and not link.is_muted for link in output.inputs[name].links)
        for name in ("Surface", "Volume")
    )
    return volume and not surface


def drop_volume_faces(piece: Piece) -> list[Any]:
    """Delete the faces that only bound a volume, and give their materials. Vertices stay."""
    slots = [slot for slot, material in enumerate(piece.materials) if is_only_volume(material)]
    if not slots:
        return []
    worn = arrays.face_slots(piece.mesh, len(piece.materials))
    geometry: Any = bmesh.new()
    geometry.from_mesh(piece.mesh)
    faces = [face for face, goes in zip(geometry.faces, np.isin(worn, slots), strict=True) if goes]
    bmesh.ops.delete(geometry, geom=faces, context="FACES_ONLY")
    geometry.to_mesh(piece.mesh)
    geometry.free()
    return [piece.materials[slot] for slot in slots if slot in worn]
