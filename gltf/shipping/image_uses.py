"""Where each image lies on the surface, and how much each of its channels shows."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np
import pygltflib

from ...geometry.topology import Array, area_vectors
from ...plan.size import vast_factors
from ..accessors import read_floats
from ..document import Document
from ..geometry import read_triangles
from ..scene import mesh_matrices, world_matrices
from ..schema import Json
from .primitives import materials_of, texture_infos, transform_of, transformed, uv_set_of

WEBP = "EXT_texture_webp"
_SAMPLES = 1 << 14  # for each image
_RGB = (1 / 3, 1 / 3, 1 / 3, 0)
_TILT = (1 / 8, 1 / 8, 1 / 64, 0)
# By texture: the squared error in a render for a squared error of 1 in each channel, roughly.
_SHOWS: dict[str, tuple[float, ...]] = {
    "baseColor": (1 / 3, 1 / 3, 1 / 3, 1 / 2),
    "diffuse": (1 / 3, 1 / 3, 1 / 3, 1 / 2),
    "emissive": _RGB,
    "normal": _TILT,
    "clearcoatNormal": _TILT,
    "occlusion": (1 / 8, 0, 0, 0),
    "metallicRoughness": (0, 1 / 32, 1 / 8, 0),
    "specular": (0, 0, 0, 1 / 64),
    "specularColor": (1 / 128, 1 / 128, 1 / 128, 0),
    "clearcoat": (1 / 32, 0, 0, 0),
    "clearcoatRoughness": (0, 1 / 32, 0, 0),
    "sheenColor": (1 / 32, 1 / 32, 1 / 32, 0),
    "sheenRoughness": (0, 0, 0, 1 / 32),
    "transmission": (1 / 4, 0, 0, 0),
    "thickness": (0, 1 / 32, 0, 0),
    "anisotropy": (1 / 32, 1 / 32, 1 / 32, 0),
    "iridescence": (1 / 32, 0, 0, 0),
    "iridescenceThickness": (0, 1 / 4, 0, 0),
}
_UNKNOWN = (1 / 8, 1 / 8, 1 / 8, 1 / 8)
_COLORS = ("baseColor", "diffuse", "emissive", "specularColor", "sheenColor")


@dataclass
class ImageUse:
    """Points spread evenly over the surface that shows an image."""

    places: Array = field(default_factory=lambda: np.zeros((0, 2)))  # from 0 to 1, top first
    shows: Array = field(default_factory=lambda: np.zeros((0, 4)))  # at each place
    cutoffs: Array = field(
        default_factory=lambda: np.zeros(0)
    )  # of alpha; NaN where it cuts nothing
    read: Array = field(
        default_factory=lambda: np.zeros(4, bool)
    )  # the channels that anything reads
    share: float = 0.0  # of the scene's surface
    gain: float = 1.0  # how much brighter a screen shows its levels
    is_data: bool = False
    is_nearest: bool = False
    repeats: bool = False
    is_opacity: bool = False  # whether its alpha hides its colour
    is_palette: bool = False  # whether most faces take one colour from it


@dataclass(frozen=True)
class _Patch:
    """One primitive's use of an image."""

    uv: Array  # (triangles, 3, 2)
    areas: Array
    shows: Array
    cutoff: float
    sampler: Json


def image_of(texture: Json) -> int | None:
    """The one that a viewer which reads WebP takes."""
    index: int | None = (
        texture.get("extensions", {}).get(WEBP, {}).get("source", texture.get("source"))
    )
    return index


def image_uses(
    document: Document, weights: Mapping[str, float], animated: Collection[int]
) -> dict[int, ImageUse]:
    """For each image of a material. `weights` multiply the surfaces of nodes, by name."""
    uses: dict[int, ImageUse] = {}
    for material in document.all("materials"):
        for kind, _, image, sampler in _textures(document, material):
            use = uses.setdefault(image, ImageUse())
            use.read |= _shows(material, kind, id(material) in animated) > 0
            use.is_data |= kind not in _COLORS and kind not in ("specular", "sheenRoughness")
            use.gain = max(use.gain, _glow(material) if kind == "emissive" else 1)
            use.is_nearest |= sampler.get("magFilter") == pygltflib.NEAREST
            use.repeats |= sampler.get("wrapS", pygltflib.REPEAT) == pygltflib.REPEAT
            use.is_opacity |= kind == "baseColor" and bool(use.read[3])
    patches: dict[int, list[_Patch]] = {image: [] for image in uses}
    for primitive, triangles, areas in _surfaces(document, weights) if uses else ():
        for material in materials_of(document, primitive):
            is_cut = material.get("alphaMode") == "MASK"
            for kind, info, image, sampler in _textures(document, material):
                if (index := primitive["attributes"].get(uv_set_of(info))) is not None:
                    uv = transformed(read_floats(document, index, 2), transform_of(info))
                    shows = _shows(material, kind, id(material) in animated)
                    cuts = is_cut and kind == "baseColor"
                    cutoff = material.get("alphaCutoff", 0.5) if cuts else np.nan
                    patches[image].append(_Patch(uv[triangles], areas, shows, cutoff, sampler))
    for image, use in uses.items():
        _spread(use, patches[image])
    return uses


def all_over() -> ImageUse:
    """For colours that lie on the whole scene, at places that are not known."""
    _spread(use := ImageUse(read=np.array(_RGB) > 0), [])
    use.shows, use.share = np.tile(_RGB, (_SAMPLES, 1)), 1.0
    return use


def _textures(document: Document, material: Json) -> Iterator[tuple[str, Json, int, Json]]:
    for key, info in texture_infos(material):
        texture = document.root["textures"][info["index"]]
        sampler = document.root["samplers"][texture["sampler"]] if "sampler" in texture else {}
        if (image := image_of(texture)) is not None:
            yield key.removesuffix("Texture"), info, image, sampler


def _shows(material: Json, kind: str, is_animated: bool) -> Array:
    shows, pbr = np.array(_SHOWS.get(kind, _UNKNOWN)), material.get("pbrMetallicRoughness", {})
    if kind in ("baseColor", "diffuse") and material.get("alphaMode", "OPAQUE") == "OPAQUE":
        shows[3] = 0
    if kind == "metallicRoughness" and not is_animated:
        shows[2] *= pbr.get("metallicFactor", 1) != 0
    return shows


def _glow(material: Json) -> float:
    extension = material.get("extensions", {}).get("KHR_materials_emissive_strength", {})
    return float(max(extension.get("emissiveStrength", 1), 1) ** (1 / 2.2))


def _surfaces(document: Document, weights: Mapping[str, float]) -> list[tuple[Json, Array, Array]]:
    """Each primitive's triangles, with their shares of the scene. A vast ground counts for less."""
    nodes = document.all("nodes")
    world, copies = world_matrices(nodes)[0], dict[int, list[tuple[Array, float]]]()
    for index, node in enumerate(nodes):
        if "mesh" in node:
            weight = weights.get(node.get("name", ""), 1.0)
            copies.setdefault(node["mesh"], []).append(
                (mesh_matrices(document, index, world), weight)
            )
    meshes = []
    for mesh, placed in copies.items():
        linear = np.vstack([matrices for matrices, _ in placed])[:, :3, :3]
        # What each copy does to an area that faces along each axis.
        stretch = np.linalg.norm(
            np.cross(linear[..., [1, 2, 0]], linear[..., [2, 0, 1]], axis=1), axis=1
        )
        weight = float(np.mean([each for _, each in placed]))
        parts = []
        for primitive in document.root["meshes"][mesh]["primitives"]:
            if "POSITION" in primitive["attributes"]:
                triangles = read_triangles(document, primitive, mesh)
                points = read_floats(document, primitive["attributes"]["POSITION"], 3)
                areas = np.linalg.norm(
                    area_vectors(points, triangles) * stretch.sum(axis=0), axis=1
                )
                parts.append((primitive, triangles, areas))
        meshes.append((parts, sum(areas.sum() for _, _, areas in parts), weight))
    totals = np.array([total for _, total, _ in meshes], float)
    factors = vast_factors(totals) * [weight for _, _, weight in meshes]
    factors /= (totals * factors).sum() or 1
    return [
        (primitive, triangles, areas * factor)
        for (parts, _, _), factor in zip(meshes, factors, strict=True)
        for primitive, triangles, areas in parts
    ]


def _spread(use: ImageUse, patches: list[_Patch]) -> None:
    random = np.random.default_rng(0)
    areas = np.concatenate([np.zeros(0), *(patch.areas for patch in patches)])
    use.share = float(areas.sum())
    if not use.share > 0:  # No scene shows it, but a program may.
        use.places, use.cutoffs = random.random((_SAMPLES, 2)), np.full(_SAMPLES, np.nan)
        use.shows = np.tile(use.read * _UNKNOWN, (_SAMPLES, 1))
        return
    chosen = np.searchsorted(areas.cumsum(), (np.arange(_SAMPLES) + 0.5) / _SAMPLES * use.share)
    owners = np.repeat(np.arange(len(patches)), [len(patch.areas) for patch in patches])[chosen]
    corners = np.nan_to_num(np.vstack([patch.uv for patch in patches])[chosen], posinf=0, neginf=0)
    places = np.einsum("nk,nkx->nx", random.dirichlet(np.ones(3), _SAMPLES), corners)
    wraps = np.array(
        [[x.sampler.get(key, pygltflib.REPEAT) for key in ("wrapS", "wrapT")] for x in patches]
    )
    use.places = np.select(
        [wraps[owners] == pygltflib.CLAMP_TO_EDGE, wraps[owners] == pygltflib.MIRRORED_REPEAT],
        [places.clip(0, 1), 1 - np.abs(places % 2 - 1)],
        places % 1,
    )
    use.shows = np.array([patch.shows for patch in patches])[owners]
    use.cutoffs = np.array([patch.cutoff for patch in patches])[owners]
    use.is_palette = bool(np.mean(np.ptp(corners, axis=1).max(axis=1) < 1e-6) > 0.5)
