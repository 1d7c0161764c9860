"""Filling a program's uniform block."""

from __future__ import annotations

import math
import struct
import weakref
from collections.abc import Mapping, Sequence
from typing import Any

from numpy.typing import NDArray

from ..edsl.program import GRID_OFFSET, ORIGIN_OFFSET, Layout, Parameter, Program
from ..edsl.types.buffers import STRUCT_CODES
from .convert import check_names, convert
from .errors import BadArgument
from .grid import check_threads

_TRIPLE = struct.Struct("<3i")
_FLOAT_MAX = 3.4028234e38
_RANGES = {"i": (-(2**31), 2**31 - 1), "I": (0, 2**32 - 1)}

_blocks: dict[int, _Block] = {}  # by the Program's id, since its hash walks all of it


class Scalars(tuple[float, ...]):
    """A parameter's value as doubles, flat and in layout order."""


def scalars(parameter: Parameter, value: object) -> list[Any]:
    """A value as the GPU gets it: flat, in layout order, and rounded."""
    return _scalars(parameter.layout, convert(parameter.name, parameter.layout, value, 0))


def pack(
    program: Program,
    grid: Sequence[int],
    values: Mapping[str, object],
    shapes: Mapping[str, tuple[int, ...]],
) -> bytearray:
    """The block for a dispatch at the grid's origin. `shapes` has each binding's, as in numpy."""
    check_threads(program.entry, grid)
    block = _blocks.get(id(program))
    if block is None:
        block = _blocks[id(program)] = _Block(program)
        weakref.finalize(program, _blocks.pop, id(program), None)
    words = block.words(values)
    words[GRID_OFFSET : GRID_OFFSET + 3] = grid
    for binding in program.bindings:
        start = binding.size_offset
        words[start : start + binding.dimensions] = shapes[binding.name][::-1]
    return bytearray(block.format.pack(*words))


def set_origin(block: bytearray, origin: Sequence[int]) -> None:
    """Moves a packed block to another part of the grid."""
    _TRIPLE.pack_into(block, ORIGIN_OFFSET * 4, *origin)


class _Block:
    """What is the same for every dispatch of a program: the type and default of each word."""

    def __init__(self, program: Program) -> None:
        self._owner = program.entry
        self._parameters = {parameter.name: parameter for parameter in program.parameters}
        self._required = [p.name for p in program.parameters if p.default is None]
        self._defaults: list[Any] = [0] * program.uniform_words
        codes = ["i"] * program.uniform_words
        for parameter in program.parameters:
            for offset, code in zip(parameter.offsets, _codes(parameter.layout), strict=True):
                codes[offset] = code
            if parameter.default is not None:
                _store(self._defaults, parameter, parameter.default)
        self.format = struct.Struct("<" + "".join(codes))

    def words(self, values: Mapping[str, object]) -> list[Any]:
        if not values.keys() <= self._parameters.keys():
            check_names(self._owner, "parameter", values, self._parameters)
        for name in self._required:
            if name not in values:
                raise BadArgument(f"{name} has no default, so it needs a value")
        words = self._defaults.copy()
        for name, value in values.items():
            _store(words, self._parameters[name], value)
        return words


def _store(words: list[Any], parameter: Parameter, value: Any) -> None:
    """A material may have thousands of plain floats and vectors, which are spared numpy's cost."""
    layout = parameter.layout
    if layout.scalar == "f32" and not layout.shape and _is_plain_float(value):
        words[parameter.offsets[0]] = value
        return
    if type(value) is Scalars:
        value = [_narrow(parameter, *pair) for pair in zip(_codes(layout), value, strict=True)]
    elif not (
        layout.scalar == "f32"
        and type(value) in (tuple, list)
        and layout.shape == (len(value),)
        and all(map(_is_plain_float, value))
    ):
        value = scalars(parameter, value)
    for offset, scalar in zip(parameter.offsets, value, strict=True):
        words[offset] = scalar


def _narrow(parameter: Parameter, code: str, number: float) -> float:
    if code == "f" and not _FLOAT_MAX * 1.00000005 < abs(number) < math.inf:
        return number
    low, high = _RANGES.get(code, (0, -1))
    if not (number.is_integer() and low <= number <= high):
        raise BadArgument(f"{parameter.name} must fit {parameter.layout.name}, not be {number:g}")
    return int(number)


def _is_plain_float(value: Any) -> bool:
    return type(value) in (float, int) and -_FLOAT_MAX <= value <= _FLOAT_MAX


def _scalars(layout: Layout, array: NDArray[Any]) -> list[Any]:
    if not layout.fields:
        return list(array.reshape(-1).tolist())
    return [
        scalar
        for element in array.reshape(-1, 1)
        for name, part in layout.fields
        for scalar in _scalars(part, element[name])
    ]


def _codes(layout: Layout) -> str:
    one = "".join(_codes(part) for _, part in layout.fields) or STRUCT_CODES[layout.scalar]
    return one * math.prod(layout.shape)
