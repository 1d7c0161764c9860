"""A material's nodes as plain data. addon/node_trees/node_graph.py reads it from Blender."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

Row = tuple[float, ...]
Rows = tuple[Row, ...]

# Beyond these, a material is left to Cycles. Drivers inline every use of a group, and take ever
# longer over each further node.
MAX_NODES = 3000
MAX_NESTING = 32

# What comes before an attribute's name, in that of the value that an instance has for it.
INSTANCER_ATTRIBUTE, OBJECT_ATTRIBUTE = "instancer attribute ", "object attribute "

IDENTITY: Rows = tuple(tuple(float(i == j) for j in range(4)) for i in range(4))


class Link(NamedTuple):
    """Where an input comes from."""

    node: str
    output: str


@dataclass(frozen=True)
class Socket:
    """An input or output. Only links that are valid and not muted are here."""

    name: str
    type: str  # Blender's: VALUE, VECTOR, RGBA, INT, BOOLEAN, SHADER, MENU, BUNDLE, CLOSURE...
    value: Any = None  # a number, three numbers, or a menu's choice
    link: Link | None = None
    limits: tuple[float, float] | None = None  # of a group's input
    hides_value: bool = False


@dataclass(frozen=True)
class Ramp:
    """A colour ramp as Cycles has it: 257 rows of RGBA, from 0 to 1."""

    rows: Rows
    interpolate: bool


@dataclass(frozen=True)
class Curves:
    """Curves as Cycles has them: 257 rows from `low` to `high`, with a column for each channel.

    A row has four numbers. The combined curve of RGB Curves is applied already.
    """

    rows: Rows
    low: float
    high: float
    extrapolate: bool


@dataclass(frozen=True)
class TextureMapping:
    """The mapping in a texture node's side panel."""

    vector_type: str
    translation: Row
    rotation: Row
    scale: Row
    axes: tuple[str, str, str]  # X, Y, Z or NONE


@dataclass(frozen=True, eq=False)
class Picture:
    """An image. `read()` gives (height, width, 4) of `dtype`, with the bottom row first."""

    name: str
    read: Callable[[], Any]
    problem: str = ""  # why only Cycles can read it
    missing: bool = False
    dtype: str = "uint8"  # or uint16, float16 or float32, whose colours are times alpha already
    is_srgb: bool = False  # or else linear
    is_data: bool = False
    alpha_mode: str = "STRAIGHT"
    file: Callable[[], bytes] = bytes  # its PNG or JPEG file, if it has one that is up to date
    tiles: tuple[int, int] | None = None  # the columns and rows of UDIM tiles that lie side by side


@dataclass(frozen=True)
class SceneObject:
    """The object that is baked, or one that a node points at."""

    name: str = ""
    matrix: Rows = IDENTITY
    color: Row = (1.0, 1.0, 1.0, 1.0)
    index: int = 0
    random: float = 0.0


@dataclass(frozen=True)
class Sun:
    """The light of a Shader to RGB node."""

    name: str
    direction: Row  # towards it
    strength: Row  # for red, green and blue


@dataclass(frozen=True, eq=False)
class Node:
    """Sockets are by identifier, in Blender's order."""

    kind: str  # its bl_idname
    name: str
    label: str = ""
    properties: Mapping[str, Any] = field(default_factory=dict)
    inputs: Mapping[str, Socket] = field(default_factory=dict)
    outputs: Mapping[str, Socket] = field(default_factory=dict)
    bypass: Mapping[str, str] | None = None  # if muted: the input that each output passes on


@dataclass(frozen=True, eq=False)
class Tree:
    """The nodes that lead to the active output of a material or group."""

    name: str  # unique in the graph; empty for the material's own tree
    nodes: Mapping[str, Node]
    output: str | None
    broken: tuple[str, ...] = ()  # the nodes with a link into them that Blender shows as invalid

    @cached_property
    def contents(self) -> tuple[Any, ...]:
        """Equal for equal trees. A Picture equals only itself, as it holds Blender's image."""

        def of_node(node: Node) -> dict[str, Any]:
            own = {k: x.contents if isinstance(x, Tree) else x for k, x in node.properties.items()}
            return vars(node) | {"properties": own}

        return self.name, self.output, self.broken, *map(of_node, self.nodes.values())

    @cached_property
    def size(self) -> int:
        """The number of its nodes but reroutes, with those of every use of a group."""
        groups = (node.properties.get("node_tree") for node in self.nodes.values())
        own = sum(node.kind != "NodeReroute" for node in self.nodes.values())
        return own + sum(group.size for group in groups if group)


@dataclass(frozen=True, eq=False)
class Graph:
    """A material on an object."""

    name: str
    tree: Tree
    version: tuple[int, ...]  # Blender's
    object: SceneObject = SceneObject()
    index: int = 0  # the material's pass index
    displacement_method: str = "BUMP"
    working_space: str = "Linear Rec.709"
    occlusion_distance: float = 10.0  # the world's
    gltf_output: str | None = None  # the group node that takes what only glTF has
    is_copied: bool = False  # whether the values of other instances will replace the object's

    def equals(self, other: Graph) -> bool:
        ours, theirs = (vars(each) | {"tree": each.tree.contents} for each in (self, other))
        return ours == theirs
