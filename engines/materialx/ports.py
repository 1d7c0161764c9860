"""The inputs and outputs of the custom node, which its definition and its implementations share."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from ...edsl.live.interface import CLOCK, POSE, LiveFunction
from ...edsl.tracer.names import Names
from ...edsl.types.basic_types import Color
from ...edsl.types.pbr import CORE_CHANNELS, PBR
from ..controls import CENTER, SIZE, Control
from ..feed import directions_read
from ..live import Live

GEOMETRY = {
    "position": "Pobject",
    "normal": "Nobject",
    "world_position": "Pworld",
    "tangent": "Tworld",
    "bitangent": "Bworld",
    "world_normal": "Nworld",
}
AXES = ("x_axis", "y_axis", "z_axis", "origin")  # of the object, in the world
# By channel, the inputs of gltf_pbr that may vary and have other names.
RENAMED = {
    "emission": "emissive",
    "anisotropy": "anisotropy_strength",
    "anisotropy_direction": "tangent",
}
FACTORS = ("ior", "iridescence_ior", "attenuation_color", "attenuation_distance")  # may not vary
_WITH = {"iridescence": "iridescence_thickness", "anisotropy": "anisotropy_direction"}


@dataclass(frozen=True)
class Port:
    name: str
    type: str  # MaterialX's
    facts: dict[str, Any] = field(default_factory=dict)  # the attributes of its definition


def has_type(control: Control) -> bool:
    """MaterialX's only vectors are of floats, and its integers are signed."""
    numbers = control.numbers
    return control.layout.scalar == "f32" or (len(numbers) == 1 and numbers[0] < 2**31)


def _of_control(name: str, control: Control) -> Port:
    count = len(control.numbers)
    single = {"f32": "float", "bool": "boolean"}.get(control.layout.scalar, "integer")
    kind = "color3" if control.is_color else f"vector{count}" if count > 1 else single
    facts = {"value": control.numbers, "uiname": control.label, "doc": control.description or None}
    for key, end in (("uimin", control.min), ("uimax", control.max)):
        if end is not None and abs(end) < 2**31:
            facts[key] = (type(control.numbers[0])(end),) * count
    return Port(name, kind, facts)


class Ports:
    """`inputs` are by what each stands for: a control's or a direction's name, or a pair."""

    def __init__(self, live: Live, function: LiveFunction) -> None:
        channels = {*live.channels, *CORE_CHANNELS} - set(FACTORS)
        channels |= {other for channel, other in _WITH.items() if channel in channels}
        channels -= set() if "anisotropy" in channels else {"anisotropy_direction"}
        self.outputs = {
            name: Port(f"out_{RENAMED.get(name, name)}", _channel_type(kind))
            for name, kind in PBR._fields.items()
            if name in channels
        }
        names = Names({each.name for each in self.outputs.values()}.__contains__)
        read = {CENTER, SIZE, *(each.parameter for each in function.uniforms)}
        self.inputs: dict[Any, Port] = {
            ("control", name): _of_control(names.claim(each.key), each)
            for name, each in live.controls.items()
            if name in read
        }

        def add(key: Any, wish: str, kind: str, **facts: Any) -> None:
            self.inputs[key] = Port(names.claim(wish), kind, facts | {"uifolder": "Mesh"})

        for name in filter(directions_read(live, function.inputs).__contains__, GEOMETRY):
            add(name, name, "vector3", defaultgeomprop=GEOMETRY[name])
        if any(each.source == "uv" for each in function.inputs):
            add(("uv", 0), "texcoord", "vector2", defaultgeomprop="UV0")
        for k in (k for k in live.uv_sets if k > 1):
            add(("uv", k), f"texcoord_{k}", "vector2", value=(0.0, 0.0))
        for row in range(live.masks.rows if live.masks else 0):
            add(("masks", row), f"masks_{row}", "vector3", value=(0.0, 0.0, 0.0))
        roles = {each.role for each in function.inputs}
        if CLOCK in roles:
            add("time", "time", "float", value=(0.0,))
        for index, name in enumerate(AXES if POSE in roles else ()):
            add(name, name, "vector3", value=tuple(float(index == k) for k in range(3)))
        for index, sampler in enumerate(function.samplers):
            add(("image", index), sampler.parameter, "filename", uniform="true", value="")


def _channel_type(kind: Any) -> str:
    return "color3" if kind is Color else "float" if kind._size == 1 else "vector3"
