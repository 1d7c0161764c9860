"""Where a Python function can go from an instruction, and what it may then read."""

from __future__ import annotations

import bisect
import dis
import weakref
from collections.abc import Iterator
from functools import cached_property
from types import CodeType, FrameType
from typing import Any, NamedTuple

from .bytecode import LOADS, STORES, Mention, imports, instructions, mentions_at, per_code

_ENDS = frozenset(["RETURN_VALUE", "RETURN_CONST", "RAISE_VARARGS", "RERAISE"])
_GOES_TO = "JUMP_FORWARD", "JUMP_BACKWARD"
_ENDS_A_STATEMENT = STORES | {"STORE_ATTR", "STORE_SUBSCR", "POP_TOP", "RESUME"}
_BEGINS_EXCEPT = "CHECK_EXC_MATCH", "POP_TOP"
_COMPREHENSIONS = "<listcomp>", "<setcomp>", "<dictcomp>"
_NEGATIONS = "UNARY_NEGATIVE", "UNARY_INVERT"
_MINUS = 10  # as BINARY_OP numbers it
_BARE_JUMP_WIDTHS = len("return"), len("return None"), len("continue")


class Span(NamedTuple):
    """What a stretch of a function can touch."""

    mentions: tuple[Mention, ...]
    stored: tuple[str, ...]
    stored_globals: tuple[str, ...]
    imported: tuple[str, ...]
    yields: bool


class Flow:
    """One function's instructions, by index."""

    def __init__(self, code: CodeType) -> None:
        self._code: Any = weakref.ref(code)  # or it would be kept for ever
        self.listed = instructions(code)
        self._offsets = [each.offset for each in self.listed]
        self._handlers: list[int | None] = [None] * len(self.listed)
        for entry in vars(dis.Bytecode(code))["exception_entries"]:
            first, end, handler = map(self._starting, (entry.start, entry.end, entry.target))
            self._handlers[first:end] = [handler] * (end - first)
        self._spans: dict[int | None, Span] = {}
        self._reads: dict[tuple[str, int, bool], int | None] = {}
        self._jumps: dict[tuple[int, int, bool], bool] = {}
        self._lines: dict[int, frozenset[int]] = {}

    def _starting(self, offset: int) -> int:
        return bisect.bisect_left(self._offsets, offset)

    def at(self, frame: FrameType) -> int:
        """The instruction that a frame is running."""
        return bisect.bisect_right(self._offsets, frame.f_lasti) - 1

    @cached_property
    def _positions(self) -> list[Any]:
        every = list(self._code().co_positions())
        return [every[offset // 2] for offset in self._offsets]

    def line(self, index: int) -> int:
        return int(self._positions[index][0] or self._code().co_firstlineno)

    def handlers(self, index: int) -> Iterator[int]:
        """Where an exception goes, from the innermost `try` or `with` outwards."""
        seen = set()
        while (handler := self._handlers[index]) is not None and handler not in seen:
            seen.add(index := handler)
            yield handler

    def _is_of_with(self, handler: int) -> bool:
        return self.listed[handler + 1].name == "WITH_EXCEPT_START"

    def _successors(self, index: int) -> Iterator[int]:
        each = self.listed[index]
        if each.is_jump:
            yield self._starting(each.operand)
        if each.name not in _ENDS and each.name not in _GOES_TO:
            yield index + 1

    def _handler_of_try(self, index: int) -> Iterator[int]:
        """A `with` is taken to pass its exception on."""
        return (each for each in self.handlers(index) if not self._is_of_with(each))

    def finally_blocks(self, index: int) -> set[int]:
        """Those that this instruction lies under. An `except` begins by testing or dropping."""
        found = set()
        for handler in self._handler_of_try(index):
            names = (each.name for each in self.listed[handler + 1 :])
            first = next(n for n in names if not n.startswith(("LOAD_", "BUILD_", "NOP")))
            if self.listed[handler].name == "PUSH_EXC_INFO" and first not in _BEGINS_EXCEPT:
                found.add(handler)
        return found

    @cached_property
    def _bodies(self) -> dict[int, list[int]]:
        """The instructions inside each `with`, by its handler."""
        bodies: dict[int, list[int]] = {}
        for index in range(len(self.listed)):
            for handler in filter(self._is_of_with, self.handlers(index)):
                bodies.setdefault(handler, []).append(index)
        return bodies

    def span(self, entry: int | None) -> Span:
        """The block of the `with` that is entered here, or else the whole function."""
        if entry not in self._spans:
            inside: Any = range(len(self.listed))
            if entry is not None and self.listed[entry].name == "BEFORE_WITH":
                inside = self._bodies.get(next(self.handlers(entry + 1), -1), ())
            mentions = (each for index in inside for each in mentions_at(self.listed, index))
            stores = [each for index in inside if (each := self.listed[index]).name in STORES]
            names = [each.operand for each in stores if not each.name.endswith("GLOBAL")]
            self._spans[entry] = Span(
                tuple(dict.fromkeys(mentions)),
                # An inner function can rebind what it closes over.
                tuple(dict.fromkeys([*names, *self._code().co_cellvars])),
                tuple({each.operand for each in stores if each.name.endswith("GLOBAL")}),
                imports(self._code()),
                any(self.listed[index].name == "YIELD_VALUE" for index in inside),
            )
        return self._spans[entry]

    @cached_property
    def _in_comprehensions(self) -> set[int]:
        """Uses of a comprehension's own variables, which since 3.12 are the function's too."""
        found = set()
        for index, each in enumerate(self.listed):
            if each.name == "LOAD_FAST_AND_CLEAR":
                first, last = self._extent(index)
                for other in range(index, len(self.listed)):
                    if self.listed[other].operand is each.operand:
                        begin, end = self._extent(other)
                        found |= {other} if first <= begin and end <= last else set()
        return found

    def _extent(self, index: int) -> tuple[tuple[int, int], tuple[int, int]]:
        line, last_line, column, last_column = (each or 0 for each in self._positions[index])
        return (line, column), (last_line, last_column)

    def next_read(self, name: str, start: int, *, counts_adding: bool = True) -> int | None:
        """An instruction after `start` that may read the variable before it is bound again."""
        key = name, start, counts_adding
        if key not in self._reads:
            self._reads[key] = self._search(*key)
        return self._reads[key]

    def _search(self, name: str, start: int, counts_adding: bool) -> int | None:
        waiting, seen = list(self._successors(start)), set()
        while waiting:
            if (index := waiting.pop()) in seen:
                continue
            seen.add(index)
            each = self.listed[index]
            is_it = type(each.operand) is str and each.operand == name
            if is_it and index not in self._in_comprehensions:
                if each.name in STORES:
                    continue
                mentions = mentions_at(self.listed, index)
                if mentions and (counts_adding or not mentions[0].only_adds):
                    return index
            waiting += [*self._handler_of_try(index), *self._successors(index)]
        return None

    def iterated_before(self, index: int) -> set[str]:
        """Names in the heads of earlier `for` loops, which may still be going through them."""
        earlier = list(enumerate(self.listed[:index]))
        lines = {self.line(at) for at, each in earlier if each.name == "GET_ITER"}
        return {e.operand for at, e in earlier if e.name in LOADS and self.line(at) in lines}

    def gathers(self, index: int) -> bool:
        """Whether what draws from a generator here counts or keeps its items, unlike a `for`."""
        if self.listed[index].name != "FOR_ITER":
            return True
        if self._code().co_name in _COMPREHENSIONS or index + 1 in self._in_comprehensions:
            return True
        head = (e for at, e in enumerate(self.listed[:index]) if self.line(at) == self.line(index))
        return any(each.name in LOADS and each.operand in ("enumerate", "zip") for each in head)

    def repeats(self, index: int, barred: int | None) -> bool:
        """Whether a Python loop comes back to this instruction without passing the barred one."""
        waiting, seen = list(self._successors(index)), {barred}
        while waiting:
            if (other := waiting.pop()) == index:
                return True
            if other not in seen:
                seen.add(other)
                waiting += self._successors(other)
        return False

    def _landing(self, index: int) -> int:
        seen = set()
        while self.listed[index].name in ("NOP", *_GOES_TO) and index not in seen:
            seen.add(index)
            index = next(self._successors(index))
        return index

    def _ending(self, index: int) -> list[Any] | None:
        """The few instructions with which the function ends from here. Python copies those."""
        steps: list[tuple[str, int]] = []
        while len(steps) < 5:
            each = self.listed[index := self._landing(index)]
            if each.is_jump or each.name == "CALL":
                break
            steps.append((each.name, each.argument * (each.name != "POP_TOP")))
            if each.name in _ENDS:
                return steps
            index += 1
        return None

    def is_jump(self, entry: int, leaving: int, is_loop: bool) -> bool:
        """Whether `return`, `break` or `continue` is leaving the `with` entered there."""
        key = entry, leaving, is_loop
        if key not in self._jumps:
            self._jumps[key] = self._is_jump(*key)
        return self._jumps[key]

    def _is_jump(self, entry: int, leaving: int, is_loop: bool) -> bool:
        before = [each[:2] for each in self.listed[max(leaving - 3, 0) : leaving]]
        handler = next(filter(self._is_of_with, self.handlers(entry + 1)), None)
        if handler is None or before != [("LOAD_CONST", None)] * 3:
            return False
        # The path after a swallowed exception shows where the block's usual end leads.
        test = next(at for at in range(handler, handler + 4) if self.listed[at].is_jump)
        usual = self._landing(self._starting(self.listed[test].operand) + 4)
        taken = self._landing(leaving + 2)
        if taken != usual and (self._ending(taken) or [None]) != self._ending(usual):
            return True
        # A jump to that same place compiles to a NOP, which only its width in the source tells.
        (_, column), (_, last_column) = self._extent(leaving - 4)
        is_bare_jump = last_column - column in _BARE_JUMP_WIDTHS
        return is_loop and is_bare_jump and self.listed[leaving - 4].name == "NOP"

    def is_last_call(self, index: int, with_result: bool) -> bool:
        """Whether the function ends with this call, and gives its result if that matters."""
        names = [name for name, _ in self._ending(index + 1) or ()]
        return names == ["RETURN_VALUE"] or (bool(names) and not with_result)

    def has_negated_index(self, index: int) -> bool:
        """Whether this subscript is written as `[-i]`, `[~i]`, `[-1 - i]` or `[-i - 1]`."""
        if self.listed[index].name not in ("BINARY_SUBSCR", "STORE_SUBSCR"):
            return False
        last = index - (3 if self.listed[index - 1].name == "COPY" else 1)  # as in a[-i] += 1
        left, right, operation = self.listed[last - 2 : last + 1]
        if operation.name != "BINARY_OP":
            return operation.name in _NEGATIONS
        is_negative = left.name == "LOAD_CONST" and type(left.operand) is int and left.operand < 0
        is_plain = right.name in LOADS or right.name == "LOAD_CONST"
        return (
            operation.argument == _MINUS and is_plain and (is_negative or left.name in _NEGATIONS)
        )

    def lowered_index(self, index: int) -> tuple[str, int] | None:
        """The name and the number, if this stores to a subscript that is written as `[i - 1]`."""
        left, right, operation, store = self.listed[index - 3 : index + 1]
        is_difference = operation.name == "BINARY_OP" and operation.argument == _MINUS
        if store.name == "STORE_SUBSCR" and is_difference and left.name in LOADS:
            return (left.operand, right.operand) if type(right.operand) is int else None
        return None

    def statement_lines(self, index: int) -> frozenset[int]:
        """The lines of the statement that this instruction belongs to, as far as it has run."""
        if index not in self._lines:
            (first, _), (last, _) = self._extent(index)
            lines, other = set(range(first, last + 1)), index - 1
            while other > 0 and self.listed[other].name not in _ENDS_A_STATEMENT:
                lines.add(self.line(other))
                other -= 1
            self._lines[index] = frozenset(lines)
        return self._lines[index]


flow_of = per_code(Flow)
