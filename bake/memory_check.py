"""Whether many sets of maps fit. A bake checks its own need, but only when its turn has come."""

from __future__ import annotations

from collections.abc import Sequence

from ..edsl.errors import ShadeloomError
from ..runtime.free_memory import require_memory
from .job import Settings
from .maps import CORE_MAPS

MAX_TEXELS = 1 << 30  # over all sets, whose three plain maps then take 12 GB
_FILE_SHARE = 0.4  # of its texels' bytes, that the file of a grainy map takes


def check_memory(sets: Sequence[Settings], *, encoded: bool = True) -> None:
    """Refuses before any of them is baked. With `encoded`, their image files are held too."""
    if sum(each.width * each.height for each in sets) > MAX_TEXELS:
        raise ShadeloomError(
            f"it needs {len(sets)} sets of maps, too many at this size: "
            "use one atlas or smaller maps"
        )
    sizes = [each.width * each.height * each.bits // 2 * len(CORE_MAPS) for each in sets]
    # The files of one set are there twice, while their pieces are joined.
    files = (sum(sizes) + max(sizes, default=0)) * _FILE_SHARE if encoded else 0
    what = (
        f"maps of {sets[0].width}x{sets[0].height}"
        if len(sets) == 1
        else f"{len(sets)} sets of maps"
    )
    require_memory(sum(sizes) + int(files), what)
