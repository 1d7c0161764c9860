"""Computing masks at the points of one sheet."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...edsl.calls.kernel import KernelSource
from ...edsl.errors import ShadeloomError
from ...edsl.masks import BEVEL, CURVATURE, THICKNESS
from ...edsl.types.basic_types import Float, Int, UInt
from ...runtime import loops
from ...runtime.device import DeviceArray
from ..job import Part
from ..passes.keys import BLOCK
from ..passes.mask_lookup import width_of
from ..passes.mask_neighbours import PERIOD, RADIUS, fit, gather, link, link_bit, phase_offsets
from ..passes.mask_patches import integrate
from ..passes.mask_rays import PHASE_BITS, cast_rays
from ..passes.sample_points import Point, locate
from ..raster.sheets import Sheet
from ..shading.recording import launch
from .geometry import Geometry
from .questions import Question

# With this share of the radius, our weights come nearest to those of Cycles' Bevel node.
_BEVEL_SHARE = 0.69
_FEWEST_RAYS = 8
_SAMPLES_A_RAY = 4  # a texel gets the rest from its neighbours
_RAYS_A_THREAD = 16  # some drivers end a thread's loops early, after a fixed number of rounds

# For each chunk of a part: its arguments, with the sheet's "bake:sample points".
Chunks = Callable[[], Iterable[Mapping[str, Any]]]


class SheetPoints:
    """Nothing is computed until it is needed. With `are_texels`, points lend each other rays."""

    def __init__(
        self,
        geometry: Geometry,
        part: Part,
        sheet: Sheet,
        chunks: Chunks,
        tell: Callable[[], None],
        are_texels: bool,
    ) -> None:
        self.geometry, self.part, self.sheet = geometry, part, sheet
        self.device, self._chunks, self._tell = geometry.device, chunks, tell
        self._are_texels = are_texels

    @cached_property
    def _shared(self) -> dict[str, Any]:
        device, sheet = self.device, self.sheet
        points = device.array(Point._layout, sheet.threads)
        for arguments in self._chunks():
            launch(device, locate, sheet.threads, {**arguments, "points": points})
        first_slot = sheet.places.min(axis=0) - 1
        slots = np.full((sheet.places.max(axis=0) - first_slot + 2)[::-1], -1, np.int32)
        if self._are_texels:
            slots[tuple((sheet.places - first_slot).T[::-1])] = np.arange(len(sheet.places))
        shared = {
            "points": points,
            "blocks": sheet.blocks,
            "slots": device.upload(Int._layout, slots, 2),
            "first_slot": first_slot,
            "links": device.array(UInt._layout, sheet.threads),
        }
        launch(device, link, sheet.threads, shared)
        return shared

    def _run(self, kernel: KernelSource, threads: int, **arguments: Any) -> None:
        self._tell()
        launch(self.device, kernel, threads, self._shared | arguments)

    def values(self, question: Question) -> DeviceArray:
        """A Float for each thread of each of the question's layers."""
        try:
            return self._values(question)
        except loops.Tripped:
            raise ShadeloomError(
                f"{self.device.info.name} cut a loop of the {question.mask.name} short: too many "
                f"triangles lie within {question.distance:g}. Use a shorter distance, or a real GPU"
            ) from None

    def _values(self, question: Question) -> DeviceArray:
        mask, threads = question.mask, self.sheet.threads
        values = self.device.array(Float._layout, width_of(mask) * threads)
        if mask.name in (CURVATURE, BEVEL):
            bevel = mask.name == BEVEL
            radius = question.distance * (_BEVEL_SHARE if bevel else 1)
            patches = vars(self.geometry.patches(self.part, radius))
            self._run(integrate, threads, radius=radius, values=values, bevel=bevel, **patches)
        else:
            self._run(gather, threads, sums=self._rays(question), values=values)
        return values

    def _rays(self, question: Question) -> DeviceArray:
        mask, jobs = question.mask, self._jobs
        rays = max(-(-question.samples // _SAMPLES_A_RAY), _FEWEST_RAYS)
        sums = self.device.array(UInt._layout, 2 * self.sheet.threads)
        tree = self.geometry.tree_around(self.part, not mask.only_local)
        for first in range(0, rays, _RAYS_A_THREAD):
            self._run(
                cast_rays,
                jobs.shape[0],
                jobs=jobs,
                tree=tree,
                distance=question.distance,
                inside=mask.inside,
                first_ray=first,
                last_ray=min(first + _RAYS_A_THREAD, rays),
                rays=rays,
                sums=sums,
                thickness=mask.name == THICKNESS,
            )
        return sums

    @cached_property
    def _jobs(self) -> DeviceArray:
        """Each point's own phase, and those that it cannot borrow. Parallel rays lie together."""
        links: NDArray[np.uint32] = self._shared["links"].read()
        present = np.flatnonzero(links).astype(np.int32)
        links, corners = links[present], self.sheet.places[present // BLOCK**2] * BLOCK
        x, y = corners[:, 0] + present % BLOCK, corners[:, 1] + present // BLOCK % BLOCK
        listed = []
        for turn in range(PERIOD**2):
            lacks = np.ones(len(links), bool)
            for dx, dy in phase_offsets(turn) if turn else ():
                pair = 1 << link_bit(dx, dy) | 1 << link_bit(-dx, -dy)
                lacks &= links & pair != pair
            some = np.flatnonzero(lacks)
            phases = (y[some] + turn // PERIOD) % PERIOD * PERIOD + (x[some] + turn) % PERIOD
            sums = present[some] + (self.sheet.threads if turn else 0)
            listed.append(sums << PHASE_BITS | phases)
        jobs = np.concatenate(listed)
        order = np.argsort((jobs & 2**PHASE_BITS - 1).astype(np.uint8), kind="stable")
        return self.device.upload(Int._layout, jobs[order])

    def fit(
        self, question: Question, values: DeviceArray, layers: DeviceArray, first_layer: int
    ) -> None:
        """Write values with their slopes into the layers that the shading pass reads."""
        # Rays make a mask rise in small steps, which a wider span evens out.
        span = 1 if question.mask.name in (CURVATURE, BEVEL) else RADIUS
        arrays = {"values": values, "layers": layers}
        self._run(fit, self.sheet.threads, first_layer=first_layer, span=span, **arrays)
