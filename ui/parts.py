"""Pieces that several panels draw."""

from __future__ import annotations

import os
from typing import Any

from ..addon import labels, presets, scripts, status
from ..addon.scripting import assigned, controls, feeds, trust


def properties(layout: Any, animated: bool = False) -> Any:
    """A column with names on the left, as in the Properties editor."""
    column = layout.column()
    column.use_property_split, column.use_property_decorate = True, animated
    return column


def error(layout: Any, context: Any, text: str, location: Any) -> None:
    """With a button that goes to its line."""
    box = layout.box()
    box.alert = True
    labels.wrapped(box, context, text.removeprefix(f"{location}: "), "CANCEL", inset=10)
    if location:
        box.alert = False
        place = f"{os.path.basename(location.file)}, line {location.line}"
        button = box.operator("shadeloom.show_line", text=place, icon="TEXT", translate=False)
        button.script, button.line = location


def permission(layout: Any, context: Any, script: Any) -> None:
    """Ask whether a text block or a file may run."""
    is_file = isinstance(script, os.PathLike)
    box = layout.box()
    name = str(script) if is_file else script.name
    labels.wrapped(
        box, context, f"{name} is code. Allow it only if you trust its author.", "LOCKED", 10
    )
    row = box.row(align=True)
    if getattr(context, "edit_text", None) == script:
        row.operator("shadeloom.allow").script = f"text:{script.name_full}"
    else:  # in a source's panel, where Allow finds the script by itself
        read = row.operator("shadeloom.show_line", text="Read")
        read.script = name if is_file else script.name_full
        row.operator("shadeloom.allow")


def source_choice(layout: Any, context: Any, source: Any) -> None:
    """Which preset, text or file; and what stands in its way."""
    layout.row().prop(source, "kind", expand=True)
    script_choice(layout, context, source)


def script_choice(layout: Any, context: Any, source: Any) -> None:
    """The same, once the kind is chosen."""
    layout.context_pointer_set("shadeloom_source", source)
    if source.kind == "PRESET":
        _preset_choice(layout, context, source)
    elif source.kind == "TEXT":
        row = layout.row(align=True)
        row.prop(source, "text", text="")
        new = row.operator("shadeloom.new_script", text="", icon="ADD")
        kernel = "image_kernel" if controls.is_feed(source) else "mesh_kernel"
        new.template = "material" if source.defines == "material" else kernel
    elif source.kind == "FILE":
        layout.prop(source, "filepath", text="")
    else:
        return
    script = assigned.script_of(source)
    if script is not None and not trust.is_allowed(script):
        permission(layout, context, script)
        return
    problem = assigned.problem_of(source)
    if script is not None and (source.entry or (problem and not problem.location)):
        properties(layout).prop(source, "entry")
    if problem and str(problem) != status.last.error:
        error(layout, context, str(problem), problem.location)


def _preset_choice(layout: Any, context: Any, source: Any) -> None:
    column, has_grid = layout.column(align=True), source.defines == "material"
    if has_grid:
        column.template_icon_view(
            source, "preset_in_grid", show_labels=True, scale=5, scale_popup=5
        )
    row = column.row(align=True)
    row.prop(source, "preset_in_grid" if has_grid else "preset", text="")
    row.operator("shadeloom.new_script", text="", icon="GREASEPENCIL").preset = source.preset
    if has_grid:
        row = column.row(align=True)
        row.prop(context.window_manager, presets.CATEGORY, text="")
        row.prop(context.window_manager, presets.SEARCH, text="", icon="VIEWZOOM")
        if not presets.found():
            column.label(text="No preset matches", icon="INFO")


def source_controls(layout: Any, context: Any, source: Any) -> None:
    """One row for each parameter."""
    column = properties(layout, animated=True)
    for control in controls.in_use(source):
        name = {"text": presets.label(control.parameter), "translate": False}
        if control.kind == controls.NUMBERS and controls.VALUE in control:
            column.prop(control, f'["{controls.VALUE}"]', **name)
        elif control.kind in (controls.IMAGE, controls.ARRAY):
            column.label(**name)
            input_choice(column, context, control)
        elif control.kind == controls.OBJECT:
            column.prop(control, "object", **name)
        else:
            column.prop(control, "text", placeholder=control.hint, **name)


def input_choice(layout: Any, context: Any, holder: Any) -> None:
    """An image or an object, or in its place a kernel."""
    row, feed = layout.row(align=True), feeds.feed_of(holder)
    row.use_property_split = row.use_property_decorate = False
    if feed:
        row.prop(feed, "kind", expand=True)
    elif holder.kind == controls.ARRAY:
        row.prop(holder, "object", text="")
        row.prop(holder, "text", text="", placeholder=holder.hint)
    else:
        row.template_ID(holder, "image", open="image.open")
    if hasattr(holder, "uses_kernel"):
        row.prop(holder, "uses_kernel", text="", icon="PHYSICS")
    if feed:
        feed_settings(layout.box(), context, feed)


def feed_settings(layout: Any, context: Any, feed: Any) -> None:
    """The kernel whose output a material reads, once its kind is chosen, and its controls."""
    layout.use_property_split = False
    script_choice(layout, context, feed)
    if assigned.is_chosen(feed) and not assigned.needs_permission(feed):
        column = properties(layout)
        if len(names := feed.outputs.split()) > 1:
            column.prop(feed, "output", placeholder=names[0])
        if feed.makes_images:
            column.prop(feed, "size")
        source_controls(layout, context, feed)


def emit_buttons(layout: Any, stacked: bool = False) -> None:
    """One for each target."""
    layout.label(text="Generated Code")
    row = layout.column(align=True) if stacked else layout.row(align=True)
    for target in scripts.SUFFIXES:
        row.operator("shadeloom.emit", text=target.upper()).target = target


def progress(layout: Any, task: Any) -> None:
    """A bar, and the button that stops it."""
    share, stage = task.progress
    row = layout.row(align=True)
    row.progress(factor=share, text=stage or "Starting")
    row.operator("shadeloom.cancel", text="", icon="X")
