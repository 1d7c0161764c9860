"""A glTF file's materials and images as Looks."""

from __future__ import annotations

import io
import math
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np
import pygltflib

from ..bake.maps import DEFAULTS, NORMALS
from ..edsl.errors import ShadeloomError
from ..geometry.topology import Array
from .document import Document
from .looks import SLOTS, Look, Texture
from .schema import Json, Malformed

_CORE = "pbrMetallicRoughness"
# For each channel: the object that holds it, its factor's name, and its texture's.
_PLACES = {
    "metallic": (_CORE, "metallicFactor", "metallicRoughnessTexture"),
    "roughness": (_CORE, "roughnessFactor", "metallicRoughnessTexture"),
    "base_color": (_CORE, "", "baseColorTexture"),
    "alpha": (_CORE, "", "baseColorTexture"),
    "normal": ("", "", "normalTexture"),
    "occlusion": ("", "", "occlusionTexture"),
    "emission": ("", "emissiveFactor", "emissiveTexture"),
    "ior": ("ior", "ior", ""),
    "specular": ("specular", "specularFactor", "specularTexture"),
    "specular_color": ("specular", "specularColorFactor", "specularColorTexture"),
    "clearcoat": ("clearcoat", "clearcoatFactor", "clearcoatTexture"),
    "clearcoat_roughness": ("clearcoat", "clearcoatRoughnessFactor", "clearcoatRoughnessTexture"),
    "clearcoat_normal": ("clearcoat", "", "clearcoatNormalTexture"),
    "sheen_color": ("sheen", "sheenColorFactor", "sheenColorTexture"),
    "sheen_roughness": ("sheen", "sheenRoughnessFactor", "sheenRoughnessTexture"),
    "transmission": ("transmission", "transmissionFactor", "transmissionTexture"),
    "thickness": ("volume", "thicknessFactor", "thicknessTexture"),
    "attenuation_color": ("volume", "attenuationColor", ""),
    "attenuation_distance": ("volume", "attenuationDistance", ""),
    "anisotropy": ("anisotropy", "anisotropyStrength", "anisotropyTexture"),
    "anisotropy_direction": ("anisotropy", "", "anisotropyTexture"),
}
_FILE_DEFAULTS = {**DEFAULTS, "metallic": 1.0, "roughness": 1.0}
_PREFIX = "KHR_materials_"
_SHOWN = {holder for holder, _, _ in _PLACES.values()} | {"emissive_strength", "unlit"}
_WRAPS = {pygltflib.CLAMP_TO_EDGE: "clamp", pygltflib.MIRRORED_REPEAT: "mirror"}
_FLIP_V = np.array([(1, 0, 0), (0, -1, 1), (0, 0, 1)])
_LARGEST = 1e30
_WIDEST_IMAGE = 4096  # The next size would not fit a software driver's binding.


class ModelLook(NamedTuple):
    """A Look, and the numbers of the two TEXCOORD sets that it reads."""

    look: Look
    uv_sets: tuple[int, ...]


class ModelLooks:
    """Reads each material and each image once."""

    def __init__(self, document: Document, channels: Collection[str] = SLOTS) -> None:
        """Only the textures of these channels are read."""
        self._channels = channels
        self.warnings: dict[str, None] = {}
        self._document = document
        self._looks: dict[int | None, ModelLook] = {}
        self._images: dict[int, Array] = {}

    def get(self, index: int | None) -> ModelLook:
        if index not in self._looks:
            try:
                material = {} if index is None else self._document.all("materials")[index]
                self._looks[index] = self._read(material)
            except (TypeError, ValueError, AttributeError, OverflowError) as error:
                raise Malformed(f"/materials/{index} has a value of the wrong kind") from error
        return self._looks[index]

    def _read(self, material: Json) -> ModelLook:
        holders = {"": material, _CORE: material.get(_CORE, {})}
        for name, body in material.get("extensions", {}).items():
            holders[name.removeprefix(_PREFIX)] = body
            if name.startswith(_PREFIX) and name.removeprefix(_PREFIX) not in _SHOWN:
                self.warnings[f"{name} is not shown"] = None
        uses = {
            channel: holders[holder][key]
            for channel, (holder, _, key) in _PLACES.items()
            if channel in self._channels and key in holders.get(holder, {})
        }
        images: list[int] = []
        uv_sets: list[int] = []
        found = {channel: self._texture(use, images, uv_sets) for channel, use in uses.items()}
        textures = {channel: texture for channel, texture in found.items() if texture}
        if (mode := material.get("alphaMode", "OPAQUE")) not in ("OPAQUE", "MASK", "BLEND"):
            raise ValueError(mode)
        look = Look(
            _factors(holders, {channel: uses[channel] for channel in textures}),
            textures,
            tuple(map(self._image, images)),
            mode,
            float(material.get("alphaCutoff", 0.5)),
            "unlit" in holders,
        )
        return ModelLook(look, (*uv_sets, 0, 0)[:2])

    def _texture(self, use: Json, images: list[int], uv_sets: list[int]) -> Texture | None:
        """Adds its image and its UV set to the lists."""
        texture = self._document.all("textures")[use["index"]]
        webp = texture.get("extensions", {}).get("EXT_texture_webp", {})
        transform = use.get("extensions", {}).get("KHR_texture_transform", {})
        image = texture.get("source", webp.get("source"))
        uv_set = int(transform.get("texCoord", use.get("texCoord", 0)))
        if image is None:
            self.warnings["textures that are not PNG, JPEG or WebP are not shown"] = None
            return None
        if len({*uv_sets, uv_set}) > 2:
            self.warnings["textures on a material's third UV set are not shown"] = None
            return None
        images += [image] * (image not in images)
        uv_sets += [uv_set] * (uv_set not in uv_sets)
        sampler = self._document.all("samplers")[texture["sampler"]] if "sampler" in texture else {}
        wrap_u, wrap_v = (_WRAPS.get(sampler.get(key, 0), "repeat") for key in ("wrapS", "wrapT"))
        is_nearest = sampler.get("magFilter") == pygltflib.NEAREST
        place = images.index(image), uv_sets.index(uv_set)
        return Texture(*place, _uv_rows(transform), (wrap_u, wrap_v), is_nearest)

    def _image(self, index: int) -> Array:
        if index not in self._images:
            image = self._document.all("images")[index]
            if "bufferView" in image:
                data = bytes(self._document.views[image["bufferView"]])
            else:
                data = self._document.fetch(image["uri"]) if "uri" in image else b""
            self._images[index] = _decoded(data, f"/images/{index}")
        return self._images[index]


def _factors(holders: dict[str, Json], uses: dict[str, Json]) -> dict[str, Any]:
    factors = {
        channel: holders.get(holder, {}).get(key, _FILE_DEFAULTS[channel])
        for channel, (holder, key, _) in _PLACES.items()
    }
    *factors["base_color"], factors["alpha"] = holders[_CORE].get("baseColorFactor", (1, 1, 1, 1))
    strength = holders.get("emissive_strength", {}).get("emissiveStrength", 1)
    factors["emission"] = np.multiply(factors["emission"], strength)
    factors["occlusion"] = uses.get("occlusion", {}).get("strength", 1)
    turn = holders.get("anisotropy", {}).get("anisotropyRotation", 0)
    factors["anisotropy_direction"] = math.cos(turn), math.sin(turn)
    for channel in uses.keys() & NORMALS:
        factors[channel] = (uses[channel].get("scale", 1),) * 2 + (1,)
    numbers = {
        channel: np.array(value, np.float64).reshape(np.shape(DEFAULTS[channel]))
        for channel, value in factors.items()
    }
    # A file may say "infinite" with the largest number that it can write.
    numbers["attenuation_distance"] = np.minimum(numbers["attenuation_distance"], _LARGEST / 2)
    if not all((np.abs(value) < _LARGEST).all() for value in numbers.values()):
        raise ValueError
    return numbers


def _uv_rows(transform: Json) -> tuple[tuple[float, ...], ...]:
    """KHR_texture_transform, for a V that grows upwards."""
    (x, y), (width, height) = transform.get("offset", (0, 0)), transform.get("scale", (1, 1))
    cos, sin = math.cos(transform.get("rotation", 0)), math.sin(transform.get("rotation", 0))
    rows = [(cos * width, sin * height, x), (-sin * width, cos * height, y), (0, 0, 1)]
    return tuple(map(tuple, (_FLIP_V @ np.array(rows, float) @ _FLIP_V)[:2].tolist()))


def _decoded(data: bytes, name: str) -> Array:
    try:
        from PIL import Image
    except ImportError as error:
        raise ShadeloomError("its textures need Pillow: pip install pillow") from error
    try:
        with Image.open(io.BytesIO(data), formats=("PNG", "JPEG", "WEBP")) as file:
            is_deep_grey = file.mode.startswith("I")  # Pillow would clip it, and not scale it.
            image = Image.fromarray((np.asarray(file) >> 8).astype("u1")) if is_deep_grey else file
            channels = image.convert("RGBA").split()
    except Image.DecompressionBombError as error:
        raise ShadeloomError(f"{name} has too many pixels to show: scale it down") from error
    except (OSError, ValueError, SyntaxError) as error:
        raise ShadeloomError(f"{name} is not a PNG, JPEG or WebP file that can be read") from error
    # One by one, since Pillow weighs colours by alpha, which in a map may hold anything.
    steps = tuple(math.ceil(side / _WIDEST_IMAGE) for side in image.size)
    return np.dstack([np.asarray(each.reduce((steps[0], steps[1]))) for each in channels])[::-1]
