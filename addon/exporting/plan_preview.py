"""The plan that the export dialog shows. It is made in the background, again after each change."""

from __future__ import annotations

from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any

import bpy

from ...edsl.errors import Cancelled, ShadeloomError
from .. import current, editors, status, tasks
from ..watching import updates

_SECONDS = 0.02  # between looks at the work


@dataclass
class Preview:
    """What there is to show."""

    options: dict[str, Any]
    heading: str = "Planning…"
    lines: list[tuple[str, str]] = field(default_factory=list)
    task: tasks.Task[None] | None = None


_preview: Preview | None = None


def of(options: dict[str, Any]) -> Preview:
    """For the export operator's properties. It may be called while drawing."""
    global _preview
    if _preview is None or _preview.options != options:
        stop()
        _preview = Preview(options)
        _preview.task = tasks.Task(_steps(_preview))
        if not bpy.app.background:
            bpy.app.timers.register(advance)
    return _preview


def stop() -> None:
    """The dialog has closed."""
    global _preview
    if _preview and _preview.task:
        _preview.task.cancel()
    if bpy.app.timers.is_registered(advance):
        bpy.app.timers.unregister(advance)
    _preview = None


def advance() -> float | None:
    """A timer."""
    if _preview is None or _preview.task is None:
        return None
    try:
        window = next(iter(current.context().window_manager.windows), None)
        with updates.ignored(), bpy.context.temp_override(window=window):
            if status.running or not _preview.task.advance():
                return _SECONDS
    except Cancelled:
        _preview.heading = "No plan"
    except ShadeloomError as error:
        _preview.heading, _preview.lines = "No plan", [("Error", str(error))]
    _preview.task = None
    for area in editors.areas("FILE_BROWSER"):
        area.tag_redraw()
    return None


def _steps(preview: Preview) -> tasks.Steps[None]:
    yield from tasks.warm_up()
    from ...plan import report
    from .. import actions
    from ..node_trees.node_material import trace_ahead
    from .scene_bake import SceneBaker

    options = SimpleNamespace(**preview.options)
    if not options.material:
        yield from trace_ahead(list(current.context().scene.objects))
    request = actions.make_request(options, options.material, options.values, for_gltf=True)
    baker = SceneBaker(request, options.selected_only)
    _, described = yield lambda progress: baker.plan(None, progress)
    preview.heading, preview.lines = report.summary(described), list(report.lines(described))
