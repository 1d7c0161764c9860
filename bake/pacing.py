"""Dispatching long work in pieces, so that it stays under any watchdog and is quick to cancel."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ..edsl.kernel import KernelSource
from ..edsl.program import Program
from ..runtime.device import Device, DeviceArray
from .passes.keys import BLOCK

_DISPATCH_SECONDS = 0.15
_FIRST_BLOCKS = 256

Advance = Callable[[int], None]  # is told of each number of blocks done


class Pacer:
    """Runs one program, and learns how many blocks of threads fit a dispatch."""

    def __init__(self, device: Device, program: Program) -> None:
        self.device, self.program = device, program
        self._parameters = {parameter.name for parameter in program.parameters}
        self._bindings = {binding.name for binding in program.bindings}
        self._blocks = _FIRST_BLOCKS

    def run(
        self, threads: range, arguments: Mapping[str, Any], advance: Advance | None = None
    ) -> None:
        """The threads start at a block. Arguments that the program does not take are left out."""
        values = {name: each for name, each in arguments.items() if name in self._parameters}
        arrays: dict[str, DeviceArray] = {
            name: each for name, each in arguments.items() if name in self._bindings
        }
        done = threads.start
        while done < threads.stop:
            count = min(self._blocks * BLOCK**2, threads.stop - done)
            started = time.perf_counter()
            self.device.dispatch(self.program, threads.stop, values, arrays, done, count)
            self.device.wait()
            rate = count / BLOCK**2 / max(time.perf_counter() - started, 1e-6)
            self._blocks = int(np.clip(rate * _DISPATCH_SECONDS, 32, 32 * self._blocks))
            done += count
            if advance:
                advance(count // BLOCK**2)


def launch(
    device: Device, kernel: KernelSource, threads: int, arguments: Mapping[str, Any]
) -> None:
    """Run a kernel to its end."""
    fixed, given = kernel.split(arguments)
    Pacer(device, kernel.program(device.target, **fixed)).run(range(threads), given)
