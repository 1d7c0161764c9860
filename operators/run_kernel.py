"""bpy.ops.shadeloom.run_kernel"""

from __future__ import annotations

from typing import Any

import bpy
from bpy.props import EnumProperty, IntProperty, StringProperty

from ..addon.properties import bake_options
from ..edsl.errors import ShadeloomError
from .common import selection

_DOMAINS = [
    ("AUTO", "Automatic", "Points, unless the first output's name starts with another domain"),
    ("POINT", "Points", "One thread for each vertex"),
    ("EDGE", "Edges", "One thread for each edge"),
    ("FACE", "Faces", "One thread for each face"),
    ("CORNER", "Corners", "One thread for each corner of each face"),
]


def kernel_options(**extra: Any) -> dict[str, Any]:
    """The options of a run, as the operator takes them and as a panel can store them."""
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
        "directory": StringProperty(
            name="Folder", description="Write images here as files. Empty packs them", **extra
        ),
    }  # fmt: skip


class SHADELOOM_OT_run_kernel(bpy.types.Operator):
    """Run a compute kernel over the selected meshes, or over an image"""

    bl_idname = "shadeloom.run_kernel"
    bl_label = "Run Kernel"
    bl_options = {"UNDO"}

    __annotations__ = {
        "kernel": StringProperty(
            name="Kernel",
            description="A preset's name, script.py[:name], a bundle, or text:name",
            options={"SKIP_SAVE"},
        ),
        "values": StringProperty(
            name="Values",
            description="Parameters, and what inputs and outputs are bound to: a=1; target=Cube",
            options={"SKIP_SAVE"},
        ),
        **kernel_options(options={"SKIP_SAVE"}),
        "backend": bake_options(options={"SKIP_SAVE"})["backend"],
    }

    def execute(self: Any, context: Any) -> Any:
        from ..addon import sources
        from ..addon.kernels.apply import apply
        from ..addon.kernels.compute import compute
        from ..addon.kernels.read import read
        from ..addon.kernels.request import make_request

        manager = context.window_manager
        manager.progress_begin(0, 100)
        try:
            if not self.kernel:
                raise ShadeloomError("Name a kernel: a preset, or script.py[:name]")
            request = make_request(sources.kernel(self.kernel), self.values, self)
            job = read(selection(context), request)
            outcome = compute(job, lambda share, _stage: manager.progress_update(100 * share))
            apply(outcome)
        except ShadeloomError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        finally:
            manager.progress_end()
        for level, messages in (("INFO", outcome.notes), ("WARNING", outcome.warnings)):
            for message in messages:
                self.report({level}, message)
        return {"FINISHED"}
