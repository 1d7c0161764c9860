"""`is True`, `case True`, `case float()` and `except ZeroDivisionError`, which ask a value nothing.

Python settles these without calling a method, so the few functions that have one are followed an
instruction at a time, with a copy of what is known of their stack.
"""

from __future__ import annotations

import dis
import inspect
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from types import CodeType, FrameType
from typing import Any

from ..errors import PythonControlFlow
from ..tracer.location import Location
from ..types.value import Value
from .authors import is_users
from .bytecode import LOADS, Instruction, instructions, per_code
from .flow import flow_of
from .parts import MISSING

_DIVISIONS = frozenset([2, 6, 11, 15, 19, 24])  # BINARY_OP's //, % and /, and those in place
_CATCHES_DIVISION = "ZeroDivisionError", "ArithmeticError"
_CATCHES_INDEX = "IndexError", "LookupError"
_PUSH_NOTHING = tuple("POP_ JUMP_ NOP END_ STORE_ DELETE_ RESUME KW_NAMES MAKE_CELL".split())
_ARGUMENTS_GO_EARLY = sys.version_info < (3, 12)  # with PRECALL, which `instructions` leaves out


@per_code
def _is_suspect(code: CodeType) -> bool:
    if "__create_fn__" in code.co_qualname:  # a dataclass's
        return False
    if {*_CATCHES_DIVISION, *_CATCHES_INDEX}.intersection(code.co_names):
        return True
    listed = instructions(code)
    for index, each in enumerate(listed):
        if each.name == "MATCH_CLASS":
            return True
        if each.name == "IS_OP":
            right = index - 1
            while listed[right].name == "LOAD_ATTR":
                right -= 1
            name, operand = listed[right][:2]
            is_constant = name == "LOAD_CONST" and not isinstance(operand, bool)
            # Types and the members of enums are globals, which a shader's values are not.
            if not is_constant and name != "LOAD_GLOBAL":
                return True
    return False


@per_code
def _holds_suspect(code: CodeType) -> bool:
    inner = (each for each in code.co_consts if isinstance(each, CodeType))
    return _is_suspect(code) or any(map(_holds_suspect, inner))


def _kind(thing: Any) -> type | None:
    """The Python type that a value of a shader, or a number of a graph, stands for."""
    if isinstance(thing, Value):
        storage = getattr(thing, "_storage", "") if getattr(thing, "_size", 0) == 1 else ""
        return {"bool": bool, "f32": float, "i32": int, "u32": int}.get(storage)
    return vars(thing).get("kind") if hasattr(type(thing), "_unknown") else None


def _is_traced(thing: Any) -> bool:
    return isinstance(thing, Value) and thing._literal is None


class _Follower:
    """Python's trace function for one frame."""

    def __init__(self, frame: FrameType) -> None:
        self._flow = flow_of(frame.f_code)
        self._stack: list[Any] = []
        self._last: int | None = None
        self.returned: Any = MISSING  # by the last Python function that the frame called

    def __call__(self, frame: FrameType, event: str, given: Any) -> Any:
        if event == "opcode":
            self._step(frame)
        elif event == "exception":
            self._stack, self._last = [], None
        return _hand_back(frame, event, given) and self

    def _top(self, count: int) -> list[Any]:
        self._stack[:0] = [MISSING] * (count - len(self._stack))
        return self._stack[-count:]

    def _step(self, frame: FrameType) -> None:
        listed, index = self._flow.listed, self._flow.at(frame)
        if index == self._last:
            return
        if self._last is not None:
            last = listed[self._last]
            if self._last and listed[self._last - 1].offset == last.offset:
                self._apply(frame, listed[self._last - 1], False)
            self._apply(frame, last, last.is_jump and last.operand == listed[index].offset)
        self._last, self.returned = index, MISSING
        if mend := self._mistake(index):
            raise PythonControlFlow(mend, Location(frame.f_code.co_filename, frame.f_lineno))

    def _apply(self, frame: FrameType, each: Instruction, has_jumped: bool) -> None:
        name, argument, stack = each.name, each.argument, self._stack
        given = argument if each.opcode >= dis.HAVE_ARGUMENT else None
        effect = dis.stack_effect(each.opcode, given, jump=has_jumped)
        effect -= argument * (name == "CALL" and _ARGUMENTS_GO_EARLY)
        pushed = self._pushed(frame, each)
        self._top(1 - min(effect, 0) + len(pushed))
        stack[:] = stack[: len(stack) + effect] if effect < 0 else stack + [MISSING] * effect
        stack[len(stack) - len(pushed) :] = pushed

    def _pushed(self, frame: FrameType, each: Instruction) -> Sequence[Any]:
        """What is on top of the stack after an instruction, where that is new."""
        name, operand, argument = each.name, each.operand, each.argument
        if name.startswith(_PUSH_NOTHING):
            return ()
        if name in LOADS:
            own = {} if name == "LOAD_GLOBAL" else frame.f_locals
            outer = frame.f_globals.get(operand, frame.f_builtins.get(operand, MISSING))
            return [own.get(operand, outer)]
        if name in ("COPY", "SWAP"):
            first, *rest = self._top(argument)
            return [first] if name == "COPY" else [*rest[-1:], *rest[:-1], first]
        if name == "UNPACK_SEQUENCE":
            (whole,) = self._top(1)
            fits = type(whole) in (tuple, list) and len(whole) == argument
            return whole[::-1] if fits else [MISSING] * argument
        return [self._result(each)]

    def _result(self, each: Instruction) -> Any:
        if each.name == "LOAD_CONST":
            return each.operand
        if each.name in ("BUILD_TUPLE", "BUILD_LIST"):
            return tuple(self._top(each.argument)) if each.argument else ()
        if self.returned is MISSING and each.name == "LOAD_ATTR":
            return inspect.getattr_static(self._top(1)[0], each.operand, MISSING)
        if self.returned is MISSING and each.name == "BINARY_SUBSCR":
            whole, key = self._top(2)
            if type(whole) is dict and type(key) in (int, str):
                return whole.get(key, MISSING)
            if type(whole) in (tuple, list) and type(key) is int and abs(key + 0.5) < len(whole):
                return whole[key]
        return self.returned

    def _mistake(self, index: int) -> str | None:
        each = self._flow.listed[index]
        if each.name == "IS_OP":
            left, right = self._top(2)
            kinds = {_kind(left) or type(left), _kind(right) or type(right)}
            if kinds == {bool} and left is not right and (_kind(left) or _kind(right)):
                return "`is` and `case` cannot test a Bool: use it as a condition, or with =="
        elif each.name == "MATCH_CLASS":
            subject, kind, _ = self._top(3)
            if (meant := _kind(subject)) and meant is kind:
                return f"`case {meant.__name__}()` misses this value: name the shader's type"
        elif self._stack and _is_traced(self._stack[-1]):
            is_division = each.name == "BINARY_OP" and each.argument in _DIVISIONS
            if is_division and self._catches(index, _CATCHES_DIVISION):
                return "a division by zero gives 0, and raises nothing: use select(b == 0, ...)"
            if each.name.endswith("_SUBSCR") and self._catches(index, _CATCHES_INDEX):
                return "a traced index out of range raises nothing: test it, with select(...)"
        return None

    def _catches(self, index: int, errors: Sequence[str]) -> bool:
        flow = self._flow
        return any(
            each.name == "LOAD_GLOBAL" and each.operand in errors
            for handler in flow.handlers(index)
            for at, each in enumerate(flow.listed[handler:], handler)
            if next(flow.handlers(at), None) == next(flow.handlers(handler), None)
        )


def _hand_back(frame: FrameType, event: str, given: Any) -> Any:
    """The trace function of a frame that a followed one has called."""
    follower = frame.f_back and frame.f_back.f_trace
    if event == "return" and isinstance(follower, _Follower):
        follower.returned = given
    return _hand_back


def _on_call(frame: FrameType, _event: str, _given: Any) -> Any:
    if is_users(frame) and _is_suspect(frame.f_code):
        frame.f_trace = frame.f_trace if isinstance(frame.f_trace, _Follower) else _Follower(frame)
        frame.f_trace_opcodes = True
        return frame.f_trace
    if frame.f_back and isinstance(frame.f_back.f_trace, _Follower):
        frame.f_trace_lines = False
        return _hand_back
    return None


@contextmanager
def watched(codes: Sequence[CodeType]) -> Iterator[None]:
    """Follow these functions as they run, if any needs it. A debugger is held off meanwhile."""
    if not any(map(_holds_suspect, codes)):
        yield
        return
    previous = sys.gettrace()
    sys._getframe().f_trace_opcodes = True  # or Python 3.12 sends no frame its instructions
    sys.settrace(_on_call)
    try:
        yield
    finally:
        sys.settrace(previous)
