"""Nodes that only route values: groups, reroutes and muted nodes."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from .conversions import TYPES, convert, zero
from .expression import SURFACE, Argument, Call, Items, Routine, in_order
from .graph import Tree
from .scope import Found, Scope
from .view import NodeView

# What these need to know of their inputs does not pass through a function's parameters.
_SEE_THROUGH = (
    "ShaderNodeBump",
    "ShaderNodeFresnel",
    "ShaderNodeLayerWeight",
    "GeometryNodeRepeatInput",
    "GeometryNodeMenuSwitch",
)


def read(node: NodeView, identifier: str) -> Found:
    """An input of any type."""
    return node.walk.input(node.scope, node.data, identifier)


def as_output(node: NodeView, output: str, found: Found | None) -> Found:
    """A value that leaves through an output, in that output's type."""
    wanted = node.data.outputs[output].type
    if found is not None and found.value is not None:
        value = convert(found.value, found.type, wanted)
        if value is not None:
            return Found(value, wanted, found.linked)
    return Found(zero(wanted), wanted, linked=False)


def bypass(node: NodeView, output: str) -> Found:
    """A muted node passes on the link into one of its inputs."""
    source = (node.data.bypass or {}).get(output)
    if source is None:
        return Found(None, node.data.outputs[output].type)
    return as_output(node, output, read(node, source))


def _pass_on(node: NodeView, output: str) -> Found:
    return as_output(node, output, read(node, next(iter(node.data.inputs))))


def _group_input(node: NodeView, output: str) -> Found:
    return as_output(node, output, node.scope.given(output) if node.scope.given else None)


def _is_plain(tree: Tree) -> bool:
    """Whether it can be a function from numbers to numbers."""
    for node in tree.nodes.values():
        inner = node.properties.get("node_tree")
        if node.kind in _SEE_THROUGH or (inner and not _is_plain(inner)):
            return False
        if any(socket.link and socket.type not in TYPES for socket in node.inputs.values()):
            return False
    return True


def _group(node: NodeView, output: str) -> Found:
    tree: Tree | None = node.properties["node_tree"]
    if tree is None:
        node.refuse("its node group is missing")
    if tree.output is None or output not in tree.nodes[tree.output].inputs:
        return as_output(node, output, None)
    is_plain = node.data.outputs[output].type in TYPES and _is_plain(tree)
    if is_plain and (found := _call_group(node, tree, tree.output, output)):
        return found
    inside = Scope(tree, lambda identifier: read(node, identifier), depth=node.scope.depth)
    inside = node.scope.inner.setdefault(node.data.name, inside)
    return as_output(node, output, node.walk.input(inside, tree.nodes[tree.output], output))


def _call_group(node: NodeView, tree: Tree, last: str, output: str) -> Found | None:
    """Call the group as a function, which has just the inputs and outputs that matter here."""
    walk, sockets = node.walk, node.data.inputs
    arguments = {
        identifier: Argument(f"{tree.name}/{identifier}", TYPES[socket.type], socket.name)
        for identifier, socket in sockets.items()
        if socket.type in TYPES
    }

    def given(identifier: str) -> Found:
        return Found(arguments[identifier], sockets[identifier].type, linked[identifier])

    taken = {
        socket.link.output
        for inner in tree.nodes.values()
        for socket in inner.inputs.values()
        if socket.link and tree.nodes[socket.link.node].kind == "NodeGroupInput"
    }
    linked = {name: node.linked(name) for name in arguments if name in taken}
    inside = walk.groups.setdefault((tree, *linked.values()), Scope(tree, given))
    wanted = [
        name
        for name, socket in node.data.outputs.items()
        if name == output or (node.used(name) and socket.type in TYPES)
    ]
    results = [walk.input(inside, tree.nodes[last], name) for name in wanted]
    result = Items([each.value for each in results]) if len(wanted) > 1 else results[0].value
    needed = {each.key for each in in_order([result])}
    if walk.bumped is not None and walk.bumped.key in needed:
        return None  # it would measure the displacement's slope all over again
    passed = {name: each for name, each in arguments.items() if each.key in needed}
    surface = [SURFACE] * (SURFACE.key in needed)
    routine = Routine(tree.name, [*surface, *passed.values()], result)
    called = Call(routine, [*surface, *(node[name] for name in passed)], {})
    value = called[wanted.index(output)] if len(wanted) > 1 else called
    walk.name(node, output, value)
    return Found(value, node.data.outputs[output].type, results[wanted.index(output)].linked)


FOLLOWERS: Mapping[str, Callable[[NodeView, str], Found]] = {
    "NodeReroute": _pass_on,
    "NodeImplicitConversion": _pass_on,
    "NodeGroupInput": _group_input,
    "GeometryNodeRepeatInput": _group_input,
    "NodeClosureInput": _group_input,
    "ShaderNodeGroup": _group,
}
