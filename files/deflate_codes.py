"""A block of deflate (RFC 1951) whose only matches are runs of one texel's bytes.

Its tokens are the 256 bytes, then END, and then END + n for a texel that is repeated n times.
"""

from __future__ import annotations

import heapq
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

END = 256
LONGEST_MATCH = 258
TOKENS = END + 1 + LONGEST_MATCH // 3
SIZE_SHIFT = 24

_SYMBOLS = 286
_LONGEST_CODE = 15
_REVERSED_BYTES = [int(f"{byte:08b}"[::-1], 2) for byte in range(256)]
_REPEAT_CODES = 3  # of the code lengths' alphabet, which go unused


class Code(NamedTuple):
    """Bits are in the stream's order, the lowest first."""

    tokens: NDArray[np.uint32]  # each one's bits, and from SIZE_SHIFT up how many they are
    header: int
    header_size: int


def code_for(counts: Sequence[int], texel_bytes: int) -> Code:
    """The best code for these counts of tokens, which has room for those that were not seen."""
    runs = [_length(n * texel_bytes) for n in range(1, LONGEST_MATCH // texel_bytes + 1)]
    spelled = [(symbol, 0, 0) for symbol in range(END + 1)] + runs
    weights = [0] * _SYMBOLS
    for (symbol, _, _), count in zip(spelled, counts, strict=False):
        weights[symbol] += count + 1
    sizes = _code_sizes(weights)
    codes = _canonical(sizes)
    tokens = [0] * TOKENS
    for token, (symbol, extra, extra_size) in enumerate(spelled):
        # Of the two distances, 3 and 4, a run ends in the bit that says which.
        size, bits = sizes[symbol] + extra_size, codes[symbol] | extra << sizes[symbol]
        if token > END:
            size, bits = size + 1, bits | (texel_bytes - 3) << size
        tokens[token] = size << SIZE_SHIFT | bits
    return Code(np.array(tokens, np.uint32), *_header(sizes, [0, 0, 1, 1]))


def _length(length: int) -> tuple[int, int, int]:
    """A match's symbol, its extra bits, and how many they are."""
    if length == LONGEST_MATCH:
        return _SYMBOLS - 1, 0, 0
    size = max((length - 3).bit_length() - 3, 0)
    return END + 1 + 4 * size + (length - 3 >> size), length - 3 & (1 << size) - 1, size


def _code_sizes(weights: list[int]) -> list[int]:
    """Huffman's. The rarest symbols count for more until no code is too long."""
    least = max(sum(weights) >> _LONGEST_CODE - 1, 1)
    while True:
        heap = [(max(weight, least), node) for node, weight in enumerate(weights) if weight]
        heapq.heapify(heap)
        joined: list[tuple[int, int]] = []
        while len(heap) > 1:
            (first, a), (second, b) = heapq.heappop(heap), heap[0]
            heapq.heapreplace(heap, (first + second, len(weights) + len(joined)))
            joined.append((a, b))
        depths = [0] * (len(weights) + len(joined))
        for node, (a, b) in reversed(list(enumerate(joined, len(weights)))):
            depths[a] = depths[b] = depths[node] + 1
        if max(depths) <= _LONGEST_CODE:
            return depths[: len(weights)]
        least *= 2


def _canonical(sizes: list[int]) -> list[int]:
    codes, code, before = [0] * len(sizes), 0, 0
    for size, symbol in sorted((size, symbol) for symbol, size in enumerate(sizes) if size):
        code <<= size - before
        codes[symbol], code, before = _reversed(code, size), code + 1, size
    return codes


def _reversed(bits: int, size: int) -> int:
    return (_REVERSED_BYTES[bits & 255] << 8 | _REVERSED_BYTES[bits >> 8]) >> 16 - size


def _header(symbols: list[int], distances: list[int]) -> tuple[int, int]:
    """Each code's size takes four bits, which is nothing beside a map."""
    nibbles = [_reversed(size, 4) for size in range(_LONGEST_CODE + 1)]
    fields = [(0, 1), (2, 2), (len(symbols) - END - 1, 5), (len(distances) - 1, 5), (15, 4)]
    fields += [(0, 3)] * _REPEAT_CODES + [(4, 3)] * len(nibbles)
    fields += [(nibbles[size], 4) for size in symbols + distances]
    header = total = 0
    for bits, size in fields:
        header, total = header | bits << total, total + size
    return header, total
