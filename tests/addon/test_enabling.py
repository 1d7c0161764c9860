"""Enabling and disabling, in a process of its own, on a machine with no GPU adapter."""

import os
import subprocess
import sys

import pytest

SCRIPT = """
import sys, threading
import bpy, psutil

MENUS = "TOPBAR_MT_file_export", "TEXT_MT_templates", "TEXT_HT_header"

def traces():
    handlers = (getattr(bpy.app.handlers, name) for name in dir(bpy.app.handlers))
    return (
        [name for name in dir(bpy.types) if "shadeloom" in name.lower()],
        hasattr(bpy.types.Scene, "shadeloom") or hasattr(bpy.types.Object, "shadeloom"),
        sum(len(found) for found in handlers if isinstance(found, list)),
        list(sys.modules["io_scene_gltf2"].exporter_extension_layout_draw),
        hasattr(bpy.types.Material, "shadeloom"),
        [len(getattr(bpy.types, name)._dyn_ui_initialize()) for name in MENUS],
        threading.active_count(),
        psutil.Process().children(),
    )

before, loaded = traces(), set(sys.modules)
import shadeloom
shadeloom.register()
assert traces() != before
heavy = ("numpy", "wgpu", "shadeloom.runtime", "shadeloom.bake")
assert not [name for name in set(sys.modules) - loaded if name.startswith(heavy)]
try:
    bpy.ops.shadeloom.bake(material="rusty_paint", size=8)
except RuntimeError as error:
    print("MESSAGE", repr(str(error)))
assert bpy.data.objects["Cube"].active_material.name == "Material"
shadeloom.unregister()
assert traces() == before and not hasattr(shadeloom, "glTF2ExportUserExtension")
assert not [name for name in sys.modules if name.startswith("shadeloom.loading.script_")]
shadeloom.register()  # and the process must still be able to end
print("DONE")
"""


@pytest.mark.skipif(sys.platform != "linux", reason="hides the Vulkan drivers")
def test_without_an_adapter_it_enables_and_a_bake_says_what_to_install(tmp_path):
    hidden = dict.fromkeys(("VK_ICD_FILENAMES", "VK_DRIVER_FILES"), str(tmp_path / "none.json"))
    run = subprocess.run(
        [sys.executable, "-c", SCRIPT],
        env=os.environ | hidden,
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )
    assert "DONE" in run.stdout, run.stdout + run.stderr
    (message,) = (line for line in run.stdout.splitlines() if line.startswith("MESSAGE"))
    assert "install" in message.lower() and "Traceback" not in message
