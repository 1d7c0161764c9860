"""Which of a material's values only scale one of glTF's factors, or only move its textures."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from .procedural import differs, factors_of, is_uv, source_of

_PRINCIPLED = {
    "Base Color": "base_color",
    "Alpha": "alpha",
    "Metallic": "metallic",
    "Roughness": "roughness",
    "IOR": "ior",
    "Specular IOR Level": "specular",
    "Specular Tint": "specular_color",
    "Transmission Weight": "transmission",
    "Coat Weight": "clearcoat",
    "Coat Roughness": "clearcoat_roughness",
    "Sheen Weight": "sheen_color",
    "Sheen Tint": "sheen_color",
    "Sheen Roughness": "sheen_roughness",
    "Thin Film Thickness": "iridescence_thickness",
    "Thin Film IOR": "iridescence_ior",
}
_SIMPLE = {"Color": "base_color", "Base Color": "base_color", "Roughness": "roughness"}
_CHANNELS = {
    "BSDF_PRINCIPLED": _PRINCIPLED,
    "BSDF_DIFFUSE": {"Color": "base_color"},
    "BSDF_GLOSSY": _SIMPLE,
    "BSDF_METALLIC": _SIMPLE,
    "BSDF_GLASS": _SIMPLE | {"IOR": "ior"},
}
_EMISSION = {"Color": "emission", "Strength": "emission_strength"}


class Role(NamedTuple):
    """What a value does to a channel."""

    channel: str
    power: int = 1
    is_inverted: bool = False  # whether the channel follows 1 less the value


def roles_of(output: Any) -> dict[Any, list[Role]]:
    """For each input by which a channel is multiplied, and which does nothing else."""
    uses: dict[Any, dict[Any, list[Role]]] = {}  # by that input, and by the shader's
    for socket, role in _scaling_inputs(output.inputs["Surface"]):
        for factor in [socket] if role.is_inverted else factors_of(socket, depth=4):
            uses.setdefault(factor, {}).setdefault(socket, []).append(role)
    return {
        factor: [role for roles in reached.values() for role in roles]
        for factor, reached in uses.items()
        if set(_ends(factor, set(reached))) == set(reached)
    }


def values_of(roles: Mapping[Any, list[Role]]) -> dict[Any, list[Role]]:
    """The same for the outputs of Value and RGB nodes that feed only such inputs."""
    sources = filter(None, map(source_of, roles))
    return {
        source: [role for reader in readers for role in roles[reader]]
        for source in sources
        if source.node.type in ("VALUE", "RGB") and (readers := list(_readers(source)))
        if all(each in roles and each.type == source.type for each in readers)
    }


def moves_images(socket: Any) -> bool:
    """Whether it is an input of a Mapping node that lays out images as glTF can, and no more."""
    node = socket.node
    if node.type != "MAPPING":
        return False
    readers = list(_readers(node.outputs[0]))
    return bool(readers) and all(
        each.node.type == "TEX_IMAGE" and is_uv(each, may_map=True) for each in readers
    )


def _readers(output: Any) -> Iterator[Any]:
    for link in output.links:
        if link.to_node.type == "REROUTE":
            yield from _readers(link.to_node.outputs[0])
        elif not link.is_muted:
            yield link.to_socket


def _ends(socket: Any, known: set[Any]) -> Iterator[Any]:
    """The inputs that a value reaches, through Math and Mix nodes."""
    if socket.is_output:
        for reader in _readers(socket):
            yield from _ends(reader, known)
    elif socket not in known and socket.node.type in ("MATH", "MIX"):
        for output in socket.node.outputs:
            yield from _ends(output, known)
    else:
        yield socket


def _scaling_inputs(surface: Any) -> Iterator[tuple[Any, Role]]:
    top = source_of(surface)
    if top and top.node.type == "MIX_SHADER":
        factor, first, second = top.node.inputs
        if _is_transparent(first) != _is_transparent(second):
            yield factor, Role("alpha", is_inverted=_is_transparent(second))
    shaders = [each for each in dict.fromkeys(_shaders(surface)) if not _is_transparent(each)]
    if any(source_of(each).node.type == "GROUP" for each in shaders):
        return
    colors = [each for each in shaders if source_of(each).type != "SHADER"]
    nodes = list(dict.fromkeys(source_of(each).node for each in shaders if each not in colors))
    lights = [node for node in nodes if _may_emit(node)]
    if len(lights) + len(colors) == 1:
        yield from ((each, Role("emission")) for each in colors)
        for node in lights:
            prefix = "Emission " * (node.type != "EMISSION")
            yield from ((node.inputs[prefix + x], Role(name)) for x, name in _EMISSION.items())
    surfaces = [node for node in nodes if node.type != "EMISSION"]
    for node in surfaces if len(surfaces) == 1 else ():
        for name, channel in _CHANNELS.get(node.type, {}).items():
            if name in node.inputs:
                is_squared = node.type == "BSDF_GLASS" and channel == "base_color"
                yield node.inputs[name], Role(channel, 2 if is_squared else 1)
        normal = source_of(node.inputs["Normal"]) if "Normal" in node.inputs else None
        if normal and normal.node.type in ("NORMAL_MAP", "BUMP"):
            yield normal.node.inputs["Strength"], Role("normal")


def _shaders(socket: Any, depth: int = 8) -> Iterator[Any]:
    """The linked inputs at which the mixing of shaders ends."""
    if (source := source_of(socket)) is None:
        return
    if source.node.type in ("MIX_SHADER", "ADD_SHADER") and depth:
        for each in source.node.inputs[-2:]:
            yield from _shaders(each, depth - 1)
    else:
        yield socket


def _is_transparent(socket: Any) -> bool:
    source = source_of(socket)
    return bool(source and source.node.type == "BSDF_TRANSPARENT")


def _may_emit(node: Any) -> bool:
    if node.type != "BSDF_PRINCIPLED":
        return bool(node.type == "EMISSION")
    color, strength = node.inputs["Emission Color"], node.inputs["Emission Strength"]
    return differs(color, (0, 0, 0, 1)) and differs(strength, 0)
