"""What a bake is asked to do."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..edsl.calls.material import Material
from ..edsl.errors import ShadeloomError
from ..geometry.mesh import Mesh, Occluder
from ..geometry.uv_check import MAX_SIZE

MAX_SAMPLES = 256
MAX_MARGIN = 256

# Gets the share done and what is being done. It may raise Cancelled.
Progress = Callable[[float, str], None]


class Subject(NamedTuple):
    """An object as the kernels of its materials read it: whole, and the same in every pass."""

    mesh: Any  # a Mesh, or the planner's SceneMesh
    matrix: NDArray[np.floating]


@dataclass(frozen=True, eq=False)
class Part:
    """The triangles of one object that have one material. The parts of a bake share its maps.

    Masks look at `whole`: the object of which `mesh` is a selection, in the same space. Ambient
    occlusion looks at `occluders` too. They may include this object, so give every part the same
    list of the whole scene, and its tree is built once. Neither is read unless a material asks:
    `edsl.masks.reads_masks` and `reads_scene` tell from its program.

    With `high`, each texel shows the outermost of those parts along the mesh's smoothed normal,
    within `reach` either way. `material` is left for the texels where there is none. The high
    meshes need no sound `bake_uv`: their `tangents` need only suit their own materials.
    """

    mesh: Mesh
    material: Material
    values: Mapping[str, Any] = field(default_factory=dict)  # parameters that leave their default
    matrix: NDArray[np.floating] = field(default_factory=lambda: np.eye(4))  # object to world
    whole: Mesh | None = None  # None if `mesh` is all of the object
    occluders: Sequence[Occluder] = ()
    high: Sequence[Part] = ()
    reach: float = 0.0  # in scene units; 0 takes a twentieth of the object's diagonal
    # The scale that has been moved from `matrix` into `mesh`, which the material does not see.
    stretch: Sequence[float] = (1.0, 1.0, 1.0)
    has_grain: bool = False  # whether bumps within a texel are to dim it, as they do in a render
    keeps_glow: bool = False  # whether very bright emission may give way to dim emission
    occluders_are_all: bool = False  # whether it occludes nothing unless it is among them
    subject: Subject | None = None  # None if that is `whole` at `matrix`

    def __post_init__(self) -> None:
        if not 0 <= self.reach < math.inf:
            raise ShadeloomError(f"reach must be a distance from 0 up, not {self.reach}")
        if any(part.high for part in self.high):
            raise ShadeloomError("a high-poly part cannot have high-poly parts of its own")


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
    time: float = 0.0  # `Surface.time`, in seconds. Changing it or `frame` compiles nothing.
    frame: float = 0.0  # `Surface.frame`
    for_png: bool = False  # whether `Maps.to_png` will follow, so that a GPU may do its work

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
        for name in ("time", "frame"):
            if not math.isfinite(value := getattr(self, name)):
                raise ShadeloomError(f"{name} must be a finite number, not {value}")


def share_of(progress: Progress | None, start: float, length: float, prefix: str = "") -> Progress:
    """The progress of one step among several."""

    def report(done: float, doing: str) -> None:
        if progress:
            progress(start + done * length, prefix + doing)

    return report
