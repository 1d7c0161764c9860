"""The add-on, enabled as Blender enables it. Without bpy, nothing here is collected."""

import importlib.util

import pytest

collect_ignore_glob = [] if importlib.util.find_spec("bpy") else ["test_*.py"]


@pytest.fixture
def addon(scene):
    """An empty scene, with the add-on enabled."""
    import bpy

    from shadeloom import addon

    addon.register()
    entry = bpy.context.preferences.addons.new()  # where the glTF exporter looks for hooks
    entry.module = "shadeloom"
    yield scene
    bpy.context.preferences.addons.remove(entry)
    addon.remove_from_blender()  # the GPU worker stays, for the next test
