"""Python runs a traced block exactly once, so nothing that it changes there may be read again."""

from __future__ import annotations

import inspect
import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from types import CellType, CodeType, FrameType, MappingProxyType
from typing import Any, NamedTuple

from ..errors import PythonControlFlow, PythonStateChanged
from ..tracer.location import Location, caller
from ..types.value import Value
from . import parts
from .authors import AUTHORS, USER
from .bytecode import attributes_read, outer_mentions, per_code
from .flow import flow_of
from .parts import MISSING, Change, same
from .session import SESSION, Growth, Session, add_earlier, places_of
from .snapshot import INERT, Root, Snapshot, is_inert

_SEES_ALL_NAMES = frozenset(["locals", "eval", "NameError", "UnboundLocalError"])
_ENTERING = "__enter__", "enter_context"


class Wording(NamedTuple):
    """How a kind of block is spoken of. `{}` in a mend is the name of what changed."""

    block: str
    mend: str
    jump: str


@per_code
def _sees_all_names(code: CodeType) -> bool:
    return any(each.name in _SEES_ALL_NAMES for each in outer_mentions(code))


def _is_dead(thing: Any) -> bool:
    """Whether using it is an error already."""
    return isinstance(thing, Value) and thing._literal is None and not thing._scope.open


class _Frame:
    """One of the user's frames, as the block begins."""

    __slots__ = ("before", "entry", "flow", "frame", "globals", "span")

    def __init__(self, frame: FrameType, roots: list[Root]) -> None:
        """Adds to `roots` all that the block can reach from here."""
        self.frame, self.flow = frame, flow_of(frame.f_code)
        self.entry = self.flow.at(frame)
        self.span = span = self.flow.span(self.entry)
        own, outer = frame.f_locals, frame.f_globals
        self.before = [own.get(name, MISSING) for name in span.stored] if span.stored else []
        self.globals: list[parts.Probe] = []
        for name in span.stored_globals:
            self.globals.append(parts.global_binding(outer, name))
        for name, is_global, attribute in span.mentions:
            thing = (outer if is_global and name not in own else own).get(name)
            if type(thing) not in INERT and not is_inert(thing):
                roots.append((name, thing, attribute))
            elif name == "globals":
                roots.append(("globals()", outer, ""))
        if span.imported:
            roots += [(name, sys.modules.get(name), "") for name in span.imported]

    @property
    def location(self) -> Location:
        return Location(self.frame.f_code.co_filename, self.flow.line(self.entry))

    def rebound(self) -> Iterator[tuple[str, Any, Any]]:
        now = self.frame.f_locals
        for name, old in zip(self.span.stored, self.before, strict=True):
            if (new := now.get(name, MISSING)) is not old:
                yield name, old, new


class Watch:
    """Made as a block is entered, with the frame that enters it."""

    def __init__(
        self,
        opener: FrameType,
        wording: Wording,
        *,
        is_loop: bool,
        opened_at: int = 0,
        condition: Any = None,
    ) -> None:
        self._wording, self._is_loop, self._opened_at = wording, is_loop, opened_at
        self._session = session = SESSION.get() or Session()
        self._always_read: list[Root] = [("the condition", condition, "")] if condition else []
        self._snapshots: list[Snapshot] = []
        self.frames: list[_Frame] = []
        roots: list[Root] = []
        frame = opener
        while True:
            code = frame.f_code
            if AUTHORS[code.co_filename] is USER:
                self.frames.append(_Frame(frame, roots))
            # A generator or a context manager opens its block for a frame further out.
            is_for_caller = code.co_flags & inspect.CO_GENERATOR or code.co_name in _ENTERING
            if not is_for_caller or frame.f_back is None:
                break
            frame = frame.f_back
        self.owner = frame
        if self.frames and (roots or condition):
            self.location = self.frames[-1].location
            self._take_snapshots(roots + self._always_read)
        if self.frames and is_loop:
            session.loops.append(self)

    def _take_snapshots(self, roots: Sequence[Root]) -> None:
        session = self._session
        self._visit = self.location, session.visits[self.location]
        session.visits[self.location] += 1
        self._snapshots = [session.snapshot(root) for root in roots]
        if growth := session.earlier.get(self._visit):
            add_earlier(growth, self._snapshots)
            self._snapshots = [session.snapshot(root) for root in roots]

    def abandon(self) -> None:
        if self in self._session.loops:
            self._session.loops.remove(self)

    def finish(self) -> None:
        """Call as the block is left, once its values are out of scope."""
        if not self.frames:
            return
        try:
            for each in self.frames:
                if each.flow.is_jump(each.entry, each.flow.at(each.frame), self._is_loop):
                    raise PythonControlFlow(
                        f"Python's return, break and continue cannot leave this "
                        f"{self._wording.block}: {self._wording.jump}",
                        each.location,
                    )
                if each.before or each.globals:
                    self._check_names(each)
            if len(self.frames) > 1:
                self._check_yield()
            if self._snapshots:
                self._note_growth(self._check_objects())
        finally:
            if self._is_loop:
                self.abandon()

    def _check_yield(self) -> None:
        """What a generator yields inside a block is yielded once, and always."""
        inner, outer = self.frames[0], self.frames[-1]
        is_one_step = inner.span.yields and outer.entry == outer.flow.at(outer.frame)
        if is_one_step and outer.flow.gathers(outer.entry):
            raise PythonControlFlow(
                f"Python cannot collect or count what is yielded in a {self._wording.block}: "
                "go through it with a plain `for`",
                outer.location,
            )

    def note_jump(self) -> None:
        """A round of this loop can end here too, with the names as they are now."""
        for each in self.frames:
            now = each.frame.f_locals
            for index, name in enumerate(each.span.stored):
                if each.before[index] is MISSING:
                    each.before[index] = now.get(name, MISSING)
            self._check_names(each, at_jump=True)
        self._check_objects(at_jump=True)

    def _refusal(self, name: str, where: Location, read_at: int = 0) -> PythonStateChanged:
        block, mend, _ = self._wording
        read = f", and line {read_at} reads it" if read_at else ""
        mend = mend.format(name if name.isidentifier() else "name")
        message = f"{name} changes in this {block}, which Python runs exactly once{read}: {mend}"
        return PythonStateChanged(message, where)

    def _is_harmless(self, old: Any, new: Any, at_jump: bool) -> bool:
        """Whether it is no change, or one that a later use would be refused for anyway."""
        if same(old, new):
            return True
        if type(old) is type(new) and isinstance(old, tuple) and len(old) == len(new):
            return all(self._is_harmless(*pair, at_jump) for pair in zip(old, new, strict=True))
        if not (_is_dead(new) or (at_jump and self._is_made_inside(new))):
            return False
        if not isinstance(old, Value) or type(old) is not type(new) or old._literal is not None:
            return _is_dead(old)
        was_used = getattr(old, "_used_at", -1) > self._opened_at
        return _is_dead(old) or self._is_made_inside(old) or not (self._is_loop and was_used)

    def _is_made_inside(self, thing: Any) -> bool:
        return isinstance(thing, Value) and thing._literal is None and thing._born > self._opened_at

    def _starts(self, each: _Frame, at_jump: bool = False) -> list[int]:
        """Where its function goes on from: here, and the next round of each open loop."""
        loops = (other for loop in self._session.loops for other in loop.frames)
        entries = [other.entry for other in loops if other.frame is each.frame]
        return [*entries, *([] if at_jump else [each.flow.at(each.frame)])]

    def _check_names(self, each: _Frame, *, at_jump: bool = False) -> None:
        code = each.frame.f_code
        for name, old, new in each.rebound():
            if _sees_all_names(code) and not _is_dead(new):
                raise self._refusal(name, each.location)
            # Where a name had no value before, Python has either this one or none.
            if old is MISSING or self._is_harmless(old, new, at_jump):
                continue
            for start in self._starts(each, at_jump):
                if (read := each.flow.next_read(name, start)) is not None:
                    raise self._refusal(name, each.location, each.flow.line(read))
            is_cell = name in code.co_cellvars
            if name in code.co_freevars or (is_cell and self._is_closed_over(name, new)):
                raise self._refusal(name, each.location)
        for probe in each.globals:
            old = probe.state
            if old is not MISSING and not self._is_harmless(old, probe.read(), at_jump):
                raise self._refusal(probe.label, each.location)

    def _is_closed_over(self, name: str, thing: Any) -> bool:
        return any(
            probe.label == name and isinstance(probe.owner, CellType) and probe.state is thing
            for probe in self._still_read().probes
        )

    def _still_read(self) -> Snapshot:
        """All that the shader's Python may yet read."""
        roots: list[Root] = []
        own = {each.frame: each for each in self.frames}
        frames = self._session.frames(self.frames[0].frame if own else sys._getframe())
        users = [frame for frame in frames if AUTHORS[frame.f_code.co_filename] is USER]
        for frame in users:
            roots += self._live_roots(frame, own.get(frame))
        for watch in (self, *self._session.loops):
            roots += watch._always_read
        read = Snapshot(roots, reads_only=True)
        read.codes += [frame.f_code for frame in users]
        return read

    def _live_roots(self, frame: FrameType, each: _Frame | None) -> Iterator[Root]:
        names: Mapping[str, Any] = dict(frame.f_locals)
        for mention in outer_mentions(frame.f_code):
            if not mention.only_adds:
                source = frame.f_globals if mention.is_global else names
                yield mention.name, source.get(mention.name), mention.attribute
                yield "", frame.f_globals if mention.name == "globals" else None, ""
        iterated = each.flow.iterated_before(each.entry) if each else set()
        for name, thing in names.items():
            if name in frame.f_code.co_freevars or is_inert(thing):
                continue
            if (
                each is None
                or name in iterated
                or any(
                    each.flow.next_read(name, start, counts_adding=False) is not None
                    for start in self._starts(each)
                )
            ):
                yield name, thing, ""

    def _check_objects(self, *, at_jump: bool = False) -> list[Change]:
        """Gives the changes that only add something, which a further trace must judge."""
        changes = [change for snapshot in self._snapshots for change in snapshot.changes()]
        own_cells = {name for each in self.frames for name in each.frame.f_code.co_cellvars}
        grown: dict[tuple[int, str], Change] = {}
        read: Snapshot | None = None
        for change in changes:
            pairs = [p for p in change.replaced if not self._is_harmless(*p, at_jump)]
            if change.is_binding:
                is_own = change.label in own_cells and isinstance(change.owner, CellType)
                if pairs and pairs[0][0] is not MISSING and not is_own:
                    raise self._refusal(change.label, self.location)
                if change.added:
                    grown[id(change.owner), change.label] = change
            elif pairs:
                read = read or self._still_read()
                if _may_be_read(change, read):
                    raise self._refusal(change.label, self.location)
            elif change.added and self._is_addition_read(change):
                grown[id(change.owner), ""] = change
        return list(grown.values())

    def _is_addition_read(self, change: Change) -> bool:
        """Asked once for each block, which a Python loop may enter thousands of times."""
        known, key = self._session.is_read, (self.location, id(change.owner))
        if key not in known:
            known[key] = _may_be_read(change, self._still_read()), change.owner
        return known[key][0]

    def _note_growth(self, changes: Sequence[Change]) -> None:
        if not changes:
            return
        session, by_owner = self._session, defaultdict[int, list[Any]](list)
        for change in changes:
            by_owner[id(change.owner)] += change.added
        places = places_of(self._snapshots)
        added = {place: by_owner[id(each)] for place, each in places if id(each) in by_owner}
        refusal = self._refusal(changes[0].label, self.location)
        session.growths[self._visit] = Growth(refusal, self._is_loop, added)
        if session.kept is not None and self._visit not in session.kept:
            for change in changes:
                change.undo_additions()


class EarlyReturn(Watch):
    """What follows `sh.return_` in a function is a branch too, which ends with the function."""

    def __init__(self, roots: list[Root]) -> None:
        self._is_loop, self._opened_at, self._always_read = False, 0, roots
        self._session, self.frames = SESSION.get() or Session(), []
        self.location = caller() or Location("", 0)
        self._take_snapshots(roots)

    def finish(self) -> None:
        self._note_growth(self._check_objects())

    def _refusal(self, name: str, where: Location, read_at: int = 0) -> PythonStateChanged:
        return PythonStateChanged(
            f"{name} changes after this return_, which Python runs on from: "
            "change it before, or make it an InOut parameter",
            where,
        )


def _may_be_read(change: Change, read: Snapshot) -> bool:
    if isinstance(change.owner, MappingProxyType):  # a class's, which is a new view at each look
        return True
    if id(change.owner) not in read.attribute_dicts or not change.keys or change.added:
        return id(change.owner) in read.seen
    names = map(attributes_read, read.codes)
    return any(each is None or not each.isdisjoint(change.keys) for each in names)
