"""A script that runs kernels as they are, and as FXC gets them, on this machine's adapter.

It runs apart, since the host loads no driver.
"""

import json

import numpy as np
from support import local_arrays

from shadeloom import *
from shadeloom.runtime import uniforms
from shadeloom.runtime.foreign import compile_arguments
from shadeloom.runtime.worker.backend import Range
from shadeloom.runtime.worker.fxc import backend as fxc

GRID = 320, 2, 1
VALUES = np.random.default_rng(0).uniform(-0.5, 1, 30).astype(np.float32)


class Forced(fxc.FxcBackend):
    uses_fxc = False


def run(backend, program):
    """The output, of all but the first workgroup of each row."""
    pipeline = backend.compile(*compile_arguments(program))
    count = GRID[0] * GRID[1]
    out = np.zeros(count * program.bindings[1].layout.words, np.float32)
    buffers = [backend.allocate(VALUES.nbytes), backend.allocate(out.nbytes)]
    backend.write(buffers[0], 0, memoryview(VALUES))
    for table in program.bindings[2:]:
        buffers.append(backend.allocate(len(table.data)))
        backend.write(buffers[-1], 0, memoryview(bytearray(table.data)))
    shapes = {"values": VALUES.shape, "out": (count,)}
    shapes |= {x.name: (len(x.data) // 4 // x.layout.words,) for x in program.bindings[2:]}
    block = uniforms.pack(program, GRID, {}, shapes)
    uniforms.set_origin(block, (64, 0, 0))
    backend.dispatch(pipeline, bytes(block), buffers, (4, 2, 1))
    backend.submit()
    backend.finish()
    backend.read([Range(buffers[1], 0, out.nbytes, out.ctypes.data)])
    return out, isinstance(pipeline, fxc._Spilling)


def main():
    backend, report = Forced(), {}
    fxc._SPILL_BYTES = 1  # Room for one of the largest workgroups, so that grids go in parts.
    chosen = fxc.sizes_to_try
    for name, program, sizes in (
        ("small stack", local_arrays.stacked.program(), chosen),
        ("large stack", local_arrays.stacked.program(size=140), chosen),
        ("nested", local_arrays.nested.program(), chosen),
        ("nested, all spilled", local_arrays.nested.program(), lambda _: [0]),
        ("passed round", local_arrays.passed_round.program(size=3), lambda _: [8]),
        ("exchanged", local_arrays.exchanged.program(size=18), lambda _: [18]),
        ("constants", local_arrays.constants.program(), lambda _: [0]),
        ("long elements", local_arrays.long_elements.program(), chosen),
    ):
        backend.uses_fxc, fxc.sizes_to_try = False, sizes
        expected, _ = run(backend, program)
        backend.uses_fxc = True
        found, spills = run(backend, program)
        differing, kinds = int((found != expected).sum()), len(set(expected))
        report[name] = {"differing": differing, "kinds": kinds, "spills": spills}
    print(json.dumps(report))


if __name__ == "__main__":
    main()
