"""`sh`: the generator through which a function names values and opens blocks."""

from __future__ import annotations

import sys
from collections.abc import Callable
from types import FrameType
from typing import Any

from ..checks import frames
from ..checks.authors import is_users
from ..errors import MisplacedStatement, NotAVariable, OutOfScope, TypeMismatch, UnknownName
from ..tracer import limits, origins
from ..tracer.blocks import Block, Branch, For, While
from ..tracer.body import ACTIVE, Body, Declaration, Scope, Variable
from ..types import conversion
from ..types.structs import Results, results_type
from ..types.value import Value, coerce, describe, is_concrete

MAX_SHARED_WORDS = 4096  # WebGPU's default limit


def var(initial: Any) -> Any:
    """Declare a variable: `sh.total = var(0.0)`. Given a type, it starts at zero."""
    if isinstance(initial, list) and not 2 <= len(initial) <= 4:
        raise TypeMismatch(f"var() cannot hold {describe(initial)}: write var(Array([...]))")
    return Declaration(
        initial._zero() if is_concrete(initial) else conversion.lift(initial, "var()")
    )


def scratch(kind: Any) -> Any:
    """As `var`, for library code that stores each part before reading it. It may hold anything."""
    return Declaration(kind._zero(), cleared=False)


def shared(kind: Any) -> Any:
    """Declare zeroed memory that a workgroup shares: `sh.tile = shared(Array[Float, 64])`."""
    if not is_concrete(kind):
        raise TypeMismatch(f"shared() takes a type, such as Array[Float, 64], not {describe(kind)}")
    return Declaration(kind._zero(), shared=True)


def declare(body: Body, wish: str, initial: Value, *, cleared: bool = True) -> Variable:
    """Emit a new variable."""
    kind = type(initial)
    if kind._layout.words > limits.MAX_LOCAL_WORDS:
        raise limits.too_many_words("a variable")
    reclaimed = body.reclaim(initial)
    text = reclaimed or body.use(initial)[0]
    body.end_chain()
    name = body.claim(wish)
    variable = Variable(wish, name, kind, body.scope)
    write = body.target.variable if cleared else body.target.scratch
    body.store(variable, write(name, kind, text))
    if reclaimed:
        _rehome(body, initial, variable)
    if body.follower:
        body.follower.declare(variable, initial)
    return variable


def assign(body: Body, variable: Variable, thing: Any) -> None:
    """Emit a store to a whole variable."""
    value = thing if type(thing) is variable.kind else variable.kind._coerce(thing)
    if value is None:
        mend = ", as it began with a whole number" if variable.kind.__name__ == "Int" else ""
        value = coerce(thing, variable.kind, f"{variable.name}{mend}{mend and ','}")
    reclaimed = None
    if body.target.aliases_arguments and value._members():
        value = body.settle(value)
    elif not variable.shared and not body.target.aliases_arguments:
        reclaimed = body.reclaim(value)
    body.store(variable, f"{variable.text} = {reclaimed or body.use(value)[0]};")
    if reclaimed:
        _rehome(body, value, variable)
    if body.follower:
        body.follower.store(variable, value)


def _name(body: Body, wish: str, value: Value) -> Value:
    """Emit a constant."""
    reclaimed = body.reclaim(value)
    text = reclaimed or body.use(value)[0]
    if body.chain:
        body.end_chain()
    named = body.constant(type(value), text, wish)
    if reclaimed:
        value._text = named._text
    if body.target.shades_pixels and (reading := origins.reading_of(value)):
        origins.note_reading(named, reading.surface, reading.field)
    return body.follower.copy(value, named) if body.follower else named


def _rehome(body: Body, value: Value, variable: Variable) -> None:
    value._text, value._reads, value._born = variable.text, (variable,), len(body.lines)


def _declare_shared(body: Body, wish: str, kind: type[Value]) -> Variable:
    trace = body.trace
    if not body.is_entry or body.block is not body.root:
        raise MisplacedStatement("shared(...) belongs in a kernel itself, outside any block")
    if kind._layout.words + sum(v.kind._layout.words for v in trace.shared) > MAX_SHARED_WORDS:
        raise TypeMismatch(f"a workgroup shares at most {MAX_SHARED_WORDS} numbers")
    variable = Variable(wish, trace.names.claim(wish), kind, body.root, shared=True)
    trace.declare([(body.target.shared(variable.text, kind), None)])
    trace.shared.append(variable)
    return variable


def leave(body: Body, thing: Any) -> None:
    """Emit a return, of the function's type or of the type that this first return gives it."""
    role = f"the result of {body.name}()"
    if (thing is None and body.result) or (thing is not None and body.returns_nothing):
        wanted = body.result.__name__ if body.result else "nothing"
        raise TypeMismatch(f"{role} must be {wanted}, not {describe(thing)}")
    if thing is None:
        body.returns_nothing = body.block.returned = True
        body.statement("return;")
        return
    if isinstance(thing, tuple) and (body.result is None or issubclass(body.result, Results)):
        if body.result is None:
            thing = tuple(conversion.lift(item, role) for item in thing)
            body.result = results_type(tuple(map(type, thing)))
        results: Any = body.result
        if len(thing) != len(results._members()):
            raise TypeMismatch(f"{role} must have {len(results._members())} items")
        thing = results(*thing)
    body.leave(coerce(thing, body.result, role) if body.result else conversion.lift(thing, role))


class Shader:
    """`sh.x = e` names a constant, and `sh.x = var(e)` declares a variable.

    `with sh.if_(...)` and the other blocks run on the GPU. Plain Python runs while tracing.
    """

    __slots__ = ("_body", "_displaced", "_named")
    _body: Body
    _named: dict[str, tuple[Value | Variable, Scope, FrameType]]  # with who declared it
    _displaced: dict[str, dict[FrameType, str]]  # whose name another function took, and which

    def __init__(self, body: Body) -> None:
        object.__setattr__(self, "_body", body)
        object.__setattr__(self, "_named", {})
        object.__setattr__(self, "_displaced", {})

    def _active(self) -> Body:
        if ACTIVE.get() is not self._body:
            raise OutOfScope(f"this sh belongs to {self._body.name}(): use the function's own")
        return self._body

    def __getattr__(self, name: str) -> Any:
        found = self._named.get(name)
        if found is None:
            mend = f"did you mean sh.{name}_?" if hasattr(Shader, f"{name}_") else "assign it first"
            raise UnknownName(f"sh.{name} has no value: {mend}")
        entry, scope, _ = found
        if self._displaced and (taker := self._displaced.get(name, {}).get(sys._getframe(1))):
            raise NotAVariable(
                f"sh.{name} has since been declared again by {taker}(): "
                f"give one of them another name, or make {taker} a @function"
            )
        if not scope.open:
            raise OutOfScope(
                f"sh.{name} is used after its block closed: "
                f"declare sh.{name} = var(...) before the block"
            )
        return self._active().read(entry) if isinstance(entry, Variable) else entry

    def __setattr__(self, name: str, thing: Any) -> None:
        body = self._active()
        entry, scope, owner = self._named.get(name, (None, None, None))
        declares = type(thing) is Declaration
        if self._displaced:
            self._displaced.get(name, {}).pop(sys._getframe(1), None)
        if scope is not None and scope.open:
            if isinstance(entry, Variable) and not declares:
                assign(body, entry, thing)
                return
            if scope is not body.block:
                raise NotAVariable(
                    f"sh.{name} is declared outside this block already: assign it without var"
                    if isinstance(entry, Variable)
                    else f"sh.{name} is a constant of an outer block: "
                    f"declare it there as sh.{name} = var(...)"
                )
        elif name in _METHODS:
            raise NotAVariable(f"sh.{name} is a statement, and cannot name a value")
        if not declares:
            value = thing if isinstance(thing, Value) else conversion.lift(thing, f"sh.{name}")
            entry = _name(body, name, value)
        elif thing.shared:
            entry = _declare_shared(body, name, type(thing.initial))
        else:
            entry = declare(body, name, thing.initial, cleared=thing.cleared)
        frame = sys._getframe(1)
        if owner is not frame and owner and scope and scope.open:
            self._note_taken(name, owner, frame)
        self._named[name] = entry, body.block, frame
        if body.trace.watcher:
            body.trace.watcher.named(body, name, entry)

    def _note_taken(self, name: str, owner: FrameType, taker: FrameType) -> None:
        """A helper that declares a name without having read it takes it for a local of its own."""
        if is_users(owner) and is_users(taker) and not frames.has_read(taker, name):
            self._displaced.setdefault(name, {})[owner] = taker.f_code.co_name

    def if_(self, condition: Any) -> Block:
        """`with sh.if_(x > 0):` runs its block where the condition holds."""
        return Branch(self._active(), "if_", condition)

    @property
    def elif_(self) -> Callable[[Any], Block]:
        """Follows an if_ or elif_ block. The condition is evaluated only if those did not run."""
        # Python looks this up before it traces the condition, which could open an if_ of its own.
        chain = self._body.chain
        if chain and self._body.effect_at > chain.closer_at:
            raise MisplacedStatement(
                "a call that changes something stands between if_ and this elif_: "
                "move it before the if_, or into the condition"
            )

        def branch(condition: Any) -> Block:
            body = self._active()
            if chain and body.chain is not chain:
                raise MisplacedStatement(
                    "the condition of elif_ cannot assign or open blocks: make that a @function"
                )
            return Branch(body, "elif_", condition)

        return branch

    def else_(self) -> Block:
        """Follows an if_ or elif_ block."""
        return Branch(self._active(), "else_")

    def for_(self, start: Any, stop: Any = None, step: Any = 1) -> Block:
        """`with sh.for_(n) as i:` counts like `range`, with bounds that may be traced."""
        if stop is None:
            start, stop = 0, start
        return For(self._active(), start, stop, step)

    def while_(self, condition: Any) -> Block:
        """`with sh.while_(lambda: sh.x < 1):` repeats its block while the condition holds."""
        return While(self._active(), condition)

    def break_(self) -> None:
        """Leave the innermost traced loop."""
        self._jump("break")

    def continue_(self) -> None:
        """Go to the next round of the innermost traced loop."""
        self._jump("continue")

    def _jump(self, keyword: str) -> None:
        body = self._active()
        loop = next((scope for scope in body.scope.enclosing() if scope.kind == "loop"), None)
        if loop is None:
            raise MisplacedStatement(f"{keyword}_ must be inside sh.for_ or sh.while_")
        if loop.has_barrier:
            raise MisplacedStatement(f"{keyword}_ would keep this thread from the loop's barrier")
        frames.check_loop_jump(keyword, sys._getframe(2), loop.watch)
        loop.has_jump = True
        loop.has_break |= keyword == "break"
        body.statement(f"{keyword};")
        if keyword == "continue":
            body.skip_rest_of(loop)

    def return_(self, *values: Any) -> None:
        """Leave the function from inside a block, with a value or several if it returns any."""
        body = self._active()
        if any(scope.has_barrier for scope in body.scope.enclosing() if scope.kind == "loop"):
            raise MisplacedStatement("return_ would keep this thread from the loop's barrier")
        frames.check_return(sys._getframe(1), body.code, bool(values))
        if body.on_return and not body.has_early_return:
            body.on_return()
        body.has_early_return = True
        leave(body, values if len(values) > 1 else values[0] if values else None)
        body.skip_rest_of(body.root)


_METHODS = frozenset(name for name in vars(Shader) if not name.startswith("__"))
