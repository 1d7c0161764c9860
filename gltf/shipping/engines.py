"""Leaving in a file only what an engine's importer reads. docs/shipping.md has the sources."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...naming import listed
from ..document import Document, remove_extension, undeclare
from ..schema import Json
from .expanding import expand_instances, restore_floats
from .instancing import INSTANCING
from .pointers import POINTER, channels_of, drop_channels, pointer_of
from .primitives import VARIANTS, all_primitives, texture_infos, transform_of, uv_set_of
from .quantizing import QUANTIZATION

_PREFIX = "KHR_materials_"
_LOOKS = {
    "clearcoat": "clear coat",
    "sheen": "sheen",
    "specular": "strength and tint of reflections",
    "ior": "index of refraction",
    "transmission": "transmission",
    "volume": "volume",
    "dispersion": "dispersion",
    "diffuse_transmission": "translucency",
    "anisotropy": "anisotropy",
    "iridescence": "thin film",
    "emissive_strength": "emission above 1",
}
# Of the extensions that a file may have come by here, those that each engine reads.
READS = {
    "godot": {"emissive_strength", POINTER},
    "unity": {"clearcoat", "transmission", VARIANTS, QUANTIZATION, INSTANCING},
    "unreal": {
        *("clearcoat", "sheen", "specular", "ior", "transmission", "anisotropy", "iridescence"),
        *("emissive_strength", VARIANTS, QUANTIZATION),
    },
}
_USUAL_REFLECTANCE, _UNSEEN_REFLECTANCE = 0.04, 0.015
_GLASS_OPACITY = 0.2  # leaves its reflections and its colour to be seen


def fit_engine(document: Document, engine: str, notes: list[str], warnings: list[str]) -> None:
    """Convert or drop what the engine would not read, and say where a look is lost."""
    reads, title, root = READS[engine], engine.title(), document.root
    losses: dict[str, list[str]] = {}
    for number, material in enumerate(document.all("materials")):
        name = f'"{material.get("name", number)}"'
        for loss in _fit_material(material, reads) + _misplaced(material, engine):
            losses.setdefault(loss, []).append(name)
    warnings += [f"material {listed(names)}: {title} {loss}" for loss, names in losses.items()]
    pointed = [each for each in channels_of(root) if pointer_of(each)]
    if lost := [x for x in pointed if POINTER not in reads or not _has_owner(root, x)]:
        drop_channels(root, lost)
        what = listed(str(pointer_of(each)).rpartition("/")[2] for each in lost)
        warnings.append(f"{title} does not read the animation of {what}, so it is left out")
    if len(lost) == len(pointed):
        undeclare(root, POINTER)
    if VARIANTS not in reads and remove_extension(root, VARIANTS):
        for primitive in all_primitives(document):
            remove_extension(primitive, VARIANTS)
        warnings.append(f"{title} reads no material variants, so only the default one is there")
    if INSTANCING not in reads and (count := expand_instances(document)):
        notes.append(f"{title} reads no GPU instances, so {count} became nodes")
    if QUANTIZATION not in reads:
        restore_floats(document)


def _fit_material(material: Json, reads: set[str]) -> list[str]:
    extensions = material.get("extensions", {})
    unread = {
        x: extensions[_PREFIX + x] for x in _LOOKS if x not in reads and _PREFIX + x in extensions
    }
    is_usual = _reflects_as_usual(unread.get("specular", {}), unread.get("ior", {}))
    losses = []
    for name, body in unread.items():
        remove_extension(material, _PREFIX + name)
        if name == "transmission" and body.get("transmissionFactor"):
            losses.append(f"reads no transmission, so {_as_alpha(material, body)}")
        elif name == "emissive_strength":
            losses += _dim(material, body.get("emissiveStrength", 1))
        elif not (is_usual and name in ("specular", "ior")):
            losses.append(f"reads no {_LOOKS[name]}, so that is left out")
    return losses


def _reflects_as_usual(specular: Json, ior: Json) -> bool:
    index = ior.get("ior", 1.5)
    tint = np.array(specular.get("specularColorFactor", 1)) * specular.get("specularFactor", 1)
    reflectance = ((index - 1) / (index + 1)) ** 2 * tint
    is_mapped = any(key.endswith("Texture") for key in specular)
    return not is_mapped and np.abs(reflectance - _USUAL_REFLECTANCE).max() < _UNSEEN_REFLECTANCE


def _as_alpha(material: Json, transmission: Json) -> str:
    if "transmissionTexture" in transmission:  # Its solid parts would be seen through too.
        return "it is opaque"
    pbr = material.setdefault("pbrMetallicRoughness", {})
    *color, alpha = pbr.get("baseColorFactor", (1, 1, 1, 1))
    clear = transmission["transmissionFactor"] * (1 - _GLASS_OPACITY)
    pbr["baseColorFactor"], material["alphaMode"] = [*color, round(alpha * (1 - clear), 6)], "BLEND"
    material.pop("alphaCutoff", None)
    return "it is blended by alpha, and bends no light"


def _dim(material: Json, strength: float) -> list[str]:
    emission = np.multiply(material.get("emissiveFactor", (0, 0, 0)), strength)
    material["emissiveFactor"] = (emission / max(emission.max(), 1)).round(7).tolist()
    return ["reads no emission above 1, so it is dimmer"] if emission.max() > 1 else []


def _misplaced(material: Json, engine: str) -> list[str]:
    """What the engine's own material cannot do with textures."""
    infos = dict(texture_infos(material))
    if engine == "unity" and {uv_set_of(x) for x in infos.values()} - {"TEXCOORD_0", "TEXCOORD_1"}:
        return ["has two UV sets for textures, so one that needs a third is misplaced"]
    second = ("occlusionTexture", "emissiveTexture")  # which may take Godot's second UV set
    places = {
        repr((uv_set_of(x), transform_of(x))) for key, x in infos.items() if key not in second
    }
    if engine == "godot" and len(places) > 1:
        return ["places all of a material's textures alike, so some are misplaced: use One Atlas"]
    return []


def _has_owner(root: Json, channel: Json) -> bool:
    """Whether the object that holds the animated value is still there."""
    owner: Any = root
    for step in str(pointer_of(channel)).split("/")[1:-1]:
        table = dict(enumerate(owner)) if isinstance(owner, list) else owner
        key = int(step) if isinstance(owner, list) and step.isdecimal() else step
        if not isinstance(table, dict) or (owner := table.get(key)) is None:
            return False
    return True
