import pytest

from shadeloom.runtime.device import Device, get_device


@pytest.fixture
def device(backend):
    return get_device(backend)


@pytest.fixture(scope="module")
def spare_devices():
    devices = {}
    yield devices
    for device in devices.values():
        device.close()


@pytest.fixture
def victim(backend, spare_devices):
    """A device whose worker may be killed, without costing other tests their pipelines."""
    device = spare_devices.setdefault(backend, Device(backend))
    device.time_limit = 60
    return device
