"""Text in panels and dialogs."""

from __future__ import annotations

from typing import Any

import blf

_PANEL_PADDING = 78  # beside a message: the tabs, the margins and the icon, at a scale of 1
_MOST_LINES = 8


def wrapped(layout: Any, context: Any, text: str, icon: str, inset: int = 0) -> None:
    """Text that is broken into lines to fit, which Blender's labels are not."""
    scale = context.preferences.system.ui_scale or 1
    max_width = context.region.width - (_PANEL_PADDING + inset) * scale if context.region else 400
    blf.size(0, context.preferences.ui_styles[0].widget.points * scale)
    lines = [line for part in text.splitlines() for line in _wrap(part, max_width)]
    column = layout.column(align=True)
    column.scale_y = 0.8
    for number, line in enumerate(lines[:_MOST_LINES]):
        more = " …" if number + 1 == _MOST_LINES < len(lines) else ""
        column.label(text=line + more, icon="BLANK1" if number else icon, translate=False)


def _wrap(text: str, max_width: float) -> list[str]:
    lines: list[str] = []
    for word in text.split():
        if lines and blf.dimensions(0, f"{lines[-1]} {word}")[0] <= max_width:
            lines[-1] += f" {word}"
            continue
        lines.append("")
        for letter in word:  # a path may be longer than a line
            if blf.dimensions(0, lines[-1] + letter)[0] > max_width:
                lines.append("")
            lines[-1] += letter
    return lines


def mesh_maps(layout: Any, settings: Any, for_gltf: bool = True, heading: bool = True) -> None:
    """A button for each mesh map, and the options of those that are chosen."""
    if heading:
        layout.label(text="Mesh Maps")
    grid = layout.grid_flow(row_major=True, columns=2, even_columns=True, align=True)
    grid.use_property_split = False
    for item in settings.bl_rna.properties["maps"].enum_items:
        grid.prop_enum(settings, "maps", item.identifier)
    column = layout.column()
    if "ao" in settings.maps:
        column.prop(settings, "ao_distance")
    if "light" in settings.maps:
        column.prop(settings, "light_samples")
        if for_gltf:
            column.prop(settings, "light_as")
