"""Adding, arranging and viewing a material's layers and masks."""

from __future__ import annotations

from types import SimpleNamespace
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, StringProperty

from ..addon import current, tasks
from ..addon.layers import choosing, edit, stored
from ..addon.layers.properties import COLOR_MODES, NUMBER_MODES, mode_items
from ..addon.scripting import assigned
from ..addon.watching import watcher
from ..edsl.errors import ShadeloomError
from .common import Simple, Stepwise

ONCE: dict[str, Any] = {"options": {"SKIP_SAVE"}}
_DIRECTIONS = [("UP", "Up", ""), ("DOWN", "Down", "")]


def index_of(what: str) -> Any:
    about = f"The {what}'s number, from 0. -1 takes the active one"
    return IntProperty(name=what.title(), description=about, default=-1, min=-1, **ONCE)


def _text(name: str, description: str) -> Any:
    return StringProperty(name=name, description=description, **ONCE)


def active_material(obj: Any) -> Any:
    if (material := assigned.active_original(obj)) is None:
        raise ShadeloomError("Select an object that has a material")
    return material


def chosen_layer(context: Any, index: int) -> tuple[Any, int]:
    """The stack of the active material, and a number that is one of its layers'."""
    material = active_material(context.object)
    edit.require_editable(material)
    if (active := stored.active(material)) is None:
        raise ShadeloomError(f"{material.name} has no layers: add one")
    return material.shadeloom, _checked(index, material.shadeloom.layers, active, "layer")


def _chosen_mask(context: Any, layer_index: int, index: int) -> tuple[Any, int]:
    stack, number = chosen_layer(context, layer_index)
    layer = stack.layers[number]
    if (active := stored.active_mask(layer)) is None:
        raise ShadeloomError(f'The layer "{layer.name}" has no masks: add one')
    return layer, _checked(index, layer.masks, active, "mask")


def _checked(index: int, items: Any, active: Any, what: str) -> int:
    if index >= len(items):
        raise ShadeloomError(f"There is no {what} {index}: they run from 0 to {len(items) - 1}")
    return index if index >= 0 else int(items.values().index(active))


class Edit(Simple):
    """One undo step, which Live follows."""

    bl_options: Any = {"UNDO"}

    def execute(self: Any, context: Any) -> Any:
        if (result := super().execute(context)) == {"FINISHED"}:
            watcher.source_changed()
        return result


class SHADELOOM_OT_add_layer(Edit, bpy.types.Operator):
    """Put a layer above the active one"""

    bl_idname = "shadeloom.add_layer"
    bl_label = "Add Layer"

    __annotations__ = {
        "material": _text(
            "Material",
            "A preset, script.py, text:name, nodes:material, image:name, box:name or decal:name."
            " Empty for a fill",
        ),
        "values": _text("Values", "Its parameters, as name=value; name=value"),
        "mask": _text("Mask", "Its first mask, as for Add Mask"),
        "name": _text("Name", "Empty for its source's"),
        "opacity": FloatProperty(name="Opacity", default=1, min=0, max=1, **ONCE),
        "mode": EnumProperty(name="Blend", items=mode_items(COLOR_MODES), **ONCE),
    }

    def act(self: Any, context: Any) -> None:
        layer = choosing.add_layer(context.object, self.material, self.values, self.mask, self.name)
        layer.opacity, layer.mode = self.opacity, self.mode


class SHADELOOM_OT_remove_layer(Edit, bpy.types.Operator):
    """Remove the layer, with its masks"""

    bl_idname = "shadeloom.remove_layer"
    bl_label = "Remove Layer"

    __annotations__ = {"layer": index_of("layer")}

    def act(self: Any, context: Any) -> None:
        stack, index = chosen_layer(context, self.layer)
        edit.remove(stack, "layers", index)


class SHADELOOM_OT_move_layer(Edit, bpy.types.Operator):
    """Move the layer over the next one, or under the last"""

    bl_idname = "shadeloom.move_layer"
    bl_label = "Move Layer"

    __annotations__ = {
        "layer": index_of("layer"),
        "direction": EnumProperty(name="Direction", items=_DIRECTIONS, **ONCE),
    }

    def act(self: Any, context: Any) -> None:
        stack, index = chosen_layer(context, self.layer)
        edit.move(stack, "layers", index, index + (1 if self.direction == "UP" else -1))


class SHADELOOM_OT_duplicate_layer(Edit, bpy.types.Operator):
    """Copy the layer, with its masks and painting"""

    bl_idname = "shadeloom.duplicate_layer"
    bl_label = "Duplicate Layer"

    __annotations__ = {"layer": index_of("layer")}

    def act(self: Any, context: Any) -> None:
        stack, index = chosen_layer(context, self.layer)
        edit.duplicate(stack.id_data, index)


class SHADELOOM_OT_hide_layer(Edit, bpy.types.Operator):
    """Hide the layer from every bake and export, or bring it back"""

    bl_idname = "shadeloom.hide_layer"
    bl_label = "Hide Layer"

    __annotations__ = {"layer": index_of("layer")}

    def act(self: Any, context: Any) -> None:
        stack, index = chosen_layer(context, self.layer)
        stack.layers[index].visible = not stack.layers[index].visible


class SHADELOOM_OT_solo_layer(Edit, bpy.types.Operator):
    """Show only this layer on the base, or all of them again. Exports keep the others"""

    bl_idname = "shadeloom.solo_layer"
    bl_label = "Solo Layer"

    __annotations__ = {"layer": index_of("layer")}

    def act(self: Any, context: Any) -> None:
        stack, index = chosen_layer(context, self.layer)
        edit.toggle_view(stack.id_data, stack.layers[index], stored.SOLO)


class SHADELOOM_OT_add_mask(Edit, bpy.types.Operator):
    """Limit where the layer shows"""

    bl_idname = "shadeloom.add_mask"
    bl_label = "Add Mask"

    __annotations__ = {
        "mask": _text(
            "Mask",
            "A generator, attribute:name, group:name, image:name, near:object or kernel:name",
        ),
        "values": _text("Values", "Its settings, as name=value; name=value"),
        "mode": EnumProperty(
            name="Combine", items=mode_items(NUMBER_MODES), default="MULTIPLY", **ONCE
        ),
        "layer": index_of("layer"),
    }

    def act(self: Any, context: Any) -> None:
        stack, index = chosen_layer(context, self.layer)
        mask = choosing.add_mask(stack.layers[index], self.mask, context.object, self.values)
        mask.mode = self.mode


class SHADELOOM_OT_remove_mask(Edit, bpy.types.Operator):
    """Remove the mask"""

    bl_idname = "shadeloom.remove_mask"
    bl_label = "Remove Mask"

    __annotations__ = {"layer": index_of("layer"), "mask": index_of("mask")}

    def act(self: Any, context: Any) -> None:
        layer, index = _chosen_mask(context, self.layer, self.mask)
        edit.remove(layer, "masks", index)


class SHADELOOM_OT_move_mask(Edit, bpy.types.Operator):
    """Combine the mask later or sooner"""

    bl_idname = "shadeloom.move_mask"
    bl_label = "Move Mask"

    __annotations__ = {
        "layer": index_of("layer"),
        "mask": index_of("mask"),
        "direction": EnumProperty(name="Direction", items=_DIRECTIONS, **ONCE),
    }

    def act(self: Any, context: Any) -> None:
        layer, index = _chosen_mask(context, self.layer, self.mask)
        edit.move(layer, "masks", index, index + (1 if self.direction == "UP" else -1))


class SHADELOOM_OT_show_mask(Edit, bpy.types.Operator):
    """Show the mask in black and white, or the material again. No export shows it"""

    bl_idname = "shadeloom.show_mask"
    bl_label = "Show Mask"

    __annotations__ = {
        "layer": index_of("layer"),
        "mask": IntProperty(
            name="Mask",
            description="The number of one mask. -1 shows all of the layer's together",
            default=-1,
            min=-1,
            **ONCE,
        ),
    }

    def act(self: Any, context: Any) -> None:
        stack, index = chosen_layer(context, self.layer)
        if self.mask >= 0:
            _chosen_mask(context, index, self.mask)
        edit.toggle_view(stack.id_data, stack.layers[index], stored.MASK, self.mask)


class SHADELOOM_OT_edit_layers(Edit, bpy.types.Operator):
    """Take this smart material apart, into layers that you can change"""

    bl_idname = "shadeloom.edit_layers"
    bl_label = "Edit Layers"

    def act(self: Any, context: Any) -> None:
        from ..addon.layers import smart

        smart.unpack(active_material(context.object))


class SHADELOOM_OT_save_smart_material(Stepwise, bpy.types.Operator):
    """Keep the layers as a preset of your own, which adapts to any mesh"""

    bl_idname = "shadeloom.save_smart_material"
    bl_label = "Save Smart Material"

    __annotations__ = {
        "name": _text("Name", "Of the preset"),
        "description": _text("Description", "What the grid says of it"),
        "replace": BoolProperty(
            name="Replace", description="Write over your smart material of that name", **ONCE
        ),
    }

    def invoke(self: Any, context: Any, event: Any) -> Any:
        self.name = self.name or getattr(assigned.active_original(context.object), "name", "")
        return context.window_manager.invoke_props_dialog(self)

    def steps(self: Any) -> tasks.Steps[Any]:
        from ..addon import thumbnails
        from ..addon.layers import smart

        context, given = current.context(), (self.name, self.description, self.replace)
        obj = context.view_layer.objects.active
        name, losses = smart.save(active_material(obj), obj, *given)
        losses += yield from thumbnails.refresh(only=name)
        return SimpleNamespace(notes=[f"Saved the preset '{name}'"], warnings=losses)
