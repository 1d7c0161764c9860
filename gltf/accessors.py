"""Accessors to arrays and back."""

from __future__ import annotations

from typing import Any

import numpy as np
import pygltflib

from ..edsl.errors import ShadeloomError
from ..geometry.mesh import Floats
from ..geometry.topology import Array
from .document import Document
from .schema import Json, Malformed

_DTYPES: dict[int, np.dtype[Any]] = {
    pygltflib.BYTE: np.dtype("i1"),
    pygltflib.UNSIGNED_BYTE: np.dtype("u1"),
    pygltflib.SHORT: np.dtype("<i2"),
    pygltflib.UNSIGNED_SHORT: np.dtype("<u2"),
    pygltflib.UNSIGNED_INT: np.dtype("<u4"),
    pygltflib.FLOAT: np.dtype("<f4"),
}
_COMPONENT_TYPES = {dtype: number for number, dtype in _DTYPES.items()}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT2": 4, "MAT3": 9, "MAT4": 16}


def read_stored(document: Document, index: int) -> Array:
    """An accessor's elements as rows, in the type that they are stored in."""
    accessor = document.root["accessors"][index]
    dtype = _DTYPES[accessor["componentType"]]
    count, width = accessor["count"], _WIDTHS[accessor["type"]]
    if accessor["type"] in ("MAT2", "MAT3") and dtype.itemsize < 4:
        raise ShadeloomError(f"/accessors/{index} holds small-integer matrices: store floats")
    if "bufferView" in accessor:
        rows = _rows(document, index, accessor, dtype, (count, width))
    else:
        rows = np.zeros((count, width), dtype)
    if sparse := accessor.get("sparse"):
        index_type = _DTYPES[sparse["indices"]["componentType"]]
        where = _rows(document, index, sparse["indices"], index_type, (sparse["count"], 1))[:, 0]
        if (where >= count).any():
            raise Malformed(f"/accessors/{index} has a sparse index past its end")
        rows[where] = _rows(document, index, sparse["values"], dtype, (sparse["count"], width))
    return rows


def read_floats(document: Document, index: int, width: int | None = None) -> Floats:
    """An accessor's values as rows, which must be `width` wide if that is given."""
    stored = read_stored(document, index)
    if width not in (None, stored.shape[1]):
        raise Malformed(f"/accessors/{index} must have {width} components")
    values = stored.astype(np.float32, copy=False)
    if document.root["accessors"][index].get("normalized") and stored.dtype.kind != "f":
        values = np.maximum(values / np.float32(np.iinfo(stored.dtype).max), -1)
    return values


def add_vectors(document: Document, rows: Array, *, bounded: bool = False) -> int:
    """Store a vertex attribute of floats. Positions must be `bounded`."""
    accessor = pygltflib.Accessor(type=f"VEC{rows.shape[1]}")
    values = rows.astype("<f4")
    if bounded and not np.isfinite(values).all():
        raise Malformed("a mesh or its morph target has vertices at NaN or near infinity")
    return _add_attribute(document, accessor, values, bounded)


def add_rows(document: Document, rows: Array, like: Json, *, normalized: bool | None = None) -> int:
    """Store a vertex attribute in the type of its rows, with the name and bounds of another."""
    normalized = like.get("normalized", False) if normalized is None else normalized
    accessor = pygltflib.Accessor(type=like["type"], normalized=normalized)
    new = _add_attribute(document, accessor, rows, "min" in like and np.isfinite(rows).all())
    document.root["accessors"][new] |= {key: like[key] for key in ("name", "extras") if key in like}
    return new


def add_selection(document: Document, index: int, vertices: Array) -> int:
    """Store some rows of a vertex attribute, bit for bit."""
    rows = read_stored(document, index).take(vertices, axis=0)
    return add_rows(document, rows, document.root["accessors"][index])


def add_indices(document: Document, triangles: Array) -> int:
    # The highest value of a type is reserved, for restarting a strip.
    values = triangles.astype("<u2" if triangles.max() < 0xFFFF else "<u4")
    accessor = pygltflib.Accessor(
        bufferView=document.add_view(values.tobytes(), pygltflib.ELEMENT_ARRAY_BUFFER),
        componentType=_COMPONENT_TYPES[values.dtype],
        count=values.size,
        type=pygltflib.SCALAR,
    )
    return document.add("accessors", accessor)


def mend_bounds(document: Document) -> int:
    """Correct the min and max that some exporters get wrong, and return how many were."""
    mended = 0
    for index, accessor in enumerate(document.all("accessors")):
        if "bufferView" not in accessor or not ("min" in accessor or "max" in accessor):
            continue
        axes = np.ascontiguousarray(read_stored(document, index).T)
        if axes.size and np.isfinite(axes).all():
            true = {"min": axes.min(axis=1).tolist(), "max": axes.max(axis=1).tolist()}
            stated = [accessor.get(key, true[key]) for key in true]
            # A float is often written with fewer digits than it has.
            mended += not all(
                len(a) == len(b) and np.allclose(np.array(a, float), b)
                for a, b in zip(stated, true.values(), strict=True)
            )
            accessor.update(true)
    return mended


def padded_bytes(rows: Array) -> Array:
    """Each row's bytes, filled up to a multiple of four as a vertex attribute's must be."""
    size = rows.shape[1] * rows.itemsize
    padded = np.zeros((len(rows), size + -size % 4), np.uint8)
    padded[:, :size] = np.ascontiguousarray(rows).view(np.uint8)
    return padded


def _add_attribute(document: Document, accessor: Any, rows: Array, bounded: Any) -> int:
    padded = padded_bytes(rows)
    stride = padded.shape[1] if padded.nbytes > rows.nbytes else None
    accessor.bufferView = document.add_view(padded.tobytes(), pygltflib.ARRAY_BUFFER, stride)
    accessor.componentType, accessor.count = _COMPONENT_TYPES[rows.dtype], len(rows)
    if bounded:
        accessor.min, accessor.max = rows.min(axis=0).tolist(), rows.max(axis=0).tolist()
    return document.add("accessors", accessor)


def _rows(
    document: Document, index: int, place: Json, dtype: np.dtype[Any], shape: tuple[int, int]
) -> Array:
    view, offset = place["bufferView"], place.get("byteOffset", 0)
    data, size = document.views[view], shape[1] * dtype.itemsize
    stride = document.root["bufferViews"][view].get("byteStride") or size
    if stride < size or offset + stride * max(shape[0] - 1, 0) + size > len(data):
        raise Malformed(f"/accessors/{index} does not fit its buffer view")
    return np.ndarray(shape, dtype, data, offset, (stride, dtype.itemsize)).copy()
