"""Blender's procedural textures, with Cycles' values and the defaults of its nodes."""

from __future__ import annotations

from .gabor import gabor
from .noise import noise_texture as noise
from .regular import brick, checker, gradient, magic, wave
from .voronoi import voronoi, voronoi_edge, voronoi_radius
from .white_noise import white_noise

__all__ = [
    "brick",
    "checker",
    "gabor",
    "gradient",
    "magic",
    "noise",
    "voronoi",
    "voronoi_edge",
    "voronoi_radius",
    "wave",
    "white_noise",
]
