"""Hashes: the same key always gives the same random number.

A key is an Int, a UInt or a Float, or a vector of them. Floats are hashed by their bits.
"""

from __future__ import annotations

from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

from ..calls.bits import float_to_bits
from ..calls.functions import function
from ..calls.shader import Shader
from ..errors import TypeMismatch
from ..tiling import fitting
from ..types.basic_types import Color, Float, UInt, Vec2, Vec3, Vec4
from ..types.conversion import lift
from ..types.numeric import Numeric, Vector
from ..types.value import describe
from .lattice import converted, joined, known, parts

__all__ = ["lookup3", "pcg", "to_color", "to_float", "to_vec2", "to_vec3", "to_vec4"]

_ABSORB_ROTATIONS = (4, 6, 8, 16, 19, 4)
_FINAL_ROTATIONS = (14, 11, 25, 16, 4, 14, 24)
_MULTIPLIER, _INCREMENT = 1664525, 1013904223

# Blender draws further numbers from a key by adding a word to it, or else by these shuffles.
_SHUFFLES = {
    (3, 2): ("xyz", "zxy"),
    (4, 2): ("xyzw", "zxwy"),
    (4, 3): ("xyzw", "zxwy", "wzyx"),
    (4, 4): ("xyzw", "wxyz", "zwxy", "yzwx"),
}


def _as_key(thing: Any) -> Any:
    key = lift(thing, "the key of a hash")
    if not isinstance(key, Numeric) or key._storage == "bool":
        raise TypeMismatch(f"the key of a hash must be a number or a vector, not {describe(key)}")
    return fitting.hashable(key)


def _words(thing: Any) -> Any:
    key = _as_key(thing)
    return float_to_bits(key) if key._storage == "f32" else converted(key, "u32")


def _rotated(word: Any, distance: int) -> Any:
    return (word << distance) | (word >> (32 - distance))


def stir_words(sh: Shader, words: Sequence[Any], *, low_bits: bool = False) -> Any:
    """lookup3 of one to four words. Where they are vectors, each component is a key of its own.

    With `low_bits` only the lowest six are right, which spares half of the last two rotations.
    """
    seed = type(words[0])(0xDEADBEEF + 4 * len(words) + 13)
    sh.a, sh.b, sh.c = [word + seed for word in words[:3]] + [seed] * (3 - len(words))
    if len(words) == 4:
        for step, distance in enumerate(_ABSORB_ROTATIONS):
            first, second, third = ("abc"[(step + turn) % 3] for turn in range(3))
            last = getattr(sh, third)
            setattr(sh, first, (getattr(sh, first) - last) ^ _rotated(last, distance))
            setattr(sh, third, last + getattr(sh, second))
        sh.a += words[3]
    for step, distance in enumerate(_FINAL_ROTATIONS):
        changed, other = "cab"[step % 3], getattr(sh, "bca"[step % 3])
        is_cut = low_bits and step >= len(_FINAL_ROTATIONS) - 2
        turned = other >> (32 - distance) if is_cut else _rotated(other, distance)
        setattr(sh, changed, (getattr(sh, changed) ^ other) - turned)
    return sh.c


def jenkins(sh: Shader, key: Numeric) -> UInt:
    return UInt(stir_words(sh, parts(key)))


_traced_jenkins = function(jenkins)


def lookup3(key: Any) -> UInt:
    """32 random bits: Bob Jenkins' lookup3, seeded as Blender seeds it."""
    words = _words(key)
    if known(words) is None:
        return _traced_jenkins(words)
    nameless: Any = SimpleNamespace()
    return jenkins(nameless, words)


def _stirred(sh: Shader, vector: Any) -> Any:
    """Adds to each word the product of two others."""
    words = parts(vector)
    size = len(words)
    for index in range(size):
        factor = _MULTIPLIER if size == 2 else words[1 if index == 0 else (index + 1) % 3]
        sh.word = words[index] + words[index - 1] * factor
        words[index] = sh.word
    return joined(words, "i32")


@function
def permuted(sh: Shader, key: Vector) -> Any:
    sh.first = _stirred(sh, key * _MULTIPLIER + _INCREMENT)
    return _stirred(sh, sh.first ^ (sh.first >> 16)) & 0x7FFFFFFF


def pcg(key: Any) -> Any:
    """A vector of Floats from 0 to 1 for a vector of integers, faster than `to_vec3` and its like.

    This is Jarzynski and Olano's PCG hash, on signed integers as in Blender.
    """
    key = _as_key(key)
    if key._size == 1 or key._storage == "f32":
        raise TypeMismatch(f"pcg() takes a vector of integers such as IVec3, not {describe(key)}")
    return converted(permuted(converted(key, "i32")), "f32") * 2.0**-31


def to_float(key: Any) -> Float:
    """A random Float from 0 to 1."""
    result: Float = Float(lookup3(key)) * 2.0**-32
    return result


def to_floats(key: Any, count: int) -> list[Float]:
    """Independent random Floats from 0 to 1, of which the first is `to_float(key)`."""
    key = _as_key(key)
    if shuffles := _SHUFFLES.get((key._size, count)):
        return [to_float(getattr(key, shuffle)) for shuffle in shuffles]
    longer = (joined([*parts(key), extra], key._storage) for extra in range(1, count))
    return [to_float(each) for each in (key, *longer)]


def to_vec2(key: Any) -> Vec2:
    """Two random Floats from 0 to 1."""
    return Vec2(*to_floats(key, 2))


def to_vec3(key: Any) -> Vec3:
    """Three random Floats from 0 to 1."""
    return Vec3(*to_floats(key, 3))


def to_vec4(key: Any) -> Vec4:
    """Four random Floats from 0 to 1."""
    return Vec4(*to_floats(key, 4))


def to_color(key: Any) -> Color:
    """A random colour."""
    return Color(*to_floats(key, 3))
