"""A program with its own device and buffers, which it lends to a Host: borrowing.py API BUNDLE."""

import sys

import numpy as np
import pytest
from bundle_subjects import VALUES

from shadeloom import ShadeloomError
from shadeloom.runtime.embedding import CudaContext, Host, borrow


class Wgpu:
    def __init__(self):
        from shadeloom.runtime.worker.wgpu_adapter import find_adapters

        self.device = find_adapters()[0].request_device_sync()

    def upload(self, data):
        return self.device.create_buffer_with_data(data=data, usage="STORAGE|COPY_SRC|COPY_DST")

    def read(self, buffer):
        return np.frombuffer(self.device.queue.read_buffer(buffer), np.int32)

    def free(self, buffer):
        buffer.destroy()


class Cuda:
    def __init__(self):
        from cuda.bindings import driver

        self.driver = driver
        self.call("cuInit", 0)
        context = self.call("cuDevicePrimaryCtxRetain", self.call("cuDeviceGet", 0))
        self.call("cuCtxSetCurrent", context)
        self.device = CudaContext(int(context))

    def call(self, name, *arguments):
        status, *values = getattr(self.driver, name)(*arguments)
        assert not status, f"{name} gave {status!r}"
        return values[0] if values else None

    def upload(self, data):
        address = int(self.call("cuMemAlloc", data.nbytes))
        self.call("cuMemcpyHtoD", address, data.ctypes.data, data.nbytes)
        interface = {"shape": data.shape, "typestr": data.dtype.str, "data": (address, False)}
        return type("Array", (), {"__cuda_array_interface__": interface, "address": address})()

    def read(self, buffer):
        data = np.empty_like(VALUES)
        self.call("cuMemcpyDtoH", data.ctypes.data, buffer.address, data.nbytes)
        return data

    def free(self, buffer):
        self.call("cuMemFree", buffer.address)


api = {"wgpu": Wgpu, "cuda": Cuda}[sys.argv[1]]()
values, running = api.upload(VALUES), api.upload(np.zeros_like(VALUES))
picture = api.upload(np.zeros((2, 3, 4), np.float32))
with Host(sys.argv[2], api.device) as host:
    with pytest.raises(ShadeloomError, match=r"384 (contiguous )?bytes"):
        host.init({"values": values, "picture": borrow(picture, (4, 6))})
    with pytest.raises(ShadeloomError, match="its own array"):
        host.init({"values": values, "running": values})
    host.init({"values": values, "running": running, "picture": borrow(picture, (2, 3))})
    host.frame()
    host.swap(sys.argv[2])
    host.frame({"rounds": 1})
    counts = host.arrays["counts"].read().tolist()
    assert counts == [6 + 2, 0, 0], counts
    assert not hasattr(host.arrays["values"], "close")
    host.arrays["values"].write(VALUES * 2)
    host.frame()
    host.wait()
    api.free(picture)
    if sys.argv[1] == "wgpu":  # CUDA may keep a freed address mapped, or give it out again.
        with pytest.raises(ShadeloomError, match=r"picture cannot be used: .*destroyed"):
            host.frame()
assert (api.read(running) == 2 * np.cumsum(VALUES)).all(), api.read(running)
api.free(values)
print("borrowed")
