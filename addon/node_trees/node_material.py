"""A Blender material's nodes as a Material that the baker takes."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import bpy
import numpy as np

from ...edsl.calls.material import Material
from ...edsl.errors import ShadeloomError, TraceError
from ...nodes.errors import NodeWarning, Untraceable
from ...nodes.graph import Graph
from ...nodes.material import Description, Displaced, describe, describe_displacement, to_material
from ...nodes.run import TABLES, Inputs
from ...nodes.shader_tree import Sides
from ...runtime.device import get_device
from .. import tasks
from ..scene.procedural import is_procedural
from ..scripting import assigned
from .node_graph import read_graph

MAX_IMAGES = 20  # Metal and software Vulkan bind about 30 arrays, and the baker has its own.
_ANY_ADAPTER_BYTES = 128 << 20  # the least that WebGPU allows an array

_described_ahead: dict[str, tuple[Graph, Description]] = {}  # by the material's name


@dataclass(frozen=True, eq=False)
class NodeMaterial:
    """What `bake.job.Part` needs, and what was approximated."""

    material: Material  # the same object as long as only values are edited
    values: Mapping[str, Any]
    warnings: tuple[NodeWarning, ...]
    description: Description
    instance_values: tuple[str, ...] = ()  # the names of those that each copy has its own of


def from_blender(
    material: Any,
    obj: Any = None,
    backend: str = "wgpu",
    pixels: dict[str, Any] | None = None,
    mesh: Displaced = Displaced.NOT,
    has_backs: bool = False,
    is_copied: bool = False,
    prefix: str = "",
) -> NodeMaterial:
    """Trace a material as it is on an object. Raises Untraceable if only Cycles can evaluate it.

    Materials that are given the same `pixels` read each image once between them. See `describe`
    for `has_backs`, and `Inputs` for `prefix`.
    """
    graph = replace(read_graph(material, obj), is_copied=is_copied)
    earlier, description = _described_ahead.pop(graph.name, (None, None))
    if not (earlier and description and mesh is Displaced.NOT and graph.equals(earlier)):
        description = describe(graph, mesh=mesh, has_backs=has_backs)
    return _with_values(description, backend, pixels, prefix)


def displacement_of(
    material: Any, obj: Any, backend: str, pixels: dict[str, Any], is_copied: bool
) -> NodeMaterial:
    """For a material that moves its surface."""
    graph = replace(read_graph(material, obj), is_copied=is_copied)
    return _with_values(describe_displacement(graph), backend, pixels)


def from_description(description: Description, backend: str) -> NodeMaterial:
    return _with_values(description, backend, None)


def _with_values(
    description: Description, backend: str, pixels: dict[str, Any] | None, prefix: str = ""
) -> NodeMaterial:
    inputs, traced = _trace(description, prefix)
    if problem := _why_too_large(list(inputs.pictures.values()), backend):
        raise Untraceable(NodeWarning(description.name, "", problem))
    values = inputs.values(pixels)
    if (tables := prefix + TABLES) in values:
        values[tables] = np.array(values[tables], np.float32)
    return NodeMaterial(
        traced, values, description.warnings, description, tuple(inputs.of_instances)
    )


def trace_ahead(objects: Iterable[Any]) -> tasks.Steps[None]:
    """Trace these objects' nodes in the background, so that `from_blender` finds it done.

    Whatever fails here fails again there, and is reported then.
    """
    graphs = _graphs(objects)
    del objects  # which may be gone after the next step
    _described_ahead.clear()

    def work(progress: tasks.Progress) -> None:
        for number, graph in enumerate(graphs):
            progress(0.0, f"Tracing {number + 1} of {len(graphs)}")
            with suppress(ShadeloomError):
                description = describe(graph, has_backs=True)
                if description.sides is Sides.ALIKE:  # which is the same without backs
                    _described_ahead[graph.name] = graph, description
                    _trace(description)
                else:
                    _trace(describe(graph))

    if graphs:
        yield work


def _graphs(objects: Iterable[Any]) -> list[Graph]:
    wearers = {each: obj for obj in list(objects)[::-1] for each in assigned.originals(obj)}
    graphs = []
    for material, obj in wearers.items():  # Each has its first wearer, as in a bake.
        if is_procedural(material) and not assigned.source_of(material):
            with suppress(ShadeloomError):
                graphs.append(read_graph(material, obj))
    return graphs


def _trace(description: Description, prefix: str = "") -> tuple[Inputs, Material]:
    inputs = Inputs([description.result], prefix)
    traced = to_material(description, inputs)
    try:
        traced.program()
    except TraceError as error:
        raise Untraceable(NodeWarning(description.name, "", error.message)) from error
    return inputs, traced


def _why_too_large(pictures: list[Any], backend: str) -> str:
    if len(pictures) > MAX_IMAGES:
        return f"it reads {len(pictures)} images, and a bake on the GPU takes {MAX_IMAGES}"
    images = {image.name_full: image for image in bpy.data.images} if pictures else {}
    for picture in pictures:
        width, height = images[picture.name].size
        size = (
            width * height * math.prod(picture.tiles or ()) * 4 * np.dtype(picture.dtype).itemsize
        )
        if size > _ANY_ADAPTER_BYTES and size > (limit := get_device(backend).max_buffer_bytes):
            return (
                f"its image {picture.name!r} takes {size >> 20} MiB,"
                f" and this adapter allows {limit >> 20}"
            )
    return ""
