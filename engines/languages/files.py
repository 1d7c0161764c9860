"""The files that each language has: a function, whole shaders, and a list of what they take."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ...edsl.live.interface import ATTRIBUTE, Input, LiveFunction, Pipeline, Sampler, Uniform
from ...files.image_formats import encode_exr
from ...files.png import encode_png
from ..live import Live
from ..pictures import MASKS, labelled
from .lit import GLTF_ATTRIBUTES, MASK_MAP, lit_stages

_MOST_INLINE_ROWS = 3000  # Direct3D holds 4,096 rows of constant arrays in a shader
_VERSION = 1


def for_programmers(live: Live) -> Live:
    """Ramps and curves go into the source while there is room, which spares a texture of floats."""
    tables = (each.pixels for each in live.function("glsl").samplers if each.is_table)
    is_small = sum(len(row) for each in tables for row in each) <= _MOST_INLINE_ROWS
    # A bump that is measured across the whole pixel shimmers about half as much.
    options = replace(live.options, inline_tables=is_small, slope_step=1.0, fades_noise=True)
    return replace(live, options=options)


def language_files(
    live: Live, stem: str, target: str, function_ending: str, endings: Sequence[str]
) -> dict[str, bytes]:
    """`endings` are those of the vertex and the fragment stage, which may be the same."""
    live = for_programmers(live)
    function, pipeline = live.function(target), lit_stages(live, target)
    if "iridescence" in live.channels:
        live.warnings.append(f"{live.name}: the function gives iridescence, but the stages omit it")
    own_images, images = image_files(live, function.samplers, stem)
    staged_images, _ = image_files(live, pipeline.samplers, stem)
    manifest = {
        "version": _VERSION,
        "material": live.name,
        "model": f"{stem}.glb",
        "alpha_mode": live.alpha_mode,
        "double_sided": live.material.double_sided,
        "stages": _stages(live, pipeline, [stem + each for each in endings], staged_images),
        "function": _function(live, function, stem + function_ending, own_images),
    }
    texts = {
        endings[1]: pipeline.fragment,
        endings[0]: pipeline.vertex,
        function_ending: _comment(live, function) + function.source,
        f".{target}.json": json.dumps(manifest, indent=2) + "\n",
    }
    return {ending: text.encode() for ending, text in texts.items()} | images


def image_files(
    live: Live, samplers: Sequence[Sampler], stem: str
) -> tuple[dict[str, dict[str, Any]], dict[str, bytes]]:
    """For each sampler's name, how to load it; and the files by their endings."""
    pictures = labelled([each for each in samplers if each.parameter != MASK_MAP])
    files = {f"_{MASKS}.png": encode_png(live.masks.pixels)} if live.masks else {}
    entries = {}
    for each in samplers:
        ending, is_srgb = f"_{MASKS}.png", False
        if each.parameter != MASK_MAP:
            label, picture = pictures[each.name]
            is_whole, is_srgb = picture.pixels.dtype.kind == "u", picture.is_srgb
            if (ending := f"_{label}{'.png' if is_whole else '.exr'}") not in files:
                files[ending] = picture.png() if is_whole else encode_exr(picture.floats())
        entries[each.name] = {"name": each.name, "file": stem + ending, "is_srgb": is_srgb}
        entries[each.name] |= {"filter": each.filter, "wrap": each.wrap}
        if each.variables[1:]:
            entries[each.name]["state"] = each.variables[1][0]
    return entries, files


def quoted(text: str) -> str:
    """A user's text, fit for the rest of a line of comment."""
    return json.dumps(text)


def _about(read: Input) -> str:
    if read.mask:
        more = " inside" * (read.mask.inside and read.source == "occlusion")
        return f"the mask {read.source}{more}, at a distance of {read.distance:.6g}"
    if read.sample:
        return f"the field {quoted(read.source)}, at the surface's {read.sample.place}"
    return f"the attribute {quoted(read.source)}" if read.role == ATTRIBUTE else read.source


def _comment(live: Live, function: LiveFunction) -> str:
    lines = [
        f"The material {quoted(live.name)}. Call {function.entry}, the last function here,",
        "from a fragment shader and outside any branch. Axes are Blender's: Z is up, and so is V.",
        *(f"  {each.name}: {_about(each)}" for each in function.inputs),
        "The .json file has the values of the uniforms.",
    ]
    return "".join(f"// {line}\n" for line in lines) + "\n"


def _uniform(live: Live, uniform: Uniform) -> dict[str, Any]:
    """A matrix's numbers are listed by columns, as they are uploaded."""
    value, control = uniform.default, live.controls.get(uniform.parameter)
    if len(uniform.layout.shape) > 1:
        value = [number for column in zip(*value, strict=True) for number in column]
    entry = {"name": uniform.name, "type": uniform.type, "value": value}
    if control:
        entry["value"] = control.numbers if control.numbers[1:] else control.numbers[0]
        entry |= {"label": control.label, "is_color": control.is_color or None}
        entry |= {"min": control.min, "max": control.max, "about": control.description or None}
    return {key: each for key, each in entry.items() if each is not None}


def _stages(
    live: Live, pipeline: Pipeline, files: Sequence[str], images: Mapping[str, Any]
) -> dict[str, Any]:
    attributes = [
        {"name": each.name, "type": each.type, "gltf": GLTF_ATTRIBUTES[each.field]}
        | {"location": each.location, "semantic": each.semantic}
        for each in pipeline.attributes
    ]
    return {
        "vertex": {"file": files[0], "entry": pipeline.vertex_entry},
        "fragment": {"file": files[1], "entry": pipeline.fragment_entry},
        "attributes": attributes,
        "uniforms": [_uniform(live, each) for each in pipeline.uniforms],
        "samplers": [*images.values()],
    }


def _function(
    live: Live, function: LiveFunction, file: str, images: Mapping[str, Any]
) -> dict[str, Any]:
    inputs = [
        {"name": each.name, "type": each.type, "role": each.role, "source": each.source}
        | ({"distance": each.distance, "inside": each.mask.inside} if each.mask else {})
        | ({"place": each.sample.place} if each.sample else {})
        for each in function.inputs
    ]
    return {
        "file": file,
        "entry": function.entry,
        "result": function.result,
        "channels": {name: x for name, x in function.fields.items() if name in live.channels},
        "inputs": inputs,
        "uniforms": [_uniform(live, each) for each in function.uniforms],
        "samplers": [*images.values()],
    }
