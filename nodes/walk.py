"""Following links back from an output, to describe what it holds."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from . import structure, zones
from .conversions import TYPES, convert, zero
from .errors import NodeWarning, Untraceable
from .expression import Expr, Setting
from .graph import MAX_NODES, Graph, Link, Node, Tree
from .scope import Found, Scope
from .slim_tables import ramp_luminance
from .table import all_kinds
from .view import NodeView

_FOLLOWERS = {**structure.FOLLOWERS, **zones.FOLLOWERS}
_INLINES_SINCE = (5, 0)
_DEPTH = 40  # links followed in one go, well within Python's limit on recursion


class _TooDeep(Exception):
    """Asks for an output to be worked out first, from the top of the stack."""


class Walk:
    """The state of one translation."""

    def __init__(self, graph: Graph, *, for_script: bool = False) -> None:
        self.graph, self.for_script = graph, for_script
        self.root = Scope(graph.tree)
        self.warnings: list[NodeWarning] = []
        self.titles: dict[str, str] = {}  # by key: the node that an expression is the result of
        self.nodes: dict[str, NodeWarning] = {}  # the same, as the way to that node
        self.labels: set[str] = set()
        self.kinds: dict[str, Any] = {}  # by key: the types of what sockets hold
        self.level: set[str] = set()  # the keys of values that have no slope, for a bump
        self.groups: dict[Any, Scope] = {}
        self.plain: dict[Tree, bool] = {}
        self.stand_ins: dict[str, list[NodeWarning]] = {}  # by key: warnings if it is used
        self.bumped: Expr | None = None  # the normal after displacement
        self.side: Expr | None = None  # what Backfacing gives, if the faces do not tell
        self.side_warnings: list[NodeWarning] = []  # one for each use of Backfacing
        self.ray_warnings: list[NodeWarning] = []  # one for each use of Light Path
        self.is_inside = False  # whether it follows the volume under a surface
        self._used: dict[Tree, set[Link]] = {}
        self._depth = self._size = 0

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
        self.level.add(bumped.key)
        self.kinds[bumped.key], self._size = TYPES["VECTOR"], 0

    def rename(self, old: Expr, new: Expr) -> None:
        """Carry over what is known of an expression to one that takes its place."""
        tables: tuple[dict[str, Any], ...] = self.titles, self.nodes, self.kinds
        for known in tables:
            if old.key in known:
                known[new.key] = known[old.key]
        if old.key in self.level:
            self.level.add(new.key)

    def count(self, scope: Scope, name: str, size: int) -> None:
        """Note that the program grows by so many nodes, once for each name in a scope."""
        if not scope.is_function and name not in scope.counted:
            scope.counted.add(name)
            self._size += size
        if self._size > MAX_NODES:
            reason = f"it has over {MAX_NODES:,} nodes, counting each use of a group or zone"
            raise Untraceable(NodeWarning(self.graph.name, "", reason))

    def view(self, scope: Scope, node: Node) -> NodeView:
        return NodeView(self, scope, node)

    def is_used(self, tree: Tree, node: Node, output: str) -> bool:
        if tree not in self._used:
            sockets = (each for other in tree.nodes.values() for each in other.inputs.values())
            self._used[tree] = {socket.link for socket in sockets if socket.link}
        return Link(node.name, output) in self._used[tree]

    def converted(self, found: Found | None, wanted: str, *, routed: bool) -> Found | None:
        """A value on reaching a socket of some type, or None if its link is ignored.

        A `routed` one is only passed on, as by a group's socket. There Blender 5 converts nothing
        but plain values, and Blender 4 takes a boolean for an integer.
        """
        if found is None or found.value is None:
            return None
        if routed and found.type in TYPES and wanted in TYPES and found.type != wanted:
            if self.inlines and not found.value.folds:
                return found
            if not self.inlines and wanted == "BOOLEAN":
                wanted = "INT"
        may_slim = (found.type, wanted) == ("RGBA", "VALUE") and not self.for_script
        value = ramp_luminance(found.value, self.graph.version) if may_slim else None
        if value is None:
            value = convert(found.value, found.type, wanted, self.graph.version)
        elif found.value.key in self.titles:
            self.titles[value.key] = self.titles[found.value.key]
        if value is not None and wanted in TYPES:
            self.kinds[value.key] = TYPES[wanted]
        return None if value is None else Found(value, wanted, found.linked)

    @property
    def inlines(self) -> bool:
        """Whether Blender resolves groups, reroutes and muted nodes, or else Cycles does."""
        return self.graph.version >= _INLINES_SINCE

    def input(self, scope: Scope, node: Node, identifier: str, *, routed: bool = False) -> Found:
        """An input, in its own type unless it is `routed`."""
        socket = node.inputs[identifier]
        arriving = self.output(scope, socket.link) if socket.link else None
        if found := self.converted(arriving, socket.type, routed=routed):
            return found
        if socket.type not in TYPES or socket.value is None:
            return Found(socket.value or zero(socket.type), socket.type, linked=False)
        is_control = scope.tree is self.graph.tree and "node_tree" in node.properties
        title = socket.name if is_control else ""
        name = scope.address(node, identifier)
        setting = Setting(name, TYPES[socket.type], socket.value, title, socket.limits)
        # Blender 5 links in the value that is typed into a group's socket, if the socket shows it.
        return Found(setting, socket.type, routed and self.inlines and not socket.hides_value)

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
        self.count(scope, node.name, int(node.kind != "NodeReroute"))
        if node.name in scope.tree.broken:
            view.warn("an invalid link into it is left out")
        if node.bypass is not None:
            return structure.bypass(view, output)
        if follow := _FOLLOWERS.get(node.kind):
            return follow(view, output)
        kind = all_kinds().get(node.kind)
        if kind is None or kind.translate is None:
            view.refuse(kind.note if kind else f"nodes of the type {node.kind} are not known")
        value = kind.translate(view, output)
        self.name(view, output, value)
        if socket.type in TYPES:
            self.kinds[value.key] = TYPES[socket.type]
        return Found(value, socket.type)

    def name(self, node: NodeView, output: str, value: Expr) -> None:
        """Note what to call a node's result."""
        outputs: Mapping[str, Any] = node.data.outputs
        several = sum(map(node.used, outputs)) > 1
        title = f"{node.title} {outputs[output].name}" if several else node.title
        self.nodes.setdefault(value.key, node.warning(""))
        if node.data.label:
            self.labels.add(title)
        if self.titles.get(value.key) not in self.labels:
            self.titles[value.key] = title
