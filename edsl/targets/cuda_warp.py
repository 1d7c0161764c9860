"""Work that the 32 threads of a CUDA warp share. Nothing here may change a result."""

from __future__ import annotations

from typing import Any

from ..tracer.body import active
from ..types.basic_types import Bool, Int, IVec4, UInt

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

_PEERS = """\
__device__ unsigned NAME(int key) {
#if __CUDA_ARCH__ >= 700
    return __match_any_sync(__activemask(), key);
#else
    return 1u;
#endif
}"""
_LEADS = """\
__device__ bool NAME(unsigned peers) {
    const int thread = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
    return (peers & (peers - 1u)) == 0u || (peers & (0u - peers)) == 1u << (thread % 32);
}"""
_FROM_LEADER = """\
__device__ int NAME(unsigned peers, int number) {
#if __CUDA_ARCH__ >= 700
    __syncwarp(peers);
    number = __shfl_sync(peers, number, __ffs(peers) - 1);
#endif
    return number;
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


def peers(key: Any) -> Any:
    """A bit for each thread of the warp that is here now with the same Int."""
    return _call("warp_peers", _PEERS, UInt, key)


def leads(peers: Any) -> Any:
    """Whether this is the one thread that acts for its peers."""
    return _call("warp_leads", _LEADS, Bool, peers)


def from_leader(peers: Any, number: Any) -> Any:
    """That thread's Int, once its stores can be seen. All of the peers must get here."""
    return _call("warp_shared", _FROM_LEADER, Int, peers, number)
