"""A material's channels at the vertices of a mesh, as vertex colours need them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..edsl.types.basic_types import IVec2, UInt
from ..edsl.types.pbr import DIRECTIONS, PBR
from ..geometry.mesh import Floats, Indices
from ..geometry.topology import Array, area_vectors, unit
from ..runtime.device import get_device
from ..runtime.loops import watch_loops
from .job import Part, Progress, Settings
from .masks.geometry import in_world
from .masks.supply import Where
from .passes import project, report
from .passes.keys import BLOCK
from .passes.sample_points import SamplePoint
from .raster.sheets import MOST_THREADS, Sheet
from .shading.projection import BakeContext, Projector, chunks_of
from .shading.status import warnings_of

_SPACING = 0.01  # of a triangle's size: what stands for a texel, where slopes are measured


@dataclass(frozen=True, eq=False)
class VertexValues:
    """The result of `bake_vertices`."""

    vertices: Indices  # those that the mesh's triangles use, in rising order
    # By a field of PBR: linear, with a row for every vertex of the mesh, and of shape (n,) for a
    # Float. Directions are in world space. Vertices that no triangle uses hold the defaults.
    channels: Mapping[str, Floats]
    adapter: str
    warnings: tuple[str, ...] = ()


def bake_vertices(
    part: Part, settings: Settings | None = None, progress: Progress | None = None
) -> VertexValues:
    """Evaluate a part, with its masks and high-poly parts, at each vertex. It needs no sound UVs.

    A Mesh has a vertex for each side of a seam or hard edge, so `channel[mesh.triangles]` gives
    the values at corners. Of the settings, only `backend`, `time` and `frame` count.
    """
    given = settings or Settings()
    settings = Settings(samples=1, backend=given.backend, time=given.time, frame=given.frame)
    return watch_loops(get_device(settings.backend), lambda: _bake(part, settings, progress))


def _bake(part: Part, settings: Settings, progress: Progress | None) -> VertexValues:
    device, share = get_device(settings.backend), 0.0

    def tell(stage: str = "Shading") -> None:
        if progress:
            progress(share, stage)

    tell("Compiling")
    vertices, sample_points = _vertex_sample_points(part)
    sums = np.zeros((project.LAYERS, len(part.mesh.positions)), np.float32)
    with device.watching(tell):
        projector = Projector(BakeContext(device, settings, tell), part)
        chunks = [projector.arguments(chunk) for chunk in chunks_of(device, part.mesh)]
        status, done = device.array(UInt._layout, report.STATUS_WORDS), 0
        while done < len(vertices):
            some = slice(done, done + min(projector.most_threads(), MOST_THREADS) - BLOCK**2)
            points = {field: column[some] for field, column in sample_points.items()}
            layers = shade_points(projector, chunks, points, {"bake:status": status}).read()
            found = layers.reshape(project.LAYERS, -1)[:, : len(points["number"])]
            if not projector.learn():
                sums[:, vertices[some]], done = found, some.stop
                share = min(done / len(vertices), 1.0)
                tell()
        counters = status.read()
    for name, counter in (("not finite", report.NOT_FINITE), ("missed", report.MISSED)):
        counters[counter] = np.count_nonzero(sums[project.FIRST_LAYER[name]])
    warnings = warnings_of(counters, [part], "vertices")
    return VertexValues(vertices, _channels(sums), str(device.info), tuple(warnings))


def _vertex_sample_points(part: Part) -> tuple[Indices, dict[str, Array]]:
    """Each vertex as a corner of its largest triangle."""
    triangles = part.mesh.triangles
    areas = np.linalg.norm(
        area_vectors(in_world(part.mesh.positions, part.matrix), triangles), axis=1
    )
    order = np.argsort(-areas, kind="stable")
    vertices, first = np.unique(triangles[order], return_index=True)
    numbers = order[first // 3]
    return vertices, {
        "number": numbers + 1,
        "weights": np.eye(3)[first % 3, 1:],
        "spacing": np.maximum(np.sqrt(areas[numbers]) * _SPACING, 1e-20),
        "offset": np.zeros(len(vertices)),
    }


def shade_points(
    projector: Projector,
    chunks: list[dict[str, Any]],
    sample_points: dict[str, Array],
    arguments: Mapping[str, Any],
) -> Any:
    """Run a part's material at the fields of some SamplePoints. Gives the sums, on the device."""
    device, count = projector.device, len(sample_points["number"])
    places = np.zeros((-(-count // BLOCK**2), 2), np.int32)
    sheet = Sheet(places, device.upload(IVec2._layout, places), count, 0)
    given = projector.new_sums(sheet)
    padded = {
        name: np.concatenate([v, np.zeros((sheet.threads - count, *v.shape[1:]), v.dtype)])
        for name, v in sample_points.items()
    }
    given |= {"bake:sample points": device.upload(SamplePoint._layout, padded), **arguments}
    where = Where(sheet, list, owner=sheet.blocks, key=(), are_texels=False)
    projector.add(chunks, where, given)
    return given[project.SUMS]


def _channels(sums: Array) -> dict[str, Floats]:
    channels = {}
    for name, default in PBR._defaults.items():
        first, width = project.FIRST_LAYER[name], project.WIDTHS[name]
        rows = sums[first : first + width].T
        if name in DIRECTIONS:
            rows = unit(rows, (*default.plain(), 0)[:3])
        else:
            rows = rows + np.float32(default.plain())
        channels[name] = np.ascontiguousarray(rows if width > 1 else rows[:, 0], np.float32)
    return channels
