"""The scalar and vector types. Calling one builds or converts: `Float(i)`, `Vec3(uv, 0)`."""

from __future__ import annotations

from .numeric import Scalar, Vector


class Float(Scalar, storage="f32"):
    """A 32-bit floating-point number."""

    __slots__ = ()


class Int(Scalar, storage="i32"):
    """A signed 32-bit integer, which wraps. `Int(x)` drops a fraction, and saturates."""

    __slots__ = ()


class UInt(Scalar, storage="u32"):
    """An unsigned 32-bit integer, which wraps. `UInt(x)` drops a fraction, and saturates."""

    __slots__ = ()


class Bool(Scalar, storage="bool"):
    """True or false. Combine with `&`, `|` and `~`; `Float(b)` gives 1 or 0."""

    __slots__ = ()


class Vec2(Vector, storage="f32", size=2):
    """Two Floats."""

    __slots__ = ()


class Vec3(Vector, storage="f32", size=3):
    """Three Floats: a position or a direction."""

    __slots__ = ()


class Vec4(Vector, storage="f32", size=4):
    """Four Floats. `.xyz` is a Vec3, and `.rgb` a Color."""

    __slots__ = ()


class Color(Vector, storage="f32", size=3):
    """Linear red, green and blue. It mixes with a Vec3 only through `Color(v)` or `Vec3(c)`."""

    __slots__ = ()


class Triple(Vector, storage="f32", size=3):
    """Three Floats that came from bare tuples, and so may stand for a Vec3 or a Color."""

    __slots__ = ()


class IVec2(Vector, storage="i32", size=2):
    """Two Ints."""

    __slots__ = ()


class IVec3(Vector, storage="i32", size=3):
    """Three Ints."""

    __slots__ = ()


class IVec4(Vector, storage="i32", size=4):
    """Four Ints."""

    __slots__ = ()


class UVec2(Vector, storage="u32", size=2):
    """Two UInts."""

    __slots__ = ()


class UVec3(Vector, storage="u32", size=3):
    """Three UInts."""

    __slots__ = ()


class UVec4(Vector, storage="u32", size=4):
    """Four UInts."""

    __slots__ = ()


class BVec2(Vector, storage="bool", size=2):
    """Two Bools, as comparing vectors gives. Reduce with `any` or `all`."""

    __slots__ = ()


class BVec3(Vector, storage="bool", size=3):
    """Three Bools, as comparing vectors gives. Reduce with `any` or `all`."""

    __slots__ = ()


class BVec4(Vector, storage="bool", size=4):
    """Four Bools, as comparing vectors gives. Reduce with `any` or `all`."""

    __slots__ = ()
