"""One output of one node as a description, whether or not the material uses it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

from ..edsl.calls.functions import function
from ..edsl.calls.shader import Shader
from ..edsl.types.pbr import PBR
from ..edsl.watching import Name
from .conversions import zero
from .expression import Expr, call
from .graph import Graph, Link, Tree
from .material import Description, describe_part
from .scope import Scope
from .structure import read
from .walk import Walk

_ZONE_INPUTS = ("GeometryNodeRepeatInput", "NodeClosureInput")


@function
def shown_output(sh: Shader, value: Any) -> PBR:
    sh.value = value
    return PBR()


def name_of_output(socket_type: str) -> Name:
    """What to watch for in the material of a `describe_output`."""
    return Name(shown_output.name, "value", socket_type == "RGBA")


def describe_output(graph: Graph, groups: Sequence[tuple[str, Tree]], link: Link) -> Description:
    """`groups` are the group nodes that lead to it, each with a tree that holds the next."""
    return describe_part(graph, partial(_shown, groups, link))


def _shown(groups: Sequence[tuple[str, Tree]], link: Link, walk: Walk) -> Expr:
    scope = walk.root
    for name, tree in groups:
        _check_outside_zones(walk, scope, name)
        given = partial(read, walk.view(scope, scope.tree.nodes[name]))
        scope = Scope(tree, given, groups=(*scope.groups, name))
    _check_outside_zones(walk, scope, link.node)
    wanted = scope.tree.nodes[link.node].outputs[link.output].type
    found = walk.converted(walk.finish(lambda: walk.output(scope, link)), wanted, routed=False)
    return call(shown_output, found.value if found else zero(wanted))


def _check_outside_zones(walk: Walk, scope: Scope, name: str) -> None:
    nodes, pending, before = scope.tree.nodes, [name], set[str]()
    while pending:
        if (node := nodes[pending.pop()]).name not in before:
            before.add(node.name)
            pending += [socket.link.node for socket in node.inputs.values() if socket.link]
    closed = {nodes[each].properties.get("paired_input") for each in before}
    if any(nodes[each].kind in _ZONE_INPUTS for each in before - closed):
        walk.view(scope, nodes[name]).refuse("it lies inside a zone: show the zone's output")
