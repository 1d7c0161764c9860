import pytest

from shadeloom.runtime import device as devices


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
