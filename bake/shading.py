"""Running one part's material over its triangles."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..edsl.errors import ShadeloomError
from ..edsl.program import Program
from ..edsl.surface import ATTRIBUTE_STRIDE, ATTRIBUTE_VALUES, presence_parameter
from ..runtime.device import Device, DeviceArray
from .coverage import Chunk, Coverage, threads_for
from .job import Part, Settings
from .passes.encode import MAP_PREFIX
from .passes.keys import BLOCK
from .passes.shade import Variant, shading_program

# Dispatches are sized to take about this long: under any watchdog, and quick to cancel.
_DISPATCH_SECONDS = 0.15
_FIRST_BLOCKS = 256
_ROTATED_GRID: NDArray[np.float64] = np.array([(-3, 1), (-1, -3), (1, 3), (3, -1)]) / 8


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


def _placement(matrix: NDArray[np.floating]) -> dict[str, Any]:
    linear = np.asarray(matrix, np.float64)[:3, :3]
    if not np.isfinite(matrix).all():
        raise ShadeloomError("an object's transform is not finite")
    # Cofactors, which exist under a scale of zero too.
    normals = np.cross(linear[[1, 2, 0]], linear[[2, 0, 1]])
    normals *= (-1 if np.linalg.det(linear) < 0 else 1) / (np.abs(normals).max() or 1)
    return {"linear": linear, "translation": matrix[:3, 3], "normals": normals}


def _as_vec4(values: NDArray[Any]) -> NDArray[np.float32]:
    """By Blender's rules: a number is a grey, and alpha is 1."""
    values = values.reshape(len(values), -1)
    filled = np.zeros((len(values), 4), np.float32)
    filled[:, 3] = 1
    filled[:, : 3 if values.shape[1] == 1 else values.shape[1]] = values
    return filled


class Shading:
    """A part's program, with the inputs that are the same in every band."""

    def __init__(
        self,
        device: Device,
        part: Part,
        program: Program,
        settings: Settings,
        uploads: dict[int, DeviceArray],
    ) -> None:
        self.device, self.part, self.program = device, part, program
        _, given = part.material.split(part.values)
        self._parameters = {parameter.name for parameter in self.program.parameters}
        self._bindings = {binding.name: binding for binding in self.program.bindings}
        self.maps = _maps_of(program)
        self._check_attributes()
        self.values = {name: value for name, value in given.items() if name not in self._bindings}
        self.values |= self._known(
            {
                presence_parameter(name): name in part.mesh.attributes
                for name in self.program.attributes
            }
        )
        self.values |= {
            "bake:placement": _placement(part.matrix),
            "bake:step": slope_step(settings),
        }
        self.arrays: dict[str, DeviceArray] = {}
        for name in given.keys() & self._bindings:
            if id(given[name]) not in uploads:
                uploads[id(given[name])] = self._upload(name, given[name])
            self.arrays[name] = uploads[id(given[name])]
        if settings.samples > 1:
            self.arrays["bake:offsets"] = self._upload(
                "bake:offsets", sample_offsets(settings.samples)
            )
        self._blocks_a_dispatch = _FIRST_BLOCKS

    def _known(self, values: Mapping[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in values.items() if name in self._parameters}

    def _upload(self, name: str, data: object) -> DeviceArray:
        binding = self._bindings[name]
        return self.device.upload(binding.layout, data, binding.dimensions)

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

    def run(
        self,
        coverage: Coverage,
        chunk: Chunk,
        values: Mapping[str, Any],
        arrays: Mapping[str, DeviceArray],
        advance: Callable[[int], None],
    ) -> None:
        """Shade a chunk with those of the band's values and arrays that the program takes.

        `advance` is told of each number of blocks done.
        """
        blocks = coverage.blocks_of(chunk)
        chunk_values = {
            "bake:first triangle": chunk.first,
            ATTRIBUTE_STRIDE: 3 * len(chunk.selection),
        }
        values = self.values | self._known({**values, **chunk_values})
        arrays = {name: array for name, array in arrays.items() if name in self._bindings}
        arrays |= self.arrays | {"bake:blocks": blocks, "bake:triangles": chunk.triangles}
        if ATTRIBUTE_VALUES in self._bindings:
            arrays[ATTRIBUTE_VALUES] = self._attributes(chunk)
        done = 0
        while done < blocks.shape[0]:
            count = min(self._blocks_a_dispatch, blocks.shape[0] - done)
            started = time.perf_counter()
            self.device.dispatch(
                self.program, threads_for(blocks), values, arrays, done * BLOCK**2, count * BLOCK**2
            )
            self.device.wait()
            rate = count / max(time.perf_counter() - started, 1e-6)
            self._blocks_a_dispatch = int(
                np.clip(rate * _DISPATCH_SECONDS, 32, 32 * self._blocks_a_dispatch)
            )
            done += count
            advance(count)


def _maps_of(program: Program) -> frozenset[str]:
    names = (binding.name for binding in program.bindings)
    return frozenset(name.removeprefix(MAP_PREFIX) for name in names if name.startswith(MAP_PREFIX))


def shadings_of(device: Device, parts: Sequence[Part], settings: Settings) -> list[Shading]:
    """One for each part, all of which write the same maps."""

    def program_of(part: Part, variant: Variant) -> Program:
        fixed, _ = part.material.split(part.values)
        return shading_program(part.material, fixed, device.target, variant)

    variant = Variant(settings.samples > 1, settings.bits, settings.height_map)
    programs = [program_of(part, variant) for part in parts]
    maps = frozenset[str]().union(*map(_maps_of, programs))
    programs = [
        program if _maps_of(program) == maps else program_of(part, replace(variant, more_maps=maps))
        for part, program in zip(parts, programs, strict=True)
    ]
    uploads: dict[int, DeviceArray] = {}
    return [Shading(device, *pair, settings, uploads) for pair in zip(parts, programs, strict=True)]
