"""bpy.ops.shadeloom.export_gltf"""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, StringProperty

from ..addon import labels, shipping_settings
from ..addon.bake_options import AUTO_SIZE, path_options
from ..addon.exporting import plan_preview
from .common import (
    Stepwise,
    bake_arguments,
    draw_bake_options,
    high_poly_arguments,
    mesh_map_arguments,
    take_sidebar_options,
)

_MOST_LINES = 12  # of the plan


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
        "auto_size": BoolProperty(**AUTO_SIZE, default=True, options={"SKIP_SAVE"}),
        "custom_properties": BoolProperty(
            name="Custom Properties",
            description="Write custom properties as glTF's extras. They may hold private paths",
            options={"SKIP_SAVE"},
        ),
        **bake_arguments(),
        **high_poly_arguments(),
        **mesh_map_arguments(),
        **shipping_settings.image_options(options={"SKIP_SAVE"}),
        **shipping_settings.model_options(options={"SKIP_SAVE"}),
    }

    def invoke(self: Any, context: Any, event: Any) -> Any:
        self._settle_auto_size(context.scene.shadeloom.auto_size)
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
        draw_bake_options(self, "custom_properties")
        shipping_settings.draw(self.layout, self.properties)
        labels.mesh_maps(self.layout, self.properties)
        names = "selected_only", "auto_size", *bake_arguments(), *high_poly_arguments()
        names += tuple(mesh_map_arguments())
        preview = plan_preview.of({name: getattr(self, name) for name in names})
        box = self.layout.box()
        labels.wrapped(box, context, preview.heading, "TEXTURE")
        for heading, text in preview.lines[:_MOST_LINES]:
            labels.wrapped(box, context, f"{heading}: {text}", "DOT")
        if (hidden := len(preview.lines) - _MOST_LINES) > 0:
            box.label(text=f"and {hidden} more", icon="BLANK1")

    def execute(self: Any, context: Any) -> Any:
        plan_preview.stop()
        self._settle_auto_size(True)
        return Stepwise.execute(self, context)

    def cancel(self: Any, context: Any) -> None:
        plan_preview.stop()
        Stepwise.cancel(self, context)

    def _settle_auto_size(self: Any, otherwise: bool) -> None:
        """A caller who gives a size means it."""
        if not self.properties.is_property_set("auto_size"):
            self.auto_size = otherwise and not self.properties.is_property_set("size")

    def steps(self: Any) -> Any:
        from ..addon import actions
        from ..addon.scripting import sources

        request = actions.make_request(self, self.material, self.values, for_gltf=True)
        request = replace(request, shipping=shipping_settings.read(self))
        return actions.export_steps(
            sources.argument_path(self.filepath), request, self.selected_only
        )
