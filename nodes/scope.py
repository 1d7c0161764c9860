"""Where a node is evaluated, and what its sockets hold there."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from .graph import Link, Node, Tree


class Found(NamedTuple):
    """What a socket holds: an Expr, or a menu's choice, a bundle, a closure, or None."""

    value: Any
    type: str
    linked: bool = True  # False for a value that was typed into a socket


@dataclass(eq=False)
class Scope:
    """One use of a tree, or of a zone in it."""

    tree: Tree
    given: Callable[[str], Found | None] | None = None  # the inputs of the group or zone
    outer: Scope | None = None  # of a zone: where the nodes outside it are evaluated
    zone: frozenset[str] = frozenset()
    depth: int = 0  # of closures that are being evaluated
    groups: tuple[str, ...] = ()  # the names of the group nodes that lead here
    is_function: bool = False  # whether it serves several uses of a group
    counted: set[str] = field(default_factory=set)  # the nodes that count against the limit
    known: dict[Link, Found] = field(default_factory=dict)
    inner: dict[Any, Any] = field(default_factory=dict)  # scopes that were opened from this one

    def address(self, node: Node, part: str) -> str:
        """The name of a uniform. All uses of a group share those inside it."""
        names = [self.tree.name] * bool(self.tree.name) + [node.name, part]
        return "/".join(name.replace("\\", "\\\\").replace("/", "\\/") for name in names)
