"""A thin film as KHR_materials_iridescence."""

from __future__ import annotations

from collections.abc import Callable

from ..bake.maps import Maps
from .schema import Json


def iridescence_of(maps: Maps, texture_of: Callable[[str], int]) -> Json:
    """The extension's JSON. `texture_of` gives the texture of a map, if one is needed."""
    constants = maps.constants
    film: Json = {
        "iridescenceFactor": constants.get("iridescence", 1.0),
        "iridescenceIor": max(constants["iridescence_ior"], 1.0),
        "iridescenceThicknessMinimum": 0.0,
        "iridescenceThicknessMaximum": constants.get("iridescence_thickness"),
    }
    if "iridescence" not in constants:
        film["iridescenceTexture"] = {"index": texture_of("iridescence")}
    if "iridescence_thickness" not in constants:
        film["iridescenceThicknessMaximum"] = maps.scales.get("iridescence_thickness", 1.0)
        film["iridescenceThicknessTexture"] = {"index": texture_of("iridescence")}
    return film
