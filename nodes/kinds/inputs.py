"""Nodes that bring in values: of the surface, the object and the scene."""

from __future__ import annotations

from ...edsl.calls.intrinsics import normalize
from ...edsl.lib import geometry
from ...edsl.types.basic_types import Float, Int, Vec3, Vec4
from ...edsl.types.matrices import Mat4
from ..conversions import TYPES
from ..expression import SURFACE, Expr, Setting, call
from ..graph import INSTANCER_ATTRIBUTE, OBJECT_ATTRIBUTE
from ..table import kind
from ..transforms import inverse
from ..view import NodeView
from .view_dependent import backfacing

_HEAD_ON = "depends on the view, and is baked as seen head-on"
_RANDOM_OF_NO_PARTICLE = 0.86031276  # the hash of index 0
_FEWEST_RAYS = 16  # the node's default. A render makes up for fewer by its own samples.


def _attribute(name: str, wanted: type, default: object) -> Expr:
    return SURFACE.method("attribute", name, wanted, default)


def _uv(name: str = "") -> Expr:
    if name:
        return _attribute(name, Vec3, (0.0, 0.0, 0.0))
    return call(Vec3, SURFACE.field("uv"), 0.0)


@kind("ShaderNodeValue", "ShaderNodeRGB")
def value(node: NodeView, output: str) -> Expr:
    socket = node.data.outputs[output]
    held = node.control(TYPES[socket.type], socket.value)
    held.folds = node.data.kind == "ShaderNodeValue"
    return held


@kind("FunctionNodeInputBool", "FunctionNodeInputInt", "FunctionNodeInputVector")
def typed_value(node: NodeView, output: str) -> Expr:
    held = node.properties[output.lower()]
    if output == "Vector":
        held = (*held[: node.properties.get("vector_dimensions", 3)], 0.0)[:3]
    return node.control(TYPES[node.data.outputs[output].type], held)


@kind("GeometryNodeInputSceneTime", note="The frame that is baked.")
def scene_time(node: NodeView, output: str) -> Expr:
    return SURFACE.field("frame" if output == "Frame" else "time")


@kind(
    "ShaderNodeTexCoord",
    exact=False,
    note="Camera, Window and Reflection have stand-ins.",
)
def texture_coordinate(node: NodeView, output: str) -> Expr:
    if node.properties["from_instancer"] and output in ("Generated", "UV"):
        return node.of_instance(f"instancer {output.lower()}", Vec3, (0.0, 0.0, 0.0))
    other = node.properties["object"]
    if output == "Object" and other is not None:
        matrix = node.setting("object", Mat4, inverse(other.matrix))
        return matrix.method("transform_point", SURFACE.field("world_position"))
    if output in ("Camera", "Window"):
        stand_in = "the world position" if output == "Camera" else "Generated"
        node.warn(f"{output} depends on the view, and is baked as {stand_in}")
        return SURFACE.field("world_position" if output == "Camera" else "generated")
    if output == "Reflection":
        node.warn(f"Reflection {_HEAD_ON}")
        return SURFACE.field("world_normal")
    if output == "Normal":
        return node.object_normal
    return (
        _uv()
        if output == "UV"
        else SURFACE.field("position" if output == "Object" else "generated")
    )


@kind("ShaderNodeUVMap")
def uv_map(node: NodeView, output: str) -> Expr:
    if node.properties["from_instancer"]:
        return node.of_instance("instancer uv", Vec3, (0.0, 0.0, 0.0))
    return _uv(node.properties["uv_map"])


@kind(
    "ShaderNodeNewGeometry",
    exact=False,
    note="Incoming has a stand-in. Backfacing gives an export one side or two.",
)
def new_geometry(node: NodeView, output: str) -> Expr:
    if output == "Incoming":
        node.warn(f"Incoming {_HEAD_ON}")
    elif output == "Backfacing":
        return backfacing(node)
    weights = SURFACE.field("weights")
    face = _attribute("shadeloom:true_normal", Vec3, SURFACE.field("normal"))
    return {
        "Position": SURFACE.field("world_position"),
        "Normal": node.shading_normal,
        "Tangent": call(geometry.radial_tangent, SURFACE, "z", node.world_to_object),
        "True Normal": call(geometry.normal_to_world, node.world_to_object, face),
        "Incoming": SURFACE.field("world_normal"),
        "Parametric": call(Vec3, 1.0 - weights[0] - weights[1], weights[0], 0.0),
        "Pointiness": _attribute("shadeloom:pointiness", Float, 0.5),
        "Random Per Island": _attribute("shadeloom:random_per_island", Float, 0.0),
    }[output]


@kind("ShaderNodeTangent")
def tangent(node: NodeView, output: str) -> Expr:
    if node.properties["direction_type"] == "UV_MAP":
        return call(geometry.uv_tangent, SURFACE, node.properties["uv_map"])
    axis = node.properties["axis"].lower()
    return call(geometry.radial_tangent, SURFACE, axis, node.world_to_object)


@kind("ShaderNodeObjectInfo")
def object_info(node: NodeView, output: str) -> Expr:
    obj = node.graph.object
    held = {
        "Location": tuple(row[3] for row in obj.matrix[:3]),
        "Color": obj.color[:3],
        "Alpha": obj.color[3],
        "Object Index": float(obj.index),
        "Material Index": float(node.graph.index),
        "Random": obj.random,
    }[output]
    name = output.lower() if output.endswith("Index") else f"object {output.lower()}"
    make = Setting if output == "Material Index" else node.of_instance
    return make(name, TYPES[node.data.outputs[output].type], held, name)


@kind("ShaderNodeAttribute")
def attribute(node: NodeView, output: str) -> Expr:
    name, source = node.properties["attribute_name"], node.properties["attribute_type"]
    wanted = TYPES[node.data.outputs[output].type]
    if source != "GEOMETRY":
        held = node.setting("value", Vec4, node.properties["value"])
        if source != "VIEW_LAYER":
            prefix = INSTANCER_ATTRIBUTE if source == "INSTANCER" else OBJECT_ATTRIBUTE
            held = node.of_instance(prefix + name, Vec4, node.properties["value"])
        if output == "Fac":
            return (held[0] + held[1] + held[2]) / 3.0
        return held.field({"Color": "rgb", "Vector": "xyz", "Alpha": "a"}[output])
    if name in ("uv", "generated"):  # Cycles' own names, which hide a mesh's attributes
        vector = _uv() if name == "uv" else SURFACE.field("generated")
        if output == "Fac":
            return vector[0] if name == "uv" else (vector[0] + vector[1] + vector[2]) / 3.0
        return call(Float, 1.0) if output == "Alpha" else call(wanted, vector)
    if output == "Fac" and node.properties["is_flat"]:
        return _attribute(name, Vec3, (0.0, 0.0, 0.0)).field("x")
    if output == "Alpha":
        return _attribute(name, Vec4, (0.0, 0.0, 0.0, 1.0)).field("a")
    return _attribute(name, wanted, 0.0 if wanted is Float else (0.0, 0.0, 0.0))


@kind("ShaderNodeVertexColor")
def color_attribute(node: NodeView, output: str) -> Expr:
    name = node.properties["layer_name"] or "shadeloom:color"
    return _attribute(name, Vec4, (0.0, 0.0, 0.0, 0.0)).field("rgb" if output == "Color" else "a")


@kind("ShaderNodeWireframe", exact=False, note="Pixel Size has a stand-in.")
def wireframe(node: NodeView, output: str) -> Expr:
    size = node["Size"]
    if node.properties["use_pixel_size"]:
        node.warn("Pixel Size depends on the view, and a pixel is baked as 0.002 units")
        size = size * 0.002
    return call(geometry.wireframe, SURFACE, size)


@kind("ShaderNodeParticleInfo", note="Each particle has its own values only in a glTF file.")
def particle_info(node: NodeView, output: str) -> Expr:
    wanted = TYPES[node.data.outputs[output].type]
    held = 0.0 if wanted is Float else (0.0, 0.0, 0.0)
    held = _RANDOM_OF_NO_PARTICLE if output == "Random" else held
    return node.of_instance(f"particle {output.lower()}", wanted, held)


@kind("ShaderNodeVolumeInfo", exact=False, note="Gives 0, as on a plain mesh.")
def not_a_mesh(node: NodeView, output: str) -> Expr:
    node.warn("it gives 0, as on a plain mesh")
    return call(TYPES[node.data.outputs[output].type], 0.0)


@kind(
    "ShaderNodeAmbientOcclusion",
    exact=False,
    note="Looks along the mesh's own normal: a link to its Normal is ignored.",
)
def ambient_occlusion(node: NodeView, output: str) -> Expr:
    if node.linked("Normal"):
        node.warn("its Normal is ignored")
    distance = node["Distance"]
    if not node.linked("Distance") and node.constant("Distance") == 0:
        distance = node.setting("world", Float, node.graph.occlusion_distance)
    flags = {name: True for name in ("inside", "only_local") if node.properties[name]}
    rays = node.setting("samples", Int, max(node.properties["samples"], _FEWEST_RAYS))
    unhidden = _level(node, SURFACE.method("ambient_occlusion", distance, rays, **flags), Float)
    return node["Color"] * unhidden if output == "Color" else unhidden


@kind("ShaderNodeBevel", note="Cycles' mean over many samples, whatever its Samples are.")
def bevel(node: NodeView, output: str) -> Expr:
    rounded = _level(node, SURFACE.method("bevel_normal", node["Radius"]), Vec3)
    if not node.given_normal():
        return rounded
    return call(normalize, node.normal() + (rounded - SURFACE.field("world_normal")))


def _level(node: NodeView, value: Expr, wanted: type) -> Expr:
    """Rays start from the point itself, even where a bump measures its slope."""
    node.walk.level.add(value.key)
    node.walk.kinds[value.key] = wanted
    return value
