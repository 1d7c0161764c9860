"""bpy.ops.shadeloom.export_maps"""

from __future__ import annotations

from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, IntProperty, StringProperty

from ..addon import labels, shipping_settings
from ..addon.bake_options import path_options
from .common import (
    Stepwise,
    bake_arguments,
    draw_bake_options,
    high_poly_arguments,
    mesh_map_arguments,
    take_sidebar_options,
)

_FORMATS = [
    shipping_settings.FORMATS[0],
    ("png", "PNG", "Lossless, with 8 or 16 bits"),
    ("exr", "OpenEXR", "Linear floats, from a bake with 16 bits"),
    ("jpeg", "JPEG", "Lossy"),
    ("webp", "WebP", "Lossy colours and lossless data"),
]
_PACKINGS = [
    ("auto", "As Profile", "The engine's, and otherwise glTF's"),
    ("gltf", "glTF", "Occlusion, roughness and metallic in one image"),
    ("unity", "Unity", "A mask of metallic, occlusion and smoothness"),
    ("unreal", "Unreal", "As glTF, with DirectX normals"),
    ("godot", "Godot", "As glTF"),
    ("separate", "Separate", "An image for each channel"),
]
_NORMALS = [
    ("auto", "As Packing", "What the packing's engine expects"),
    ("opengl", "OpenGL", "Green is up"),
    ("directx", "DirectX", "Green is down"),
]
_ONCE: Any = {"SKIP_SAVE"}


def draw_file_options(operator: Any) -> None:
    """Those that count for its format."""
    usual = "webp" if operator.profile == "web" else "png"
    kind, column = usual if operator.format == "auto" else operator.format, operator.layout.column()
    for name in ("profile", "format", *["bits"] * (kind == "png")):
        column.prop(operator, name)
    if kind not in ("png", "exr"):
        shipping_settings.draw_qualities(column, operator.properties)
    for name in ("packing", "normals", "names", "pack", "height_map"):
        column.prop(operator, name)


def map_arguments(*names: str) -> dict[str, Any]:
    """Some properties of Export Maps, for another operator that writes a folder."""
    return {name: SHADELOOM_OT_export_maps.__annotations__[name] for name in names}


class SHADELOOM_OT_export_maps(Stepwise, bpy.types.Operator):
    """Bake to a folder of images, for one frame or a range. The scene stays as it is"""

    bl_idname = "shadeloom.export_maps"
    bl_label = "Export Maps"

    __annotations__ = {
        "directory": StringProperty(name="Folder", subtype="DIR_PATH", options=path_options()),
        "filter_folder": BoolProperty(default=True, options={"HIDDEN"}),
        "selected_only": BoolProperty(
            name="Selected Objects", description="Leave out what is not selected", options=_ONCE
        ),
        **shipping_settings.image_options(_FORMATS, options=_ONCE),
        **shipping_settings.folder_options(options=_ONCE),
        "bits": EnumProperty(
            name="Bits", items=[("8", "8", ""), ("16", "16", "")], options=_ONCE,
            description="For each channel of a PNG",
        ),
        "packing": EnumProperty(name="Packing", items=_PACKINGS, options=_ONCE),
        "normals": EnumProperty(name="Normals", items=_NORMALS, options=_ONCE),
        "height_map": BoolProperty(
            name="Height Map", description="Also write the height as an image", options=_ONCE
        ),
        "animation": BoolProperty(
            name="Animation", options=_ONCE,
            description="Bake each frame of a range. Giving a start or an end turns it on",
        ),
        "frame_start": IntProperty(name="Frame Start", options=_ONCE),
        "frame_end": IntProperty(name="End", options=_ONCE),
        "frame_step": IntProperty(name="Step", default=1, min=1, options=_ONCE),
        **bake_arguments(),
        **high_poly_arguments(),
        **mesh_map_arguments(),
    }  # fmt: skip

    def invoke(self: Any, context: Any, event: Any) -> Any:
        take_sidebar_options(self, context)
        self._settle_frames(context.scene)
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def draw(self: Any, context: Any) -> None:
        draw_bake_options(self)
        labels.mesh_maps(self.layout, self.properties, for_gltf=False)
        frames = ["frame_start", "frame_end", "frame_step"] if self.animation else []
        draw_file_options(self)
        column = self.layout.column()
        for name in ("animation", *frames):
            column.prop(self, name)

    def steps(self: Any) -> Any:
        from ..addon import actions
        from ..addon.exporting import map_folder

        self._settle_frames(bpy.context.scene)
        return map_folder.export_steps(actions.make_request(self, self.material, self.values), self)

    def _settle_frames(self: Any, scene: Any) -> None:
        is_set, ends = self.properties.is_property_set, ("frame_start", "frame_end")
        if not is_set("animation"):
            self.animation = any(map(is_set, ends))
        for name in ends:
            if not is_set(name):
                setattr(self, name, getattr(scene, name))
