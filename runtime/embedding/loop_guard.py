"""Watching the loops of frames, which nobody waits for one by one."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial

from ...edsl.program import Program
from .. import loops
from ..device import Device, DeviceArray
from ..errors import DeviceError
from ..graphs.commands import Run


class LoopGuard:
    """Frames share their canaries, which are looked at whenever results are."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._statuses: loops.Statuses = {}
        self._last: tuple[Run, Mapping[str, DeviceArray], int] | None = None

    def compile(self, program: Program) -> None:
        with loops.under(loops.Watch()):
            loops.compile(self._device, program)

    def play(self, run: Run, arrays: Mapping[str, DeviceArray]) -> None:
        with self._naming_the_loop(), loops.under(watch := loops.Watch()):
            loops.play(self._device, run, arrays, self._statuses)
        if watch.has_looped:
            self._last = run, arrays, self._device.generation

    def wait(self) -> None:
        """Raises LongLoop, once, if a frame since the last wait has gone wrong."""
        try:
            with self._naming_the_loop():
                self._device.wait()
                loops.check(self._statuses)
        finally:
            self._last = None
            self._statuses.clear()

    @contextmanager
    def _naming_the_loop(self) -> Iterator[None]:
        try:
            yield
        except (loops.Tripped, DeviceError) as error:
            if self._last is None:
                raise
            (run, arrays, generation), self._last = self._last, None
            self._statuses.clear()
            # A frame whose inputs are lost is not repeated: an innocent loop might be blamed.
            is_lost = any(a.role == "input" and not arrays[a.name].alive for a in run.arrays)
            again = (lambda: None) if is_lost else partial(self._on_copies, run, arrays)
            raise loops.explained(self._device, again, error, generation) from None

    def _on_copies(self, run: Run, arrays: Mapping[str, DeviceArray]) -> None:
        device, statuses = self._device, loops.Statuses()
        copies = {
            name: device.upload(each.layout, each.read(), len(each.shape))
            if each.alive
            else device.array(each.layout, each.shape)
            for name, each in arrays.items()
        }
        loops.play(device, run, copies, statuses)
        loops.check(statuses)
