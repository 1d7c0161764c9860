"""Finding presets: ordinary scripts, named by their files. Listing them runs none."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from ..edsl.errors import ShadeloomError
from .script import decode

BUILT_IN = Path(__file__).parent.parent / "presets"
USER_FOLDER_VARIABLE = "SHADELOOM_PRESETS"

_KINDS = {"": "material", "materials": "material", "kernels": "kernel"}  # by subfolder
_DOCSTRING = re.compile(r"""(?:[ \t]*(?:#.*)?\r?\n)*[rR]?("{3}|'{3})\s*(.*?)\s*(?:\1|\n)""")
_CATEGORY = re.compile(r"""^CATEGORY\s*=\s*(["'])\s*(\S.*?)\s*\1""", re.MULTILINE)
_UNSORTED = {"material": "Other", "kernel": "Kernels"}  # for a script that names no category


class Preset(NamedTuple):
    """A script that is known by name."""

    name: str
    kind: str  # "material" or "kernel"
    path: Path
    description: str  # the first line of the file's docstring
    category: str  # from the file's line `CATEGORY = "Metal"`

    def matches(self, search: str = "", category: str = "") -> bool:
        """Whether it is in the category, and each word is in its name, category or description."""
        text = _plain(f"{self.name} {self.category} {self.description}")
        is_in_category = not category or _plain(category) == _plain(self.category)
        return is_in_category and all(word in text for word in _plain(search).split())


def list_presets(user_folder: Path | None = None) -> list[Preset]:
    """Materials, then kernels, by name. A user's preset replaces a built-in one of its name.

    The user's folder is the one given, or else the one that SHADELOOM_PRESETS names. It holds
    materials/ and kernels/; scripts that lie directly in it count as materials.
    """
    presets = [
        Preset(name, kind, path, *_describe(kind, path))
        for name, (kind, path) in preset_files(user_folder).items()
    ]
    return sorted(presets, key=lambda preset: (preset.kind != "material", preset.name))


def preset_files(user_folder: Path | None = None) -> dict[str, tuple[str, Path]]:
    """Each preset's kind and file, by name, without opening any."""
    folders = [BUILT_IN]
    if chosen := user_folder or os.environ.get(USER_FOLDER_VARIABLE):
        folders.append(Path(os.path.expanduser(chosen)))
    return {path.stem: (kind, path) for folder in folders for kind, path in _scripts(folder)}


def categories(presets: Iterable[Preset]) -> list[str]:
    """Those that hold any of the presets, by name, with the unsorted last."""
    names = {_plain(preset.category): preset.category for preset in presets}
    return sorted(names.values(), key=lambda name: (name in _UNSORTED.values(), _plain(name)))


def _scripts(folder: Path) -> Iterator[tuple[str, Path]]:
    for subfolder, kind in _KINDS.items():
        for path in sorted((folder / subfolder).glob("*.[pP][yY]")):
            if not path.name.startswith(("_", ".")) and path.is_file():
                yield kind, path


def _describe(kind: str, path: Path) -> tuple[str, str]:
    try:
        text = decode(path.read_bytes(), str(path))
    except (OSError, ShadeloomError):  # loading it will say what is wrong
        text = ""
    summary, category = _DOCSTRING.match(text), _CATEGORY.search(text)
    return summary[2] if summary else "", category[2] if category else _UNSORTED[kind]


def _plain(text: str) -> str:
    return text.casefold().replace("_", " ")
