"""Saved values of a source's controls: JSON files in Blender's folder for presets.

    {"version": 1, "values": {"wear": 0.3, "paint": [0.1, 0.2, 0.3]}}

They are data, unlike Blender's own presets, so one from a stranger runs nothing.
"""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import bpy

from ...edsl.errors import ShadeloomError
from . import assigned, controls

_FORMAT_VERSION = 1
SUFFIX = ".json"


def subfolder(source: Any) -> str:
    """Where a source's sets lie, below each of Blender's folders for presets."""
    from ...files.writing import safe_name

    text = source.text.name if source.kind == "TEXT" and source.text else ""
    name = text or source.filepath.replace("\\", "/")
    name = source.preset_name if source.kind == "PRESET" else Path(name).stem
    return f"shadeloom/{safe_name(name)}"


def save(source: Any, name: str) -> Path:
    """Write the present values, in place of any set of that name."""
    from ...files.writing import write_files

    values = controls.numbers(source, assigned.load(source))
    content = json.dumps({"version": _FORMAT_VERSION, "values": values}, indent=1)
    return write_files({path_of(source, name): content.encode()})[0]


def remove(source: Any, name: str) -> None:
    """Delete one of the user's sets."""
    try:
        path_of(source, name).unlink()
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
    """The file of one of the user's sets."""
    from ...files.writing import safe_name

    if not name.strip():
        raise ShadeloomError("a set of values needs a name")
    folder = Path(bpy.utils.user_resource("SCRIPTS"), "presets", subfolder(source))
    return folder / f"{safe_name(name.strip())}{SUFFIX}"
