"""What a bake is asked to do."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..edsl.errors import ShadeloomError
from ..edsl.material import Material
from .mesh import Mesh

MAX_SIZE = 16384
MAX_SAMPLES = 256
MAX_MARGIN = 256

# Gets the share done and what is being done. It may raise Cancelled.
Progress = Callable[[float, str], None]


@dataclass(frozen=True, eq=False)
class Part:
    """The triangles of one object that have one material. The parts of a bake share its maps."""

    mesh: Mesh
    material: Material
    values: Mapping[str, Any] = field(default_factory=dict)  # parameters that leave their default
    matrix: NDArray[np.floating] = field(default_factory=lambda: np.eye(4))  # object to world


@dataclass(frozen=True)
class Settings:
    """How to bake."""

    width: int = 1024
    height: int = 1024
    samples: int = 4  # for each texel; 1 evaluates the centre and filters nothing
    margin: int = 16  # in texels
    backend: str = "wgpu"
    bits: int = 8
    height_map: bool = False

    def __post_init__(self) -> None:
        ranges = {
            "width": (1, MAX_SIZE),
            "height": (1, MAX_SIZE),
            "samples": (1, MAX_SAMPLES),
            "margin": (0, MAX_MARGIN),
        }
        for name, (low, high) in ranges.items():
            if not low <= (value := getattr(self, name)) <= high:
                raise ShadeloomError(f"{name} must be from {low} to {high}, not {value}")
        if self.bits not in (8, 16):
            raise ShadeloomError(f"bits must be 8 or 16, not {self.bits}")
