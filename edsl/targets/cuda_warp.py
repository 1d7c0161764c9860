"""Work that the 32 threads of a CUDA warp share. Nothing here may change a result."""

from __future__ import annotations

from typing import Any

from ..tracer.body import active
from ..types.basic_types import Int, IVec4, UInt

_LOWEST_CELL = """\
// The warp's lowest cell, and 1 if all its threads are here, within two cells along each axis.
__device__ int4 NAME(int3 cell) {
#if __CUDA_ARCH__ >= 800
    const unsigned here = __activemask();
    const int x = __reduce_min_sync(here, cell.x);
    const int y = __reduce_min_sync(here, cell.y);
    const int z = __reduce_min_sync(here, cell.z);
    const unsigned gap = (unsigned(cell.x) - x) | (unsigned(cell.y) - y) | (unsigned(cell.z) - z);
    return {x, y, z, __all_sync(here, gap < 2) && here == ~0u};
#else
    return {cell.x, cell.y, cell.z, 0};
#endif
}"""
_LANE = """\
__device__ int NAME() {
    return (threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z)) % 32;
}"""
_FROM_LANE = """\
__device__ unsigned NAME(unsigned word, int lane) {
#if __CUDA_ARCH__ >= 800
    word = __shfl_sync(~0u, word, lane);
#endif
    return word;
}"""


def _call(wish: str, source: str, result: Any, *operands: Any) -> Any:
    body = active()
    if source not in body.trace.once:
        name = body.trace.once[source] = body.trace.names.claim(wish)
        body.trace.declare([(source.replace("NAME", name), None)])
    listed = ", ".join(body.use(operand)[0] for operand in operands)
    return body.constant(result, f"{body.trace.once[source]}({listed})", wish.rpartition("_")[2])


def lowest_cell(cell: Any) -> tuple[Any, Any]:
    """The lowest of the warp's small IVec3s, and whether the whole warp is within 1 of it."""
    found = _call("warp_lowest", _LOWEST_CELL, IVec4, cell)
    return found.xyz, found.w != 0


def lane() -> Any:
    """This thread's number in its warp."""
    return _call("warp_lane", _LANE, Int)


def from_lane(word: Any, number: Any) -> Any:
    """Another thread's UInt. Only where `lowest_cell` has found the whole warp."""
    return _call("warp_word", _FROM_LANE, UInt, word, number)
