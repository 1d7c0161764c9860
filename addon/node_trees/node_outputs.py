"""The outputs of a material's nodes that hold numbers, by the names that a person would use."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import Any, NamedTuple

from ...edsl.errors import ShadeloomError
from ...loading.names import near_names
from ...nodes.conversions import TYPES
from ...nodes.graph import MAX_NESTING, MAX_NODES, Link
from ...nodes.shown import describe_output
from ..scene.procedural import active_output
from .node_graph import read_graph, read_group
from .node_material import NodeMaterial, from_description


class Output(NamedTuple):
    """An output socket, in one use of its group."""

    title: str  # as `Rust/Noise Texture: Color`, which no other has
    nodes: tuple[Any, ...]  # the group nodes that lead to it, and then its own
    socket: Any

    def spellings(self) -> list[list[str]]:
        """From the most exact."""
        node = self.nodes[-1]
        groups = "".join(f"{each.name}/" for each in self.nodes[:-1])
        stems = [self.title.removesuffix(f": {self.socket.name}"), groups + node.name]
        forms = [stems, [node.label or node.name], [node.name]]
        return [[*(f"{s}: {self.socket.name}" for s in each), *each] for each in forms]


def outputs_of(material: Any) -> list[Output]:
    return list(islice(_outputs(material.node_tree, "", ()), 4 * MAX_NODES))


def _outputs(tree: Any, prefix: str, groups: tuple[Any, ...]) -> Iterator[Output]:
    uses = Counter(text for node in tree.nodes for text in {node.label, node.name})
    titles = {
        node: prefix + (node.label if node.label and uses[node.label] == 1 else node.name)
        for node in tree.nodes
        if node.label or node.type != "REROUTE"
    }
    for node, title in titles.items():
        sockets = [each for each in node.outputs if each.enabled and each.type in TYPES]
        for socket in sockets:
            yield Output(title + f": {socket.name}" * (len(sockets) > 1), (*groups, node), socket)
    for node, title in titles.items():
        if getattr(node, "node_tree", None) and not node.mute and len(groups) < MAX_NESTING:
            yield from _outputs(node.node_tree, f"{title}/", (*groups, node))


def matching(material: Any, text: str) -> list[Output]:
    """Those that the text names in the most exact way."""
    outputs, wanted = outputs_of(material), text.strip().casefold()
    if exact := [each for each in outputs if each.title == text]:
        return exact[:1]
    for ways in zip(*(each.spellings() for each in outputs), strict=True):
        pairs = zip(outputs, ways, strict=True)
        if found := [each for each, texts in pairs if wanted in map(str.casefold, texts)]:
            return found
    return []


def find_output(material: Any, text: str) -> Output:
    """A node alone stands for its first output that is linked."""
    found = matching(material, text)
    if len(nodes := {each.nodes: each.title for each in reversed(found)}) > 1:
        listed = ", ".join(f"'{title}'" for title in sorted(nodes.values())[:6])
        raise ShadeloomError(f"Several nodes are called '{text}': write one of {listed}")
    if found:
        return max(found, key=lambda each: each.socket.is_linked)
    outputs = outputs_of(material)
    known = {way: each.title for each in outputs[::-1] for ways in each.spellings() for way in ways}
    raise ShadeloomError(
        f"{material.name} has no node '{text}' that gives a number, a vector or a colour. "
        + near_names(text, known)
    )


def trace_output(material: Any, obj: Any, output: Output, backend: str) -> NodeMaterial:
    """A material that names the output as `nodes.shown.name_of_output` says."""
    graph = read_graph(material, obj, [active_output(material), output.nodes[0]])
    groups = [
        (group.name, read_group(material, obj, group.node_tree, [inner]))
        for group, inner in pairwise(output.nodes)
    ]
    link = Link(output.nodes[-1].name, output.socket.identifier)
    return from_description(describe_output(graph, groups, link), backend)
