"""Numbers as the words of a field's blocks, and back, in numpy."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...edsl.fields.elements import Element
from ...edsl.fields.storage import BLOCK_CELLS
from ..convert import convert
from ..errors import BadArgument
from ..layouts import host_dtype

Words = NDArray[np.uint32]


def encode(element: Element, values: object) -> Words:
    """A row of codes for each value. One that the cells cannot hold is refused."""
    numbers = convert("A field's values", element.kind._layout, values, 1)
    numbers = numbers.reshape(len(numbers), element.kind._size)
    if element.bits == 32 and not element.step:
        return np.ascontiguousarray(numbers).view(np.uint32)
    least, most = -element.sign_bit, element.mask - element.sign_bit
    if element.step:
        with np.errstate(over="ignore"):
            whole = np.rint(numbers * np.float32(1 / element.step)).astype(np.float64)
    else:
        whole = numbers.astype(np.float64)
    # The limit itself is taken for the last step under it.
    if not (fits := (whole >= least) & (whole <= most + bool(element.step))).all():
        low, high = (
            (least * element.step, (most + 1) * element.step) if element.step else (least, most)
        )
        raise BadArgument(f"{element.name} holds from {low} to {high}, not {numbers[~fits][0]}")
    return np.asarray(np.minimum(whole, most).astype(np.int64) & element.mask, np.uint32)


def pack(element: Element, codes: Words) -> Words:
    """From (blocks, cells, components) to (blocks, words)."""
    if element.per_word == 1:
        return codes.reshape(len(codes), element.block_words)
    words = np.zeros((len(codes), element.block_words), np.uint32)
    for place in range(element.per_word):
        some = codes[:, place :: element.per_word, 0]
        words[:, : some.shape[1]] |= some << np.uint32(place * element.bits)
    return words


def unpack(element: Element, words: Words) -> Words:
    """The reverse of `pack`."""
    if element.per_word == 1:
        return words.reshape(len(words), BLOCK_CELLS, element.kind._size)
    shifts = np.arange(element.per_word, dtype=np.uint32) * np.uint32(element.bits)
    codes = (words[..., None] >> shifts) & np.uint32(element.mask)
    return codes.reshape(len(words), element.block_words * element.per_word, 1)[:, :BLOCK_CELLS]


def decode(element: Element, codes: Words) -> NDArray[Any]:
    """The reverse of `encode`. The last axis goes, unless the cells hold vectors."""
    numbers: NDArray[Any] = codes if element.kind._size > 1 else codes[..., 0]
    if element.is_signed:
        spare = 32 - element.bits
        numbers = (numbers << np.uint32(spare)).view(np.int32) >> np.int32(spare)
    if element.step:
        return numbers.astype(np.float32) * np.float32(element.step)
    return numbers.view(host_dtype(element.kind._layout))
