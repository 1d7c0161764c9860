"""A stack as one material. Every number in it is a uniform, so that no slider ever compiles."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from ..edsl.calls.feeding import bind_feed
from ..edsl.calls.fixed import Fixed
from ..edsl.calls.material import Material
from ..edsl.calls.shader import Shader
from ..edsl.lib import layering
from ..edsl.lib.color import srgb_to_linear
from ..edsl.lib.lookup import TEXEL_TYPES
from ..edsl.tracer import inputs
from ..edsl.tracer.body import active
from ..edsl.tracer.feed import Feed
from ..edsl.tracer.lru import LruCache
from ..edsl.tracer.signature import ABSENT, Slot
from ..edsl.types.basic_types import Bool, Float
from ..edsl.types.buffers import is_resource_annotation, split_annotation
from ..edsl.types.images import Image
from ..edsl.types.pbr import PBR
from ..edsl.types.surface import Surface
from ..edsl.types.value import is_concrete
from .stack import NODES, Layer, Source, Stack

# Gives what stands for a value while tracing, from its name, its type and the stack's own value.
Supply = Callable[[str, Any, Any], Any]

BASE = "base:"
LAYER_SETTINGS = dict.fromkeys(("opacity", "strength", "level", "softness"), Float)
MASK_SETTINGS = dict.fromkeys(("opacity", "low", "high", "gamma"), Float) | {"invert": Bool}
_DIRECTED = {"normal", "clearcoat_normal", "anisotropy", "anisotropy_direction"}
_IN_THE_WORLD = "world directions"

_structures: LruCache[Material] = LruCache(64)


def layer_prefix(number: int) -> str:
    """Of the names of a layer's inputs. It holds no name of the user's, so renaming is free."""
    return f"layer {number + 1}:"


def mask_prefix(layer: int, number: int) -> str:
    return f"{layer_prefix(layer)}mask {number + 1}:"


def source_prefix(owner: str) -> str:
    return f"{owner}source:"


def to_material(
    stack: Stack, name: str, *, shows_mask: bool = False
) -> tuple[Material, dict[str, Any]]:
    """The material, which keeps its programs while only numbers and pixels change, and its values.

    With `shows_mask`, its colour is shown unlit, and taken for the greys that a person paints.
    """
    values: dict[str, Any] = {}
    structure: list[Hashable] = [shows_mask]
    for prefix, source, settings, choices in _parts(stack):
        values |= {prefix + key: value for key, value in settings.items()}
        structure += [prefix, choices, getattr(source.shader, "signature", None)]
        if source.kind == NODES:
            values |= source.values
        of_kernels = {
            name: x for name, x in source.values.items() if source.kind != NODES and "." in name
        }
        values |= {source_prefix(prefix) + name: x for name, x in of_kernels.items()}
        for slot, value in given(source):
            if inputs.is_fixed(slot) or isinstance(value, Feed):
                structure.append((slot.name, Fixed(value, slot.name).key))
            else:
                values[source_prefix(prefix) + slot.name] = value
                structure.append(_annotation(slot, value))
    first = _structures.get(tuple(structure), lambda: _material(stack, name, shows_mask))
    return first if first.name == name else first.renamed(name), values


def given(source: Source) -> Iterator[tuple[Slot, Any]]:
    """The parameters of a source's shader that it has values for."""
    for slot in source.slots:
        if slot.name in source.values:
            yield slot, source.values[slot.name]


def _parts(stack: Stack) -> Iterator[tuple[str, Source, Mapping[str, Any], Hashable]]:
    """Each source that is traced, with its owner's numbers, and the choices that shape the code."""
    if stack.base:
        yield BASE, stack.base, {}, None
    for number, layer in enumerate(stack.layers):
        if layer.source.is_empty:
            continue
        choices = layer.mode, layer.surface_mode, layer.bump, layer.channels, bool(layer.masks)
        settings = {name: getattr(layer, name) for name in LAYER_SETTINGS}
        yield layer_prefix(number), layer.source, settings, choices
        for index, mask, mode in layer.mask_steps():
            settings = {name: getattr(mask, name) for name in MASK_SETTINGS}
            yield mask_prefix(number, index), mask.source, settings, mode


def _material(stack: Stack, name: str, shows_mask: bool) -> Material:
    stack = _without_pixels(stack)

    def declare(name: str, kind: Any, value: Any) -> Any:
        return inputs.uniform(name, kind) if is_concrete(kind) else inputs.bind(name, kind)

    def layers(sh: Shader, s: Surface) -> PBR:
        result = shade(stack, s, declare)
        if shows_mask:
            return PBR(base_color=srgb_to_linear(result.base_color), unlit=1)
        return result

    return Material(layers, name)


def _without_pixels(stack: Stack) -> Stack:
    """For a material that is kept, and needs only the types of its images."""

    def light(source: Source) -> Source:
        values = {
            slot.name: value[:0].copy()
            if hasattr(value, "dtype") and is_resource_annotation(slot.annotation)
            else value
            for slot, value in given(source)
        }
        return replace(source, values=values, graph=None)

    def lighter(layer: Layer) -> Layer:
        masks = tuple(replace(mask, source=light(mask.source)) for mask in layer.masks)
        return replace(layer, source=light(layer.source), masks=masks)

    return Stack(stack.base and light(stack.base), tuple(map(lighter, stack.layers)))


def _annotation(slot: Slot, value: Any) -> Any:
    """An image of any type is held as its array is."""
    image: Any = Image
    if is_resource_annotation(slot.annotation) and split_annotation(slot.annotation) == (
        Image,
        Any,
    ):
        return image[TEXEL_TYPES[value.dtype.name]]
    return slot.annotation


def shade(stack: Stack, s: Surface, supply: Supply) -> PBR:
    """Trace a stack."""
    tracer = _Tracer(s, supply)
    result = tracer.source(stack.base, BASE) if stack.base else PBR()
    for number, layer in enumerate(stack.layers):
        if not layer.source.is_empty:
            result = tracer.layer(result, layer, number)
    if tracer.has_tangent_directions:
        active().trace.reads.discard(_IN_THE_WORLD)
    return result


class _Tracer:
    def __init__(self, s: Surface, supply: Supply) -> None:
        self._s, self._supply = s, supply
        self.has_tangent_directions = False

    def layer(self, below: PBR, layer: Layer, number: int) -> PBR:
        prefix = layer_prefix(number)
        top, mask = self.source(layer.source, prefix), self._mask(layer, number)
        settings = self._settings(layer, prefix, LAYER_SETTINGS)
        if "alpha" in layer.channels:  # which an image does not mark by itself
            active().trace.channels.add("alpha")
        return layering.blend(
            below,
            top,
            mask * settings.pop("opacity"),
            mode=layer.mode,
            surface_mode=layer.surface_mode,
            bump=layer.bump,
            channels=layer.channels,
            **settings,
        )

    def source(self, source: Source, owner: str, **more: Any) -> Any:
        assert source.shader
        prefix, trace = source_prefix(owner), active().trace
        arguments = {
            slot.name: self._argument(prefix + slot.name, slot, value)
            for slot, value in given(source)
        }
        # Tracing nodes edits the sets of reads and channels, so each source starts with empty ones.
        reads, channels = set(trace.reads), set(trace.channels)
        trace.reads.clear()
        trace.channels.clear()
        try:
            result = source.shader(self._s, **arguments, **more)
            if trace.channels & _DIRECTED and _IN_THE_WORLD not in trace.reads:
                self.has_tangent_directions = True
        finally:  # A source that asks for a derivative has the stack traced again.
            trace.reads |= reads
            trace.channels |= channels
        return result

    def _argument(self, name: str, slot: Slot, value: Any) -> Any:
        if isinstance(value, Feed):
            return bind_feed(value, name, slot.annotation)
        return (
            value if inputs.is_fixed(slot) else self._supply(name, _annotation(slot, value), value)
        )

    def _mask(self, layer: Layer, number: int) -> Any:
        total = Float(0 if layer.masks else 1)
        for index, mask, mode in layer.mask_steps():
            prefix = mask_prefix(number, index)
            value = self.source(
                mask.source, prefix, **({"under": total} if mask.is_painted else {})
            )
            settings = self._settings(mask, prefix, MASK_SETTINGS)
            opacity = settings.pop("opacity")
            total = layering.combine(total, layering.levels(value, **settings), mode, opacity)
        return total

    def _settings(self, owner: Any, prefix: str, kinds: Mapping[str, Any]) -> dict[str, Any]:
        return {
            name: self._supply(prefix + name, kind, getattr(owner, name))
            for name, kind in kinds.items()
        }


def default_of(slot: Slot) -> Any:
    """As a plain value; None if it has none."""
    default = slot.control.default
    return None if default is ABSENT else default.plain() if hasattr(default, "plain") else default
