"""Baked maps as a glTF material."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import pygltflib

from ..bake.maps import DEFAULTS, MAPS, Maps
from ..bake.png import encode_map
from ..bake.topology import Array
from .document import Document, plain
from .schema import Json

_MAP_OF = {slot.channel: name for name, slots in MAPS.items() for slot in slots}
_UNBOUNDED = ("emission", "specular_color", "thickness")  # the factors that may exceed 1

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
        self._by_map: dict[tuple[Maps, str], int] = {}
        self._by_content: dict[bytes, int] = {}
        self._sampler: int | None = None

    def index(self, maps: Maps, name: str, label: str) -> int:
        if (maps, name) not in self._by_map:
            png = encode_map(maps, name)
            if png not in self._by_content:
                self._by_content[png] = self._add(png, f"{label}_{name}")
            self._by_map[maps, name] = self._by_content[png]
        return self._by_map[maps, name]

    def _add(self, png: bytes, name: str) -> int:
        document = self._document
        if self._sampler is None:
            # Repeating would blend the far side of the map into islands that touch its edge.
            sampler = pygltflib.Sampler(
                magFilter=pygltflib.LINEAR,
                minFilter=pygltflib.LINEAR_MIPMAP_LINEAR,
                wrapS=pygltflib.CLAMP_TO_EDGE,
                wrapT=pygltflib.CLAMP_TO_EDGE,
            )
            self._sampler = document.add("samplers", sampler)
        image = pygltflib.Image(name=name, mimeType="image/png", bufferView=document.add_view(png))
        texture = pygltflib.Texture(sampler=self._sampler, source=document.add("images", image))
        return document.add("textures", texture)


def build_material(maps: Maps, label: str, textures: Textures) -> Json:
    """The material's JSON. Textures are added only for channels that vary."""
    channels = _Channels(maps, label, textures)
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
        occlusionTexture=channels.map("orm") if channels.is_set("occlusion") else None,
        emissiveFactor=[value / strength for value in emission],
        emissiveTexture=channels.texture("emission"),
        alphaMode=alpha_mode(maps),
    )
    extensions = _extensions(channels)
    if strength > 1:
        extensions["emissive_strength"] = {"emissiveStrength": strength}
    material.extensions = {f"KHR_materials_{name}": body for name, body in extensions.items()}
    return plain(material)


def alpha_mode(maps: Maps) -> str:
    """OPAQUE; MASK for a cut-out, whose alpha is partial only along its edges; or else BLEND."""
    if "alpha" in maps.constants:
        return "OPAQUE" if maps.constants["alpha"] >= 1 else "BLEND"
    alpha = maps.images["base_color"][..., 3]
    clear, solid = alpha == 0, alpha == np.iinfo(alpha.dtype).max
    if solid.all():
        return "OPAQUE"
    partial = ~(clear | solid)
    soft = partial & ~(_near(clear) & _near(solid))
    return "BLEND" if np.count_nonzero(soft) > 0.1 * np.count_nonzero(partial) else "MASK"


def _near(mask: Array) -> Array:
    """Where the mask is set, or is within two texels of that."""
    for _ in range(2):
        padded = np.pad(mask, ((2, 2), (0, 0)))
        mask = np.logical_or.reduce([padded[k : k + len(mask)] for k in range(5)]).T
    return mask


class _Channels:
    """Each channel of the maps as a factor and perhaps a texture."""

    def __init__(self, maps: Maps, label: str, textures: Textures) -> None:
        self.maps = maps
        self._label = label
        self._textures = textures

    def varies(self, channel: str) -> bool:
        return channel in _MAP_OF and channel not in self.maps.constants

    def constant(self, channel: str) -> Array:
        return np.asarray(self.maps.constants.get(channel, DEFAULTS[channel]), np.float64)

    def is_set(self, channel: str) -> bool:
        return self.varies(channel) or not np.allclose(self.constant(channel), DEFAULTS[channel])

    def factor(self, channel: str) -> Any:
        value = self.constant(channel)
        if self.varies(channel):
            value = np.full_like(value, self.maps.scales.get(channel, 1))
        return np.clip(value, 0, None if channel in _UNBOUNDED else 1).round(7).tolist()

    def shared_factors(self, *channels: str) -> list[Any]:
        """Factors for channels of one texture, which holds the constant ones' values too."""
        factors = [self.factor(channel) for channel in channels]
        if any(map(self.varies, channels)):
            return [np.ceil(factor).tolist() for factor in factors]
        return factors

    def map(self, name: str) -> Any:
        return {"index": self._textures.index(self.maps, name, self._label)}

    def texture(self, *channels: str) -> Any:
        return self.map(_MAP_OF[channels[0]]) if any(map(self.varies, channels)) else None


def _extensions(channels: _Channels) -> dict[str, Json]:
    is_set = channels.is_set
    wanted = {
        "specular": is_set("specular") or is_set("specular_color"),
        "clearcoat": is_set("clearcoat"),
        "sheen": is_set("sheen_color"),
        "transmission": is_set("transmission"),
        "volume": is_set("transmission") and is_set("thickness"),
    }
    found: dict[str, Json] = {name: {} for name in wanted if wanted[name]}
    for name, body in found.items():
        for channel, stem in _EXTENSIONS[name].items():
            body[f"{stem}Factor"] = channels.factor(channel)
            body[f"{stem}Texture"] = channels.texture(channel)
    if "clearcoat" in found:
        found["clearcoat"]["clearcoatNormalTexture"] = channels.texture("clearcoat_normal")
    if "volume" in found and (distance := float(channels.constant("attenuation_distance"))) > 0:
        found["volume"]["attenuationDistance"] = distance
        found["volume"]["attenuationColor"] = channels.factor("attenuation_color")
    if is_set("ior"):
        found["ior"] = {"ior": round(max(float(channels.constant("ior")), 1.0), 7)}
    if is_set("anisotropy"):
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
