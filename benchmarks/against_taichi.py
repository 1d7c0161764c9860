"""Seven octaves of noise beside Taichi's, and the wait after an edit. It needs an NVIDIA GPU."""

from __future__ import annotations

import importlib.util
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import five_kernels
import numpy as np
from against_by_hand import each_dispatch
from timing import agreement, seconds, show, unseen_number

from shadeloom.edsl.calls.kernel import KernelSource
from shadeloom.loading.resolve import load_text
from shadeloom.runtime.device import get_device

HERE = Path(__file__).parent


def _taichi(size: int) -> tuple[float, float, np.ndarray]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "noise.npy")
        command = [sys.executable, str(HERE / "taichi_peer.py"), str(size), str(path)]
        printed = subprocess.check_output(command, env=os.environ | {"CUDA_CACHE_DISABLE": "1"})
        first, later = map(float, printed.split()[-2:])
        return first, later, np.load(path)


def run(size: int, backend: str) -> None:
    if importlib.util.find_spec("taichi") is None:
        show("Skipped", "taichi is not installed")
        return
    first, later, expected = _taichi(size)
    show("Taichi", f"{later * 1e3:.3f} ms; its first call {first * 1e3:.0f} ms")
    device, grid = get_device(backend), (size, size)
    program = five_kernels.fractal.program(device.target)
    arrays = {"out": device.array(program.binding("out").layout, grid)}
    ours, found = each_dispatch(device, program, grid, arrays)
    show(str(device.info), f"{ours * 1e3:.3f} ms, {later / ours:.2f} times faster")
    show("", agreement(found, expected))
    script = Path(five_kernels.__file__).read_text()

    def edit() -> None:
        edited = script.replace("scale=5", f"scale={unseen_number(5)}")
        kernel = load_text(edited, "edited", "fractal")
        assert isinstance(kernel, KernelSource)
        device.dispatch(kernel.program(device.target), grid, {}, arrays)
        device.wait()

    show("An edited script to its first result", f"{seconds(edit, 5) * 1e3:.0f} ms")
