"""The plain data that passes from `read` to `compute` to `apply`."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from .domains import Array, Topology
from .ports import Port


@dataclass(frozen=True)
class KernelRun:
    """One run, as the user asked for it."""

    kernel: Any
    values: Mapping[str, Any] = field(default_factory=dict)
    bindings: Mapping[str, str] = field(default_factory=dict)
    domain: str = "AUTO"
    size: tuple[int, int] = (0, 0)  # of output images; 0 to take it from the scene
    frames: range = range(0)  # none, for a single result at the current frame
    directory: Path | None = None  # for sequences of images
    backend: str = "wgpu"
    simulates: bool = False  # whether each frame starts from the outputs of the last
    keeps_only_last: bool = False  # of a simulation's frames


@dataclass(frozen=True)
class Destination:
    """Where an output goes on a mesh."""

    kind: Literal["position", "attribute", "group"]
    name: str
    domain: str
    data_type: str
    is_color: bool = False


@dataclass(frozen=True, eq=False)
class Subject:
    """A mesh that the kernel runs on, as it was read."""

    session_uid: int
    name: str
    topology: Topology
    fingerprint: bytes


@dataclass(frozen=True, eq=False)
class MeshOutput:
    """An output to a mesh."""

    port: Port
    domain: str  # that the kernel writes
    destination: Destination
    matrix: Array | None = None  # to the object's space, for world positions


@dataclass(frozen=True)
class ImageOutput:
    """An output to an image."""

    port: Port
    is_color: bool
    bits: int


@dataclass(frozen=True, eq=False)
class Task:
    """One call of the kernel."""

    subject: Subject | None
    frame: int | None  # in a sequence
    grid: tuple[int, ...]
    arguments: dict[str, Any]
    mesh_outputs: list[MeshOutput]
    image_outputs: list[ImageOutput]
    carried: Sequence[tuple[Port, Port]] = ()  # in a simulation, each input with its output


@dataclass(frozen=True, eq=False)
class Triangles:
    """An argument whose Bvh is still to be built."""

    positions: Array
    corners: Array


@dataclass(eq=False)
class Job:
    """All that a run needs from the scene."""

    request: KernelRun
    tasks: list[Task] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class MeshChange:
    """Rows of values, which `load` gives ready to be stored."""

    subject: Subject
    destination: Destination
    frame: int | None
    load: Callable[[], Array]


@dataclass(eq=False)
class ImageChange:
    """An image file for each frame, or one under None."""

    name: str
    is_color: bool
    suffix: str
    files: dict[int | None, Callable[[], bytes]] = field(default_factory=dict)


@dataclass(eq=False)
class Outcome:
    """What a job made, and what there is to say about it."""

    job: Job
    notes: list[str]
    warnings: list[str] = field(default_factory=list)
    meshes: list[MeshChange] = field(default_factory=list)
    images: dict[str, ImageChange] = field(default_factory=dict)
    adapter: str = ""


def numbered(name: str, frame: int | None) -> str:
    """The name of one frame of a sequence."""
    return name if frame is None else f"{name}_{frame:04d}"
