"""What a material answers: glTF's metallic-roughness model and its extensions."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Self

from ..calls.functions import function
from ..calls.intrinsics import max, mix, normalize, saturate
from ..tracer.body import ACTIVE
from .basic_types import Color, Float, Vec2, Vec3
from .structs import Struct
from .value import Value

CORE_CHANNELS = ("base_color", "metallic", "roughness")  # which a renderer is always given
DIRECTIONS = ("normal", "clearcoat_normal", "anisotropy_direction")  # in tangent space
_ABOVE_ONE = frozenset(
    "emission specular_color thickness iridescence_thickness ior iridescence_ior "
    "attenuation_distance".split()
)


class PBR(Struct):
    """Every field is optional, and means what it does in glTF. Colours are linear."""

    __slots__ = ()
    base_color: Color = Color(0.8)
    alpha: Float = Float(1)
    metallic: Float = Float(0)
    roughness: Float = Float(0.5)
    emission: Color = Color(0)  # may go above 1
    occlusion: Float = Float(1)
    normal: Vec3 = Vec3(0, 0, 1)  # in tangent space; see Surface.to_tangent
    height: Float = Float(0)  # in scene units; its slope tilts the normal
    ior: Float = Float(1.5)
    specular: Float = Float(1)
    specular_color: Color = Color(1)
    clearcoat: Float = Float(0)
    clearcoat_roughness: Float = Float(0)
    clearcoat_normal: Vec3 = Vec3(0, 0, 1)
    sheen_color: Color = Color(0)
    sheen_roughness: Float = Float(0)
    transmission: Float = Float(0)
    thickness: Float = Float(0)
    attenuation_color: Color = Color(1)
    attenuation_distance: Float = Float(0)  # 0 absorbs nothing
    anisotropy: Float = Float(0)
    anisotropy_direction: Vec2 = Vec2(1, 0)  # in tangent space
    iridescence: Float = Float(0)
    iridescence_thickness: Float = Float(400)  # of the film, in nanometres
    iridescence_ior: Float = Float(1.3)
    unlit: Float = Float(0)  # 1 shows the base colour as it is, whatever the light

    def layered(self, top: Any, mask: Any = 1.0, softness: Any = 0.0) -> PBR:
        """`top` where it is the higher and `mask` is 1. It fades in over `softness` of height."""
        from ..lib.layering import mix_by_height

        return mix_by_height(self, top, mask, softness)

    @classmethod
    def _given(cls, values: Mapping[str, Value]) -> None:
        # A bake leaves out the maps of channels that nothing sets.
        if body := ACTIVE.get():
            for name, value in values.items():
                if value._literal != cls._defaults[name]._literal:
                    body.trace.channels.add(name)

    @classmethod
    def _assemble(cls, members: list[Any]) -> Self:
        cls._given(dict(zip(cls._fields, members, strict=True)))
        return super()._assemble(members)

    def _spelled(self) -> None:
        # It may have been made before tracing began.
        self._given(dict(zip(self._fields, self._literal, strict=True)))

    def _mix(self, other: Any, t: Any) -> Any:
        return mix_pbr(self, other, t)


@function
def mix_pbr(a: PBR, b: PBR, t: Float) -> PBR:
    fields = {name: mix(getattr(a, name), getattr(b, name), t) for name in PBR._fields}
    for name in ("normal", "clearcoat_normal"):
        fields[name] = normalize(fields[name])
    # Through _with, which marks no channel as set: a mix of two defaults is the default.
    return a._with(fields)


def in_range(channel: str, value: Any) -> Any:
    """The nearest value that the channel can hold."""
    if channel in DIRECTIONS:
        return normalize(value)
    if channel in _ABOVE_ONE:
        return max(value, 0.0)
    return value if channel == "height" else saturate(value)
