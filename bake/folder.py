"""Putting a bake's files into a folder, in place of the same input's earlier bake."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from ..files.inputs import Inputs
from ..files.ownership import Names, Origin, digest, seems_unchanged, taking_turns
from ..files.writing import safe_name, safe_names, write_files
from . import descriptions
from .descriptions import Description
from .godot_material import GodotMaterial
from .map_names import MapNames

_TILED = re.compile(r"(.*?)(\.1\d{3})?", re.DOTALL)


class _Draft(NamedTuple):
    path: Path
    suffix: str
    digest: str


@dataclass(frozen=True)
class _Tile:
    """One tile of a set, at one frame."""

    ending: str  # their numbers, in its files' names
    fields: dict[str, Any]
    images: dict[str, _Draft]
    material: GodotMaterial | None


class MapFolder:
    """Names are chosen last, when all frames are known and no user can paint in between."""

    def __init__(
        self,
        folder: Path,
        origin: Origin,
        draft: Callable[[Path, bytes], Path],
        frames: range | None = None,
    ) -> None:
        self._folder, self._origin, self._draft, self._frames = folder, origin, draft, frames
        self._marks, self._part = origin.marks(folder), digest(ascii(origin.part).encode())
        self._sets: dict[str, list[_Tile]] = {}
        self._model: tuple[str, _Draft] | None = None
        self.is_atlas = False  # An atlas has the same name whichever objects are on it.
        self.map_names = MapNames()
        self.notes: list[str] = []

    def add_model(self, name: str, data: bytes) -> None:
        """The .glb that has the UVs which the maps lie on."""
        stem = f"{safe_name(name)}_baked"
        self._model = stem, self._keep(stem, ".glb", data)

    def add_set(
        self,
        fields: dict[str, Any],
        images: Mapping[str, tuple[str, bytes]],
        frame: int | None,
        material: GodotMaterial | None = None,
    ) -> None:
        """What its JSON file says, and by map a suffix and bytes. NAME.1001 is a tile of NAME."""
        base, tile = split_tile(fields["name"])
        drafts = {key: self._keep(f"{safe_name(base)}_{key}", *x) for key, x in images.items()}
        ending = tile + ("" if frame is None else f".{frame:04}")
        self._sets.setdefault(base, []).append(_Tile(ending, fields, drafts, material))

    def write(self) -> list[Path]:
        """Put all in place or nothing, and only then remove what is left of the earlier bake."""
        with taking_turns(self._folder):
            found = list(descriptions.in_folder(self._folder))
            earlier = {_base(each): each.stem for each in found if self._is_same_set(each)}
            usual = dict(zip(self._sets, safe_names(self._sets), strict=True))
            names, others = self._names(found, usual | earlier)
            stems = {}
            for base in sorted(usual, key=lambda base: base not in earlier):
                endings = [f"{tile.ending}.json" for tile in self._sets[base]]
                stems[base] = names.claim(earlier.get(base, usual[base]), endings, others)
                if earlier.get(base) == stems[base] != usual[base]:
                    names.note_detour(usual[base] + endings[0], stems[base] + endings[0])
            written = write_files(self._files(names, stems))
            self.notes += names.remove_leftovers(written)
        return written

    def _keep(self, stem: str, suffix: str, data: bytes) -> _Draft:
        return _Draft(self._draft(self._folder / (stem + suffix), data), suffix, digest(data))

    def _is_same_set(self, old: Description) -> bool:
        """Another selection's sets stay, unless they are baked again."""
        is_baked_again = _base(old) in self._sets and not self.is_atlas
        return old.input in self._marks and (old.part == self._part or is_baked_again)

    def _shares_frames(self, old: Description) -> bool:
        """Ranges with no frame in common are pieces of one sequence, as a farm bakes them."""
        ours, theirs = self._frames, old.frames
        return not (ours and theirs) or any(frame in theirs for frame in ours)

    def _names(
        self, found: Sequence[Description], stems: Mapping[str, str]
    ) -> tuple[Names, set[str]]:
        """The names to choose from, and the stems of sets that are not this bake's."""
        wanted = {
            f"{stems[base]}{tile.ending}.json"
            for base, tiles in self._sets.items()
            for tile in tiles
        }
        own, reserved, others, pieces = list[str](), list[str](), set[str](), set[int]()
        for old in found:
            # With no record of its input, a set counts as this one if its name is the same.
            is_namesake = not old.has_origin and _base(old) in self._sets
            if is_namesake and old.path.name in wanted:
                own += [*old.unchanged_files(), *self._unrecorded_model(old)]
            elif self._is_same_set(old) and self._shares_frames(old):
                own += old.unchanged_files()
            else:
                reserved += old.files
                if self._is_same_set(old):
                    pieces.update(old.frames or ())
                elif not is_namesake:
                    others.add(old.stem)
        if (later := self._origin.written_later) and later.parent in Inputs([self._folder]):
            reserved.append(later.name)
        if pieces:
            self.notes.append(
                f"Earlier frames from {min(pieces)} to {max(pieces)} stay in the folder,"
                " since their range has no frame in common with this one"
            )
        return Names(self._folder, own, self._origin.inputs, reserved), others

    def _unrecorded_model(self, old: Description) -> list[str]:
        names = [f"{self._model[0]}.glb"] if self._model else []
        return [name for name in names if seems_unchanged(self._folder / name, old.path)]

    def _files(self, names: Names, stems: Mapping[str, str]) -> dict[Path, Path | bytes]:
        files: dict[Path, Path | bytes] = {}
        shared = {}
        if self._model:
            stem, draft = self._model
            model = self._folder / f"{names.claim(stem, ['.glb'])}.glb"
            files[model], shared[model.name] = draft.path, draft.digest
            self.notes.append(f"The maps lie on new UVs, which are in {model}")
        span = self._frames and [self._frames.start, self._frames.stop, self._frames.step]
        origin = {"input": self._marks[0], "part": self._part, "frames": span or None}
        for base, tiles in self._sets.items():
            endings: dict[str, list[str]] = {}  # A map has one stem for all tiles and frames.
            for tile in tiles:
                for label, image in tile.images.items():
                    endings.setdefault(label, []).append(tile.ending + image.suffix)
            stem_of = {
                key: names.claim(self.map_names.stem(stems[base], key), x)
                for key, x in endings.items()
            }
            materials = [f"{tile.ending}.tres" for tile in tiles if tile.material]
            material_stem = names.claim(stems[base], materials)
            for tile in tiles:
                maps, digests = {}, dict(shared)
                for label, image in tile.images.items():
                    name = stem_of[label] + tile.ending + image.suffix
                    maps[label] = {"file": name, **tile.fields["maps"][label]}
                    files[self._folder / name], digests[name] = image.path, image.digest
                if tile.material:
                    name = f"{material_stem}{tile.ending}.tres"
                    text = files[self._folder / name] = tile.material.encode(base, maps)
                    digests[name] = digest(text)
                name, fields = f"{stems[base]}{tile.ending}.json", tile.fields | {"maps": maps}
                content = descriptions.encode(fields, origin | {"files": digests}, name)
                files[self._folder / name] = content
        return files


def split_tile(name: str) -> tuple[str, str]:
    """A set's name, and the ending that numbers a UDIM tile, if it has one."""
    found = _TILED.fullmatch(name)
    assert found is not None
    return found[1], found[2] or ""


def _base(description: Description) -> str:
    return split_tile(description.name)[0]
