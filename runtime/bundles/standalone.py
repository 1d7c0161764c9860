"""The kernels through which a host runs a material without a bake."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ...edsl.calls.functions import function
from ...edsl.calls.intrinsics import cross, dot, normalize, saturate, select
from ...edsl.calls.kernel import trace_kernel
from ...edsl.calls.material import Material
from ...edsl.calls.shader import Shader
from ...edsl.calls.threads import grid_size, thread_index, thread_position
from ...edsl.lib.color import linear_to_srgb
from ...edsl.lib.normals import with_height_in_normal
from ...edsl.program import Program
from ...edsl.tracer.body import Body
from ...edsl.tracer.inputs import bind, uniform
from ...edsl.tracer.signature import Control
from ...edsl.types.basic_types import Bool, Color, Float, Int, Vec2, Vec3, Vec4
from ...edsl.types.buffers import Buffer, Output
from ...edsl.types.images import Image, OutputImage
from ...edsl.types.matrices import Mat3
from ...edsl.types.packing import Unorm8
from ...edsl.types.pbr import PBR
from ...edsl.types.structs import Struct
from ...edsl.types.surface import Step, Surface
from ...edsl.types.value import Value

ENTRIES = ("square", "texels", "points")
MAPS = ("base_color", "orm", "normal", "emission")
POINTS, ATTRIBUTES, RESULTS = "surface:points", "surface:attributes", "surface:results"
MAP_PREFIX = "map:"


class Point(Struct):
    """A point of a surface, in object space with Z up."""

    __slots__ = ()
    uv: Vec2
    position: Vec3
    normal: Vec3
    along_u: Vec3  # how the position changes with u
    along_v: Vec3


def entry_program(
    material: Material,
    fixed: Mapping[str, Any],
    target: str,
    entry: str,
    maps: Sequence[str] = MAPS,
) -> Program:
    """One of ENTRIES. Those that write maps write only the ones named."""
    required = material.program(target, **fixed).required_attributes

    def attribute(name: str, surface: Any) -> tuple[Any, Any]:
        if name not in required:
            return Vec4(), Bool(False)
        values = bind(ATTRIBUTES, Buffer[Vec4])
        return values[surface.triangle * len(required) + required.index(name)], Bool(True)

    def fill(body: Body) -> None:
        vars(body.target)["attribute"] = attribute
        sh = Shader(body)
        sh.texel = thread_position().xy
        if entry == "square":
            sh.uv = (Vec2(sh.texel) + 0.5) / Vec2(grid_size().xy)
            point = Point(sh.uv, Vec3(sh.uv * 2 - 1, 0), (0, 0, 1), (2, 0, 0), (0, 2, 0))
        elif entry == "texels":
            point = bind(POINTS, Image[Point])[sh.texel]
        else:
            point = bind(POINTS, Buffer[Point])[thread_index()]
        sh.pbr = with_height_in_normal(surface_of(point, thread_index()), material, dict(fixed))
        if entry == "points":
            bind(RESULTS, Output[PBR])[thread_index()] = sh.pbr
        for name in () if entry == "points" else maps:
            bind(MAP_PREFIX + name, OutputImage[Unorm8[Vec4]])[sh.texel] = _encoded(name, sh.pbr)

    def trace() -> Program:
        workgroup = (64, 1, 1) if entry == "points" else (8, 8, 1)
        return trace_kernel(f"{material.name}_{entry}", target, workgroup, fill)

    return material.cached((target, "standalone", entry, tuple(maps)), fixed, trace)


@function
def surface_of(sh: Shader, point: Point, index: Int) -> Surface:
    low = uniform("surface:low", Vec3, Control((-1, -1, -1), description="The box's least corner"))
    high = uniform("surface:high", Vec3, Control((1, 1, 1), description="Its greatest corner"))
    step = uniform("surface:step", Float, Control(2**-11, description="In UV, for slopes"))
    sh.normal = normalize(point.normal)
    sh.tangent = normalize(point.along_u - sh.normal * dot(sh.normal, point.along_u))
    sh.across = cross(sh.normal, sh.tangent)
    sh.bitangent = select(dot(sh.across, point.along_v) < 0, -sh.across, sh.across)
    steps: dict[str, Value] = {}
    for name, axis, along in (("step_x", (1, 0), point.along_u), ("step_y", (0, 1), point.along_v)):
        moved = along * step
        steps[name] = Step(
            uv=Vec2(axis) * step,
            position=moved,
            world_position=moved,
            generated=moved / (high - low),
        )
    return Surface(
        uv=point.uv,
        position=point.position,
        normal=sh.normal,
        world_position=point.position,
        world_normal=sh.normal,
        generated=(point.position - low) / (high - low),
        tangent_frame=Mat3(sh.tangent, sh.bitangent, sh.normal),
        triangle=index,
        **steps,
    )


def _encoded(name: str, pbr: Any) -> Any:
    """As glTF's textures are. A flat normal lies between two codes, and is nudged off the edge."""
    if name == "orm":
        return Vec4(pbr.occlusion, pbr.roughness, pbr.metallic, 1)
    if name == "normal":
        return Vec4(normalize(pbr.normal) * 0.5 + 0.500004, 1)
    colour = linear_to_srgb(Color(saturate(getattr(pbr, name))))
    return Vec4(Vec3(colour), pbr.alpha if name == "base_color" else 1)
