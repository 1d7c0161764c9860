"""Work in steps, so that Blender stays free while the long ones run on another thread.

Steps are a generator. Its body runs on the main thread and may use Blender's data; each function
that it yields may not, and is called with a progress callback. Across a `yield` the user may delete
or undo anything, so no reference to Blender's data may be kept there. A yielded function that needs
the scene again asks for a turn with `on_main`.
"""

from __future__ import annotations

import importlib
import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, wait
from typing import Any, Generic, TypeVar

from ..edsl.errors import Cancelled

T = TypeVar("T")
Progress = Callable[[float, str], None]
Steps = Generator[Callable[[Progress], Any], Any, T]

_MOMENT = 0.08  # seconds

_threads: list[_Thread] = []
_is_warm = False


def finish(steps: Steps[T], progress: Progress | None = None) -> T:
    """Do all the steps now, on this thread."""
    try:
        work = next(steps)
        while True:
            work = steps.send(work(progress or (lambda _share, _stage: None)))
    except StopIteration as stop:
        result: T = stop.value
        return result
    finally:
        steps.close()


def on_main(function: Callable[[], T]) -> T:
    """Call it on the main thread, from a yielded function or from anywhere on that thread."""
    thread = threading.current_thread()
    if not isinstance(thread, _Thread):
        return function()
    answer: Future[T] = Future()
    thread.errand = function, answer
    while not wait([answer], 0.02).done:
        if thread.deadline:
            raise Cancelled("Cancelled")
    return answer.result()


def pause(_progress: Progress) -> None:
    """To be yielded between two steps that would together hold the window too long."""


def for_a_moment(items: Iterable[T]) -> Iterator[T]:
    """The first few, which are as many as one step has time for."""
    end = time.perf_counter() + _MOMENT
    for item in items:
        yield item
        if time.perf_counter() > end:
            return


def warm_up() -> Steps[None]:
    """Import the engine, which takes longer than the main thread may be held."""
    global _is_warm
    if not _is_warm:
        yield _import_engine
        _is_warm = True


def _import_engine(progress: Progress) -> None:
    progress(0.0, "Starting")
    for name in ("..language", ".actions", ".node_trees.node_material", "..loading.resolve"):
        importlib.import_module(name, __package__)


class Task(Generic[T]):
    """Steps in the background. Call `advance` on the main thread until it gives True."""

    result: T

    def __init__(self, steps: Steps[T]) -> None:
        self._steps = steps
        self._thread: _Thread | None = None
        self.is_cancelled = False

    @property
    def progress(self) -> tuple[float, str]:
        """The share done, and what is being done."""
        share, stage = self._thread.progress if self._thread else (0.0, "")
        if _is_warm:
            from ..runtime.device import shown_stage

            stage = shown_stage(stage)
        return share, stage

    def advance(self) -> bool:
        """Do the next step if it is due. Raises what a step raised, and Cancelled."""
        thread = self._thread
        if self.is_cancelled or (thread and thread.deadline):
            self._steps.close()
            raise Cancelled("Cancelled")
        if thread and thread.is_alive():
            thread.run_errand()
            return False
        if thread and thread.error:
            self._steps.close()
            raise thread.error
        try:
            work = self._steps.send(thread and thread.value)
        except StopIteration as stop:
            self.result = stop.value
            return True
        self._thread = _Thread(work, thread.progress if thread else (0.0, ""))
        return False

    def cancel(self, patience: float = 0.3) -> None:
        """Make sure that no further step runs. It returns at once.

        A shader that has not ended after `patience` seconds is stopped by killing the GPU worker,
        which then costs a restart.
        """
        self.is_cancelled = True
        if self._thread:
            self._thread.stop(patience)


def is_busy() -> bool:
    """Whether any thread is at work, or still stopping."""
    _threads[:] = [thread for thread in _threads if thread.is_alive()]
    return bool(_threads)


def stop_all() -> None:
    """Cancel every task, and wait for its thread."""
    for thread in _threads:
        thread.stop(0.3)
    while _threads:
        _threads.pop().join()


class _Thread(threading.Thread):
    """They run one after another, as stopping one may take the device from under the next."""

    def __init__(self, work: Callable[[Progress], Any], progress: tuple[float, str]) -> None:
        super().__init__(name="Shadeloom")
        self.progress, self.deadline = progress, 0.0  # The bar stays where it was until told.
        self.value: Any = None
        self.error: BaseException | None = None
        self.errand: tuple[Callable[[], Any], Future[Any]] | None = None
        self._work = work
        self._earlier = list(_threads) if is_busy() else []
        _threads.append(self)
        self.start()

    def stop(self, patience: float) -> None:
        deadline = time.monotonic() + patience
        self.deadline = min(self.deadline or deadline, deadline)

    def run_errand(self) -> None:
        if self.errand:
            (function, answer), self.errand = self.errand, None
            try:
                answer.set_result(function())
            except BaseException as error:  # noqa: BLE001 (`on_main` raises it)
                answer.set_exception(error)

    def run(self) -> None:
        try:
            while self._earlier:
                self._earlier.pop().join()
            if not self.deadline:
                self.value = self._work(self._report)
        except BaseException as error:  # noqa: BLE001 (`advance` raises it)
            self.error = error

    def _report(self, share: float, stage: str) -> None:
        # The same report again comes from a wait for the device, where raising kills the worker.
        is_waiting, self.progress = self.progress == (share, stage), (share, stage)
        if self.deadline and (not is_waiting or time.monotonic() > self.deadline):
            raise Cancelled("Cancelled")
