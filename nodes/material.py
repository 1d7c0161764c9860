"""A whole graph as one description, and that as a Material."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import Any, NamedTuple

from ..edsl.calls.material import Material
from ..edsl.calls.shader import Shader
from ..edsl.lib.bsdf import BSDF
from ..edsl.lib.flatten import flatten
from ..edsl.lib.normals import displaced_normal
from ..edsl.lib.undisplaced import bumped_in_object, undisplaced
from ..edsl.tracer.body import active
from ..edsl.tracer.lru import LruCache
from ..edsl.types.basic_types import Color
from ..edsl.types.pbr import PBR
from ..edsl.types.surface import Surface
from .conversions import convert
from .errors import NodeWarning
from .expression import SURFACE, Expr, Rise, call, in_order
from .graph import Graph, Node
from .kinds.normals import fixed_width
from .pose import Pose
from .run import Inputs, Runner
from .shader_tree import NO, YES, Sides, is_clear, is_shadeless, shows_inside, transmits
from .slopes import lower, replaced
from .walk import Walk

_BLACK = "so it is black, as in Cycles"
_structures: LruCache[Material] = LruCache(128)
_materials: LruCache[Material] = LruCache(1024)


@dataclass(frozen=True, eq=False)
class Description:
    """How to compute a material's PBR from `SURFACE`."""

    name: str
    result: Expr
    titles: Mapping[str, str]  # by key: the node that an expression is the result of
    labels: frozenset[str]  # the titles that the artist wrote
    warnings: tuple[NodeWarning, ...]
    pose: Pose
    unlowered: Expr  # the result while it still had its Rises
    nodes: Mapping[str, NodeWarning] = field(default_factory=dict)  # by key: the way to each
    sides: Sides = Sides.ALIKE
    hides_back: bool = True  # whether a closed shape never shows a back that differs


class Displaced(Enum):
    """How far the mesh that is baked has been moved by the material's displacement."""

    NOT = auto()
    AS_IN_A_RENDER = auto()
    MORE_COARSELY = auto()


def describe(
    graph: Graph,
    *,
    for_script: bool = False,
    mesh: Displaced = Displaced.NOT,
    has_backs: bool = False,
) -> Description:
    """Translate a graph. Raises Untraceable. For a script, most values cannot be edited.

    `has_backs` says that the caller sees to `sides`, by culling or with reversed copies of faces.
    """
    reading, sides = _read(graph, for_script, mesh, NO), Sides.ALIKE
    if reading.walk.side_warnings and has_backs:
        if is_clear(_read(graph, for_script, mesh, YES).shader):
            sides = Sides.FRONT_ONLY
        elif not transmits(reading.shader):  # The back of glass is its inside.
            reading, sides = _read(graph, for_script, mesh, None), Sides.DIFFERENT
    walk, shader, given = reading
    walk.warnings += walk.side_warnings if sides is Sides.ALIKE else ()
    if is_shadeless(shader, asks_ray=bool(walk.ray_warnings)):
        given = {"unlit": True}
    else:
        walk.warnings += walk.ray_warnings
    description = _finished(walk, call(flatten, SURFACE, shader, **given))
    is_solid = sides is not Sides.DIFFERENT or not shows_inside(shader)
    return replace(description, sides=sides, hides_back=is_solid)


class _Reading(NamedTuple):
    walk: Walk
    shader: Expr
    given: dict[str, Any]  # the other arguments of `flatten`


def _read(graph: Graph, for_script: bool, mesh: Displaced, side: Expr | None) -> _Reading:
    walk, given = Walk(graph, for_script=for_script), dict[str, Any]()
    walk.side = side
    if graph.tree.output is None:
        walk.warnings.append(NodeWarning(graph.name, "", f"it has no Material Output, {_BLACK}"))
        return _Reading(walk, call(BSDF), given)
    output = graph.tree.nodes[graph.tree.output]
    if (bumped := walk.finish(lambda: _displaced(walk, output, mesh))) is not None:
        walk.restart(bumped)
        given["normal"] = bumped
    shader = walk.finish(lambda: _shader(walk, output))
    given |= walk.finish(lambda: _gltf_channels(walk))
    given |= walk.finish(lambda: _inside(walk, output, shader))
    return _Reading(walk, shader, given)


def describe_displacement(graph: Graph) -> Description:
    """As `SceneMaterial.displacement` wants it. Neither of those channels holds a negative."""
    walk, output = Walk(graph), graph.tree.nodes[graph.tree.output or ""]
    offset = walk.finish(lambda: walk.view(walk.root, output)["Displacement"])
    both = {"emission": call(Color, offset), "specular_color": call(Color, -offset)}
    return _finished(walk, call(PBR, **both))


def _finished(walk: Walk, result: Expr) -> Description:
    warnings, pose, lowered = _warnings(walk, result), Pose(result), lower(result, walk)
    name, labels = walk.graph.name, frozenset(walk.labels)
    return Description(name, lowered, walk.titles, labels, warnings, pose, result, walk.nodes)


def describe_part(graph: Graph, find: Callable[[Walk], Expr]) -> Description:
    """For a PBR that `find` makes of any nodes. They see the normal that the shader's nodes do."""
    walk = Walk(graph)
    walk.side = NO
    if graph.tree.output:
        output = graph.tree.nodes[graph.tree.output]
        if (bumped := walk.finish(lambda: _displaced(walk, output, Displaced.NOT))) is not None:
            walk.restart(bumped)
    return _finished(walk, find(walk))


def _warnings(walk: Walk, result: Expr) -> tuple[NodeWarning, ...]:
    graph, found = walk.graph, list(walk.warnings)
    for expr in in_order([result], into_routines=True) if walk.stand_ins else ():
        found += walk.stand_ins.get(expr.key, ())
    if graph.working_space != Graph.working_space:
        message = f"its colours are in {graph.working_space}, and are baked as if in Rec.709"
        found.append(NodeWarning(graph.name, "", message))
    first: dict[str, NodeWarning] = {}  # of the uses of a group
    for warning in found:
        first.setdefault(str(warning), warning)
    return tuple(first.values())


def _displaced(walk: Walk, output: Node, mesh: Displaced) -> Expr | None:
    """The normal that the Displacement output leaves, which every other node then starts from."""
    node = walk.view(walk.root, output)
    if not node.linked("Displacement") or not node["Displacement"].varies:
        return None
    method, offset = walk.graph.displacement_method, node["Displacement"]
    if mesh is Displaced.AS_IN_A_RENDER and method == "DISPLACEMENT":
        return None
    if mesh is Displaced.NOT:
        if method != "BUMP":
            node.warn("displacement is baked as bump. Only a glTF export moves the surface")
        normal = call(displaced_normal, SURFACE, Rise(offset, fixed_width(node.version)))
    else:
        rest = call(undisplaced, SURFACE, node.object_to_world, node.world_to_object)
        rise = Rise(replaced(offset, {SURFACE.key: rest}, walk), fixed_width(node.version))
        normal = call(displaced_normal, rest, rise)
        if method == "BOTH":
            normal = call(bumped_in_object, rest, rise, node.world_to_object)
    walk.titles[normal.key] = "displaced"
    return normal


def _shader(walk: Walk, output: Node) -> Expr:
    node = walk.view(walk.root, output)
    if output.inputs["Volume"].link:
        if not node.linked("Surface"):
            return node["Volume"]
    elif not output.inputs["Surface"].link:
        node.warn(f"nothing leads to its Surface, {_BLACK}")
    return node["Surface"]


def _inside(walk: Walk, output: Node, shader: Expr) -> dict[str, Expr]:
    """The volume under a surface, which shows only through glass or alpha."""
    node = walk.view(walk.root, output)
    if not (output.inputs["Volume"].link and node.linked("Surface") and shows_inside(shader)):
        return {}
    if not transmits(shader):
        node.warn("the volume is left out, as glTF has volumes only under glass")
        return {}
    walk.is_inside = True
    return {"volume": node["Volume"]}


def _gltf_channels(walk: Walk) -> dict[str, Expr]:
    """What the group "glTF Material Output" is given."""
    if walk.graph.gltf_output is None:
        return {}
    node = walk.view(walk.root, walk.graph.tree.nodes[walk.graph.gltf_output])
    found = {}
    for identifier, socket in node.data.inputs.items():
        is_thick = socket.name == "Thickness" and node.differs(identifier, 0)
        if is_thick or (socket.name == "Occlusion" and node.linked(identifier)):
            value = convert(node[identifier], socket.type, "VALUE", walk.graph.version)
            found[socket.name.lower()] = value
    return found


def to_material(description: Description, inputs: Inputs) -> Material:
    """The material, which is the same object for the same structure, and so keeps its programs."""
    result = description.result

    def make() -> Material:
        runner = Runner(inputs, description.titles, description.nodes)

        def node_material(sh: Shader, s: Surface) -> PBR:
            shaded: PBR = runner.run(sh, result, {SURFACE.key: s})
            description.pose.correct(active().trace.reads)
            return shaded

        return Material(node_material, description.name)

    # Materials that differ only in their names and values share their compiled programs.
    structure = result.key, repr(inputs.compiled_in), inputs.prefix
    first = _structures.get(structure, make)
    return _materials.get((description.name, first), lambda: first.renamed(description.name))
