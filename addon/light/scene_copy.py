"""The copy of the scene that light is baked in, and how it must differ to match the export."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...bake.result import BakeResult
from ...bake.texels import mean_of
from ...edsl.errors import ShadeloomError
from ...naming import listed
from .. import current
from ..baking.request import BakeRequest
from ..scene.file_references import missing_images
from ..scene.visibility import rendered_objects
from ..scripting import assigned


def save_copy(path: Path, request: BakeRequest, result: BakeResult) -> dict[str, Any]:
    """Main thread only; it changes nothing. Gives what child.py must know."""
    context: Any = current.context()
    if "cycles" not in context.preferences.addons:
        raise ShadeloomError("Light needs Cycles to bake: enable it in Preferences")
    if linked := [obj.name for obj in rendered_objects() if obj.light_linking.receiver_collection]:
        warning = f"{listed(linked)}: light linking is not baked, so all surfaces are lit alike"
        result.warnings.append(warning)
    result.warnings += missing_images(context.scene.world, "world")  # which would shine magenta
    for layer in context.scene.view_layers:
        layer.update()
    try:
        bpy.data.libraries.write(str(path), {context.scene}, path_remap="ABSOLUTE")
    except (OSError, RuntimeError) as error:
        raise ShadeloomError(f"The scene could not be copied for Cycles: {error}") from error
    highs = (high.name for each in result.plan.scene.instances for high in each.high)
    return {
        "scene": context.scene.name,
        "view_layer": context.view_layer.name,
        "gpu": context.preferences.addons["cycles"].preferences.compute_device_type,
        "hidden": sorted({*request.high_poly, *request.cage, *highs}),
        "displaces": not request.for_folder,  # as the meshes that were read are
        "stand_ins": list(_stand_ins(request, result)),
    }


def _stand_ins(request: BakeRequest, result: BakeResult) -> Iterator[dict[str, Any]]:
    """Cycles cannot run a script, so light bounces off the mean colour of what that gave."""
    scripted = {x.session_uid: x.name for x in bpy.data.materials if assigned.source_of(x)}
    for instance, worn in result.plan.submeshes.items():
        for material, submesh in worn.items():
            if not (request.material or material.origin in scripted):
                continue
            baked, uv = result.of(submesh), np.zeros((1, 2))
            if chart := baked.planned.charts.get(submesh):
                uv = chart.corners(submesh).mean(axis=1)
            yield {
                "object": instance.name,
                "material": None if request.material else scripted[material.origin],  # type: ignore[index]
                **{name: mean_of(baked.first, name, uv) for name in ("base_color", "emission")},
            }
