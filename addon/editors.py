"""Taking the user to a line or a node. Without a window, only the data changes."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from typing import Any

import bpy

from ..edsl.errors import ShadeloomError
from . import current
from .scripting import sources

_WITH_PANELS = ("VIEW_3D", "NODE_EDITOR", "TEXT_EDITOR")


def areas(*kinds: str) -> Iterator[Any]:
    """Those of these kinds, in every window."""
    for window in current.context().window_manager.windows:
        yield from (area for area in window.screen.areas if area.type in kinds)


def redraw() -> None:
    """Draw the sidebars again."""
    for area in areas(*_WITH_PANELS):
        for region in area.regions:
            if region.type == "UI":
                region.tag_redraw()


def is_transforming() -> bool:
    """Whether the user is in the middle of moving, turning or scaling, or of a stroke."""
    windows = current.context().window_manager.windows
    running = (each.bl_idname for window in windows for each in window.modal_operators)
    return any(name.startswith(("TRANSFORM_OT", "PAINT_OT")) for name in running)


def is_playing() -> bool:
    """Whether the animation is."""
    return any(
        each.screen.is_animation_playing for each in current.context().window_manager.windows
    )


def find_text(file: str) -> Any:
    """The text block that an error's location names, by its name or its file; or None."""
    wanted = os.path.normcase(file)
    for text in bpy.data.texts:
        path = text.filepath and os.path.normcase(sources.absolute(text.filepath, text.library))
        if text.name_full == file or path == wanted:
            return text
    return None


def move_cursor(file: str, line: int) -> None:
    """Select the line, if the script is open as a text block."""
    if (text := find_text(file)) is None:
        return
    index = min(max(line, 1), len(text.lines)) - 1
    text.select_set(index, 0, index, len(text.lines[index].body))
    for area in areas("TEXT_EDITOR"):
        space = area.spaces.active
        if space.text == text:
            if not space.top <= index < space.top + space.visible_lines:
                space.top = max(0, index - space.visible_lines // 2)
            area.tag_redraw()


def show_text(text: Any) -> None:
    """In a Text Editor, which is opened beside the current area if there is none."""
    if area := _editor("TEXT_EDITOR"):
        space = area.spaces.active
        if space.text != text:
            space.text, space.top = text, 0


def show_nodes(material: Any, groups: Sequence[str] = (), name: str = "") -> None:
    """Show a material in the Shader Editor, and select a node inside these group nodes."""
    tree, path = material.node_tree, []
    for group in groups:
        path.append(tree and tree.nodes.get(group))
        tree = getattr(path[-1], "node_tree", None)
    if tree is None or (name and name not in tree.nodes):
        raise ShadeloomError(f"{material.name} has no node '{name}' any more")
    if name:
        for node in tree.nodes:
            node.select = node.name == name
        tree.nodes.active = tree.nodes[name]
    if area := _editor("ShaderNodeTree"):
        space, obj = area.spaces.active, current.context().view_layer.objects.active
        space.shader_type = "OBJECT"
        # The slot may hold the bake, whose nodes the editor would follow.
        space.pin = not obj or obj.active_material != material
        if space.node_tree != material.node_tree:
            space.path.start(material.node_tree)
        while len(space.path) > 1:
            space.path.pop()
        for node in path:
            space.path.append(node.node_tree, node=node)
        area.tag_redraw()


def _editor(ui_type: str) -> Any:
    context = current.context()
    if bpy.app.background or context.window is None:
        return None
    screen = context.window.screen
    for area in (context.area, *screen.areas):
        if area and area.ui_type == ui_type:
            return area
    before = set(screen.areas)
    with context.temp_override(area=context.area or max(before, key=lambda area: area.width)):
        split: Any = bpy.ops.screen.area_split
        if split.poll():
            split(direction="HORIZONTAL", factor=0.4)
    for area in set(screen.areas) - before:
        area.ui_type = ui_type
        return area
    return None
