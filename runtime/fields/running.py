"""What fields settle in `Kernel.run`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ...edsl.fields.elements import element_in
from ...edsl.fields.storage import BLOCK_CELLS, NEEDED, SIZE
from ...edsl.program import Binding, Program
from ..errors import BadArgument
from .codes import Words
from .data import EmptyField, FieldData
from .steps import refuse_grid


def output_field(
    owner: str, output: Binding, bindings: Sequence[Binding], contents: Mapping[str, Any]
) -> Words:
    """One that is left out has the size, the room and the box of the first input field."""
    for binding in bindings:
        if binding.layout.is_field and not binding.writable:
            model = FieldData(contents[binding.name], element_in(binding.layout))
            empty = EmptyField(model.size, model.blocks, model.low, model.high)
            return empty.words_for(element_in(output.layout))
    raise BadArgument(f"{owner} needs a field for {output.name}, such as EmptyField(256)")


def field_grid(program: Program, contents: Mapping[str, Any], given: Any) -> Any:
    """The grid where a field settles it, and else the one given."""
    if program.active_field:
        refuse_grid(program, given)
        return int(contents[program.active_field][NEEDED]) * BLOCK_CELLS
    present = [binding for binding in program.bindings if binding.name in contents]
    if given is None and present and all(binding.layout.is_field for binding in present):
        first = max(present, key=lambda binding: binding.writable)
        return contents[first.name][SIZE : SIZE + 3].tolist()
    return given
