"""Fixtures for every area. Without bpy, Blender's tests skip; under CI they never do."""

import ctypes.util
import importlib.util
import os
import sys
from pathlib import Path

import pytest

from shadeloom.cli import process

pytest.register_assert_rewrite("support")

HAS_BPY = importlib.util.find_spec("bpy") is not None
HAS_CUDA_DRIVER = any(map(ctypes.util.find_library, ("cuda", "nvcuda")))


def pytest_configure():
    if os.environ.get("CI") and not HAS_BPY:
        raise pytest.UsageError("CI runs the tests with bpy, which is not installed")


def pytest_sessionfinish(session):
    """bpy 4.5 shuts down when its module is freed, and hangs at exit if anything still holds it.

    One leaked frame that has imported it is enough, so the run ends as the command does.
    """

    def leave():
        process.leave_at_once(int(session.exitstatus), folder)

    if (folder := process.blenders_folder()) and sys.modules["bpy"].app.version < (5, 0):
        session.config.add_cleanup(leave)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "scene" in item.fixturenames:
            item.add_marker(pytest.mark.bpy)
        if not HAS_BPY and item.get_closest_marker("bpy"):
            item.add_marker(pytest.mark.skip(reason="needs bpy: install the extra `blender`"))
        if not HAS_CUDA_DRIVER and item.get_closest_marker("cuda"):
            item.add_marker(pytest.mark.skip(reason="needs an NVIDIA GPU"))
        if os.name != "posix" and item.get_closest_marker("posix"):
            item.add_marker(pytest.mark.skip(reason="needs Linux or macOS"))


@pytest.fixture(params=["wgpu", "cuda"] if HAS_CUDA_DRIVER else ["wgpu"])
def backend(request):
    """Each backend that this machine can run."""
    return request.param


@pytest.fixture(scope="session")
def corpus():
    """The folder of artists' files, with materials/*.blend and models/*.glb."""
    folder = os.environ.get("SHADELOOM_CORPUS")
    if not folder:
        pytest.skip("SHADELOOM_CORPUS is not set")
    assert Path(folder).is_dir(), f"SHADELOOM_CORPUS names no folder: {folder}"
    return Path(folder).resolve()


@pytest.fixture
def scene():
    """The scene of an empty factory file. Preferences and enabled add-ons stay as they are."""
    import bpy

    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    return bpy.context.scene
