"""A material on a sample of its surfaces, which needs no UVs: one point for each texel.

It runs the very program that the bake will, so nothing more is compiled.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np

from ..geometry.mesh import Floats, Mesh
from ..geometry.tangents import perpendicular
from ..geometry.topology import Array, surface_areas, unit
from ..plan.plan import Finding, Submesh
from ..plan.route import look_of
from ..plan.scene import Instance, Scene, SceneMesh
from .baker import bake
from .job import Part, Progress, Settings
from .maps import Maps
from .parts import part_of

_SIDE = 32
_SAMPLE_SIZE = 1 / 64  # of its triangle
_IN_A_TEXEL = np.array([(0.1, 0.1), (0.9, 0.3), (0.4, 0.9)])
_EMISSION_STEP = 8  # Peaks further apart than this would leave the dimmer few of its 8 bits.
_MOST_PARTIAL = 0.1  # of a cut-out's samples


class Prober:
    """A `Probe` for the planner, which keeps what it has baked."""

    def __init__(self, scene: Scene, settings: Settings, progress: Progress) -> None:
        self._scene, self._progress = scene, progress
        self._settings = replace(settings, width=_SIDE, height=_SIDE, margin=0)
        self._known: dict[Hashable, Maps] = {}

    def __call__(self, submeshes: Sequence[Submesh]) -> Finding:
        return _finding(self.maps(submeshes))

    def maps(self, submeshes: Sequence[Submesh]) -> Maps:
        """For submeshes that show the same material."""
        if (look := look_of(submeshes[0])) not in self._known:
            stage = f"Trying {submeshes[0].material.name}"
            parts = self._parts(submeshes)
            self._known[look] = bake(parts, self._settings, lambda *_: self._progress(0.0, stage))
        return self._known[look]

    def _parts(self, submeshes: Sequence[Submesh]) -> list[Part]:
        shown = [(each.instance, each.material, each.selection) for each in submeshes]
        if highs := submeshes[0].instance.high:
            firsts = {pair[0]: (high, pair) for high in highs for pair in high.slots_of.items()}
            shown = [(high, m, high.mesh.in_slots(slots)) for high, (m, slots) in firsts.values()]
        cells = np.array_split(np.arange(_SIDE**2), min(len(shown), _SIDE**2))
        return [
            part_of(_samples(at, some, own), _whole(at.mesh), material, at, self._scene.occluders)
            for (at, material, some), own in zip(shown, cells, strict=False)
        ]


def _samples(instance: Instance, selection: Array, cells: Array) -> Mesh:
    """Small triangles, spread evenly over the surface, each of which covers one texel."""
    mesh = instance.mesh
    triangles = mesh.triangles[selection]
    reached = np.cumsum(surface_areas(mesh.positions, triangles, instance.matrix))
    places = (np.arange(len(cells)) + 0.5) / len(cells) * reached[-1]
    chosen = triangles[np.searchsorted(reached, places).clip(max=len(triangles) - 1)]
    centres = np.random.default_rng(0).dirichlet((1, 1, 1), len(cells))
    weights = centres[:, None] * (1 - _SAMPLE_SIZE) + np.eye(3) * _SAMPLE_SIZE

    def blended(values: Floats) -> Floats:
        corners = np.nan_to_num(values[chosen], posinf=0, neginf=0).reshape(len(cells), 3, -1)
        return np.asarray(weights @ corners, np.float32).reshape(3 * len(cells), -1)

    texels = np.column_stack([cells % _SIDE, cells // _SIDE])[:, None] + _IN_A_TEXEL
    bake_uv = (texels.reshape(-1, 2) / _SIDE).astype(np.float32)
    normals = unit(blended(mesh.normals))
    along = perpendicular(np.zeros_like(normals), normals)
    return Mesh(
        triangles=np.arange(3 * len(cells), dtype=np.int32).reshape(-1, 3),
        positions=blended(mesh.positions),
        normals=normals,
        bake_uv=bake_uv,
        tangents=np.column_stack([along, np.ones(len(along))]).astype(np.float32),
        uv=bake_uv if mesh.uv is None else blended(mesh.uv),
        generated=blended(mesh.generated),
        attributes={name: blended(values) for name, values in mesh.attributes.items()},
    )


def _whole(mesh: SceneMesh) -> Mesh:
    """For masks, which read its shape alone."""
    none = np.zeros((0, 2), np.float32)
    return Mesh(mesh.triangles, mesh.positions, mesh.normals, none, none, none, mesh.generated)


def _finding(maps: Maps) -> Finding:
    features = list(maps.features)
    if maps.is_set("alpha"):
        alpha = maps.images["base_color"][..., 3]
        partial = np.mean((alpha > 0) & (alpha < np.iinfo(alpha.dtype).max))
        features.append("cutout" if partial <= _MOST_PARTIAL else "blend")
    peak = max(maps.scales.get("emission", 1.0), *maps.constants.get("emission", (1.0,)))
    limits = (
        round(maps.constants["ior"], 3),
        round(maps.constants["iridescence_ior"], 3),
        maps.constants["attenuation_distance"],
        *maps.constants["attenuation_color"],
        math.floor(math.log(peak, _EMISSION_STEP)),
    )
    return Finding(tuple(features), limits, tuple(maps.textured))
