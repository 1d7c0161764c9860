"""Where on a mesh an output goes. All that could stop it being stored is found here, early."""

from __future__ import annotations

from typing import Any

from ...edsl.errors import ShadeloomError
from .elements import holds_color, width_of
from .job import Destination
from .mesh_values import COLOR_TYPES, STORAGE, MeshValues
from .ports import GEOMETRY, TOPOLOGY, Port

_NAME_BYTES = 63
_MOST_UV_MAPS = 8
_FLOATS = {1: "FLOAT", 2: "FLOAT2", 3: "FLOAT_VECTOR", 4: "FLOAT_COLOR", 16: "FLOAT4X4"}
_TYPES = {"bool": {1: "BOOLEAN"}, "i32": {1: "INT", 2: "INT32_2D"}}
_TYPES["u32"] = _TYPES["i32"]
# Attributes that mean something to Blender only on this domain and of this type.
_FIXED = {
    "material_index": ("FACE", "INT"),
    "sharp_face": ("FACE", "BOOLEAN"),
    "sharp_edge": ("EDGE", "BOOLEAN"),
    "uv_seam": ("EDGE", "BOOLEAN"),
    "crease_vert": ("POINT", "FLOAT"),
    "crease_edge": ("EDGE", "FLOAT"),
    "bevel_weight_vert": ("POINT", "FLOAT"),
    "bevel_weight_edge": ("EDGE", "FLOAT"),
    "id": ("POINT", "INT"),
}


def destination(port: Port, domain: str, values: MeshValues, suffix: str = "") -> Destination:
    """Where a port that writes `domain` is stored. Frames of a sequence add `suffix` to a name."""
    obj, name = values.obj, values.active_name(port.name)
    if not port.is_group and name in ("position", "world_position"):
        require(port, "FLOAT_VECTOR", "A position")
        _check_shape_key(obj, is_sequence=bool(suffix))
        return Destination("position", name, "POINT", "FLOAT_VECTOR")
    if name.startswith(".") or name in (*GEOMETRY, *TOPOLOGY, "custom_normal"):
        raise ShadeloomError(f"'{name}' cannot be written: bind {port.label} to another name")
    check_name(port, name + suffix)
    if port.is_group or name in obj.vertex_groups:
        require(port, "FLOAT", "A vertex group")
        if name in obj.data.attributes and name not in obj.vertex_groups:
            raise ShadeloomError(f"{obj.name} has an attribute '{name}': name the group otherwise")
        if name in obj.vertex_groups and obj.vertex_groups[name].lock_weight and not suffix:
            raise ShadeloomError(f"The vertex group '{name}' of {obj.name} is locked")
        return Destination("group", name, "POINT", "FLOAT")
    domain, data_type = _storage(port, name, domain, obj.data)
    return Destination("attribute", name, domain, data_type, data_type in COLOR_TYPES)


def _storage(port: Port, name: str, domain: str, mesh: Any) -> tuple[str, str]:
    if name in _FIXED:
        require(port, _FIXED[name][1], f"'{name}'")
        return _FIXED[name]
    if name in mesh.uv_layers or (name == "uv" and width_of(port.layout) == 2):
        require(port, "FLOAT2", "A UV map")
        domain = "CORNER"
    data_type, old = type_of(port), mesh.attributes.get(name)
    if old is not None and old.data_type not in STORAGE:
        raise ShadeloomError(f"The attribute '{name}' holds {old.data_type}: choose another name")
    is_new_uv_map = (domain, data_type) == ("CORNER", "FLOAT2") and name not in mesh.uv_layers
    if is_new_uv_map and len(mesh.uv_layers) >= _MOST_UV_MAPS:
        raise ShadeloomError(f"The mesh {mesh.name} has no room for another UV map: remove one")
    if old is not None and name in mesh.color_attributes and data_type != "FLOAT4X4":
        return ("POINT" if domain == old.domain == "POINT" else "CORNER"), old.data_type
    if old is not None and (old.data_type, data_type) == ("QUATERNION", "FLOAT_COLOR"):
        return domain, old.data_type
    # Only points and corners show their colours.
    return "CORNER" if (domain, data_type) == ("FACE", "FLOAT_COLOR") else domain, data_type


def type_of(port: Port) -> str:
    """That of the attribute that holds its elements."""
    found = _TYPES.get(port.layout.scalar, _FLOATS).get(width_of(port.layout))
    if found is None:
        raise ShadeloomError(f"{port.label} holds {port.layout.name}, which no attribute can")
    return "FLOAT_COLOR" if holds_color(port.layout) else found


def require(port: Port, data_type: str, what: str) -> None:
    """Refuse a port of another type."""
    is_weight = data_type == "FLOAT" and not port.layout.shape
    if type_of(port) != data_type and not is_weight:
        wanted = {"FLOAT_VECTOR": "Vec3", "FLOAT2": "Vec2", "BOOLEAN": "Bool"}.get(data_type)
        raise ShadeloomError(
            f"{what} takes {wanted or data_type.title()}, and {port.label} holds {port.layout.name}"
        )


def check_name(port: Port, name: str) -> None:
    """Blender would cut a longer name short, and the next run would not find it."""
    if len(name.encode()) > _NAME_BYTES or not name.isprintable():
        raise ShadeloomError(
            f"The name for {port.label} must be text of {_NAME_BYTES} bytes at most"
        )


def _check_shape_key(obj: Any, *, is_sequence: bool) -> None:
    if not (keys := obj.data.shape_keys):
        return
    if is_sequence and not keys.use_relative:
        raise ShadeloomError(f"A sequence needs relative shape keys, and {obj.name}'s are absolute")
    if not is_sequence and obj.active_shape_key.lock_shape:
        raise ShadeloomError(f"The shape key '{obj.active_shape_key.name}' of {obj.name} is locked")
