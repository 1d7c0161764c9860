"""Data that travels with a program: the tables behind ramps and curves, and images."""

from __future__ import annotations

import struct
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from ..calls.intrinsics import clamp
from ..errors import TypeMismatch
from ..tracer.body import active
from ..types.arrays import constant
from ..types.basic_types import Int, IVec2, Vec4
from ..types.buffers import Buffer
from ..types.images import Image
from ..types.packing import Half, Unorm8, Unorm16

_ROW = struct.Struct("<4f")

# How the pixels of an array are stored, by the name of its dtype.
TEXEL_TYPES: Mapping[str, Any] = {
    "uint8": Unorm8[Vec4],
    "uint16": Unorm16[Vec4],
    "float16": Half[Vec4],
    "float32": Vec4,
}


class Lookup:
    """Rows of four numbers. `table[i]` is a Vec4 for an Int from 0 to `len(table) - 1`.

    Give every row, or a dict of rows by index, between which the others lie on straight lines.
    """

    def __init__(self, rows: Sequence[Sequence[float]] | Mapping[int, Sequence[float]]) -> None:
        known = sorted(rows.items()) if isinstance(rows, Mapping) else list(enumerate(rows))
        if not known or known[0][0] != 0 or any(len(row) != 4 for _, row in known):
            raise TypeMismatch("a Lookup takes rows of four numbers, from row 0 on")
        filled = [
            Vec4(*(a + (b - a) * step / (end - start) for a, b in zip(first, last, strict=True)))
            for (start, first), (end, last) in pairwise(known)
            for step in range(end - start)
        ]
        self._rows = constant([*filled, Vec4(*known[-1][1])])

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: Any) -> Any:
        body = active()
        if isinstance(index, int) or self._rows._layout.words <= body.target.largest_table:
            return self._rows[index]
        # A program may bind only a few buffers, so all its tables share one.
        trace = body.trace
        if Lookup not in trace.once:
            trace.once[Lookup] = len(trace.bindings), Buffer("constant:lookups", Vec4, b"")
        slot, rows = trace.once[Lookup]
        if self not in trace.once:
            held = trace.bindings[slot].data or b""
            trace.once[self] = len(held) // _ROW.size
            added = b"".join(_ROW.pack(*row.plain()) for row in self._rows)
            trace.bindings[slot] = replace(trace.bindings[slot], data=held + added)
        return rows[clamp(Int(index), 0, len(self) - 1) + trace.once[self]]


class _StoredImage(Image[Any]):
    _dimensions = 1  # as all data in a program is

    def __init__(self, name: str, pixels: Any) -> None:
        super().__init__(name, TEXEL_TYPES[pixels.dtype.name], pixels.tobytes())
        self._pixels = pixels  # also keeps its id from being used again

    @property
    def size(self) -> IVec2:
        return IVec2(self._pixels.shape[1], self._pixels.shape[0])


def stored_image(pixels: Any) -> Image[Any]:
    """A numpy array as an Image: (height, width, 4), with the bottom row first."""
    shape = getattr(pixels, "shape", ())
    if shape[2:] != (4,) or 0 in shape or pixels.dtype.name not in TEXEL_TYPES:
        kinds = ", ".join(TEXEL_TYPES)
        raise TypeMismatch(f"stored_image() takes an array (height, width, 4) of one of {kinds}")
    trace = active().trace
    if (key := (stored_image, id(pixels))) not in trace.once:
        kind: Any = Image
        own = trace.target.own_input("image", kind[TEXEL_TYPES[pixels.dtype.name]], pixels)
        trace.once[key] = own or _StoredImage(f"constant:image:{len(trace.bindings)}", pixels)
    image: Image[Any] = trace.once[key]
    return image
