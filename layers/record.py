"""A stack as dicts, lists and numbers: the form in which a smart material holds it.

    {"version": 1, "base": {"material": "oak", "values": {"gloss": 0.2}}, "layers": [
        {"name": "Dirt", "fill": {"color": (0.05, 0.03, 0.02)}, "masks": [{"dirt": {"seed": 4}}]}
    ]}

A setting that is left out has its default. An array is `{"file": "name.npz"}`, and a kernel's
output `{"kernel": "erosion", "output": "streams", "grid": (512, 512), "values": {"steps": 9}}`.
"""

from __future__ import annotations

import zipfile
from collections.abc import Callable, Mapping
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..edsl.errors import ShadeloomError
from ..edsl.tracer.feed import Feed, with_constant_feeds
from ..loading.resolve import load_kernel, load_material, locate, split_spec
from ..loading.script import beside_script
from .stack import LAYER_SHADERS, MASK_SHADERS, MATERIAL, Layer, Mask, Source, Stack, built_in
from .tracing import default_of, given

VERSION = 1
ARRAY = "array"  # its name in an .npz file

_NOT_SETTINGS = ("name", "source", "masks")


def to_record(stack: Stack, save_array: Callable[[Any], str]) -> dict[str, Any]:
    """Its sources must be of the library, or have names. `save_array` gives a file's name."""

    def plain(value: Any) -> Any:
        if isinstance(value, Feed):
            own = {name: plain(each) for name, each in value.constants.items()}
            parts = {
                "kernel": value.source,
                "output": value.output,
                "grid": value.grid,
                "values": own,
            }
            return {name: each for name, each in parts.items() if each}
        return {"file": save_array(value)} if isinstance(value, np.ndarray) else value

    def source(found: Source) -> dict[str, Any]:
        found = replace(found, values=with_constant_feeds(found.values))
        changed = {
            slot.name: plain(value)
            for slot, value in given(found)
            if differs(value, default_of(slot))
        }
        values = changed if found.shader else dict(found.values)
        if found.kind == MATERIAL:
            return {MATERIAL: found.name} | ({"values": values} if values else {})
        return {found.kind: values}

    def layer(found: Layer) -> dict[str, Any]:
        masks = [source(mask.source) | changed_settings(mask) for mask in found.masks]
        own = {"name": found.name} | source(found.source) | changed_settings(found)
        return own | ({"masks": masks} if masks else {})

    base = {"base": source(stack.base)} if stack.base else {}
    return {"version": VERSION, **base, "layers": [layer(each) for each in stack.layers]}


def differs(value: Any, default: Any) -> bool:
    """Whether it does so in the 32 bits that Blender and the GPU keep."""
    try:
        return not np.array_equal(np.float32(value), np.float32(default))
    except (TypeError, ValueError):
        return bool(value != default)


def changed_settings(owner: Layer | Mask) -> dict[str, Any]:
    """Those that are not at their defaults."""
    settings = (each for each in fields(owner) if each.name not in _NOT_SETTINGS)
    found = {each.name: (getattr(owner, each.name), each.default) for each in settings}
    return {name: value for name, (value, default) in found.items() if differs(value, default)}


def from_record(record: Mapping[str, Any]) -> Stack:
    """It loads the materials and the arrays that the record names."""
    try:
        if record["version"] > VERSION:
            raise ShadeloomError("these layers were saved by a newer Shadeloom: update the add-on")
        base = _source(dict(record["base"]), LAYER_SHADERS) if record.get("base") else None
        return Stack(base, tuple(_layer(dict(each)) for each in record["layers"]))
    except KeyError as error:
        raise ShadeloomError(f"a stack of layers needs {error}") from error
    except (TypeError, ValueError) as error:
        raise ShadeloomError(f"this is not a stack of layers: {error}") from error


def _layer(settings: dict[str, Any]) -> Layer:
    name = str(settings.pop("name"))
    try:
        masks = tuple(_mask(dict(each)) for each in settings.pop("masks", ()))
        source = _source(settings, LAYER_SHADERS)
    except ShadeloomError as error:
        error.message = f'the layer "{name}": {error.message}'
        raise
    settings["channels"] = tuple(settings.get("channels", Layer.channels))
    return Layer(name, source, masks, **settings)


def _mask(settings: dict[str, Any]) -> Mask:
    return Mask(_source(settings, MASK_SHADERS), **settings)


def _source(settings: dict[str, Any], shaders: Mapping[str, Any]) -> Source:
    """Takes its own keys out of the settings."""
    if MATERIAL in settings and shaders is LAYER_SHADERS:
        name = str(settings.pop(MATERIAL))
        shader = load_material(name)
        return Source(MATERIAL, shader, _values(settings.pop("values", {})), _absolute_spec(name))
    if len(kinds := settings.keys() & shaders.keys()) != 1:
        raise ShadeloomError(f"it needs one of {', '.join(shaders)}")
    (kind,) = kinds
    values = _values(settings.pop(kind))
    source = built_in(kind, values, for_mask=shaders is MASK_SHADERS)
    if unknown := values.keys() - source.values.keys():
        raise ShadeloomError(f"{kind} has no {min(unknown)}")
    return source


def _values(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: _value(value) for name, value in dict(values).items()}


def _value(value: Any) -> Any:
    if isinstance(value, dict) and isinstance(name := value.get("kernel"), str):
        own, grid = _values(value.get("values", {})), value.get("grid")
        grid = grid and tuple(grid)
        return Feed(load_kernel(name), _absolute_spec(name), value.get("output", ""), grid, (), own)
    return _array(value["file"]) if isinstance(value, dict) and [*value] == ["file"] else value


def _absolute_spec(name: str) -> str:
    """A file is to be found again from any folder."""
    where, entry = split_spec(name)
    return (
        f"{locate(name)[0].resolve()}{f':{entry}' if entry else ''}" if Path(where).suffix else name
    )


def _array(name: str) -> Any:
    path = beside_script(Path(name))
    try:
        with np.load(path) as archive:
            return archive[ARRAY]
    except (OSError, ValueError, KeyError, zipfile.BadZipFile) as error:
        raise ShadeloomError(f"cannot read the image {path}") from error
