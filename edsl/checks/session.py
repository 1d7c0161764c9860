"""One run of an entry point's Python, and the check that what its blocks remembered is harmless.

A block that adds to a dict may be filling a memo, or setting a flag, and nothing in the dict tells
which. So the shader is traced again as if the block had not run, or had run before. A memo then
gives the same program.
"""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from types import FrameType, ModuleType
from typing import TYPE_CHECKING, Any, TypeVar

from ..errors import RAISED, PythonControlFlow, PythonStateChanged, ShadeloomError, UnknownName
from ..tracer.location import Location
from . import parts, spellings
from .authors import is_users
from .bytecode import ADDING
from .snapshot import Root, Snapshot

if TYPE_CHECKING:
    from .watch import Watch

T = TypeVar("T")

_MOST_SINGLED_OUT = 4  # blocks whose additions are tried on their own

Visit = tuple[Location, int]  # a block, and how often it had been entered before


@dataclass
class Growth:
    """What one visit of a block added."""

    refusal: PythonStateChanged
    is_loop: bool
    added: Mapping[tuple[str, int], Sequence[Any]]  # by each container's label and place


class Session:
    """`kept` names the visits whose additions stay, if not all; `earlier` is added beforehand."""

    def __init__(
        self, kept: Sequence[Visit] | None = None, earlier: dict[Visit, Growth] | None = None
    ) -> None:
        self.kept, self.earlier = kept, earlier or {}
        self.outermost: FrameType | None = None
        self.growths: dict[Visit, Growth] = {}
        self.visits: Counter[Location] = Counter()
        self.loops: list[Watch] = []  # those that are open
        # By a block and the id of a container that it adds to: whether that may be read later.
        self.is_read: dict[tuple[Location, int], tuple[bool, Any]] = {}
        self._snapshots: dict[Hashable, Snapshot] = {}

    def snapshot(self, root: Root) -> Snapshot:
        """The last one of this thing, if it still holds: checking is far quicker than walking."""
        _, thing, attribute = root
        key = id(thing), attribute if type(thing) is ModuleType else attribute in ADDING
        found = self._snapshots.get(key)
        if found is None or found.changes():
            found = self._snapshots[key] = Snapshot([root])
        return found

    def frames(self, innermost: FrameType | None) -> Iterator[FrameType]:
        """From this one out to the entry point's."""
        while innermost is not None and innermost is not self.outermost:
            yield innermost
            innermost = innermost.f_back if self.outermost else None

    def run(self, trace: Callable[[], T], state: Snapshot) -> T:
        raised: list[ShadeloomError] = []
        self.outermost = sys._getframe()
        tokens = SESSION.set(self), RAISED.set(raised)
        try:
            with spellings.watched(state.codes):
                result = trace()
        except Exception as error:
            _blame_hidden(error, raised)
            raise
        finally:
            SESSION.reset(tokens[0])
            RAISED.reset(tokens[1])
            self.outermost = None
        _refuse_caught(raised)
        return result


SESSION: ContextVar[Session | None] = ContextVar("shadeloom_session", default=None)


def _refuse_caught(raised: list[ShadeloomError]) -> None:
    for error in raised:
        # A traceback begins at the frame that caught it. Asking for an attribute is no mistake.
        entry = error.__traceback__
        if entry and is_users(entry.tb_frame) and not isinstance(error, UnknownName):
            where = Location(entry.tb_frame.f_code.co_filename, entry.tb_lineno)
            raise PythonControlFlow(
                f"an except hides this mistake from you: {error.message}", error.location or where
            )


def _blame_hidden(error: Exception, raised: list[ShadeloomError]) -> None:
    """numpy answers a refusal with an error of its own, which has no mend."""
    entry = error.__traceback__
    while entry and entry.tb_next:
        entry = entry.tb_next
    if entry and raised and not isinstance(error, ShadeloomError):
        here = entry.tb_frame.f_code.co_filename, entry.tb_lineno
        if raised[-1].location == here and isinstance(raised[-1], PythonControlFlow):
            raise raised[-1] from None


def checked(trace: Callable[[], T], roots: Sequence[Root]) -> T:
    """What `trace` makes, once no block's additions are seen to change that."""
    before, first = Snapshot(roots), Session()
    result = first.run(trace, before)
    if not first.growths:
        return result
    growths, after = first.growths, Snapshot(roots)
    visits = list(growths)
    loops = {visit: growth for visit, growth in growths.items() if growth.is_loop}
    trials = [(Session(kept=[]), visits[0])]
    trials += [(Session(earlier=loops), next(iter(loops)))] if loops else []
    if len(visits) > 1:
        trials += [(Session(kept=[visit]), visit) for visit in visits[:_MOST_SINGLED_OUT]]
    try:
        for session, blamed in trials:
            before.restore()
            try:
                is_alike = repr(session.run(trace, before)) == repr(result)
            except Exception:  # noqa: BLE001 (whatever it is, the first run did not meet it)
                is_alike = False
            still_growing = [visit for visit in session.earlier if visit in session.growths]
            if still_growing or not is_alike:
                raise growths[still_growing[0] if still_growing else blamed].refusal
    finally:
        after.restore()
    return result


def add_earlier(growth: Growth, snapshots: Sequence[Snapshot]) -> None:
    """Begin a loop's body as its second round would."""
    for place, container in places_of(snapshots):
        if place in growth.added and isinstance(container, parts.CONTAINERS):
            parts.add(container, growth.added[place])


def places_of(snapshots: Sequence[Snapshot]) -> Iterator[tuple[tuple[str, int], Any]]:
    """Each container, under a key that its like has in another run."""
    counts: Counter[str] = Counter()
    every = {id(each): (label, each) for one in snapshots for label, each in one.containers}
    for probe in (each for one in snapshots for each in one.probes if each.is_binding):
        every.setdefault(id(probe.owner), (probe.label, probe.owner))
    for label, container in every.values():
        counts[label] += 1
        yield (label, counts[label]), container
