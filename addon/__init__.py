"""Everything that reads or writes Blender data.

Enabling the add-on imports neither numpy nor the engine: operators do that when they first run.
"""

from __future__ import annotations

import atexit
import sys
from typing import Any


def _classes() -> tuple[Any, ...]:
    from .. import operators, ui

    return (*operators.CLASSES, *ui.CLASSES)


def register() -> None:
    """Add the properties, operators and panels to Blender."""
    import bpy

    from .. import ui
    from . import exporter_hook, presets, properties
    from .watching import handlers

    properties.register()
    presets.register()
    for cls in _classes():
        bpy.utils.register_class(cls)
    ui.add_to_menus()
    exporter_hook.register()
    handlers.register()
    atexit.register(remove_from_blender)  # bpy 4.5 hangs at exit while any class is registered


def unregister() -> None:
    """Take them away again, stop the GPU worker, and drop the scripts."""
    from . import preferences

    remove_from_blender()
    preferences.use_adapter("")
    preferences.close_devices()
    if loader := sys.modules.get(f"{preferences.PACKAGE}.loading.script"):
        loader.forget_scripts()


def remove_from_blender() -> None:
    """Undo `register`."""
    import bpy

    from .. import ui
    from . import exporter_hook, presets, properties
    from .scripting import trust
    from .watching import handlers

    if not hasattr(bpy.types.Scene, "shadeloom"):  # Python's exit came before Blender's
        return
    atexit.unregister(remove_from_blender)
    handlers.unregister()
    exporter_hook.unregister()
    ui.remove_from_menus()
    for cls in reversed(_classes()):
        bpy.utils.unregister_class(cls)
    properties.unregister()
    presets.unregister()
    trust.end_session()
