"""What a kernel takes from a scene and gives back, and the name that each part is bound to.

This reads no scene and imports no numpy, so a panel may call it as it draws.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

from ...edsl.calls.computed import OWN_MESH
from ...edsl.errors import ShadeloomError
from ...edsl.fields.field import Field
from ...edsl.lib.bvh import Bvh
from ...edsl.program import Layout
from ...edsl.tracer.signature import Slot
from ...edsl.types.buffers import is_resource_annotation, split_annotation
from ...edsl.types.packing import element_of
from ...loading.failures import suggest

CROWDS = ("PARTICLE", "INSTANCE")  # domains that can only be read
DOMAINS = ("POINT", "EDGE", "FACE", "CORNER", "CURVE", *CROWDS)
GROUP = "group"
# Built-in arrays that no attribute can hide.
GEOMETRY = ("position", "normal", "world_position", "world_normal")
TOPOLOGY = (
    "neighbours", "neighbour_start", "edges", "triangles", "face_start", "face_size",
    "corner_point", "corner_edge", "corner_face",
)  # fmt: skip
CURVE_TOPOLOGY = ("curve_start", "curve_size", "point_curve")
# Those that give way to an attribute or a vertex group of their name.
FALL_BACKS = ("uv", "color", "area", "boundary", "selected", "influence")

_PLACEMENTS = ("Vec3", "Mat4")  # the types of parameter that can be given an object
_PAIR = re.compile(r'([^=;]*?)\s*=\s*("(?:[^"\\]|\\.)*"|[^;]*?)\s*(?:;|$)')


@dataclass(frozen=True)
class Port:
    """A buffer or an image of a kernel, or one field of a buffer of structs, or a parameter."""

    argument: str
    field: str
    kind: Literal["array", "image", "bvh", "placement"]
    layout: Layout
    writes: bool = False
    name: str = ""  # of what it is bound to
    owner: str = ""  # the other object that it comes from
    domain: str = ""  # empty for that of the run
    is_group: bool = False

    @property
    def label(self) -> str:
        """The name by which a user binds it."""
        return f"{self.argument}.{self.field}" if self.field else self.argument


class Picker(NamedTuple):
    """Something that the user can bind."""

    name: str
    kind: Literal["attribute", "image", "object"]  # an attribute may also be a vertex group
    is_output: bool  # so it may name something that does not exist yet
    default: str  # what it is bound to if the picker is left empty


def pickers(kernel: Any) -> list[Picker]:
    """What a panel should offer for a loaded kernel, in the kernel's order.

    What was picked goes through `format_bindings` into the operator's `values`.
    """
    kinds: Any = {"array": "attribute", "image": "image", "bvh": "object"}
    return [
        Picker(port.label, kinds[port.kind], port.writes, port.name)
        for port in ports_of(kernel)
        if not (
            port.kind == "array" and unprefixed(port.name) in GEOMETRY and port.domain not in CROWDS
        )
        and not (port.kind == "array" and port.name in (*TOPOLOGY, *CURVE_TOPOLOGY))
        and not (port.kind == "bvh" and port.name == OWN_MESH)
    ]


def format_bindings(choices: Mapping[str, str]) -> str:
    """Text for the operator's `values`, from a name for each picker. Empty ones are left out."""
    return "; ".join(
        f"{label}={json.dumps(text, ensure_ascii=False)}" for label, text in choices.items() if text
    )


def split_values(kernel: Any, text: str) -> tuple[dict[str, str], list[str]]:
    """The operator's `values` as what is bound to each port, and the parameters' NAME=VALUE."""
    labels = {name for port in _declared(kernel.slots) for name in (port.label, port.argument)}
    types = {parameter.name: parameter.layout.name for parameter in kernel.parameters}
    bindings, assignments = {}, []
    for name, value in _pairs(text):
        if name not in labels and name not in types:
            hint = suggest(name, [*labels, *types], "names")
            raise ShadeloomError(f"{kernel.name} has no '{name}' to set. {hint}")
        is_object = types.get(name) in _PLACEMENTS and value.startswith("@")
        if name in labels or is_object or (types[name] == "Mat4" and not value.startswith("[")):
            bindings[name] = value
        else:
            assignments.append(f"{name}={value}")
    return bindings, assignments


def _pairs(text: str) -> Iterator[tuple[str, str]]:
    while text := text.lstrip("; \t\r\n"):
        match = _PAIR.match(text)
        try:
            if not match or not match[2]:
                raise ValueError
            yield match[1], json.loads(match[2]) if match[2].startswith('"') else match[2]
        except ValueError:
            raise ShadeloomError(f"A value is written as name=value, not as '{text}'") from None
        text = text[match.end() :]


def ports_of(kernel: Any, bindings: Mapping[str, str] | None = None) -> list[Port]:
    """The kernel's ports, bound as asked, and the rest by their own names."""
    bindings = bindings or {}
    placements = [
        Port(each.name, "", "placement", each.layout)
        for each in kernel.parameters
        if each.name in bindings
    ]
    return [_bound(port, bindings) for port in (*_declared(kernel.slots), *placements)]


def ports_of_slot(slot: Slot, bindings: Mapping[str, str]) -> list[Port]:
    """Those of one buffer or image."""
    if holds_field(slot):
        raise ShadeloomError(
            f"{slot.name} is a field, which no object holds: take it from a kernel, such as "
            "point_density"
        )
    return [_bound(port, bindings) for port in _declared([slot])]


def holds_field(slot: Slot) -> bool:
    """Whether it is a Field or an OutputField, which has no port."""
    annotation = slot.annotation
    return is_resource_annotation(annotation) and issubclass(split_annotation(annotation)[0], Field)


def unprefixed(name: str) -> str:
    """A name without the domain that it starts with: `normal` for `face_normal`."""
    return name.partition("_")[2] if _domain_of(name) else name


def _domain_of(name: str) -> str:
    prefix, _, rest = name.partition("_")
    return prefix.upper() if rest and prefix.islower() and prefix.upper() in DOMAINS else ""


def _declared(slots: Iterable[Slot]) -> Iterator[Port]:
    for slot in slots:
        if not is_resource_annotation(slot.annotation):
            continue
        origin, element = split_annotation(slot.annotation)
        if (element := element or origin._default_element) is None:
            raise ShadeloomError(f"{slot.name} needs an element type, as in Buffer[Float]")
        if (layout := element_of(element)[1]).is_field:
            continue
        kind: Any = "image" if origin._dimensions == 2 else "array"
        kind = "bvh" if issubclass(origin, Bvh) else kind
        for field, part in layout.fields if kind == "array" and layout.fields else [("", layout)]:
            port = Port(slot.name, field, kind, part, origin._writable)
            _check_type(port)
            yield port


def _check_type(port: Port) -> None:
    layout = port.layout
    shapes = [(), (2,), (3,), (4,)] + ([(4, 4)] if port.kind == "array" else [])
    if layout.fields or layout.shape not in shapes:
        holder = "an image" if port.kind == "image" else "an attribute"
        raise ShadeloomError(f"{port.label} holds {layout.name}, which {holder} cannot")


def _bound(port: Port, bindings: Mapping[str, str]) -> Port:
    own = port.field or port.argument
    default = own.removeprefix("new_") if port.writes else own.replace("neighbor", "neighbour")
    text = bindings.get(port.label, default)
    if port.kind == "placement":
        return replace(port, owner=text.removeprefix("@"))
    if port.kind != "array":
        return replace(port, name=text)
    owner = ""
    if port.field and (whole := bindings.get(port.argument)):
        if port.writes or not whole.startswith("@"):
            raise ShadeloomError(
                f"{port.argument} holds structs: bind each field, as {port.label}=name"
                + ("" if port.writes else f", or all to an object, as {port.argument}=@Cube")
            )
        owner = whole[1:]
    if not port.writes and "@" in text:
        text, _, owner = text.partition("@")
    prefix, colon, rest = text.partition(":")
    if not (colon and prefix.upper() in (*DOMAINS, GROUP.upper())):
        prefix, rest = "", text
    is_group = prefix.lower() == GROUP
    domain = prefix.upper() if prefix and not is_group else _domain_of(default)
    if port.writes and domain in CROWDS:
        if prefix:
            raise ShadeloomError(f"{port.label} cannot be written to {domain.lower()}s")
        domain = ""
    return replace(port, name=rest or default, owner=owner, domain=domain, is_group=is_group)
