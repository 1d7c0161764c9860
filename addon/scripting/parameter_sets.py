"""Saved values of a source's controls: JSON files in Blender's folder for presets.

    {"version": 1, "name": "rust+", "script": "rusty_paint", "values": {"wear": 0.3}}

They are data, unlike Blender's own presets, so one from a stranger runs nothing.
A file's name cannot tell every two names apart, so the set holds its own and its script's.
"""

from __future__ import annotations

import json
import re
import unicodedata
from pathlib import Path
from typing import Any, NamedTuple

import bpy

from ...edsl.errors import ShadeloomError
from . import assigned, controls

_FORMAT_VERSION = 1
SUFFIX = ".json"


class SavedSet(NamedTuple):
    """A file of values."""

    path: Path
    name: str
    is_named_by_file: bool  # as one that was written by hand, or renamed


def subfolder(source: Any) -> str:
    """Where a source's sets lie, below each of Blender's folders for presets."""
    from ...files.writing import safe_name

    return f"shadeloom/{safe_name(_script_name(source))}"


def sets_in(folder: Path, source: Any) -> list[SavedSet]:
    """Those that are the source's. Scripts of similar names share a folder."""
    from ...files.writing import safe_name

    script, found = _script_name(source), []
    for path in sorted(folder.glob(f"*{SUFFIX}")):
        fields = _fields(path)
        owner, name = str(fields.get("script", script)), str(fields.get("name", ""))
        if owner != script and safe_name(owner).casefold() == safe_name(script).casefold():
            continue
        stem = unicodedata.normalize("NFC", path.stem)
        if name and re.fullmatch(rf"{re.escape(safe_name(name))}(_\d+)?", stem):
            found.append(SavedSet(path, name, False))
        else:
            found.append(SavedSet(path, bpy.path.display_name(path.name, title_case=False), True))
    return found


def save(source: Any, name: str) -> Path:
    """Write the present values, in place of any set of just that name."""
    from ...files.writing import safe_name, write_files
    from ...naming import distinct_names

    name, folder = _checked(name), _user_folder(source)
    values = controls.numbers(source, assigned.load(source))
    if (path := _find(source, name)) is None:
        taken = [unicodedata.normalize("NFC", each.stem) for each in folder.glob("*")]
        path = folder / f"{distinct_names([*taken, safe_name(name)])[-1]}{SUFFIX}"
    content = {"version": _FORMAT_VERSION, "name": name, "script": _script_name(source)}
    return write_files({path: json.dumps(content | {"values": values}, indent=1).encode()})[0]


def remove(source: Any, name: str) -> None:
    """Delete one of the user's sets."""
    if (path := _find(source, _checked(name))) is None:
        raise ShadeloomError(f"cannot remove the set '{name}': there is none of that name")
    try:
        path.unlink()
    except OSError as error:
        raise ShadeloomError(f"cannot remove the set '{name}': {error.strerror}") from error


def load(source: Any, path: Path) -> list[str]:
    """Set the controls, all or none. Gives the names that the script no longer has."""
    from ...loading.values import parse_value

    try:
        stored = json.loads(path.read_bytes())
        version, values = int(stored["version"]), dict(stored["values"])
    except OSError as error:
        raise ShadeloomError(f"cannot read {path}: {error.strerror}") from error
    except json.JSONDecodeError as error:
        cause = f"its JSON breaks at line {error.lineno}: {error.msg}"
        raise ShadeloomError(
            f"{path.name} is not a set of Shadeloom's parameters: {cause}"
        ) from error
    except (ValueError, LookupError, TypeError, OverflowError, RecursionError) as error:
        raise ShadeloomError(f"{path.name} is not a set of Shadeloom's parameters") from error
    if version > _FORMAT_VERSION:
        raise ShadeloomError(f"{path.name} was saved by a newer Shadeloom: update the add-on")
    assigned.refresh(source)
    kinds = controls.NUMBERS, controls.JSON
    names = {control.parameter for control in controls.in_use(source) if control.kind in kinds}
    known = {each.name: each for each in assigned.load(source).parameters if each.name in names}
    given = {
        name: parse_value(known[name], json.dumps(value))
        for name, value in values.items()
        if name in known
    }
    controls.assign(source, given)
    return [name for name in values if name not in known]


def path_of(source: Any, name: str) -> Path:
    """The file to load one of the user's sets from."""
    from ...files.writing import safe_name

    name = _checked(name)
    if path := _find(source, name):
        return path
    # A set that stores no name matches any name that gives its file's name.
    for each in sets_in(_user_folder(source), source):
        if each.is_named_by_file and each.path.stem.casefold() == safe_name(name).casefold():
            return each.path
    raise ShadeloomError(f"there is no set of values named '{name}'")


def _find(source: Any, name: str) -> Path | None:
    sets = sets_in(_user_folder(source), source)
    exact = [each for each in sets if unicodedata.normalize("NFC", each.name) == name]
    by_file = [each for each in sets if each.is_named_by_file and each.path.stem == name]
    return next((each.path for each in exact + by_file), None)


def _checked(name: str) -> str:
    if not name.strip():
        raise ShadeloomError("a set of values needs a name")
    return unicodedata.normalize("NFC", name.strip())


def _fields(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError, RecursionError):  # Loading it will say what is wrong.
        return {}


def _script_name(source: Any) -> str:
    text = source.text.name if source.kind == "TEXT" and source.text else ""
    name = text or source.filepath.replace("\\", "/")
    name = source.preset_name if source.kind == "PRESET" else Path(name).stem
    return unicodedata.normalize("NFC", name)


def _user_folder(source: Any) -> Path:
    return Path(bpy.utils.user_resource("SCRIPTS"), "presets", subfolder(source))
