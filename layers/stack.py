"""What a stack is, wherever it was read from. Nothing here refers to Blender's data."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from ..edsl.calls.computed import is_image, readable
from ..edsl.calls.feeding import output_of
from ..edsl.calls.functions import Function
from ..edsl.errors import ShadeloomError
from ..edsl.lib import generators, layering
from ..edsl.tracer.signature import Slot
from ..edsl.types.buffers import split_annotation
from ..edsl.types.packing import element_of
from ..nodes.graph import Graph

MATERIAL, NODES, TEXT = "material", "nodes", "text"  # the kinds of source that bring their shader

# By kind, the functions of the others.
LAYER_SHADERS: Mapping[str, Function[Any]] = {
    name: getattr(layering, name) for name in ("fill", "mapped", "boxed", "decal", "painted")
}
MASK_SHADERS: Mapping[str, Function[Any]] = {
    name: shader
    for name in generators.__all__
    if isinstance(shader := getattr(generators, name), Function)
}


@dataclass(frozen=True, eq=False)
class Source:
    """What gives a layer its values, or a mask its own: `shader(s, **values)`."""

    kind: str
    shader: Any = None  # a Function; None while it lacks its image or its object
    values: Mapping[str, Any] = field(default_factory=dict)
    name: str = ""  # a MATERIAL's spec for `load_material`, or a TEXT's function
    text: str = ""  # the code of a TEXT
    graph: Graph | None = None  # of NODES, whose shader takes its values by itself

    @property
    def slots(self) -> tuple[Slot, ...]:
        """Its shader's parameters, after the surface."""
        return tuple(self.shader.signature.slots[1:]) if self.shader else ()

    @property
    def is_empty(self) -> bool:
        """Whether it gives nothing, and is passed over."""
        return self.shader is None and self.graph is None


@dataclass(frozen=True)
class Mask:
    """One of a layer's. The first is mixed over black, and a painted one over those before it."""

    source: Source
    mode: str = "multiply"
    opacity: float = 1.0
    low: float = 0.0
    high: float = 1.0
    gamma: float = 1.0
    invert: bool = False

    @property
    def is_painted(self) -> bool:
        return self.source.kind == "painted"


@dataclass(frozen=True)
class Layer:
    """`layering.blend` tells what its settings mean. Without masks, it covers everything."""

    name: str
    source: Source
    masks: tuple[Mask, ...] = ()
    opacity: float = 1.0
    mode: str = "mix"
    surface_mode: str = "mix"
    bump: str = "add"
    strength: float = 1.0
    level: float = 0.0
    softness: float = 0.001
    channels: tuple[str, ...] = layering.USUAL_CHANNELS

    def mask_steps(self) -> Iterator[tuple[int, Mask, str]]:
        """The masks that give anything, each with its number and the mode that it really has."""
        for number, mask in enumerate(self.masks):
            if not mask.source.is_empty:
                yield number, mask, "mix" if mask.is_painted or not number else mask.mode


@dataclass(frozen=True)
class Stack:
    """Layers from the bottom up. Without a base, they lie on a plain grey."""

    base: Source | None
    layers: tuple[Layer, ...]

    def sources(self) -> Iterator[Source]:
        """Of the base, the layers and their masks."""
        yield from filter(None, [self.base])
        for layer in self.layers:
            yield from (layer.source, *(mask.source for mask in layer.masks))


def built_in(kind: str, values: Mapping[str, Any], *, for_mask: bool = False) -> Source:
    """A source of the library, with those of the values that it takes."""
    shader = (MASK_SHADERS if for_mask else LAYER_SHADERS)[kind]
    slots = {slot.name: slot for slot in shader.signature.slots[1:]}
    given = {name: values[name] for name in slots if values.get(name) is not None}
    given |= {name: x for name, x in values.items() if "." in name and name.split(".")[0] in given}
    needed = (
        name for name in ("image", "field", "mesh", "point", "projector", "name") if name in slots
    )
    return Source(kind, shader if all(name in given for name in needed) else None, given)


def kernel_mask(fed: Mapping[str, Any], values: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
    """A mask's kind and values, where `image` is a kernel's output, which may be a field."""
    if fed and not is_image(output := output_of(fed["image"])):
        if not element_of(split_annotation(readable(output.annotation))[1])[1].is_field:
            raise ShadeloomError(
                f"a mask takes an image or a field, and {output.name} is a buffer: "
                "run the kernel, and use the attribute that it writes"
            )
        return "field", {"field" + name.removeprefix("image"): x for name, x in fed.items()}
    return "image", {**values, **fed}


def mask_view(masks: tuple[Mask, ...]) -> Stack:
    """White on black, through these masks."""
    black, white = (built_in("fill", {"color": (grey,) * 3}) for grey in (0.0, 1.0))
    return Stack(black, (Layer("", white, masks, channels=("color",)),))
