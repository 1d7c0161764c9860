"""Blender 5's repeat zones, closures, bundles and menus. All are resolved before tracing."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

from ..edsl.types.basic_types import Bool, Int
from .expression import call
from .graph import MAX_NESTING, Node, Tree
from .run import fold
from .scope import Found, Scope
from .structure import as_output, read
from .view import NodeView

MAX_ROUNDS = 256  # each is written out, as it is in Cycles

Bundle = Mapping[str, Callable[[], Found]]


class Closure(NamedTuple):
    """The zone that ends in `last`, and where it stands."""

    scope: Scope
    last: Node


def _inside(tree: Tree, last: Node) -> frozenset[str]:
    """The zone's first node, and all that depend on it."""
    zone, size = {last.properties.get("paired_input", "")}, 0
    while len(zone) > size:
        size = len(zone)
        for node in reversed(list(tree.nodes.values())):
            sources = (socket.link.node for socket in node.inputs.values() if socket.link)
            if node is not last and any(source in zone for source in sources):
                zone.add(node.name)
    return frozenset(zone)


def _first_of(node: NodeView, scope: Scope, last: Node) -> NodeView:
    if "paired_input" not in last.properties:
        node.refuse("its zone has no input node")
    return node.walk.view(scope, scope.tree.nodes[last.properties["paired_input"]])


def _repeat(node: NodeView, output: str) -> Found:
    walk, scope, last = node.walk, node.scope, node.data
    if last.name not in scope.inner:
        first = _first_of(node, scope, last)
        rounds = fold(first["Iterations"])
        if rounds is None or rounds > MAX_ROUNDS:
            first.refuse(f"its iterations must be a plain number, up to {MAX_ROUNDS}")
        state, zone = partial(read, first), _inside(scope.tree, last)
        for index in range(rounds):
            given = partial(_round, state, index)
            inside = Scope(scope.tree, given, scope, zone, scope.depth, scope.groups)
            state = partial(walk.input, inside, last, routed=True)
        scope.inner[last.name] = state
    return as_output(node, output, scope.inner[last.name](output))


def _round(state: Callable[[str], Found], index: int, identifier: str) -> Found:
    return Found(call(Int, index), "INT") if identifier == "Iteration" else state(identifier)


def _named(node: NodeView, skip: str = "") -> Bundle:
    inputs = node.data.inputs
    return {inputs[each].name: partial(read, node, each) for each in inputs if each != skip}


def _take(bundle: Bundle | None, name: str) -> Found | None:
    return bundle[name]() if bundle and name in bundle else None


def _evaluate_closure(node: NodeView, output: str) -> Found:
    closure, name = read(node, "Closure").value, node.data.outputs[output].name
    arguments = _named(node, skip="Closure")
    results = {each.name: key for key, each in closure.last.inputs.items()} if closure else {}
    if name not in results:
        return as_output(node, output, _take(arguments, name))
    if node.data.name not in node.scope.inner:
        first, tree = _first_of(node, *closure).data, closure.scope.tree
        if node.scope.depth > MAX_NESTING:
            node.refuse("its closure evaluates itself")

        def given(identifier: str) -> Found | None:
            return _take(arguments, first.outputs[identifier].name)

        zone = _inside(tree, closure.last)
        inside = Scope(tree, given, closure.scope, zone, node.scope.depth + 1, closure.scope.groups)
        node.scope.inner[node.data.name] = inside
    inside = node.scope.inner[node.data.name]
    found = node.walk.input(inside, closure.last, results[name], routed=True)
    return as_output(node, output, found)


def _separate_bundle(node: NodeView, output: str) -> Found:
    found = _take(read(node, "Bundle").value, node.data.outputs[output].name)
    return as_output(node, output, found)


def _join_bundles(node: NodeView, output: str) -> Found:
    bundles = [read(node, identifier).value or {} for identifier in node.data.inputs]
    return Found(
        {name: item for each in reversed(bundles) for name, item in each.items()}, "BUNDLE"
    )


def _menu_switch(node: NodeView, output: str) -> Found:
    choice = read(node, "Menu").value
    inputs = [identifier for identifier in node.data.inputs if identifier != "Menu"]
    chosen = dict(zip(node.properties["enum_items"], inputs, strict=False)).get(choice)
    if output in inputs:
        return Found(call(Bool, output == chosen), "BOOLEAN")
    return as_output(node, output, read(node, chosen) if chosen else None)


FOLLOWERS: Mapping[str, Callable[[NodeView, str], Found]] = {
    "GeometryNodeRepeatOutput": _repeat,
    "NodeClosureOutput": lambda node, _: Found(Closure(node.scope, node.data), "CLOSURE"),
    "NodeEvaluateClosure": _evaluate_closure,
    "NodeCombineBundle": lambda node, _: Found(_named(node), "BUNDLE"),
    "NodeSeparateBundle": _separate_bundle,
    "NodeJoinBundle": _join_bundles,
    "GeometryNodeMenuSwitch": _menu_switch,
    "FunctionNodeInputMenu": lambda node, _: Found(node.properties["value"], "MENU"),
}
