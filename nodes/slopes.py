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
    while ready := _innermost(result):
        heights = [rise.parts[0] for rise in ready]
        shared = _shared(result, ready, walk)
        # One routine for all, since bumps often share the costly part of their heights.
        items = [*heights, *(each for each in shared or () if each not in heights)]
        routine, arguments = _routine(Items(items), walk)
        if shared is None:
            found = call(rises, SURFACE, routine, Items(heights), *arguments)
        else:
            kinds = [walk.kinds[each.key] for each in items]
            found = call(rises_and_values, SURFACE, routine, kinds, len(ready), *arguments)
        new = {rise.key: found[index] for index, rise in enumerate(ready)}
        for each in shared or ():
            new[each.key] = found[len(ready) + items.index(each)]
            walk.rename(each, new[each.key])
        result = _replaced(result, new, walk)
    return result


def _routine(items: Expr, walk: Walk) -> tuple[Routine, list[Expr]]:
    """The function that gives the items, and its arguments after the surface."""
    level = [each for each in in_order([items], stop=walk.level) if each.key in walk.level]
    given = {
        each.key: Argument(each.key, walk.kinds[each.key], walk.titles.get(each.key, "level"))
        for each in level
    }
    items = _replaced(items, given, walk)
    controls = [each for each in in_order([items]) if isinstance(each, Setting) and each.title]
    return Routine("heights", [SURFACE, *given.values(), *controls], items), [*level, *controls]


def _shared(result: Expr, ready: list[Expr], walk: Walk) -> list[Expr] | None:
    """The sockets that the heights have in common with the rest of the material.

    If the loop that measures slopes hands them out, their code is compiled only once. None means
    that the rest needs more than sockets can carry, and has to compute the heights itself.
    """
    if sum(isinstance(each, Rise) for each in in_order([result])) > len(ready):
        return None
    within = {
        each.key: each
        for each in in_order([rise.parts[0] for rise in ready], stop=walk.level)
        if each.varies and each.key not in walk.level
        if not (isinstance(each, Field) and each.parts[0] is SURFACE)
    }
    sockets = within.keys() & walk.kinds.keys()
    rest = list(in_order([result], stop={*sockets, *(rise.key for rise in ready)}))
    compounds = within.keys() - sockets
    if any(each.key not in sockets and _picks_from(each, compounds) for each in rest):
        return None
    heights = {rise.parts[0].key: rise.parts[0] for rise in ready}
    return [heights.get(each.key, each) for each in rest if each.key in sockets]


def _picks_from(expr: Expr, compounds: Container[str]) -> bool:
    """Whether it is an output of one of these textures or groups."""
    picks = isinstance(expr, Field) or getattr(expr, "function", None) is operator.getitem
    return picks and expr.parts[0].key in compounds


def _replaced(root: Expr, changes: Mapping[str, Expr], walk: Walk) -> Expr:
    new = dict(changes)
    for expr in in_order([root], stop=changes):
        if expr.key not in new and any(part.key in new for part in expr.parts):
            new[expr.key] = expr.rebuilt([new.get(part.key, part) for part in expr.parts])
            walk.rename(expr, new[expr.key])
    return new.get(root.key, root)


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
