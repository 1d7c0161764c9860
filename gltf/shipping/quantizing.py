"""Storing vertices and keys with no more bits than show, as KHR_mesh_quantization.

Positions and UVs stay floats, on a grid that meshoptimizer's exponential filter stores as
integers. So no node, skin or texture needs a transform to undo it, and UVs may lie anywhere.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ...geometry.topology import Array, unit
from ..accessors import add_rows, padded_bytes, read_floats
from ..document import Document, declare
from ..schema import Json
from .instancing import INSTANCING
from .precision import exponent, position_exponents
from .primitives import materials_of, texture_infos, transform_of, triangles_of, uv_set_of

QUANTIZATION = "KHR_mesh_quantization"
_STEPS_IN_A_TEXEL = 8
_LEAST_SIDE, _LIGHTMAP_SIDE = 256, 4096  # in texels, that UVs are good for
_GLOSSY = 0.3  # Below this roughness, reflections show the steps of 8-bit normals.
_KEY_BITS, _PLACE_BITS, _DELTA_BITS = 16, 20, 10


class Filtered(NamedTuple):
    """Rows as they go into the compressor, from which a viewer's filter makes the stored ones."""

    name: Any
    rows: Array


def quantize(document: Document, sides: Mapping[int, int]) -> dict[bytes, Filtered]:
    """`sides` has each texture's size in texels. Gives the filtered rows, by the stored bytes."""
    store = _Store(document)
    for mesh in document.all("meshes"):
        primitives = [each for each in mesh["primitives"] if "POSITION" in each["attributes"]]
        for primitive, steps in zip(primitives, _position_steps(document, primitives), strict=True):
            _quantize_primitive(store, primitive, steps, sides)
    for node in document.all("nodes"):
        table = node.get("extensions", {}).get(INSTANCING, {}).get("attributes", {})
        for name in table.keys() & {"TRANSLATION", "ROTATION", "SCALE"}:
            table[name] = store.transforms(table[name], name.lower(), _PLACE_BITS)
    for animation in document.all("animations"):
        paths = {each.get("sampler"): each["target"]["path"] for each in animation["channels"]}
        for number, sampler in enumerate(animation.get("samplers", ())):
            is_pose = paths.get(number) in ("translation", "rotation", "scale")
            if is_pose and sampler.get("interpolation") != "CUBICSPLINE":
                sampler["output"] = store.transforms(sampler["output"], paths[number], _KEY_BITS)
    return store.filtered


def _position_steps(document: Document, primitives: list[Json]) -> list[Array]:
    """All primitives are taken together, since they meet at their borders."""
    if not primitives:
        return []
    points = [read_floats(document, each["attributes"]["POSITION"], 3) for each in primitives]
    starts = np.cumsum([0, *map(len, points)])
    triangles = [triangles_of(document, each) + starts[k] for k, each in enumerate(primitives)]
    return np.split(position_exponents(np.vstack(points), np.vstack(triangles)), starts[1:-1])


def _quantize_primitive(
    store: _Store, primitive: Json, steps: Array, sides: Mapping[int, int]
) -> None:
    attributes, materials = primitive["attributes"], materials_of(store.document, primitive)
    for name, index in attributes.items():
        if name == "POSITION":
            attributes[name] = store.on_grid(index, steps[:, None])
        elif name in ("NORMAL", "TANGENT"):
            is_fine = name == "NORMAL" and any(map(_is_glossy, materials))
            attributes[name] = store.directions(index, 10 if is_fine else 8)
        elif name.startswith("TEXCOORD_"):
            attributes[name] = store.on_grid(index, _uv_step(materials, name, sides))
        elif name.startswith("COLOR_"):
            attributes[name] = store.colors(index)
    if "WEIGHTS_0" in attributes and "WEIGHTS_1" not in attributes:
        attributes["WEIGHTS_0"] = store.weights(attributes["WEIGHTS_0"])
    for target in primitive.get("targets", ()):
        for name in target.keys() & {"POSITION", "NORMAL", "TANGENT"}:
            own = steps[:, None] if name == "POSITION" else np.array(-_DELTA_BITS)
            target[name] = store.on_grid(target[name], own)


def _is_glossy(material: Json) -> bool:
    is_smooth = material.get("pbrMetallicRoughness", {}).get("roughnessFactor", 1) < _GLOSSY
    is_mapped = "metallicRoughnessTexture" in material.get("pbrMetallicRoughness", {})
    return bool(
        is_smooth or is_mapped or "KHR_materials_clearcoat" in material.get("extensions", ())
    )


def _uv_step(materials: list[Json], name: str, sides: Mapping[int, int]) -> Array:
    texels = [
        sides.get(info["index"], _LIGHTMAP_SIDE)
        * max(map(abs, transform_of(info).get("scale", [1])))
        for material in materials
        for _, info in texture_infos(material)
        if uv_set_of(info) == name
    ]
    most = max(_LEAST_SIDE, *texels) if texels else _LIGHTMAP_SIDE
    return exponent(1 / (most * _STEPS_IN_A_TEXEL))


class _Store:
    """Each method stores an accessor's values anew, and returns the new one's number."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self.filtered: dict[bytes, Filtered] = {}

    def on_grid(self, index: int, exponents: Array) -> int:
        values = read_floats(self.document, index).astype(np.float64)
        if not np.abs(values).max() < 1e30:
            return index
        # The filter's integers have 24 bits, with their sign.
        exponents = np.maximum(exponents, exponent(np.abs(values)) - 21).clip(-100, 100)
        whole = np.rint(np.ldexp(values, -exponents)).astype(np.int32)
        rows = (whole & 0xFFFFFF | exponents << 24).astype("<i4")
        return self._add(index, Filtered("EXPONENTIAL", rows), "<f4", values.shape[1])

    def directions(self, index: int, bits: int) -> int:
        import meshopt

        values = np.nan_to_num(read_floats(self.document, index))
        signs = np.where(values[:, 3:] < 0, -1, 1) if values.shape[1] == 4 else 0 * values[:, :1]
        stride = 4 if bits <= 8 else 8
        rows = meshopt.encode_filter_oct(np.hstack([unit(values[:, :3]), signs]), stride, bits)
        declare(self.document.root, QUANTIZATION, required=True)
        return self._add(index, Filtered("OCTAHEDRAL", rows), f"<i{stride // 4}", values.shape[1])

    def transforms(self, index: int, kind: str, bits: int) -> int:
        import meshopt

        values = read_floats(self.document, index, 4 if kind == "rotation" else 3)
        if kind == "rotation":
            rows = meshopt.encode_filter_quat(unit(values, (0, 0, 0, 1)), 8, 16)
            return self._add(index, Filtered("QUATERNION", rows), "<i2", 4)
        if kind == "scale":
            return self.on_grid(index, exponent(np.abs(values) / 2**_KEY_BITS))
        return self.on_grid(index, exponent(np.ptp(values, axis=0) / 2**bits))

    def colors(self, index: int) -> int:
        """Linear colours need more than 8 bits in the dark."""
        like, values = self.document.root["accessors"][index], read_floats(self.document, index)
        if like.get("normalized") or not 0 <= values.min() <= values.max() <= 1:
            return index
        return add_rows(
            self.document, np.rint(values * 0xFFFF).astype("<u2"), like, normalized=True
        )

    def weights(self, index: int) -> int:
        """Rounding the running sum keeps the total exact."""
        sums = np.nan_to_num(read_floats(self.document, index, 4)).clip(0).cumsum(axis=1)
        if not (sums[:, -1] > 0).all():
            return index
        rows = np.diff(np.rint(sums / sums[:, -1:] * 0xFFFF), axis=1, prepend=0).astype("<u2")
        return add_rows(
            self.document, rows, self.document.root["accessors"][index], normalized=True
        )

    def _add(self, index: int, filtered: Filtered, dtype: str, width: int) -> int:
        """Stores what a viewer will get from the filter, so that the bounds are exact."""
        import meshopt

        packed = meshopt.encode_vertex_buffer_level(filtered.rows, 0)
        size = filtered.rows[0].nbytes
        plain = meshopt.decode_vertex_buffer(packed, len(filtered.rows), size, filtered.name)
        rows, like = plain.view(dtype)[:, :width], self.document.root["accessors"][index]
        self.filtered[padded_bytes(rows).tobytes()] = filtered
        return add_rows(self.document, rows, like, normalized=dtype != "<f4")
