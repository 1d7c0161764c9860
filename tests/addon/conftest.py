"""The add-on, enabled as Blender enables it. Without bpy, nothing here is collected."""

import importlib.util

import pytest

collect_ignore_glob = [] if importlib.util.find_spec("bpy") else ["test_*.py"]


@pytest.fixture
def addon(scene, tmp_path_factory, monkeypatch):
    """An empty scene, with the add-on enabled, for a user who has allowed and saved nothing."""
    import bpy

    from shadeloom import addon

    home = tmp_path_factory.mktemp("user")
    for kind in ("CONFIG", "SCRIPTS", "DATAFILES"):
        (home / kind).mkdir()
        monkeypatch.setenv(f"BLENDER_USER_{kind}", str(home / kind))
    entry = bpy.context.preferences.addons.new()  # for the preferences and the exporter's hooks
    entry.module = "shadeloom"
    addon.register()
    yield scene
    addon.remove_from_blender()  # the GPU worker stays, for the next test
    bpy.context.preferences.addons.remove(entry)
