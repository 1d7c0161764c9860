"""Entering Texture Paint on a layer's mask, or on a paint layer."""

from __future__ import annotations

from typing import Any

import bpy
from bpy.props import IntProperty

from ..addon.journal import object_mode
from ..addon.layers import choosing, edit, painting, stored
from ..edsl.errors import ShadeloomError
from .layers import ONCE, Edit, chosen_layer, index_of

_SIZE: dict[str, Any] = {
    "name": "Size",
    "description": "Of a new image. 0 takes the sidebar's Size, from 1024 to 4096",
    "min": 0,
    "max": 16384,
    **ONCE,
}


class SHADELOOM_OT_paint_mask(Edit, bpy.types.Operator):
    """Paint where the layer shows: white adds, black takes away"""

    bl_idname = "shadeloom.paint_mask"
    bl_label = "Paint Mask"

    __annotations__ = {"layer": index_of("layer"), "size": IntProperty(**_SIZE)}

    def act(self: Any, context: Any) -> None:
        stack, index = chosen_layer(context, self.layer)
        layer, obj = stack.layers[index], context.object
        with object_mode():
            painting.prepare(stack.id_data, obj)
        masks = (stored.active_mask(layer), *reversed(layer.masks))
        mask = next((each for each in masks if each and each.kind == "PAINT"), None)
        mask = mask or choosing.add_mask(layer, "paint", obj)
        stack.active_layer, layer.active_mask = index, layer.masks.values().index(mask)
        mask.visible = True
        choosing.paint(obj, mask, self.size)


class SHADELOOM_OT_add_paint_layer(Edit, bpy.types.Operator):
    """Add a clear layer, and paint colours on it"""

    bl_idname = "shadeloom.add_paint_layer"
    bl_label = "Add Paint Layer"

    __annotations__ = {"size": IntProperty(**_SIZE)}

    def act(self: Any, context: Any) -> None:
        with choosing.material_of(context.object) as material, object_mode():
            painting.prepare(material, context.object)
        layer = edit.new_layer(material, "Paint")
        layer.kind = "PAINT"
        choosing.paint(context.object, layer, self.size)


class SHADELOOM_OT_paint_layer(Edit, bpy.types.Operator):
    """Go on painting on this layer"""

    bl_idname = "shadeloom.paint_layer"
    bl_label = "Paint"

    __annotations__ = {"layer": index_of("layer")}

    def act(self: Any, context: Any) -> None:
        stack, index = chosen_layer(context, self.layer)
        if (layer := stack.layers[index]).kind != "PAINT":
            raise ShadeloomError(f'"{layer.name}" is no paint layer: add one, or use Paint Mask')
        with object_mode():
            painting.prepare(stack.id_data, context.object)
        stack.active_layer = index
        choosing.paint(context.object, layer)
