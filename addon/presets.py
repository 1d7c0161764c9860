"""The sidebar's menus of presets, with their thumbnails. Making them runs no script."""

from __future__ import annotations

import hashlib
import os
from pathlib import Path
from typing import Any

import bpy

from . import preferences

Item = tuple[str, str, str, Any, int]

# Blender needs the texts of a menu to be kept alive.
_menus: dict[object, list[Item]] = {}
_listing: tuple[object, dict[str, tuple[str, Path]]] | None = None
_icons: Any = None


def label(name: str) -> str:
    """A Python name as Blender would show it."""
    return name.replace("_", " ").replace(".", " ").title()


def files() -> dict[str, tuple[str, Path]]:
    """Each preset's kind and file, by name. The folders are searched again when one changes."""
    global _listing
    from ..loading.presets import USER_FOLDER_VARIABLE, preset_files

    folder = preferences.preset_folder()
    top = os.path.expanduser(folder or os.environ.get(USER_FOLDER_VARIABLE, ""))
    places = [os.path.join(top, name) for name in ("", "materials", "kernels") if top]
    key = top, [os.stat(place).st_mtime_ns for place in places if os.path.isdir(place)]
    if _listing is None or _listing[0] != key:
        _listing = key, preset_files(folder)
    return _listing[1]


def items(kind: str) -> list[Item]:
    """The presets of a kind, "material" or "kernel", as the items of an enum."""
    key = kind, tuple(files().values())
    if key not in _menus:
        from ..loading.presets import list_presets

        found = [each for each in list_presets(preferences.preset_folder()) if each.kind == kind]
        _menus[key] = [
            (preset.name, label(preset.name), preset.description, _icon(preset), number)
            for number, preset in enumerate(found)
        ]
    return _menus[key]


def menu_items(source: Any, _context: Any) -> list[Item]:
    """For a stored source."""
    return items(source.defines)


def chosen_index(source: Any) -> int:
    """The file stores a name, so that it means the same after presets are added."""
    names = [item[0] for item in items(source.defines)]
    return names.index(source.preset_name) if source.preset_name in names else 0


def choose_index(source: Any, index: int) -> None:
    """Store the choice."""
    source.preset_name = items(source.defines)[index][0]


def thumbnail_path(script: Path) -> Path:
    """A picture that came with the preset, or else where one is kept once it has been made."""
    name = f"{script.stem}.png"
    for path in (script.with_name(name), script.parent.parent / "thumbnails" / name):
        if path.is_file():
            return path
    digest = hashlib.sha256(script.read_bytes()).hexdigest()[:16]
    return Path(bpy.utils.user_resource("DATAFILES"), "shadeloom", "thumbnails", f"{digest}.png")


def forget() -> None:
    """Look at the folders again when a menu is next needed."""
    global _icons, _listing
    _listing = None
    _menus.clear()
    if _icons is not None:
        bpy.utils.previews.remove(_icons)
        _icons = None


def _icon(preset: Any) -> Any:
    global _icons
    if preset.kind != "material":
        return "NONE"
    try:
        path = thumbnail_path(preset.path)
    except OSError:
        return "ERROR"
    if not path.is_file():
        return "MATERIAL"
    if _icons is None:
        from bpy.utils import previews

        _icons = previews.new()
    key = str(path)
    return (_icons[key] if key in _icons else _icons.load(key, key, "IMAGE")).icon_id
