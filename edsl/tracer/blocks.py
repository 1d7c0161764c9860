"""Branches and loops: the context managers behind `with sh.if_(...)` and its kin."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from dataclasses import dataclass
from types import FrameType
from typing import Any

from ..checks.watch import Watch, Wording
from ..errors import MisplacedStatement, PythonControlFlow, TypeMismatch
from ..targets.forms import ATOM
from ..types import conversion
from ..types.basic_types import Int, UInt
from ..types.value import Value, describe
from .body import INDENT, SPILL_LENGTH, Body, Counter, Scope
from .location import Location, caller
from .primitives import helper
from .safe import choose

_VARIABLE = "declare sh.{} = var(...) before it, or use another name inside"
_JUMPS = "use sh.return_(...), sh.break_() or sh.continue_()"
_BRANCH = Wording("traced branch", _VARIABLE, _JUMPS)
_LOOP = Wording("traced loop", _VARIABLE, _JUMPS)


@dataclass
class Chain:
    """An if_ with its elif_ and else_ branches."""

    outer: Scope
    origin: Location | None
    head_at: int  # the last `if` that starts a line
    owner: FrameType  # the Python function that it stands in
    closer_at: int = 0
    nesting: int = 0  # conditions that needed lines of their own sit inside an `else {`
    always_returns: bool = True
    branches: int = 0
    outer_nesting: int = 0  # as the chain began


class Block:
    """A scope that opens and closes with a `with` statement."""

    is_loop = False
    test: Callable[[], Any] | None = None  # Python that belongs to each round

    def __init__(self, body: Body) -> None:
        self.body = body
        self.index: Value | None = None
        self.origin = body.unentered[self] = caller(2)

    def __enter__(self) -> Any:
        if self.body.unentered.pop(self, self) is self:
            raise MisplacedStatement("a block can be entered once")
        self.watch = Watch(
            sys._getframe(1),
            _LOOP if self.is_loop else _BRANCH,
            is_loop=self.is_loop,
            opened_at=len(self.body.lines),
            condition=self.test,
        )
        self.open()
        return self.index

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        if error is not None:
            # If Python catches it and goes on, the half-written block must not reach a compiler.
            self.body.broken_at = self.origin
            self.watch.abandon()
            return
        self.body.end_chain()
        if self.body.scope is not self.scope:
            raise MisplacedStatement("this block ends before one inside it: nest them", self.origin)
        self.scope.close()
        self.watch.finish()
        self.close()

    def enter_scope(self, nesting: int) -> None:
        body = self.body
        self.scope = body.scope = Scope(body, body.scope, "loop" if self.is_loop else "branch")
        self.scope.nesting = nesting
        body.reach(nesting)

    def open(self) -> None:
        raise NotImplementedError

    def close(self) -> None:
        raise NotImplementedError


class Branch(Block):
    """One of if_, elif_ and else_."""

    def __init__(self, body: Body, keyword: str, condition: Any = None) -> None:
        self.keyword = keyword
        self.condition = None if keyword == "else_" else conversion.condition(condition, keyword)
        super().__init__(body)

    def open(self) -> None:
        body = self.body
        test = "" if self.condition is None else f"if ({body.use(self.condition)[0]}) "
        self.gap: Scope | None = None
        if self.keyword == "if_":
            body.statement(test + "{", self.origin)
            self.chain = Chain(body.scope, self.origin, len(body.lines) - 1, self.watch.owner)
            self.chain.outer_nesting = body.scope.nesting
        else:
            self._continue_chain(test)
        self.chain.branches += bool(test)
        self.enter_scope(self.chain.outer_nesting + self.chain.branches)

    def _continue_chain(self, test: str) -> None:
        body, chain = self.body, self.body.chain
        has_lines = chain is not None and len(body.lines) > chain.closer_at + 1
        if chain is None or (has_lines and not test):
            raise MisplacedStatement(f"{self.keyword} must come right after an if_ or elif_ block")
        if chain.owner is not self.watch.owner:
            raise MisplacedStatement(
                f"this {self.keyword} would continue an if_ of {chain.owner.f_code.co_name}(): "
                "put it right after its own if_, in the same function"
            )
        self.chain, self.gap, body.chain = chain, body.scope, None
        joint = "} else {" if has_lines else f"}} else {test}{{"
        body.lines[chain.closer_at] = chain.outer, INDENT * chain.nesting + joint, self.origin
        chain.nesting += has_lines
        self.gap.depth = chain.outer.depth + chain.nesting
        if has_lines:
            chain.head_at = len(body.lines)
            body.emit(test + "{")
        else:
            self.gap.copies_at = chain.head_at

    def close(self) -> None:
        body, chain = self.body, self.chain
        if self.gap:
            self.gap.close()
        chain.always_returns &= self.scope.returned
        chain.closer_at = len(body.lines)
        body.scope = chain.outer
        body.emit(_closing_braces(chain.nesting), self.origin)
        if self.keyword == "else_":
            chain.outer.returned |= chain.always_returns
        else:
            # What is traced next may turn out to be the condition of an elif_.
            body.chain, body.scope = chain, Scope(body, chain.outer, "gap")
            body.scope.nesting = max(chain.outer.nesting, chain.outer_nesting + chain.branches)
            chain.outer.gaps.append(body.scope)


@functools.cache
def _closing_braces(nesting: int) -> str:
    return "\n".join(INDENT * level + "}" for level in range(nesting, -1, -1))


class Loop(Block):
    """What for_ and while_ share."""

    is_loop = True

    def begin(self, header: str) -> None:
        body = self.body
        body.statement(header, self.origin)
        self.outer, self.outer_loop_at = body.scope, body.loop_at
        body.loop_at = len(body.lines) - 1
        self.enter_scope(body.scope.nesting + 1)
        self.scope.watch = self.watch

    def close(self) -> None:
        self.body.scope, self.body.loop_at = self.outer, self.outer_loop_at
        self.body.emit("}", self.origin)


@helper
def still_counting(index: Any, stop: Any, step: Any) -> Any:
    # A step of 0 goes on for ever, which is reported, where no rounds at all would pass for right.
    return choose(step < 0, index > stop, index < stop)


def _short(body: Body, bound: Any, wish: str) -> Any:
    """A bound that no store changes, and too short to spill the loop's test out of its header."""
    bound = body.settle(bound, wish)
    if bound._literal is None and len(bound._text) > SPILL_LENGTH // 4:
        return body.temporary(type(bound), bound._text, wish)
    return bound


class For(Loop):
    """Counts as Python's `range` does, with its bounds read once."""

    def __init__(self, body: Body, start: Any, stop: Any, step: Any) -> None:
        self.kind, self.bounds = conversion.unify("for_", (start, stop, step))
        if self.kind not in (Int, UInt):
            raise TypeMismatch(
                f"for_ counts in Int or UInt, not {self.kind.__name__}: use Int(...)"
            )
        if self.bounds[2]._literal == 0:
            raise TypeMismatch("the step of for_ must not be 0")
        super().__init__(body)

    def open(self) -> None:
        body, kind = self.body, self.kind
        body.end_chain()
        start, stop, step = self.bounds
        stop, step = _short(body, stop, "stop"), _short(body, step, "step")
        guard = body.target.loop_guard() if step._literal is None else None
        depth = sum(scope.kind == "loop" for scope in body.scope.enclosing())
        name = body.names.claim("ijk"[depth % 3])
        index = body.value(kind, (name, ATOM))
        if step._literal is None:
            test = still_counting(index, stop, step)
        else:
            test = index > stop if step._literal < 0 else index < stop
        texts = body.use(start)[0], body.use(test)[0], body.target.increment(name, body.use(step))
        self.begin(body.target.for_header(name, kind, *texts))
        self.scope.names.append(name)
        if guard:
            body.emit(guard, self.origin)
        self.index = body.value(kind, (name, ATOM))
        if start._literal is not None and (step._literal or 0) > 0:
            self.scope.counter = Counter(self.index, start._literal)


class While(Loop):
    """Traces its condition at the top of the loop."""

    def __init__(self, body: Body, condition: Callable[[], Any]) -> None:
        if not callable(condition):
            raise PythonControlFlow(
                f"while_ takes a lambda, as {describe(condition)} would be evaluated only once: "
                "write sh.while_(lambda: ...)"
            )
        self.condition = self.test = condition
        super().__init__(body)

    def open(self) -> None:
        body = self.body
        body.end_chain()
        guard = body.target.loop_guard()
        self.begin(body.target.endless_loop())
        self._test()
        if guard:
            body.emit(guard, self.origin)

    def _test(self) -> None:
        body = self.body
        test = conversion.condition(self.condition(), "the condition of while_")
        self.is_endless = test._literal is True
        if self.is_endless:
            return
        text, _ = body.use(test)
        if len(body.lines) == self.scope.opened_at:
            body.lines[-1] = self.outer, f"while ({text}) {{", self.origin
        else:
            body.statement(f"if ({body.use(~test)[0]}) {{ break; }}")

    def close(self) -> None:
        super().close()
        if self.is_endless and not self.scope.has_break:
            self.outer.returned = True
            if self.body.result:  # never reached, but not every compiler can tell
                self.body.emit(f"return {self.body.use(self.body.result._zero())[0]};")


def check_blocks(body: Body) -> None:
    """Refuse a function that ends with a block unopened, or unclosed."""
    for origin in body.unentered.values():
        raise MisplacedStatement("this block is never entered: put `with` before it", origin)
    if body.broken_at:
        raise PythonControlFlow(
            f"an exception, or a jump out of a generator, left this block half traced: {_JUMPS}",
            body.broken_at,
        )
    if body.block is not body.root:
        raise MisplacedStatement(
            "this block is never left: run the generator that opens it to its end",
            body.lines[body.block.opened_at - 1][2],
        )
