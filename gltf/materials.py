"""Baked maps as a glTF material."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pygltflib

from ..bake.maps import DEFAULTS, MAPS, Maps
from ..bake.result import BakedSet
from ..files.image_formats import is_jpeg
from ..geometry.topology import Array
from .document import Document, plain
from .iridescence import iridescence_of
from .schema import Json

_MAP_OF = {slot.channel: name for name, slots in MAPS.items() for slot in slots}
_UNBOUNDED = ("emission", "specular_color", "thickness")  # the factors that may exceed 1
WRAPS = {
    "repeat": pygltflib.REPEAT,
    "clamp": pygltflib.CLAMP_TO_EDGE,
    "mirror": pygltflib.MIRRORED_REPEAT,
}

# For each extension, its channels with the start of their factor's and their texture's name.
_EXTENSIONS = {
    "specular": {"specular": "specular", "specular_color": "specularColor"},
    "clearcoat": {"clearcoat": "clearcoat", "clearcoat_roughness": "clearcoatRoughness"},
    "sheen": {"sheen_color": "sheenColor", "sheen_roughness": "sheenRoughness"},
    "transmission": {"transmission": "transmission"},
    "volume": {"thickness": "thickness"},
}


class Textures:
    """Adds maps to a document, each picture once."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._by_map: dict[tuple[BakedSet, int, str], int] = {}
        # By length, since hashing the files would take longer than writing them.
        self._images: dict[int, list[tuple[bytes, int]]] = {}
        self._samplers: dict[tuple[str, bool], int] = {}
        self._textures: dict[tuple[int, int], int] = {}

    def index(self, baked: BakedSet, tile: int, name: str, label: str) -> int:
        if (baked, tile, name) not in self._by_map:
            if tile not in baked.files:
                baked.files[tile] = baked.maps[tile].to_png()
            self._by_map[baked, tile, name] = self._image(
                baked.files[tile][name], f"{label}_{name}"
            )
        own = baked.in_images.get(name)
        sampler = self._sampler(wrap_of(baked, name), bool(own and own.is_nearest))
        if (key := (self._by_map[baked, tile, name], sampler)) not in self._textures:
            self._textures[key] = self._document.add(
                "textures", {"sampler": sampler, "source": key[0]}
            )
        return self._textures[key]

    def _image(self, png: bytes, name: str) -> int:
        alike = self._images.setdefault(len(png), [])
        for other, index in alike:
            if other == png:
                return index
        view, kind = self._document.add_view(png), "image/jpeg" if is_jpeg(png) else "image/png"
        image = pygltflib.Image(name=name, mimeType=kind, bufferView=view)
        alike.append((png, self._document.add("images", image)))
        return alike[-1][1]

    def _sampler(self, wrap: str, is_nearest: bool) -> int:
        if (wrap, is_nearest) not in self._samplers:
            sampler = pygltflib.Sampler(
                magFilter=pygltflib.NEAREST if is_nearest else pygltflib.LINEAR,
                minFilter=pygltflib.NEAREST_MIPMAP_NEAREST
                if is_nearest
                else pygltflib.LINEAR_MIPMAP_LINEAR,
                wrapS=WRAPS[wrap],
                wrapT=WRAPS[wrap],
            )
            self._samplers[wrap, is_nearest] = self._document.add("samplers", sampler)
        return self._samplers[wrap, is_nearest]


def wrap_of(baked: BakedSet, name: str) -> str:
    """A map's key of WRAPS. Repeating blends its far side into islands that touch its edge."""
    own = baked.in_images.get(name)
    return own.wrap if own else "repeat" if baked.planned.repeats else "clamp"


def texture_uses(material: Json) -> Iterator[tuple[str, Json]]:
    """Each of a material's uses of a texture, with the name of the map that it is for."""
    groups = (
        material,
        material.get("pbrMetallicRoughness", {}),
        *material.get("extensions", {}).values(),
    )
    for key, info in (item for group in groups for item in group.items()):
        if key.endswith("Texture"):
            channel = re.sub(
                "[A-Z]", lambda letter: f"_{letter[0].lower()}", key[: -len("Texture")]
            )
            channel = {"emissive": "emission", "metallic_roughness": "metallic"}.get(
                channel, channel
            )
            yield _MAP_OF.get(channel, ""), info


def inheriting(baked: Json, old: Json) -> Json:
    """The baked material, with what the old one said that is not about its look."""
    material = baked | {key: old[key] for key in ("doubleSided", "extras") if key in old}
    if "KHR_materials_volume" in baked.get("extensions", ()):
        material["doubleSided"] = False  # A volume has an inside.
    others = {name: x for name, x in old.get("extensions", {}).items() if "_materials_" not in name}
    if others:
        material["extensions"] = others | baked.get("extensions", {})
    # A copy, so that no object is in the document twice and gets renumbered twice.
    copy: Json = json.loads(json.dumps(material))
    return copy


def build_material(baked: BakedSet, tile: int, label: str, textures: Textures) -> Json:
    """The material's JSON. Textures are added only for channels that vary."""
    channels = _Channels(baked.maps[tile], lambda name: textures.index(baked, tile, name, label))
    color, alpha = channels.shared_factors("base_color", "alpha")
    metallic, roughness = channels.shared_factors("metallic", "roughness")
    emission = channels.factor("emission")
    strength = max(1.0, *emission)
    material = pygltflib.Material(
        pbrMetallicRoughness=pygltflib.PbrMetallicRoughness(
            baseColorFactor=[*color, alpha],
            baseColorTexture=channels.texture("base_color", "alpha"),
            metallicFactor=metallic,
            roughnessFactor=roughness,
            metallicRoughnessTexture=channels.texture("metallic", "roughness"),
        ),
        normalTexture=channels.texture("normal"),
        # Occlusion has no factor, so even a constant one needs the texture.
        occlusionTexture=channels.map("orm") if channels.maps.is_set("occlusion") else None,
        emissiveFactor=[value / strength for value in emission],
        emissiveTexture=channels.texture("emission"),
        alphaMode=baked.alpha_mode,
    )
    extensions = _extensions(channels)
    if strength > 1:
        extensions["emissive_strength"] = {"emissiveStrength": strength}
    material.extensions = {f"KHR_materials_{name}": body for name, body in extensions.items()}
    return plain(material)


class _Channels:
    """Each channel of the maps as a factor and perhaps a texture."""

    def __init__(self, maps: Maps, texture_of: Callable[[str], int]) -> None:
        self.maps, self.texture_of = maps, texture_of

    def varies(self, channel: str) -> bool:
        return channel in _MAP_OF and channel not in self.maps.constants

    def constant(self, channel: str) -> Array:
        return np.asarray(self.maps.constants.get(channel, DEFAULTS[channel]), np.float64)

    def factor(self, channel: str) -> Any:
        value = self.constant(channel)
        if self.varies(channel):
            value = np.full_like(value, self.maps.scales.get(channel, 1))
            value *= self.maps.emission_tint if channel == "emission" else 1
        return np.clip(value, 0, None if channel in _UNBOUNDED else 1).round(7).tolist()

    def shared_factors(self, *channels: str) -> list[Any]:
        """Factors for channels of one texture, which holds the constant ones' values too."""
        factors = [self.factor(channel) for channel in channels]
        if any(map(self.varies, channels)):
            return [np.ceil(factor).tolist() for factor in factors]
        return factors

    def map(self, name: str) -> Any:
        return {"index": self.texture_of(name)}

    def texture(self, *channels: str) -> Any:
        return self.map(_MAP_OF[channels[0]]) if any(map(self.varies, channels)) else None


def _extensions(channels: _Channels) -> dict[str, Json]:
    features = channels.maps.features
    found: dict[str, Json] = {name: {} for name in features if name in _EXTENSIONS}
    for name, body in found.items():
        for channel, stem in _EXTENSIONS[name].items():
            body[f"{stem}Factor"] = channels.factor(channel)
            body[f"{stem}Texture"] = channels.texture(channel)
    if "clearcoat" in found:
        found["clearcoat"]["clearcoatNormalTexture"] = channels.texture("clearcoat_normal")
    if "volume" in found and (distance := float(channels.constant("attenuation_distance"))) > 0:
        found["volume"]["attenuationDistance"] = distance
        found["volume"]["attenuationColor"] = channels.factor("attenuation_color")
    if "iridescence" in features:
        found["iridescence"] = iridescence_of(channels.maps, channels.texture_of)
    if "unlit" in features:
        found["unlit"] = {}
    if "ior" in features:
        found["ior"] = {"ior": round(max(float(channels.constant("ior")), 1.0), 7)}
    if "anisotropy" in features:
        texture = channels.texture("anisotropy", "anisotropy_direction")
        x, y = channels.constant("anisotropy_direction")
        found["anisotropy"] = {
            "anisotropyStrength": 1.0 if texture else channels.factor("anisotropy"),
            "anisotropyRotation": 0.0 if texture else math.atan2(y, x),
            "anisotropyTexture": texture,
        }
    return {
        name: {key: value for key, value in body.items() if value is not None}
        for name, body in found.items()
    }
