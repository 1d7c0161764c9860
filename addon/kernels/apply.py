"""The last step of a run: storing every result, or none."""

from __future__ import annotations

from typing import Any

import bpy

from ...edsl.errors import ShadeloomError
from ...files.writing import system_errors
from .. import current
from ..journal import Journal, object_mode
from .job import Outcome, Subject
from .point_values import POINT_TYPES, own_values
from .write_images import store_images
from .write_mesh import store
from .write_points import store_on_points


@system_errors()
def apply(outcome: Outcome) -> None:
    """Change the scene. It may have been edited since it was read, which is then an error."""
    request = outcome.job.request
    # An undo step in Edit Mode holds the mesh alone, and one in a paint mode not even that.
    mode, only_meshes = current.context().mode, not (outcome.images or request.frames)
    needs_own_step = mode != "OBJECT" and not (mode == "EDIT_MESH" and only_meshes)
    with object_mode():
        subjects = dict.fromkeys(change.subject for change in outcome.meshes)
        objects = {subject: unchanged(subject) for subject in subjects}
        with Journal() as journal:
            for obj in objects.values():
                journal.callback(_update, obj.data)
            for change in outcome.meshes:
                if (obj := objects[change.subject]).type in POINT_TYPES:
                    store_on_points(obj, change, journal)
                else:
                    store(obj, change, request, journal)
            spent = store_images(outcome, journal)
            journal.pop_all()
        bpy.data.batch_remove(spent)
        for obj in objects.values():
            _update(obj.data)
        if needs_own_step and not bpy.app.background:
            bpy.ops.ed.undo_push(message="Run Kernel")


def _update(data: Any) -> None:
    (data.update if data.id_type == "MESH" else data.update_tag)()


def unchanged(subject: Subject) -> Any:
    """The object that was read."""
    obj = next((obj for obj in bpy.data.objects if obj.session_uid == subject.session_uid), None)
    is_there = obj is not None and obj.type in ("MESH", *POINT_TYPES)
    if not is_there or own_values(obj).fingerprint() != subject.fingerprint:
        raise ShadeloomError(f"{subject.name} changed while the kernel ran: run it again")
    return obj
