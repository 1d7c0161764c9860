"""A material as a plain function, for an engine's fragment shader to call."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from dataclasses import replace
from typing import Any, TypeVar

from ..calls.bits import is_finite
from ..calls.intrinsics import all, select
from ..calls.material import Material
from ..checks.session import checked
from ..derivatives import surfaces
from ..errors import OwnFramesHidden, ShadeloomError, TypeMismatch
from ..lib.normals import with_height_in_normal
from ..program import Program
from ..targets.base import Target
from ..targets.forms import ATOM
from ..targets.raster import RasterTarget
from ..tracer.body import INDENT, Body, Line
from ..tracer.definitions import Definition, define
from ..tracer.origins import named
from ..tracer.trace import Trace
from ..types.pbr import PBR, in_range
from ..types.surface import Surface
from .fields import SHADED
from .interface import ATTRIBUTE, SURFACE, Input, LiveFunction, LiveOptions
from .mesh import SURFACE_INPUTS
from .supply import BUILT_INS, CONTEXT

T = TypeVar("T")


def live_function(
    material: Material,
    target: str | type[Target] = "glsl",
    values: Mapping[str, Any] | None = None,
    options: LiveOptions | None = None,
) -> LiveFunction:
    """The material in a language of engines, which is a name or a subclass of its Target.

    `values` are those that a bake would get. They become the uniforms' defaults, the samplers'
    pixels, and the parameters of Python types.

        live = live_function(load_material("oak"), "glsl", {"scale": 2.0})
        call = f"{live.result} pbr = {live.entry}({', '.join(map(feed, live.inputs))});"
    """
    fixed = material.split(values or {})[0]

    def fill(language: RasterTarget) -> LiveFunction:
        return described(language, material.name, *declare_material(language, material, fixed))

    roots = [(name, thing, "") for name, thing in fixed.items()]
    roots.append((material.name, material.signature.python, ""))
    with OwnFramesHidden():
        return checked(lambda: traced(target, options, values, fill), roots)


def traced(
    target: str | type[Target],
    options: LiveOptions | None,
    values: Mapping[str, Any] | None,
    fill: Callable[[RasterTarget], T],
) -> T:
    """What `fill` makes of a new trace. It begins again once it is known to need derivatives."""
    wants: dict[Hashable, Any] = {}

    def attempt() -> T:
        language = Trace(target).target
        if not isinstance(language, RasterTarget):
            raise ShadeloomError(f"a live shader is in glsl, hlsl or slang, not {language.name}")
        language.supply.begin(options or LiveOptions(), values or {}, wants)
        return fill(language)

    first = attempt()
    return attempt() if wants else first


def whole_program(target: type[Target], material: Material, fixed: Mapping[str, Any]) -> Program:
    """What `material.program` gives for these languages."""

    def fill(language: RasterTarget) -> Program:
        entry, _ = declare_material(language, material, fixed)
        head = [*language.opening(material.name), *language.supply.declarations()]
        lines: list[Line] = [(text, None) for text in head]
        return language.trace.finish(entry, lines + declared_lines(language))

    return traced(target, None, None, fill)


def declared_lines(target: RasterTarget) -> list[Line]:
    """All types and functions. The context's fields are only known once they have been traced."""
    supply = target.supply
    context = [target.struct(supply.context_type, supply.context), ""] if supply.context else []
    return [*((text, None) for text in context), *target.trace.declarations]


def described(target: RasterTarget, name: str, entry: str, inputs: list[Input]) -> LiveFunction:
    supply = target.supply
    return LiveFunction(
        opening="".join(f"{text}\n" for text in target.opening(name)),
        target=target.name,
        entry=entry,
        result=target.type_name(PBR),
        declarations="".join(f"{text}\n" for text in supply.declarations()),
        functions="".join(f"{text}\n" for text, _ in declared_lines(target)),
        inputs=tuple(inputs),
        uniforms=tuple(supply.uniforms),
        samplers=tuple(supply.images.samplers),
        fields={name: target.field_name(PBR, index) for index, name in enumerate(PBR._fields)},
        channels=frozenset(target.trace.channels),
    )


def declare_material(
    target: RasterTarget, material: Material, fixed: Mapping[str, Any]
) -> tuple[str, list[Input]]:
    """Add the function to the trace. Gives its name and its inputs."""
    trace, supply = target.trace, target.supply
    entry = trace.names.claim("material")
    with trace.function("shade") as body, surfaces.on_its_own(body, supply.wants, material):
        if supply.options.fades_noise:
            surfaces.allow_fading(body)
        supply.mesh.watch(True)
        name = body.claim("s")
        surface = named(body.value(Surface, (name, ATOM)), SHADED)
        shaded = with_height_in_normal(surface, material, dict(fixed))
        supply.mesh.watch(False)
        body.leave(_in_ranges(body, shaded))
    if any(need.startswith(BUILT_INS) for need in body.needs):
        raise TypeMismatch(
            f"{material.name} cannot read a stage's inputs", material.signature.origin
        )
    supply.mesh.has_tangents |= material in supply.wants
    shade = define(body, "shade", [(name, Surface, False)])
    with trace.function(entry) as body:
        inputs, parameters = _enter(target, body, shade)
    listed = ",".join(f"\n{INDENT}{kind} {name}" for name, kind in parameters) + "\n" * bool(
        parameters
    )
    header = target.exported(f"{target.type_name(PBR)} {entry}({listed}) {{")
    trace.declare([(header, material.signature.origin), *body.text(), ("}", None)])
    return entry, inputs


def _in_ranges(body: Body, pbr: PBR) -> PBR:
    """As a bake stores them."""
    channels = {}
    for name in filter(body.trace.channels.__contains__, PBR._fields):
        value = getattr(pbr, name)
        channels[name] = select(all(is_finite(value)), in_range(name, value), PBR._defaults[name])
    return pbr._with(channels)


def _enter(
    target: RasterTarget, body: Body, shade: Definition
) -> tuple[list[Input], list[tuple[str, str]]]:
    """The entry point, which takes the derivatives before anything can branch."""
    supply = target.supply
    inputs: list[Input] = []
    surface, fed, stores = {}, {}, []
    for source in supply.mesh.surface_inputs():
        kind, name = SURFACE_INPUTS[source], body.claim(source)
        inputs.append(Input(name, target.type_name(kind), SURFACE, source))
        surface[source] = body.value(kind, (name, ATOM))
    for each, kind in supply.fed:
        name = body.claim(each.name)
        is_required = each.role != ATTRIBUTE or each.source in body.trace.required_attributes
        inputs.append(replace(each, name=name, required=is_required))
        fed[each.name] = body.value(kind, (name, ATOM))
        stores.append((each.name, name))
    parameters = [(each.name, each.type) for each in inputs]
    if supply.options.as_arguments:
        for index, uniform in enumerate(supply.uniforms):
            name = body.claim(uniform.name)
            supply.uniforms[index] = replace(uniform, name=name)
            parameters.append((name, uniform.type))
            stores.append((uniform.name, name))
        parameters += [pair for each in supply.images.samplers for pair in each.variables]
    if supply.context:
        body.statement(f"{supply.context_type} {CONTEXT};")
    for field, name in stores:
        body.statement(f"{CONTEXT}.{field} = {name};")
    supply.mesh.fill_context(CONTEXT, fed)
    given = body.use(supply.mesh.surface(surface))
    body.statement(f"return {shade.call(body, [given])};")
    return inputs, parameters
