"""Writing a bake to glTF through Blender's own exporter. The scene ends as it began."""

from __future__ import annotations

import io
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ..bake.files import check_writable
from ..edsl.errors import ShadeloomError
from ..gltf.document import Document
from ..gltf.finish import add_tangents, save_glb
from ..gltf.save import to_glb
from . import current, evaluate
from .exporter_hook import bakes_on_export
from .journal import Journal
from .plan import Result, TextureSet, refuse_warnings
from .staging import CARRIER, keep_pose, stage

_EXPORTER_OPTIONS = {
    "export_format": "GLB",
    "export_apply": False,  # staging has, without losing shape keys or shared meshes
    "export_tangents": False,  # add_tangents does, for n-gons too
    "export_cameras": True,
    "export_lights": True,
    "export_extras": True,
    "export_current_frame": True,
    "use_active_scene": True,
    "use_renderable": True,
    "use_visible": True,
}


def check_path(path: Path) -> None:
    """Raise now what exporting to this path would raise after the bake."""
    if path.suffix.lower() not in {".glb", ".gltf"}:
        raise ShadeloomError(f"The file's name must end in .glb or .gltf, not be {path.name!r}")
    check_writable(path)


def rendered_objects(selected_only: bool = False) -> list[Any]:
    """The objects of the view layer that a render shows."""
    layers = _rendered_layers(current.context().view_layer.layer_collection)
    found = dict.fromkeys(obj for layer in layers for obj in layer.collection.objects)
    return [obj for obj in found if not obj.hide_render and (obj.select_get() or not selected_only)]


def _rendered_layers(layer: Any) -> Iterator[Any]:
    if not layer.collection.hide_render:
        if not layer.exclude:
            yield layer
        for child in layer.children:
            yield from _rendered_layers(child)


def write_gltf(result: Result, path: Path, selected_only: bool = False) -> list[Path]:
    """Export the scene with this bake. The file is written whole or not at all."""
    objects = rendered_objects(selected_only)
    with tempfile.TemporaryDirectory() as folder, Journal() as journal:
        keep_pose(list(current.context().scene.objects), journal)
        _reveal(objects, journal)
        textures = stage(result, evaluate.with_instanced(objects), journal)
        refuse_warnings(result.plan.request, result.warnings)
        glb = _run_exporter(Path(folder, "scene.glb"), selected_only)
    return save_glb(add_tangents(_finish(glb, textures)), path)


def _reveal(objects: Sequence[Any], journal: Journal) -> None:
    """The exporter can only choose by what the viewport shows, so show what a render does."""
    top = current.context().view_layer.layer_collection
    for layer in _rendered_layers(top):
        if layer != top:
            journal.set(layer, "hide_viewport", False)
            journal.set(layer.collection, "hide_viewport", False)
    for obj in objects:
        journal.set(obj, "hide_viewport", False)
        if obj.hide_get():
            obj.hide_set(False)
            journal.callback(obj.hide_set, True)


def _run_exporter(path: Path, selected_only: bool) -> bytes:
    if "io_scene_gltf2" not in current.context().preferences.addons:
        raise ShadeloomError("Blender's glTF 2.0 add-on is off: enable it in Preferences")
    exporter: Any = bpy.ops.export_scene.gltf
    scene: Any = current.context().scene
    with Journal() as journal, redirect_stdout(io.StringIO()):  # it prints a line for each mesh
        if bakes_on_export(scene):
            journal.set(scene.shadeloom, "bake_on_export", False)
        try:
            exporter(filepath=str(path), use_selection=selected_only, **_EXPORTER_OPTIONS)
        except RuntimeError as error:
            cause = [line for line in str(error).splitlines() if "Error" in line] or [str(error)]
            raise ShadeloomError(f"Blender's glTF exporter failed: {cause[-1]}") from error
    return path.read_bytes()


def _finish(glb: bytes, textures: Mapping[str, TextureSet]) -> bytes:
    document = Document.parse(glb)
    _fold_carriers(document.root)
    for item in (*document.all("scenes"), *document.all("nodes")):
        if item.get("extras", {}).pop("shadeloom", None) is not None and not item["extras"]:
            del item["extras"]
    for material in document.all("materials"):
        if texture := textures.get(material.get("name", "")):
            # The exporter drops an index of refraction that comes without other extensions.
            ior = max(1.0, next(iter(texture.maps.values())).constants["ior"])
            if ior != 1.5:
                material.setdefault("extensions", {})["KHR_materials_ior"] = {"ior": float(ior)}
                used = document.root.setdefault("extensionsUsed", [])
                used[:] = dict.fromkeys([*used, "KHR_materials_ior"])
    return to_glb(document)


def _fold_carriers(root: dict[str, Any]) -> None:
    """Give each object its mesh back and drop the child that carried it, where that is the same."""
    nodes, parents = root.get("nodes", []), {}
    targets = [c["target"] for item in root.get("animations", ()) for c in item["channels"]]
    scaling = {target.get("node") for target in targets if target["path"] == "scale"}
    for parent, node in enumerate(nodes):
        for index in list(node.get("children", ())):
            child = nodes[index]
            if CARRIER not in child.get("name", "") or "mesh" not in child or "mesh" in node:
                continue
            if "scale" in child:
                if len(node["children"]) > 1 or parent in scaling:
                    continue
                node["scale"] = np.multiply(node.get("scale", 1), child["scale"]).tolist()
            node["mesh"] = child["mesh"]
            node["children"].remove(index)
            parents[index] = parent
    if parents:
        _drop_nodes(root, parents, targets)


def _drop_nodes(root: dict[str, Any], heirs: dict[int, int], targets: list[dict[str, Any]]) -> None:
    kept = [index for index in range(len(root["nodes"])) if index not in heirs]
    moved = {old: new for new, old in enumerate(kept)}
    moved |= {index: moved[heir] for index, heir in heirs.items()}
    root["nodes"] = [root["nodes"][index] for index in kept]
    lists = (("nodes", "children"), ("scenes", "nodes"), ("skins", "joints"))
    for owner, key in ((item, key) for name, key in lists for item in root.get(name, ())):
        if indices := owner.pop(key, None):
            owner[key] = [moved[index] for index in indices]
    for owner in (*targets, *root.get("skins", ())):
        for key in {"node", "skeleton"} & set(owner):
            owner[key] = moved[owner[key]]
