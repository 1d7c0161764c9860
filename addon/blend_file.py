"""Opening a .blend file, for the command."""

from __future__ import annotations

from pathlib import Path

import bpy

from ..edsl.errors import ShadeloomError


def open_blend(path: Path | str) -> None:
    """Make this the open file, without running any script in it."""
    if not Path(path).is_file():
        raise ShadeloomError(f"there is no file at {path}")
    try:
        bpy.ops.wm.open_mainfile(filepath=str(Path(path).resolve()), use_scripts=False)
    except RuntimeError as error:
        cause = str(error).strip().removeprefix("Error: ")
        raise ShadeloomError(f"Blender {bpy.app.version_string} cannot open it. {cause}") from error
