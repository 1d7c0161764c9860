"""A whole graph as one description, and that as a Material."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from ..edsl.lib.flatten import flatten
from ..edsl.lib.normals import displaced_normal
from ..edsl.material import Material
from ..edsl.pbr import PBR
from ..edsl.shader import Shader
from ..edsl.surface import Surface
from .errors import NodeWarning, Untraceable
from .expression import SURFACE, Expr, Rise, call, in_order
from .graph import Graph, Node
from .run import Inputs, Runner
from .slopes import lower
from .walk import Walk

_KEPT_MATERIALS = 64
_materials: dict[object, Material] = {}


@dataclass(frozen=True, eq=False)
class Description:
    """How to compute a material's PBR from `SURFACE`."""

    name: str
    result: Expr
    titles: Mapping[str, str]  # by key: the node that an expression is the result of
    labels: frozenset[str]  # the titles that the artist wrote
    warnings: tuple[NodeWarning, ...]


def describe(graph: Graph) -> Description:
    """Translate a graph. Raises Untraceable."""
    if graph.tree.output is None:
        raise Untraceable(graph.name, "", "it has no Material Output")
    walk, output = Walk(graph), graph.tree.nodes[graph.tree.output]
    bumped = walk.finish(lambda: _displaced(walk, output))
    if bumped is not None:
        walk.restart(bumped)
    shader = walk.finish(lambda: _shader(walk, output))
    result = call(flatten, SURFACE, shader, **({} if bumped is None else {"normal": bumped}))
    live = [expr.key for expr in in_order([result], into_routines=True)]
    stand_ins = [warning for key in live for warning in walk.stand_ins.get(key, ())]
    warnings = tuple(dict.fromkeys([*walk.warnings, *stand_ins]))
    result = lower(result, walk.rename)
    return Description(graph.name, result, walk.titles, frozenset(walk.labels), warnings)


def _displaced(walk: Walk, output: Node) -> Expr | None:
    """The normal that the Displacement output leaves, which every other node then starts from."""
    node = walk.view(walk.root, output)
    if not node.linked("Displacement") or not node["Displacement"].varies:
        return None
    if walk.graph.displacement_method != "BUMP":
        node.warn("displacement is baked as bump, and does not move the surface")
    normal = call(displaced_normal, SURFACE, Rise(node["Displacement"]))
    walk.titles[normal.key] = "displaced"
    return normal


def _shader(walk: Walk, output: Node) -> Expr:
    node = walk.view(walk.root, output)
    if output.inputs["Volume"].link:
        if not node.linked("Surface"):
            return node["Volume"]
        node.warn("the volume is left out")
    return node["Surface"]


def to_material(description: Description, inputs: Inputs) -> Material:
    """The material, which is the same object for the same structure, and so keeps its programs."""
    result = description.result
    key = description.name, result.key, repr(inputs.compiled_in)
    material = _materials.pop(key, None)
    if material is None:
        runner = Runner(inputs, description.titles)

        def node_material(sh: Shader, s: Surface) -> PBR:
            shaded: PBR = runner.run(sh, result, {SURFACE.key: s})
            return shaded

        material = Material(node_material, description.name)
    _materials[key] = material
    if len(_materials) > _KEPT_MATERIALS:
        del _materials[next(iter(_materials))]
    return material
