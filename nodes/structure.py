"""Nodes that only route values: groups, reroutes and muted nodes."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial

from .conversions import TYPES, zero
from .expression import SURFACE, Argument, Call, Items, Routine, in_order
from .graph import Node, Tree
from .scope import Found, Scope
from .view import NodeView

# What these need to know of their inputs does not pass through a function's parameters.
_SEE_THROUGH = (
    "ShaderNodeAmbientOcclusion",
    "ShaderNodeBevel",
    "ShaderNodeBump",
    "ShaderNodeFresnel",
    "ShaderNodeLayerWeight",
    "GeometryNodeRepeatInput",
    "GeometryNodeMenuSwitch",
)


_LARGE = 16  # nodes


def read(node: NodeView, identifier: str) -> Found:
    """An input of any type, which the node only passes on."""
    return node.walk.input(node.scope, node.data, identifier, routed=True)


def as_output(node: NodeView, output: str, found: Found | None) -> Found:
    """A value that leaves through an output."""
    wanted = node.data.outputs[output].type
    leaving = node.walk.converted(found, wanted, routed=True)
    return leaving or Found(zero(wanted), wanted, linked=False)


def _through(node: NodeView, output: str, source: str | None) -> Found:
    """The link into an input. Without one, Blender 4 passes on zero, and Blender 5 nothing."""
    if source is not None and node.data.inputs[source].link:
        return as_output(node, output, read(node, source))
    if source is None or node.walk.inlines:
        return Found(None, node.data.outputs[output].type)
    return as_output(node, output, None)


def bypass(node: NodeView, output: str) -> Found:
    """A muted node passes on the link into one of its inputs."""
    return _through(node, output, (node.data.bypass or {}).get(output))


def _reroute(node: NodeView, output: str) -> Found:
    return _through(node, output, next(iter(node.data.inputs)))


def _pass_on(node: NodeView, output: str) -> Found:
    return as_output(node, output, read(node, next(iter(node.data.inputs))))


def _undefined(node: NodeView, output: str) -> Found:
    node.warn("this Blender does not have such a node, so its links are ignored, as in Cycles")
    return Found(None, node.data.outputs[output].type)


def _group_input(node: NodeView, output: str) -> Found:
    return as_output(node, output, node.scope.given(output) if node.scope.given else None)


def _is_plain(tree: Tree, known: dict[Tree, bool]) -> bool:
    """Whether it can be a function from numbers to numbers."""

    def is_plain(node: Node) -> bool:
        inner = node.properties.get("node_tree")
        if node.kind in _SEE_THROUGH or (inner and not _is_plain(inner, known)):
            return False
        return all(socket.type in TYPES for socket in node.inputs.values() if socket.link)

    if tree not in known:
        known[tree] = all(map(is_plain, tree.nodes.values()))
    return known[tree]


def _is_costly(tree: Tree) -> bool:
    """Whether it is large, or has a texture, a ramp or a curve."""
    names = {name for node in tree.nodes.values() for name in node.properties}
    return tree.size >= _LARGE or bool(names & {"texture_mapping", "color_ramp", "mapping"})


def _group(node: NodeView, output: str) -> Found:
    tree: Tree | None = node.properties["node_tree"]
    if tree is None:
        node.warn("its node group is missing, so it gives zero, as in Cycles")
    if tree is None or tree.output is None or output not in tree.nodes[tree.output].inputs:
        return as_output(node, output, None)
    is_plain = node.data.outputs[output].type in TYPES and _is_plain(tree, node.walk.plain)
    if is_plain and (found := _call_group(node, tree, tree.output, output)):
        return as_output(node, output, found)
    scope, groups = node.scope, (*node.scope.groups, node.data.name)
    inside = Scope(tree, partial(read, node), None, frozenset(), scope.depth, groups)
    inside = scope.inner.setdefault(node.data.name, inside)
    found = node.walk.input(inside, tree.nodes[tree.output], output, routed=True)
    return as_output(node, output, found)


def _call_group(node: NodeView, tree: Tree, last: str, output: str) -> Found | None:
    """Call the group as a function, which has just the inputs and outputs that matter here."""
    walk, sockets = node.walk, node.data.inputs
    walk.count(node.scope, f"{node.data.name}\0inside", tree.size)
    taken = {
        socket.link.output
        for inner in tree.nodes.values()
        for socket in inner.inputs.values()
        if socket.link and tree.nodes[socket.link.node].kind == "NodeGroupInput"
    }
    outside = {name: read(node, name) for name in sockets if name in taken}
    arguments = {
        name: Argument(
            f"{tree.name}/{name}", TYPES[found.type], sockets[name].name, folds=found.value.folds
        )
        for name, found in outside.items()
        if found.type in TYPES
    }

    def given(name: str) -> Found | None:
        return outside[name]._replace(value=arguments[name]) if name in arguments else None

    traits = [(outside[name].linked, each.kind, each.folds) for name, each in arguments.items()]
    inside = Scope(tree, given, groups=(*node.scope.groups, node.data.name), is_function=True)
    inside = walk.groups.setdefault((tree, *traits), inside)
    wanted = [
        name
        for name, socket in node.data.outputs.items()
        if name == output or (node.used(name) and socket.type in TYPES)
    ]
    results = [walk.input(inside, tree.nodes[last], name, routed=True) for name in wanted]
    result = Items([each.value for each in results]) if len(wanted) > 1 else results[0].value
    needed = {each.key for each in in_order([result])}
    if walk.bumped is not None and walk.bumped.key in needed:
        return None  # it would measure the displacement's slope all over again
    passed = {name: each for name, each in arguments.items() if each.key in needed}
    surface = [SURFACE] * (SURFACE.key in needed)
    routine = Routine(tree.name, [*surface, *passed.values()], result)
    if _is_costly(tree):
        routine.loop_results = [TYPES[each.type] for each in results]
    called = Call(routine, [*surface, *(outside[name].value for name in passed)], {})
    value = called[wanted.index(output)] if len(wanted) > 1 else called
    walk.name(node, output, value)
    return results[wanted.index(output)]._replace(value=value)


FOLLOWERS: Mapping[str, Callable[[NodeView, str], Found]] = {
    "NodeReroute": _reroute,
    "NodeUndefined": _undefined,
    "NodeImplicitConversion": _pass_on,
    "NodeGroupInput": _group_input,
    "GeometryNodeRepeatInput": _group_input,
    "NodeClosureInput": _group_input,
    "ShaderNodeGroup": _group,
}
