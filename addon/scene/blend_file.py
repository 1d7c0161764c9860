"""Opening a .blend file, for the command."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

import bpy

from ...edsl.errors import ShadeloomError

_MARKS = (b"BLENDER", b"\x1f\x8b", b"\x28\xb5\x2f\xfd")  # plain, gzip and Zstandard
# Errors of Blender's loader about data that no bake and no export reads.
_HARMLESS = re.compile(r"\b(sequence strips?|sequencer|sounds?|keymaps?)\b", re.IGNORECASE)


def open_blend(path: Path | str, trust_scripts: bool = False) -> list[str]:
    """Make this the open file. Gives warnings about what Blender could not read of it.

    Its auto-run texts and its drivers' Python run only with `trust_scripts`.
    """
    if not Path(path).is_file():
        raise ShadeloomError(f"there is no file at {path}")
    loaded: list[bool] = []

    def note_loaded(*_: object) -> None:
        loaded.append(True)

    handlers: Any = bpy.app.handlers
    handlers.load_post.append(handlers.persistent(note_loaded))
    try:
        bpy.ops.wm.open_mainfile(filepath=_absolute(Path(path)), use_scripts=trust_scripts)
    except RuntimeError as error:  # for any error in the report, even if the file has opened
        if not loaded:
            raise ShadeloomError(f"cannot open {path}: {_cause(Path(path), str(error))}") from error
        errors = (line.removeprefix("Error: ").strip() for line in str(error).splitlines())
        serious = (each for each in dict.fromkeys(errors) if each and not _HARMLESS.search(each))
        return [f"Blender could not read all of {Path(path).name}: {each}" for each in serious]
    finally:
        handlers.load_post.remove(note_loaded)
    return []


def _absolute(path: Path) -> str:
    """Links stay as they are, since Blender starts `//` from the path that a file is opened by."""
    result = Path()
    for part in path.absolute().parts:
        # Blender would cancel `..` against a link's name, and open another file than the system.
        result = result.resolve().parent if part == ".." else result / part
    return str(result)


def _cause(path: Path, said: str) -> str:
    """Blender's own words speak of DNA blocks and unsupported formats."""
    try:
        with path.open("rb") as file:
            head = file.read(64)
    except OSError as error:
        return str(error.strerror)
    if not head:
        return "it is empty"
    if head.startswith(b"version https://git-lfs"):
        return "it is a Git LFS pointer: run `git lfs pull`"
    if not head.startswith(_MARKS):
        return "it is not a .blend file"
    if "Missing DNA block" in said:
        return f"it is cut short or damaged. Copy it again, or try Blender's backup, {path.name}1"
    return f"Blender {bpy.app.version_string} says: {said.strip().removeprefix('Error: ')}"
