"""A material on a sample of its surfaces, which needs no UVs: one point for each texel.

It runs the very program that the bake will, so nothing more is compiled.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Sequence

import numpy as np

from ..geometry.mesh import Mesh
from ..geometry.topology import Array
from ..plan.dependence import Dependence, widest_dependence
from ..plan.detail import Detail
from ..plan.plan import Finding, Submesh
from ..plan.route import look_of
from ..plan.scene import Instance, Scene
from .detail import bake_points, detail_in, pooled
from .job import Part, Progress, Settings
from .maps import Maps
from .parts import part_of
from .sample_meshes import sample_mesh, shape_of, spread_over
from .squares import bake_squares

_SIDE, _DETAIL_SIDE = 32, 80
# Of the materials of one program, those after the largest few have small shares of their scene.
# One small square of points serves for both their findings and their detail.
_FEW, _MINOR_SIDES, _MINOR_TEXELS = 8, (16, 48), 2**16
_SAMPLE_SIZE = 1 / 64  # of its triangle
_EMISSION_STEP = 8  # Peaks further apart than this would leave the dimmer few of its 8 bits.
_MOST_PARTIAL = 0.1  # of a cut-out's samples


class Prober:
    """A `Probe` for the planner, which keeps what it has baked."""

    def __init__(self, scene: Scene, settings: Settings, progress: Progress) -> None:
        self._scene, self._settings, self._progress = scene, settings, progress
        self._known: dict[Hashable, Maps] = {}
        self._minor: dict[Submesh, Maps] = {}

    def __call__(self, looks: Sequence[Sequence[Submesh]]) -> list[Finding]:
        # A material that reads nothing may go into factors, for which its own maps are needed.
        largest = (max(each, key=lambda submesh: submesh.area) for each in looks[_FEW:])
        minor = {look_of(x): x for x in largest if x.area > 0 and _varies(x)}
        self._bake_minor(list(minor.values()))
        self._bake([each for each in looks if look_of(each[0]) not in minor])
        return [
            _finding(self._minor[own] if (own := minor.get(look_of(each[0]))) else self.maps(each))
            for each in looks
        ]

    def detail(self, submeshes: Sequence[Submesh]) -> list[Detail]:
        """Of submeshes whose own materials are traced."""
        self._bake_minor(minor := submeshes[_FEW:])
        exact = map(detail_in, self._points(submeshes[:_FEW], _DETAIL_SIDE), submeshes)
        return [*exact, *pooled([detail_in(self._minor[each], each) for each in minor])]

    def maps(self, submeshes: Sequence[Submesh]) -> Maps:
        """For submeshes that show the same material."""
        self._bake([submeshes])
        return self._known[look_of(submeshes[0])]

    def _bake(self, looks: Sequence[Sequence[Submesh]]) -> None:
        new = {look_of(each[0]): each for each in looks if look_of(each[0]) not in self._known}
        squares = [self._parts(submeshes) for submeshes in new.values()]
        baked = bake_squares(squares, _SIDE, self._settings, self._trying(looks[0][0]))
        self._known.update(zip(new, baked, strict=True))

    def _bake_minor(self, submeshes: Sequence[Submesh]) -> None:
        if new := [each for each in submeshes if each not in self._minor]:
            side = int(np.clip(math.isqrt(_MINOR_TEXELS // len(new)), *_MINOR_SIDES))
            self._minor.update(zip(new, self._points(new, side), strict=True))

    def _points(self, submeshes: Sequence[Submesh], side: int) -> list[Maps]:
        progress = self._trying(submeshes[0])
        return bake_points(submeshes, side, self._scene.occluders, self._settings, progress)

    def _trying(self, submesh: Submesh) -> Progress:
        return lambda *_: self._progress(0.0, f"Trying {submesh.material.name}")

    def _parts(self, submeshes: Sequence[Submesh]) -> list[Part]:
        shown = [(each.instance, each.material, each.selection) for each in submeshes]
        if highs := submeshes[0].instance.high:
            firsts = {pair[0]: (high, pair) for high in highs for pair in high.slots_of.items()}
            shown = [(high, m, high.mesh.in_slots(slots)) for high, (m, slots) in firsts.values()]
        cells = np.array_split(np.arange(_SIDE**2), min(len(shown), _SIDE**2))
        occluders = self._scene.occluders
        return [
            part_of(_samples(at, some, own), shape_of(at.mesh), material, at, occluders)
            for (at, material, some), own in zip(shown, cells, strict=False)
        ]


def _varies(submesh: Submesh) -> bool:
    return widest_dependence([submesh.material]) > Dependence.NOTHING


def _samples(instance: Instance, selection: Array, cells: Array) -> Mesh:
    triangles, centres = spread_over(instance, selection, len(cells))
    weights = centres[:, None] * (1 - _SAMPLE_SIZE) + np.eye(3) * _SAMPLE_SIZE
    return sample_mesh(instance.mesh, triangles, weights, cells[0], _SIDE)


def is_blended(alpha: Array) -> bool:
    """Whether too many samples are partly clear for a cut-out."""
    return bool(np.mean((alpha > 0) & (alpha < np.iinfo(alpha.dtype).max)) > _MOST_PARTIAL)


def _finding(maps: Maps) -> Finding:
    features = list(maps.features)
    if maps.is_set("alpha"):
        features.append("blend" if is_blended(maps.images["base_color"][..., 3]) else "cutout")
    peak = max(maps.scales.get("emission", 1.0), *maps.constants.get("emission", (1.0,)))
    limits = (
        round(maps.constants["ior"], 3),
        round(maps.constants["iridescence_ior"], 3),
        maps.constants["attenuation_distance"],
        *maps.constants["attenuation_color"],
        math.floor(math.log(peak, _EMISSION_STEP)),
    )
    return Finding(tuple(features), limits, tuple(maps.textured))
