"""The sidebar, which is the same in the 3D Viewport and in the Shader Editor."""

from __future__ import annotations

from typing import Any

import bpy

from ..addon import labels, presets, status
from ..addon.journal import is_editable
from ..addon.layers.stored import has_layers
from ..addon.properties import is_stored
from ..addon.scripting import assigned, controls
from ..addon.stored import switch, upkeep
from ..addon.versions import BAKE_VERSION
from ..addon.watching import live, watcher
from . import layers, parts, shipping
from .outcome import draw_outcome
from .shown_value import Inspect
from .value_sets import SHADELOOM_PT_value_sets

_FIRST_PRESET = "rusty_paint"


class _Material:
    """The common path: a source, and the buttons."""

    bl_label = "Shadeloom"

    def draw(self: Any, context: Any) -> None:
        layout, obj = self.layout, context.object
        if obj and is_stored(obj) and obj.shadeloom.version > BAKE_VERSION:
            parts.error(layout, context, f"{obj.name} was baked by a newer Shadeloom", None)
            return
        if obj and hasattr(obj.data, "materials"):
            _draw_source(layout.column(), context, obj)
        else:
            labels.wrapped(layout, context, "Select a mesh, a curve or a text", "INFO")
        _draw_buttons(layout, context, obj)
        draw_outcome(layout, context)


def _draw_source(layout: Any, context: Any, obj: Any) -> None:
    if len(obj.material_slots) > 1:
        layout.template_list(
            "MATERIAL_UL_matslots", "shadeloom", obj, "material_slots", obj,
            "active_material_index", rows=2,
        )  # fmt: skip
    material = assigned.active_original(obj)
    if material is None:
        new = layout.operator("shadeloom.set_source", text="New Material", icon="ADD")
        new.material = _FIRST_PRESET
        return
    row = layout.row(align=True)
    row.label(text=material.name, icon="MATERIAL", translate=False)
    if (count := len(upkeep.wearers(material))) > 1:
        button = row.row(align=True)
        button.alignment = "RIGHT"
        button.operator("shadeloom.make_single_user", text=f"{count} users")
    if material.shadeloom.kind == "NODES" and obj.active_material != material:
        row.operator("shadeloom.show_node", text="", icon="NODETREE").material = material.name
    column = layout.column()
    column.enabled = is_editable(material) or assigned.needs_permission(material.shadeloom)
    parts.source_choice(column, context, material.shadeloom)


def _draw_buttons(layout: Any, context: Any, obj: Any) -> None:
    row = layout.row(align=True)
    row.scale_y = 1.4
    if status.running:
        parts.progress(row, status.running)
    else:
        split = row.split(factor=0.68, align=True)
        split.operator("shadeloom.bake", icon="RENDER_STILL")
        split.prop(context.scene.shadeloom, "live", toggle=True)
    _draw_switch(layout, context, obj)
    layout.operator("shadeloom.export_gltf", icon="EXPORT")


def _draw_switch(layout: Any, context: Any, obj: Any) -> None:
    """It is always there, marks included, or the controls below would jump during a drag."""
    has_bake, is_shown = bool(obj and switch.bakes_of(obj)), bool(obj and live.shows_bake(obj))
    is_stale = has_bake and watcher.is_out_of_date(obj) and not live.is_active()
    row = layout.row(align=True)
    row.enabled = has_bake
    row.operator("shadeloom.show", text="Original", depress=not is_shown).baked = False
    text, icon = ("Outdated", "ERROR") if is_stale else ("Baked", "NONE")
    text, icon = ("Baking", "SORTTIME") if live.is_active() else (text, icon)
    row.operator("shadeloom.show", text=text, icon=icon, depress=is_shown).baked = True
    row.menu("SHADELOOM_MT_bake", text="", icon="DOWNARROW_HLT")
    shading = getattr(context.space_data, "shading", None)
    if is_shown and shading and shading.type == "SOLID" and shading.color_type != "TEXTURE":
        layout.prop_enum(shading, "type", "MATERIAL", text="View in Material Preview")


class SHADELOOM_MT_bake(bpy.types.Menu):
    """What to do with a bake"""

    bl_label = "Bake"

    def draw(self: Any, context: Any) -> None:
        self.layout.operator_context = "INVOKE_DEFAULT"
        self.layout.operator("shadeloom.keep_bake", icon="PINNED")
        self.layout.operator(
            "shadeloom.bake", text="Discard Edits", icon="TRASH"
        ).discard_edits = True


def _active_source(context: Any) -> Any:
    obj = context.object
    is_newer = obj and is_stored(obj) and obj.shadeloom.version > BAKE_VERSION
    return None if is_newer else assigned.source_of(assigned.active_original(obj))


class _Controls:
    """The script's parameters."""

    bl_label = "Controls"

    @classmethod
    def poll(cls, context: Any) -> bool:
        source = _active_source(context)
        return bool(source and controls.in_use(source) and not assigned.needs_permission(source))

    def draw_header_preset(self: Any, context: Any) -> None:
        SHADELOOM_PT_value_sets.draw_panel_header(self.layout)

    def draw(self: Any, context: Any) -> None:
        parts.source_controls(self.layout, context, _active_source(context))


class _Settings:
    """Closed at first: the defaults suit most bakes."""

    bl_label = "Bake Settings"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self: Any, context: Any) -> None:
        layout, settings = parts.properties(self.layout), context.scene.shadeloom
        row = layout.row()
        row.active = not settings.density
        row.prop(settings, "size")
        row = layout.row()
        row.active = not settings.density
        row.prop(settings, "auto_size", text="Auto for glTF")
        layout.prop(settings, "density", text="Density")
        layout.prop(settings, "preview_size", text="Preview")
        if context.object and hasattr(context.object.data, "materials"):
            layout.prop(context.object.shadeloom, "weight")
        layout.separator()
        for name in ("samples", "margin", "atlas", "strict"):
            layout.prop(settings, name)
        layout.separator()
        layout.prop(settings, "high_poly")
        column = layout.column()
        column.active = bool(settings.high_poly)
        column.prop(settings, "cage")
        column.prop(settings, "reach")
        if status.last.adapter:
            layout.separator()
            labels.wrapped(self.layout, context, status.last.adapter, "MEMORY", inset=10)


class _MeshMaps:
    """What exports bake from the shape of the scene."""

    bl_label = "Mesh Maps"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self: Any, context: Any) -> None:
        labels.mesh_maps(parts.properties(self.layout), context.scene.shadeloom, heading=False)


class _Outputs:
    """Other places for a material to go."""

    bl_label = "Other Outputs"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self: Any, context: Any) -> None:
        layout, has_script = self.layout, _active_source(context) is not None
        column = layout.column(align=True)
        column.operator("shadeloom.export_maps", icon="IMAGE_DATA")
        column.operator("shadeloom.export_tile", icon="TEXTURE")
        column.operator("shadeloom.export_shader", icon="NODE_MATERIAL")
        column.operator("shadeloom.bake_vertex_colors", icon="GROUP_VCOL")
        row = layout.row()
        is_layered = has_layers(assigned.active_original(context.object))
        row.enabled = is_layered or not has_script
        row.operator("shadeloom.convert", icon="TEXT")
        column = layout.column()
        column.enabled = is_layered or has_script
        column.operator("shadeloom.use_source_in_cycles", icon="SHADING_RENDERED")
        parts.emit_buttons(column)


class _Kernel:
    """A kernel over meshes or images."""

    bl_label = "Kernel"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self: Any, context: Any) -> None:
        layout, source = self.layout, context.scene.shadeloom.kernel
        if source.kind == "PRESET" and not source.preset_name and presets.items("kernel"):
            layout.row().prop(source, "kind", expand=True)
            layout.prop_menu_enum(source, "preset", text="Choose a Kernel")
            return
        parts.source_choice(layout, context, source)
        parts.source_controls(layout, context, source)
        header, body = layout.panel("shadeloom_kernel_options", default_closed=True)
        header.label(text="Options")
        if body:
            options = context.window_manager.operator_properties_last("shadeloom.run_kernel")
            column = parts.properties(body)
            for name in ("domain", "width", "height", "frames", "simulate"):
                column.prop(options, name)
            row = column.row()
            row.active = options.simulate
            row.prop(options, "only_last")
            column.prop(options, "directory")
        layout.operator("shadeloom.run_kernel", icon="PLAY")


def _is_shown(_cls: Any, context: Any) -> bool:
    return getattr(context.space_data, "tree_type", "ShaderNodeTree") == "ShaderNodeTree"


def _panels(space: str, suffix: str) -> list[Any]:
    """Blender ties a panel's class to one editor."""
    place = {"bl_space_type": space, "bl_region_type": "UI", "bl_category": "Shadeloom"}
    top = f"SHADELOOM_PT_material_{suffix}"
    made = [type(top, (_Material, bpy.types.Panel), place | {"poll": classmethod(_is_shown)})]
    for part in (_Controls, _Settings, _MeshMaps, shipping.Shipping, _Outputs, _Kernel, Inspect):
        name = f"SHADELOOM_PT_{part.__name__.lower().lstrip('_')}_{suffix}"
        made.append(type(name, (part, bpy.types.Panel), place | {"bl_parent_id": top}))
        made += layers.panels(place, top, suffix) if part is _Controls else []
    return made


CLASSES = (
    *(SHADELOOM_MT_bake, *layers.CLASSES),
    *(*_panels("VIEW_3D", "view"), *_panels("NODE_EDITOR", "nodes")),
)
