"""The sidebar's list of layers, and the settings of the active one."""

from __future__ import annotations

from typing import Any

import bpy

from ..addon import labels, presets
from ..addon.journal import is_editable
from ..addon.layers import painting, stored
from ..addon.layers.choosing import EMPTY_PREFIX, KERNEL_MASKS
from ..addon.layers.properties import LAYER_KINDS, MASK_KINDS
from ..addon.scripting import assigned
from . import parts

_LAYER_ICONS = {kind: icon for kind, _, _, icon, _ in LAYER_KINDS}
_MASK_LOOKS = {kind: (title, icon) for kind, title, _, icon, _ in MASK_KINDS}
_SHAPING = ("softness", "grunge", "scale", "seed")


def _material(context: Any) -> Any:
    return assigned.active_original(context.object)


def _layer(context: Any) -> Any:
    material = _material(context)
    return None if material is None or stored.is_newer(material) else stored.active(material)


class _TopFirst:
    """What is combined last is drawn first."""

    def draw_filter(self: Any, context: Any, layout: Any) -> None:
        pass

    def filter_items(self: Any, context: Any, data: Any, name: str) -> Any:
        return [], list(range(len(getattr(data, name))))[::-1]


class SHADELOOM_UL_layers(_TopFirst, bpy.types.UIList):
    def draw_item(  # type: ignore[override]
        self, context: Any, layout: Any, data: Any, item: Any, icon: int, active_data: Any,
        active_property: str, index: int,
    ) -> None:  # fmt: skip
        row, is_solo = layout.row(align=True), item.view == stored.SOLO
        name = row.row()
        name.active = item.visible
        is_held = item.visible and assigned.is_held_up(item)
        kind = "ERROR" if is_held else _LAYER_ICONS[item.kind]
        name.prop(item, "name", text="", icon=kind, emboss=False)
        for operator, shown in (
            ("shadeloom.solo_layer", "SOLO_ON" if is_solo else "SOLO_OFF"),
            ("shadeloom.hide_layer", "HIDE_OFF" if item.visible else "HIDE_ON"),
        ):
            row.operator(operator, text="", icon=shown, emboss=False).layer = index


class SHADELOOM_UL_masks(_TopFirst, bpy.types.UIList):
    def draw_item(  # type: ignore[override]
        self, context: Any, layout: Any, data: Any, item: Any, icon: int, active_data: Any,
        active_property: str, index: int,
    ) -> None:  # fmt: skip
        row, (title, kind) = layout.row(align=True), _MASK_LOOKS[item.kind]
        is_named = item.kind in ("ATTRIBUTE", "VERTEX_GROUP") and item.attribute
        if item.kind == "KERNEL" and item.kernel.kind == "PRESET":
            title = presets.label(item.kernel.preset_name)
        row.label(text=item.attribute if is_named else title, icon=kind, translate=not is_named)
        is_shown = (data.view, data.viewed_mask) == (stored.MASK, index)
        view = "RESTRICT_VIEW_OFF" if is_shown else "RESTRICT_VIEW_ON"
        row.operator("shadeloom.show_mask", text="", icon=view, emboss=False).mask = index
        row.prop(item, "visible", text="")


class SHADELOOM_MT_add_layer(bpy.types.Menu):
    """Put a layer above the active one"""

    bl_label = "Add Layer"

    def draw(self: Any, context: Any) -> None:
        for kind, title, _, icon, _ in LAYER_KINDS:
            if kind != "PAINT":
                add = self.layout.operator("shadeloom.add_layer", text=title, icon=icon)
                add.material = EMPTY_PREFIX + kind.lower()
        self.layout.operator("shadeloom.add_layer", text="Decal", icon="CUBE").material = "decal:"
        self.layout.separator()
        self.layout.operator("shadeloom.add_paint_layer", icon="BRUSH_DATA")


class SHADELOOM_MT_add_mask(bpy.types.Menu):
    """Limit where the layer shows"""

    bl_label = "Add Mask"

    def draw(self: Any, context: Any) -> None:
        for kind, (title, icon) in _MASK_LOOKS.items():
            if kind == "ATTRIBUTE":
                for name in KERNEL_MASKS:
                    add = self.layout.operator(
                        "shadeloom.add_mask", text=name.title(), icon="MOD_FLUID"
                    )
                    add.mask = name
                self.layout.separator()
            if kind != "PAINT":
                self.layout.operator(
                    "shadeloom.add_mask", text=title, icon=icon
                ).mask = kind.lower()


class SHADELOOM_MT_layers(bpy.types.Menu):
    """More to do with layers"""

    bl_label = "Layers"

    def draw(self: Any, context: Any) -> None:
        self.layout.operator_context = "INVOKE_DEFAULT"
        self.layout.operator("shadeloom.duplicate_layer", icon="DUPLICATE")
        self.layout.operator("shadeloom.save_smart_material", icon="FILE_TICK")
        self.layout.operator("shadeloom.convert", icon="TEXT")


def _arrows(column: Any, operator: str) -> None:
    column.separator()
    for direction in ("UP", "DOWN"):
        column.operator(operator, text="", icon=f"TRIA_{direction}").direction = direction


class _Layers:
    """The list, with the active layer's blending."""

    bl_label = "Layers"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(context.object and hasattr(context.object.data, "materials"))

    def draw(self: Any, context: Any) -> None:
        layout, material = self.layout, _material(context)
        if material and stored.is_newer(material):
            parts.error(layout, context, "These layers are from a newer Shadeloom", None)
            return
        column = layout.column()
        column.enabled = material is None or is_editable(material)
        if assigned.is_smart(material):
            column.operator("shadeloom.edit_layers", icon="RENDERLAYERS")
        if (layer := _layer(context)) is None:
            column.menu("SHADELOOM_MT_add_layer", icon="ADD")
            return
        row, stack = column.row(), material.shadeloom
        row.template_list("SHADELOOM_UL_layers", "", stack, "layers", stack, "active_layer", rows=4)
        buttons = row.column(align=True)
        buttons.menu("SHADELOOM_MT_add_layer", text="", icon="ADD")
        buttons.operator("shadeloom.remove_layer", text="", icon="REMOVE")
        buttons.menu("SHADELOOM_MT_layers", text="", icon="DOWNARROW_HLT")
        _arrows(buttons, "shadeloom.move_layer")
        split = column.split(factor=0.42, align=True)
        split.prop(layer, "mode", text="")
        split.prop(layer, "opacity")
        if painting.canvas():
            _draw_painting(column.box(), context)


def _draw_painting(layout: Any, context: Any) -> None:
    if painting.canvas().colorspace_settings.is_data:
        labels.wrapped(layout, context, "White shows it. Black hides it.", "BRUSH_DATA", 10)
    if not context.scene.shadeloom.live:
        labels.wrapped(layout, context, "Turn on Live to see your strokes", "INFO", 10)
    layout.operator("object.mode_set", text="Done Painting", icon="CHECKMARK").mode = "OBJECT"


class _OfLayer:
    @classmethod
    def poll(cls, context: Any) -> bool:
        return _layer(context) is not None


class _Source(_OfLayer):
    """What the active layer is made of."""

    bl_label = "Layer"

    def draw(self: Any, context: Any) -> None:
        layout, layer = self.layout, _layer(context)
        if layer.kind == "PAINT":
            layout.operator("shadeloom.paint_layer", icon="BRUSH_DATA")
        else:
            layout.prop(layer, "kind", text="")
        if layer.kind in stored.SCRIPTED:
            parts.script_choice(layout, context, layer)
            if assigned.is_chosen(layer) and not assigned.needs_permission(layer):
                parts.source_controls(layout, context, layer)
            return
        if layer.kind == "NODES_OF":
            row = layout.row(align=True)
            row.prop(layer, "material", text="")
            if layer.material:
                show = row.operator("shadeloom.show_node", text="", icon="NODETREE")
                show.material = layer.material.name
            return
        names = ["color"] * (layer.kind == "FILL")
        if layer.kind == "IMAGE":
            parts.input_choice(layout, context, layer)
            layout.row().prop(layer, "projection", expand=True)
            names.append("object" if layer.projection == "DECAL" else "scale")
        column = parts.properties(layout, animated=True)
        for name in (*names, "metallic", "roughness", *["emission"] * (layer.kind == "FILL")):
            column.prop(layer, name)


class _Masks(_OfLayer):
    """Where the active layer shows."""

    bl_label = "Masks"

    def draw(self: Any, context: Any) -> None:
        layout, layer = self.layout, _layer(context)
        row = layout.row(align=True)
        row.operator("shadeloom.paint_mask", icon="BRUSH_DATA")
        if (mask := stored.active_mask(layer)) is None:
            row.menu("SHADELOOM_MT_add_mask")
        if mask or layer.view == stored.MASK:
            is_shown = (layer.view, layer.viewed_mask) == (stored.MASK, -1)
            row.operator("shadeloom.show_mask", depress=is_shown)
        if mask is None:
            return
        row, rows = layout.row(), 3 if len(layer.masks) > 1 else 2
        row.template_list("SHADELOOM_UL_masks", "", layer, "masks", layer, "active_mask", rows=rows)
        buttons = row.column(align=True)
        buttons.menu("SHADELOOM_MT_add_mask", text="", icon="ADD")
        buttons.operator("shadeloom.remove_mask", text="", icon="REMOVE")
        if len(layer.masks) > 1:
            _arrows(buttons, "shadeloom.move_mask")
        first = next((each for each in layer.masks if each.visible), mask)
        split = layout.split(factor=0.42, align=True)
        if mask != first and mask.kind != "PAINT":
            split.prop(mask, "mode", text="")
        (split if mask != first and mask.kind != "PAINT" else layout).prop(mask, "opacity")
        _draw_mask(layout, context, mask)


def _draw_mask(layout: Any, context: Any, mask: Any) -> None:
    obj = context.object
    if mask.kind == "KERNEL":
        layout.row().prop(mask.kernel, "kind", expand=True)
        parts.feed_settings(layout.column(), context, mask.kernel)
    if mask.kind == "IMAGE":
        layout.template_ID(mask, "image", open="image.open")
    column = parts.properties(layout, animated=True)
    if mask.kind == "VERTEX_GROUP":
        column.prop_search(mask, "attribute", obj, "vertex_groups", results_are_suggestions=True)
    elif mask.kind == "ATTRIBUTE" and obj.type == "MESH":
        names = obj.data, "color_attributes"
        column.prop_search(mask, "attribute", *names, results_are_suggestions=True)
    else:
        own = {"ATTRIBUTE": ["attribute"], "IMAGE": ["scale"], "PAINT": []}
        own["KERNEL"] = ["scale"] if mask.kind == "KERNEL" and mask.kernel.makes_images else []
        own["NEAR"] = ["object", "distance", *_SHAPING]
        for name in own.get(mask.kind, ["amount", *_SHAPING]):
            column.prop(mask, name)
    column.prop(mask, "invert")
    header, body = layout.panel("shadeloom_levels", default_closed=True)
    header.label(text="Levels")
    if body:
        column = parts.properties(body, animated=True)
        for name in ("low", "high", "gamma"):
            column.prop(mask, name)


class _Channels(_OfLayer):
    """What the active layer changes."""

    bl_label = "Channels and Bump"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self: Any, context: Any) -> None:
        layout, layer = self.layout, _layer(context)
        layout.grid_flow(row_major=True, columns=4, align=True).prop(layer, "channels")
        column = parts.properties(layout, animated=True)
        for name in ("surface_mode", "bump", "strength", "level"):
            column.prop(layer, name)
        if layer.bump == "HEIGHT":
            column.prop(layer, "softness")


def panels(place: dict[str, Any], parent: str, suffix: str) -> list[Any]:
    """For one editor's sidebar."""
    made: list[Any] = []
    for part in (_Layers, _Source, _Masks, _Channels):
        name = f"SHADELOOM_PT_layer{part.__name__.lower()}_{suffix}"
        above = {"bl_parent_id": made[0].__name__ if made else parent}
        made.append(type(name, (part, bpy.types.Panel), place | above))
    return made


CLASSES = (
    *(SHADELOOM_UL_layers, SHADELOOM_UL_masks),
    *(SHADELOOM_MT_add_layer, SHADELOOM_MT_add_mask, SHADELOOM_MT_layers),
)
