"""Everything that reads or writes Blender data.

Enabling the add-on imports neither numpy nor the engine: operators do that when they first run.
"""

from __future__ import annotations

import sys
from typing import Any


def _classes() -> tuple[Any, ...]:
    from .. import operators, ui
    from . import properties

    return (*properties.CLASSES, *operators.CLASSES, *ui.CLASSES)


def register() -> None:
    """Add the properties, operators and panels to Blender."""
    import bpy

    from . import exporter_hook, properties

    for cls in _classes():
        bpy.utils.register_class(cls)
    for owner, group in properties.OWNERS.items():
        owner.shadeloom = bpy.props.PointerProperty(type=group)
    exporter_hook.register()


def unregister() -> None:
    """Take them away again, and stop the GPU worker."""
    remove_from_blender()
    if devices := sys.modules.get(f"{__name__.rpartition('.')[0]}.runtime.device"):
        devices.close_devices()


def remove_from_blender() -> None:
    """Undo `register`."""
    import bpy

    from . import exporter_hook, properties, status

    exporter_hook.unregister()
    for owner in properties.OWNERS:
        del owner.shadeloom
    for cls in reversed(_classes()):
        bpy.utils.unregister_class(cls)
    status.last.clear()
