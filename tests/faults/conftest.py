import sys

import pytest

from shadeloom.cli import process
from shadeloom.runtime import device as devices


def pytest_sessionfinish(session):
    """bpy 4.5 shuts down when its module is freed, and hangs at exit if anything still holds it.

    One leaked frame that has imported it is enough, so the run ends as the command does.
    """

    def leave():
        process.leave_at_once(int(session.exitstatus), folder)

    if (folder := process.blenders_folder()) and sys.modules["bpy"].app.version < (5, 0):
        session.config.add_cleanup(leave)


@pytest.fixture(scope="package")
def _own_device():
    device = devices.Device()
    yield device
    device.close()


@pytest.fixture
def victim(_own_device, monkeypatch):
    """Stands in for the shared device, whose pipelines other tests still need."""
    monkeypatch.setitem(devices._devices, "wgpu", _own_device)
    _own_device.time_limit = devices.TIME_LIMIT
    return _own_device


@pytest.fixture
def addon(scene):
    from shadeloom import addon

    addon.register()
    yield scene
    addon.remove_from_blender()
