"""Opening a .blend file, for the command."""

from __future__ import annotations

from pathlib import Path

import bpy

from ...edsl.errors import ShadeloomError

_MARKS = (b"BLENDER", b"\x1f\x8b", b"\x28\xb5\x2f\xfd")  # plain, gzip and Zstandard


def open_blend(path: Path | str) -> None:
    """Make this the open file, without running any script in it."""
    if not Path(path).is_file():
        raise ShadeloomError(f"there is no file at {path}")
    try:
        bpy.ops.wm.open_mainfile(filepath=str(Path(path).resolve()), use_scripts=False)
    except RuntimeError as error:
        raise ShadeloomError(f"cannot open {path}: {_cause(Path(path), str(error))}") from error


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
