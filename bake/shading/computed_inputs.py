"""The outputs of the kernels that a material reads, kept on the device while their inputs last."""

from __future__ import annotations

import hashlib
import math
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...cache import cached, digest
from ...edsl.calls import computed
from ...edsl.errors import ShadeloomError
from ...edsl.fields.elements import element_in
from ...edsl.fields.storage import HEADER_WORDS, NEEDED, ROOM
from ...edsl.program import Computation, Given, Layout, Program
from ...geometry.mesh import as_rgba
from ...geometry.topology import Array
from ...runtime import loops, uniforms
from ...runtime.bundles.steps import entry_record
from ...runtime.convert import convert
from ...runtime.device import Device, DeviceArray
from ...runtime.fields.data import FieldData
from ...runtime.graphs.commands import prepare
from ...runtime.graphs.computing import plan_of_run, whole_if_needed
from ...runtime.graphs.plan import GraphPlan, PlannedArray
from ..job import Part, Subject
from ..masks.bvh import build_bvh
from ..masks.geometry import in_world, outward, world_normals

_LARGE_FIELD = 16 << 20  # bytes


@dataclass(frozen=True)
class _Result:
    arrays: Mapping[str, DeviceArray]

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in self.arrays.values())

    @property
    def alive(self) -> bool:
        return all(array.alive for array in self.arrays.values())


def subject_of(part: Part) -> Subject:
    """The object that a part's kernels read."""
    return part.subject or Subject(part.whole or part.mesh, part.matrix)


def arguments_of(program: Program) -> set[str]:
    """The names of the values that its kernels take."""
    every = (each for run in program.computed for each in run.arguments.values())
    return {each.name for each in every if isinstance(each, Given)}


def computed_arrays(
    device: Device,
    program: Program,
    values: Mapping[str, Any],
    subject: Subject | None = None,
    tell: Callable[[str], None] | None = None,
) -> dict[str, DeviceArray]:
    """An array for each of a program's computed bindings. Nobody may change or close them."""
    values = {each.name: each.default for each in program.parameters} | dict(values)
    arrays: dict[str, DeviceArray] = {}
    keys: dict[str, Hashable] = {}
    taken = arguments_of(program)
    for run in program.computed:
        final = frozenset(name for name, binding in run.outputs.items() if binding not in taken)
        if tell:
            tell(f"Running {run.kernel.name}")
        key, result = _result(device, run, {**values, **arrays}, keys, subject, final)
        for output, binding in run.outputs.items():
            arrays[binding], keys[binding] = result.arrays[output], (key, output)
    return arrays


def _result(
    device: Device,
    run: Computation,
    values: Mapping[str, Any],
    keys: Mapping[str, Hashable],
    subject: Subject | None,
    final: frozenset[str],
) -> tuple[Hashable, _Result]:
    """`final` names the outputs that no further kernel reads."""
    plan = plan_of_run(run, device.target)
    numbers, contents, parts = {}, {}, list[Hashable]()

    def given(name: str, layout: Layout) -> Any:
        source = run.arguments[name].name
        if source.startswith(computed.MESH):
            return _of_mesh(run, source, layout, subject)
        if values.get(source) is None:
            raise ShadeloomError(f"{run.kernel.name} needs a value for '{name}'")
        return whole_if_needed(values[source], layout)

    for parameter in plan.parameters:
        numbers[parameter.name] = given(parameter.name, parameter.layout)
        parts.append(tuple(uniforms.scalars(parameter, numbers[parameter.name])))
    for array in (each for each in plan.bindings if not each.writable):
        value = contents[array.name] = given(array.name, array.layout)
        if isinstance(value, DeviceArray):
            parts.append(keys[run.arguments[array.name].name])
        else:
            contents[array.name] = convert(array.name, array.layout, value, array.dimensions)
            parts.append(digest(contents[array.name]))
    record = entry_record(plan, _name_of, _hashed)
    key = "computed", device, _hashed(ascii(record).encode()), final, *parts
    return key, cached(key, lambda: _compute(device, plan, numbers, contents, final))


def _hashed(data: bytes) -> str:
    return hashlib.sha1(data, usedforsecurity=False).hexdigest()


def _name_of(program: Program) -> str:
    """A table can change while the source stays the same."""
    return program.key + "".join(_hashed(each.data) for each in program.bindings if each.data)


def _compute(
    device: Device,
    plan: GraphPlan,
    numbers: Mapping[str, Any],
    contents: Mapping[str, Any],
    final: frozenset[str],
) -> _Result:
    sides = {name: each.shape[: plan.binding(name).dimensions] for name, each in contents.items()}
    shapes = prepare(plan, numbers, sides).shapes
    device.require_room(plan.name, [(each.layout, shapes[each.name]) for each in plan.arrays])

    def on_device(array: PlannedArray) -> DeviceArray:
        if array.writable:
            return device.array(array.layout, shapes[array.name])
        if isinstance(given := contents[array.name], DeviceArray):
            return given
        return device.upload(array.layout, given, array.dimensions)

    arrays = {array.name: on_device(array) for array in plan.bindings}
    loops.submit(device, plan, numbers, arrays)
    device.wait()
    arrays |= {name: _trimmed(device, arrays[name]) for name in final}
    return _Result({each.name: arrays[each.name] for each in plan.bindings if each.writable})


def _trimmed(device: Device, array: DeviceArray) -> DeviceArray:
    """A bake holds a field for each of its objects, so a large one gives up its spare room."""
    if not array.layout.is_field or array.nbytes < _LARGE_FIELD:
        return array
    header = array.read(0, HEADER_WORDS)
    if 2 * int(header[NEEDED]) > int(header[ROOM]):
        return array
    field = FieldData(array.read(), element_in(array.layout))
    array.close()
    return device.upload(array.layout, field.with_room(max(field.active_blocks, 1)))


def _of_mesh(run: Computation, source: str, layout: Layout, subject: Subject | None) -> Any:
    name = source.removeprefix(computed.MESH)
    if subject is None:
        raise ShadeloomError(f"{run.kernel.name} reads a mesh, and there is none here")
    mesh, matrix = subject
    if source == computed.MATRIX:
        return matrix
    if source == computed.TREE:
        return build_bvh(mesh.positions, mesh.triangles)
    if source == computed.WORLD_TREE:
        return build_bvh(in_world(mesh.positions, matrix), outward(mesh.triangles, matrix))
    if source.startswith(computed.ATTRIBUTE):
        if (name := source.removeprefix(computed.ATTRIBUTE)) not in mesh.attributes:
            raise ShadeloomError(
                f"{run.kernel.name} reads the attribute {name!r}: the mesh lacks it"
            )
        return _as_elements(mesh.attributes[name], layout)
    if name == "uv":
        has_uv = mesh.uv is not None and len(mesh.uv)
        return np.nan_to_num(mesh.uv) if has_uv else np.zeros((len(mesh.positions), 2), np.float32)
    if name.startswith("world_"):
        is_normal = name == "world_normal"
        return (
            world_normals(mesh.normals, matrix) if is_normal else in_world(mesh.positions, matrix)
        )
    return getattr(mesh, name.removesuffix("s") + "s")


def _as_elements(values: Array, layout: Layout) -> Array:
    """By Blender's rules: a number is a grey, a vector read as one is its mean, and alpha is 1."""
    rows, width = values.reshape(len(values), -1), math.prod(layout.shape)
    rows = rows[:, :3].mean(axis=1) if width == 1 else as_rgba(rows)[:, :width]
    if layout.scalar in ("i32", "u32", "bool"):
        return np.asarray(rows > 0 if layout.scalar == "bool" else rows.round().astype(np.int64))
    return rows
