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
from pathlib import Path
from typing import Any

import numpy as np
from timing import show

from shadeloom import *
from shadeloom.runtime.device import Device, get_device
from shadeloom.runtime.graphs.recorder import Recorder

SIDE, POINTS, REPEATS = 1024, 10_000_000, 15
LIMIT = 64.0
FIXED: Any = UFixedPoint
# By bits: the cells, and how far two correct results can be apart, as ties may round either way.
CASES: dict[int, tuple[Any, float]] = {
    32: (Float, 0),
    16: (FIXED[16, LIMIT], 0),
    8: (FIXED[8, LIMIT], LIMIT / 2**8),
}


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
    density, blurred = device.upload(layout, empty), device.upload(layout, empty)

    def graph_of(*names: str) -> Callable[[], None]:
        g = Recorder("benchmark", device.target)
        steps: dict[str, Callable[[], None]] = {
            "empty": lambda: g.clear(density),
            "scatter": lambda: g.dispatch(scatter, points=cloud, density=density),
            "empty result": lambda: g.clear(blurred),
            "blur": lambda: g.dispatch(blur, density=density, blurred=blurred),
        }
        for name in names:
            steps[name]()
        plan = g.plan()

        def run() -> None:
            device.submit(plan, {}, g.device_arrays)
            device.wait()

        return run

    times = [
        _median(graph_of("scatter"), graph_of("empty")),
        _median(graph_of("blur"), graph_of("empty result")),
        _median(graph_of("empty", "empty result", "scatter", "blur"), device.wait),
    ]
    return times, FieldData(blurred.read(), element)


def _taichi(folder: Path, side: int, bits: int) -> tuple[dict[str, list[float]], Any]:
    script = Path(__file__).with_name("taichi_fields_peer.py")
    arguments = map(str, (script, folder, side, bits, LIMIT, REPEATS))
    printed = subprocess.check_output([sys.executable, *arguments], text=True)
    return json.loads(printed.splitlines()[-1]), np.load(folder / "blurred.npy")


def _agreement(field: FieldData, blocks: Any, expected: Any, tolerance: float) -> str:
    """Taichi's values are those of the blocks that hold points, in the order of `cells`."""
    cells, values = field.cells()
    if not np.array_equal(cells[::512] // 8, blocks):
        raise RuntimeError("the active blocks are not those that hold points")
    if (error := np.abs(values - expected.ravel()).max()) > tolerance or not values.any():
        raise RuntimeError(f"the blurred cells differ from Taichi's by up to {error}")
    return f"all {len(values):,} cells within {error:g} of Taichi's"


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
    with tempfile.TemporaryDirectory() as folder:
        np.savez(Path(folder, "given.npz"), points=points, blocks=blocks)
        for bits, (element, tolerance) in CASES.items():
            layouts, expected = _taichi(Path(folder), side, bits)
            for name, seconds in layouts.items():
                show(f"{bits} bits: Taichi, {name}", _times(seconds))
            for device in map(get_device, backends):
                seconds, field = _ours(device, element, points, empty)
                show(f"{bits} bits: {device.info.api}", _times(seconds))
                share = side**3 * bits / 8 / field.nbytes
                show("", f"{field.nbytes / 2**20:.0f} MiB a field, 1/{share:.1f} of a dense one")
                show("", _agreement(field, blocks, expected, tolerance))
