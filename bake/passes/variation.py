"""Finds the channels that vary. On a GPU, the host would take longer to look than the bake did."""

from __future__ import annotations

from typing import Any

from ...edsl.basic_types import BVec4, Int, IVec2, UInt
from ...edsl.buffers import Atomic
from ...edsl.inputs import bind
from ...edsl.intrinsics import all, any, min
from ...edsl.kernel import KernelSource
from ...edsl.shader import Shader, var
from ...edsl.threads import thread_position
from ..maps import MAPS
from .encode import MAP_PREFIX, map_annotation

SLOTS = [slot for slots in MAPS.values() for slot in slots]
ROWS = 64  # that one thread looks at


def threads_for_rows(width: int, count: int) -> int:
    return width * -(-count // ROWS)


@KernelSource
def find_variation(
    sh: Shader, rows: IVec2, varies: Atomic[UInt], names: tuple[str, ...], bits: int
) -> None:
    """Sets a bit for each of SLOTS that, in a range of rows, differs from their first texel."""
    for name in names:
        image = bind(MAP_PREFIX + name, map_annotation(name, bits))
        sh.strip = Int(UInt(thread_position().x) // UInt(image.width))
        sh.x, sh.bottom = thread_position().x - sh.strip * image.width, rows.x + sh.strip * ROWS
        sh.first, sh.differs = image[0, rows.x], var(BVec4)
        with sh.for_(sh.bottom, min(sh.bottom + ROWS, rows.y)) as y:
            sh.differs |= image[sh.x, y] != sh.first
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
