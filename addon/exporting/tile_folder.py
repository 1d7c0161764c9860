"""Baking one material to a folder of maps that repeat."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from ...bake.job import Progress, Settings
from ...bake.result import BakeResult
from ...bake.seamless import BakedTile, SeamlessTile
from ...bake.sequence import write_maps
from ...bake.tile_size import TILE, TileSize
from ...edsl.errors import ShadeloomError
from ...plan.scene import SceneMaterial
from .. import actions, current, preferences, status, tasks
from ..baking.read_materials import MaterialReader
from ..baking.request import BakeRequest
from ..kernels.object_inputs import with_objects
from ..scene import timeline
from ..scene.origin import scene_origin
from ..scripting import assigned, sources
from .map_folder import checked_folder, output_format


def export_steps(options: Any) -> tasks.Steps[BakeResult]:
    """Write what the properties of `shadeloom.export_tile` ask for."""
    folder, form = checked_folder(options.directory), output_format(options)
    form.check_packs((), options.height_map)
    preferences.configure_devices()
    size, context = TileSize(*options.tile_size), current.context()
    frame, time = timeline.now()
    settings = Settings(
        options.size,
        options.size,
        options.samples,
        backend=actions.backend_of(options),
        bits=max(int(options.bits), form.least_bits),
        height_map=options.height_map,
        time=time,
        frame=frame,
    )
    request = BakeRequest(settings=size.texels(settings), strict=options.strict, for_folder=True)
    obj = context.view_layer.objects.active
    material, warnings = _material(options, obj, request)
    assert material.shader is not None
    uv_maps = [each.name for each in getattr(obj and obj.data, "uv_layers", ())]
    shader, facing = material.shader.renamed(material.name), options.facing.replace("auto", "")
    tile = SeamlessTile(shader, material.values, size, uv_maps, facing)
    baker = _TileBaker(tile, request, warnings)
    origin = replace(scene_origin(), part=f"{TILE}\0{material.name}")
    files = yield lambda progress: write_maps(baker, origin, folder, form, None, progress)
    status.last.wrote(folder, files, file=len(files))
    return baker.result


def _material(options: Any, obj: Any, request: BakeRequest) -> tuple[SceneMaterial, list[Any]]:
    if options.material:
        shader, values = sources.material(options.material, options.values)
        return SceneMaterial(shader.name, shader, with_objects(values)), []
    if options.values.strip("; "):
        raise ShadeloomError("`values` are for a preset or a script: name one in `material`")
    if (original := assigned.active_original(obj)) is None:
        raise ShadeloomError("Select an object with a material, to make a tile of that")
    if source := assigned.source_of(original):
        assigned.refresh(source)
    reader = MaterialReader(request)
    material = reader.read(original, obj)
    if material.shader is None:
        cause = str(reader.warnings[-1]).rpartition(". Cycles bakes")[0]
        raise ShadeloomError(f"{cause}. Only Cycles can bake it, and that cannot make it repeat")
    return material, reader.warnings


class _TileBaker:
    def __init__(self, tile: SeamlessTile, request: BakeRequest, warnings: list[Any]) -> None:
        self._tile, self._request, self._warnings = tile, request, warnings

    def bake(self, frame: int | None, progress: Progress) -> BakedTile:
        baked = self._tile.bake(self._request.settings, progress)
        self.result: BakeResult = baked.result
        self.result.warnings[:0] = self._warnings
        self._request.refuse(self.result.warnings)
        return baked

    def note(self, text: str) -> None:
        self.result.notes.append(text)

    def warn(self, warning: object) -> None:
        self._request.refuse([warning])
        if warning not in self.result.warnings:
            self.result.warnings.append(warning)
