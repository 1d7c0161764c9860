"""The arrays that a program or a graph is run with: checking those given, and making the rest."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from numpy.typing import NDArray

from ..edsl.program import Binding, Program
from .array import DeviceArray
from .context import Context, table_shape
from .convert import check_names
from .errors import BadArgument
from .fields.failures import STATUS_WORDS, check_written
from .graphs.plan import PlannedArray
from .layouts import describe, same_storage


def binding_shapes(
    program: Program, arrays: Mapping[str, DeviceArray]
) -> dict[str, tuple[int, ...]]:
    """Checks the arrays against the program, and gives the shape of each binding."""
    wanted = [binding for binding in program.bindings if binding.data is None]
    check_arrays(program.entry, wanted, arrays)
    return {
        binding.name: arrays[binding.name].shape if binding.data is None else table_shape(binding)
        for binding in program.bindings
    }


def check_fields(
    context: Context, declared: Sequence[Binding | PlannedArray], bound: Sequence[DeviceArray]
) -> None:
    """Work that writes a field is waited for, since it may run out of blocks."""

    def read(arrays: list[DeviceArray]) -> NDArray[Any]:
        numbers = [array.number_in(context) for array in arrays]
        words = context.transfers.read_starts(numbers, 4 * STATUS_WORDS).view("<u4")
        context.worker.busy = False
        return words

    pairs = zip(declared, bound, strict=True)
    written = ((each.name, each.layout, a.shape, a) for each, a in pairs if each.writable)
    check_written(written, read)


def implicit_array(context: Context, array: PlannedArray, shape: tuple[int, ...]) -> DeviceArray:
    return context.allocate(array.layout, shape) if array.data is None else context.table(array)


def check_arrays(
    owner: str, wanted: Sequence[Binding | PlannedArray], arrays: Mapping[str, DeviceArray]
) -> None:
    check_names(owner, "array", arrays, (binding.name for binding in wanted))
    for binding in wanted:
        if binding.name not in arrays:
            raise BadArgument(f"{owner} needs an array for {binding.name}")
        _check_array(binding, arrays)


def _check_array(binding: Binding | PlannedArray, arrays: Mapping[str, DeviceArray]) -> None:
    name, array = binding.name, arrays[binding.name]
    if not isinstance(array, DeviceArray):
        raise BadArgument(f"{name} must be a DeviceArray, not {type(array).__name__}")
    if not same_storage(binding.layout, array.layout):
        expected, found = describe(binding.layout), describe(array.layout)
        raise BadArgument(f"{name} must be an array of {expected}, not of {found}")
    if len(array.shape) != binding.dimensions:
        expected = "(count,)" if binding.dimensions == 1 else "(height, width)"
        raise BadArgument(f"{name} must be of shape {expected}, not {array.shape}")
    for other_name, other in arrays.items() if binding.writable else ():
        if other is array and other_name != name:
            raise BadArgument(f"{name} is written, so it must be its own array, not {other_name}'s")
