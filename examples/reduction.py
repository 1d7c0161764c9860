"""A parallel sum: each workgroup folds its values in shared memory, until one value is left."""

# A length in a type, as in Array[Float, 64], is beyond a type checker.
# mypy: disable-error-code="misc"

from typing import Any

import numpy as np

from shadeloom import *

GROUP = 64


@kernel(workgroup=GROUP)
def partial_sums(sh: Shader, values: Buffer[Float], sums: Output[Float]) -> None:
    sh.tile = shared(Array[Float, GROUP])
    sh.lane = local_position().x
    # With a barrier, the last workgroup runs whole, also where it reaches past the values.
    with sh.if_(thread_index() < values.count):
        sh.tile[sh.lane] = values[thread_index()]
    stride = GROUP // 2
    while stride:  # Python's loop: it unrolls
        barrier()
        with sh.if_(sh.lane < stride):
            sh.tile[sh.lane] += sh.tile[sh.lane + stride]
        stride //= 2
    with sh.if_(sh.lane == 0):
        sums[workgroup_position().x] = sh.tile[0]


def total(values: Any, backend: str = "wgpu") -> float:
    while len(values) > 1:
        groups = -(-len(values) // GROUP)
        values = partial_sums.run(values=values, sums=groups, grid=len(values), backend=backend)
    return float(values[0]) if len(values) else 0.0


if __name__ == "__main__":
    print(total(np.ones(100_000)))
