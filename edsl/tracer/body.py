"""The lines of the function being traced, and the rules that keep eager emission right.

An expression that names a variable is only good until that variable is next stored to. So each
value remembers the line it was made at, and a use that comes too late reads a copy declared there.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from types import CodeType
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

from ..errors import MisplacedStatement, NotAVariable, OutOfScope
from ..targets.forms import ATOM, Expression
from ..types.value import V, Value
from . import limits
from .limits import MAX_STATEMENTS
from .location import Location, caller
from .names import Names

if TYPE_CHECKING:
    from .blocks import Chain
    from .following import Following
    from .trace import Trace

SPILL_LENGTH = 100  # longer expression text goes into a temporary
INDENT = "    "

Line = tuple[str, Location | None]


class Counter(NamedTuple):
    value: Value
    start: int


class Scope:
    """A block. Values made in it may be used while it is open."""

    returned = has_jump = has_break = has_barrier = False
    watch: Any = None  # of a loop, for the jumps in it
    counter: Counter | None = None  # of a loop that counts up from a fixed number
    copies_at: int | None = None  # set where no statement can stand, as in `else if (...)`

    def __init__(self, body: Body | None, parent: Scope | None, kind: str) -> None:
        self.body = body  # None for what every function may read, such as parameters
        self.parent = parent
        self.kind = kind  # "function", "branch", "loop", "gap", or the implicit input it stands for
        self.depth: int = parent.depth + (kind != "gap") if parent else 1
        self.nesting: int = parent.nesting if parent else 0  # the conditions that a driver stacks
        self.open = True
        self.opened_at = len(body.lines) if body else 0
        self.names: list[str] = []
        self.gaps: list[Scope] = []

    def close(self) -> None:
        self.open = False
        if self.body:
            self.body.usable.discard(self)
            if self.names:
                self.body.names.release(self.names)
        for gap in self.gaps:
            gap.close()

    def enclosing(self) -> Iterator[Scope]:
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.parent


@dataclass(eq=False)
class Variable:
    """Something that can be stored to."""

    name: str
    text: str
    kind: type[Value]
    scope: Scope
    shared: bool = False  # in workgroup memory, where other threads store too
    stored_at: int = -1


@dataclass(frozen=True, eq=False)
class Declaration:
    """What `var` and `shared` give, for `sh.name = ...` to declare."""

    initial: Value
    shared: bool = False
    cleared: bool = True

    def _misused(self, *_: object) -> NoReturn:
        raise NotAVariable("var(...) must be assigned to the generator: write sh.name = var(...)")

    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = _misused
    __lt__ = __gt__ = __le__ = __ge__ = __getitem__ = __setitem__ = __bool__ = _misused

    def __repr__(self) -> str:
        return "a var(...) that was not assigned to sh.name"


class Body:
    """One function's statements so far."""

    def __init__(self, trace: Trace, name: str) -> None:
        self.trace = trace
        self.target = trace.target
        self.name = name
        self.lines: list[tuple[Scope, str, Location | None]] = []
        self.root = self.scope = Scope(self, None, "function")
        self.usable = {self.root}  # the open scopes that have been seen to be this function's
        self.names = Names(trace.is_global)
        self.needs: set[str] = set()  # implicit inputs, which some targets pass as arguments
        self.loop_at = -1  # where the innermost open loop begins
        self.chain: Chain | None = None  # an if_ that an else_ may still continue
        self.is_entry = self.has_barrier = self.has_early_return = False
        self.result: type[Value] | None = None
        self.returns_nothing = False
        self.follower: Following[Any] | None = None  # on a tile, or for derivatives
        self.call: Any = None  # see origins.py
        self.deepest = self.inlined = self.integer_products = 0  # see limits.py
        # What the diagnostics of blocks.py and checks/ keep.
        self.code: CodeType | None = None
        self.unentered: dict[object, Location | None] = {}
        self.broken_at: Location | None = None
        self.on_return: Callable[[], None] | None = None
        self.effect_at = -1  # the last line that changes a buffer, or a variable through a call
        self.changes_buffers = False
        self.store_order: tuple[int, ...] | None = None  # see in_out.py
        self._copies: dict[int, list[tuple[Scope, str, Location | None]]] = {}
        self._newest_temporary: tuple[Value, str] | None = None

    def use(self, value: Value) -> Expression:
        """The value's text, checked to mean here what it meant when the value was made."""
        if value._literal is not None:
            return self.target.literal(value)
        if value._scope not in self.usable:
            self._admit(value)
        if value._reads and self.is_stale(value):
            self.pin(value)
        value._used_at = len(self.lines)
        return value._text, value._rank

    def _admit(self, value: Value) -> None:
        scope = value._scope
        if scope.body is self and scope.open:
            self.usable.add(scope)
            return
        if scope.body is None and self.trace.implicit.get(scope.kind) is scope:
            self.needs.add(scope.kind)
            self.usable.add(scope)
            return
        made = f"this {type(value).__name__}"
        if value._origin:
            made += f" (from line {value._origin.line})"
        if scope.kind == "stored":
            raise OutOfScope(f"{made} has been stored to since: read the variable again")
        if scope.body is self:
            raise OutOfScope(
                f"{made} is used after its block closed: "
                "declare sh.name = var(...) before the block, and assign it inside"
            )
        raise OutOfScope(f"{made} belongs to another function: pass it as an argument")

    def is_stale(self, value: Value) -> bool:
        """Whether a variable that it names has changed, or may in a later round of a loop."""
        born = value._born
        if self.loop_at >= born:
            return True
        for variable in value._reads:  # noqa: SIM110 (any() doubles the cost of this hot path)
            if variable.stored_at >= born:
                return True
        return False

    def pin(self, value: Value) -> None:
        """Cut a value loose from the variables that it names, with a copy where it was made."""
        scope = value._scope
        wish = f"{value._reads[0].name}_before" if len(value._reads) == 1 else "before"
        name = self.claim(wish, scope if scope.copies_at is None else scope.parent)
        line = self.target.constant(name, type(value), value._text)
        at = value._born if scope.copies_at is None else scope.copies_at
        self._copies.setdefault(at, []).append((scope, line, value._origin))
        value._text, value._rank, value._reads, value._place = name, ATOM, (), None

    def value(self, kind: type[V], expression: Expression, operands: Iterable[Value] = ()) -> V:
        """A new value, whose text was built from `use` of the operands."""
        text, rank = expression
        if len(text) > SPILL_LENGTH:
            return self.temporary(kind, text)
        reads: tuple[Variable, ...] = ()
        for operand in operands:
            if (more := operand._reads) and more != reads:
                reads = tuple(dict.fromkeys(reads + more)) if reads else more
        value = object.__new__(kind)
        value._literal = value._place = self._newest_temporary = None
        value._text, value._rank, value._reads = text, rank, reads
        value._scope, value._born, value._origin = self.scope, len(self.lines), caller(2)
        return value

    def temporary(self, kind: type[V], text: str, wish: str = "t") -> V:
        """Evaluate the text now."""
        value = self.constant(kind, text, wish)
        self._newest_temporary = value, text
        return value

    def constant(self, kind: type[V], text: str, wish: str) -> V:
        """Evaluate the text now, under a name that stays."""
        value = object.__new__(kind)
        value._literal = value._place = self._newest_temporary = None
        name = value._text = self.names.claim(wish)
        scope = value._scope = self.scope
        scope.names.append(name)
        value._rank, value._reads, value._origin = ATOM, (), caller(2)
        self.lines.append((scope, self.target.constant(name, kind, text), value._origin))
        value._born = len(self.lines)
        if value._born > MAX_STATEMENTS:
            raise limits.too_long("statements in one function", MAX_STATEMENTS)
        return value

    def settle(self, value: V, wish: str = "t") -> V:
        """The same value as a name or literal that no later store can change."""
        text, _ = self.use(value)
        if value._literal is not None or (_is_name(text) and not value._reads):
            return value
        settled = self.temporary(type(value), text, wish)
        return self.follower.copy(value, settled) if self.follower else settled

    def name_if_long(self, value: V) -> V:
        """For a value whose text is about to be repeated."""
        return value if value._literal is not None or _is_name(value._text) else self.settle(value)

    def reclaim(self, value: Value) -> str | None:
        """Take back a temporary that nothing has used, so that its text can go where it is stored.

        The caller must point the value at its new home.
        """
        newest = self._newest_temporary
        if newest is None or newest[0] is not value or not value._scope.open:
            return None
        self._newest_temporary = None
        self.lines.pop()
        value._scope.names.remove(value._text)
        self.names.release([value._text])
        return newest[1]

    def read(self, variable: Variable) -> Any:
        value = object.__new__(variable.kind)
        value._literal = self._newest_temporary = None
        value._text, value._rank = variable.text, ATOM
        value._reads, value._place = (variable,), variable
        value._scope, value._born, value._origin = self.scope, len(self.lines), caller(2)
        return self.follower.read(variable, value) if self.follower else value

    def claim(self, wish: str, scope: Scope | None = None) -> str:
        name = self.names.claim(wish)
        (scope or self.scope).names.append(name)
        return name

    def emit(self, text: str, origin: Location | None = None) -> None:
        """Add a line that helps to compute a value, which may stand between if_ and elif_."""
        self._newest_temporary = None
        self.lines.append((self.scope, text, origin or caller(2)))

    def statement(self, text: str, origin: Location | None = None) -> None:
        if self.chain:
            self.end_chain()
        self._newest_temporary = None
        self.lines.append((self.scope, text, origin or caller(2)))
        if len(self.lines) > MAX_STATEMENTS:
            raise limits.too_long("statements in one function", MAX_STATEMENTS)

    def reach(self, nesting: int) -> None:
        """Note that something runs under this many conditions."""
        if nesting > self.deepest:
            if nesting > limits.MAX_NESTING:
                raise limits.too_deep()
            self.deepest = nesting

    def skip_rest_of(self, outermost: Scope) -> None:
        """Drivers put all that follows a return or a continue under one more condition."""
        for scope in self.block.enclosing():
            scope.nesting += 1
            if scope is outermost:
                break

    def store(self, variable: Variable, text: str) -> None:
        variable.stored_at = len(self.lines)
        self.statement(text)
        if self.trace.watcher:
            self.trace.watcher.stored(self)

    def leave(self, value: Value) -> None:
        """Return a value of the function's type."""
        self.result, self.block.returned = type(value), True
        if self.follower:
            self.follower.leave(value)
        # Inside a block, Python may go on to use the value.
        text = self.reclaim(value) if self.block is self.root else None
        self.statement(f"return {text or self.use(value)[0]};")

    def end_chain(self) -> None:
        """Leave the gap that follows a branch. What was made in it stays usable."""
        if self.chain:
            self.chain = None
            if self.scope.kind == "gap" and self.scope.parent:
                self.scope = self.scope.parent

    @property
    def block(self) -> Scope:
        """The innermost scope that has braces."""
        return self.scope.parent if self.scope.kind == "gap" and self.scope.parent else self.scope

    def text(self) -> list[Line]:
        entries = self.lines
        if self._copies:
            entries = [
                each
                for index, entry in enumerate(entries)
                for each in (*self._copies.get(index, ()), entry)
            ]
        lines: list[Line] = []
        for scope, text, origin in entries:
            indent = INDENT * scope.depth
            indented = text.replace("\n", "\n" + indent) if "\n" in text else text
            lines.append((indent + indented, origin))
        return lines


def _is_name(text: str) -> bool:
    return text.replace(".", "_").isidentifier()


ACTIVE: ContextVar[Body | None] = ContextVar("shadeloom_body", default=None)


def active() -> Body:
    """The function that is being traced on this thread."""
    body = ACTIVE.get()
    if body is None:
        raise MisplacedStatement(
            "no shader is being traced: this belongs in a @material, @kernel or @function"
        )
    return body
