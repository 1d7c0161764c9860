"""Blender's colour, vector and converter nodes, with the values that Cycles gives."""

from __future__ import annotations

from .adjustments import (
    bright_contrast,
    combine_color,
    gamma,
    hue_saturation,
    invert,
    separate_color,
)
from .arithmetic import (
    clamp_between,
    compare,
    fmod,
    inverse_sqrt,
    logarithm,
    map_range,
    ping_pong,
    round_half_up,
    smooth_max,
    smooth_min,
    snap,
    wrap,
)
from .blending import blend
from .curves import color_ramp, curve, ramp_alpha
from .radial import radial_tiling
from .spectrum import blackbody, rgb_to_bw, wavelength
from .vectors import face_forward, mapping, project, rotate, rotate_euler, transform_normal

__all__ = [
    "blackbody",
    "blend",
    "bright_contrast",
    "clamp_between",
    "color_ramp",
    "combine_color",
    "compare",
    "curve",
    "face_forward",
    "fmod",
    "gamma",
    "hue_saturation",
    "inverse_sqrt",
    "invert",
    "logarithm",
    "map_range",
    "mapping",
    "ping_pong",
    "project",
    "radial_tiling",
    "ramp_alpha",
    "rgb_to_bw",
    "rotate",
    "rotate_euler",
    "round_half_up",
    "separate_color",
    "smooth_max",
    "smooth_min",
    "snap",
    "transform_normal",
    "wavelength",
    "wrap",
]
