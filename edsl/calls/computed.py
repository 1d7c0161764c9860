"""`computed`: the outputs of a kernel or a graph, as inputs of a material.

Tracing only notes the run on the Program. Whoever runs that does the run first.
"""

from __future__ import annotations

import hashlib
from collections.abc import Hashable, Mapping
from typing import Any

from ..errors import MisplacedStatement, TypeMismatch
from ..fields.field import Field
from ..lib.bvh import Bvh
from ..program import Computation, Given, Parameter
from ..tracer import inputs
from ..tracer.body import ACTIVE, active
from ..tracer.origins import input_of, origin_of
from ..tracer.signature import ABSENT, Slot
from ..types.basic_types import Float
from ..types.buffers import Buffer, Resource, check_resource, split_annotation
from ..types.images import Image
from ..types.packing import element_of
from ..types.surface import FRAME, TIME
from ..types.value import Value, coerce, describe, is_concrete
from .fixed import Fixed
from .kernel import EntryPoint, input_slots, output_slots
from .material import Material

PREFIX = "computed:"  # of the bindings that hold the outputs
# Inputs that are left out come from the object that is baked, under these names.
MESH = "mesh:"
ATTRIBUTE = MESH + "attribute "
TREE, WORLD_TREE, MATRIX = (MESH + name for name in ("tree", "world tree", "matrix_world"))
MESH_ARRAYS = ("position", "normal", "world_position", "world_normal", "uv", "triangles")
OWN_MESH = "mesh"  # the name of a Bvh of the mesh that a kernel runs on
FROM_SCENE = {"time": ("Float",), "frame": ("Float", "Int"), "matrix_world": ("Mat4",)}
DEFAULT_SIDE = 1024


class Outputs:
    """Each takes one of the program's bindings, and so is bound only once it is asked for."""

    def __init__(self, kernel: EntryPoint, outputs: Mapping[str, str]) -> None:
        self._name, self._bindings = kernel.name, outputs
        self._slots = {slot.name: slot for slot in output_slots(kernel)}

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if name not in self._slots:
            raise TypeMismatch(
                f"{self._name} has no output {name}: it has {', '.join(self._slots)}"
            )
        return inputs.bind(self._bindings[name], readable(self._slots[name].annotation))

    def __iter__(self) -> Any:
        return (getattr(self, name) for name in self._slots)


def computed(kernel: Any, /, *, grid: Any = None, **arguments: Any) -> Any:
    """The output of a kernel or a graph, for a material to read. Several are read by their names.

    It takes the arguments of `run`. Each is a constant, a parameter of the material, or another
    computed output. An input that is left out is read from the mesh that is baked.
    """
    if ACTIVE.get() is None:
        raise MisplacedStatement(
            "computed() belongs in a material: elsewhere, use the kernel's run"
        )
    outputs = Outputs(kernel, note_run(kernel, arguments, grid))
    return outputs if len(output_slots(kernel)) > 1 else next(iter(outputs))


def readable(annotation: Any) -> Any:
    """What an output is declared as by those who read it."""
    origin, element = split_annotation(annotation)
    kind: Any = Field if issubclass(origin, Field) else Image if origin._dimensions == 2 else Buffer
    return kind[element or origin._default_element]


def note_run(kernel: Any, arguments: Mapping[str, Any], grid: Any) -> Mapping[str, str]:
    """Gives the name of a binding for each output. An argument may be a Given already."""
    if not isinstance(kernel, EntryPoint) or isinstance(kernel, Material):
        raise TypeMismatch(f"computed() takes a kernel or a graph, not {describe(kernel)}")
    slots, outputs = {slot.name: slot for slot in kernel.slots}, output_slots(kernel)
    if not outputs:
        raise TypeMismatch(f"{kernel.name} has no Output and no OutputImage")
    if unknown := arguments.keys() - slots.keys():
        raise TypeMismatch(
            f"{kernel.name} has no argument {min(unknown)}: it has {', '.join(slots)}"
        )
    found = {name: _settled(kernel, slots[name], thing) for name, thing in arguments.items()}
    for slot in kernel.slots:
        if (
            slot.name not in found
            and not _is_among(slot, outputs)
            and (given := _implied(kernel, slot))
        ):
            found[slot.name] = given
    if grid is None and is_image(outputs[0]) and outputs[0].name not in found:
        grid = None if any(map(is_image, input_slots(kernel))) else (DEFAULT_SIDE,) * 2
    elif isinstance(grid, int) and is_image(outputs[0]):
        grid = grid, grid
    trace = active().trace
    contents = ((name, _key(thing, name)) for name, thing in sorted(found.items()))
    key = Computation, kernel, Fixed(grid, "grid").key, *contents
    if key not in trace.once:
        names = {slot.name: f"{PREFIX}{len(trace.computed)}:{slot.name}" for slot in outputs}
        trace.computed.append(Computation(kernel, found, grid, names))
        trace.once[key] = names
    bindings: Mapping[str, str] = trace.once[key]
    return bindings


def _key(thing: Any, name: str) -> Hashable:
    """By content, since a material that is traced again makes its arrays again.

    The computation holds any other array, so that its id stays its own.
    """
    if hasattr(thing, "dtype") and hasattr(thing, "tobytes"):
        return str(thing.dtype), thing.shape, hashlib.sha256(thing.tobytes()).digest()
    key: Hashable = id(thing) if hasattr(thing, "dtype") else Fixed(thing, name).key
    return key


def _is_among(slot: Slot, slots: list[Slot]) -> bool:
    return any(each is slot for each in slots)


def is_image(slot: Slot) -> bool:
    """Of an input or an output."""
    return split_annotation(slot.annotation)[0]._dimensions == 2


def _settled(kernel: EntryPoint, slot: Slot, thing: Any) -> Any:
    """A Given, or a plain value."""
    role, body = f"{slot.name} of {kernel.name}", active()
    if isinstance(thing, Resource):
        if not _is_among(slot, input_slots(kernel)):
            raise TypeMismatch(f"{role} is no input, so it cannot be given {describe(thing)}")
        check_resource(slot.annotation, thing, {}, role)
        if (found := getattr(thing, "_pixels", input_of(thing))) is None:
            raise TypeMismatch(f"{role} cannot be a stored table: give it the numpy array")
        return found
    if not isinstance(thing, Value):
        return thing
    if not is_concrete(slot.annotation):
        if thing._literal is None:
            raise TypeMismatch(f"{role} must be a constant, not {describe(thing)}")
        return thing.plain()
    coerce(thing._zero(), slot.annotation, role)
    if (origin := origin_of(thing, body)) is None:
        raise TypeMismatch(
            f"{role} is needed before the material runs, so it must be a constant or one of the "
            "material's parameters as it is: do the arithmetic in the kernel or the graph"
        )
    return origin if isinstance(origin, Given) else coerce(origin, slot.annotation, role).plain()


def _implied(kernel: EntryPoint, slot: Slot) -> Given | None:
    """What the scene gives an argument of that name, as it does to a kernel that runs by itself."""
    trace, name, kind = active().trace, slot.name, slot.annotation
    from_scene = is_concrete(kind) and kind._layout.name in FROM_SCENE.get(name, ())
    if from_scene and name != "matrix_world":
        source = TIME if name == "time" else FRAME
        inputs.uniform(source, Float, 0.0)
    elif from_scene:
        source = MATRIX
    elif not _is_among(slot, input_slots(kernel)):
        if slot.control.default is ABSENT:
            raise TypeMismatch(f"{name} of {kernel.name} has no default, so it needs a value")
        return None
    else:
        source = _of_mesh(kernel, slot)
    if source.startswith(MESH):
        is_placed = "world" in source and not source.startswith(ATTRIBUTE)
        trace.reads.add("world_position" if is_placed else "position")
    return Given(source, is_implied=True)


def _of_mesh(kernel: EntryPoint, slot: Slot) -> str:
    origin, element = split_annotation(slot.annotation)
    name, trace = slot.name, active().trace
    if origin is Bvh and name == OWN_MESH:
        is_in_world = any(each.name == "world_position" for each in kernel.slots)
        return WORLD_TREE if is_in_world else TREE
    if origin is not Buffer or element is None or element_of(element)[1].fields:
        raise TypeMismatch(f"{kernel.name} needs an argument for {name}")
    if name in MESH_ARRAYS:
        return MESH + name
    if name not in trace.attributes:
        trace.attributes.append(name)
    trace.required_attributes.add(name)
    return ATTRIBUTE + name


def is_from_scene(parameter: Parameter) -> bool:
    """Whether the scene fills in this parameter of a kernel, which then needs no control."""
    return not parameter.fixed and parameter.layout.name in FROM_SCENE.get(parameter.name, ())


def is_of_mesh(slot: Slot) -> bool:
    """Whether this input is always the baked object's own."""
    origin = split_annotation(slot.annotation)[0]
    return slot.name == OWN_MESH if origin is Bvh else origin is Buffer and slot.name in MESH_ARRAYS
