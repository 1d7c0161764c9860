"""A script for a second Blender, which holds a copy of the scene and answers requests about light.

Its arguments end in a folder. Each line of its input names an .npz file there, which it answers
with another. It imports nothing of Shadeloom, whose name depends on how that was installed.
"""

from __future__ import annotations

import importlib
import json
import math
import os
import queue
import sys
import threading
import traceback
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

_FOLDER = Path(sys.argv[-1])
_JOB = json.loads((_FOLDER / "job.json").read_text(encoding="utf-8"))
sys.path.extend(_JOB["path"])  # where the bpy module is, if this is no Blender

import bpy  # noqa: E402
import numpy as np  # noqa: E402

_PATHS_A_STEP, _MOST_STEPS = 1 << 23, 8  # Each step tells of progress, and reads the scene again.
_FRAME = 16  # texels around a map, since the denoiser errs at the edges of an image
_OUT_OF_SIGHT = -9.0  # as a UV
_RAY_KINDS = ("diffuse", "glossy", "transmission", "volume_scatter", "shadow")
data: Any = bpy.data
Arrays = Mapping[str, Any]


def open_scene() -> Any:
    """The copy, as a render would show it, and ready for Cycles."""
    global data
    bpy.ops.wm.open_mainfile(
        filepath=str(_FOLDER / "scene.blend"), use_scripts=False, load_ui=False
    )
    data = bpy.data
    scene = data.scenes[_JOB["scene"], None]
    window: Any = bpy.context.window
    if window:
        window.scene, window.view_layer = scene, scene.view_layers[_JOB["view_layer"]]
    scene.render.engine = "CYCLES"
    if bpy.app.version >= (5, 0):
        scene.render.bake.use_multires = False
    else:
        scene.render.use_bake_multires = False
    scene.cycles.use_denoising = scene.cycles.use_adaptive_sampling = False
    scene.cycles.time_limit = 0
    preferences: Any = bpy.context.preferences
    if scene.cycles.device == "GPU" and _JOB["gpu"] != "NONE":
        cycles = preferences.addons["cycles"].preferences
        cycles.compute_device_type = _JOB["gpu"]
        cycles.refresh_devices()
    for obj in filter(None, map(data.objects.get, _JOB["hidden"])):
        obj.animation_data_clear()
        obj.hide_render = True
    for obj in data.objects:
        obj.light_linking.receiver_collection = None
    for material in () if _JOB["displaces"] else data.materials:
        material.displacement_method = "BUMP"
    for each in _JOB["stand_ins"]:
        _stand_in(each)
    return scene


def _stand_in(wish: Mapping[str, Any]) -> None:
    """A plain material, for one of an object's or else for all."""
    material, surface = _new_material()
    shader = material.node_tree.nodes.new("ShaderNodeBsdfPrincipled")
    shader.inputs["Base Color"].default_value = *wish["base_color"], 1
    shader.inputs["Emission Color"].default_value = *wish["emission"], 1
    shader.inputs["Emission Strength"].default_value = 1
    material.node_tree.links.new(shader.outputs[0], surface)
    if obj := data.objects.get(wish["object"]):
        if not obj.material_slots and hasattr(obj.data, "materials"):
            obj.data.materials.append(None)
        for slot in obj.material_slots:
            if wish["material"] in (None, slot.name):
                slot.link, slot.material = "OBJECT", material


def bake(scene: Any, given: Arrays) -> Arrays:
    """For each map, its light with alpha where it is covered."""
    maps = range(int(given["count"]))
    targets = [_new_image(given[f"normal_image {k}"] * 0, alpha=0) for k in maps]
    corners, normals, uv = (
        np.concatenate([given[f"{name} {k}"] for k in maps])
        for name in ("corners", "normals", "uv")
    )
    slots = np.repeat(maps, [len(given[f"uv {k}"]) for k in maps])
    receiver = _new_receiver(scene, corners, normals, slots)
    for k in maps:
        bumps = _new_image(given[f"normal_image {k}"]) if given[f"is_bumpy {k}"] else None
        receiver.data.materials.append(_white_diffuse(targets[k], bumps))
    texels = np.array([math.prod(each.size) for each in targets])
    count = min(math.ceil(texels.sum() * _JOB["samples"] / _PATHS_A_STEP), _MOST_STEPS)
    along = (np.cumsum(texels) - texels)[slots] + uv[..., 1].mean(axis=1) * texels[slots]
    steps = np.clip(along * count // texels.sum(), 0, count - 1)
    for step in range(count):
        _tell(step / count)
        shown = np.where(steps[:, None, None] == step, uv, np.float32(_OUT_OF_SIGHT))
        _bake(scene, receiver, shown)
    return {f"light {k}": _pixels(targets[k]) for k in maps}


def denoise(_scene: Any, given: Arrays) -> Arrays:
    """Through the compositor. The answer is empty if this Blender was built without a denoiser."""
    if not importlib.import_module("_cycles").with_openimagedenoise:
        return {}
    room = (_FRAME, _FRAME), (_FRAME, _FRAME), (0, 0)
    light, normals = (
        _new_image(np.pad(given[name], room, "reflect")) for name in ("light", "normals")
    )
    scene = data.scenes.new("Denoising")
    scene.render.engine, scene.render.resolution_percentage = "CYCLES", 100
    scene.render.resolution_x, scene.render.resolution_y = light.size
    scene.camera = data.objects.new("Camera", data.cameras.new("Camera"))
    if bpy.app.version >= (5, 0):
        tree = scene.compositing_node_group = data.node_groups.new(
            "Denoising", "CompositorNodeTree"
        )
        tree.interface.new_socket("Image", in_out="OUTPUT", socket_type="NodeSocketColor")
        output = tree.nodes.new("NodeGroupOutput")
    else:
        scene.use_nodes = True
        (tree := scene.node_tree).nodes.clear()
        output = tree.nodes.new("CompositorNodeComposite")
    scene.render.compositor_device = "CPU"
    node = tree.nodes.new("CompositorNodeDenoise")
    for image, name in ((light, "Image"), (normals, "Normal")):
        source = tree.nodes.new("CompositorNodeImage")
        source.image = image
        tree.links.new(source.outputs[0], node.inputs[name])
    tree.links.new(node.outputs[0], output.inputs[0])
    _set_format(scene, "OPEN_EXR", "32")
    scene.render.filepath = str(path := _FOLDER / "denoised.exr")
    bpy.ops.render.render(write_still=True, scene=scene.name)
    data.batch_remove([light, normals, scene])
    return {"light": _loaded(path)[_FRAME:-_FRAME, _FRAME:-_FRAME, :3]}


def display(scene: Any, given: Arrays) -> Arrays:
    """Colours as a saved render would have them."""
    image = _new_image(given["colors"], is_data=False)
    _set_format(scene, "PNG", "16")
    scene.render.dither_intensity = 0
    image.save_render(str(path := _FOLDER / "shown.png"), scene=scene)
    return {"colors": _loaded(path)[..., :3]}


def _new_receiver(scene: Any, corners: Any, normals: Any, slots: Any) -> Any:
    """One object for all maps, since Cycles reads the scene again for each that it bakes."""
    mesh, count = data.meshes.new("Receiver"), 3 * len(corners)
    mesh.vertices.add(count)
    mesh.loops.add(count)
    mesh.polygons.add(len(corners))
    mesh.vertices.foreach_set("co", corners.ravel())
    mesh.loops.foreach_set("vertex_index", np.arange(count, dtype=np.int32))
    mesh.polygons.foreach_set("loop_start", np.arange(0, count, 3, dtype=np.int32))
    mesh.polygons.foreach_set("material_index", slots.astype(np.int32))
    mesh.update(calc_edges=True)
    mesh.shade_smooth()
    mesh.normals_split_custom_set_from_vertices(normals.reshape(-1, 3))
    mesh.uv_layers.new()
    receiver = data.objects.new("Receiver", mesh)
    scene.collection.objects.link(receiver)
    for kind in _RAY_KINDS:
        setattr(receiver, f"visible_{kind}", False)
    return receiver


def _new_material() -> tuple[Any, Any]:
    """And its output's socket."""
    material = data.materials.new("Shadeloom")
    if bpy.app.version < (5, 0):
        material.use_nodes = True
    material.node_tree.nodes.clear()
    return material, material.node_tree.nodes.new("ShaderNodeOutputMaterial").inputs["Surface"]


def _white_diffuse(target: Any, normals: Any) -> Any:
    material, surface = _new_material()
    nodes, link = material.node_tree.nodes, material.node_tree.links.new
    matte = nodes.new("ShaderNodeBsdfDiffuse")
    matte.inputs["Color"].default_value = 1, 1, 1, 1
    link(matte.outputs[0], surface)
    if normals:
        bumps, unit = nodes.new("ShaderNodeTexImage"), nodes.new("ShaderNodeVectorMath")
        bumps.image, bumps.interpolation, unit.operation = normals, "Closest", "NORMALIZE"
        link(bumps.outputs["Color"], unit.inputs[0])
        link(unit.outputs[0], matte.inputs["Normal"])
    node = nodes.new("ShaderNodeTexImage")
    node.image, node.select, nodes.active = target, True, node
    return material


def _bake(scene: Any, receiver: Any, uv: Any) -> None:
    receiver.data.uv_layers[0].uv.foreach_set("vector", uv.ravel())
    receiver.data.update()
    scene.cycles.samples = _JOB["samples"]
    layer = scene.view_layers[_JOB["view_layer"]]
    chosen = {"selected_objects": [receiver], "selected_editable_objects": [receiver]}
    context: Any = bpy.context
    with context.temp_override(
        scene=scene, view_layer=layer, object=receiver, active_object=receiver, **chosen
    ):
        layer.update()
        bpy.ops.object.bake(
            type="DIFFUSE",
            pass_filter={"DIRECT", "INDIRECT"},
            margin=0,
            use_clear=False,
            use_selected_to_active=False,
            target="IMAGE_TEXTURES",
            save_mode="INTERNAL",
        )


def _new_image(colors: Any, alpha: float = 1, is_data: bool = True) -> Any:
    height, width = colors.shape[:2]
    image = data.images.new("Map", width, height, alpha=True, float_buffer=True, is_data=is_data)
    pixels = np.pad(colors.astype(np.float32), ((0, 0), (0, 0), (0, 1)), constant_values=alpha)
    image.pixels.foreach_set(pixels.ravel())
    return image


def _pixels(image: Any) -> Any:
    pixels = np.empty((image.size[1], image.size[0], 4), np.float32)
    image.pixels.foreach_get(pixels.ravel())
    return pixels


def _loaded(path: Path) -> Any:
    image = data.images.load(str(path))
    image.colorspace_settings.is_data = True
    pixels = _pixels(image)
    data.images.remove(image)
    return pixels


def _set_format(scene: Any, kind: str, bits: str) -> None:
    settings = scene.render.image_settings
    if bpy.app.version >= (5, 0):
        settings.media_type = "IMAGE"
    settings.file_format, settings.color_mode, settings.color_depth = kind, "RGB", bits
    settings.color_management = "FOLLOW_SCENE"


def _tell(share: float) -> None:
    (_FOLDER / "progress").write_text(str(share), encoding="ascii")


def _listen(pipe: int, requests: queue.Queue[str]) -> None:
    """The input closes when the host ends, even if that is killed in the middle of a bake."""
    while line := os.read(pipe, 256):
        requests.put(line.decode().strip())
    os._exit(0)


def serve(answerers: Sequence[Any]) -> None:
    requests: queue.Queue[str] = queue.Queue()
    by_name, scene = {each.__name__: each for each in answerers}, open_scene()
    # On Windows, a DLL that looks at standard input as it loads waits for whoever reads that.
    pipe = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    threading.Thread(target=_listen, args=[pipe, requests], daemon=True).start()
    while name := requests.get():
        with np.load(_FOLDER / f"{name}.npz") as given:
            answer = by_name[name](scene, given)
        np.savez(_FOLDER / "draft.npz", **answer)
        (_FOLDER / "draft.npz").replace(_FOLDER / "answer.npz")


if __name__ == "__main__":
    try:
        serve([bake, denoise, display])
    except Exception as error:  # noqa: BLE001 (the host raises it)
        traceback.print_exc()
        (_FOLDER / "error").write_text(str(error).strip(), encoding="utf-8")
        sys.stderr.flush()
    os._exit(1)
