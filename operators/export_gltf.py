"""bpy.ops.shadeloom.export_gltf"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, StringProperty

from .common import bake_arguments, run, take_sidebar_options


class SHADELOOM_OT_export_gltf(bpy.types.Operator):
    """Write a glTF file, baking the materials that need it. The scene stays as it is"""

    bl_idname = "shadeloom.export_gltf"
    bl_label = "Export glTF"

    __annotations__ = {
        "filepath": StringProperty(name="File Path", subtype="FILE_PATH"),
        "filter_glob": StringProperty(default="*.glb;*.gltf", options={"HIDDEN"}),
        "check_existing": BoolProperty(default=True, options={"HIDDEN"}),
        "selected_only": BoolProperty(name="Selected Objects", options={"SKIP_SAVE"}),
        **bake_arguments(),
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
        self.layout.use_property_split, self.layout.use_property_decorate = True, False
        for name in ("selected_only", "size", "samples", "margin", "atlas", "strict"):
            self.layout.prop(self, name)

    def execute(self: Any, context: Any) -> Any:
        from ..addon import actions

        path = Path(bpy.path.abspath(self.filepath))

        def work(progress: Any) -> Any:
            request = actions.make_request(self, self.material, self.values)
            return actions.export_scene(path, request, self.selected_only, progress)

        return {"FINISHED"} if run(self, context, work) else {"CANCELLED"}
