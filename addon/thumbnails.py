"""Pictures of the user's own presets."""

from __future__ import annotations

from functools import partial
from typing import Any

from ..edsl.errors import ShadeloomError
from . import preferences, tasks
from .presets import forget, thumbnail_path
from .scripting import sources


def refresh(only: str = "") -> tasks.Steps[list[str]]:
    """Read the folders again, and make the user's presets' thumbnails. Gives what went wrong."""
    from ..files.writing import write_files
    from ..loading.presets import BUILT_IN, list_presets

    problems = []
    forget()
    for preset in list_presets(preferences.preset_folder()):
        if (
            preset.kind != "material"
            or BUILT_IN in preset.path.parents
            or only not in ("", preset.name)
        ):
            continue
        try:
            if (path := thumbnail_path(preset.path)).is_file():
                continue
            material = sources.material(preset.name)[0]
        except (ShadeloomError, OSError) as error:
            problems.append(f"{preset.name}: {error}")
            continue
        picture = yield partial(_thumbnail, material)
        if isinstance(picture, bytes):
            write_files({path: picture})
        else:
            problems.append(f"{preset.name}: {picture}")
    forget()
    return problems


def _thumbnail(material: Any, progress: tasks.Progress) -> bytes | ShadeloomError:
    from ..loading.failures import script_errors
    from ..preview.ball import thumbnail

    progress(0.0, f"Picturing {material.name}")
    try:
        with script_errors():
            return thumbnail(material)
    except ShadeloomError as error:
        return error
