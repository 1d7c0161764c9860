"""The sidebar's menus of presets, with their thumbnails. Making them runs no script."""

from __future__ import annotations

import hashlib
import os
from pathlib import Path
from typing import Any

import bpy

from . import preferences

Item = tuple[str, str, str, Any, int]

CATEGORY, SEARCH = "shadeloom_category", "shadeloom_search"  # properties of the window manager
ALL = "All"
_FIRST_CHOICE = "brick"  # for a source that names none, whatever comes before it in the alphabet

_presets: dict[object, list[Any]] = {}
_category_numbers: dict[str, int] = {}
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
        _menus[key] = [
            (preset.name, label(preset.name), preset.description, _icon(preset), number)
            for number, preset in enumerate(_described(kind))
        ]
    return _menus[key]


def _described(kind: str) -> list[Any]:
    key = kind, tuple(files().values())
    if key not in _presets:
        from ..loading.presets import list_presets

        listed = list_presets(preferences.preset_folder())
        _presets[key] = [each for each in listed if each.kind == kind]
    return _presets[key]


def category_items(_owner: Any, _context: Any) -> list[Item]:
    """For the menu that narrows the grid."""
    from ..loading.presets import categories

    names = ALL, *categories(_described("material"))
    if names not in _menus:
        # A number must mean the same category after a preset of a new one has been added.
        _menus[names] = [
            (name, name, "", "NONE", _category_numbers.setdefault(name, len(_category_numbers)))
            for name in names
        ]
    return _menus[names]


def found() -> list[str]:
    """The materials that the category and the search leave."""
    manager = bpy.context.window_manager
    category = getattr(manager, CATEGORY)
    wanted = getattr(manager, SEARCH), "" if category == ALL else category
    return [preset.name for preset in _described("material") if preset.matches(*wanted)]


def grid_items(source: Any, _context: Any) -> list[Item]:
    """Those that are `found`, and the source's own, which the closed grid shows."""
    every, names, own = items("material"), found(), chosen_index(source)
    shown = [item for item in every if item[0] in names or item[4] == own]
    return _menus.setdefault(tuple(shown), shown)


def register() -> None:
    """The category and the search are the window's, so that no file stores them."""
    narrowing = {
        CATEGORY: bpy.props.EnumProperty(
            name="Category", description="Which presets the grid shows", items=category_items
        ),
        SEARCH: bpy.props.StringProperty(
            name="Search",
            description="Words in the names, categories or descriptions of the presets to show",
            options={"TEXTEDIT_UPDATE"},
        ),
    }
    for name, definition in narrowing.items():
        setattr(bpy.types.WindowManager, name, definition)


def unregister() -> None:
    """Undo `register`."""
    for name in (CATEGORY, SEARCH):
        delattr(bpy.types.WindowManager, name)
    forget()


def menu_items(source: Any, _context: Any) -> list[Item]:
    """For a stored source."""
    return items(source.defines)


def chosen_index(source: Any) -> int:
    """The file stores a name, so that it means the same after presets are added."""
    names = [item[0] for item in items(source.defines)]
    known = [name for name in (source.preset_name, _FIRST_CHOICE) if name in names]
    return names.index(known[0]) if known else 0


def choose_index(source: Any, index: int) -> None:
    """Store the choice."""
    source.preset_name = items(source.defines)[index][0]


def thumbnail_path(script: Path) -> Path:
    """A picture that came with the preset, or else where one is kept once it has been made."""
    folders = script.parent, script.parent.parent / "thumbnails"
    for path in (folder / (script.stem + end) for folder in folders for end in (".png", ".webp")):
        if path.is_file():
            return path
    digest = hashlib.sha256(script.read_bytes()).hexdigest()[:16]
    return Path(bpy.utils.user_resource("DATAFILES"), "shadeloom", "thumbnails", f"{digest}.png")


def forget() -> None:
    """Look at the folders again when a menu is next needed."""
    global _icons, _listing
    _listing = None
    _menus.clear()
    _presets.clear()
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
