"""What a set's JSON file records of its origin, by which a later bake knows its own files."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..files.ownership import digest, inspect, listing, seems_unchanged, unchanged

_FIELDS = {"version", "name", "size", "packing", "normals", "maps", "constants", "scales"}
_MOST_BYTES = 1 << 20


@dataclass(frozen=True)
class Description:
    """A set's JSON file that lies in a folder."""

    path: Path
    name: str  # of the set
    files: Mapping[str, str]  # the digests of those that were written with it
    has_origin: bool  # Those of Shadeloom 0.1.0 have none, and no digests.
    input: str | None = None  # None if it is not known, or if this file has been edited
    part: str | None = None
    frames: range | None = None  # all that were baked with it

    @property
    def stem(self) -> str:
        return self.path.name.partition(".")[0]

    def unchanged_files(self) -> list[str]:
        """Itself, and those of its files that nobody has edited."""
        folder = self.path.parent
        if self.has_origin:
            return [self.path.name, *unchanged(folder, self.files)]
        maps = (name for name in self.files if name.startswith(f"{self.stem}_"))
        return [self.path.name, *(x for x in maps if seems_unchanged(folder / x, self.path))]


def encode(fields: Mapping[str, Any], origin: Mapping[str, Any], file_name: str) -> bytes:
    """The file, with a digest of its own name and values."""
    content: dict[str, Any] = {**fields, "origin": dict(origin)}
    content["origin"]["digest"] = _digest_of(content, file_name)
    return json.dumps(content, indent=1).encode() + b"\n"


def read(path: Path) -> Description | None:
    """None if the file describes no set."""
    with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
        content = json.loads(inspect(path, _MOST_BYTES))
        name, maps = str(content["name"]), {str(x["file"]): "" for x in content["maps"].values()}
        if content.keys() == _FIELDS:
            return Description(path, name, maps, has_origin=False)
        origin = content["origin"]
        files = maps | dict(origin["files"].items())
        if origin.pop("digest") != _digest_of(content, path.name):
            return Description(path, name, files, has_origin=True)
        frames = range(*origin["frames"]) if origin["frames"] else None
        return Description(path, name, files, True, origin["input"], origin["part"], frames)
    return None


def in_folder(folder: Path) -> Iterator[Description]:
    """All that a folder holds."""
    paths = (folder / name for name in listing(folder) if name.endswith(".json"))
    return filter(None, map(read, paths))


def _digest_of(content: Mapping[str, Any], file_name: str) -> str:
    """Of values and not of bytes, since Git may change the ends of lines."""
    return digest(json.dumps([file_name, content], sort_keys=True).encode())
