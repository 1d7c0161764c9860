"""Many small bakes of one program as one: their squares are stacked into one set of maps."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .baker import bake, bake_strips
from .job import Part, Progress, Settings
from .maps import Maps
from .passes.report import PROBE_SIDE

_MOST_ROWS = 1024


def bake_squares(
    squares: Sequence[Sequence[Part]], side: int, settings: Settings, progress: Progress
) -> list[Maps]:
    """What `bake` would give for the parts of each, which must cover their square."""
    square = replace(settings, width=side, height=side, margin=0)
    most, found = min(_MOST_ROWS // side, PROBE_SIDE // 2), []
    for start in range(0, len(squares), most):
        some = squares[start : start + most]
        together = _stacked(some, square, progress) if len(some) > 1 else []
        # Channels that go above 1 share their scale, in which a dim one would be lost.
        if together and not together[0].scales:
            found += together
        else:
            found += [bake(parts, square, progress) for parts in some]
    return found


def _stacked(squares: Sequence[Sequence[Part]], square: Settings, progress: Progress) -> list[Maps]:
    count = len(squares)

    def in_row(part: Part, row: int) -> Part:
        uv = np.add(part.mesh.bake_uv, (0, row)) / (1, count)
        return replace(part, mesh=replace(part.mesh, bake_uv=uv.astype(np.float32)))

    parts = [in_row(part, row) for row, own in enumerate(squares) for part in own]
    return bake_strips(parts, replace(square, height=count * square.height), progress, count)
