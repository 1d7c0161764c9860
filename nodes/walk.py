"""Following links back from an output, to describe what it holds."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from . import structure, zones
from .conversions import TYPES, convert, zero
from .errors import NodeWarning
from .expression import Expr, Setting
from .graph import Graph, Link, Node, Tree
from .scope import Found, Scope
from .table import all_kinds
from .view import NodeView

_FOLLOWERS = {**structure.FOLLOWERS, **zones.FOLLOWERS}
_DEPTH = 40  # links followed in one go, well within Python's limit on recursion


class _TooDeep(Exception):
    """Asks for an output to be worked out first, from the top of the stack."""


class Walk:
    """The state of one translation."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.root = Scope(graph.tree)
        self.warnings: dict[NodeWarning, None] = {}
        self.titles: dict[str, str] = {}  # by key: the node that an expression is the result of
        self.labels: set[str] = set()
        self.groups: dict[Any, Scope] = {}
        self.stand_ins: dict[str, list[NodeWarning]] = {}  # by key: warnings if it is used
        self.bumped: Expr | None = None  # the normal after displacement
        self._used: dict[Tree, set[Link]] = {}
        self._depth = 0

    def finish(self, work: Callable[[], Any]) -> Any:
        """The result of work that follows links, however long their chain."""
        pending: list[tuple[Scope, Link]] = []
        while True:
            try:
                if not pending:
                    return work()
                self.output(*pending[-1])
                pending.pop()
            except _TooDeep as request:
                scope, link = request.args
                if (scope, link) in pending:
                    self.view(scope, scope.tree.nodes[link.node]).refuse("its links form a loop")
                pending.append((scope, link))

    def restart(self, bumped: Expr) -> None:
        """Go on with another normal. Whatever does not depend on it comes out as before."""
        self.root, self.groups, self.bumped = Scope(self.graph.tree), {}, bumped

    def rename(self, old: Expr, new: Expr) -> None:
        if old.key in self.titles:
            self.titles[new.key] = self.titles[old.key]

    def view(self, scope: Scope, node: Node) -> NodeView:
        return NodeView(self, scope, node)

    def is_used(self, tree: Tree, node: Node, output: str) -> bool:
        if tree not in self._used:
            sockets = (each for other in tree.nodes.values() for each in other.inputs.values())
            self._used[tree] = {socket.link for socket in sockets if socket.link}
        return Link(node.name, output) in self._used[tree]

    def input(self, scope: Scope, node: Node, identifier: str) -> Found:
        """An input, in its own type."""
        socket = node.inputs[identifier]
        if socket.link:
            found = self.output(scope, socket.link)
            if found.value is not None:
                value = convert(found.value, found.type, socket.type)
                if value is not None:
                    return Found(value, socket.type, found.linked)
        if socket.type not in TYPES or socket.value is None:
            return Found(socket.value or zero(socket.type), socket.type, linked=False)
        is_control = scope.tree is self.graph.tree and "node_tree" in node.properties
        title = socket.name if is_control else ""
        name = scope.address(node, identifier)
        setting = Setting(name, TYPES[socket.type], socket.value, title, socket.limits)
        return Found(setting, socket.type, linked=False)

    def output(self, scope: Scope, link: Link) -> Found:
        """An output. Its value is None if a link from it counts as no link."""
        while scope.outer and link.node not in scope.zone:
            scope = scope.outer
        if link not in scope.known:
            if self._depth >= _DEPTH:
                raise _TooDeep(scope, link)
            self._depth += 1
            try:
                scope.known[link] = self._evaluate(scope, scope.tree.nodes[link.node], link.output)
            finally:
                self._depth -= 1
        return scope.known[link]

    def _evaluate(self, scope: Scope, node: Node, output: str) -> Found:
        view, socket = self.view(scope, node), node.outputs[output]
        if node.bypass is not None:
            return structure.bypass(view, output)
        if follow := _FOLLOWERS.get(node.kind):
            return follow(view, output)
        kind = all_kinds().get(node.kind)
        if kind is None or kind.translate is None:
            view.refuse(kind.note if kind else f"nodes of the type {node.kind} are not known")
        value = kind.translate(view, output)
        self.name(view, output, value)
        return Found(value, socket.type)

    def name(self, node: NodeView, output: str, value: Expr) -> None:
        """Note what to call a node's result."""
        outputs: Mapping[str, Any] = node.data.outputs
        several = sum(map(node.used, outputs)) > 1
        title = f"{node.title} {outputs[output].name}" if several else node.title
        if node.data.label:
            self.labels.add(title)
        if self.titles.get(value.key) not in self.labels:
            self.titles[value.key] = title
