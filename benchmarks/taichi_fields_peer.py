"""The work of sparse_fields.py in Taichi. A second level of pointers, or block_local, is slower.

As a script, `taichi_fields_peer.py FOLDER SIDE BITS LIMIT REPEATS` prints its seconds as JSON.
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


def sparse_field():
    is_float = BITS == 32
    field = ti.field(ti.f32 if is_float else ti.types.quant.fixed(BITS, False, LIMIT))
    blocks = ti.root.pointer(ti.ijk, SIDE // 8)
    if is_float:
        blocks.dense(ti.ijk, 8).place(field)
    else:
        words = blocks.dense(ti.ijk, (8, 8, BITS // 4))
        words.quant_array(ti.k, 32 // BITS, max_num_bits=32).place(field)
    return blocks, field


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


def measure():
    ti.init(
        arch=ti.cuda,
        enable_fallback=False,
        offline_cache=False,
        device_memory_GB=8,
        log_level=ti.ERROR,
    )
    points = ti.Vector.field(3, ti.f32, len(GIVEN["points"]))
    points.from_numpy(GIVEN["points"])
    (density_blocks, density), (blurred_blocks, blurred) = sparse_field(), sparse_field()

    @ti.kernel
    def scatter():
        for i in points:
            density[ti.cast(points[i], ti.i32)] += 1.0

    @ti.kernel
    def blur():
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
        density_blocks.deactivate_all()
        blurred_blocks.deactivate_all()
        scatter()
        blur()

    times = [
        median(scatter, density_blocks.deactivate_all),
        median(blur, blurred_blocks.deactivate_all),
        median(everything, ti.sync),
    ]
    out = np.zeros((len(GIVEN["blocks"]), 8, 8, 8), np.float32)
    gather(GIVEN["blocks"], out)
    return times, out


TIMES, BLURRED = measure()
np.save(FOLDER / "blurred.npy", BLURRED)
print(json.dumps(TIMES))
