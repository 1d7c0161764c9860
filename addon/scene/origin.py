"""The open file as the origin of an output."""

from __future__ import annotations

import secrets
from pathlib import Path

import bpy

from ...files.inputs import Inputs
from ...files.ownership import Origin
from .. import current
from .file_references import files_read

# A script builds its unsaved scenes again in each run, but a user's is new in each window.
_SESSION = "" if bpy.app.background else secrets.token_hex(8)
_unsaved: dict[int, str] = {}  # by the scene's session_uid


def scene_origin(selected_only: bool = False, inputs: Inputs | None = None) -> Origin:
    """Without `inputs`, they are all the files that the open one reads."""
    context, inputs = current.context(), inputs or Inputs(files_read())
    selected = context.view_layer.objects.selected if selected_only else ()
    part = "\0".join([context.scene.name_full, *sorted(obj.name_full for obj in selected)])
    scene = context.scene.session_uid
    if bpy.data.filepath:
        return Origin(Path(bpy.data.filepath), inputs, part, _unsaved.get(scene))
    name = _unsaved.setdefault(scene, f"untitled.{_SESSION}{len(_unsaved)}")
    return Origin(name, inputs, part)
