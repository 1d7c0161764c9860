"""From a texel's linear channels to the values that its maps store."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ...edsl.calls.intrinsics import dot, fract
from ...edsl.calls.kernel import KernelSource
from ...edsl.calls.threads import thread_position
from ...edsl.lib.color import linear_to_srgb
from ...edsl.tracer.inputs import bind, uniform
from ...edsl.types.basic_types import Color, Float, Int, IVec2, Vec2, Vec4
from ...edsl.types.images import OutputImage
from ...edsl.types.packing import Unorm8, Unorm16
from ...edsl.types.pbr import PBR
from ..maps import CORE_MAPS, MAPS, Slot

MAP_PREFIX = "bake:map "
HEIGHT_MAP = "height"
HAS_DIM_GLOW = "bake:has dim glow"  # 1 where emission spans more than its 8 bits hold
EMISSION_TINT = "bake:emission tint"  # see Maps
# These may exceed 1, and are stored as shares of their peak.
UNBOUNDED = ("emission", "specular_color", "thickness", "iridescence_thickness")
# A flat normal lies exactly between two codes, and rounding error must not make it flicker.
_FLAT_BIAS = 4e-6


def scale_parameter(channel: str) -> str:
    return f"bake:scale of {channel}"


def map_annotation(name: str, bits: int) -> Any:
    if name == HEIGHT_MAP:
        return OutputImage[Float]
    return OutputImage[Unorm8[Vec4]] if bits == 8 else OutputImage[Unorm16[Vec4]]


def _encoded(slot: Slot, value: Any, texel: Any) -> Any:
    if slot.channel in UNBOUNDED:
        value = value / uniform(scale_parameter(slot.channel), Float, 1.0)
    if slot.channel == "emission":
        # Roberts' sequence spreads the roundings evenly, so that a filter finds their mean.
        noise = fract(dot(Vec2(texel), (0.754877666, 0.569840291))) - 0.5
        value = Color(value) / uniform(EMISSION_TINT, Color, (1.0, 1.0, 1.0))
        return linear_to_srgb(value) + noise * (uniform(HAS_DIM_GLOW, Float, 0.0) * (0.99 / 255))
    if slot.encoding == "srgb":
        return linear_to_srgb(Color(value))
    return value * 0.5 + (0.5 + _FLAT_BIAS) if slot.encoding == "direction" else value


def store_maps(texel: Any, channels: Mapping[str, Any], bits: int) -> None:
    """Write the core maps, and each other map that holds one of these channels."""
    for name, slots in MAPS.items():
        if name in CORE_MAPS or any(slot.channel in channels for slot in slots):
            _store(name, texel, channels, bits)


def _store(name: str, texel: Any, channels: Mapping[str, Any], bits: int) -> None:
    components: list[Any] = [0.0, 0.0, 0.0, 1.0]
    for slot in MAPS[name]:
        value = _encoded(slot, channels.get(slot.channel, PBR._defaults[slot.channel]), texel)
        components[slot.first : slot.first + slot.width] = value if slot.width > 1 else [value]
    bind(MAP_PREFIX + name, map_annotation(name, bits))[texel] = Vec4(*components)


@KernelSource
def clear_map(width: Int, name: str, bits: int) -> None:
    """Give every texel the defaults, which stay where a material does not write this map."""
    index = thread_position().x
    _store(name, IVec2(index % width, index // width), {}, bits)
