"""What each operation does to drifts: it carries them, ends them by repeating, or loses them."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from ..calls.intrinsics import all, floor, select
from ..tracer import safe
from ..tracer.primitives import COMPOSITES, primitive
from ..types.basic_types import Float, Vec2
from . import fitting
from .drift import Drift, Drifts, Path, paths_of, place_among
from .lattices import NO_DRIFT
from .tile import Role

if TYPE_CHECKING:
    from .follower import Follower

_PERIODS = {"sin": math.tau, "cos": math.tau, "tan": math.pi}
_ROUNDINGS = ("floor", "ceil", "round", "trunc")
# Exact where both ends drift alike, whatever the share.
_IN_SIMPLER = {"dot": COMPOSITES["dot"], "cross": COMPOSITES["cross"]}
_IN_SIMPLER["mix"] = lambda a, b, t: a + (b - a) * t


class _Term(NamedTuple):
    """One component of an operand."""

    value: Any
    drift: Drift | None

    @property
    def amount(self) -> Any:
        return self.drift.amount if self.drift else Vec2()


# A rule gives the result's amount, and what does not repeat, or None.
_Rule = Callable[..., tuple[Any, Any]]


def either(condition: Any, if_true: Drift | None, if_false: Drift | None) -> Drift:
    amounts = (each.amount if each else Vec2() for each in (if_true, if_false))
    return Drift(select(condition, *amounts), place_among([if_true, if_false]))


def _sum(a: _Term, b: _Term) -> tuple[Any, Any]:
    return a.amount + b.amount if a.drift and b.drift else (a if a.drift else b).amount, None


def _product(a: _Term, b: _Term) -> tuple[Any, Any]:
    amount = sum(x.amount * Float(y.value) for x, y in ((a, b), (b, a)) if x.drift)
    return amount, sum(abs(a.amount)) * b.amount if a.drift and b.drift else None


def _quotient(a: _Term, b: _Term) -> tuple[Any, Any]:
    return a.amount / Float(b.value) if a.drift else None, b.drift and b.amount


def _extreme(a: _Term, b: _Term) -> tuple[Any, Any]:
    """Whatever has been clamped must not be fitted later, as if it went on for ever."""
    difference = a.amount - b.amount
    is_alike = all(abs(difference) < NO_DRIFT)
    return select(is_alike, a.amount, Vec2()) if a.drift and b.drift else None, difference


_RULES: dict[str, _Rule] = {
    "add": _sum,
    "sub": lambda a, b: (a.amount - b.amount if b.drift else a.amount, None),
    "neg": lambda a: (-a.amount, None),
    "mul": _product,
    "div": _quotient,
    "select": lambda a, b, choice: (select(choice.value, a.amount, b.amount), None),
    "min": _extreme,
    "max": _extreme,
    "convert:f32": lambda a: (a.amount, None),
    "convert:i32": lambda a: (a.amount, a.amount - floor(a.amount + 0.5)),
}
_RULES["convert:u32"] = _RULES["convert:i32"]


def apply(follower: Follower, operation: str, result: Any, operands: Sequence[Any]) -> Any:
    """A primitive, of which an operand drifts."""
    if operation in _IN_SIMPLER:
        return _IN_SIMPLER[operation](*operands)
    if operation in _PERIODS:
        return primitive(operation, result, fitting.turned(operands[0], _PERIODS[operation]))
    if operation == "fract" or operation in _ROUNDINGS:
        fitted, counts = fitting.ruled(operands[0])
        value = primitive(operation, result, fitted)
        if operation == "fract":
            return value
        follower.rounded[id(counts)] = follower.of(operands[0]), fitted
        return follower.mark(value, counts)
    source, fitted = follower.rounded.get(id(follower.of(operands[-1])), (None, None))
    if operation == "sub" and source is follower.of(operands[0]):
        # `x - floor(x)` needs the x that was fitted.
        return primitive(operation, result, fitted, follower.still(operands[1]))
    is_lost = operation == "div" and result._storage != "f32"
    rule = None if is_lost else _RULES.get(operation)
    return _carried(follower, rule, lambda *given: primitive(operation, result, *given), operands)


def apply_helper(follower: Follower, helper: Callable[..., Any], operands: Sequence[Any]) -> Any:
    """One of the guarded operations, of which an operand drifts."""
    if helper is safe.float_floor_divide:
        return floor(operands[0] / operands[1])
    if helper is safe.float_modulo and not follower.of(operands[1]):
        return helper(fitting.repeated(*operands), operands[1])
    return _carried(follower, _quotient if helper is safe.divide else None, helper, operands)


def _carried(
    follower: Follower, rule: _Rule | None, compute: Callable[..., Any], operands: Sequence[Any]
) -> Any:
    drifts: Drifts = {}
    lost = []
    with follower.aside():
        if rule is None:
            follower.lose(*operands)
            return compute(*operands)
        value = compute(*operands)
        for path in paths_of(value):
            terms = [_term(follower, operand, path) for operand in operands]
            if any(term.drift for term in terms):
                amount, rest = rule(*terms)
                lost += [] if rest is None else [rest]
                if amount is not None:
                    is_smooth = value._storage == "f32"
                    place = place_among(term.drift for term in terms) if is_smooth else None
                    drifts[path] = Drift(amount, place)
        follower.tile.note(Role.LOST, lost)
    return follower.mark(value, drifts)


def _term(follower: Follower, operand: Any, path: Path) -> _Term:
    if operand._size == 1:
        return _Term(operand, follower.of(operand).get(()))
    return _Term(operand._member(path[0]), follower.of(operand).get(path))
