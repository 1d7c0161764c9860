"""Packing all accessors into a few views, as EXT_meshopt_compression.

It is the last transform of geometry, since no accessor can be read afterwards.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pygltflib

from ...geometry.topology import Array
from ..accessors import padded_bytes, read_stored
from ..compressed_views import MESHOPT
from ..document import Document, declare
from .primitives import all_primitives, is_triangle_list
from .quantizing import Filtered


class _Stream(NamedTuple):
    """Accessors that can lie in one view, and whose rows are alike."""

    mode: Any
    target: int | None
    stride: int
    filter: str = "NONE"
    meaning: str = ""


def compress(document: Document, filtered: Mapping[bytes, Filtered]) -> None:
    """It loses nothing. `filtered` is what `quantize` gave."""
    uses, streams = _uses(document), dict[_Stream, list[tuple[int, Array]]]()
    for index, accessor in enumerate(document.all("accessors")):
        rows, (mode, target, meaning) = read_stored(document, index), uses.get(index, _OTHER)
        if accessor.get("normalized") is False:
            del accessor["normalized"]
        if mode != "ATTRIBUTES":
            rows = rows.astype("<u2" if rows.itemsize < 4 else "<u4")
            accessor["componentType"] = _INDEX_TYPES[rows.itemsize]
            stream = _Stream(mode, target, rows.itemsize)
        elif target or rows[0].nbytes % 4 == 0:
            rows = padded_bytes(rows)
            name, rows = filtered.get(rows.tobytes(), ("NONE", rows))
            stream, rows = _Stream(mode, target, rows[0].nbytes, name, meaning), rows.view(np.uint8)
        else:
            continue  # Only vertex attributes may have gaps between their rows.
        streams.setdefault(stream, []).append((index, rows))
    for stream, members in streams.items():
        _add_view(document, stream, members)
    if streams:
        declare(document.root, MESHOPT, required=True)


_OTHER = ("ATTRIBUTES", None, "")
_INDEX_TYPES = {2: pygltflib.UNSIGNED_SHORT, 4: pygltflib.UNSIGNED_INT}


def _uses(document: Document) -> dict[int, tuple[str, int | None, str]]:
    """For the accessors of primitives: the codec's mode, the view's target, and what they hold."""
    uses: dict[int, tuple[str, int | None, str]] = {}
    for primitive in all_primitives(document):
        for table in (primitive["attributes"], *primitive.get("targets", ())):
            for name, index in table.items():
                uses[index] = "ATTRIBUTES", pygltflib.ARRAY_BUFFER, name.rstrip("0123456789")
        if (index := primitive.get("indices")) is not None:
            # The codec for triangles may begin each at another corner.
            is_whole = document.root["accessors"][index]["count"] % 3 == 0
            is_list = is_triangle_list(primitive) and uses.get(index, _OTHER)[0] != "INDICES"
            mode = "TRIANGLES" if is_list and is_whole else "INDICES"
            uses[index] = mode, pygltflib.ELEMENT_ARRAY_BUFFER, ""
    return uses


def _add_view(document: Document, stream: _Stream, members: list[tuple[int, Array]]) -> None:
    import meshopt

    rows = np.vstack([own for _, own in members])
    stride = stream.stride if stream.target == pygltflib.ARRAY_BUFFER else None
    number = document.add_view(meshopt.encode_gltf_buffer(rows, stream.mode), stream.target, stride)
    how = {"buffer": 0, "mode": stream.mode, "byteStride": stream.stride, "count": len(rows)}
    how |= {"filter": stream.filter} if stream.filter != "NONE" else {}
    document.root["bufferViews"][number] |= {
        "byteLength": rows.nbytes,
        "extensions": {MESHOPT: how},
    }
    offset = 0
    for index, own in members:
        accessor = document.root["accessors"][index]
        accessor.pop("sparse", None)
        accessor |= {"bufferView": number, "byteOffset": offset}
        offset += own.nbytes
