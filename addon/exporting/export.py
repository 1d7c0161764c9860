"""Writing a bake to glTF through Blender's own exporter. The scene ends as it began."""

from __future__ import annotations

import io
import tempfile
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...edsl.errors import ShadeloomError
from ...files.writing import check_writable, write_files
from ...gltf.document import Document
from ...gltf.finish import add_tangents, untint
from ...gltf.materials import Look, Textures, build_material, inheriting
from ...gltf.prune import prune
from ...gltf.save import to_files
from ...gltf.schema import Json
from .. import current
from ..baking.gather import high_poly_objects
from ..baking.plan import Result, TextureSet, refuse_warnings
from ..exporter_hook import bakes_on_export
from ..journal import Journal
from ..scene import evaluate
from ..scene.procedural import color_attributes
from ..scene.timeline import keep_pose
from ..scene.visibility import hidden_members, rendered_objects, reveal
from .staging import CARRIER, PROXY, stage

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


def write_gltf(result: Result, path: Path, selected_only: bool = False) -> list[Path]:
    """Export the scene with this bake. The file is written whole or not at all."""
    with tempfile.TemporaryDirectory() as folder, Journal() as journal:
        for obj in high_poly_objects(result.plan.request):
            journal.set(obj, "hide_render", True)
        objects = rendered_objects(selected_only)
        keep_pose(list(current.context().scene.objects), journal)
        reveal(objects, journal)
        hidden = hidden_members(objects)
        shown = [obj for obj in evaluate.with_instanced(objects) if obj not in hidden]
        proxies = stage(result, shown, journal, proxies=True, without=hidden)
        refuse_warnings(result.plan.request, result.warnings)
        document = Document.parse(_run_exporter(Path(folder, "scene.glb"), selected_only))
        # Blender 4 gives all of a mesh the vertex colours that one of its materials reads.
        untint(document, _untinted_materials(document, result))
    _fold_carriers(document.root)
    for item in (*document.all("scenes"), *document.all("nodes"), *document.all("materials")):
        _pop_extra(item, "shadeloom")
    _replace_proxies(document, proxies)
    add_tangents(document)
    prune(document)
    return write_files(to_files(document, path))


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


def _untinted_materials(document: Document, result: Result) -> set[int]:
    tinted = {material.name for material in bpy.data.materials if color_attributes(material)}
    found = set()
    for index, material in enumerate(document.all("materials")):
        is_baked = PROXY in material.get("extras", {})
        if not (result.colors if is_baked else material.get("name") in tinted):
            found.add(index)
    return found


def _pop_extra(item: Json, name: str) -> Any:
    value = item.get("extras", {}).pop(name, None)
    if value is not None and not item["extras"]:
        del item["extras"]
    return value


def _replace_proxies(document: Document, proxies: Sequence[tuple[TextureSet, int]]) -> None:
    textures, materials = Textures(document), document.all("materials")
    for index, proxy in enumerate(materials):
        if (number := _pop_extra(proxy, PROXY)) is not None:
            texture, tile = proxies[number]
            held = proxy["pbrMetallicRoughness"].get("baseColorTexture", {})
            uv_set = held.get("texCoord", 0)
            look = Look(texture.repeats, uv_set, texture.files[tile], texture.alpha_mode)
            baked = build_material(texture.maps[tile], proxy["name"], textures, look)
            materials[index] = inheriting(baked | {"name": proxy["name"]}, proxy)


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
