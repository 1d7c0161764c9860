"""bpy.ops.shadeloom.show, show_node and show_line"""

from __future__ import annotations

import os
from typing import Any

import bpy
from bpy.props import BoolProperty, IntProperty, StringProperty

from ..addon import editors
from ..addon.scripting import sources
from ..addon.watching import live
from ..edsl.errors import ShadeloomError
from .common import Simple, selection


class SHADELOOM_OT_show(Simple, bpy.types.Operator):
    """Switch the selected objects between their original and their baked materials"""

    bl_idname = "shadeloom.show"
    bl_label = "Show Original or Baked"
    bl_options = {"UNDO"}

    __annotations__ = {
        "baked": BoolProperty(
            name="Baked", description="Show the bake, and not the original", options={"SKIP_SAVE"}
        )
    }

    def act(self: Any, context: Any) -> None:
        from ..addon import actions

        live.stop()
        actions.show(selection(context), self.baked)


class SHADELOOM_OT_show_node(Simple, bpy.types.Operator):
    """Show this in the Shader Editor, even while the object wears its bake"""

    bl_idname = "shadeloom.show_node"
    bl_label = "Show Node"

    __annotations__ = {
        "material": StringProperty(
            name="Material", description="A material's name", options={"SKIP_SAVE"}
        ),
        "node": StringProperty(
            name="Node", description="The node to select, if any", options={"SKIP_SAVE"}
        ),
        "groups": StringProperty(
            name="Groups",
            description="The group nodes that lead to it, one on each line",
            options={"SKIP_SAVE"},
        ),
    }

    def act(self: Any, context: Any) -> None:
        from ..addon.node_trees.node_script import find_material

        editors.show_nodes(find_material(self.material), self.groups.splitlines(), self.node)


class SHADELOOM_OT_show_line(Simple, bpy.types.Operator):
    """Go to this line in the Text Editor"""

    bl_idname = "shadeloom.show_line"
    bl_label = "Show Line"
    bl_options = {"UNDO"}

    __annotations__ = {
        "script": StringProperty(
            name="Script", description="A text's name, or a file to open", options={"SKIP_SAVE"}
        ),
        "line": IntProperty(
            name="Line", description="Counted from 1", default=1, min=1, options={"SKIP_SAVE"}
        ),
    }

    def act(self: Any, context: Any) -> None:
        script = self.script
        if script.startswith("//"):
            script = str(sources.argument_path(script))
        text = editors.find_text(script)
        if text is None:
            if not os.path.isfile(script):
                raise ShadeloomError(f"there is no script {self.script}")
            if not script.lower().endswith((".py", ".wgsl", ".cu")):
                raise ShadeloomError(f"{self.script} is not text that can be read here")
            text = bpy.data.texts.load(script)
        editors.show_text(text)
        editors.move_cursor(script, self.line)
