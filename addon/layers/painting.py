"""Painted masks and paint layers: their images, their UV map, and Blender's Texture Paint.

They lie on a UV map of their own, which no bake lays out or changes. So a bake only reads them.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import bpy

from ...edsl.errors import ShadeloomError
from .. import current, editors
from ..journal import Journal, is_editable
from ..names import PAINT_MARK, PAINT_UV
from ..stored import upkeep
from .stored import has_layers

LEAST_SIZE, MOST_SIZE = 1024, 4096  # of a new image, which otherwise follows the sidebar's Size

_packed: dict[int, bytes] = {}  # by session_uid, the file that holds an image's present pixels
_put_back: Callable[[], None] | None = None


def prepare(material: Any, obj: Any) -> None:
    """Give the object, and others that have the material, the UV map. All or nothing."""
    from .paint_uvs import lay_out

    if obj.type != "MESH" or not len(obj.data.polygons):
        raise ShadeloomError(f"Blender paints only on meshes with faces: convert {obj.name} to one")
    if PAINT_UV in obj.data.uv_layers:
        return
    if not is_editable(obj.data):
        raise ShadeloomError(f"{obj.data.name} is linked from another file: make it local")
    others = sorted(upkeep.wearers(material) - {obj}, key=lambda each: each.name)
    others = [each for each in others if each.type == "MESH" and len(each.data.polygons)]
    if sharer := next((each for each in others if PAINT_UV in each.data.uv_layers), None):
        raise ShadeloomError(
            f"The painting of {material.name} is laid out for {sharer.name}. To paint on"
            f" {obj.name}, give it a copy: click the number of users beside the material's name"
        )
    lay_out([obj, *(each for each in others if is_editable(each.data))], LEAST_SIZE)


def new_image(name: str, size: int, is_mask: bool) -> Any:
    """A clear one."""
    scene = current.context().scene
    size = size or min(max(scene.shadeloom.size, LEAST_SIZE), MOST_SIZE)
    image: Any = bpy.data.images.new(name, size, size, alpha=True, is_data=is_mask)
    image.generated_color = 0, 0, 0, 0
    image[PAINT_MARK] = True
    return image


def copy_of(image: Any) -> Any:
    """With the strokes that are not saved yet."""
    _pack(image)
    return image.copy()


def own_images(material: Any) -> None:
    """Give a material copies of the painting that it shares, as it does after being copied."""
    others = {
        part.image
        for other in bpy.data.materials
        if other != material
        for part in _painted_parts(other)
    }
    copies = {image: None for image in others if image}
    for part in _painted_parts(material):
        if part.image in copies:
            part.image = copies[part.image] = copies[part.image] or copy_of(part.image)


def _painted_parts(material: Any) -> list[Any]:
    layers = material.shadeloom.layers if has_layers(material) else ()
    return [part for layer in layers for part in (layer, *layer.masks) if part.kind == "PAINT"]


def enter(obj: Any, image: Any) -> None:
    """Texture Paint, on this image alone, in a viewport that shows the bake."""
    global _put_back
    put_settings_back()
    settings, maps = current.context().scene.tool_settings.image_paint, obj.data.uv_layers
    mode, canvas, active = settings.mode, getattr(settings.canvas, "name", ""), maps.active.name
    mesh = obj.data.session_uid

    def put_back() -> None:  # by names, since undo may have replaced the datablocks
        settings = current.context().scene.tool_settings.image_paint
        if _is_ours(settings.canvas):
            settings.mode, settings.canvas = mode, bpy.data.images.get(canvas)
        for each in bpy.data.meshes:
            if each.session_uid == mesh and active in each.uv_layers:
                each.uv_layers.active = each.uv_layers[active]

    with Journal() as journal:
        journal.set(settings, "mode", "IMAGE")
        journal.set(settings, "canvas", image)
        journal.set(maps, "active_index", maps.find(PAINT_UV))
        if not bpy.ops.object.mode_set.poll():  # type: ignore[attr-defined]
            raise ShadeloomError(f"{obj.name} cannot be painted on while it is hidden")
        bpy.ops.object.mode_set(mode="TEXTURE_PAINT")
        journal.pop_all()
    _put_back = put_back
    for area in editors.areas("VIEW_3D"):
        if area.spaces.active.shading.type in ("SOLID", "WIREFRAME"):  # which show only the image
            area.spaces.active.shading.type = "MATERIAL"


def canvas() -> Any:
    """The layer's or the mask's image that is being painted on, if one is."""
    context = current.context()
    obj, settings = context.view_layer.objects.active, context.scene.tool_settings.image_paint
    is_painting = obj and obj.mode == "TEXTURE_PAINT" and settings.mode == "IMAGE"
    return settings.canvas if is_painting and _is_ours(settings.canvas) else None


def _is_ours(image: Any) -> bool:
    return image is not None and PAINT_MARK in image


def tidy() -> None:
    """Once painting has ended, the user's own UV map is the active one again."""
    if _put_back and not canvas():
        put_settings_back()


def put_settings_back() -> None:
    global _put_back
    if _put_back:
        _put_back()
    _put_back = None


def before_save() -> None:
    """Blender saves no strokes with the file by itself."""
    for image in bpy.data.images:
        if _is_ours(image) and is_editable(image):
            _pack(image)


def after_undo() -> None:
    """Undo keeps an image's pixels, but brings back the packed file from before they were saved."""
    for image in bpy.data.images:
        png = _packed.get(image.session_uid)
        if png and not image.is_dirty and getattr(image.packed_file, "data", None) != png:
            image.pack(data=png, data_len=len(png))  # type: ignore[arg-type]
            image.source = "FILE"


def forget() -> None:
    """Another file is being opened."""
    global _put_back
    _put_back = None
    _packed.clear()


def _pack(image: Any) -> None:
    if image.is_dirty:
        image.pack()
        _packed[image.session_uid] = image.packed_file.data
