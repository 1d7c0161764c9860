"""The report that a user copies into a request for help."""

from __future__ import annotations

import platform
import sys
from importlib import metadata

import bpy

from ..edsl.errors import ShadeloomError
from . import preferences, status
from .scripting import trust

_PACKAGES = ("numpy", "wgpu", "pygltflib", "cuda-bindings")


def report() -> str:
    """Versions, preferences and the last failure. It starts the chosen backend to ask it."""
    import tomllib
    from pathlib import Path

    from ..runtime.device import get_device

    manifest = Path(__file__).parent.parent / "blender_manifest.toml"
    own = tomllib.loads(manifest.read_text("utf-8"))["version"] if manifest.exists() else None
    preferences.configure_devices()
    try:
        adapter = str(get_device(preferences.get("backend")).info)
    except ShadeloomError as error:
        adapter = f"not usable: {error}"
    rows = {
        "Shadeloom": own or _version("shadeloom"),
        "Blender": bpy.app.version_string,
        "Python": platform.python_version(),
        "System": platform.platform(),
        "Interpreter": sys.executable,
        **{name: _version(name) for name in _PACKAGES},
        **{f"Preference {name}": preferences.get(name) for name in preferences.DEFAULTS},
        "Adapter": adapter,
        "Allowed scripts": trust.count(),
        "Last error": status.last.error or "none",
    }
    return "\n".join(f"{name}: {value}" for name, value in rows.items())


def _version(package: str) -> str:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return "not installed"
