"""Maps whose channels the user chooses, as mask=metallic,ao,0,1-roughness."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..edsl.errors import ShadeloomError
from ..files.srgb import to_srgb
from ..geometry.topology import Array
from .maps import CHANNEL_SLOTS, DEFAULTS, NORMALS, Maps, Slot

_MESH_MAPS = {"ao": 1, "curvature": 1, "id": 3, "world_normal": 3, "position": 3, "light": 3}
_WIDTHS = (
    {name: slot.width for name, (_, slot) in CHANNEL_SLOTS.items()} | _MESH_MAPS | {"height": 1}
)
_TERM = re.compile(r"(1-)?([a-z_]+)(?:\.([rgbxyz]))?")


class Term(NamedTuple):
    """What one channel of a pack holds."""

    source: str  # or "" for none, which is black
    component: int = 0
    is_inverted: bool = False

    @property
    def label(self) -> str:
        if self.source == "roughness" and self.is_inverted:
            return "smoothness"
        component = f".{'rgb'[self.component]}" if _WIDTHS[self.source] > 1 else ""
        return "1-" * self.is_inverted + self.source + component


@dataclass(frozen=True)
class Pack:
    name: str
    terms: tuple[Term, ...]

    @classmethod
    def parse(cls, text: str) -> Pack:
        name, _, rest = text.replace(" ", "").partition("=")
        words = rest.lower().split(",")
        if not re.fullmatch(r"[\w-]{1,32}", name) or not rest or len(words) not in (1, 3, 4):
            raise ShadeloomError(
                "a pack is a name and one, three or four channels, as "
                f"mask=metallic,occlusion,0,1-roughness, not '{text}'"
            )
        return cls(name, tuple(map(_term, words)))

    def check(self, mesh_maps: Collection[str], has_height: bool) -> None:
        """Raise if it needs a map that is not baked."""
        for source in (term.source for term in self.terms):
            if source in _MESH_MAPS and source not in mesh_maps:
                raise ShadeloomError(f"the pack {self.name} needs the mesh map {source}: add it")
            if source == "height" and not has_height:
                raise ShadeloomError(f"the pack {self.name} needs the height map: turn it on")

    @property
    def slots(self) -> tuple[Slot, ...]:
        """It counts as sRGB if all its colour channels come from colours."""
        sources = [CHANNEL_SLOTS.get(term.source) for term in self.terms[:3]]
        is_srgb = all(found and found[1].encoding == "srgb" for found in sources)
        encodings = ["srgb" if is_srgb else "linear"] * 3 + ["linear"]
        return tuple(
            Slot(x.label, k, 1, encodings[k]) for k, x in enumerate(self.terms) if x.source
        )

    def pixels(self, maps: Maps, flips_green: bool) -> Array:
        """With `flips_green`, normals are DirectX's."""
        like = maps.images["base_color"]
        top, pixels = (
            np.iinfo(like.dtype).max,
            np.zeros((*like.shape[:2], len(self.terms)), like.dtype),
        )
        for number, term in enumerate(self.terms):
            pixels[..., number] = _levels(term, maps, top) if term.source else 0
            is_green = term.source in NORMALS and term.component == 1
            if term.is_inverted != (is_green and flips_green):
                pixels[..., number] = top - pixels[..., number]
        return pixels


def _term(word: str) -> Term:
    if word in ("0", "1"):
        return Term("", 0, word == "1")
    found = _TERM.fullmatch(
        {"smoothness": "1-roughness", "1-smoothness": "roughness"}.get(word, word)
    )
    if not found or found[2] not in _WIDTHS:
        raise ShadeloomError(f"a pack has no channel '{word}': take 0, 1, {', '.join(_WIDTHS)}")
    component, width = "rgbxyz".index(found[3] or "r") % 3, _WIDTHS[found[2]]
    if component >= width or (width > 1 and not found[3]):
        choices = [f"{found[2]}.{letter}" for letter in "rgb"[:width]] if width > 1 else [found[2]]
        raise ShadeloomError(f"a pack's channel holds one value: take {' or '.join(choices)}")
    return Term(found[2], component, bool(found[1]))


def _levels(term: Term, maps: Maps, top: int) -> Array:
    """As the source's own file has them. Thickness is the mesh map, if that was baked."""
    if term.source in maps.mesh_maps:
        return maps.mesh_maps[term.source].levels(maps.images["base_color"].dtype)[
            ..., term.component
        ]
    if term.source == "height" and maps.height is not None:
        return np.asarray(
            np.rint((maps.height - maps.height.min()) / (np.ptp(maps.height) or 1) * top)
        )
    if term.source not in CHANNEL_SLOTS:
        raise ShadeloomError(f"a pack needs the {term.source} map, which this set lacks")
    name, slot = CHANNEL_SLOTS[term.source]
    if name in maps.images:
        return maps.images[name][..., slot.first + term.component]
    value = np.atleast_1d(maps.constants.get(term.source, DEFAULTS[term.source])).astype(float)
    value = {"srgb": to_srgb(value), "direction": value / 2 + 0.5}.get(slot.encoding, value)
    return np.asarray(np.rint(value[term.component].clip(0, 1) * top))
