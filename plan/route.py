"""How each material gets into the output. What glTF holds as factors is never baked."""

from __future__ import annotations

import math
from collections.abc import Hashable, Sequence

import numpy as np

from .dependence import Dependence, dependence
from .detail import Detail
from .options import PlanOptions
from .plan import Finding, Probe, Route, Submesh

_MOST_PROBED = 4  # submeshes of one material, the largest first


class Findings:
    """Probes each material once, and a program only when asked, as that compiles it."""

    def __init__(self, submeshes: Sequence[Submesh], probe: Probe) -> None:
        self._probe = probe
        self._known: dict[Hashable, Finding] = {}
        self._details: dict[Hashable, Detail] = {}
        self._wearers: dict[Hashable, list[Submesh]] = {}
        self._siblings: dict[Hashable, list[Hashable]] = {}
        for submesh in submeshes:
            self._wearers.setdefault(look_of(submesh), []).append(submesh)
        for look, (first, *_) in self._wearers.items():
            self._siblings.setdefault(_program_of(first), []).append(look)

    def of(self, submesh: Submesh) -> Finding:
        """For a submesh whose material is traced."""
        if (look := look_of(submesh)) not in self._known:
            looks = self._siblings_of(look)
            found = self._probe([self._largest(each, _MOST_PROBED) for each in looks])
            self._known.update(zip(looks, found, strict=True))
        return self._known[look]

    def detail(self, submesh: Submesh) -> Detail | None:
        """That of the largest submesh with its material, at this one's scale, if known."""
        if submesh.material.program is None or submesh.instance.high or not submesh.area > 0:
            return None
        if (look := look_of(submesh)) not in self._details:
            looks = self._siblings_of(look)
            largest = [each for look in looks for each in self._largest(look, 1) if each.area > 0]
            for each, found in zip(largest, self._probe.detail(largest), strict=True):
                self._details[look_of(each)] = found._replace(lengths=found.lengths / _unit(each))
        return self._details[look]._replace(lengths=self._details[look].lengths * _unit(submesh))

    def _siblings_of(self, look: Hashable) -> list[Hashable]:
        """With itself, and the largest first."""
        looks = self._siblings[_program_of(self._wearers[look][0])]
        return sorted(looks, key=lambda each: -self._largest(each, 1)[0].area)

    def _largest(self, look: Hashable, count: int) -> list[Submesh]:
        wearers = self._wearers[look]
        if len(wearers) <= count:
            return wearers
        return sorted(wearers, key=lambda each: -each.area)[:count]


def _program_of(submesh: Submesh) -> Hashable:
    """Equal for materials that differ only in their values."""
    program = submesh.material.program
    return submesh if program is None or submesh.instance.high else program.key


def _unit(submesh: Submesh) -> float:
    """The length in the world that the material's pattern grows with."""
    program, mesh = submesh.material.program, submesh.mesh
    reads = program.reads if program else frozenset()
    if "world_position" in reads:
        return 1.0
    if "position" in reads:
        return float(abs(np.linalg.det(submesh.instance.matrix[:3, :3])) ** (1 / 3))
    return math.sqrt(submesh.area * len(mesh.triangles) / len(submesh.selection))


def look_of(submesh: Submesh) -> Hashable:
    """Equal where the same material shows. A low-poly surface shows those of high-poly ones."""
    return submesh if submesh.instance.high else submesh.material.look


def route_of(submesh: Submesh, options: PlanOptions, findings: Findings) -> Route:
    """A sample cannot prove that a material is constant, so it must also read nothing."""
    program = submesh.material.program
    if program is None:
        return Route.CYCLES
    if options.to_vertices:
        return Route.VERTICES
    is_painted = submesh.earlier and submesh.earlier.painting
    if options.mesh_maps or is_painted:
        return Route.MAPS
    if submesh.instance.high or dependence(program) > Dependence.NOTHING:
        return Route.MAPS
    finding = findings.of(submesh)
    # Occlusion and a tilted normal have no factor, and anisotropy needs the tangents of UVs.
    return Route.MAPS if finding.maps or "anisotropy" in finding.features else Route.FACTORS
