"""What a test's own set-up needs of Blender, for `make test-blenders`."""

import bpy
import pytest


def needs(version, for_what):
    if bpy.app.version < version:
        pytest.skip(f"Blender {bpy.app.version_string} lacks {for_what}")


def open_saved_by_4_5(path):
    needs((4, 5), "the means to open a later file")
    bpy.ops.wm.open_mainfile(filepath=str(path))
