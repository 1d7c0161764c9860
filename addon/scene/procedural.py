"""Which materials need a bake: all but those whose nodes the glTF exporter reads correctly."""

from __future__ import annotations

from typing import Any

import bpy

from ..scripting import assigned
from .color_spaces import SRGB_NAMES

# What the exporter takes for an alpha cut-off: round(a), a > c, and 1 - (a < c).
_CLIP_OPERATIONS = {"ROUND", "GREATER_THAN", "LESS_THAN", "SUBTRACT"}
# The nodes through which it reads an anisotropy texture, from each input back to the image.
_ANISOTROPY = {
    "Anisotropic": ("MULTIPLY", "SEPXYZ", "MULTIPLY_ADD"),
    "Anisotropic Rotation": ("DIVIDE", "ADD", "ARCTAN2", "SEPXYZ", "MULTIPLY_ADD"),
}
_NORMALS = {"Normal", "Coat Normal"}
# Inputs that it reads only as constants, or not at all.
_UNTEXTURED = {"Emission Strength", "IOR", "Sheen Weight"}
_GLTF_GROUPS = ("gltf material output", "gltf settings")  # how their names start, today and once
_FIRST_UV = "UVMap"  # which the glTF importer names in a Normal Map, and leaves out for its image
_WEB_FORMATS = {"PNG", "JPEG", "WEBP"}  # which it copies, where it converts any other


def is_procedural(material: Any) -> bool:
    """False for one Principled BSDF fed by constants and UV-mapped images, and for no nodes."""
    if assigned.is_more_than_nodes(material):
        return True
    if not uses_nodes(material):
        return False
    output = active_output(material)
    surface = source_of(output.inputs["Surface"]) if output else None
    # The exporter makes a material without a surface white.
    if surface is None or source_of(output.inputs["Displacement"]):
        return True
    if surface.node.type != "BSDF_PRINCIPLED" or surface.node.mute:
        return True
    # The exporter may take another output than Cycles does, and writes any sheen at full weight.
    outputs = (node for node in material.node_tree.nodes if node.type == "OUTPUT_MATERIAL")
    if any(source_of(node.inputs["Surface"]) not in (None, surface) for node in outputs):
        return True
    if surface.node.inputs["Sheen Weight"].default_value not in (0, 1):
        return True
    if _is_misread(surface.node.inputs, output, gltf_output(material)):
        return True
    return not all(_is_plain_input(socket) for socket in surface.node.inputs)


def _is_misread(inputs: Any, output: Any, settings: Any) -> bool:
    """Whether it has something that glTF can hold, and that the exporter drops or miscounts."""
    strength = inputs["Anisotropic"]
    # The importer's nodes hold glTF's own numbers. Blender's mean a far smaller stretch.
    if differs(strength, 0) and not _is_anisotropy(strength, _ANISOTROPY["Anisotropic"]):
        return True
    is_other_coat = differs(inputs["Coat Tint"], (1, 1, 1, 1)) or differs(inputs["Coat IOR"], 1.5)
    if differs(inputs["Thin Film Thickness"], 0) or (
        is_other_coat and differs(inputs["Coat Weight"], 0)
    ):
        return True
    if source_of(output.inputs["Volume"]) and differs(inputs["Transmission Weight"], 0):
        thickness = settings and settings.inputs.get("Thickness")
        if not (thickness and differs(thickness, 0)):
            return True
    occlusion = settings and settings.inputs.get("Occlusion")
    return bool(occlusion and source_of(occlusion) and not _is_occlusion_image(occlusion))


def _is_occlusion_image(socket: Any) -> bool:
    """An image, which a Mix with white may weaken."""
    node = source_of(socket).node
    if node.type == "MIX" and node.data_type == "RGBA" and node.blend_type == "MIX":
        amount, white, image = (item for item in node.inputs if item.enabled)
        return not (amount.is_linked or differs(white, (1, 1, 1, 1))) and _is_number_image(image)
    return _is_number_image(socket)


def differs(socket: Any, default: Any) -> bool:
    """Whether an input is linked, or has another value."""
    value = socket.default_value
    return bool(source_of(socket) or (value[:] if socket.type == "RGBA" else value) != default)


def gltf_output(material: Any) -> Any:
    """The group node that takes what only glTF has, such as occlusion. None if there is none."""
    groups = (node for node in material.node_tree.nodes if node.type == "GROUP" and node.node_tree)
    named = (node for node in groups if node.node_tree.name.lower().startswith(_GLTF_GROUPS))
    return next(named, None)


def uses_nodes(material: Any) -> bool:
    """False for an empty slot, and for a material that is only its viewport settings."""
    if material is None or material.node_tree is None or material.is_grease_pencil:
        return False
    return bool(bpy.app.version >= (5, 0) or material.use_nodes)


def active_output(material: Any) -> Any:
    """The Material Output that Cycles uses, or failing that any; None without nodes."""
    if not uses_nodes(material):
        return None
    tree = material.node_tree
    return tree.get_output_node("CYCLES") or tree.get_output_node("EEVEE")


def color_attributes(material: Any) -> set[str]:
    """Those that tint a material which needs no bake. An empty name is the mesh's default."""
    nodes = material.node_tree.nodes if uses_nodes(material) else ()
    readers = (node for node in nodes if node.type == "VERTEX_COLOR")
    return {node.layer_name for node in readers if any(each.is_linked for each in node.outputs)}


def source_of(socket: Any) -> Any:
    """The output that feeds an input, through reroutes."""
    while socket.is_linked and socket.enabled:
        link = socket.links[0]
        if link.is_muted or not link.is_valid:
            break
        if link.from_node.type != "REROUTE":
            return link.from_socket
        socket = link.from_node.inputs[0]
    return None


def _is_plain_input(socket: Any) -> bool:
    source = source_of(socket)
    if source is None:
        return not (socket.is_linked and socket.enabled)  # the exporter follows muted links
    node = source.node
    if socket.name in _NORMALS:
        return _is_normal_map(node)
    if node.type == "TANGENT":
        return bool(socket.name == "Tangent" and node.direction_type == "UV_MAP")
    if socket.name in _UNTEXTURED:
        return socket.name != "Sheen Weight" and _is_constant(socket)
    if socket.name in _ANISOTROPY and _is_anisotropy(socket, _ANISOTROPY[socket.name]):
        return True
    name = socket.name
    if name == "Specular IOR Level" and not _is_halved(socket):
        return False
    if name == "Alpha":
        while node.type == "MATH" and node.operation in _CLIP_OPERATIONS and not node.mute:
            linked = [item for item in node.inputs if source_of(item)]
            if len(linked) != 1 or (node.operation == "SUBTRACT" and not _is_flip(node)):
                return False
            socket, node = linked[0], source_of(linked[0]).node
    return _is_product(socket, name)


def _is_halved(socket: Any) -> bool:
    """Whether it is an image's alpha times at most a half. glTF's specular is twice Blender's."""
    factors = factors_of(socket)
    values = [(source_of(each) or each).default_value for each in factors if _is_constant(each)]
    return len(values) == 1 and values[0] <= 0.5 and any(_image(each, "Alpha") for each in factors)


def _is_normal_map(node: Any) -> bool:
    if node.type != "NORMAL_MAP" or node.mute or node.space != "TANGENT":
        return False
    if getattr(node, "convention", "OPENGL") != "OPENGL":
        return False
    color = node.inputs["Color"]
    if not (_is_constant(node.inputs["Strength"]) and _is_vector_image(color)):
        return False
    # In glTF, tangents follow the UVs that the image lies on.
    vector = source_of(source_of(color).node.inputs[0])
    if vector and vector.node.type == "MAPPING":
        vector = source_of(vector.node.inputs[0])
    own = vector.node.uv_map if vector and vector.node.type == "UVMAP" else ""
    return bool((node.uv_map or _FIRST_UV) == (own or _FIRST_UV))


def _is_anisotropy(socket: Any, chain: tuple[str, ...]) -> bool:
    for step in chain:
        source = source_of(socket)
        if source is None or getattr(source.node, "operation", source.node.type) != step:
            return False
        socket, *others = source.node.inputs
        if step != "ARCTAN2" and any(map(source_of, others)):
            return False
    return _is_vector_image(socket)


def _is_flip(node: Any) -> bool:
    test = source_of(node.inputs[1])
    is_less = test is not None and getattr(test.node, "operation", "") == "LESS_THAN"
    return is_less and node.inputs[0].default_value == 1


def _is_constant(socket: Any) -> bool:
    source = source_of(socket)
    return source is None or (source.node.type in {"RGB", "VALUE"} and source.type == socket.type)


def factors_of(socket: Any, depth: int = 2) -> list[Any]:
    """The inputs whose product this input is, through `depth` nodes at most."""
    source = source_of(socket)
    node = source.node if depth and source and not source.node.mute else None
    if node and source.type != socket.type:  # the exporter converts nothing on the way
        return [socket]
    if node and node.type == "MATH" and node.operation == "MULTIPLY":
        return [*factors_of(node.inputs[0], depth - 1), *factors_of(node.inputs[1], depth - 1)]
    if node and node.type == "MIX" and node.data_type == "RGBA" and node.blend_type == "MULTIPLY":
        amount, first, second = (item for item in node.inputs if item.enabled)
        if not amount.is_linked and amount.default_value == 1:
            return [*factors_of(first, depth - 1), *factors_of(second, depth - 1)]
    return [socket]


def _is_product(socket: Any, name: str) -> bool:
    """Whether it is at most a constant, times an image, times a colour attribute."""
    factors = factors_of(socket)
    constants = sum(_is_constant(factor) for factor in factors)
    is_image = _is_color_image if socket.type == "RGBA" else _is_number_image
    images = sum(is_image(factor) for factor in factors)
    colors = sum(_is_color_attribute(factor) for factor in factors)
    if colors and name not in {"Base Color", "Alpha"}:
        return False
    return max(constants, images, colors) == 1 and constants + images + colors == len(factors)


def _is_color_attribute(socket: Any) -> bool:
    source = source_of(socket)
    return bool(source and source.node.type == "VERTEX_COLOR" and source.type == socket.type)


def _image(socket: Any, output: str = "Color") -> Any:
    """The image of which this input gets that output, if glTF can lay it out as the node does."""
    source = source_of(socket)
    if source is None or source.node.type != "TEX_IMAGE" or source.name != output:
        return None
    node = source.node
    is_plain = not node.mute and _is_as_stored(node) and is_uv(node.inputs[0], True)
    return node.image if is_plain else None


def _is_color_image(socket: Any) -> bool:
    """glTF reads colours as sRGB, whatever the image's colour space was."""
    image = _image(socket)
    if image is None or image.colorspace_settings.is_data:
        return False
    if image.colorspace_settings.name in SRGB_NAMES:
        return True
    return bool(image.is_float and image.file_format not in _WEB_FORMATS)


def _is_vector_image(socket: Any) -> bool:
    """glTF reads all else as it is stored."""
    image = _image(socket)
    return image is not None and image.colorspace_settings.is_data


def _is_number_image(socket: Any) -> bool:
    """An image's alpha, or one of its channels. One that is linked whole is taken to be grey."""
    source = source_of(socket)
    node = source and source.node
    if node and node.type == "SEPARATE_COLOR" and node.mode == "RGB" and not node.mute:
        return _is_vector_image(node.inputs[0])
    return _image(socket, "Alpha") is not None or _is_vector_image(socket)


def _is_as_stored(node: Any) -> bool:
    """Whether an Image Texture shows its file, by settings that glTF has too."""
    mapping = node.texture_mapping
    moves = any(mapping.translation) or any(mapping.rotation) or mapping.scale[:] != (1, 1, 1)
    return bool(node.projection == "FLAT" and node.extension != "CLIP" and not moves)


def is_uv(socket: Any, may_map: bool) -> bool:
    """Whether an input gets a UV map, with `may_map` through a Mapping node that glTF can hold."""
    source = source_of(socket)
    if source is None:
        return may_map
    node = source.node
    if node.type == "MAPPING" and may_map and not node.mute:
        fixed = not any(item.is_linked for item in node.inputs[1:])
        flat = not any(node.inputs["Rotation"].default_value[:2])
        return fixed and flat and _is_transform(node) and is_uv(node.inputs[0], False)
    return bool(node.type == "UVMAP" or (node.type == "TEX_COORD" and source.name == "UV"))


def _is_transform(mapping: Any) -> bool:
    """Whether a Mapping node scales, turns and moves, in that order, as glTF can."""
    if mapping.vector_type == "TEXTURE":  # the inverse, which turns before it scales
        x, y, _ = mapping.inputs["Scale"].default_value
        return bool(x and y and (x == y or not mapping.inputs["Rotation"].default_value[2]))
    return bool(mapping.vector_type != "NORMAL")
