"""Values at vertices as a colour attribute, and as the plain glTF material that goes with it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..geometry.mesh import Floats
from .maps import DEFAULTS, NORMALS, Maps
from .vertices import VertexValues

_IN_THE_COLOR = ("base_color", "alpha", "occlusion")
_DIRECTIONS = (*NORMALS, "anisotropy_direction")
_SAME_WITHIN = 1e-3


class Painted(NamedTuple):
    """What stands for a material in a glTF file with vertex colours."""

    colors: Floats  # for COLOR_0, at each vertex
    maps: Maps  # of constants, without images
    alpha_mode: str


def channel_colors(values: VertexValues, channel: str) -> Floats:
    """Linear RGBA at each vertex. A number gives a grey, and only base colour has alpha."""
    own = values.channels[channel]
    colors = np.ones((len(own), 4), np.float32)
    colors[:, :3] = own.reshape(len(own), -1)
    if channel == "base_color":
        colors[:, 3] = values.channels["alpha"]
    return colors


def for_gltf(values: VertexValues) -> Painted:
    """Viewers multiply the base colour by COLOR_0. Other channels can only be their means."""
    colors = channel_colors(values, "base_color")
    colors[:, :3] *= values.channels["occlusion"][:, None]
    constants, varying = dict(DEFAULTS) | {"base_color": (1.0, 1.0, 1.0)}, []
    for name in DEFAULTS:
        if name not in (*_IN_THE_COLOR, *_DIRECTIONS):
            used = values.channels[name][values.vertices]
            constants[name] = used.mean(axis=0, dtype=np.float64).round(6).tolist()
            if np.ptp(used, axis=0).max() > _SAME_WITHIN:
                varying.append(name)
    lost = [f"vertex colours cannot hold {', '.join(varying)}: means are used"] if varying else []
    maps = Maps({}, constants, {}, values.adapter, (*values.warnings, *lost))
    is_opaque = (colors[values.vertices, 3] >= 1 - _SAME_WITHIN).all()
    return Painted(colors.clip(0, 1), maps, "OPAQUE" if is_opaque else "BLEND")
