"""The operator, on an empty scene. Without bpy, nothing here is collected."""

import importlib.util

import pytest

if importlib.util.find_spec("bpy"):
    importlib.import_module("bpy")  # bmesh can be imported only after it
else:
    collect_ignore_glob = ["test_*.py"]


@pytest.fixture
def run(scene):
    """Calls the operator, on a preset or on a kernel of kernel_probes.py, in an empty scene."""
    import bpy

    from shadeloom import addon
    from shadeloom.loading.presets import preset_files

    def call(name, values="", *, undo=False, **options):
        probes = __file__.replace("conftest.py", "kernel_probes.py")
        kernel = name if name in preset_files() or "." in name else f"{probes}:{name}"
        operator = bpy.ops.shadeloom.run_kernel
        assert operator("EXEC_DEFAULT", undo, kernel=kernel, values=values, **options) == {
            "FINISHED"
        }

    addon.register()
    yield call
    addon.remove_from_blender()
