"""What the last export wrote, and what the last bake had to say."""

from __future__ import annotations

from typing import Any

from ..addon import labels, messages, status
from ..naming import counted
from .parts import error

_MOST_MESSAGES = 12  # of each kind


def draw_outcome(layout: Any, context: Any) -> None:
    last = status.last
    if last.error:
        error(layout, context, last.error, last.location)
    if last.output:
        _output(layout.box(), context, last.output)
    if last.warnings or last.notes:
        _messages(layout, context, messages.merged(last.warnings), messages.merged(last.notes))


def _output(box: Any, context: Any, output: status.Output) -> None:
    row = box.row()
    row.label(text=f"{output.path.name}, {_size(output.bytes)}", icon="CHECKMARK", translate=False)
    row.operator("wm.path_open", text="", icon="FILE_FOLDER").filepath = str(output.folder)
    counts = ", ".join(counted(count, noun) for noun, count in output.counts.items())
    labels.wrapped(box, context, f"{counts}\n{output.path}", "BLANK1", inset=10)


def _size(count: int) -> str:
    return f"{count / 1e6:,.1f} MB" if count >= 1e6 else f"{max(count / 1e3, 1):.0f} kB"


def _messages(
    layout: Any, context: Any, warnings: list[messages.Message], notes: list[messages.Message]
) -> None:
    """Folded, or they would push the settings off the screen."""
    header, body = layout.panel("shadeloom_messages", default_closed=True)
    icon = "ERROR" if warnings else "INFO"
    header.label(text=messages.heading(len(warnings), len(notes)), icon=icon)
    if not body:
        return
    for warning in warnings[:_MOST_MESSAGES]:
        box, first = body.box(), warning.first
        labels.wrapped(box, context, str(warning), "ERROR", inset=10)
        if getattr(first, "node", ""):
            button = box.operator("shadeloom.show_node", text=first.place, icon="NODE_SEL")
            button.material, button.node = first.material, first.node
            button.groups = "\n".join(first.groups)
    for note in notes[:_MOST_MESSAGES]:
        labels.wrapped(body, context, str(note), "INFO")
    if hidden := len(warnings[_MOST_MESSAGES:]) + len(notes[_MOST_MESSAGES:]):
        body.label(text=f"and {hidden} more, in the Info editor", icon="BLANK1")
