"""bpy.ops.shadeloom.show_value and pick_value"""

from __future__ import annotations

import math
from typing import Any

import bpy
from bpy.props import EnumProperty, StringProperty

from ..addon import editors, shown_value, status, tasks
from ..addon.scripting import assigned
from ..edsl.errors import ShadeloomError
from .common import Stepwise, fail

_choices: list[tuple[str, str, str]] = []  # Blender needs Python to keep an enum's texts


class SHADELOOM_OT_show_value(Stepwise, bpy.types.Operator):
    """Draw this value again, with the present settings and from the viewport's side"""

    bl_idname = "shadeloom.show_value"
    bl_label = "Show Value"

    __annotations__ = {
        "name": StringProperty(
            name="Name",
            description="A name that the script gives, or a node's name or label",
            options={"SKIP_SAVE"},
        )
    }

    def steps(self: Any) -> tasks.Steps[None]:
        from ..addon import named_values
        from ..preview.camera import Camera

        obj = bpy.context.view_layer.objects.active  # type: ignore[union-attr]
        material = getattr(assigned.active_original(obj), "session_uid", 0)
        steps = named_values.picture_steps(obj, self.name, Camera(*_view_angles()))
        del obj
        shown = shown_value.show(material, (yield from steps))
        if status.last.error:
            status.last.failed("")
        self.report({"INFO"}, f"{shown.picture.name}: {', '.join(shown.facts)}")
        editors.redraw()

    @classmethod
    def unregister(cls) -> None:
        shown_value.forget()


def _view_angles() -> tuple[float, ...]:
    """Of the largest 3D Viewport, if there is one."""
    area = max(editors.areas("VIEW_3D"), key=lambda each: each.width * each.height, default=None)
    if area is None:
        return ()
    right, _, back = area.spaces.active.region_3d.view_rotation.to_matrix().transposed()
    level = math.hypot(back.x, back.y)
    turn = math.atan2(back.x, -back.y) if level > 1e-3 else math.atan2(right.y, right.x)
    return math.degrees(turn), math.degrees(math.atan2(back.z, level))


class SHADELOOM_OT_pick_value(bpy.types.Operator):
    """Choose a value that the script names, or a node's output, and see it on the object"""

    bl_idname = "shadeloom.pick_value"
    bl_label = "Choose a Value"
    bl_property = "choice"

    __annotations__ = {
        "choice": EnumProperty(
            name="Value",
            description="One of the active material's",
            items=lambda _self, _context: _choices,
            options={"SKIP_SAVE"},
        )
    }

    def invoke(self: Any, context: Any, _event: Any) -> Any:
        from ..addon import named_values

        try:
            _choices[:] = [(name, name, "") for name in named_values.names(context.object)]
        except ShadeloomError as error:
            return fail(self, error)
        context.window_manager.invoke_search_popup(self)
        return {"INTERFACE"}

    def execute(self: Any, _context: Any) -> Any:
        operators: Any = bpy.ops
        operators.shadeloom.show_value("INVOKE_DEFAULT", name=self.choice)
        return {"FINISHED"}
