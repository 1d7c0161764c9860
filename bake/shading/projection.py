"""Shading sample points: on a part's own triangles, or on the high-poly parts over them."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from ...cache import digest
from ...edsl.types.basic_types import Float
from ...edsl.types.matrices import Mat3
from ...geometry.mesh import Mesh, Occluder
from ...geometry.topology import Array, sums, unit, weld
from ...plan.cages import CAGE
from ...runtime.device import Device, DeviceArray
from ..job import Part, Settings
from ..masks.geometry import Geometry, in_world, outward, world_normals
from ..masks.supply import MaskSupply, Where
from ..passes import project as passes
from ..passes.interpolate import Triangle
from ..passes.sample_points import SamplePoint
from ..raster.batches import CHUNK_TRIANGLES
from ..raster.coverage import Chunk, records_of
from ..raster.sheets import Sheet
from .part_inputs import PartInputs
from .recording import launch

_AUTOMATIC_REACH = 1 / 20  # of the object's diagonal


@dataclass
class BakeContext:
    """What the parts of one bake share."""

    device: Device
    settings: Settings
    tell: Callable[[str], None]
    uploads: dict[int, DeviceArray] = field(default_factory=dict)
    high_sources: dict[Part, Source] = field(default_factory=dict)

    @cached_property
    def geometry(self) -> Geometry:
        return Geometry(self.device)


def chunks_of(device: Device, mesh: Mesh) -> Iterator[Chunk]:
    """All of a mesh's triangles, wherever they lie in the maps."""
    for start in range(0, len(mesh.triangles), CHUNK_TRIANGLES):
        some = mesh.select(slice(start, start + CHUNK_TRIANGLES))
        records = records_of(some, np.zeros((3, len(some.triangles), 2)))
        selection = np.arange(start, start + len(some.triangles))
        yield Chunk(0, selection, start, device.upload(Triangle._layout, records))


class Source:
    """A part whose material is run at sample points."""

    def __init__(self, context: BakeContext, part: Part) -> None:
        self.device, self.part = context.device, part
        fixed, _ = part.material.split(part.values)
        self.program = passes.sample_points_program(part.material, fixed, self.device.target)
        self.inputs = PartInputs(
            self.device, part, self.program, context.settings, context.uploads, context.tell
        )
        self.masks = MaskSupply(context.geometry, part, self.program, context.tell)

    @cached_property
    def chunks(self) -> list[dict[str, Any]]:
        """The arguments of all its triangles."""
        return [self.inputs.for_chunk(chunk) for chunk in chunks_of(self.device, self.part.mesh)]

    def shade(
        self, chunks: list[dict[str, Any]], first: int, where: Where, given: Mapping[str, Any]
    ) -> None:
        """Add to the sums. The points count `first` triangles before this part's."""
        listed = [
            {**given, **each, "bake:first triangle": first + each["bake:first triangle"]}
            for each in chunks
        ]
        masks = self.masks.arguments(replace(where, chunks=lambda: listed))
        for arguments in listed:
            launch(self.device, self.program, where.sheet.own, arguments | masks)


class Projector:
    """Sums a part's channels at sample points, from its high-poly parts if it has any."""

    def __init__(self, context: BakeContext, part: Part) -> None:
        self.device, self.part, self._geometry = context.device, part, context.geometry
        self.own = Source(context, part)
        for high in part.high:
            if high not in context.high_sources:
                context.high_sources[high] = Source(context, _facing_outward(high))
        self._high = [context.high_sources[high] for high in part.high]
        self.sources = [*self._high, self.own]
        meshes = [(source.part.mesh, source.part.matrix) for source in self._high]
        self._objects = [Occluder(m.positions, m.triangles, matrix) for m, matrix in meshes]

    @cached_property
    def reach(self) -> float:
        """In scene units."""
        points = in_world((self.part.whole or self.part.mesh).positions, self.part.matrix)
        return self.part.reach or float(np.linalg.norm(np.ptp(points, axis=0)) * _AUTOMATIC_REACH)

    def learn(self) -> bool:
        """Whether a material lacked a mask, so that all must run again."""
        return sum(source.masks.learn() for source in self.sources) > 0

    def most_threads(self) -> int:
        """Of a sheet."""
        for_sums = self.device.max_buffer_bytes // (4 * passes.LAYERS)
        return min(for_sums, *(source.masks.most_threads() for source in self.sources))

    def arguments(self, chunk: Chunk) -> dict[str, Any]:
        """Those of some of the part's own triangles."""
        arguments = self.own.inputs.for_chunk(chunk)
        if self._high:
            directions = self._directions[self.part.mesh.triangles[chunk.selection]]
            arguments["directions"] = self.device.upload(Mat3._layout, directions)
        return arguments

    def new_sums(self, sheet: Sheet) -> dict[str, Any]:
        """The arguments that hold a sheet's sums."""
        sums = self.device.array(Float._layout, passes.LAYERS * sheet.threads)
        return {passes.SUMS: sums, passes.SUMS_LENGTH: sheet.threads}

    def add(self, chunks: list[dict[str, Any]], where: Where, given: Mapping[str, Any]) -> None:
        """Add one sample, at the "bake:sample points" of these chunks' `arguments`, to the sums."""
        first = 0
        if self._high:
            given = {**given, "bake:sample points": self._projected(chunks, where.sheet, given)}
            where = replace(where, key=(where.key, self._key))
        for source in self._high:
            mine = replace(where, key=(where.key, first))
            source.shade(source.chunks, first, mine, {**given, "bake:is fallback": False})
            first += len(source.part.mesh.triangles)
        self.own.shade(chunks, first, where, {**given, "bake:is fallback": bool(self._high)})

    @cached_property
    def _key(self) -> Hashable:
        """Of all that decides where rays land, and of the normals there."""
        parts = [replace(source.part, whole=None) for source in self._high]
        key = partial(self._geometry.key, in_scene=False)
        return self.reach, digest(self._cage), key(self.part), *map(key, parts)

    def _projected(
        self, chunks: list[dict[str, Any]], sheet: Sheet, given: Mapping[str, Any]
    ) -> DeviceArray:
        found = self.device.array(SamplePoint._layout, sheet.threads)
        rays = {
            "tree": self._geometry.tree_of(self._objects),
            "high triangles": sum(len(each.triangles) for each in self._objects),
            "reach": self.reach,
            "has_cage": self._cage is not None,
            "found": found,
        }
        for arguments in chunks:
            launch(self.device, passes.project, sheet.threads, {**given, **arguments, **rays})
        return found

    @property
    def _cage(self) -> Array | None:
        return self.part.mesh.attributes.get(CAGE)

    @cached_property
    def _directions(self) -> Array:
        """For each vertex, the way to its cage if it has one."""
        if self._cage is None:
            return self._smooth_normals()
        # Where a cage lies on the surface, rays still need a direction.
        return np.asarray(self._cage + self._smooth_normals() * (1e-4 * self.reach), np.float32)

    def _smooth_normals(self) -> Array:
        """For each vertex: its normal with those at the same place, so that rays leave no gaps."""
        mesh, whole = self.part.mesh, self.part.whole or self.part.mesh
        places = weld(np.concatenate([whole.positions, mesh.positions]))
        corners = in_world(whole.positions, self.part.matrix)[whole.triangles]
        edges = unit((np.roll(corners, -1, axis=1) - corners).reshape(-1, 3), 0).reshape(-1, 3, 3)
        cosines = -np.einsum("ijk,ijk->ij", edges, np.roll(edges, 1, axis=1))
        normals = world_normals(whole.normals, self.part.matrix)[whole.triangles]
        weighted = normals * np.arccos(np.clip(cosines, -1, 1))[..., None]
        totals = sums(weighted.reshape(-1, 3), places[whole.triangles].ravel(), len(places))
        smooth = totals[places[len(whole.positions) :]]
        own = world_normals(mesh.normals, self.part.matrix)
        # The two sides of a sheet cancel each other.
        leans_out = np.einsum("ij,ij->i", smooth, own)[:, None] > 1e-3
        return np.where(leans_out, unit(smooth), own).astype(np.float32)


def _facing_outward(part: Part) -> Part:
    """Rays tell a front face by the order of its corners."""
    mesh = replace(part.mesh, triangles=outward(part.mesh.triangles, part.matrix))
    return replace(part, mesh=mesh, whole=part.whole or part.mesh)
