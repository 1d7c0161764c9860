"""Statements of `sh` that must come from a certain Python function, or a certain place in it."""

from __future__ import annotations

import sys
from types import CodeType, FrameType
from typing import TYPE_CHECKING

from ..errors import MisplacedStatement, NotAVariable, TypeMismatch
from ..types.value import Value
from .authors import is_users
from .flow import flow_of
from .watch import Watch

if TYPE_CHECKING:
    from ..tracer.body import Scope


def check_loop_jump(keyword: str, frame: FrameType | None, loop: Watch) -> None:
    """Python's own `break` would belong to a Python loop that lies in between."""
    entries = {each.frame: each.entry for each in loop.frames}
    while frame is not None and entries:
        if is_users(frame):
            flow = flow_of(frame.f_code)
            _check_finally(keyword, frame, entries.get(frame))
            if flow.repeats(flow.at(frame), entries.get(frame)):
                raise MisplacedStatement(
                    f"{keyword}_ is in a Python loop, but would act on the traced loop round that: "
                    "make the inner one sh.for_, or guard its statements with sh.if_"
                )
        if frame in entries:
            break
        frame = frame.f_back
    loop.note_jump()


def _check_finally(keyword: str, frame: FrameType, loop_entry: int | None) -> None:
    flow = flow_of(frame.f_code)
    outside = set() if loop_entry is None else flow.finally_blocks(loop_entry)
    if flow.finally_blocks(flow.at(frame)) - outside:
        raise MisplacedStatement(f"{keyword}_ would skip Python's finally: move it out of the try")


def check_return(frame: FrameType | None, function: CodeType | None, has_result: bool) -> None:
    """In a plain helper it would leave the helper's caller too, unless that ends there anyway."""
    if frame is None or function is None or not is_users(frame):
        return
    helper = frame.f_code.co_name
    _check_finally("return", frame, None)
    while frame.f_code is not function and (frame := frame.f_back):
        flow = flow_of(frame.f_code)
        if is_users(frame) and not flow.is_last_call(flow.at(frame), has_result):
            raise MisplacedStatement(
                f"return_ would leave not only {helper}() but its caller too: "
                f"make {helper} a @function"
            )


def has_read(frame: FrameType, attribute: str) -> bool:
    """Whether its function reads such an attribute before where it is now."""
    flow = flow_of(frame.f_code)
    return any(each[:2] == ("LOAD_ATTR", attribute) for each in flow.listed[: flow.at(frame)])


def check_fresh(read: Value) -> None:
    """A variable may only be stored to through a read in the same statement, as in `sh.v.x = 1`."""
    frame = _author_of_statement()
    if frame is None or read._origin is None:
        return
    flow = flow_of(frame.f_code)
    file, line = read._origin
    is_here = file == frame.f_code.co_filename and line in flow.statement_lines(flow.at(frame))
    if not is_here or any(each is read for each in frame.f_locals.values()):
        name = read._reads[0].name
        raise NotAVariable(
            f"this {type(read).__name__} is the value that {name} had at line {line}, which "
            f"cannot change: store to {name} itself, or copy it with sh.name = var(...)"
        )


def check_index() -> None:
    """A buffer's index below 0 is out of range, so `a[-i]` and `a[-1 - i]` would mislead."""
    frame = _author_of_statement()
    if frame is not None and (flow := flow_of(frame.f_code)).has_negated_index(flow.at(frame)):
        raise TypeMismatch(
            "a buffer's index does not count from the end, as Python's does: "
            "add its count to it, or write index % count"
        )


def check_stored_index() -> None:
    """`a[i - 1] = x` in a loop from 0 mostly shifts, and is not meant to store to the last."""
    frame = _author_of_statement()
    if frame is None:
        return
    flow = flow_of(frame.f_code)
    name, by = flow.lowered_index(flow.at(frame)) or ("", 0)
    index = frame.f_locals.get(name)
    if not isinstance(index, Value) or index._literal is not None:
        return
    counter = index._scope.counter
    if counter and counter.value is index and counter.start < by and not _is_in_a_branch(index):
        raise TypeMismatch(
            f"{name} - {by} begins below 0, which would store at the end: write "
            f"({name} - {by}) % length if that is meant, or store under sh.if_({name} >= {by})"
        )


def _is_in_a_branch(counter: Value) -> bool:
    """Within its loop, or behind a jump, either of which may spare the first rounds."""
    loop = counter._scope
    assert loop.body
    scope: Scope | None = loop.body.scope
    while scope and scope is not loop and scope.kind == "gap":
        scope = scope.parent
    return scope is not loop or loop.has_jump


def _author_of_statement() -> FrameType | None:
    """The frame that called into the language, if it is the user's."""
    frame: FrameType | None = sys._getframe(1)
    while frame is not None and frame.f_globals.get("__package__") in _LANGUAGE:
        frame = frame.f_back
    return frame if frame is not None and is_users(frame) else None


def is_called_by_user() -> bool:
    return _author_of_statement() is not None


_EDSL = __name__.removesuffix("checks.frames")
_LANGUAGE = frozenset(_EDSL + folder for folder in ("calls", "tracer", "types", "checks"))
