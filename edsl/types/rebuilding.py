"""Types and signatures made again from plain data, for shaders that come without their script."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from ..errors import TypeMismatch
from ..fields.elements import element_in
from ..fields.field import Field, OutputField
from ..lib.bvh import Bvh
from ..program import Layout, Parameter
from ..tracer.signature import ABSENT, Control, Slot
from . import basic_types
from .arrays import Array
from .buffers import Atomic, Buffer, Output
from .images import Image, OutputImage
from .matrices import Mat2, Mat3, Mat4
from .packing import Half, Unorm8, Unorm16, element_of
from .structs import Struct

# The most special first.
RESOURCES: dict[str, Any] = {
    kind.__name__: kind
    for kind in (Bvh, Atomic, Output, Buffer, OutputImage, Image, OutputField, Field)
}

_FLOATS = [getattr(basic_types, name) for name in ("Float", "Vec2", "Vec3", "Vec4", "Color")]
_OTHERS = "Int UInt Bool IVec2 IVec3 IVec4 UVec2 UVec3 UVec4 BVec2 BVec3 BVec4".split()
_PACKINGS: list[Any] = [Half, Unorm8, Unorm16]
BUILT_IN: dict[str, Any] = {
    element_of(kind)[1].name: kind
    for kind in (
        *_FLOATS,
        *(getattr(basic_types, name) for name in _OTHERS),
        *(Mat2, Mat3, Mat4),
        *(packing[kind] for packing in _PACKINGS for kind in _FLOATS),
    )
}
_ARRAY = re.compile(r"Array\[(.+), \d+\]")


@lru_cache(maxsize=1024)
def kind_of(layout: Layout) -> Any:
    """The annotation of an element that has this layout."""
    kind = element_in(layout) if layout.is_field else BUILT_IN.get(layout.name)
    if layout.shape and (found := _ARRAY.fullmatch(layout.name)):
        element = kind_of(replace(layout, name=found[1], shape=layout.shape[1:]))
        kind = Array.__class_getitem__((element, layout.shape[0]))
    elif layout.fields:
        fields = {name: kind_of(part) for name, part in layout.fields}
        kind = type(layout.name, (Struct,), {"__slots__": ()}, fields=fields)
    if kind is None or element_of(kind)[1] != layout:
        raise TypeMismatch(f"{layout.name} is not a type of the language, or has another layout")
    return kind


def resource_slot(name: str, form: str, layout: Layout, by_name_only: bool = True) -> Slot:
    """A parameter such as `points: Buffer[Vec3]`, where `form` is a key of RESOURCES."""
    annotation = Bvh if form == "Bvh" else RESOURCES[form][kind_of(layout)]
    return Slot(name, annotation, Control(ABSENT), by_name_only)


def control_of(parameter: Parameter) -> Control:
    """What `param` gave for it."""
    default = ABSENT if parameter.default is None else parameter.default
    return Control(default, parameter.min, parameter.max, parameter.description)


def with_signature(
    python: Callable[..., Any], name: str, generator: str, slots: Sequence[Slot]
) -> Callable[..., Any]:
    """Makes a function of `*positional, **named` look as if it had been written with these."""
    if generator in [slot.name for slot in slots]:
        raise TypeMismatch(f"{generator} cannot be the name of a parameter")
    given = inspect.Parameter
    listed = [given(generator, given.POSITIONAL_ONLY)] + [
        given(
            slot.name,
            given.KEYWORD_ONLY if slot.by_name_only else given.POSITIONAL_OR_KEYWORD,
            default=slot.control,
        )
        for slot in slots
    ]
    python.__name__ = python.__qualname__ = name
    python.__annotations__ = {slot.name: slot.annotation for slot in slots}
    vars(python)["__signature__"] = inspect.Signature(listed)
    return python
