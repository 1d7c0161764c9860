"""A stack as Python: a script that makes the same calls, or the file of a smart material."""

from __future__ import annotations

import hashlib
import io
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any, get_origin

import numpy as np

from ..edsl.calls.computed import computed, is_image
from ..edsl.calls.feeding import output_of
from ..edsl.calls.kernel import output_slots
from ..edsl.calls.material import material
from ..edsl.errors import ShadeloomError
from ..edsl.lib import generators, layering
from ..edsl.lib.lookup import stored_image
from ..edsl.tracer.feed import Feed, with_constant_feeds
from ..edsl.tracer.signature import Slot, param
from ..edsl.types.basic_types import Color, Vec4
from ..edsl.types.buffers import Buffer, split_annotation
from ..edsl.types.packing import element_of
from ..edsl.types.pbr import PBR
from ..edsl.types.surface import Surface
from ..loading.resolve import load_kernel, load_material
from ..nodes.graph import Picture
from ..nodes.material import describe
from ..nodes.naming import Namer
from ..nodes.printing import INDENT, WIDTH, Text, bracketed, number, quoted, statement
from ..nodes.script import Script, ScriptFile, comment, to_script
from .controls import Exposed, exposed
from .record import ARRAY, changed_settings, differs, to_record
from .stack import MATERIAL, NODES, TEXT, Layer, Source, Stack
from .tracing import BASE, default_of, given, layer_prefix, mask_prefix, source_prefix

CATEGORY = "Smart"
_PARTS = "_parts"  # the folder of what smart materials load
_OF_ONE_SCENE = ("painted", "decal", "near", "near_mesh")


def to_python(stack: Stack, name: str, public: Mapping[str, Any]) -> Script:
    """Convert to Script. See `nodes.script.to_script` for `public`."""
    return _Writer(stack, public).write(name)


class _Writer:
    def __init__(self, stack: Stack, public: Mapping[str, Any]) -> None:
        self._stack, self._file = stack, ScriptFile(public, ["result", "top", "mask", "other"])
        self._loads: dict[str, str] = {}
        self._kernels: dict[str, str] = {}
        self._texts: dict[str, bytes] = {}
        self._heads: dict[Source, str] = {}
        self._exposed: dict[str, Exposed] = {}

    def write(self, title: str) -> Script:
        stack, file, name_of = self._stack, self._file, self._file.name_of
        decorator, surface, pbr = map(name_of, (material, Surface, PBR))
        name = file.namer.claim(title)
        self._heads = {each: self._head(each) for each in stack.sources() if not each.is_empty}
        self._exposed = {each.input: each for each in exposed(stack, file.namer)}
        parameters = ["sh", f"s: {surface}", *map(self._parameter, self._exposed.values())]
        lines = [
            f"@{decorator}",
            *statement("def ", bracketed(name, parameters), "", f" -> {pbr}:"),
        ]
        base = self._call(stack.base, BASE) if stack.base else Text(f"{pbr}()")
        lines += statement("result = ", base)
        for number_, layer in enumerate(stack.layers):
            if not layer.source.is_empty:
                lines += ["", *comment(layer.name, INDENT), *self._layer(layer, number_)]
        loads = [f"{to} = {name_of(load_material)}({quoted(x)})" for x, to in self._loads.items()]
        loads += [f"{to} = {name_of(load_kernel)}({quoted(x)})" for x, to in self._kernels.items()]
        file.blocks += filter(None, [loads, [*lines, f"{INDENT}return result"]])
        script = file.finish("A material, converted from its layers by Shadeloom.")
        return replace(script, scripts=self._texts)

    def _head(self, source: Source) -> str:
        """What is called for a source."""
        file = self._file
        if source.kind == NODES:
            assert source.graph
            return file.add_nodes(describe(source.graph, for_script=True), is_private=True)
        if source.kind not in (MATERIAL, TEXT):
            name = source.kind
            is_mask = getattr(generators, name, None) is source.shader
            return f"{file.name_of(generators if is_mask else layering)}.{name}"
        spec = source.name if source.kind == MATERIAL else _save_text(source, "", self._texts)
        if spec not in self._loads:
            self._loads[spec] = file.private(source.shader.name)
        return self._loads[spec]

    def _parameter(self, each: Exposed) -> str:
        limits = [] if each.kind is Color else ["min=0", "max=1"]
        default = bracketed(self._file.name_of(param), [number(each.default), *limits])
        return f"{each.name}: {self._file.name_of(each.kind)} = {default.text}"

    def _call(self, source: Source, owner: str, *more: str) -> Text:
        head = self._heads[source]
        source = replace(source, values=with_constant_feeds(source.values))
        arguments = {
            slot.name: self._value(slot, value)
            for slot, value in given(source)
            if differs(value, default_of(slot))
        }
        for slot in source.slots:
            if found := self._exposed.get(source_prefix(owner) + slot.name):
                arguments[slot.name] = found.name
        named = [f"{name}={text}" for name, text in arguments.items()]
        return bracketed(head, ["s", *named, *more])

    def _computed(self, feed: Feed, reader: Slot) -> str:
        file, slots = self._file, {slot.name: slot for slot in feed.kernel.slots}
        _require_portable(feed)
        if feed.source not in self._kernels:
            self._kernels[feed.source] = file.private(feed.kernel.name)
        arguments = [self._kernels[feed.source], *_named({"grid": feed.grid} if feed.grid else {})]
        for name, value in feed.constants.items():
            if isinstance(value, np.ndarray):
                arguments.append(f"{name}={file.array(Picture(name, partial(np.asarray, value)))}")
            elif differs(value, default_of(slots[name])):
                arguments.append(f"{name}={self._value(slots[name], value)}")
        text, output = bracketed(file.name_of(computed), arguments).text, output_of(feed)
        text += f".{output.name}" * (len(output_slots(feed.kernel)) > 1)
        wanted = split_annotation(reader.annotation)[1]
        wanted = Vec4 if wanted in (None, Any) else wanted
        if not is_image(output) or wanted == (split_annotation(output.annotation)[1] or Vec4):
            return text
        packing, kind = get_origin(wanted), file.name_of(element_of(wanted)[0])
        element = f"{file.name_of(packing)}[{kind}]" if packing else kind
        return f"{file.name_of(layering)}.as_image({text}, {element})"

    def _value(self, slot: Slot, value: Any) -> str:
        if isinstance(value, Feed):
            return self._computed(value, slot)
        if not isinstance(value, np.ndarray):
            return literal(value).text
        _require_no_buffer(slot)
        stored = self._file.array(Picture(slot.name, lambda: value))
        if not is_image(slot):
            return f"{self._file.name_of(generators)}.stored_mesh({stored})"
        return f"{self._file.name_of(stored_image)}({stored})"

    def _layer(self, layer: Layer, index: int) -> list[str]:
        prefix, module = layer_prefix(index), self._file.name_of(layering)
        lines = statement("top = ", self._call(layer.source, prefix)) + self._masks(layer, index)
        settings = changed_settings(layer)
        factors = ["mask"] * bool(layer.masks)
        opacity = settings.pop("opacity", None)
        if control := self._exposed.get(f"{prefix}opacity"):
            factors.append(control.name)
        elif opacity is not None:
            factors.append(number(opacity))
        arguments = ["result", "top", *filter(None, [" * ".join(factors)]), *_named(settings)]
        return lines + statement("result = ", bracketed(f"{module}.blend", arguments))

    def _masks(self, layer: Layer, layer_number: int) -> list[str]:
        lines: list[str] = []
        module = self._file.name_of(layering)
        for index, mask, mode in layer.mask_steps():
            levels = changed_settings(mask)
            levels.pop("mode", None)
            opacity = {"opacity": levels.pop("opacity")} if "opacity" in levels else {}
            is_first = not lines and mode == "mix" and not opacity
            lines += [] if lines or is_first else [f"{INDENT}mask = 0.0"]
            to = "mask" if is_first or (mode == "mix" and not opacity) else "other"
            under = ["under=mask"] * (mask.is_painted and not is_first)
            owner = mask_prefix(layer_number, index)
            lines += statement(f"{to} = ", self._call(mask.source, owner, *under))
            if levels:
                lines += statement(f"{to} = ", bracketed(f"{module}.levels", [to, *_named(levels)]))
            if to == "other":
                arguments = ["mask", "other", quoted(mode), *_named(opacity)]
                lines += statement("mask = ", bracketed(f"{module}.combine", arguments))
        return lines or [f"{INDENT}mask = 0.0"] * bool(layer.masks)


def _require_portable(feed: Feed) -> None:
    if feed.source.startswith("text:"):
        raise ShadeloomError(f"the kernel {feed.kernel.name} is in a text block: save it as a file")
    for inner in (each for each in feed.constants.values() if isinstance(each, Feed)):
        _require_portable(inner)


def _require_no_buffer(slot: Slot) -> None:
    if split_annotation(slot.annotation)[0] is Buffer:
        raise ShadeloomError(f"'{slot.name}' is read from an object of this scene: hide that layer")


def _named(values: Mapping[str, Any]) -> list[str]:
    return [f"{name}={literal(value).text}" for name, value in values.items()]


def literal(value: Any) -> Text:
    """Plain data as an expression of one line."""
    if isinstance(value, str):
        return Text(quoted(value))
    if isinstance(value, dict):
        return Text(f"{{{', '.join(f'{quoted(k)}: {literal(v).text}' for k, v in value.items())}}}")
    if isinstance(value, list):
        return Text(f"[{', '.join(literal(item).text for item in value)}]")
    if isinstance(value, tuple):
        return bracketed("", [literal(item).text for item in value])
    return Text(number(value))


def _spread(start: str, value: Any, indent: str) -> list[str]:
    """An item of plain data, over as many lines as it needs."""
    line = f"{indent}{start}{literal(value).text},"
    if len(line) <= WIDTH or not isinstance(value, dict | list):
        return [line]
    is_dict = isinstance(value, dict)
    pairs = value.items() if isinstance(value, dict) else ((None, item) for item in value)
    inner = [
        each
        for key, item in pairs
        for each in _spread(f"{quoted(key)}: " if key else "", item, indent + INDENT)
    ]
    return [f"{indent}{start}{'[{'[is_dict]}", *inner, f"{indent}{']}'[is_dict]},"]


def to_smart_material(
    stack: Stack, name: str, description: str, public: Mapping[str, Any]
) -> tuple[dict[str, bytes], list[str]]:
    """Its files, by their paths in a folder of presets; and what could not go with it."""
    files: dict[str, bytes] = {}
    losses: list[str] = []

    def portable(source: Source, owner: str) -> Source:
        for slot, value in given(source):
            if isinstance(value, Feed):
                _require_portable(value)
            elif isinstance(value, np.ndarray):
                _require_no_buffer(slot)
        if source.kind in _OF_ONE_SCENE:
            if source.shader:
                what = "painting" if source.kind == "painted" else "object"
                losses.append(f'the layer "{owner}" is saved without its {what}')
            own = ("image", "mesh", "point", "projector", "srgb")
            return Source(
                source.kind, None, {k: v for k, v in source.values.items() if k not in own}
            )
        if source.kind == NODES:
            assert source.graph
            script = to_script(describe(source.graph, for_script=True), public)
            arrays = {key: each.read() for key, each in script.pictures.items()}
            archive = _archive(arrays) if arrays else b""
            stem = _part_name(f"{_PARTS}/", source.graph.name, script.text.encode() + archive)
            files.update({f"{stem}.py": script.text.encode()})
            files.update({f"{stem}.npz": archive} if archive else {})
            return Source(MATERIAL, name=f"{stem}.py")
        if source.kind == TEXT:
            return replace(source, kind=MATERIAL, name=_save_text(source, f"{_PARTS}/", files))
        return source

    def save_array(array: Any) -> str:
        path = _part_name(f"{_PARTS}/", "image", array.tobytes()) + ".npz"
        files[path] = _archive({ARRAY: array})
        return path

    layers = tuple(
        replace(
            layer,
            source=portable(layer.source, layer.name),
            masks=tuple(replace(m, source=portable(m.source, layer.name)) for m in layer.masks),
        )
        for layer in stack.layers
    )
    record = to_record(Stack(stack.base and portable(stack.base, "base"), layers), save_array)
    summary = " ".join("".join(c if c.isprintable() else " " for c in description).split())
    summary = summary.replace("\\", "/").replace('"', "'")  # which could end the docstring
    lines = [f'"""{summary or "A smart material."}"""', "", "from shadeloom import *", ""]
    lines += [f'CATEGORY = "{CATEGORY}"', ""]
    lines += [f"{Namer(['smart_material']).claim(name)} = smart_material("]
    lines += [f"{INDENT}{quoted(name)},", *_spread("", record, INDENT), ")", ""]
    return files | {f"{name}.py": "\n".join(lines).encode()}, losses


def _save_text(source: Source, folder: str, files: dict[str, bytes]) -> str:
    """Gives what `load_material` takes for it."""
    assert source.shader
    content = source.text.encode(errors="replace")
    files[path := _part_name(folder, source.shader.name, content) + ".py"] = content
    return f"{path}:{source.name}"


def _part_name(folder: str, title: str, content: bytes) -> str:
    """Named for its content, so that it never replaces anything else."""
    return f"{folder}_{Namer().claim(title)}_{hashlib.sha256(content).hexdigest()[:10]}"


def _archive(arrays: Mapping[str, Any]) -> bytes:
    archive = io.BytesIO()
    np.savez_compressed(archive, **arrays)
    return archive.getvalue()
