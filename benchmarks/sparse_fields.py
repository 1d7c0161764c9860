"""Points scattered into a sparse field and blurred, beside Taichi's. It needs an NVIDIA GPU."""

from __future__ import annotations

import importlib.util
import itertools
import json
import math
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
from timing import show

from shadeloom import *
from shadeloom.runtime.device import Device, get_device
from shadeloom.runtime.embedding import Host

SIDE, POINTS, REPEATS = 1024, 10_000_000, 15
LIMIT = 64.0
FIXED: Any = UFixedPoint
ELEMENTS = {32: Float, 16: FIXED[16, LIMIT], 8: FIXED[8, LIMIT]}  # by their bits


def kernels(element: Any) -> tuple[Any, Any]:
    source, result = Field.__class_getitem__(element), OutputField.__class_getitem__(element)

    @kernel(workgroup=256)
    def scatter(sh: Shader, points: Buffer[Vec3], density: result) -> None:  # type: ignore[valid-type]
        field: Any = density
        field.add(IVec3(points[thread_index()]), 1)

    @kernel(workgroup=256)
    def blur(sh: Shader, density: source, blurred: result) -> None:  # type: ignore[valid-type]
        old: Any = density
        new: Any = blurred
        sh.cell = old.active_cell()
        new[sh.cell] = sum(
            old[sh.cell + IVec3(*step)] * 2.0 ** -(3 + sum(map(abs, step)))
            for step in itertools.product((-1, 0, 1), repeat=3)
        )

    return scatter, blur


def near_a_sphere(side: int, count: int) -> Any:
    """In cells, in no order, and about one cell from the surface."""
    random = np.random.default_rng(0)
    points = random.normal(size=(count, 3))
    radii = 0.4 * side + random.normal(size=(count, 1))
    return (side / 2 + points / np.linalg.norm(points, axis=1, keepdims=True) * radii).astype("f4")


def _median(work: Callable[[], object], before: Callable[[], object]) -> float:
    times = []
    for _ in range(REPEATS + 1):
        before()
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return statistics.median(times[1:])


def _ours(device: Device, element: Any, points: Any, empty: EmptyField) -> tuple[list[float], Any]:
    """Seconds to scatter, to blur, and for both with emptying the fields. Then the result."""
    scatter, blur = kernels(element)
    layout = blur.program(device.target).binding("density").layout
    cloud = device.upload(scatter.program(device.target).binding("points").layout, points)
    arrays = {"points": cloud} | {name: device.upload(layout, empty) for name in ("old", "new")}

    def frame_of(*names: str) -> Callable[[], None]:
        result = OutputField.__class_getitem__(element)

        @graph
        def work(g: Any, points: Buffer[Vec3], old: result, new: result) -> None:  # type: ignore[valid-type]
            if "empty old" in names:
                g.clear(old)
            if "empty new" in names:
                g.clear(new)
            if "scatter" in names:
                g.dispatch(scatter, points=points, density=old)
            if "blur" in names:
                g.dispatch(blur, density=old, blurred=new)

        host = hosts.enter_context(Host(work, device))
        host.init(arrays)

        def frame() -> None:
            host.frame()
            host.wait()

        return frame

    with ExitStack() as hosts:
        times = [
            _median(frame_of("scatter"), frame_of("empty old")),
            _median(frame_of("blur"), frame_of("empty new")),
            _median(frame_of("empty old", "empty new", "scatter", "blur"), device.wait),
        ]
    return times, FieldData(arrays["new"].read(), element)


def _taichi(folder: Path, side: int, bits: int) -> tuple[list[float], Any]:
    script = Path(__file__).with_name("taichi_fields_peer.py")
    arguments = map(str, (script, folder, side, bits, LIMIT, REPEATS))
    printed = subprocess.check_output([sys.executable, *arguments], text=True)
    return json.loads(printed.splitlines()[-1]), np.load(folder / "blurred.npy").ravel()


def _in_numpy(points: Any, side: int, blocks: Any) -> Any:
    """The blurred cells of those blocks, by way of a dense array."""
    cells = np.ravel_multi_index(points.astype(int).T[::-1], (side,) * 3)
    cells, counts = np.unique(cells, return_counts=True)
    dense = np.zeros(side**3, np.uint8)
    dense[cells] = counts
    windows = np.lib.stride_tricks.sliding_window_view(dense.reshape((side,) * 3), (10,) * 3)
    padded = windows[tuple(8 * blocks.T[::-1] - 1)].astype(np.float32)
    for _ in range(3):
        padded = np.moveaxis(padded[:, :-2] + 2 * padded[:, 1:-1] + padded[:, 2:], 1, 3) / 4
    return padded.ravel()


def _agreement(field: FieldData, blocks: Any, exact: Any, theirs: Any) -> str:
    """Raises unless it is numpy's result. Taichi may round a tie the other way."""
    (cells, values), step = field.cells(), field.element.step
    if not np.array_equal(cells[::512] // 8, blocks):
        raise RuntimeError("the active blocks are not those that hold points")
    if not np.array_equal(values, np.rint(exact / step) * step if step else exact):
        raise RuntimeError("the blurred cells are not numpy's")
    apart = np.count_nonzero(np.abs(values - theirs) > step)
    return f"all {len(values):,} cells are numpy's; {apart:,} of Taichi's differ beyond rounding"


def _times(seconds: list[float]) -> str:
    return "scatter {:.2f} ms, blur {:.2f} ms, all {:.2f} ms".format(*(1e3 * s for s in seconds))


def run(backends: list[str], side: int = SIDE, count: int = POINTS) -> None:
    if importlib.util.find_spec("taichi") is None:
        show("Skipped", "taichi is not installed")
        return
    points, along = near_a_sphere(side, count), (side // 8,) * 3
    numbers = np.unique(np.ravel_multi_index((points.astype(int) // 8).T[::-1], along))
    blocks = np.column_stack(np.unravel_index(numbers, along)[::-1]).astype(np.int32)
    empty = EmptyField(side, math.ceil(1.1 * len(blocks)))
    show(f"{count:,} points in {side}³ cells", f"{len(blocks):,} blocks, room for {empty.blocks:,}")
    exact = _in_numpy(points, side, blocks)
    with tempfile.TemporaryDirectory() as folder:
        np.savez(Path(folder, "given.npz"), points=points, blocks=blocks)
        for bits, element in ELEMENTS.items():
            seconds, theirs = _taichi(Path(folder), side, bits)
            show(f"{bits} bits: Taichi", _times(seconds))
            for device in map(get_device, backends):
                seconds, field = _ours(device, element, points, empty)
                show(f"{bits} bits: {device.info}", _times(seconds))
                share = side**3 * bits / 8 / field.nbytes
                show("", f"{field.nbytes / 2**20:.0f} MiB a field, 1/{share:.1f} of a dense one")
                show("", _agreement(field, blocks, exact, theirs))
