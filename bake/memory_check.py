"""Whether many sets of maps fit. A bake checks its own need, but only when its turn has come."""

from __future__ import annotations

from collections.abc import Sequence

from ..edsl.errors import ShadeloomError
from ..runtime.free_memory import require_memory
from .job import Settings
from .maps import CORE_MAPS

MAX_TEXELS = 1 << 30  # over all sets, whose three plain maps then take 12 GB


def check_memory(sets: Sequence[Settings]) -> None:
    """Refuses before any of them is baked."""
    if sum(each.width * each.height for each in sets) > MAX_TEXELS:
        raise ShadeloomError(
            f"it needs {len(sets)} sets of maps, too many at this size: "
            "use one atlas or smaller maps"
        )
    if len(sets) > 1:
        least = sum(each.width * each.height * each.bits // 2 for each in sets) * len(CORE_MAPS)
        require_memory(least, f"{len(sets)} sets of maps")
