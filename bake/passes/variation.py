"""Finds the channels that vary. On a GPU, the host would take longer to look than the bake did."""

from __future__ import annotations

from typing import Any

from ...edsl.calls.intrinsics import all, any
from ...edsl.calls.kernel import KernelSource
from ...edsl.calls.shader import Shader, var
from ...edsl.calls.threads import thread_position
from ...edsl.tracer.inputs import bind
from ...edsl.types.basic_types import BVec4, Int, UInt
from ...edsl.types.buffers import Atomic
from ..maps import MAPS
from .encode import MAP_PREFIX, map_annotation

SLOTS = [slot for slots in MAPS.values() for slot in slots]
THREADS_A_ROW = 256


@KernelSource
def find_variation(
    sh: Shader, bottom: Int, varies: Atomic[UInt], names: tuple[str, ...], bits: int
) -> None:
    """Sets a bit for each of SLOTS that differs from the first texel of the row `bottom`."""
    for name in names:
        image = bind(MAP_PREFIX + name, map_annotation(name, bits))
        sh.y = bottom + thread_position().x // THREADS_A_ROW
        sh.first, sh.differs = image[0, bottom], var(BVec4)
        with sh.for_(thread_position().x % THREADS_A_ROW, image.width, THREADS_A_ROW) as x:
            sh.differs |= image[x, sh.y] != sh.first
            with sh.if_(all(_by_slot(name, sh.differs).values())):
                sh.break_()
        sh.found = sum(UInt(flag) << place for place, flag in _by_slot(name, sh.differs).items())
        with sh.if_((sh.found & ~varies[0]) != 0):
            varies.or_(0, sh.found)


def _by_slot(name: str, differs: Any) -> dict[int, Any]:
    components = list(differs)
    return {
        SLOTS.index(slot): any(components[slot.first : slot.first + slot.width])
        for slot in MAPS[name]
    }
