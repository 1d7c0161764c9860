"""An object's random number and its properties, as Cycles gives them to shader nodes."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import bpy

from ...nodes.graph import Row

WORD = 0xFFFFFFFF


def unit_of(word: int) -> float:
    """From 0 to 1, rounding as Cycles does: a White Noise of it shows the last bit."""
    return (word & WORD) / 2**32


def random_of_name(name: str) -> float:
    """Object Info's Random, for an object that is no instance."""
    key = 0
    for byte in name.encode():
        key = (key * 37 + byte) & WORD
    return random_of_number(key)


def random_of_number(key: int) -> float:
    """Bob Jenkins' lookup3 of the number and of 0."""
    seed = 0xDEADBEEF + 2 * 4 + 13
    words = [(seed + key) & WORD, seed, seed]
    for turn, distance in enumerate((14, 11, 25, 16, 4, 14, 24)):
        changed, other = (turn + 2) % 3, words[(turn + 1) % 3]
        rotated = (other << distance | other >> (32 - distance)) & WORD
        words[changed] = ((words[changed] ^ other) - rotated) & WORD
    return unit_of(words[2])


def first_property(owners: Iterable[Any], name: str) -> Row:
    """As RGBA, from the first datablock that has it. Zeros if none does."""
    for owner in filter(None, owners):
        for path in (f'["{bpy.utils.escape_identifier(name)}"]', name):
            if numbers := _numbers(owner, path):
                if len(numbers) == 1:
                    return (*numbers * 3, 1.0)
                return (*numbers, *(0.0, 0.0, 0.0, 1.0)[len(numbers) :])
    return (0.0, 0.0, 0.0, 0.0)


def _numbers(owner: Any, path: str) -> Row:
    try:
        value = owner.path_resolve(path)
        items = [value] if isinstance(value, int | float) else value[:5]
    except (ValueError, TypeError, KeyError):
        return ()
    are_numbers = len(items) <= 4 and all(isinstance(item, int | float) for item in items)
    return tuple(map(float, items)) if are_numbers else ()
