"""Compressing a band of maps for PNG on the GPU, where the CPU would take longer than the bake."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..edsl.calls.kernel import KernelSource
from ..edsl.types.basic_types import UInt
from ..files.deflate_codes import END, LONGEST_MATCH, SIZE_SHIFT, TOKENS, code_for
from ..files.png import ADLER_BASE, Strip
from ..runtime.array import Rows, read_together
from ..runtime.device import Device, DeviceArray
from .job import Settings
from .maps import MAPS
from .passes.deflate import COUNT_COPIES, ROW_SUMS, count_tokens, measure_rows, pack_rows
from .passes.encode import MAP_PREFIX
from .passes.variation import SLOTS
from .raster.coverage import Band
from .shading.recording import Recording

_LEAST_TEXELS = 2**22  # Below that, tracing the passes takes longer than the CPU does.
_COUNTED_ROW_STEP = 13  # a prime, so that it keeps in step with few patterns
_SAFE_THREADS = 2**17
_EMPTY_BLOCK = b"\x00\x00\xff\xff"  # after three bits of zeros, it ends a strip on a whole byte


def compresses_on(device: Device, settings: Settings) -> bool:
    """ISA-L is quicker than a software adapter."""
    is_large = settings.width * settings.height >= _LEAST_TEXELS
    return settings.for_png and is_large and settings.bits == 8 and not device.info.software


def compress(
    device: Device,
    band: Band,
    canvas: Mapping[str, DeviceArray],
    images: Mapping[str, NDArray[Any]],
    varying: int,
) -> list[tuple[NDArray[Any], Strip]]:
    """The band's rows of each map that varies so far. `varying` has a bit for each of SLOTS."""
    recording = Recording(device)
    blocks, sources = [], []
    for name in (name for name in images if name in MAPS):
        if slots := [slot for slot in MAPS[name] if varying >> SLOTS.index(slot) & 1]:
            has_alpha = slots[-1].first == 3 or images[name][band.start, 0, 3] < 255
            blocks.append(_Block(recording, band, canvas[MAP_PREFIX + name], 3 + int(has_alpha)))
            sources.append(images[name])
    if not blocks:
        return []

    def fetch(arrays: list[DeviceArray]) -> list[tuple[_Block, NDArray[Any]]]:
        recording.play()
        return list(zip(blocks, read_together([Rows(each) for each in arrays]), strict=True))

    counted = fetch([block.count() for block in blocks])
    measured = fetch([block.measure(counts) for block, counts in counted])
    packed = fetch([block.pack(sums) for block, sums in measured])
    return list(zip(sources, (block.finish(words) for block, words in packed), strict=True))


class _Block:
    """One image's way through the passes. Each step records one, and gives the array to read."""

    def __init__(self, recording: Recording, band: Band, image: DeviceArray, channels: int) -> None:
        self.recording, self.device = recording, recording.device
        self.band, self.channels, self.rows = band, channels, band.stop - band.start
        self.stretches = -(-band.width // (LONGEST_MATCH // channels))
        top = band.stop - 1 - band.bottom
        self.arguments: dict[str, Any] = {"image": image, "channels": channels, "top": top}

    def _add(self, kernel: KernelSource, rows: int, /, **arguments: Any) -> None:
        self.arguments |= arguments
        threads = rows * self.stretches
        self.recording.add(kernel, threads, self.arguments, safe_threads=_SAFE_THREADS)

    def _zeros(self, count: int) -> DeviceArray:
        return self.device.array(UInt._layout, count)

    def count(self) -> DeviceArray:
        counts, step = self._zeros(COUNT_COPIES * TOKENS), _COUNTED_ROW_STEP
        self._add(count_tokens, -(-self.rows // step), row_step=step, counts=counts)
        return counts

    def measure(self, counts: NDArray[np.uint32]) -> DeviceArray:
        self.code = code_for(counts.reshape(-1, TOKENS).sum(axis=0).tolist(), self.channels)
        code = self.device.upload(UInt._layout, self.code.tokens)
        sizes, sums = self._zeros(self.rows * self.stretches), self._zeros(self.rows * ROW_SUMS)
        self._add(measure_rows, self.rows, code=code, sizes=sizes, rows=sums)
        return sums

    def pack(self, sums: NDArray[np.uint32]) -> DeviceArray:
        self.row_bits, *adler_sums = sums.reshape(-1, ROW_SUMS).T.astype(np.int64)
        self.adler = _adler(1 + self.band.width * self.channels, *adler_sums)
        edges = np.insert(self.row_bits, 0, self.code.header_size).cumsum()
        self.end = int(edges[-1])
        end_size = int(self.code.tokens[END]) >> SIZE_SHIFT
        self.length = (self.end + end_size + 3 + 7) // 8 + len(_EMPTY_BLOCK)
        starts = self.device.upload(UInt._layout, edges[:-1].astype(np.uint32))
        # A round size lets the next bake use the same shared memory.
        unit = 1 << max(self.length.bit_length() - 4, 2)
        words = self._zeros(-(-self.length // unit) * unit // 4)
        self._add(pack_rows, self.rows, starts=starts, words=words)
        return words

    def finish(self, words: NDArray[np.uint32]) -> Strip:
        data = words.view(np.uint8)[: self.length]
        _set_bits(data, 0, self.code.header)
        _set_bits(data, self.end, int(self.code.tokens[END]) % 2**SIZE_SHIFT)
        data[-len(_EMPTY_BLOCK) :] = list(_EMPTY_BLOCK)
        start = self.band.height - self.band.stop
        return Strip(start, start + self.rows, self.channels, data.data, self.adler, self.row_bits)


def _set_bits(data: NDArray[np.uint8], position: int, bits: int) -> None:
    bits <<= position % 8
    octets = np.frombuffer(bits.to_bytes(-(-bits.bit_length() // 8), "little"), np.uint8)
    data[position // 8 :][: len(octets)] |= octets


def _adler(row_bytes: int, totals: NDArray[np.int64], moments: NDArray[np.int64]) -> int:
    """Adler-32's second half counts each byte once for every byte from it to the end."""
    to_end = np.arange(len(totals), 0, -1) * row_bytes % ADLER_BASE
    high = len(totals) * row_bytes + int((totals * to_end - moments).sum())
    return high % ADLER_BASE << 16 | (1 + int(totals.sum())) % ADLER_BASE
