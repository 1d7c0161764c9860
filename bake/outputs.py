"""Maps as a folder of images, in the form that an engine wants."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..edsl.errors import ShadeloomError
from ..files.image_formats import encode_exr, encode_jpeg, encode_webp
from ..files.ownership import Origin
from ..files.png import encode_png
from ..files.srgb import to_linear
from ..files.writing import drafting
from ..geometry.topology import Array
from ..naming import listed
from ..plan.options import MESH_MAPS
from .channel_packs import Pack
from .folder import MapFolder, split_tile
from .godot_material import GodotMaterial
from .map_names import MapNames
from .maps import CORE_MAPS, MAPS, Maps, Slot
from .mesh_maps.images import folder_images

VERSION = 1  # of the JSON file beside the maps
SUFFIXES = {"png": ".png", "exr": ".exr", "jpeg": ".jpg", "webp": ".webp"}
PACKINGS = ("gltf", "unity", "unreal", "godot", "separate")
PROFILES = ("web", "godot", "unity", "unreal")
NORMALS = ("opengl", "directx")

_PROFILE_FIELDS: dict[str, dict[str, Any]] = {
    "web": {"image": "webp", "quality": 90},
    **{engine: {"packing": engine} for engine in PROFILES[1:]},
}
_MAP_NAMES = (
    *(*MAPS, "mask", "height", *MESH_MAPS),
    *(slot.channel for slots in MAPS.values() for slot in slots),
)
_SURFACE = {slot.channel for slot in MAPS["orm"]}
_UNITY_MASK = (Slot("metallic", 0), Slot("occlusion", 1), Slot("smoothness", 3))


def check_choice(name: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise ShadeloomError(f"the {name} must be one of {', '.join(choices)}, not {value}")


def check_qualities(*qualities: int | None) -> None:
    for quality in qualities:
        if quality is not None and not 1 <= quality <= 100:
            raise ShadeloomError(f"quality must be from 1 to 100, not {quality}")


@dataclass(frozen=True)
class OutputFormat:
    """How to write maps. Making one fails at once if they could not be written so."""

    image: str = "png"  # a key of SUFFIXES; a PNG has as many bits as the bake
    packing: str = "gltf"
    normals: str | None = None  # by default, what the packing's engine expects
    quality: int = 95  # of JPEG, and of colour in WebP
    data_quality: int | None = None  # by default `quality` in JPEG, and no loss in WebP
    names: MapNames = field(default_factory=MapNames)
    packs: tuple[Pack, ...] = ()
    profile: str | None = None

    @classmethod
    def of(
        cls, profile: str | None, names: Iterable[str] = (), packs: Iterable[str] = (), **given: Any
    ) -> OutputFormat:
        """From a user's texts. Fields that are None or left out are as the profile has them."""
        own = tuple(map(Pack.parse, packs))
        known = dict.fromkeys([*_MAP_NAMES, *(pack.name for pack in own)])
        fields = _PROFILE_FIELDS.get(profile or "", {})
        fields = fields | {key: value for key, value in given.items() if value is not None}
        return cls(names=MapNames.parse(names, known), packs=own, profile=profile, **fields)

    def __post_init__(self) -> None:
        check_choice("profile", self.profile or "web", PROFILES)
        check_choice("image format", self.image, SUFFIXES)
        check_choice("packing", self.packing, PACKINGS)
        check_choice("normal convention", self.normal_convention, NORMALS)
        check_qualities(self.quality, self.data_quality)
        if self.image != "png" and self.packing == "unity":
            raise ShadeloomError("Unity's packing keeps smoothness in alpha: write PNG")
        if self.image == "webp" and self.profile in ("unity", "unreal"):
            raise ShadeloomError(f"{self.profile.title()} reads no WebP: write PNG")
        if self.profile == "godot" and (self.packing == "unity" or self.normals == "directx"):
            raise ShadeloomError("Godot's material reads neither Unity's mask nor DirectX normals")
        if len({pack.name.casefold() for pack in self.packs}) < len(self.packs):
            raise ShadeloomError("two packs have the same name")
        for pack in self.packs:
            if len(pack.terms) == 4 and self.image == "jpeg":
                raise ShadeloomError(
                    f"the pack {pack.name} has an alpha channel, and JPEG has none"
                )
            if pack.name in _MAP_NAMES and pack.name not in ("orm", "mask"):
                raise ShadeloomError(
                    f"there is a map {pack.name} already: give the pack another name"
                )

    def check_packs(self, mesh_maps: Collection[str], has_height: bool) -> None:
        for pack in self.packs:
            pack.check(mesh_maps, has_height)

    def quality_of(self, is_color: bool) -> int | None:
        """None where WebP is to lose nothing.

        Lossy WebP halves the resolution of two channels, so data gets it only on request.
        """
        quality = self.quality if is_color else self.data_quality
        if self.image == "webp":
            return None if quality == 100 else quality
        return quality or self.quality

    @property
    def normal_convention(self) -> str:
        return self.normals or ("directx" if self.packing == "unreal" else "opengl")

    @property
    def least_bits(self) -> int:
        """What `Settings.bits` should at least be, to do the format justice."""
        return 16 if self.image == "exr" else 8


class _Picture(NamedTuple):
    name: str
    slots: tuple[Slot, ...]
    pixels: Array


def write_folder(
    sets: Mapping[str, Maps], folder: Path | str, form: OutputFormat | None = None
) -> list[Path]:
    """Write SET_MAP images and a SET.json for each set: all or none."""
    with drafting() as draft:
        output = MapFolder(Path(folder), Origin("Python", part="\0".join(sets)), draft)
        add_sets(output, sets, form or OutputFormat())
        return output.write()


def add_sets(
    output: MapFolder, sets: Mapping[str, Maps], form: OutputFormat, frame: int | None = None
) -> list[str]:
    """Encode the images of each set, and describe them. Gives warnings of what is lost."""
    output.map_names, losses = form.names, dict[str, list[str]]()
    for name, maps in sets.items():
        # A map that is constant in one tile or frame may vary in the next, so none is left out.
        every = frame is not None or bool(split_tile(name)[1])
        images = list(_images(maps, form, every))
        fields = {
            "version": VERSION,
            "name": name,
            "size": maps.images["base_color"].shape[1::-1],
            "packing": form.packing,
            "normals": form.normal_convention,
            "maps": {label: entry for label, _, _, entry in images},
            "constants": {key: np.asarray(x).tolist() for key, x in maps.constants.items()},
            "scales": {key: float(scale) for key, scale in maps.scales.items()},
        }
        material = GodotMaterial(maps) if form.profile == "godot" else None
        files = {label: (suffix, data) for label, suffix, data, _ in images}
        output.add_set(fields, files, frame, material)
        if material:
            apart = "alpha" in files and "alpha" not in maps.constants
            for loss in material.losses + ["alpha in a file of its own"] * apart:
                losses.setdefault(loss, []).append(name)
    return [f"{listed(sets)}: Godot's material leaves out {x}" for x, sets in losses.items()]


def _images(
    maps: Maps, form: OutputFormat, every: bool
) -> Iterator[tuple[str, str, bytes, dict[str, Any]]]:
    """Each image's name, suffix and bytes, and what the JSON file says of it."""
    is_directx = form.normal_convention == "directx"
    packed = [_Picture(pack.name, pack.slots, pack.pixels(maps, is_directx)) for pack in form.packs]
    usual = [each for each in _pictures(maps, form, every) if not _is_replaced(each, maps, form)]
    for picture in (*usual, *packed):
        is_srgb = any(slot.encoding == "srgb" for slot in picture.slots)
        channels = {s.channel: "rgba"[s.first : s.first + s.width] for s in picture.slots}
        space = "data" if not is_srgb else "linear" if form.image == "exr" else "srgb"
        entry = {"channels": channels, "color_space": space}
        yield picture.name, SUFFIXES[form.image], _encode(picture.pixels, is_srgb, form), entry
    yield from folder_images(maps, form.image, form.quality_of(is_color=False))
    if maps.height is None:
        return
    height = maps.height[..., None]
    entry = {"channels": {"height": "r"}, "color_space": "data"}
    if form.image == "exr":
        data = encode_exr(height.astype(np.float32))
        yield "height", ".exr", data, entry | {"range": [0.0, 1.0]}
    else:  # Eight bits would show as steps.
        low, high = float(height.min()), float(height.max())
        levels = np.rint((height - low) / ((high - low) or 1) * 0xFFFF).astype(np.uint16)
        yield "height", ".png", encode_png(levels), entry | {"range": [low, high]}


def _is_replaced(picture: _Picture, maps: Maps, form: OutputFormat) -> bool:
    """Whether packs take its name, or hold all that varies in a map of roughness and its like."""
    terms = [term for pack in form.packs for term in pack.terms]
    # Godot's material cannot turn a channel round.
    held = {x.source for x in terms if not (x.is_inverted and form.profile == "godot")}
    own = {"roughness" if x.channel == "smoothness" else x.channel for x in picture.slots}
    is_held = own <= _SURFACE and bool(own & held) and own <= held | maps.constants.keys()
    return is_held or picture.name in (pack.name for pack in form.packs)


def _pictures(maps: Maps, form: OutputFormat, every: bool) -> Iterator[_Picture]:
    for name in MAPS:
        if not (name in CORE_MAPS or maps.needs_texture(name) or (every and name in maps.images)):
            continue
        pixels = maps.pixels(name)
        slots = tuple(slot for slot in MAPS[name] if slot.first < pixels.shape[2])
        if name.endswith("normal") and form.normal_convention == "directx":
            pixels = pixels.copy()
            pixels[..., 1] = ~pixels[..., 1]
        if name == "orm" and form.packing == "unity":
            occlusion, roughness, metallic = np.moveaxis(pixels, 2, 0)
            mask = np.dstack([metallic, occlusion, np.zeros_like(metallic), ~roughness])
            yield _Picture("mask", _UNITY_MASK, mask)
        elif form.packing == "separate" or (pixels.shape[2] == 4 and not _keeps_alpha(form)):
            for slot in slots:
                own = pixels[..., slot.first : slot.first + (3 if slot.width > 1 else 1)]
                yield _Picture(slot.channel, (slot._replace(first=0),), own)
        else:
            yield _Picture(name, slots, pixels)


def _keeps_alpha(form: OutputFormat) -> bool:
    """JPEG has none, and many programs lose the colour of an EXR or a WebP where it is zero."""
    return form.image == "png" or (form.image == "webp" and form.profile is not None)


def _encode(pixels: Array, is_srgb: bool, form: OutputFormat) -> bytes:
    if form.image == "png":
        return encode_png(pixels)
    top = np.iinfo(pixels.dtype).max
    levels = np.arange(top + 1) / top
    if form.image == "exr":
        values = (to_linear(levels) if is_srgb else levels).astype(np.float32)[pixels]
        values[..., 3:] = levels[pixels[..., 3:]]
        return encode_exr(values)
    eight_bits, quality = np.rint(levels * 255).astype(np.uint8)[pixels], form.quality_of(is_srgb)
    if form.image == "jpeg":
        return encode_jpeg(eight_bits, quality or form.quality)
    return encode_webp(eight_bits, quality)
