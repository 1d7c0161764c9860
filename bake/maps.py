"""The result of a bake, and the table of which channel lies where in which map."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..files.png import Strip, encode_pngs


class Slot(NamedTuple):
    """Where a PBR channel lies in a map."""

    channel: str
    first: int  # 0 to 3: red, green, blue or alpha
    width: int = 1
    encoding: str = "linear"  # or "srgb"; or "direction", which maps -1..1 to 0..1


# The packing is glTF's, so that maps go into a file as they are.
MAPS: Mapping[str, tuple[Slot, ...]] = {
    "base_color": (Slot("base_color", 0, 3, "srgb"), Slot("alpha", 3)),
    "orm": (Slot("occlusion", 0), Slot("roughness", 1), Slot("metallic", 2)),
    "normal": (Slot("normal", 0, 3, "direction"),),
    "emission": (Slot("emission", 0, 3, "srgb"),),
    "specular": (Slot("specular_color", 0, 3, "srgb"), Slot("specular", 3)),
    "clearcoat": (Slot("clearcoat", 0), Slot("clearcoat_roughness", 1)),
    "clearcoat_normal": (Slot("clearcoat_normal", 0, 3, "direction"),),
    "sheen": (Slot("sheen_color", 0, 3, "srgb"), Slot("sheen_roughness", 3)),
    "transmission": (Slot("transmission", 0), Slot("thickness", 1)),
    "anisotropy": (Slot("anisotropy_direction", 0, 2, "direction"), Slot("anisotropy", 2)),
    "iridescence": (Slot("iridescence", 0), Slot("iridescence_thickness", 1)),
}
CHANNEL_SLOTS = {slot.channel: (name, slot) for name, slots in MAPS.items() for slot in slots}
CORE_MAPS = ("base_color", "orm", "normal")
ALPHA_MODES = ("OPAQUE", "MASK", "BLEND")  # glTF's, each of which can stand for those before it
NORMALS = ("normal", "clearcoat_normal")

# What each channel is when a material does not set it. Those in no map are factors only.
DEFAULTS: Mapping[str, Any] = {
    "base_color": (0.8, 0.8, 0.8),
    "alpha": 1.0,
    "metallic": 0.0,
    "roughness": 0.5,
    "emission": (0.0, 0.0, 0.0),
    "occlusion": 1.0,
    "normal": (0.0, 0.0, 1.0),
    "ior": 1.5,
    "specular": 1.0,
    "specular_color": (1.0, 1.0, 1.0),
    "clearcoat": 0.0,
    "clearcoat_roughness": 0.0,
    "clearcoat_normal": (0.0, 0.0, 1.0),
    "sheen_color": (0.0, 0.0, 0.0),
    "sheen_roughness": 0.0,
    "transmission": 0.0,
    "thickness": 0.0,
    "attenuation_color": (1.0, 1.0, 1.0),
    "attenuation_distance": 0.0,  # nothing is absorbed
    "anisotropy": 0.0,
    "anisotropy_direction": (1.0, 0.0),
    "iridescence": 0.0,
    "iridescence_thickness": 400.0,
    "iridescence_ior": 1.3,
    "unlit": 0.0,
}


@dataclass(frozen=True, eq=False)
class MeshMap:
    """A map of a surface's shape, place or light."""

    # (height, width, 1 or 3), bottom row first: uint16, or floats, which may go above 1.
    texels: NDArray[Any]
    # For its description. With a "range", the texels run from its first value to its second.
    facts: Mapping[str, Any] = field(default_factory=dict)

    def shares(self) -> NDArray[np.float32]:
        """From 0 to 1."""
        top = 0xFFFF if self.texels.dtype == np.uint16 else 1
        return self.texels.astype(np.float32) / np.float32(top)

    def values(self) -> NDArray[np.float32]:
        low, high = np.array(self.facts.get("range", (0, 1)), np.float32)
        return np.asarray(low + self.shares() * (high - low))

    def levels(self, dtype: Any) -> NDArray[Any]:
        return np.asarray(np.rint(self.shares().clip(0, 1) * np.iinfo(dtype).max).astype(dtype))


@dataclass(frozen=True, eq=False)
class Maps:
    """One set of baked maps, with glTF's meaning for every channel."""

    # By a key of MAPS: (height, width, 4) of uint8 or uint16, bottom row first. base_color, orm and
    # normal are always here. An image holds the true values of its constant channels too.
    images: Mapping[str, NDArray[Any]]
    # Linear values, for each channel of DEFAULTS that is the same all over and so needs no texture.
    # A normal counts as constant only where it is flat.
    constants: Mapping[str, Any]
    # Texels end at 1. Where a textured channel goes higher, they are to be multiplied by this.
    scales: Mapping[str, float]
    adapter: str
    warnings: tuple[str, ...] = ()
    height: NDArray[Any] | None = None  # (height, width) of float32 in scene units, if asked for
    emission_tint: tuple[float, ...] = (1.0, 1.0, 1.0)  # multiplies its texels, as the scale does
    mesh_maps: Mapping[str, MeshMap] = field(default_factory=dict)  # for a folder
    masks: tuple[Any, ...] = ()  # the Questions that its materials asked of their own meshes
    # Rows that the GPU has compressed, with the image that they are of, which is read-only.
    compressed: Sequence[tuple[NDArray[Any], Strip]] = ()

    @property
    def textured(self) -> list[str]:
        """The maps that glTF needs. Occlusion has no factor, so a constant one counts."""
        occluded = self.constants.get("occlusion") != 1
        return [n for n in self.images if self.needs_texture(n) or (n == "orm" and occluded)]

    def pixels(self, name: str) -> NDArray[Any]:
        """A map's texels, without the alpha channel if that holds nothing or is 1 all over."""
        in_alpha = [slot.channel for slot in MAPS[name] if slot.first == 3]
        used = any(self.constants.get(channel) != 1 for channel in in_alpha)
        return self.images[name][..., : 4 if used else 3]

    def to_png(self) -> dict[str, bytes]:
        """The `textured` maps as files."""
        names = self.textured
        files = encode_pngs([self.pixels(x) for x in names], [self._strips(x) for x in names])
        return dict(zip(names, files, strict=True))

    def _strips(self, name: str) -> list[Strip]:
        own, channels = self.images[name], self.pixels(name).shape[2]
        return [x for image, x in self.compressed if image is own and x.channels == channels]

    def needs_texture(self, name: str) -> bool:
        """Whether any channel of this map varies."""
        return any(slot.channel not in self.constants for slot in MAPS[name])

    def is_set(self, channel: str) -> bool:
        """Whether a channel is anything but its default."""
        value = self.constants.get(channel)
        if value is None:
            return any(slot.channel == channel for slots in MAPS.values() for slot in slots)
        return not np.allclose(value, DEFAULTS[channel])

    @property
    def features(self) -> list[str]:
        """What it needs of glTF besides the core and alpha. Most are KHR_materials_ extensions."""
        is_set = self.is_set
        if self.constants.get("unlit", 0) >= 0.5:
            return ["unlit"]
        wanted = {
            "specular": is_set("specular") or is_set("specular_color"),
            "clearcoat": is_set("clearcoat"),
            "sheen": is_set("sheen_color"),
            "transmission": is_set("transmission"),
            "volume": is_set("transmission") and is_set("thickness"),
            "ior": is_set("ior"),
            "anisotropy": is_set("anisotropy"),
            "iridescence": is_set("iridescence"),
            "emission": is_set("emission"),
        }
        return [name for name in wanted if wanted[name]]

    @property
    def is_directed(self) -> bool:
        """Whether any of it is in tangent space, and so depends on how a viewer makes that."""
        return any(map(self.is_set, (*NORMALS, "anisotropy")))

    @property
    def alpha_mode(self) -> str:
        """OPAQUE; MASK for a cut-out, whose alpha is partial only at its edges; or else BLEND."""
        if "alpha" in self.constants:
            return "OPAQUE" if self.constants["alpha"] >= 1 else "BLEND"
        alpha = self.images["base_color"][..., 3]
        clear, solid = alpha == 0, alpha == np.iinfo(alpha.dtype).max
        if solid.all():
            return "OPAQUE"
        partial = ~(clear | solid)
        soft = partial & ~(_near(clear) & _near(solid))
        return "BLEND" if np.count_nonzero(soft) > 0.1 * np.count_nonzero(partial) else "MASK"


def _near(mask: NDArray[Any]) -> NDArray[Any]:
    """Where the mask is set, or is within two texels of that."""
    for _ in range(2):
        padded = np.pad(mask, ((2, 2), (0, 0)))
        mask = np.logical_or.reduce([padded[k : k + len(mask)] for k in range(5)]).T
    return mask
