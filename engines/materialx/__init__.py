"""MaterialX: a custom node that feeds gltf_pbr, with its implementations in GLSL and OSL."""

from __future__ import annotations

import json
import zlib
from collections.abc import Mapping
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np

from ...bake.maps import ALPHA_MODES
from ...edsl.live.interface import LiveFunction
from ...edsl.tracer.names import identifier
from ...files.image_formats import encode_exr
from ...files.png import encode_png
from ..live import Live
from ..model import MASK_UV
from ..pictures import MASKS, Picture, labelled
from .implementations import LANGUAGES, implementation
from .ports import AXES, FACTORS, RENAMED, Port, Ports, has_type


def files(live: Live, stem: str) -> dict[str, bytes]:
    name = _symbol(stem)
    if any(each.first_set for each in live.attributes.values()):
        live.warnings.append(
            f"{live.name} reads more UV sets of its model than the first, and MaterialX's own"
            " viewer and its OSL give only that one"
        )
    fixed = {name for name, each in live.controls.items() if not has_type(each)}
    options = {"prefix": f"sl_{_symbol(stem, 16)}_", "as_arguments": True, "inline_tables": True}
    options["constants"] = {*live.options.constants, *fixed}
    functions = [live.function(each.dialect, **options) for each in LANGUAGES]
    ports, node = Ports(live, functions[0]), f"shadeloom_{name}"
    root = Element("materialx", version="1.39", colorspace="lin_rec709")
    _define(root, node, ports, stem)
    images, assets = _images(live, functions[0], stem)
    _use(root, live, name, node, ports, images, f"{stem}_{MASKS}.png")
    indent(root)
    texts = {".mtlx": f'<?xml version="1.0"?>\n{tostring(root, "unicode")}\n'}
    for language, function in zip(LANGUAGES, functions, strict=True):
        texts[language.ending] = implementation(live, language, function, ports, node)
    return {ending: text.encode() for ending, text in texts.items()} | assets


def _symbol(stem: str, longest: int | None = None) -> str:
    """Two materials in one scene must not share it, even if neither's name has a Latin letter."""
    name = identifier(stem)[:longest].strip("_")
    return name if name == stem else f"{name}_{zlib.crc32(stem.encode()):08x}"


def _text(value: Any) -> str:
    """XML has no way to write a control character."""
    if isinstance(value, tuple):
        return ", ".join(map(json.dumps, value))
    return "".join(c if c.isprintable() else " " for c in str(value))


def _add(parent: Element, tag: str, name: str, kind: str | None, **facts: Any) -> Element:
    given = {"name": name, "type": kind, **facts}
    return SubElement(parent, tag, {key: _text(x) for key, x in given.items() if x is not None})


def _node(root: Element, tag: str, name: str, kind: str, /, **inputs: tuple[str, Any]) -> Element:
    """Each input is a type, and a value or another node."""
    node = _add(root, tag, name, kind)
    for key, (own, given) in inputs.items():
        source = {"nodename": given.get("name")} if isinstance(given, Element) else {"value": given}
        _add(node, "input", key.rstrip("_"), own, **source)
    return node


def _define(root: Element, node: str, ports: Ports, stem: str) -> None:
    definition = _add(root, "nodedef", f"ND_{node}", None, node=node, nodegroup="procedural3d")
    for port in ports.inputs.values():
        _add(definition, "input", port.name, port.type, **port.facts)
    for port in ports.outputs.values():
        _add(definition, "output", port.name, port.type)
    for each in LANGUAGES:
        facts = {"nodedef": f"ND_{node}", "file": stem + each.ending, "function": node}
        _add(root, "implementation", f"IM_{node}_{each.target}", None, **facts, target=each.target)


def _images(live: Live, function: LiveFunction, stem: str) -> tuple[list[str], dict[str, bytes]]:
    """Each sampler's file, and the files by their endings."""
    names, assets, pictures = [], {}, labelled(function.samplers)
    encoded: dict[str, tuple[str, bytes]] = {}
    for label, picture in (pictures[each.name] for each in function.samplers):
        if label not in encoded:
            encoded[label] = _encoded(picture)
        ending = f"_{label}{encoded[label][0]}"
        names.append(stem + ending)
        assets[ending] = encoded[label][1]
    return names, assets | ({f"_{MASKS}.png": encode_png(live.masks.pixels)} if live.masks else {})


def _encoded(picture: Picture) -> tuple[str, bytes]:
    """As EXR only if it must be, since MaterialX's own loader reads none."""
    if picture.pixels.dtype.kind == "u":
        return ".png", picture.png()
    if not 0 <= picture.pixels.min() <= picture.pixels.max() <= 1:
        return ".exr", encode_exr(picture.floats())
    return ".png", Picture(np.rint(picture.floats() * 0xFFFF).astype(np.uint16)).png()


def _use(
    root: Element, live: Live, name: str, node: str, ports: Ports, images: list[str], masks: str
) -> None:
    """The material. A document's names are all in one space, so each begins with its own."""
    sources: dict[Any, Any] = {}
    for key, port in ports.inputs.items():
        if key[0] == "control":
            sources[port.name] = port.type, port.facts["value"]
        elif key[0] == "image":
            sources[port.name] = port.type, images[key[1]]
        elif "defaultgeomprop" not in port.facts:
            own = f"{name}_{port.name}"
            made = _mask_row(root, live, own, key[1], masks) if key[0] == "masks" else None
            sources[port.name] = port.type, _source(root, own, key, port) if made is None else made
    _node(root, node, f"{name}_surface", "multioutput", **sources)
    shader = _shader(root, live, name, ports.outputs)
    _node(root, "surfacematerial", name, "material", surfaceshader=("surfaceshader", shader))


def _source(root: Element, name: str, key: Any, port: Port) -> Element:
    if key in AXES:
        tag = "transformpoint" if key == AXES[-1] else "transformvector"
        spaces = {"fromspace": ("string", "object"), "tospace": ("string", "world")}
        return _node(root, tag, name, port.type, in_=(port.type, port.facts["value"]), **spaces)
    if key == "time":
        return _node(root, "time", name, port.type)
    return _node(root, "texcoord", name, port.type, index=("integer", key[1]))


def _mask_row(root: Element, live: Live, name: str, row: int, file: str) -> Element:
    """As `Feed.mask_lookup`, in nodes."""
    assert live.masks
    flat, uv_set = "vector2", live.attributes[MASK_UV].first_set
    uv = _node(root, "texcoord", f"{name}_uv", flat, index=("integer", uv_set))
    scale = live.masks.placement(row, False)[0]
    tile = _node(root, "multiply", f"{name}_tile", flat, in1=(flat, uv), in2=(flat, scale))
    halves = []
    for half in ("coarse", "fine"):
        shift = {"in1": (flat, tile), "in2": (flat, live.masks.placement(row, half == "fine")[1])}
        place = _node(root, "add", f"{name}_{half}_uv", flat, **shift)
        given = {"file": ("filename", file), "texcoord": (flat, place)}
        given |= {f"{axis}addressmode": ("string", "clamp") for axis in "uv"}
        halves.append(("vector3", _node(root, "image", f"{name}_{half}", "vector3", **given)))
    rest = _node(root, "divide", f"{name}_rest", "vector3", in1=halves[1], in2=("float", 255.0))
    return _node(root, "add", name, "vector3", in1=halves[0], in2=("vector3", rest))


def _shader(root: Element, live: Live, name: str, outputs: Mapping[str, Port]) -> Element:
    inputs = {channel: RENAMED.get(channel, channel) for channel in outputs}
    values: dict[str, tuple[str, Any]] = {}
    if live.is_unlit:  # which gltf_pbr has no switch for
        inputs = {"base_color": "emissive"} | ({"alpha": "alpha"} if "alpha" in outputs else {})
        values = {"base_color": ("color3", (0, 0, 0)), "metallic": ("float", 0)}
        values["specular"] = "float", 0
    elif live.channels.intersection(FACTORS):
        for channel, value in live.factors().items():
            numbers = tuple(np.ravel(value).astype(float).round(6).tolist())
            if channel in FACTORS and channel in live.channels and any(numbers):
                values[channel] = "color3" if numbers[1:] else "float", numbers
    if live.alpha_mode != "OPAQUE":
        values["alpha_mode"] = "integer", ALPHA_MODES.index(live.alpha_mode)
    shader = _node(root, "gltf_pbr", f"{name}_shader", "surfaceshader", **values)
    for channel, key in inputs.items():
        port = outputs[channel]
        _add(shader, "input", key, port.type, nodename=f"{name}_surface", output=port.name)
    return shader
