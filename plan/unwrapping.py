"""Islands that are made on another thread, while the planner waits for materials to compile."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager

from ..edsl.errors import Cancelled
from ..geometry.unwrap import Islands
from .chart import islands_for, own_fit
from .dependence import Dependence, dependence
from .options import PlanOptions
from .plan import Submesh

_TICK_SECONDS = 0.05

IslandsFor = Callable[[Sequence[Submesh]], dict[Submesh, Islands]]


@contextmanager
def unwrapping_ahead(
    submeshes: Sequence[Submesh], options: PlanOptions, tick: Callable[[], None]
) -> Iterator[IslandsFor]:
    """Begins on those that are likely to need islands, and gives a function that has any's."""
    likely, is_over = _likely(submeshes, options), threading.Event()

    def stop_when_over() -> None:
        if is_over.is_set():
            raise Cancelled("the islands are no longer wanted")

    def islands(wanted: Sequence[Submesh]) -> dict[Submesh, Islands]:
        found = _awaited(ahead, tick) if set(likely).intersection(wanted) else {}
        found |= islands_for([each for each in wanted if each not in found], tick)
        return {each: found[each] for each in wanted}

    with ThreadPoolExecutor(1) as pool:
        ahead = pool.submit(islands_for, likely, stop_when_over)
        try:
            yield islands
        finally:
            is_over.set()


def _likely(submeshes: Sequence[Submesh], options: PlanOptions) -> list[Submesh]:
    """Those that get maps whatever their probes find, and cannot keep their UVs."""
    mapped = [
        each
        for each in ([] if options.to_vertices else submeshes)
        if (program := each.material.program) and dependence(program) > Dependence.NOTHING
        if not (each.earlier or each.mesh.table or each.mesh.spare_uv is not None)
    ]
    share_maps = (options.atlas or options.is_auto) and len({each.users[0] for each in mapped}) > 1
    return [each for each in mapped if share_maps or own_fit([each]).problems]


def _awaited(
    ahead: Future[dict[Submesh, Islands]], tick: Callable[[], None]
) -> dict[Submesh, Islands]:
    while wait([ahead], _TICK_SECONDS).not_done:
        tick()
    return dict(ahead.result())
