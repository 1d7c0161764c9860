"""A set of maps as a StandardMaterial3D of Godot 4, in its text format."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from ..files.srgb import to_srgb
from .maps import DEFAULTS, Maps

_TRANSPARENCY = {"OPAQUE": 0, "BLEND": 1, "MASK": 2}
_UNSHADED, _MULTIPLY = 0, 1
_LACKS = ("sheen", "transmission", "volume", "anisotropy", "iridescence")


class GodotMaterial:
    """It keeps no texels, since the files' names are known only when all frames are baked."""

    def __init__(self, maps: Maps) -> None:
        self._constants, self._scales = maps.constants, maps.scales
        self._features, self._alpha_mode = maps.features, maps.alpha_mode
        self._tint, self._has_occlusion = maps.emission_tint, maps.is_set("occlusion")

    @property
    def losses(self) -> list[str]:
        """What the material shows and Godot's cannot."""
        mapped = (
            "clearcoat",
            "clearcoat_roughness",
            "clearcoat_normal",
            "specular",
            "specular_color",
        )
        lacking = [name for name in _LACKS if name in self._features]
        return lacking + [f"the map of {name}" for name in mapped if name not in self._constants]

    def encode(self, name: str, images: Mapping[str, Mapping[str, Any]]) -> bytes:
        """`images` are the entries of the set's description. The files lie beside this one."""
        files: list[str] = []
        lines = [f"resource_name = {json.dumps(name, ensure_ascii=False)}"]
        for key, value in self._properties(images).items():
            if key.endswith("_texture"):
                files += [value] * (value not in files)
                lines.append(f'{key} = ExtResource("{files.index(value) + 1}")')
            else:
                lines.append(f"{key} = {_text(value)}")
        head = [f'[gd_resource type="StandardMaterial3D" load_steps={len(files) + 1} format=3]', ""]
        head += [
            f'[ext_resource type="Texture2D" path="{file}" id="{number + 1}"]'
            for number, file in enumerate(files)
        ]
        return "\n".join([*head, "", "[resource]", *lines, ""]).encode(errors="replace")

    def _properties(self, images: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
        places = {
            channel: (entry["file"], letters)
            for entry in images.values()
            for channel, letters in entry["channels"].items()
        }
        found: dict[str, Any] = {"transparency": _TRANSPARENCY[self._alpha_mode]}
        if {"base_color", "alpha"} <= self._constants.keys():
            found["albedo_color"] = _color(self._constant("base_color"), self._constant("alpha"))
        else:
            found["albedo_texture"] = places["base_color"][0]
        if "unlit" in self._features:
            return found | {"shading_mode": _UNSHADED}

        def read(key: str, channel: str) -> dict[str, Any]:
            file, letters = places[channel]
            return {f"{key}_texture": file, f"{key}_texture_channel": "rgba".index(letters[0])}

        for key in ("metallic", "roughness"):
            found[key] = float(self._constants.get(key, 1))
            found |= read(key, key) if key in places.keys() - self._constants.keys() else {}
        found["metallic_specular"] = self._specular()
        if "ao" in places or (self._has_occlusion and "occlusion" in places):
            found |= {"ao_enabled": True, **read("ao", "ao" if "ao" in places else "occlusion")}
        if "normal" not in self._constants:
            found |= {"normal_enabled": True, "normal_texture": places["normal"][0]}
        if "clearcoat" in self._features:
            found["clearcoat_enabled"] = True
            found["clearcoat"] = float(self._constants.get("clearcoat", 1))
            found["clearcoat_roughness"] = float(self._constant("clearcoat_roughness"))
        return found | (self._emission(places) if "emission" in self._features else {})

    def _emission(self, places: Mapping[str, tuple[str, str]]) -> dict[str, Any]:
        found: dict[str, Any] = {"emission_enabled": True}
        if (color := self._constants.get("emission")) is None:
            color = np.multiply(self._tint, self._scales.get("emission", 1))
            found |= {"emission_operator": _MULTIPLY, "emission_texture": places["emission"][0]}
        energy = max(1.0, *map(float, color))
        return found | {
            "emission": _color(np.divide(color, energy)),
            "emission_energy_multiplier": energy,
        }

    def _specular(self) -> float:
        """Godot's reflectance head-on is 0.16 times its square."""
        ior = float(self._constant("ior"))
        strength = float(np.mean(self._constant("specular_color")) * self._constant("specular"))
        return min(math.sqrt(max(strength, 0) / 0.16) * abs(ior - 1) / (abs(ior) + 1), 1.0)

    def _constant(self, channel: str) -> Any:
        return self._constants.get(channel, DEFAULTS[channel])


def _color(linear: Any, alpha: float = 1.0) -> tuple[float, ...]:
    return (*to_srgb(np.clip(linear, 0, 1)).tolist(), float(alpha))


def _text(value: Any) -> str:
    if isinstance(value, tuple):
        return f"Color({', '.join(map(_text, value))})"
    return json.dumps(round(value, 6) if isinstance(value, float) else value)
