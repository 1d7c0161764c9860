"""The work of sparse_fields.py in Taichi, in each of several layouts, so that its best is seen.

As a script, `taichi_fields_peer.py FOLDER SIDE BITS LIMIT REPEATS` prints their seconds as JSON.
"""

# mypy: ignore-errors

import json
import statistics
import sys
import time
from pathlib import Path

import numpy as np
import taichi as ti

FOLDER, LIMIT = Path(sys.argv[1]), float(sys.argv[4])
SIDE, BITS, REPEATS = int(sys.argv[2]), int(sys.argv[3]), int(sys.argv[5])
GIVEN = dict(np.load(FOLDER / "given.npz"))


def sparse_field(levels):
    is_float = BITS == 32
    field = ti.field(ti.f32 if is_float else ti.types.quant.fixed(BITS, False, LIMIT))
    top = ti.root.pointer(ti.ijk, SIDE // 8**levels)
    blocks = top.pointer(ti.ijk, 8) if levels == 2 else top
    if is_float:
        blocks.dense(ti.ijk, 8).place(field)
    else:
        words = blocks.dense(ti.ijk, (8, 8, BITS // 4))
        words.quant_array(ti.k, 32 // BITS, max_num_bits=32).place(field)
    return top, field


def median(work, before):
    times = []
    for _ in range(REPEATS + 1):
        before()
        ti.sync()
        started = time.perf_counter()
        work()
        ti.sync()
        times.append(time.perf_counter() - started)
    return statistics.median(times[1:])


def measure(levels, is_cached):
    ti.init(
        arch=ti.cuda,
        enable_fallback=False,
        offline_cache=False,
        device_memory_GB=8,
        log_level=ti.ERROR,
    )
    points = ti.Vector.field(3, ti.f32, len(GIVEN["points"]))
    points.from_numpy(GIVEN["points"])
    (density_top, density), (blurred_top, blurred) = sparse_field(levels), sparse_field(levels)

    @ti.kernel
    def scatter():
        for i in points:
            density[ti.cast(points[i], ti.i32)] += 1.0

    @ti.kernel
    def blur():
        if ti.static(is_cached):
            ti.block_local(density)
        for i, j, k in density:
            total = 0.0
            for x, y, z in ti.static(ti.ndrange((-1, 2), (-1, 2), (-1, 2))):
                total += density[i + x, j + y, k + z] * 0.5 ** (3 + x * x + y * y + z * z)
            blurred[i, j, k] = total

    @ti.kernel
    def gather(blocks: ti.types.ndarray(), out: ti.types.ndarray()):
        for n, z, y, x in out:
            out[n, z, y, x] = blurred[
                8 * blocks[n, 0] + x, 8 * blocks[n, 1] + y, 8 * blocks[n, 2] + z
            ]

    def everything():
        density_top.deactivate_all()
        blurred_top.deactivate_all()
        scatter()
        blur()

    times = [
        median(scatter, density_top.deactivate_all),
        median(blur, blurred_top.deactivate_all),
        median(everything, ti.sync),
    ]
    out = np.zeros((len(GIVEN["blocks"]), 8, 8, 8), np.float32)
    gather(GIVEN["blocks"], out)
    return times, out


LAYOUTS = {"one level": (1, False), "two levels": (2, False)}
if BITS == 32:
    LAYOUTS |= {"one level, block_local": (1, True), "two levels, block_local": (2, True)}
RESULTS = {name: measure(*layout) for name, layout in LAYOUTS.items()}
FIRST = RESULTS["one level"][1]
np.save(FOLDER / "blurred.npy", FIRST)
REPORT = {}
for name, (times, out) in RESULTS.items():
    wrong = np.count_nonzero(out != FIRST)
    REPORT[f"{name} ({wrong:,} cells wrong)" if wrong else name] = times
print(json.dumps(REPORT))
