"""All that lives and dies with one worker: its buffers, pipelines and shared memory."""

from __future__ import annotations

import itertools
import math
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass

import numpy as np

from ..edsl.program import Binding, Layout, Program
from .array import DeviceArray
from .diagnostics import compile_error
from .errors import DeviceError, OutOfMemory
from .foreign import compile_arguments, is_divisible
from .free_memory import require_memory
from .graphs.plan import PlannedArray
from .process import WorkerProcess
from .transfer import Bytes, Transfers
from .worker.wire import Refusal

PIPELINE_CACHE_SIZE = 256
_MOST_BEGUN = 200
_TABLE_CACHE_SIZE = 256
_SMALL_BYTES = 1 << 16  # Such an array goes with its command, and nobody waits for it to be made.
_SMALL_EMPTY_BYTES = 1 << 20


@dataclass
class Statistics:
    """What a device has done, over all its workers."""

    workers_started: int = 0
    pipelines_compiled: int = 0
    dispatches: int = 0
    graphs: int = 0


class Context:
    """Its methods need `lock` held."""

    def __init__(
        self, worker: WorkerProcess, lock: AbstractContextManager[bool], statistics: Statistics
    ) -> None:
        self.worker = worker
        self.lock = lock
        self.transfers = Transfers(worker)
        self._statistics = statistics
        self._numbers = itertools.count()
        self._room = PIPELINE_CACHE_SIZE
        self._pipelines: OrderedDict[tuple[str, tuple[int, ...]], int] = OrderedDict()
        self._begun: set[int] = set()  # pipelines that the worker may still be compiling
        self._tables: OrderedDict[tuple[bytes, int], DeviceArray] = OrderedDict()

    @property
    def max_buffer_bytes(self) -> int:
        """The size of the largest array."""
        return int(self.worker.greeting()[1])

    @property
    def max_groups(self) -> tuple[int, ...]:
        """The most workgroups in one dispatch, along each axis."""
        return tuple(self.worker.greeting()[2])

    @property
    def is_software(self) -> bool:
        """Whether arrays take the host's memory."""
        return bool(self.worker.greeting()[0]["software"])

    def checked_size(self, layout: Layout, shape: tuple[int, ...]) -> int:
        """The bytes of an array, which must be one that the adapter allows."""
        size = max(1, math.prod(shape)) * layout.words * 4
        if size > self.max_buffer_bytes:
            limit, what = f"{self.max_buffer_bytes / 2**20:,.0f} MiB", _described(layout, shape)
            raise DeviceError(f"An array must be at most {limit} on this adapter, not {what}")
        return size

    def allocate(
        self, layout: Layout, shape: tuple[int, ...], data: Bytes | None = None
    ) -> DeviceArray:
        """A new array, of `data` or of zeros."""
        size, number = self.checked_size(layout, shape), next(self._numbers)
        if size <= (_SMALL_EMPTY_BYTES if data is None else _SMALL_BYTES):
            self.worker.post("create", number, size, b"" if data is None else data.tobytes())
            return DeviceArray(self, number, layout, shape)
        if self.is_software:
            require_memory(size, "an array")
        try:
            self.worker.call("allocate", number, size)
        except Refusal as refusal:
            raise OutOfMemory(
                f"The GPU is out of memory for {_described(layout, shape)}: use a smaller size, "
                f"or close other programs\n{refusal}"
            ) from None
        array = DeviceArray(self, number, layout, shape)
        if data is not None:
            self.transfers.write(number, data)
        return array

    def pipeline(self, program: Program) -> int:
        """The worker's number for the compiled program."""
        key = (program.key, program.workgroup)
        if (number := self._pipelines.pop(key, None)) is None:
            number = next(self._numbers)
            self._compile(program, "compile", number, *_to_compile(program))
        elif number in self._begun:
            self._begun.remove(number)
            self._compile(program, "join", number)
        self._pipelines[key] = number
        self._forget_oldest()
        return number

    def begin_pipeline(self, program: Program) -> None:
        """Has the worker compile it on another thread, unless very many are waiting already."""
        key = (program.key, program.workgroup)
        if key not in self._pipelines and len(self._begun) < _MOST_BEGUN:
            self._begun.add(number := next(self._numbers))
            self.worker.post("begin", number, *_to_compile(program))
            self._pipelines[key] = number
            self._forget_oldest()

    def _compile(self, program: Program, command: str, *arguments: object) -> None:
        self.worker.is_compiling = True
        try:
            self.worker.call(command, *arguments)
        except Refusal as refusal:
            raise compile_error(program, str(refusal)) from None
        finally:
            self.worker.is_compiling = False
        self._statistics.pipelines_compiled += 1

    @contextmanager
    def pipelines(self, programs: Sequence[Program]) -> Iterator[list[int]]:
        """The numbers of any count of programs, none of which is forgotten inside the block."""
        self._room = PIPELINE_CACHE_SIZE + len(programs)
        try:
            yield [self.pipeline(program) for program in programs]
        finally:
            self._room = PIPELINE_CACHE_SIZE
            self._forget_oldest()

    def _forget_oldest(self) -> None:
        while len(self._pipelines) > self._room:
            _, number = self._pipelines.popitem(last=False)
            self._begun.discard(number)
            self.worker.later("forget", number)

    def table(self, binding: Binding | PlannedArray) -> DeviceArray:
        """A constant table's array. Programs that share a pipeline can differ in their tables."""
        assert binding.data is not None
        key = (binding.data, binding.layout.words)
        if key not in self._tables:
            data = np.frombuffer(binding.data, np.uint8)
            self._tables[key] = self.allocate(binding.layout, table_shape(binding), data)
            if len(self._tables) > _TABLE_CACHE_SIZE:
                self._tables.popitem(last=False)
        self._tables.move_to_end(key)
        return self._tables[key]

    def close(self) -> None:
        """Ends the worker."""
        self.worker.close()
        self.transfers.close()
        self._tables.clear()


def _to_compile(program: Program) -> tuple[object, ...]:
    return is_divisible(program), *compile_arguments(program)


def _described(layout: Layout, shape: tuple[int, ...]) -> str:
    size = math.prod(shape) * layout.words * 4
    return f"{' x '.join(map(str, shape))} of {layout.name} ({size / 2**20:,.0f} MiB)"


def table_shape(binding: Binding | PlannedArray) -> tuple[int, ...]:
    """The shape of a binding that brings its own data."""
    return (len(binding.data or b"") // (binding.layout.words * 4),)
