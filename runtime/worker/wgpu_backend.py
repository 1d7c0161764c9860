"""The wgpu backend.

Submitting with a destroyed or mapped buffer aborts the process. So buffers are only ever dropped,
which wgpu defers until their work is done, and a staging buffer is unmapped before its next use.
"""

from __future__ import annotations

import logging
import math
import os
from collections.abc import Sequence
from itertools import compress
from typing import Any, NamedTuple

import wgpu
from wgpu.classes import GPUError

from . import mirrors
from .backend import BATCH_DISPATCHES, Code, Range, Triple
from .llvmpipe import keep_one_loop_counter, params_as_storage
from .memory import Segment
from .wgpu_adapter import describe, find_adapters, open_first
from .wgpu_queue import Reader, submit, wait_for
from .wire import Refusal

_USAGE = wgpu.BufferUsage
_MAX_UNIFORM_BYTES = 1 << 16


class _Pipeline(NamedTuple):
    handle: Any
    layout: Any
    writable: tuple[bool, ...]
    mirrored: tuple[tuple[int, int], ...]  # the slots that are textures, and their texels' words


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
        is_lent = device is not None  # Its owner may write buffers, unknown to their mirrors.
        device, passed_over = open_first(find_adapters()) if device is None else (device, "")
        self._device = device
        self._limits = limits = device.limits
        self._complaints = _Complaints()
        logging.getLogger("wgpu").addHandler(self._complaints)
        self.adapter: dict[str, Any] = describe(device.adapter) | {"passed_over": passed_over}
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
        self._uses_mirrors = not is_lent and mirrors.are_faster_on(self.adapter)
        self._mirrors = mirrors.Mirrors(device, self._between_passes, self._bind_groups.clear)
        if self._uses_mirrors:
            keep_one_loop_counter()
        self._encoder: Any = None
        self._pass: Any = None
        self._running = 0  # the last submission, until it has been waited for
        self._reader = Reader(device, bool(self.adapter["software"]))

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
        self._mirrors.free(buffer)
        self._bind_groups.clear()

    def clear(self, buffer: Any) -> None:
        self._mirrors.outdate(buffer)
        self._between_passes().clear_buffer(buffer)

    def copy(self, source: Any, destination: Any) -> None:
        self._mirrors.outdate(destination)
        size = min(source.size, destination.size)
        self._between_passes().copy_buffer_to_buffer(source, 0, destination, 0, size)

    def write(self, buffer: Any, offset: int, data: memoryview) -> None:
        self._mirrors.outdate(buffer)
        self._device.queue.write_buffer(buffer, offset, data)

    def read(self, ranges: Sequence[Range]) -> None:
        try:
            self._reader.read(ranges)
        finally:
            self._complaints.check()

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
        entries: list[dict[str, Any]] = [{"buffer": kind} for kind in kinds]
        mirrored: dict[int, int] = {}
        if self._uses_mirrors and isinstance(code, str):
            code, mirrored = mirrors.inputs_as_textures(code, writable)
        for slot, width in mirrored.items():
            entries[slot] = mirrors.binding_for(width)
        try:
            layout = self._device.create_bind_group_layout(
                entries=[
                    {"binding": index, "visibility": wgpu.ShaderStage.COMPUTE, **kind}
                    for index, kind in enumerate(entries)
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
        return _Pipeline(handle, layout, tuple(writable), tuple(mirrored.items()))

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
        views = self._mirrors.views(buffers, pipeline.mirrored) if pipeline.mirrored else {}
        for buffer in compress(buffers, pipeline.writable) if self._uses_mirrors else ():
            self._mirrors.outdate(buffer)
        if self._pass is None:
            self._pass = self._commands().begin_compute_pass()
        self._pass.set_pipeline(pipeline.handle)
        bind_group = self._bind_group(pipeline, len(uniforms), buffers, views)
        self._pass.set_bind_group(0, bind_group, [len(self._uniforms)])
        self._pass.dispatch_workgroups(*groups)
        padding = -len(uniforms) % self._alignment
        self._uniforms += uniforms + bytes(padding)

    def _bind_group(
        self, pipeline: _Pipeline, uniform_bytes: int, buffers: list[Any], views: dict[int, Any]
    ) -> Any:
        key = (pipeline, uniform_bytes, *buffers, *views.values())
        if key not in self._bind_groups:
            sized = [(self._uniform_buffer, uniform_bytes), *((b, b.size) for b in buffers)]
            whole = ({"buffer": buffer, "offset": 0, "size": size} for buffer, size in sized)
            self._bind_groups[key] = self._device.create_bind_group(
                layout=pipeline.layout,
                entries=[
                    {"binding": index, "resource": views.get(index, resource)}
                    for index, resource in enumerate(whole)
                ],
            )
        return self._bind_groups[key]

    def _commands(self) -> Any:
        if self._encoder is None:
            self._encoder = self._device.create_command_encoder()
        return self._encoder

    def _between_passes(self) -> Any:
        self._end_pass()
        return self._commands()

    def _end_pass(self) -> None:
        if self._pass is not None:
            self._pass.end()
            self._pass = None

    def submit(self) -> None:
        self._end_pass()
        commands, self._encoder = self._commands().finish(), None
        if self._uniforms:
            self._device.queue.write_buffer(self._uniform_buffer, 0, self._uniforms)
            self._uniforms = bytearray()
        started = submit(self._device, commands)
        self.finish()
        self._running = started

    def finish(self) -> None:
        if self._running:
            wait_for(self._device, self._running)
            self._running = 0
        self._complaints.check()

    def close(self) -> None:
        logging.getLogger("wgpu").removeHandler(self._complaints)
        self._reader.close()
        self._bind_groups.clear()
        self._uniform_buffer = None
