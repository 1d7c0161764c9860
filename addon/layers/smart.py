"""Saving a stack as a smart material, and making one layers again."""

from __future__ import annotations

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ... import language
from ...edsl.calls.computed import is_image
from ...edsl.calls.kernel import input_slots
from ...edsl.errors import ShadeloomError
from ...edsl.tracer.feed import Feed
from ...files.srgb import to_linear
from ...files.writing import safe_name, write_files
from ...layers.printing import to_smart_material
from ...layers.record import changed_settings
from ...layers.smart import SmartMaterial
from ...layers.stack import MATERIAL, Layer, Mask, Source
from ...layers.tracing import default_of, given
from ...loading.failures import script_errors
from ...loading.presets import BUILT_IN
from .. import preferences, presets
from ..scripting import assigned, controls, source_values, sources, trust
from . import edit, read, stored

_IS_SMART = re.compile(rb"^\w+ = smart_material\(", re.MULTILINE)


def save(material: Any, obj: Any, name: str, about: str, replaces: bool) -> tuple[str, list[str]]:
    """Among the user's presets. Gives the preset's name, and what could not go with it."""
    if not stored.visible(material):
        raise ShadeloomError(f"{material.name} has no layers to save: add one")
    stem = safe_name("_".join(name.lower().replace(".", " ").split())).strip("_")
    if not name.strip() or not stem:
        raise ShadeloomError("A smart material needs a name")
    stack = read.with_graphs(material, obj)
    folder = preferences.folder_for_new_presets() / "materials"
    known = {key.casefold(): path for key, (_, path) in presets.files().items()}
    if path := known.get(stem.casefold()):
        if BUILT_IN in path.parents or not _IS_SMART.search(path.read_bytes()):
            raise ShadeloomError(f"There is a preset '{stem}' already: choose another name")
        if not replaces:
            raise ShadeloomError(f"You have a smart material '{stem}' already: turn on Replace")
        stem, folder = path.stem, path.parent
        if any(each.kind == MATERIAL and each.name == stem for each in stack.sources()):
            raise ShadeloomError(f"These layers use '{stem}' itself: choose another name")
    files, losses = to_smart_material(stack, stem, about, vars(language))
    write_files({folder / path: content for path, content in files.items()})
    presets.forget()
    return stem, losses


def unpack(material: Any) -> None:
    """Replace a base that is a smart material by its layers, under any that the material has."""
    source = assigned.source_of(material)
    with script_errors():
        smart = source and assigned.load(source)
    if not isinstance(smart, SmartMaterial):
        raise ShadeloomError(f"The source of {material.name} is no smart material")
    edit.require_editable(material)
    stack, own = smart.stack(controls.numbers(source, smart)), material.shadeloom
    layers = list(stack.layers)
    if stack.base and stack.base.kind != MATERIAL:
        layers.insert(0, Layer("Base", stack.base, bump="cover"))
    for index, layer in enumerate(layers):
        _store_layer(layer, edit.new_layer(material, layer.name))
        edit.move(own, "layers", own.active_layer, index)
    if stack.base and stack.base.kind == MATERIAL:
        _store_script(stack.base, own)
    else:
        own.kind = "NODES"


def _store_layer(layer: Layer, target: Any) -> None:
    _store_settings(layer, target)
    for mask in layer.masks:
        _store_settings(mask, made := target.masks.add())
        kind = {"painted": "paint", "near_mesh": "near"}.get(mask.source.kind, mask.source.kind)
        is_fed = any(isinstance(each, Feed) for each in mask.source.values.values())
        made.kind = "KERNEL" if is_fed else kind.upper()
        _store_values(mask.source, made, f"{layer.name} Mask")
    if layer.source.kind == MATERIAL:
        _store_script(layer.source, target)
        return
    _store_values(layer.source, target, layer.name)
    target.kind = {"fill": "FILL", "painted": "PAINT"}.get(layer.source.kind, "IMAGE")
    if target.kind == "IMAGE":
        target.projection = layer.source.kind.upper()


def _store_settings(part: Layer | Mask, target: Any) -> None:
    for name, value in changed_settings(part).items():
        if name == "channels":
            target.channels = {each.upper() for each in value}
        else:
            setattr(target, name, value.upper() if isinstance(value, str) else value)


def _store_values(source: Source, target: Any, title: str) -> None:
    values = {slot.name: default_of(slot) for slot in source.slots if slot.name == "softness"}
    for name, value in (values | dict(source.values)).items():
        if isinstance(value, Feed):
            source_values.store_feed(target, name, {name: _with_images(value)})
        elif name == "image":
            target.image = _image(title, value, source.values.get("srgb", False))
        elif name == "name":
            target.attribute = value
        elif hasattr(target, name):
            setattr(target, name, value)


def _store_script(source: Source, target: Any) -> None:
    if isinstance(script := sources.locate(source.name)[0], Path):
        trust.allow(script)  # It has just run as a part of the preset.
    assigned.assign(target, source.name)
    assigned.refresh(target)
    kinds = {each.parameter: each.kind for each in controls.in_use(target)}
    values = {
        slot.name: _storable(slot.name, value)
        for slot, value in given(source)
        if kinds.get(slot.name, controls.OBJECT) != controls.OBJECT
    }
    controls.reset(target)
    source_values.store(target, values)


def _storable(name: str, value: Any) -> Any:
    if isinstance(value, Feed):
        return _with_images(value)
    return _image(name, value, False) if isinstance(value, np.ndarray) else value


def _with_images(feed: Feed) -> Feed:
    """An object's arrays are left out, and the object is to be chosen again."""
    if isinstance(script := sources.locate(feed.source)[0], Path):
        trust.allow(script)
    arrays = {slot.name for slot in input_slots(feed.kernel) if not is_image(slot)}
    kept = {k: x for k, x in feed.constants.items() if k not in arrays or isinstance(x, Feed)}
    return replace(feed, constants={name: _storable(name, x) for name, x in kept.items()})


def _image(name: str, texels: Any, is_srgb: bool) -> Any:
    """Packed, with the values that `texels` stand for."""
    is_bytes = texels.dtype == np.uint8
    values = np.atleast_3d(texels).astype(np.float32)
    values /= np.iinfo(texels.dtype).max if texels.dtype.kind == "u" else 1
    pixels = np.ones((*values.shape[:2], 4), np.float32)
    pixels[..., : 3 if values.shape[2] == 1 else values.shape[2]] = values
    if is_srgb and not is_bytes:
        pixels[..., :3] = to_linear(pixels[..., :3])
    height, width = pixels.shape[:2]
    image: Any = bpy.data.images.new(
        name, width, height, alpha=True, float_buffer=not is_bytes, is_data=not is_srgb
    )
    image.pixels.foreach_set(pixels.ravel())
    image.pack()
    return image
