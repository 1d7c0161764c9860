"""A material's source for one target, and what it needs from the program that takes it in.

This is a stored format. Every global name in the source starts with PREFIX, which the linker
replaces. Ahead of the source, the linker declares these, each after PREFIX + IMPORTED:

    Surface, Step, Mat3     its own types, of which the source reads members by name
    Values, Result          records: the material's parameters, and its channels
    Element<n>              a record for an element of binding n
    word<offset>()          a scalar of one of the `uniforms`, or of a binding's size
    load<n>(index)          an element of binding n
    call<n>(...)            see Call

A record has a member for each scalar in layout order, v0, v1 and so on, and a last Int. Each of
these functions, and `shade(surface, values)`, takes the linker's context as a last argument.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from ..program import Binding, Computation, Parameter
from ..types.basic_types import Int
from ..types.matrices import Mat3
from ..types.packing import from_leaves
from ..types.structs import Struct
from ..types.surface import Step, Surface
from ..types.value import Value, leaves

PREFIX = "lib__"  # No traced name has a doubled underscore.
IMPORTED = "in__"
SHADE = "out__shade"
SHARED_TYPES: dict[str, Any] = {"Surface": Surface, "Step": Step, "Mat3": Mat3}

# With "call" and more:
#   attribute  name: (surface) gives a Vec4
#   mask       mask, result, and distance and samples if they are constant: (surface, Float, Int)
#   stepped    (surface, step) gives a Surface
#   make       type, fields: (those fields) gives a Surface or a Step. It takes no context.
Call = Mapping[str, Any]


@dataclass(frozen=True)
class Library:
    """The offsets of its uniforms and bindings only name its `word` functions."""

    source: str
    uniforms: tuple[Parameter, ...]
    bindings: tuple[Binding, ...]
    calls: tuple[Call, ...]
    computed: tuple[Computation, ...] = ()  # whose Givens name parameters, uniforms and bindings


@dataclass(frozen=True)
class Usage:
    """What a bake must know of a material before it runs."""

    results: tuple[str, ...]  # the fields of PBR that Result holds
    channels: tuple[str, ...]  # those of them that it sets
    attributes: tuple[str, ...]
    required_attributes: tuple[str, ...]
    reads: tuple[str, ...]  # as in Program


@lru_cache(maxsize=256)
def record(kinds: tuple[type[Value], ...]) -> Any:
    """The flat struct that carries values of these types."""
    scalars = [type(leaf) for kind in kinds for leaf in leaves(kind._zero())]
    fields = {f"v{index}": kind for index, kind in enumerate([*scalars, Int])}
    return type("Record", (Struct,), {"__slots__": ()}, fields=fields)


def packed(values: Sequence[Value]) -> Any:
    """Values as their record."""
    scalars = [leaf for value in values for leaf in leaves(value)]
    return record(tuple(map(type, values)))._assemble([*scalars, Int(0)])


def unpacked(kinds: Iterable[Any], whole: Value) -> list[Any]:
    """The reverse of `packed`."""
    scalars = leaves(whole)
    return [from_leaves(kind, scalars, lambda _, scalar: scalar) for kind in kinds]
