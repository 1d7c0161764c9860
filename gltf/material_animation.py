"""Factors and texture transforms that change over time, as KHR_animation_pointer."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pygltflib

from ..geometry.topology import Array
from .schema import Json, references

_POINTER, _TRANSFORM = "KHR_animation_pointer", "KHR_texture_transform"
_CORE, _EXTENSION = "pbrMetallicRoughness/", "extensions/KHR_materials_"
# For each channel: its factor's place in a material, and glTF's default. Without one, the factor
# scales a feature that the material may lack.
_FACTORS: dict[str, tuple[str, Any]] = {
    "base_color": (f"{_CORE}baseColorFactor", (1, 1, 1, 1)),
    "metallic": (f"{_CORE}metallicFactor", 1),
    "roughness": (f"{_CORE}roughnessFactor", 1),
    "emission": ("emissiveFactor", None),
    "emission_strength": (f"{_EXTENSION}emissive_strength/emissiveStrength", 1),
    "normal": ("normalTexture/scale", 1),
    "ior": (f"{_EXTENSION}ior/ior", 1.5),
    "specular": (f"{_EXTENSION}specular/specularFactor", 1),
    "specular_color": (f"{_EXTENSION}specular/specularColorFactor", (1, 1, 1)),
    "transmission": (f"{_EXTENSION}transmission/transmissionFactor", None),
    "clearcoat": (f"{_EXTENSION}clearcoat/clearcoatFactor", None),
    "clearcoat_roughness": (f"{_EXTENSION}clearcoat/clearcoatRoughnessFactor", None),
    "sheen_color": (f"{_EXTENSION}sheen/sheenColorFactor", None),
    "sheen_roughness": (f"{_EXTENSION}sheen/sheenRoughnessFactor", None),
    "iridescence_thickness": (f"{_EXTENSION}iridescence/iridescenceThicknessMaximum", None),
    "iridescence_ior": (f"{_EXTENSION}iridescence/iridescenceIor", None),
}
_TRANSFORM_COLUMNS = {"offset": slice(0, 2), "rotation": slice(2, 3), "scale": slice(3, 5)}
_TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4"}


@dataclass
class MaterialAnimation:
    """Each array has a row for the file's own values, and then one for each of `times`."""

    times: Array  # in seconds
    scales: dict[str, Array] = field(default_factory=dict)  # by channel: multiply its factor
    # By node: rows of `texture_transforms`, after one more with what its textures have so far.
    mappings: dict[str, Array] = field(default_factory=dict)


class Track(NamedTuple):
    """One animated property."""

    material: Json
    path: str
    times: Array
    values: Array


def texture_transforms(kind: str, location: Array, rotation: Array, scale: Array) -> Array:
    """Rows of offset, rotation and scale for those of a Mapping node of this type."""
    x, y = location[:, :2].T * (kind != "VECTOR")
    angle, (width, height) = rotation[:, 2], scale[:, :2].T
    if kind == "TEXTURE":
        angle, width, height = -angle, *(1 / np.where(v, v, np.inf) for v in (width, height))
        cos, sin = np.cos(angle), np.sin(angle)
        x, y = -(cos * x - sin * y) * width, -(sin * x + cos * y) * height
    # glTF's V grows downwards.
    offset = x - height * np.sin(angle), 1 - y - height * np.cos(angle)
    return np.column_stack([*offset, angle, width, height])


def animate(material: Json, animation: MaterialAnimation) -> tuple[list[Track], list[str]]:
    """Set its present values. Gives its tracks, and the Mapping nodes that no texture follows."""
    found = dict(_scaled(material, animation.scales))
    lost = []
    for name, rows in animation.mappings.items():
        moved = dict(_moved(material, rows))
        lost += [] if moved else [name]
        found |= moved
    tracks = []
    for path, values in found.items():
        *steps, key = path.split("/")
        owner = material
        for step in steps:
            owner = owner.setdefault(step, {})
        present = values[0].round(7).tolist()
        owner[key] = present if len(present) > 1 else present[0]
        if np.ptp(values[1:], axis=0).any():
            # Blender's importer needs the parts of a transform to have their keys at equal times.
            stem = path.rpartition("/")[0] if _TRANSFORM in path else path
            parts = [rows[1:] for other, rows in found.items() if other.startswith(stem)]
            kept = _corners(animation.times, np.hstack(parts))
            tracks.append(Track(material, path, animation.times[kept], values[1:][kept]))
    return tracks, lost


def _scaled(material: Json, given: dict[str, Array]) -> Iterator[tuple[str, Array]]:
    scales: dict[str, Any] = dict(given)
    if "KHR_materials_unlit" in material.get("extensions", ()):
        glow = scales.get("emission", 1) * scales.get("emission_strength", 1)
        scales = {"base_color": glow, "alpha": scales.get("alpha", 1)}
    if "normalTexture" not in material:
        scales.pop("normal", None)
    if "alpha" in given:
        material["alphaMode"] = "BLEND"
    if scales.keys() & {"base_color", "alpha"} and given:
        ones = np.ones((len(next(iter(given.values()))), 1))
        color, alpha = scales.get("base_color", 1) * ones, scales.pop("alpha", 1) * ones
        scales["base_color"] = np.hstack([color * np.ones(3), alpha])
    for channel in filter(_FACTORS.__contains__, scales):
        path, default = _FACTORS[channel]
        value: Any = material
        for step in path.split("/"):
            value = value and value.get(step)
        if (value := default if value in (None, {}) else value) is not None:
            yield path, np.maximum(scales[channel] * np.ravel(value), channel.endswith("ior"))


def _moved(material: Json, rows: Array) -> Iterator[tuple[str, Array]]:
    for info, _, pointer in references({"materials": [material]}, "textures"):
        own: Json = {"offset": (0, 0), "rotation": 0, "scale": (1, 1)}
        own |= info.get("extensions", {}).get(_TRANSFORM, {})
        numbers = np.hstack([own[name] for name in _TRANSFORM_COLUMNS])
        if np.allclose(_axes(numbers), _axes(rows[0]), rtol=3e-5, atol=1e-6) and np.allclose(
            numbers[:2], rows[0, :2], atol=1e-3
        ):
            path = pointer.removeprefix("/materials/0/").removesuffix("/index")
            for name, columns in _TRANSFORM_COLUMNS.items():
                yield f"{path}/extensions/{_TRANSFORM}/{name}", rows[1:, columns]


def _axes(transform: Array) -> Array:
    """As complex numbers, since a half turn equals a negative scale."""
    axes: Array = transform[3:] * np.exp(1j * transform[2])
    return axes


def _corners(times: Array, values: Array) -> list[int]:
    """The rows that straight lines between the others would miss."""
    kept, pending = {0, len(times) - 1}, [(0, len(times) - 1)]
    tolerance = 1e-4 * np.ptp(values, axis=0).clip(1e-6, 1)
    while pending:
        first, last = pending.pop()
        along = (times[first:last, None] - times[first]) / (times[last] - times[first])
        line = values[first] + (values[last] - values[first]) * along
        misses = (np.abs(values[first:last] - line) / tolerance).max(axis=1)
        if misses.max() > 1:
            kept.add(worst := first + int(misses.argmax()))
            pending += [(first, worst), (worst, last)]
    return sorted(kept)


def add_tracks(root: Json, tracks: Sequence[Track], add_view: Callable[[bytes], int]) -> None:
    """As one animation. It names materials by number, so they must not be renumbered later."""

    def accessor(values: Array) -> int:
        rows = values.astype("<f4").reshape(len(values), -1)
        root.setdefault("accessors", []).append(
            {
                "bufferView": add_view(rows.tobytes()),
                "componentType": pygltflib.FLOAT,
                "count": len(rows),
                "type": _TYPES[rows.shape[1]],
                "min": rows.min(axis=0).tolist(),
                "max": rows.max(axis=0).tolist(),
            }
        )
        return len(root["accessors"]) - 1

    numbers = {id(material): index for index, material in enumerate(root.get("materials", ()))}
    channels: list[Json] = []
    samplers: list[Json] = []
    for track in tracks:
        if id(track.material) in numbers:
            pointer = {"pointer": f"/materials/{numbers[id(track.material)]}/{track.path}"}
            target = {"path": "pointer", "extensions": {_POINTER: pointer}}
            channels.append({"sampler": len(samplers), "target": target})
            samplers.append({"input": accessor(track.times), "output": accessor(track.values)})
    if channels:
        animation = {"name": "Materials", "channels": channels, "samplers": samplers}
        root.setdefault("animations", []).append(animation)
        root["extensionsUsed"] = list(dict.fromkeys([*root.get("extensionsUsed", ()), _POINTER]))
