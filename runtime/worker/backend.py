"""What the worker asks of a GPU API."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

from .memory import Segment
from .wire import Refusal

Triple = tuple[int, int, int]
Code = str | bytes  # source, or an artifact that is loaded as it is

BATCH_DISPATCHES = 32  # the most that are queued between two calls of `submit`

_MISSING_PACKAGE = {
    "wgpu": "install it with `pip install wgpu`, or install the extension again",
    "cuda": 'install it with `pip install "shadeloom[cuda]"`',
}


class Range(NamedTuple):
    """Part of a buffer, and where in the host's memory it is to go."""

    buffer: Any
    offset: int
    size: int
    address: int


class Backend(Protocol):
    """Buffers and pipelines are the backend's own objects. All work happens in the order given."""

    adapter: dict[str, Any]  # the fields of AdapterInfo
    max_buffer_bytes: int
    max_groups: Triple  # workgroups in one dispatch
    batch_scale: int  # how many times a small GPU's threads it is known to run at once, or 1
    has_watchdog: bool  # whether the system may reset a GPU that is busy for some seconds

    def attach(self, segment: Segment) -> None:
        """Prepares shared memory for transfers."""

    def detach(self, segment: Segment) -> None:
        """Undoes `attach`."""

    def allocate(self, size: int) -> Any:
        """A buffer of zeros, or a Refusal."""

    def free(self, buffer: Any) -> None:
        """Frees a buffer once the work that uses it is done."""

    def clear(self, buffer: Any) -> None:
        """Queues the zeroing of a buffer."""

    def copy(self, source: Any, destination: Any) -> None:
        """Queues the copying of a buffer to another of its size."""

    def write(self, buffer: Any, offset: int, data: memoryview) -> None:
        """Fills part of a buffer that no queued work uses. `data` is free again on return."""

    def read(self, ranges: Sequence[Range]) -> None:
        """Copies parts of buffers to host memory. All earlier work has finished."""

    def compile(
        self, code: Code, entry: str, writable: Sequence[bool], uniform_bytes: int, group: Triple
    ) -> Any:
        """A pipeline, or a Refusal with the compiler's words."""

    def forget(self, pipeline: Any) -> None:
        """Frees a pipeline once the work that uses it is done."""

    def dispatch(self, pipeline: Any, uniforms: bytes, buffers: list[Any], groups: Triple) -> None:
        """Queues a dispatch."""

    def submit(self) -> None:
        """Starts what has been queued, and waits for the batch before it."""

    def finish(self) -> None:
        """Waits for all that has been submitted."""

    def close(self) -> None:
        """Frees what the backend itself holds, where it runs on a device that it was lent."""


def missing_package(backend: str, error: ImportError) -> str:
    """The message for a backend that cannot be imported."""
    return f"The {backend} backend lacks a package: {_MISSING_PACKAGE[backend]}\n{error}"


def allowed_adapters(names: Sequence[str]) -> list[int]:
    """The places of the names that SHADELOOM_ADAPTER is a part of, in any case."""
    wanted = os.environ.get("SHADELOOM_ADAPTER", "").strip()
    if found := [at for at, name in enumerate(names) if wanted.casefold() in name.casefold()]:
        return found
    raise Refusal(f"SHADELOOM_ADAPTER must be part of one of {list(names)}, not {wanted!r}")
