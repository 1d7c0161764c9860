"""Emitted kernels beside hand-written ones, through the same runtime on the same arrays."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import five_kernels
import numpy as np
from timing import agreement, seconds, show

from shadeloom import build_bvh
from shadeloom.edsl.program import Program
from shadeloom.geometry.mesh import Mesh
from shadeloom.runtime.device import Device, DeviceArray, get_device
from shadeloom.runtime.foreign import SOURCES, ForeignProgram
from shadeloom.runtime.graphs.plan import Dispatch, GraphPlan, PlannedArray, Repeat
from shadeloom.runtime.grid import triple

BY_HAND = Path(__file__).with_name("by_hand")


def by_hand(name: str, emitted: Program) -> Program:
    suffix = ".wgsl" if emitted.target == "wgsl" else ".cu"
    source = "".join((BY_HAND / f"{part}{suffix}").read_text() for part in ("common", name))
    if suffix == ".cu":  # The runtime checks that the first argument is as large as its own.
        source = f"constexpr int UNUSED_WORDS = {emitted.uniform_words - 8};\n{source}"
    return dataclasses.replace(emitted, entry="by_hand", source=source, lines=())


def each_dispatch(
    device: Device, program: Program, grid: Any, arrays: Mapping[str, DeviceArray]
) -> tuple[float, Any]:
    """Seconds for one of a run of dispatches, and the output."""
    count = 1 if device.info.software else 100
    # As a graph of undivided dispatches, so that the wait for each submission does not count.
    fields = {field.name: getattr(program, field.name) for field in dataclasses.fields(program)}
    whole = ForeignProgram(**fields, code=program.source.encode(), extension=SOURCES[device.target])
    step = Dispatch(whole, triple("grid", grid, (1, 1, 1)), {name: name for name in arrays})
    planned = tuple(PlannedArray(n, a.layout, len(a.shape), "output") for n, a in arrays.items())
    plan = GraphPlan(program.entry, device.target, (), planned, (Repeat(count, (step,)),))

    def run() -> None:
        device.submit(plan, {}, arrays)
        device.wait()

    arrays["out"].clear()
    run()
    return seconds(run, 5) / count, arrays["out"].read()


def run(size: int, backend: str, mesh: Mesh) -> None:
    device, square = get_device(backend), (size, size)
    show("Adapter", str(device.info))
    random = np.random.default_rng(0).random
    groups = 4 * size * size // (five_kernels.GROUP * five_kernels.ROWS)
    cases: dict[str, tuple[Any, Any, Any, Callable[[], Any] | None]] = {
        "noise": (five_kernels.fractal, square, square, None),
        "voronoi": (five_kernels.voronoi, square, square, None),
        "blur": (five_kernels.blur, square, square, lambda: random((*square, 4), np.float32)),
        "reduction": (
            five_kernels.reduction,
            groups * five_kernels.GROUP,
            groups,
            lambda: random((4 * size * size, 4), np.float32),
        ),
        "rays": (
            five_kernels.rays,
            square,
            square,
            lambda: build_bvh(mesh.positions, mesh.triangles),
        ),
    }
    for name, (kernel, grid, shape, data) in cases.items():
        program = kernel.program(device.target)
        arrays = {"out": device.array(program.binding("out").layout, shape)}
        if data:
            first = program.bindings[0]
            arrays[first.name] = device.upload(first.layout, data(), first.dimensions)
        ours, found = each_dispatch(device, program, grid, arrays)
        theirs, expected = each_dispatch(device, by_hand(name, program), grid, arrays)
        times = f"{ours * 1e3:.3f} ms, by hand {theirs * 1e3:.3f} ms: {ours / theirs - 1:+.1%}"
        show(name, f"{times}; {agreement(found, expected)}")
