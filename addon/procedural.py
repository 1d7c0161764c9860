"""Which materials need a bake: all but those whose nodes the glTF exporter reads correctly."""

from __future__ import annotations

from typing import Any

import bpy

from . import assigned

# What the exporter takes for an alpha cut-off: round(a), a > c, and 1 - (a < c).
_CLIP_OPERATIONS = {"ROUND", "GREATER_THAN", "LESS_THAN", "SUBTRACT"}
# The nodes through which it reads an anisotropy texture, from each input back to the image.
_ANISOTROPY = {
    "Anisotropic": ("MULTIPLY", "SEPXYZ", "MULTIPLY_ADD"),
    "Anisotropic Rotation": ("DIVIDE", "ADD", "ARCTAN2", "SEPXYZ", "MULTIPLY_ADD"),
}


def is_procedural(material: Any) -> bool:
    """False for one Principled BSDF fed by constants and UV-mapped images, and for no nodes."""
    if assigned.source_of(material):
        return True
    if not uses_nodes(material):
        return False
    output = active_output(material)
    surface = _source(output.inputs["Surface"]) if output else None
    # The exporter makes a material without a surface white.
    if surface is None or _source(output.inputs["Displacement"]):
        return True
    if surface.node.type != "BSDF_PRINCIPLED" or surface.node.mute:
        return True
    return not all(_is_plain_input(socket) for socket in surface.node.inputs)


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


def _source(socket: Any) -> Any:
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
    source = _source(socket)
    if source is None:
        return not (socket.is_linked and socket.enabled)  # the exporter follows muted links
    node = source.node
    if node.type == "NORMAL_MAP":
        strength, color = node.inputs["Strength"], node.inputs["Color"]
        plain = node.space == "TANGENT" and _is_constant(strength) and _is_image(color)
        return plain and not node.mute
    if node.type == "TANGENT":
        return bool(socket.name == "Tangent" and node.direction_type == "UV_MAP")
    if socket.name in _ANISOTROPY and _is_anisotropy(socket, _ANISOTROPY[socket.name]):
        return True
    if socket.name == "Alpha":
        while node.type == "MATH" and node.operation in _CLIP_OPERATIONS and not node.mute:
            linked = [item for item in node.inputs if _source(item)]
            if len(linked) != 1 or (node.operation == "SUBTRACT" and not _is_flip(node)):
                return False
            socket, node = linked[0], _source(linked[0]).node
    return _is_product(socket)


def _is_anisotropy(socket: Any, chain: tuple[str, ...]) -> bool:
    for step in chain:
        source = _source(socket)
        if source is None or getattr(source.node, "operation", source.node.type) != step:
            return False
        socket, *others = source.node.inputs
        if step != "ARCTAN2" and any(map(_source, others)):
            return False
    return _is_image(socket)


def _is_flip(node: Any) -> bool:
    test = _source(node.inputs[1])
    is_less = test is not None and getattr(test.node, "operation", "") == "LESS_THAN"
    return is_less and node.inputs[0].default_value == 1


def _is_constant(socket: Any) -> bool:
    source = _source(socket)
    return source is None or (source.node.type in {"RGB", "VALUE"} and source.type == socket.type)


def _factors(socket: Any, depth: int = 2) -> list[Any]:
    """The inputs whose product this input is, through `depth` nodes at most."""
    source = _source(socket)
    node = source.node if depth and source and not source.node.mute else None
    if node and node.type == "MATH" and node.operation == "MULTIPLY":
        return [*_factors(node.inputs[0], depth - 1), *_factors(node.inputs[1], depth - 1)]
    if node and node.type == "MIX" and node.data_type == "RGBA" and node.blend_type == "MULTIPLY":
        amount, first, second = (item for item in node.inputs if item.enabled)
        if not amount.is_linked and amount.default_value == 1:
            return [*_factors(first, depth - 1), *_factors(second, depth - 1)]
    return [socket]


def _is_product(socket: Any) -> bool:
    """Whether it is at most a constant, times an image, times a colour attribute."""
    factors = _factors(socket)
    constants = sum(_is_constant(factor) for factor in factors)
    images = sum(_is_image(factor) for factor in factors)
    colors = sum(
        getattr(_source(factor), "node", factor).type == "VERTEX_COLOR" for factor in factors
    )
    if colors and socket.name not in {"Base Color", "Alpha"}:
        return False
    return max(constants, images, colors) == 1 and constants + images + colors == len(factors)


def _is_image(socket: Any, may_separate: bool = True) -> bool:
    source = _source(socket)
    if source is None or source.node.mute:
        return False
    node = source.node
    if node.type == "SEPARATE_COLOR" and node.mode == "RGB":
        return may_separate and _is_image(node.inputs[0], may_separate=False)
    return node.type == "TEX_IMAGE" and _is_as_stored(node) and _is_uv(node.inputs[0], True)


def _is_as_stored(node: Any) -> bool:
    """Whether an Image Texture shows its file, by settings that glTF has too."""
    mapping = node.texture_mapping
    moves = any(mapping.translation) or any(mapping.rotation) or mapping.scale[:] != (1, 1, 1)
    return bool(node.projection == "FLAT" and node.extension != "CLIP" and not moves)


def _is_uv(socket: Any, may_map: bool) -> bool:
    source = _source(socket)
    if source is None:
        return may_map
    node = source.node
    if node.type == "MAPPING" and may_map and not node.mute:
        fixed = not any(item.is_linked for item in node.inputs[1:])
        flat = not any(node.inputs["Rotation"].default_value[:2])
        return fixed and flat and _is_uv(node.inputs[0], False)
    return bool(node.type == "UVMAP" or (node.type == "TEX_COORD" and source.name == "UV"))
