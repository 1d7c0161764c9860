"""Fields for `verify`. Blocks lie where a race left them, so bytes cannot be compared."""

from __future__ import annotations

import numpy as np

from ...edsl.fields.elements import element_in
from ...edsl.program import Layout
from ..errors import BadBundle
from ..graphs.plan import GraphPlan
from . import codes
from .data import EmptyField, FieldData

_FIELD = EmptyField((37, 29, 21))  # which no block divides
_CELLS = 40


def random_fields(random: np.random.Generator, plan: GraphPlan) -> dict[str, codes.Words]:
    """An input with some cells set, and an empty output where the plan gives it no size."""
    fields = {}
    for each in (each for each in plan.bindings if each.layout.is_field and each.size is None):
        element = element_in(each.layout)
        count = 0 if each.writable else _CELLS
        small = random.integers(1, min(element.mask + 1, 16), (count, element.kind._size))
        is_float = element.kind._storage == "f32" and not element.step
        coded = small.astype(np.float32).view(np.uint32) if is_float else small.astype(np.uint32)
        cells, values = random.integers(0, _FIELD.size, (count, 3)), codes.decode(element, coded)
        fields[each.name] = FieldData.from_cells(_FIELD, cells, values, element).words
    return fields


def check_equal(
    entry: str, name: str, layout: Layout, expected: codes.Words, found: codes.Words
) -> bool:
    """Refuses a difference. Gives whether the field has any block."""
    fields = [FieldData(words, element_in(layout), name) for words in (expected, found)]
    first, second = (field.with_room(field.active_blocks).words for field in fields)
    if not np.array_equal(first, second):
        raise BadBundle(f"{entry} differs from its source in the cells of the field {name}")
    return fields[0].active_blocks > 0
