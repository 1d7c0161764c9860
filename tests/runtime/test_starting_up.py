"""Adapters that fail, and what Windows and macOS ask of the worker's start."""

import errno
import os
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from runtime_kernels import FLOAT, assert_works

from shadeloom import *
from shadeloom.runtime.device import AdapterInfo, Device, get_device, shown_stage

# The real adapter, asked for more than it has. It runs apart, since the host loads no driver.
OPENING = """
from types import SimpleNamespace
from shadeloom.runtime.worker.wgpu_adapter import find_adapters, open_first, rank
from shadeloom.runtime.worker.wire import Refusal

good = find_adapters()[0]
limits, info = good.limits | {"max-bind-groups": 9999}, {**good.info, "device": "Broken"}
bad = SimpleNamespace(request_device_sync=good.request_device_sync, limits=limits, info=info)
assert open_first([good, bad])[1] == ""
device, reason = open_first([bad, good])
assert device.adapter is good
print(reason)
try:
    open_first([bad])
except Refusal as refusal:
    print(refusal)

keys = "vendor_id", "device_id", "adapter_type", "backend_type"
cards = (1, 1, "DiscreteGPU", "D3D12"), (2, 1, "IntegratedGPU", "Vulkan"), (1, 1, "", "Vulkan")
mac = (0, 0, "IntegratedGPU", "Metal"), (0, 0, "DiscreteGPU", "Metal")
for machine, order in ((cards, [2, 0, 1]), (mac, [1, 0])):
    infos = [dict(zip(keys, card)) for card in machine]
    assert sorted(range(len(infos)), key=lambda at: rank(infos[at], infos)) == order
"""


def test_an_adapter_that_does_not_open_is_passed_over_and_named():
    done = subprocess.run(
        [sys.executable, "-c", OPENING], capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    reason, refusal = done.stdout.splitlines()
    assert reason.startswith("Broken (") and "could not be opened (" in reason and "9999" in reason
    assert refusal == f"{reason}: update the graphics driver"
    told = str(AdapterInfo("llvmpipe", "Vulkan", "", software=True, passed_over=reason))
    assert told == f"llvmpipe (Vulkan, software, on the CPU), since {reason}"


HEADER = """
import sys
from shadeloom.runtime.worker import wgpu_header

sys.pycache_prefix, sys.dont_write_bytecode = sys.argv[1], False
ffi = wgpu_header._CompiledFfi()
ffi.cdef(sys.argv[2])
print(ffi.sizeof("Pair"), "pycparser" in sys.modules)
"""


def test_a_header_is_parsed_again_only_if_it_or_what_was_kept_has_changed(tmp_path):
    def load(kind, folder=tmp_path):
        header = f"typedef struct {{ {kind} a, b; }} Pair;"
        return subprocess.check_output([sys.executable, "-c", HEADER, folder, header]).split()

    assert load("int32_t") == [b"8", b"True"]
    assert load("int32_t") == [b"8", b"False"]
    assert load("int64_t") == [b"16", b"True"]
    (kept,) = tmp_path.rglob("*.header")
    kept.write_bytes(kept.read_bytes()[:-9])
    assert load("int64_t") == [b"16", b"True"]
    assert load("int16_t", kept / "no folder") == [b"4", b"True"]


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_nothing_waits_on_the_standard_input_that_drivers_see(device):
    assert_works(device)
    assert Path(f"/proc/{device.pid}/fd/0").readlink() == Path(os.devnull)


@pytest.mark.posix
def test_a_descriptor_that_finds_no_room_yet_is_sent_again(monkeypatch):
    send, refusals = socket.send_fds, [OSError(errno.EMSGSIZE, "as on macOS")] * 2

    def crowded(*arguments):
        if refusals:
            raise refusals.pop()
        return send(*arguments)

    monkeypatch.setattr(socket, "send_fds", crowded)
    device = Device()
    assert (device.upload(FLOAT, np.arange(1 << 19)).read() == np.arange(1 << 19)).all()
    assert not refusals and device.statistics.workers_started == 1
    device.close()


def test_a_wait_for_the_compiler_is_shown_as_that(monkeypatch):
    @kernel
    def fresh(sh, out: Output[Float]):
        out[thread_index()] = 20.25

    device, seen = get_device(), []
    assert_works(device)
    call = device._context.worker.call

    def watched(command, *arguments):
        seen.append((command, shown_stage("Shading")))
        call(command, *arguments)

    monkeypatch.setattr(device._context.worker, "call", watched)
    fresh.run(out=1)
    assert {command for command, stage in seen if stage == "Shading (compiling)"} == {"compile"}
    assert shown_stage("Shading") == "Shading"
