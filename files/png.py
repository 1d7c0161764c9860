"""A PNG encoder that uses every core. Compression takes longer than a bake on a GPU does."""

from __future__ import annotations

import os
import struct
import zlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from isal import isal_zlib
from numpy.typing import NDArray

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_COLOR_TYPES = {1: 0, 2: 4, 3: 2, 4: 6}  # by the number of channels
_NONE, SUB, _UP, PAETH = 0, 1, 2, 4  # PNG's row filters
# Fixed, so that the bytes do not depend on the number of cores. With smaller strips, threads spend
# their time waiting for Python's lock.
_STRIP_BYTES = 3 << 19
_MOST_THREADS = 8  # for one image
_MAPS_AT_ONCE = 3
_PROBE_BYTES = 1 << 16
_PROBE_BANDS = 4
_TOLERATED_GROWTH = 1.25  # over deflate's level 6
ADLER_BASE = 65521

_Bytes = NDArray[np.uint8]
_Deflated = tuple[int, int, bytes | memoryview, int]  # rows from and to, their data, its Adler-32


class Strip(NamedTuple):
    """Rows that have been compressed elsewhere. They count from the top."""

    start: int
    stop: int
    channels: int
    data: memoryview  # deflate blocks that end on a whole byte, and refer to nothing before them
    adler: int
    row_bits: NDArray[np.int64]


class _Method(NamedTuple):
    row_filter: int
    library: Any
    level: int
    strategy: int


# From fast to thorough. ISA-L is thirty times as fast as level 6, and near it on most maps. Runs
# alone do well on smooth ones, but miss a pattern that repeats.
_METHODS = (
    _Method(_UP, isal_zlib, 2, zlib.Z_DEFAULT_STRATEGY),
    _Method(PAETH, zlib, 1, zlib.Z_RLE),
    _Method(_UP, zlib, 4, zlib.Z_DEFAULT_STRATEGY),
    _Method(_UP, zlib, 6, zlib.Z_DEFAULT_STRATEGY),
)
_STORED = _Method(_NONE, zlib, 0, zlib.Z_DEFAULT_STRATEGY)


def encode_png(pixels: NDArray[Any]) -> bytes:
    """A PNG file of (height, width, 1 to 4) uint8 or uint16 pixels, given bottom row first."""
    if pixels.ndim != 3 or pixels.shape[2] not in _COLOR_TYPES or not pixels.size:
        raise ValueError(f"pixels must have the shape (height, width, 1 to 4), not {pixels.shape}")
    if pixels.dtype not in (np.uint8, np.uint16):
        raise ValueError(f"pixels must be uint8 or uint16, not {pixels.dtype}")
    return _encode(pixels, None)


def _encode(pixels: NDArray[Any], chosen: _Method | None, ready: Sequence[Strip] = ()) -> bytes:
    height, width, _ = pixels.shape
    planes = _byte_planes(pixels[::-1])
    method = chosen or _choose(planes)
    step = max(1, _STRIP_BYTES // (width * len(planes)))

    def strip(span: tuple[int, int]) -> _Deflated:
        rows = _filtered(planes, *span, method.row_filter)
        return *span, _deflate(rows, method), isal_zlib.adler32(rows.data)

    edges = [0, *sorted(edge for each in ready for edge in (each.start, each.stop)), height]
    gaps = zip(edges[::2], edges[1::2], strict=True)
    spans = [(y, min(y + step, stop)) for start, stop in gaps for y in range(start, stop, step)]
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as pool:
        strips = list(pool.map(strip, spans))
    return _file(pixels, strips + [(x.start, x.stop, x.data, x.adler) for x in ready])


def _file(pixels: NDArray[Any], strips: list[_Deflated]) -> bytes:
    height, width, channels = pixels.shape
    row_bytes = 1 + pixels[0].nbytes
    header = struct.pack(">IIBB3x", width, height, 8 * pixels.itemsize, _COLOR_TYPES[channels])
    pieces: list[bytes | memoryview] = [_SIGNATURE, _chunk(b"IHDR", header)]
    pieces.append(_chunk(b"IDAT", b"\x78\x01"))
    checksum = 1
    for start, stop, data, adler in sorted(strips, key=lambda each: each[0]):
        checksum = _join_adler(checksum, adler, (stop - start) * row_bytes)
        pieces += _chunk_pieces(b"IDAT", data)
    pieces.append(_chunk(b"IDAT", b"\x03\x00" + struct.pack(">I", checksum)))  # an empty last block
    return b"".join([*pieces, _chunk(b"IEND", b"")])


def encode_pngs(
    images: Sequence[NDArray[Any]], ready: Sequence[Sequence[Strip]] = ()
) -> list[bytes]:
    """Several at once. Only their size together counts, so more take the fastest method.

    `ready` has strips for each image, which are used unless they are larger than its own.
    """
    planes = [_byte_planes(pixels[::-1]) for pixels in images]
    ready = ready or [()] * len(images)
    with ThreadPoolExecutor(_MAPS_AT_ONCE) as pool:
        thorough = pool.map(partial(_probe, method=_METHODS[-1]), planes)
        quick = [_probe(each, _METHODS[0]) for each in planes]
        smallest = sum(thorough)
        method = _METHODS[0] if sum(quick) <= _TOLERATED_GROWTH * smallest else None
        offered = sum(map(_probe_ready, planes, ready, quick))
        if offered > (sum(quick) if method else smallest):
            ready = [()] * len(images)
        return list(pool.map(_encode, images, [method] * len(images), ready))


def store_png(pixels: NDArray[Any]) -> bytes:
    """Not compressed: for a preview, that and decoding it would take as long as shading it."""
    height = len(pixels)
    rows = np.zeros((height, 1 + pixels[0].nbytes), np.uint8)
    rows[:, 1:].view(pixels.dtype.newbyteorder(">"))[:] = pixels[::-1].reshape(height, -1)
    return _file(pixels, [(0, height, _deflate(rows, _STORED), isal_zlib.adler32(rows.data))])


def is_own_png(content: bytes) -> bool:
    """Whether this encoder wrote it. Others put more than zlib's header in the first chunk."""
    after_header = content[len(_SIGNATURE) + len(_chunk(b"IHDR", bytes(13))) :][:14]
    return after_header == _chunk(b"IDAT", b"\x78\x01") and content[-26:-20] == b"IDAT\x03\x00"


def text_chunk(key: str, text: str) -> bytes:
    """It may stand before the last chunk of any PNG."""
    return _chunk(b"tEXt", f"{key}\0{text}".encode("latin-1"))


def _byte_planes(pixels: NDArray[Any]) -> list[_Bytes]:
    """A (height, width) view of each byte of a pixel, in the file's order."""
    order = range(pixels.itemsize)[:: -1 if np.little_endian else 1]
    octets = pixels[..., None].view(np.uint8)
    return [octets[:, :, channel, k] for channel in range(pixels.shape[2]) for k in order]


def _filtered(planes: list[_Bytes], start: int, stop: int, kind: int) -> _Bytes:
    """Rows as deflate gets them: the filter's number, then each byte less its prediction."""
    step = len(planes)
    # With the row above and a pixel to the left, which are zero outside the image.
    padded = np.zeros((stop - start + 1, (planes[0].shape[1] + 1) * step), np.uint8)
    for k, plane in enumerate(planes):
        padded[0 if start else 1 :, step + k :: step] = plane[max(start - 1, 0) : stop]
    above = padded[:-1, step:]
    prediction = above
    if kind == PAETH:
        prediction = _paeth(padded[1:, :-step], above, padded[:-1, :-step])
    rows = np.empty((stop - start, 1 + above.shape[1]), np.uint8)
    rows[:, 0] = kind
    np.subtract(padded[1:, step:], prediction, out=rows[:, 1:])
    return rows


def _paeth(left: _Bytes, above: _Bytes, corner: _Bytes) -> _Bytes:
    """The neighbour nearest to `left + above - corner`, in bytes and without a branch."""
    low, high = np.minimum(left, above), np.maximum(left, above)
    # A corner outside the range of the other two gives the same answer as one at its end.
    corner = np.minimum(np.maximum(corner, low), high)
    down, up = corner - low, high - corner
    prediction: _Bytes = corner + up * (down <= up // 2) - down * (up <= down // 2)
    return prediction


def _probed_rows(planes: list[_Bytes]) -> list[range]:
    height, width = planes[0].shape
    rows = max(1, _PROBE_BYTES // (_PROBE_BANDS * width * len(planes)))
    starts = sorted({height * (2 * k + 1) // (2 * _PROBE_BANDS) for k in range(_PROBE_BANDS)})
    return [range(y, min(y + rows, height)) for y in starts]


def _probe(planes: list[_Bytes], method: _Method) -> int:
    """The compressed size of a few bands of rows."""
    bands = [_filtered(planes, y.start, y.stop, method.row_filter) for y in _probed_rows(planes)]
    return len(_deflate(np.concatenate(bands), method))


def _probe_ready(planes: list[_Bytes], ready: Sequence[Strip], otherwise: int) -> float:
    """The size of the same rows in the strips. A missing one takes its share of `otherwise`."""
    rows = [y for band in _probed_rows(planes) for y in band]
    found = [int(s.row_bits[y - s.start]) for s in ready for y in rows if s.start <= y < s.stop]
    return sum(found) / 8 + otherwise * (1 - len(found) / len(rows))


def _choose(planes: list[_Bytes]) -> _Method:
    """The fastest method that is good enough."""
    limit = _TOLERATED_GROWTH * _probe(planes, _METHODS[-1])
    return next((each for each in _METHODS[:-1] if _probe(planes, each) <= limit), _METHODS[-1])


def _deflate(rows: _Bytes, method: _Method) -> bytes:
    """Raw deflate blocks that end on a whole byte, so that others can follow them."""
    _, library, level, strategy = method
    packer = library.compressobj(level, zlib.DEFLATED, -zlib.MAX_WBITS, 8, strategy)
    return bytes(packer.compress(rows.data) + packer.flush(library.Z_SYNC_FLUSH))


def _join_adler(first: int, second: int, second_length: int) -> int:
    """The Adler-32 of two runs of bytes, from that of each."""
    carried = (first & 0xFFFF) - 1
    low = (carried + (second & 0xFFFF)) % ADLER_BASE
    high = ((first >> 16) + (second >> 16) + second_length * carried) % ADLER_BASE
    return high << 16 | low


def _chunk(kind: bytes, data: bytes) -> bytes:
    return b"".join(_chunk_pieces(kind, data))


def _chunk_pieces(kind: bytes, data: bytes | memoryview) -> list[bytes | memoryview]:
    checksum = isal_zlib.crc32(data, isal_zlib.crc32(kind))
    return [struct.pack(">I", len(data)), kind, data, struct.pack(">I", checksum)]
