"""What the operators that bake have in common."""

from __future__ import annotations

from typing import Any

import bpy
from bpy.props import FloatProperty, StringProperty

from ..addon import current, editors, shipping_settings, status, tasks
from ..addon.bake_options import bake_options, mesh_map_options
from ..addon.stored import upkeep
from ..addon.watching import live
from ..edsl.errors import Cancelled, ShadeloomError


def bake_arguments() -> dict[str, Any]:
    """The operators' properties. None carries over from the last call."""
    return {
        "material": StringProperty(
            name="Material",
            description="A preset, script.py[:name] or text:name. Empty for the objects' own",
            options={"SKIP_SAVE"},
        ),
        "values": StringProperty(
            name="Values",
            description="The material's parameters, as name=value; name=value",
            options={"SKIP_SAVE"},
        ),
        **bake_options(options={"SKIP_SAVE"}),
    }


def high_poly_arguments() -> dict[str, Any]:
    """For the operators that can take another object's surface."""
    return {
        "high_poly": StringProperty(
            name="High Poly",
            description="Objects or collections whose surface is taken on, between semicolons",
            options={"SKIP_SAVE"},
        ),
        "reach": FloatProperty(
            name="Reach",
            description="How far from a surface those are looked for. 0 suits the object's size",
            subtype="DISTANCE",
            min=0,
            options={"SKIP_SAVE"},
        ),
        "cage": StringProperty(
            name="Cage",
            description="Inflated copies of the baked objects to look from, between semicolons",
            options={"SKIP_SAVE"},
        ),
    }


def mesh_map_arguments() -> dict[str, Any]:
    """For the operators that write files."""
    return mesh_map_options("SKIP_SAVE")


def take_sidebar_options(operator: Any, context: Any) -> None:
    """Use the sidebar's setting for each option that the caller left out."""
    settings, properties = context.scene.shadeloom, operator.properties
    shipping = shipping_settings.all_options()
    for name in (*bake_options(), *high_poly_arguments(), *mesh_map_arguments(), *shipping):
        is_shared = hasattr(settings, name) and hasattr(properties, name)
        if is_shared and not properties.is_property_set(name):
            value = getattr(settings, name)
            is_collection = name in ("high_poly", "cage")
            setattr(operator, name, getattr(value, "name", "") if is_collection else value)


def draw_bake_options(operator: Any, *more: str) -> None:
    """Beside a file browser. A density from the sidebar takes the place of the size."""
    operator.layout.use_property_split, operator.layout.use_property_decorate = True, False
    column, has_auto = operator.layout.column(), hasattr(operator, "auto_size")
    sizes = ["auto_size"] * has_auto + ["size"] * (not (has_auto and operator.auto_size))
    sizes = ["density"] if operator.density else sizes
    for name in ("selected_only", *sizes, "samples", "margin", "atlas", "strict", *more):
        column.prop(operator, name)


def sidebar_kernel_options(context: Any) -> Any:
    """They are the session's: a file must not choose a folder to be written to."""
    return context.window_manager.operator_properties_last("shadeloom.run_kernel")


def fail(operator: Any, error: ShadeloomError) -> set[str]:
    """Report an error, keep it for the sidebar, and go to its line."""
    status.last.failed(error)
    if error.location and not bpy.app.background:
        editors.move_cursor(*error.location)
    operator.report({"ERROR"}, str(error))
    return {"CANCELLED"}


def tell(operator: Any, result: Any) -> None:
    """Report what a bake or a kernel had to say, and keep it for the sidebar."""
    status.last.succeeded(result)
    for note in status.last.notes:
        operator.report({"INFO"}, note)
    for warning in status.last.warnings:
        operator.report({"WARNING"}, str(warning))


class Simple:
    """An operator whose `act` is quick, and raises ShadeloomError if it fails."""

    def execute(self: Any, context: Any) -> Any:
        try:
            upkeep.catch_up()
            self.act(context)
        except ShadeloomError as error:
            return fail(self, error)
        editors.redraw()
        return {"FINISHED"}


class Stepwise:
    """An operator whose `steps` block when a script calls it, and not when the user does."""

    def is_interactive(self: Any) -> bool:
        """Whether it came from a button, a menu or a key."""
        return bool(self.options.is_invoke and not bpy.app.background)

    def objects_to_trace(self: Any) -> list[Any]:
        """Those whose nodes `steps` will read, which is quick once they have been traced."""
        if getattr(self, "material", None) != "":  # it has no such argument, or names a source
            return []
        is_all = not getattr(self, "selected_only", True)
        return list(current.context().scene.objects) if is_all else selection(bpy.context)

    def execute(self: Any, context: Any) -> Any:
        upkeep.catch_up()
        if not self.is_interactive():
            return self._block(context)
        if status.running:
            self.report({"WARNING"}, "Shadeloom is busy: wait, or press Esc")
            return {"CANCELLED"}
        live.stop()
        status.running = self._task = tasks.Task(self._warm_steps())
        self._timer = context.window_manager.event_timer_add(0.02, window=context.window)
        self._shown = None
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self: Any, context: Any, event: Any) -> Any:
        if event.type == "ESC" and event.value == "PRESS":
            self._task.cancel()
        elif event.type != "TIMER" or editors.is_transforming():
            return {"PASS_THROUGH"}
        try:
            if not self._task.advance():
                self._show_progress(context)
                return {"PASS_THROUGH"}
        except BaseException as error:
            self.cancel(context)
            if isinstance(error, Cancelled):
                self.report({"INFO"}, f"{self.bl_label} was cancelled")
                return {"CANCELLED"}
            if isinstance(error, ShadeloomError):
                return fail(self, error)
            raise
        self._end(context)
        if self._task.result:
            tell(self, self._task.result)
        return {"FINISHED"}

    def cancel(self: Any, context: Any) -> None:
        """Blender calls it too, when the window, the file or a file browser closes."""
        if hasattr(self, "_task"):
            self._task.cancel()
            live.stop()
            self._end(context)

    def _block(self: Any, context: Any) -> Any:
        live.stop()
        tasks.stop_all()
        manager = context.window_manager
        manager.progress_begin(0, 100)
        try:
            result = tasks.finish(self.steps(), lambda done, _: manager.progress_update(100 * done))
        except ShadeloomError as error:
            return fail(self, error)
        finally:
            manager.progress_end()
        if result is not None:
            tell(self, result)
        return {"FINISHED"}

    def _warm_steps(self: Any) -> tasks.Steps[Any]:
        yield from tasks.warm_up()
        from ..addon.node_trees.node_material import trace_ahead

        yield from trace_ahead(self.objects_to_trace())
        return (yield from self.steps())

    def _show_progress(self: Any, context: Any) -> None:
        share, stage = self._task.progress
        if (shown := (int(share * 50), stage)) != self._shown:
            self._shown = shown
            context.workspace.status_text_set(f"{stage or self.bl_label}: {share:.0%}. Esc cancels")
            editors.redraw()

    def _end(self: Any, context: Any) -> None:
        status.running = None
        context.window_manager.event_timer_remove(self._timer)
        if context.workspace:
            context.workspace.status_text_set(None)
        editors.redraw()


class MaterialExport(Stepwise):
    """An operator that writes one material, by default the active one, to a chosen folder."""

    def invoke(self: Any, context: Any, event: Any) -> Any:
        take_sidebar_options(self, context)
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def objects_to_trace(self: Any) -> list[Any]:
        return [bpy.context.object] if bpy.context.object and not self.material else []


def selection(context: Any) -> list[Any]:
    """The selected objects, and those being edited, which need not be selected."""
    return [obj for obj in context.view_layer.objects if obj.select_get() or obj.mode != "OBJECT"]
