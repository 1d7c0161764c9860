"""The Text Editor's operators."""

from __future__ import annotations

from typing import Any

import bpy
from bpy.props import EnumProperty, StringProperty

from ..addon import current, editors, presets, scripts, tasks
from ..addon.layers.stored import has_layers
from ..addon.scripting import assigned, source_values, sources
from ..addon.watching import watcher
from ..edsl.errors import ShadeloomError
from .common import Simple, Stepwise, selection, sidebar_kernel_options
from .sources import active_source


def _edited_spec(context: Any) -> str:
    text = getattr(context, "edit_text", None)
    return sources.TEXT_PREFIX + text.name_full if text else ""


def _runs(source: Any, spec: str) -> bool:
    return bool(assigned.script_of(source) == sources.locate(spec)[0])


class SHADELOOM_OT_new_script(Simple, bpy.types.Operator):
    """Start a script in the Text Editor"""

    bl_idname = "shadeloom.new_script"
    bl_label = "New Script"
    bl_options = {"UNDO"}

    __annotations__ = {
        "template": EnumProperty(
            name="Template",
            description="What to start from",
            items=[(name, presets.label(name), about) for name, about in scripts.TEMPLATES.items()],
            options={"SKIP_SAVE"},
        ),
        "preset": StringProperty(
            name="Preset", description="A preset to copy instead", options={"SKIP_SAVE"}
        ),
    }

    def act(self: Any, context: Any) -> None:
        from ..addon.scripting import controls

        text = scripts.new_text(self.template, self.preset)
        # A button in a source's panel also puts the script there, with the values that it had.
        if source := getattr(context, "shadeloom_source", None):
            values = controls.numbers(source, assigned.load(source)) if self.preset else {}
            assigned.assign(source, sources.TEXT_PREFIX + text.name_full)
            controls.assign(source, values)
        editors.show_text(text)


class SHADELOOM_OT_run_script(Stepwise, bpy.types.Operator):
    """Bake this script's material on the active object, or run its kernel on the selection"""

    bl_idname = "shadeloom.run_script"
    bl_label = "Run"
    bl_options = {"UNDO"}

    __annotations__ = {
        "text": StringProperty(
            name="Text",
            description="A text block's name, with :name to choose. Empty for the one being edited",
            options={"SKIP_SAVE"},
        )
    }

    def steps(self: Any) -> tasks.Steps[Any]:
        from ..addon import actions
        from ..addon.kernels.steps import kernel_steps
        from ..edsl.calls.material import Material
        from ..loading.failures import script_errors

        context = current.context()
        spec = sources.TEXT_PREFIX + self.text if self.text else self._edited(context)
        script, obj = sources.load(spec), context.view_layer.objects.active
        own = assigned.sources_in(assigned.active_original(obj))
        in_layers = [each for each in own if each != each.id_data.shadeloom and _runs(each, spec)]
        if not isinstance(script, Material) and not in_layers:
            assigned.assign(context.scene.shadeloom.kernel, spec)
            return (yield from kernel_steps(selection(context), sidebar_kernel_options(context)))
        with script_errors():
            script.program()
        for layer in in_layers:
            assigned.refresh(layer)
        if not in_layers:
            source_values.assign_material([obj] if obj else [], spec)
        if self.is_interactive():
            watcher.run_text(obj)  # which shows a preview first
            return None
        return (yield from actions.bake_steps([obj], actions.make_request(context.scene.shadeloom)))

    def _edited(self, context: Any) -> str:
        """With the name that the active material has chosen in it, if it has."""
        own = assigned.sources_in(assigned.active_original(context.view_layer.objects.active))
        text = getattr(context, "edit_text", None)
        if text is None:
            raise ShadeloomError("Open a script in the Text Editor, or name one in `text`")
        source = next((each for each in own if assigned.script_of(each) == text), None)
        return assigned.spec_of(source) if source else _edited_spec(context)


class SHADELOOM_OT_emit(Simple, bpy.types.Operator):
    """Put the code that the script is traced to in a text block"""

    bl_idname = "shadeloom.emit"
    bl_label = "Generate Code"
    bl_options = {"UNDO"}

    __annotations__ = {
        "source": StringProperty(
            name="Source",
            description="A material or a kernel. Empty for the text being edited, or else the "
            "active material's",
            options={"SKIP_SAVE"},
        ),
        "target": EnumProperty(
            name="Target",
            description="The language",
            items=[(name, name.upper(), "") for name in scripts.SUFFIXES],
            options={"SKIP_SAVE"},
        ),
    }

    def act(self: Any, context: Any) -> None:
        spec = self.source or _edited_spec(context)
        material = assigned.active_original(context.object)
        if not spec and has_layers(material):
            from ..addon.layers.outputs import as_one_material

            script: Any = as_one_material(material, context.object)[0]
        else:
            script = sources.load(spec) if spec else assigned.load(active_source(context))
        editors.show_text(scripts.emit(script, self.target))
