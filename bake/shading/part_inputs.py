"""What a program that calls a part's material is given: its parameters, images and attributes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...edsl.errors import ShadeloomError
from ...edsl.program import Program
from ...edsl.types.surface import (
    ATTRIBUTE_STRIDE,
    ATTRIBUTE_VALUES,
    FRAME,
    TIME,
    presence_parameter,
)
from ...runtime.convert import check_names
from ...runtime.device import Device, DeviceArray
from ..job import Part, Settings
from ..masks.geometry import placement
from ..raster.coverage import Chunk
from .computed_inputs import arguments_of, computed_arrays, subject_of

_ROTATED_GRID: NDArray[np.float64] = np.array([(-3, 1), (-1, -3), (1, 3), (3, -1)]) / 8
_FILTERED_FOOTPRINT = 1.5  # texels, as wide as Cycles' pixel filter: bumps any finer would alias


def sample_offsets(count: int) -> NDArray[np.float64]:
    """Points spread over a texel, from its centre."""
    if count == len(_ROTATED_GRID):
        return _ROTATED_GRID
    numbers = np.arange(count)
    golden = np.argsort(np.argsort(numbers * (5**0.5 - 1) / 2 % 1))
    return np.asarray((np.column_stack([numbers, golden]) + 0.5) / count - 0.5)


def slope_step(settings: Settings) -> float:
    """In texels. One sample takes the slope at its point; several take it across their shares."""
    coarsest_uv = max(settings.width, settings.height) / 2**15
    return float(max(0.1 if settings.samples == 1 else settings.samples**-0.5, coarsest_uv))


def _as_vec4(values: NDArray[Any]) -> NDArray[np.float32]:
    """By Blender's rules: a number is a grey, and alpha is 1."""
    values = values.reshape(len(values), -1)
    filled = np.zeros((len(values), 4), np.float32)
    filled[:, 3] = 1
    filled[:, : 3 if values.shape[1] == 1 else values.shape[1]] = values
    return filled


class PartInputs:
    """The inputs that are the same in every band. `uploads` lets parts share their arrays."""

    def __init__(
        self,
        device: Device,
        part: Part,
        program: Program,
        settings: Settings,
        uploads: dict[int, DeviceArray],
        tell: Callable[[str], None] | None = None,
    ) -> None:
        self.device, self.part, self.program = device, part, program
        _, given = part.material.split(part.values)
        self._bindings = {binding.name: binding for binding in program.bindings}
        self._check_attributes()
        self._check_resources()
        self._arguments = {name: each for name, each in given.items() if name not in self._bindings}
        parameters = [parameter.name for parameter in program.parameters]
        own = self._arguments.keys() - arguments_of(program)
        check_names(program.entry, "parameter", sorted(own), parameters)
        for name in program.attributes:
            self._arguments[presence_parameter(name)] = name in part.mesh.attributes
        self._arguments |= {
            "bake:placement": placement(part.matrix) | {"stretch": part.stretch},
            "bake:dims grain": float(part.has_grain),
            "bake:fading": float(settings.samples > 1),
            "bake:step": slope_step(settings),
            "bake:footprint": 1.0 if settings.samples == 1 else _FILTERED_FOOTPRINT,
            TIME: settings.time,
            FRAME: settings.frame,
        }
        for name in given.keys() & self._bindings:
            if id(given[name]) not in uploads:
                uploads[id(given[name])] = self._upload(name, given[name])
            self._arguments[name] = uploads[id(given[name])]
        if program.computed:
            values = given | {TIME: settings.time, FRAME: settings.frame}
            self._arguments |= computed_arrays(device, program, values, subject_of(part), tell)
        if "bake:offsets" in self._bindings:
            if id(settings) not in uploads:
                offsets = sample_offsets(settings.samples)
                uploads[id(settings)] = self._upload("bake:offsets", offsets)
            self._arguments["bake:offsets"] = uploads[id(settings)]

    @property
    def arguments(self) -> dict[str, Any]:
        """Those that do not depend on the triangles."""
        return self._arguments

    def for_chunk(self, chunk: Chunk) -> dict[str, Any]:
        """With those of some of the part's triangles."""
        arguments = self._arguments | {
            "bake:first triangle": chunk.first,
            "bake:triangles": chunk.triangles,
            ATTRIBUTE_STRIDE: 3 * len(chunk.selection),
        }
        if ATTRIBUTE_VALUES in self._bindings:
            arguments[ATTRIBUTE_VALUES] = self._attributes(chunk)
        return arguments

    def _upload(self, name: str, data: object) -> DeviceArray:
        binding = self._bindings[name]
        return self.device.upload(binding.layout, data, binding.dimensions)

    def _check_resources(self) -> None:
        for slot in self.part.material.slots:
            if slot.name in self._bindings and self.part.values.get(slot.name) is None:
                kind = "an image" if self._bindings[slot.name].dimensions == 2 else "an array"
                raise ShadeloomError(f"{self.part.material.name} needs {kind} for '{slot.name}'")

    def _check_attributes(self) -> None:
        present = self.part.mesh.attributes
        for name in self.program.required_attributes:
            if name not in present:
                raise ShadeloomError(
                    f"{self.part.material.name} reads the attribute {name!r}, which the mesh "
                    "lacks: add it, or give s.attribute(...) a default"
                )

    def _attributes(self, chunk: Chunk) -> DeviceArray:
        mesh = self.part.mesh
        corners = mesh.triangles[chunk.selection].ravel()
        absent = np.zeros((len(corners), 4), np.float32)
        planes = [
            _as_vec4(mesh.attributes[name][corners]) if name in mesh.attributes else absent
            for name in self.program.attributes
        ]
        return self._upload(ATTRIBUTE_VALUES, np.concatenate(planes))
