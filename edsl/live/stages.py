"""Vertex and fragment stages, written in the language: `from shadeloom import stages`."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from ..calls.material import Material
from ..checks.session import checked
from ..errors import MisplacedStatement, OwnFramesHidden, TypeMismatch
from ..targets.raster import RasterTarget
from ..tracer.body import Body, active
from ..tracer.following import opaque
from ..types.basic_types import Bool, Float, Int, Vec4
from ..types.matrices import Matrix
from ..types.pbr import PBR
from ..types.value import coerce
from .function import declare_material, traced
from .interface import ATTRIBUTE, FIELD, Input, LiveOptions, Pipeline
from .mesh import SURFACE_INPUTS
from .pipeline import FRAGMENT, STAGE, VERTEX, Stage, trace_pipeline
from .supply import BUILT_INS, CONTEXT

__all__ = ["emit", "fragment", "instance_index", "is_front", "shade", "vertex", "vertex_index"]

_OTHER_INPUTS = "time frame object_to_world world_to_object occlusion thickness curvature bevel"


def vertex(python: Callable[..., Any]) -> Stage:
    """Make `def name(sh, corner: Attributes, ...) -> tuple[Vec4, Varyings]` a vertex stage.

    The fields of its first struct are the mesh's attributes, and further parameters are uniforms.
    It gives the position in clip space, and a struct for the fragment stage.
    """
    return Stage(python, VERTEX)


def fragment(python: Callable[..., Any]) -> Stage:
    """Make `def name(sh, point: Varyings, ...) -> Vec4` a fragment stage.

    It gives the pixel's colour, or that and a Bool which says whether to draw the pixel at all.
    """
    return Stage(python, FRAGMENT)


def emit(
    vertex: Stage,
    fragment: Stage,
    target: str = "glsl",
    values: Mapping[str, Any] | None = None,
    options: LiveOptions | None = None,
) -> Pipeline:
    """The two stages in "glsl", "hlsl" or "slang". `values` replace their parameters' defaults."""
    for stage, wanted in ((vertex, VERTEX), (fragment, FRAGMENT)):
        if not isinstance(stage, Stage) or stage.kind != wanted:
            raise TypeMismatch(f"emit() takes a function under @stages.{wanted} as its {wanted}")
    if options and options.as_arguments:
        raise TypeMismatch("a stage has no arguments: its parameters are uniforms")

    def trace() -> Pipeline:
        return traced(target, options, values, lambda each: trace_pipeline(each, vertex, fragment))

    with OwnFramesHidden():
        return checked(trace, [(s.name, s.signature.python, "") for s in (vertex, fragment)])


def _target_of(body: Body, name: str, stage: str) -> RasterTarget:
    target = body.target
    is_there = isinstance(target, RasterTarget) and not target.supply.mesh.is_in_material
    if not is_there or body.trace.once.get(STAGE) != stage:
        raise MisplacedStatement(f"stages.{name}() belongs in a {stage} stage")
    assert isinstance(target, RasterTarget)
    return target


def _built_in(name: str, kind: Any, stage: str) -> Any:
    supply = _target_of(active(), name, stage).supply
    if name not in supply.built_ins:
        supply.built_ins[name] = supply.claim(name, kind), kind, stage
    return supply.read(kind, f"{CONTEXT}.{supply.built_ins[name][0]}", BUILT_INS + name)


def is_front() -> Bool:
    """In a fragment stage, whether the triangle is seen from its front."""
    return Bool(_built_in("is_front", Bool, FRAGMENT))


def vertex_index() -> Int:
    """In a vertex stage, the number of the vertex."""
    return Int(_built_in("vertex_index", Int, VERTEX))


def instance_index() -> Int:
    """In a vertex stage, the number of the copy that an instanced draw is at."""
    return Int(_built_in("instance_index", Int, VERTEX))


def shade(material: Material, attributes: Mapping[str, Any] | None = None, **inputs: Any) -> PBR:
    """In a fragment stage, a material at this pixel, with its height worked into its normal.

    `inputs` are what it reads, in Blender's axes: uv, position, normal, world_position,
    world_normal, generated, tangent, bitangent, time, frame, object_to_world, world_to_object,
    the masks occlusion, thickness, curvature and bevel, and field for a field's value at the
    surface. `attributes` has a Vec4 or a Float for each name. Any of them may be a function, which
    gets the `Input` that it is asked for.
    """
    body = active()
    target = _target_of(body, "shade", FRAGMENT)
    if not isinstance(material, Material):
        raise TypeMismatch("stages.shade() takes a @material")
    if unknown := inputs.keys() - {*SURFACE_INPUTS, *_OTHER_INPUTS.split(), FIELD}:
        raise TypeMismatch(f"stages.shade() has no input called {min(unknown)}")
    is_direct = body.code is body.trace.once[STAGE, "code"]
    if not is_direct or body.block is not body.root or body.has_early_return:
        raise MisplacedStatement(
            "stages.shade() compares neighbouring pixels, so all must reach it: call it in the "
            "stage itself, outside any block and before any return_"
        )
    entry, wanted = declare_material(target, material, material.split(target.supply.values)[0])
    given = [_fed(target, material, each, attributes or {}, inputs) for each in wanted]

    def call(*arguments: Any) -> PBR:
        texts = (
            target.matrix_of([body.use(row)[0] for row in each])
            if isinstance(each, Matrix)
            else body.use(each)[0]
            for each in arguments
        )
        return body.temporary(PBR, f"{entry}({', '.join(texts)})", "shaded")

    shaded: PBR = opaque(call, *given)
    return shaded


def _fed(
    target: RasterTarget,
    material: Material,
    wanted: Input,
    attributes: Mapping[str, Any],
    inputs: Mapping[str, Any],
) -> Any:
    key = FIELD if wanted.role == FIELD else wanted.source.replace(" ", "_")
    is_attribute = wanted.role == ATTRIBUTE
    role = f"attributes[{wanted.source!r}]" if is_attribute else key
    thing = attributes.get(wanted.source) if is_attribute else inputs.get(key)
    if thing is None:
        raise TypeMismatch(f"{material.name} reads {role}: give that to stages.shade()")
    thing = thing(wanted) if callable(thing) else thing
    if is_attribute and (grey := Float._coerce(thing)) is not None:
        return Vec4(grey, grey, grey, 1)
    kinds = {each.source: kind for each, kind in target.supply.fed if each.role == wanted.role}
    return coerce(thing, kinds.get(wanted.source) or SURFACE_INPUTS[key], role)
