"""The table of engines. The command and the sidebar both offer what is here."""

from __future__ import annotations

import importlib
from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from .live import Live


class Engine(NamedTuple):
    """`module`, in this folder, has `def files(live: Live, stem: str) -> dict[str, bytes]`.

    Its keys are the endings of the files' names, as ".frag" or "_wood.png", and are the same for
    any stem. The model is added to them, as STEM.glb.
    """

    label: str
    description: str
    module: str

    def files(self, live: Live, stem: str) -> dict[str, bytes]:
        return dict(importlib.import_module(f".{self.module}", __package__).files(live, stem))


TARGETS: Mapping[str, Engine] = {
    "three": Engine("three.js", "A JavaScript module, and a page with sliders", "three"),
    "godot": Engine("Godot", "A shader for Godot 4, and its material", "godot"),
    "materialx": Engine("MaterialX", "A document whose node has GLSL and OSL code", "materialx"),
    "hlsl": Engine("HLSL", "Shaders, and nodes for Unity and Unreal", "languages.hlsl"),
    "glsl": Engine("GLSL", "Shaders for WebGL 2 and OpenGL", "languages.glsl"),
    "slang": Engine("Slang", "A module, and shaders", "languages.slang"),
}
DEFAULT_MASK_SIZE, LEAST_MASK_SIZE, MOST_MASK_SIZE = 512, 32, 2048
