"""Each Rise as calls: the heights again, a step away, and nothing else of the material."""

from __future__ import annotations

from collections.abc import Callable

from ..edsl.lib.normals import rises
from .expression import SURFACE, Expr, Items, Rise, Routine, Setting, call, in_order

Renamed = Callable[[Expr, Expr], None]


def lower(result: Expr, renamed: Renamed) -> Expr:
    """The same without any Rise. `renamed` is told of each expression that is replaced."""
    while ready := _innermost(result):
        heights = Items([rise.parts[0] for rise in ready])
        controls = [e for e in in_order([heights]) if isinstance(e, Setting) and e.title]
        # One routine for all, since bumps often share the costly part of their heights.
        routine = Routine("heights", [SURFACE, *controls], heights)
        found = call(rises, SURFACE, routine, heights, *controls)
        new = {rise.key: found[index] for index, rise in enumerate(ready)}
        for expr in in_order([result]):
            if expr.key not in new and any(part.key in new for part in expr.parts):
                new[expr.key] = expr.rebuilt([new.get(part.key, part) for part in expr.parts])
                renamed(expr, new[expr.key])
        result = new[result.key]
    return result


def _innermost(result: Expr) -> list[Expr]:
    """The Rises whose heights depend on no other."""
    ready: list[Expr] = []
    waiting: set[str] = set()
    for expr in in_order([result]):
        is_blocked = any(part.key in waiting for part in expr.parts)
        if is_blocked or isinstance(expr, Rise):
            waiting.add(expr.key)
        if isinstance(expr, Rise) and not is_blocked:
            ready.append(expr)
    return ready
