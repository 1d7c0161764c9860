"""The add-on's preferences, which have their defaults where it was not enabled as an add-on."""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import Any

import bpy

from . import current

PACKAGE = __name__.rsplit(".", 2)[0]
DEFAULTS: dict[str, Any] = {
    "backend": "wgpu",
    "adapter": "",
    "time_limit": 60.0,
    "preset_folder": "",
}

_ADAPTER_VARIABLE = "SHADELOOM_ADAPTER"
_PRESETS_VARIABLE = "SHADELOOM_PRESETS"
_adapter_in_use = ""
_adapter_before: str | None = None


def get(name: str) -> Any:
    """One preference."""
    entry = current.context().preferences.addons.get(PACKAGE)
    return getattr(entry and entry.preferences, name, DEFAULTS[name])


def preset_folder() -> Path | None:
    """The folder of the user's own presets. Presets run unasked, so no .blend file may move it."""
    folder = get("preset_folder")
    path = Path(os.path.expanduser(folder))
    if path.is_absolute() and not folder.startswith("//"):
        return path
    is_used = not os.environ.get(_PRESETS_VARIABLE) and _own_folder().is_dir()
    return _own_folder() if is_used else None


def folder_for_new_presets() -> Path:
    """The one in which they will be found."""
    named = os.path.expanduser(os.environ.get(_PRESETS_VARIABLE, ""))
    return preset_folder() or (Path(named).absolute() if named else _own_folder())


def _own_folder() -> Path:
    return Path(bpy.utils.user_resource("DATAFILES"), "shadeloom", "presets")


def configure_devices() -> None:
    """Give the devices the adapter and the time limit. Call it before using one."""
    from ..runtime.device import TARGETS, get_device

    if PACKAGE not in current.context().preferences.addons:  # as under the command
        return
    use_adapter(get("adapter").strip())
    for backend in TARGETS:
        get_device(backend).time_limit = get("time_limit")


def use_adapter(name: str) -> None:
    """Have the next worker use this adapter. An empty name leaves the choice to the environment."""
    global _adapter_in_use, _adapter_before
    if name == _adapter_in_use:
        return
    if not _adapter_in_use:
        _adapter_before = os.environ.get(_ADAPTER_VARIABLE)
    _adapter_in_use = name
    if value := name or _adapter_before:
        os.environ[_ADAPTER_VARIABLE] = value
    else:
        os.environ.pop(_ADAPTER_VARIABLE, None)
    close_devices()


def close_devices() -> None:
    """Stop the GPU workers, without loading the engine to do so."""
    if devices := sys.modules.get(f"{PACKAGE}.runtime.device"):
        devices.close_devices()
