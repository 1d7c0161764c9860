"""What the operators that bake have in common."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from bpy.props import StringProperty

from ..addon import status
from ..addon.properties import bake_options
from ..edsl.errors import ShadeloomError

if TYPE_CHECKING:
    from ..addon.plan import Result


def bake_arguments() -> dict[str, Any]:
    """The operators' properties. None carries over from the last call."""
    return {
        "material": StringProperty(
            name="Material",
            description="A preset's name or script.py[:name]. Empty for the objects' own materials",
            options={"SKIP_SAVE"},
        ),
        "values": StringProperty(
            name="Values",
            description="The material's parameters, as name=value; name=value",
            options={"SKIP_SAVE"},
        ),
        **bake_options(options={"SKIP_SAVE"}),
    }


def take_sidebar_options(operator: Any, context: Any) -> None:
    """Use the sidebar's setting for each option that the caller left out."""
    for name in bake_options():
        if not operator.properties.is_property_set(name):
            setattr(operator, name, getattr(context.scene.shadeloom, name))


def run(operator: Any, context: Any, work: Callable[[Any], Result]) -> Result | None:
    """Call `work` with a progress callback, and report how it went. None if it failed."""
    manager = context.window_manager
    manager.progress_begin(0, 100)
    try:
        result = work(lambda share, _stage: manager.progress_update(100 * share))
    except ShadeloomError as error:
        status.last.failed(str(error))
        operator.report({"ERROR"}, str(error))
        return None
    finally:
        manager.progress_end()
    status.last.succeeded(result)
    for note in result.plan.notes:
        operator.report({"INFO"}, note)
    for warning in result.warnings:
        operator.report({"WARNING"}, str(warning))
    return result


def selection(context: Any) -> list[Any]:
    """The selected objects, and those being edited, which need not be selected."""
    return [obj for obj in context.view_layer.objects if obj.select_get() or obj.mode != "OBJECT"]
