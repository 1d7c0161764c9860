"""Writing a bake to glTF through Blender's own exporter. The scene ends as it began."""

from __future__ import annotations

import io
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from typing import Any

import bpy

from ...bake.result import BakeResult
from ...edsl.errors import ShadeloomError
from ...files.inputs import Inputs
from ...files.writing import check_writable
from ...gltf.document import Document
from ...gltf.finish import add_tangents, merge_equal_meshes
from ...gltf.material_animation import add_tracks
from ...gltf.materials import Textures, build_material, inheriting
from ...gltf.prune import prune
from ...runtime.scratch import temporary_folder
from .. import current, tasks
from ..baking.read import helper_objects
from ..baking.request import BakeRequest
from ..journal import Journal
from ..properties import bakes_on_export
from ..scene.file_references import files_read
from ..scene.timeline import keep_unkeyed
from ..scene.visibility import hide_others, link_background, rendered_objects, reveal
from .skins import bring_rigs, keeps_unkeyed_bones
from .staged import Staged
from .staging import stage

_EXPORTER_OPTIONS = {
    "export_format": "GLB",
    "export_apply": False,  # staging has, without losing shape keys or shared meshes
    "export_tangents": False,  # add_tangents does, for n-gons too
    "export_cameras": True,
    "export_lights": True,
    "export_current_frame": True,
    "export_rest_position_armature": False,
    "use_active_scene": True,
    "use_visible": True,
}


def check_path(path: Path) -> None:
    """Raise now what exporting to this path would raise after the bake."""
    if path.suffix.lower() not in {".glb", ".gltf"}:
        raise ShadeloomError(f"The file's name must end in .glb or .gltf, not be {path.name!r}")
    check_writable(path)
    Inputs(tasks.on_main(files_read)).protect(path)


def export_document(
    result: BakeResult, request: BakeRequest, selected_only: bool
) -> Callable[[], Document]:
    """The scene with this bake. The function finishes it, and needs no Blender."""
    with temporary_folder() as folder, Journal() as journal:
        for obj in helper_objects(request):
            journal.set(obj, "hide_render", True)
        if not selected_only:
            link_background(journal)
        objects = rendered_objects(selected_only)
        keep_unkeyed(journal)
        reveal(objects, journal)
        objects += [] if selected_only else bring_rigs(objects, journal)
        # The exporter's own test of what renders searches a collection for each object.
        has_members = any(obj.instance_type == "COLLECTION" for obj in bpy.data.objects)
        if not has_members:
            hide_others(objects, journal)
        staged = stage(result, objects, journal, proxies=True, without=helper_objects(request))
        request.refuse(result.warnings)
        options = {
            "use_selection": selected_only,
            "use_renderable": has_members,
            "export_extras": request.custom_properties,
            "export_reset_pose_bones": not keeps_unkeyed_bones(),
        }
        data = _run_exporter(Path(folder, "scene.glb"), options)
    return partial(_finished, data, staged, result, request, files_read())


def _finished(
    data: bytes, staged: Staged, result: BakeResult, request: BakeRequest, inputs: list[Path]
) -> Document:
    document = Document.parse(data)
    _replace_proxies(document, staged)
    staged.finish(document.root)
    merge_equal_meshes(document)
    add_tangents(document)
    merge_equal_meshes(document)
    prune(document)
    add_tracks(document.root, staged.tracks, document.add_view)
    result.warnings += staged.warnings
    request.refuse(result.warnings)
    document.inputs = inputs
    return document


def _run_exporter(path: Path, options: dict[str, Any]) -> bytes:
    if "io_scene_gltf2" not in current.context().preferences.addons:
        raise ShadeloomError("Blender's glTF 2.0 add-on is off: enable it in Preferences")
    exporter: Any = bpy.ops.export_scene.gltf
    scene: Any = current.context().scene
    with Journal() as journal, redirect_stdout(io.StringIO()):  # it prints a line for each mesh
        if bakes_on_export(scene):
            journal.set(scene.shadeloom, "bake_on_export", False)
        try:
            exporter(filepath=str(path), **options, **_EXPORTER_OPTIONS)
        except RuntimeError as error:
            cause = [line for line in str(error).splitlines() if "Error" in line] or [str(error)]
            raise ShadeloomError(f"Blender's glTF exporter failed: {cause[-1]}") from error
    return path.read_bytes()


def _replace_proxies(document: Document, staged: Staged) -> None:
    textures, materials = Textures(document), document.all("materials")
    for index, proxy in enumerate(materials):
        if found := staged.materials.get(proxy.get("name", "")):
            label = found.baked.name + f" {found.tile}" * (len(found.baked.maps) > 1)
            built = build_material(found.baked, found.tile, label, textures)
            materials[index] = inheriting(built | {"name": proxy["name"]}, proxy)
