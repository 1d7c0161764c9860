"""bpy.ops.shadeloom.run_kernel"""

from __future__ import annotations

from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, IntProperty, StringProperty

from ..addon.bake_options import bake_options
from .common import Stepwise, selection, sidebar_kernel_options

_DOMAINS = [
    ("AUTO", "Automatic", "Points, unless the first output's name starts with another domain"),
    ("POINT", "Points", "One thread for each vertex"),
    ("EDGE", "Edges", "One thread for each edge"),
    ("FACE", "Faces", "One thread for each face"),
    ("CORNER", "Corners", "One thread for each corner of each face"),
    ("CURVE", "Curves", "One thread for each curve"),
]


def _options(**extra: Any) -> dict[str, Any]:
    """The options of a run, which the sidebar draws too."""
    automatic = "0 takes it from the first input image"
    return {
        "domain": EnumProperty(
            name="Domain", description="What of a mesh the kernel runs over", items=_DOMAINS,
            **extra,
        ),
        "width": IntProperty(
            name="Width", description=f"Of new images. {automatic}", subtype="PIXEL", min=0,
            soft_max=8192, **extra,
        ),
        "height": IntProperty(
            name="Height", description=f"Of new images. {automatic}", subtype="PIXEL", min=0,
            soft_max=8192, **extra,
        ),
        "frames": StringProperty(
            name="Frames", description="A range such as 1-24 makes a sequence", **extra
        ),
        "simulate": BoolProperty(
            name="Simulate", **extra,
            description="Start each frame from the outputs of the last. Without Frames, it takes "
            "the scene's range",
        ),
        "only_last": BoolProperty(
            name="Only Last Frame", **extra,
            description="Store where a simulation ends, under the outputs' own names",
        ),
        "directory": StringProperty(
            name="Folder", description="Write images here as files. Empty packs them", **extra
        ),
    }  # fmt: skip


class SHADELOOM_OT_run_kernel(Stepwise, bpy.types.Operator):
    """Run a compute kernel over the selected meshes, point clouds or curves, or over an image"""

    bl_idname = "shadeloom.run_kernel"
    bl_label = "Run Kernel"
    bl_options = {"UNDO"}

    __annotations__ = {
        "kernel": StringProperty(
            name="Kernel",
            description="A preset, script.py[:name], a bundle or text:name. Empty for the panel's",
            options={"SKIP_SAVE"},
        ),
        "values": StringProperty(
            name="Values",
            description="Parameters, and what inputs and outputs are bound to: a=1; target=Cube",
            options={"SKIP_SAVE"},
        ),
        **_options(options={"SKIP_SAVE"}),
        "backend": bake_options(options={"SKIP_SAVE"})["backend"],
    }

    def invoke(self: Any, context: Any, event: Any) -> Any:
        chosen = sidebar_kernel_options(context)
        for name in () if self.kernel else _options():
            if not self.properties.is_property_set(name):
                setattr(self, name, getattr(chosen, name))
        return self.execute(context)

    def steps(self: Any) -> Any:
        from ..addon.kernels.steps import kernel_steps

        return kernel_steps(selection(bpy.context), self, self.kernel, self.values)
