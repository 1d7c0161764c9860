"""The wgpu backend.

Submitting with a destroyed or mapped buffer aborts the process. So buffers are only ever dropped,
which wgpu defers until their work is done, and a staging buffer is unmapped before its next use.
"""

from __future__ import annotations

import ctypes
import logging
import math
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import wgpu
from wgpu.backends.wgpu_native._ffi import ffi
from wgpu.classes import GPUError

from .backend import BATCH_DISPATCHES, Code, Triple
from .llvmpipe import params_as_storage
from .memory import Segment
from .wgpu_adapter import describe, find_adapters, open_first
from .wire import Refusal

_USAGE = wgpu.BufferUsage
_MAX_UNIFORM_BYTES = 1 << 16
_STAGING_BYTES = 32 << 20
_SOFTWARE_STAGING_BYTES = 4 << 20  # There the staging buffers are taken from the host's memory.
_COPY_THREADS = min(8, os.cpu_count() or 1)
_COPY_SLICE_BYTES = 2 << 20  # the least that is worth a thread


class _Pipeline(NamedTuple):
    handle: Any
    layout: Any


class _Complaints(logging.Handler):
    """wgpu only logs a lost device, which must not pass for finished work."""

    def __init__(self) -> None:
        super().__init__()
        self._first: str | None = None

    def emit(self, record: logging.LogRecord) -> None:
        message = record.getMessage()
        os.write(2, f"{message}\n".encode())
        if "device was lost" in message:
            self._first = self._first or message

    def check(self) -> None:
        if self._first:
            raise RuntimeError(self._first)


class WgpuBackend:
    """See Backend. It runs on the GPUDevice given, or else on the best adapter."""

    def __init__(self, device: Any = None) -> None:
        device, passed_over = open_first(find_adapters()) if device is None else (device, "")
        self._device = device
        self._limits = limits = device.limits
        self._complaints = _Complaints()
        logging.getLogger("wgpu").addHandler(self._complaints)
        self.adapter = describe(device.adapter) | {"passed_over": passed_over}
        self.max_buffer_bytes: int = min(
            limits["max-storage-buffer-binding-size"], limits["max-buffer-size"], 1 << 32
        )
        side = min(limits["max-compute-workgroups-per-dimension"], 65535)
        self.max_groups: Triple = (side, side, side)
        self.batch_scale, self.has_watchdog = 1, True  # WebGPU tells neither.
        self._uniforms = bytearray()  # the blocks of this batch, end to end
        self._uniform_buffer = self._device.create_buffer(
            size=BATCH_DISPATCHES * _MAX_UNIFORM_BYTES,
            usage=_USAGE.UNIFORM | _USAGE.STORAGE | _USAGE.COPY_DST,
        )
        self._alignment = max(
            limits[f"min-{kind}-buffer-offset-alignment"] for kind in ("uniform", "storage")
        )
        self._bind_groups: dict[tuple[Any, ...], Any] = {}
        self._encoder: Any = None
        self._pass: Any = None
        self._running = False
        self._staging: list[Any] = [None, None]
        self._copiers = ThreadPoolExecutor(_COPY_THREADS)

    def attach(self, segment: Segment) -> None:
        pass

    def detach(self, segment: Segment) -> None:
        pass

    def allocate(self, size: int) -> Any:
        try:
            return self._device.create_buffer(
                size=size, usage=_USAGE.STORAGE | _USAGE.COPY_SRC | _USAGE.COPY_DST
            )
        except GPUError as error:
            self._complaints.check()
            raise Refusal(str(error)) from None

    def check_borrowed(self, buffer: Any) -> None:
        """Refuses a buffer with which a submission would abort the process."""
        wanted = _USAGE.STORAGE | _USAGE.COPY_SRC | _USAGE.COPY_DST
        if buffer.usage & wanted != wanted or buffer.map_state != "unmapped":
            raise Refusal("it must be unmapped, with the usages STORAGE, COPY_SRC and COPY_DST")
        if buffer._device is not self._device:
            raise Refusal("it belongs to another device")
        kind = {"binding": 0, "visibility": wgpu.ShaderStage.COMPUTE, "buffer": {"type": "storage"}}
        try:  # wgpu has no other way to ask whether it is destroyed.
            self._device.create_bind_group(
                layout=self._device.create_bind_group_layout(entries=[kind]),
                entries=[{"binding": 0, "resource": {"buffer": buffer}}],
            )
        except GPUError as error:
            reason = str(error).strip().splitlines()[-1].strip()
            raise Refusal(reason) from None

    def free(self, buffer: Any) -> None:
        self._bind_groups.clear()

    def clear(self, buffer: Any) -> None:
        self._end_pass()
        self._commands().clear_buffer(buffer)

    def copy(self, source: Any, destination: Any) -> None:
        self._end_pass()
        size = min(source.size, destination.size)
        self._commands().copy_buffer_to_buffer(source, 0, destination, 0, size)

    def write(self, buffer: Any, offset: int, data: memoryview) -> None:
        self._device.queue.write_buffer(buffer, offset, data)

    def read(self, buffer: Any, offset: int, size: int, address: int) -> None:
        """The GPU fills one staging buffer while the other is copied out."""
        step = _SOFTWARE_STAGING_BYTES if self.adapter["software"] else _STAGING_BYTES
        staging, mapping = self._stage(buffer, offset, min(step, size))
        for start in range(0, size, step):
            mapping.sync_wait()
            ready, rest = staging, size - start - step
            if rest > 0:
                self._staging.reverse()
                staging, mapping = self._stage(buffer, offset + start + step, min(step, rest))
            self._copy_out(ready.read_mapped(copy=False), address + start)
            ready.unmap()
        self._complaints.check()

    def _stage(self, buffer: Any, offset: int, size: int) -> tuple[Any, Any]:
        staging = self._staging[0]
        if staging is None or staging.size < size:
            staging = self._staging[0] = self._device.create_buffer(
                size=1 << (size - 1).bit_length(), usage=_USAGE.MAP_READ | _USAGE.COPY_DST
            )
        encoder = self._device.create_command_encoder()
        encoder.copy_buffer_to_buffer(buffer, offset, staging, 0, size)
        self._device.queue.submit([encoder.finish()])
        return staging, staging.map_async(wgpu.MapMode.READ, 0, size)

    def _copy_out(self, mapped: memoryview, address: int) -> None:
        """One core copies several times slower than the bus delivers."""
        source, size = int(ffi.cast("uintptr_t", ffi.from_buffer(mapped))), mapped.nbytes
        step = max(_COPY_SLICE_BYTES, -(-size // _COPY_THREADS))
        others = [
            self._copiers.submit(ctypes.memmove, address + at, source + at, min(step, size - at))
            for at in range(step, size, step)
        ]
        ctypes.memmove(address, source, min(step, size))
        for other in others:
            other.result()

    def compile(
        self, code: Code, entry: str, writable: Sequence[bool], uniform_bytes: int, group: Triple
    ) -> _Pipeline:
        self._check_limits(len(writable), uniform_bytes, group)
        kinds: list[dict[str, Any]] = [
            {"type": "uniform", "has_dynamic_offset": True, "min_binding_size": uniform_bytes}
        ]
        has_room = len(writable) < self._limits["max-storage-buffers-per-shader-stage"]
        is_llvmpipe = "llvmpipe" in self.adapter["name"] and isinstance(code, str)
        if is_llvmpipe and has_room and (changed := params_as_storage(str(code), entry)):
            code, kinds[0]["type"] = changed, "read-only-storage"
        kinds += [{"type": "storage" if writes else "read-only-storage"} for writes in writable]
        try:
            layout = self._device.create_bind_group_layout(
                entries=[
                    {"binding": index, "visibility": wgpu.ShaderStage.COMPUTE, "buffer": kind}
                    for index, kind in enumerate(kinds)
                ]
            )
            handle = self._device.create_compute_pipeline(
                layout=self._device.create_pipeline_layout(bind_group_layouts=[layout]),
                compute={
                    "module": self._device.create_shader_module(code=code),
                    "entry_point": entry,
                },
            )
        except GPUError as error:
            self._complaints.check()
            raise Refusal(str(error)) from None
        return _Pipeline(handle, layout)

    def _check_limits(self, buffers: int, uniform_bytes: int, group: Triple) -> None:
        limits = self._limits
        uniform_limit = min(limits["max-uniform-buffer-binding-size"], _MAX_UNIFORM_BYTES)
        group_limit = limits["max-compute-invocations-per-workgroup"]
        for what, used, limit in (
            ("buffers and images", buffers, limits["max-storage-buffers-per-shader-stage"]),
            ("bytes of parameters", uniform_bytes, uniform_limit),
            ("threads in a workgroup", math.prod(group), group_limit),
        ):
            if used > limit:
                raise Refusal(f"it has {used} {what}, and this adapter allows {limit}")

    def forget(self, pipeline: _Pipeline) -> None:
        self._bind_groups.clear()

    def dispatch(
        self, pipeline: _Pipeline, uniforms: bytes, buffers: list[Any], groups: Triple
    ) -> None:
        if self._pass is None:
            self._pass = self._commands().begin_compute_pass()
        self._pass.set_pipeline(pipeline.handle)
        bind_group = self._bind_group(pipeline, len(uniforms), buffers)
        self._pass.set_bind_group(0, bind_group, [len(self._uniforms)])
        self._pass.dispatch_workgroups(*groups)
        padding = -len(uniforms) % self._alignment
        self._uniforms += uniforms + bytes(padding)

    def _bind_group(self, pipeline: _Pipeline, uniform_bytes: int, buffers: list[Any]) -> Any:
        key = (pipeline, uniform_bytes, *buffers)
        if key not in self._bind_groups:
            sized = [(self._uniform_buffer, uniform_bytes), *((b, b.size) for b in buffers)]
            self._bind_groups[key] = self._device.create_bind_group(
                layout=pipeline.layout,
                entries=[
                    {"binding": index, "resource": {"buffer": buffer, "offset": 0, "size": size}}
                    for index, (buffer, size) in enumerate(sized)
                ],
            )
        return self._bind_groups[key]

    def _commands(self) -> Any:
        if self._encoder is None:
            self._encoder = self._device.create_command_encoder()
        return self._encoder

    def _end_pass(self) -> None:
        if self._pass is not None:
            self._pass.end()
            self._pass = None

    def submit(self) -> None:
        self._end_pass()
        commands, self._encoder = self._commands().finish(), None
        self.finish()
        if self._uniforms:
            self._device.queue.write_buffer(self._uniform_buffer, 0, self._uniforms)
            self._uniforms = bytearray()
        self._device.queue.submit([commands])
        self._running = True

    def finish(self) -> None:
        if self._running:
            self._device.queue.on_submitted_work_done_sync()
            self._running = False
        self._complaints.check()

    def close(self) -> None:
        logging.getLogger("wgpu").removeHandler(self._complaints)
        self._copiers.shutdown()
        self._bind_groups.clear()
        self._staging, self._uniform_buffer = [None, None], None
