"""Pictures of materials and of glTF models, without Blender."""

from .ball import on_ball, thumbnail
from .camera import Camera
from .lights import Light, Lighting
from .model import read_model
from .renderer import Picture, render
from .scene import Scene

__all__ = [
    "Camera",
    "Light",
    "Lighting",
    "Picture",
    "Scene",
    "on_ball",
    "read_model",
    "render",
    "thumbnail",
]
