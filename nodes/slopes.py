"""Each Rise as calls: the heights again, a step away, and nothing else of the material."""

from __future__ import annotations

import operator
from collections.abc import Container, Mapping
from typing import TYPE_CHECKING

from ..edsl.lib.normals import rises, rises_and_values
from .expression import (
    SURFACE,
    Argument,
    Expr,
    Field,
    Fixed,
    Items,
    Rise,
    Routine,
    Setting,
    call,
    in_order,
)

if TYPE_CHECKING:
    from .walk import Walk


def lower(result: Expr, walk: Walk) -> Expr:
    """The same without any Rise."""
    while ready := _next(result):
        heights, width = [rise.parts[0] for rise in ready], ready[0].parts[1]
        later = [each for each in in_order([result]) if isinstance(each, Rise)]
        shared = _shared(result, ready, {rise.key for rise in later}, walk)
        # One routine for all, since bumps often share the costly part of their heights.
        items = list({each.key: each for each in (*heights, *(shared or ()))}.values())
        routine, arguments = _routine(Items(items), walk)
        keys = [each.key for each in items]
        count = len({each.key for each in heights})
        if shared is None:
            found = call(rises, SURFACE, routine, Items(items), *arguments, width=width)
        else:
            kinds = [walk.kinds[key] for key in keys]
            found = call(rises_and_values, SURFACE, routine, kinds, count, *arguments, width=width)
        new = {rise.key: found[keys.index(rise.parts[0].key)] for rise in ready}
        # Heights that are still to be probed must not read what this loop hands out.
        new |= {rise.key: replaced(rise, new, walk) for rise in later if rise.key not in new}
        for each in shared or ():
            new[each.key] = found[count + keys.index(each.key)]
            walk.rename(each, new[each.key])
        result = replaced(result, new, walk)
    return result


def _routine(items: Expr, walk: Walk) -> tuple[Routine, list[Expr]]:
    """The function that gives the items, and its arguments after the surface."""
    level = [each for each in in_order([items], stop=walk.level) if each.key in walk.level]
    given = {
        each.key: Argument(each.key, walk.kinds[each.key], walk.titles.get(each.key, "level"))
        for each in level
    }
    items = replaced(items, given, walk)
    controls = [each for each in in_order([items]) if isinstance(each, Setting) and each.title]
    return Routine("heights", [SURFACE, *given.values(), *controls], items), [*level, *controls]


def _shared(result: Expr, ready: list[Expr], every: set[str], walk: Walk) -> list[Expr] | None:
    """The sockets that the heights have in common with the rest of the material.

    If the loop that measures slopes hands them out, their code is compiled only once. None means
    that the rest needs more than sockets can carry, and has to compute the heights itself.
    """
    within = {
        each.key: each
        for each in in_order([rise.parts[0] for rise in ready], stop=walk.level)
        if each.varies and each.key not in walk.level
        if not (isinstance(each, Field) and each.parts[0] is SURFACE)
    }
    sockets = within.keys() & walk.kinds.keys()
    rest = list(in_order([result], stop=sockets | every))
    compounds = within.keys() - sockets - {SURFACE.key}
    if any(each.key not in sockets and _picks_from(each, compounds) for each in rest):
        return None
    return [each for each in rest if each.key in sockets]


def _picks_from(expr: Expr, compounds: Container[str]) -> bool:
    """Whether it is an output of one of these textures or groups."""
    picks = isinstance(expr, Field) or getattr(expr, "function", None) is operator.getitem
    return picks and expr.parts[0].key in compounds


def replaced(root: Expr, changes: Mapping[str, Expr], walk: Walk) -> Expr:
    new = dict(changes)
    for expr in in_order([root], stop=changes):
        if expr.key not in new and any(part.key in new for part in expr.parts):
            new[expr.key] = expr.rebuilt([new.get(part.key, part) for part in expr.parts])
            walk.rename(expr, new[expr.key])
    return new.get(root.key, root)


def _next(result: Expr) -> list[Expr]:
    """Rises of one width, whose heights depend on no other."""
    ready: list[Expr] = []
    waiting: set[str] = set()
    for expr in in_order([result]):
        is_blocked = any(part.key in waiting for part in expr.parts)
        if is_blocked or isinstance(expr, Rise):
            waiting.add(expr.key)
        if isinstance(expr, Rise) and not is_blocked:
            ready.append(expr)
    return [rise for rise in ready if _width(rise) == _width(ready[0])]


def _width(rise: Expr) -> str:
    width = rise.parts[1]
    return f"{width.value:.6g}" if isinstance(width, Setting | Fixed) else width.key
