"""Python's instructions, in one form for every version. No source file is needed.

`dis` would take as long as the trace itself, so the bytes are read here.
"""

from __future__ import annotations

import dis
import functools
import sys
import weakref
from collections.abc import Callable, Iterator
from types import CodeType
from typing import Any, NamedTuple, TypeVar

T = TypeVar("T")

_PREFIXES = "EXTENDED_ARG", "PRECALL"
_JUMPS = frozenset(dis.hasjrel)
_LOCAL = frozenset(dis.haslocal + dis.hasfree)
_NAMED = frozenset(dis.hasname)
_CONSTANT = frozenset(dis.hasconst)
_FLAGGED = {"LOAD_GLOBAL": 1, "LOAD_ATTR": int(sys.version_info >= (3, 12)), "LOAD_SUPER_ATTR": 2}
_PAIRS = {
    "LOAD_FAST_LOAD_FAST": ("LOAD_FAST", "LOAD_FAST"),
    "STORE_FAST_LOAD_FAST": ("STORE_FAST", "LOAD_FAST"),
    "STORE_FAST_STORE_FAST": ("STORE_FAST", "STORE_FAST"),
}
_SYNONYMS = {
    "LOAD_FAST_CHECK": "LOAD_FAST",
    "LOAD_CLOSURE": "LOAD_FAST",
    "LOAD_CLASSDEREF": "LOAD_DEREF",
    "LOAD_FROM_DICT_OR_DEREF": "LOAD_DEREF",
    "LOAD_METHOD": "LOAD_ATTR",
    "JUMP_BACKWARD_NO_INTERRUPT": "JUMP_BACKWARD",
}
_NAMES = [_SYNONYMS.get(name, name) for name in dis.opname]

LOADS = frozenset(["LOAD_FAST", "LOAD_DEREF", "LOAD_GLOBAL", "LOAD_NAME"])
STORES = frozenset(
    f"{verb}_{place}"
    for verb in ("STORE", "DELETE")
    for place in ("FAST", "DEREF", "GLOBAL", "NAME")
)
ADDING = frozenset(["append", "extend", "add"])
_REFLECTIVE = frozenset(
    "getattr hasattr vars dir __dict__ asdict astuple attrgetter format".split()
)


class Instruction(NamedTuple):
    name: str
    operand: Any  # a name, a constant, or the offset that it jumps to
    offset: int  # of its first byte, with any prefix
    opcode: int
    argument: int

    @property
    def is_jump(self) -> bool:
        return self.opcode in _JUMPS


class Mention(NamedTuple):
    """A name that some code loads."""

    name: str
    is_global: bool
    attribute: str  # that it then reads or sets, if any

    @property
    def only_adds(self) -> bool:
        """As `log.append(...)` does, which tells the shader nothing."""
        return self.attribute in ADDING


def per_code(make: Callable[[CodeType], T]) -> Callable[[CodeType], T]:
    """Keeps a result for as long as its code lives. Hashing code would be slow."""
    kept: dict[int, T] = {}

    @functools.wraps(make)
    def get(code: CodeType) -> T:
        if id(code) not in kept:
            kept[id(code)] = make(code)
            weakref.finalize(code, kept.pop, id(code), None)
        return kept[id(code)]

    return get


def _words(code: CodeType) -> Iterator[tuple[int, int, int, int]]:
    """Each instruction's opcode and argument, where it begins, and where the next one does."""
    data = code.co_code
    offsets = [at for at in range(0, len(data), 2) if data[at]]  # 0 is an instruction's cache
    begin, high = 0, 0
    for at, after in zip(offsets, [*offsets[1:], len(data)], strict=True):
        opcode, argument = data[at], high | data[at + 1]
        high = argument << 8 if opcode == dis.EXTENDED_ARG else 0
        if _NAMES[opcode] not in _PREFIXES:
            yield opcode, argument, begin, after
            begin = after


@per_code
def instructions(code: CodeType) -> list[Instruction]:
    cells = [name for name in code.co_cellvars if name not in code.co_varnames]
    local_names, found = (*code.co_varnames, *cells, *code.co_freevars), []
    for opcode, argument, offset, after in _words(code):
        name = _NAMES[opcode]
        operand: Any = None
        if name in _PAIRS:
            for half, index in zip(_PAIRS[name], divmod(argument, 16), strict=True):
                found.append(Instruction(half, local_names[index], offset, dis.opmap[half], index))
            continue
        if opcode in _LOCAL:
            operand = local_names[argument]
        elif opcode in _NAMED:
            operand = code.co_names[argument >> _FLAGGED.get(name, 0)]
        elif opcode in _CONSTANT:
            operand = code.co_consts[argument]
        elif opcode in _JUMPS:
            operand = after + argument * (-2 if "BACKWARD" in name else 2)
        found.append(Instruction(name, operand, offset, opcode, argument))
    return found


def mentions_at(listed: list[Instruction], index: int) -> tuple[Mention, ...]:
    """What one instruction loads, or the globals of the inner function that it makes."""
    name, operand = listed[index][:2]
    if name in LOADS:
        following = listed[index + 1]
        attribute = following.operand if following.name in ("LOAD_ATTR", "STORE_ATTR") else ""
        return (Mention(operand, name in ("LOAD_GLOBAL", "LOAD_NAME"), attribute),)
    if name == "LOAD_CONST" and isinstance(operand, CodeType):
        return tuple(each for each in outer_mentions(operand) if each.is_global)
    return ()


@per_code
def outer_mentions(code: CodeType) -> tuple[Mention, ...]:
    """The globals that a function and its inner ones use, and the variables it closes over."""
    listed, free = instructions(code), code.co_freevars
    found: dict[Mention, None] = {}
    for index, (name, operand, *_) in enumerate(listed):
        if name == "STORE_GLOBAL" or (name == "STORE_DEREF" and operand in free):
            found[Mention(operand, name == "STORE_GLOBAL", "")] = None
        elif name == "LOAD_CONST" or name in LOADS:
            for each in mentions_at(listed, index):
                if each.is_global or each.name in free:
                    found[each] = None
    return tuple(found)


@per_code
def attributes_read(code: CodeType) -> frozenset[str] | None:
    """By a function and its inner ones. None if it could be any."""
    names = {each.operand for each in instructions(code) if each.name == "LOAD_ATTR"}
    if _REFLECTIVE.intersection(code.co_names) or any(
        each.name == "MATCH_CLASS" for each in instructions(code)
    ):
        return None
    for inner in (attributes_read(x) for x in code.co_consts if isinstance(x, CodeType)):
        if inner is None:
            return None
        names |= inner
    return frozenset(names)


@per_code
def imports(code: CodeType) -> tuple[str, ...]:
    """The modules that a function and its inner ones import as they run."""
    own = [each.operand for each in instructions(code) if each.name == "IMPORT_NAME"]
    inner = (each for each in code.co_consts if isinstance(each, CodeType))
    return *own, *(name for each in inner for name in imports(each))
