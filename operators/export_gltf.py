"""bpy.ops.shadeloom.export_gltf"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, StringProperty

from ..addon.properties import path_options
from .common import (
    Stepwise,
    bake_arguments,
    draw_bake_options,
    high_poly_arguments,
    take_sidebar_options,
)


class SHADELOOM_OT_export_gltf(Stepwise, bpy.types.Operator):
    """Write a glTF file, baking the materials that need it. The scene stays as it is"""

    bl_idname = "shadeloom.export_gltf"
    bl_label = "Export glTF"

    __annotations__ = {
        "filepath": StringProperty(
            name="File Path",
            description="The .glb or .gltf to write",
            subtype="FILE_PATH",
            options=path_options(),
        ),
        "filter_glob": StringProperty(default="*.glb;*.gltf", options={"HIDDEN"}),
        "check_existing": BoolProperty(default=True, options={"HIDDEN"}),
        "selected_only": BoolProperty(
            name="Selected Objects",
            description="Leave out what is not selected",
            options={"SKIP_SAVE"},
        ),
        **bake_arguments(),
        **high_poly_arguments(),
    }

    def invoke(self: Any, context: Any, event: Any) -> Any:
        take_sidebar_options(self, context)
        if not self.filepath:
            self.filepath = str(Path(bpy.data.filepath or "untitled").with_suffix(".glb"))
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def check(self: Any, context: Any) -> bool:
        """Add the suffix while the user types, so that Blender can ask before overwriting."""
        path = self.filepath
        if not bpy.path.basename(path) or path.lower().endswith((".glb", ".gltf")):
            return False
        self.filepath = f"{path}.glb"
        return True

    def draw(self: Any, context: Any) -> None:
        draw_bake_options(self)

    def steps(self: Any) -> Any:
        from ..addon import actions
        from ..addon.scripting import sources

        request = actions.make_request(self, self.material, self.values)
        return actions.export_steps(
            sources.argument_path(self.filepath), request, self.selected_only
        )
