"""Reading, storing and adding to one cell."""

from __future__ import annotations

from typing import Any

from ..calls.bits import bits_to_float, float_to_bits
from ..calls.functions import function
from ..calls.shader import Shader, var
from ..types.basic_types import Float, Int, IVec3, UInt
from ..types.value import leaves
from .blocks import block_to_write, locate
from .elements import Element
from .storage import EXISTS
from .words import FieldWords, has_plain_access


def _place(element: Element, within: Any) -> tuple[Any, Any]:
    """The cell's first word in its block, and its first bit in that."""
    if element.per_word == 1:
        return Int(within) * element.kind._size, UInt(0)
    return Int(within // element.per_word), within % element.per_word * element.bits


@function
def read_cell(sh: Shader, field: FieldWords, cell: IVec3) -> Any:
    element = field._element
    sh.place, sh.within = locate(field, cell)
    sh.entry = field._word(sh.place)
    word, bit = _place(element, sh.within)
    numbers = []
    for component in range(element.kind._size):
        # EXISTS cancels, or else leads outside.
        sh.word = field._word(sh.entry + (UInt(word) + (EXISTS + component)))
        numbers.append(element.decode(sh.word >> bit if element.per_word > 1 else sh.word))
    return element.kind(*numbers)


@function
def write_cell(
    sh: Shader, field: FieldWords, cell: IVec3, value: Any, verb: str, may_grow: bool
) -> None:
    """`verb` is store or add."""
    element = field._element
    sh.place, sh.within = locate(field, cell)
    sh.first = block_to_write(field, sh.place, may_grow)
    word, bit = _place(element, sh.within)
    with sh.if_(sh.first > 0):
        for component, number in enumerate(leaves(value)):
            index = sh.first + word + component
            if verb == "store" and element.per_word == 1:
                field._set_word(index, element.encode(number))
            elif element.bits < 32 or element.step:
                change_bits(field, index, bit, number, verb)
            elif element.kind._storage != "f32":
                field._change_word("add", index, UInt(number))
            elif has_plain_access():
                field._add_float(index, number)
            else:
                add_float(field, index, number)


@function
def change_bits(
    sh: Shader, field: FieldWords, index: Int, bit: UInt, number: Any, verb: str
) -> None:
    """A round fails only because another thread's has succeeded, so none waits for another."""
    element = field._element
    sh.word = var(field._word(index))
    with sh.while_(lambda: True):
        sh.old = (sh.word >> bit) & element.mask
        sh.new = element.added(sh.old, number) if verb == "add" else element.encode(number)
        sh.changed = sh.word ^ ((sh.old ^ sh.new) << bit)
        sh.found = field._change_word("compare_exchange", index, sh.word, sh.changed)
        with sh.if_(sh.found == sh.word):
            sh.break_()
        sh.word = sh.found


@function
def add_float(sh: Shader, field: FieldWords, index: Int, number: Float) -> None:
    """Takes the sum out, and puts it back with whatever another thread has left there meanwhile.

    Rivals so merge their shares. With compare_exchange, all but one would begin again each round.
    """
    sh.carried = var(float_to_bits(number))
    with sh.while_(lambda: sh.carried != 0):
        sh.taken = field._change_word("exchange", index, 0)
        sh.total = bits_to_float(sh.taken) + bits_to_float(sh.carried)
        sh.carried = field._change_word("exchange", index, float_to_bits(sh.total))
