"""The kernels, of one thread each, with which a graph looks after the headers of its fields."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

from ..calls.intrinsics import all, min, select
from ..calls.kernel import trace_kernel
from ..calls.shader import Shader
from ..program import Program
from ..tracer.inputs import bind, uniform
from ..types.basic_types import IVec3, Vec3
from . import storage
from .elements import Element
from .field import Field, OutputField
from .storage import HEADER_WORDS, NEEDED, ROOM, SIZE, SLOTS
from .words import block_bits, blocks_along


def _start(sh: Shader, field: OutputField[Any], size: Any, low: Any, high: Any) -> None:
    """A field that has a header keeps it. One that is too small for its table gets none."""
    sh.size = size
    along = blocks_along(sh.size, block_bits(sh.size))
    sh.table = along.x * along.y * along.z
    sh.slots = min(storage.slots_in(field._size, sh.table, field._element.block_words), sh.table)
    with sh.if_((field._word(SIZE) == 0) & all(sh.size > 0) & (sh.slots > 0)):
        field._set_word(ROOM, select(sh.slots < sh.table, storage.room_in(sh.slots), sh.table))
        field._set_word(SLOTS, sh.slots)
        for axis, cells in enumerate(sh.size):
            field._set_word(SIZE + axis, cells)
        field.set_box(low, high)


def start_field(sh: Shader, field: OutputField[Any]) -> None:
    _start(sh, field, uniform("size", IVec3), uniform("low", Vec3), uniform("high", Vec3))


def start_field_like(sh: Shader, field: OutputField[Any], model: Field[Any]) -> None:
    _start(sh, field, model.size, model.low, model.high)


def copy_header(sh: Shader, field: OutputField[Any], model: Field[Any]) -> None:
    """All of it but the count of blocks."""
    for index in range(ROOM, HEADER_WORDS):
        field._set_word(index, model._word(index))


def note_failure(sh: Shader, field: OutputField[Any], model: Field[Any]) -> None:
    """Keeps the first, which a later step might clear or overwrite."""
    with sh.if_((model._word(NEEDED) > model._word(ROOM)) & (field._word(NEEDED) == 0)):
        for index in (NEEDED, ROOM):
            field._set_word(index, model._word(index))


@lru_cache(maxsize=256)
def program_of(function: Any, target: str, field: Element, *model: Element) -> Program:
    """One of the functions above, with the bindings `field` and `model`."""

    def fill(body: Any) -> None:
        models = [bind("model", Field.__class_getitem__(each)) for each in model]
        function(Shader(body), bind("field", OutputField.__class_getitem__(field)), *models)

    return trace_kernel(function.__name__, target, (1, 1, 1), fill)
