"""Vector nodes."""

from __future__ import annotations

from typing import Any

from ...edsl.calls.intrinsics import dot, normalize
from ...edsl.lib import converters
from ...edsl.lib.vectors import mapping_by_matrix
from ...edsl.types.basic_types import Vec3
from ...edsl.types.matrices import Mat3
from ..expression import Expr, Setting, call
from ..table import kind
from ..transforms import rotation_matrix
from ..view import NodeView
from .converters import choose, lower_case

_AXES = {"X_AXIS": (1, 0, 0), "Y_AXIS": (0, 1, 0), "Z_AXIS": (0, 0, 1), "AXIS_ANGLE": None}
_IS_OBJECT_SPACE = {"WORLD": False, "CAMERA": False, "OBJECT": True}
_TRANSFORMS = {"POINT": "transform_point", "VECTOR": "transform_direction", "NORMAL": None}
_TILING_FIELDS = {
    "Segment Coordinates": "coordinates",
    "Segment ID": "segment",
    "Segment Width": "width",
    "Segment Rotation": "rotation",
}


@kind("ShaderNodeSeparateXYZ")
def separate_xyz(node: NodeView, output: str) -> Expr:
    return node["Vector"].field(output.lower())


@kind("ShaderNodeCombineXYZ")
def combine_xyz(node: NodeView, output: str) -> Expr:
    return call(Vec3, node["X"], node["Y"], node["Z"])


@kind("ShaderNodeMapping")
def mapping(node: NodeView, output: str) -> Expr:
    mode = choose(node, "vector_type", lower_case("point", "texture", "vector", "normal"))
    vector, moves = node["Vector"], mode in ("point", "texture")
    rotation = node["Rotation"]
    if isinstance(rotation, Setting) and not node.walk.for_script:
        # Six sines and cosines for each sample would cost more than the rest of the node.
        scale: Any = node["Scale"]
        name, sizes = f"{rotation.name} matrix", (1, 1, 1)
        if mode in ("point", "vector") and isinstance(scale, Setting):
            name, sizes, scale = f"{name} times {scale.name}", scale.value, sizes
        rows = tuple(
            tuple(entry * size for entry, size in zip(row, sizes, strict=False))
            for row in rotation_matrix(rotation.value)[:3]
        )
        location = node["Location"] if moves else (0.0, 0.0, 0.0)
        return call(mapping_by_matrix, vector, location, Setting(name, Mat3, rows), scale, mode)
    idle = {"Location": (0, 0, 0)} if moves else {}
    idle |= {"Rotation": (0, 0, 0), "Scale": (1, 1, 1)}
    parts = {name.lower(): node[name] for name in idle if node.literal(name) != idle[name]}
    if not parts and mode != "normal":
        return vector
    return call(converters.mapping, vector, **parts, **({} if mode == "point" else {"kind": mode}))


@kind("ShaderNodeVectorRotate")
def vector_rotate(node: NodeView, output: str) -> Expr:
    vector, center, invert = node["Vector"], node["Center"], node.properties["invert"]
    if node.properties["rotation_type"] == "EULER_XYZ":
        options = {"invert": True} if invert else {}
        return call(converters.rotate_euler, vector, node["Rotation"], center=center, **options)
    axis = choose(node, "rotation_type", _AXES) or node["Axis"]
    angle = -node["Angle"] if invert else node["Angle"]
    return call(converters.rotate, vector, axis, angle, center=center)


@kind(
    "ShaderNodeVectorTransform",
    exact=False,
    note="Exact between world and object space. World space stands in for camera space.",
)
def vector_transform(node: NodeView, output: str) -> Expr:
    vector, method = node["Vector"], choose(node, "vector_type", _TRANSFORMS)
    ends = ("convert_from", "convert_to")
    spaces = {node.properties[end] for end in ends}
    if len(spaces) == 1:
        return vector
    if "CAMERA" in spaces:
        node.warn("it depends on the camera: world space stands in for camera space")
    from_object, to_object = (choose(node, end, _IS_OBJECT_SPACE) for end in ends)
    if from_object == to_object:
        return vector if method else call(normalize, vector)
    forward, inverse = node.object_to_world, node.world_to_object
    if to_object:
        forward, inverse = inverse, forward
    if method:
        return forward.method(method, vector)
    return call(converters.transform_normal, vector, inverse)


@kind("ShaderNodeNormal")
def normal(node: NodeView, output: str) -> Expr:
    direction = call(normalize, node.setting("direction", Vec3, node.data.outputs["Normal"].value))
    return call(dot, direction, call(normalize, node["Normal"])) if output == "Dot" else direction


@kind(
    "ShaderNodeRadialTiling",
    note="Two sides with a Roundness between 0 and 1 have no value in Cycles, and stay straight.",
)
def radial_tiling(node: NodeView, output: str) -> Expr:
    options = {"normalize": True} if node.properties["normalize"] else {}
    inputs = node["Vector"], node["Sides"], node["Roundness"]
    return call(converters.radial_tiling, *inputs, **options).field(_TILING_FIELDS[output])
