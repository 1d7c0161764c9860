"""A band of rows, rasterised and with its margins found: all of a bake that no material changes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...cache import cached, digest
from ...edsl.calls.kernel import KernelSource
from ...edsl.errors import ShadeloomError
from ...edsl.types.basic_types import Int, IVec2, UInt
from ...geometry.mesh import Mesh
from ...runtime.device import Device, DeviceArray, new_pace
from ...runtime.layouts import host_dtype
from ..passes import margin as margins
from ..passes.interpolate import Corner, Triangle
from ..passes.keys import BLOCK, MOST_TRIANGLES
from ..passes.raster import Footprint, rasterise
from ..passes.report import probe_shift
from .batches import batches
from .footprints import blocks_under, footprints, texel_corners, visible

_BAND_TEXELS = 2**24
_LARGEST_TEXEL_BYTES = 8
_FEW_TRIANGLES = 2**12
_MOST_KEPT_TRIANGLES = 2**19


@dataclass(frozen=True)
class Band:
    """Rows `start` to `stop` of the maps, computed with the rows around them that margins need."""

    width: int
    height: int  # of the whole maps
    start: int
    stop: int
    margin: int

    @property
    def bottom(self) -> int:
        return max(self.start - self.margin - 1, 0)

    @property
    def size(self) -> tuple[int, int]:
        return self.width, min(self.stop + self.margin + 1, self.height) - self.bottom


def bands(device: Device, width: int, height: int, margin: int) -> list[Band]:
    """As few as fit the device's largest buffer."""
    rows = min(_BAND_TEXELS, device.max_buffer_bytes // _LARGEST_TEXEL_BYTES) // width
    if rows < height:
        rows -= 2 * (margin + 1)
    return [Band(width, height, y, min(y + rows, height), margin) for y in range(0, height, rows)]


@dataclass(frozen=True)
class Chunk:
    """Triangles of one mesh, few enough for one buffer."""

    mesh_number: int
    selection: NDArray[np.intp]
    first: int  # what the keys call its first triangle
    triangles: DeviceArray


class Coverage:
    """Each texel's triangle, or the texel that it copies."""

    def __init__(self, device: Device, meshes: Sequence[Mesh], band: Band) -> None:
        self.device, self.band, self._pace = device, band, new_pace()
        self.keys = device.array(UInt._layout, band.size[0] * band.size[1])
        self._boxes: dict[int, NDArray[np.int32]] = {}  # of small chunks, by their first triangle
        self.chunks = list(self._rasterise(meshes))
        seeds, self._covered, self._triangles = self._survey()
        self._occupied = self._triangles[..., 1] >= 0
        self.is_empty = not self._occupied.any()
        self._blocks: dict[int, DeviceArray] = {}
        if not self.is_empty:
            row, column = divmod(int(self._occupied.argmax()), self._occupied.shape[1])
            self.covered_texel = seeds.read(row, row + 1)[0, column]
            self._link_margins(seeds)

    @property
    def nbytes(self) -> int:
        return self.keys.nbytes + sum(chunk.triangles.nbytes for chunk in self.chunks)

    @property
    def alive(self) -> bool:
        return self.keys.alive

    @property
    def arguments(self) -> dict[str, Any]:
        """What a shading pass needs to know of the band."""
        return {
            "bake:keys": self.keys,
            "bake:size": self.band.size,
            "bake:chosen texel": self.covered_texel,
            "bake:probe shift": probe_shift(self.band.size),
        }

    def run(self, kernel: KernelSource, grid: Any, /, **arguments: Any) -> None:
        fixed, given = kernel.split(arguments)
        arrays = {name: value for name, value in given.items() if isinstance(value, DeviceArray)}
        values = {name: value for name, value in given.items() if name not in arrays}
        program = kernel.program(self.device.target, **fixed)
        self.device.dispatch(program, grid, values, arrays, pace=self._pace)

    def _rasterise(self, meshes: Sequence[Mesh]) -> Iterator[Chunk]:
        band, upload, first = self.band, self.device.upload, 0
        for offered in batches(meshes, band.height, band.bottom, band.size[1]):
            corners = texel_corners(offered.mesh, band.width, band.height) - (0, band.bottom)
            kept = visible(corners, band.size)
            if not len(kept):
                continue
            batch = offered
            if len(kept) < len(offered.selection):
                batch, corners = offered.select(kept), corners[:, kept]
            shapes = footprints(corners, band.size)
            if first + len(kept) > MOST_TRIANGLES or shapes.spans >= 2**31:
                raise ShadeloomError(
                    "too many triangles lie on one set of maps: bake fewer at once"
                )
            self.run(
                rasterise,
                shapes.spans,
                footprints=upload(Footprint._layout, shapes.fields),
                starts=upload(Int._layout, shapes.starts),
                first_triangle=first,
                width=band.width,
                keys=self.keys,
            )
            records = records_of(batch.mesh, corners)
            for number, own in batch.runs():
                triangles = upload(Triangle._layout, records[own])
                yield Chunk(number, batch.selection[own], first + own.start, triangles)
                if own.stop - own.start <= _FEW_TRIANGLES:
                    self._boxes[first + own.start] = shapes.boxes(own)
            first += len(kept)

    def _survey(self) -> tuple[DeviceArray, DeviceArray, NDArray[np.int32]]:
        width, height = self.band.size
        words, blocks = -(-width // margins.WORD), (-(-height // BLOCK), -(-width // BLOCK))
        covered = self.device.array(UInt._layout, words * height)
        seeds, triangles = (self.device.array(IVec2._layout, blocks) for _ in range(2))
        self.run(
            margins.survey,
            (words, blocks[0]),
            keys=self.keys,
            size=(width, height),
            covered=covered,
            seeds=seeds,
            triangles=triangles,
        )
        return seeds, covered, triangles.read()

    def _link_margins(self, seeds: DeviceArray) -> None:
        (width, height), margin = self.band.size, self.band.margin
        spare = self.device.array(IVec2._layout, seeds.shape)
        for power in reversed(range(max(seeds.shape).bit_length())):
            self.run(margins.flood, seeds.shape[::-1], seeds=seeds, jump=2**power, nearer=spare)
            seeds, spare = spare, seeds
        shared = {"covered": self._covered, "size": (width, height), "keys": self.keys}
        self.seeds = seeds
        unfilled = ~_full_blocks(self._covered.read().reshape(height, -1), seeds.shape)
        near = self._listed(_grown(self._occupied, -(-margin // BLOCK)) & unfilled)
        self.run(margins.link_near, columns_of(near), blocks=near, margin=margin, **shared)
        self.unfilled_blocks = self._listed(unfilled)

    def _listed(self, blocks: NDArray[np.bool_], corner: Any = 0) -> DeviceArray:
        places = np.argwhere(blocks)[:, ::-1] + corner
        return self.device.upload(IVec2._layout, places.astype(np.int32))

    def blocks_of(self, chunk: Chunk) -> DeviceArray:
        """The blocks that may hold one of the chunk's triangles."""
        if chunk.first not in self._blocks:
            ranges, reached = self._triangles, np.ones((1, 1), bool)
            corner: Any = 0
            # In an atlas, a block between two parts seems to hold all that are numbered between.
            if (boxes := self._boxes.pop(chunk.first, None)) is not None:
                corner, reached = blocks_under(boxes)
                ranges = ranges[corner[1] :, corner[0] :][: reached.shape[0], : reached.shape[1]]
            lowest, highest = ranges[..., 0], ranges[..., 1]
            overlaps = (highest >= chunk.first) & (lowest < chunk.first + len(chunk.selection))
            self._blocks[chunk.first] = self._listed(overlaps & reached, corner)
        return self._blocks[chunk.first]


def is_kept(meshes: Sequence[Mesh], band: Band) -> bool:
    """Whether its coverage stays on the device, so that a changed parameter only shades."""
    is_whole = band.stop - band.start == band.height
    return is_whole and sum(len(mesh.triangles) for mesh in meshes) <= _MOST_KEPT_TRIANGLES


def coverage_of(device: Device, meshes: Sequence[Mesh], band: Band) -> Coverage:
    if not is_kept(meshes, band):
        return Coverage(device, meshes, band)
    fields = "triangles", "positions", "normals", "tangents", "bake_uv", "uv", "generated"
    content = digest(*(getattr(mesh, name) for mesh in meshes for name in fields))
    return cached(("coverage", device, band, content), lambda: Coverage(device, meshes, band))


def threads_for(blocks: DeviceArray) -> int:
    return blocks.shape[0] * BLOCK**2


def columns_of(blocks: DeviceArray) -> int:
    return blocks.shape[0] * BLOCK


def records_of(mesh: Mesh, corners: NDArray[np.float64]) -> NDArray[Any]:
    """The Triangles, with these texels at their corners."""
    records = np.zeros(mesh.triangles.shape, host_dtype(Corner._layout))
    records["texel"] = corners.swapaxes(0, 1)
    sources = mesh.positions, mesh.normals, mesh.tangents, mesh.uv, mesh.generated
    for name, values in zip(list(Corner._fields)[1:], sources, strict=False):
        records[name] = values.take(mesh.triangles, axis=0)
    return records.view(host_dtype(Triangle._layout))[:, 0]


def _full_blocks(covered: NDArray[np.uint32], shape: tuple[int, ...]) -> NDArray[np.bool_]:
    """A byte of the bits is one row of a block."""
    rows = np.zeros((shape[0] * BLOCK, shape[1]), np.uint8)
    rows[: len(covered)] = covered.view(np.uint8)[:, : shape[1]]
    full: NDArray[np.bool_] = rows.reshape(shape[0], BLOCK, shape[1]).min(axis=1) == 255
    return full


def _grown(mask: NDArray[np.bool_], distance: int) -> NDArray[np.bool_]:
    grown = mask.copy()
    for _ in range(distance):
        for view in (grown, grown.T):
            before = view.copy()
            view[1:] |= before[:-1]
            view[:-1] |= before[1:]
    return grown
