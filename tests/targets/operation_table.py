"""Every operation of the language, with its meaning in numpy and the values that it is tried on."""

import operator
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

import shadeloom as sl
from shadeloom.edsl.types.numeric import numeric_type

# The first four of each are also tried as constants.
FLOATS = [0, -2.5, 1, 7, -1, 0.5, -0.5, 2.5, 1.5, -7, 3, 49, 0.3, -0.75, 2, 1e-3, -100.25]
WIDE = [3e9, -3e9, 2**31, 5e9, -0.9, 2**31 - 128, 2**32 - 256, 2**32, -(2**31), 0.49999997, 1e30]
WIDE += [2**23 + 1, 2**24 + 2, 1e-30, *FLOATS]
ANGLES = [0, -2.5, 1, 3, -1, 0.5, -0.5, 1e-3, 6, -0.75, 10]
UNIT = [0, 2, 1, -1, -2, 0.5, -0.5, 0.999, 1e-3, 0.8]
INTS = [0, -1, -(2**31), 2**31 - 1, 1, 2, -2, 3, -3, 7, -7, 33, 32, 31, 65536, 16777217, -123456789]
UINTS = [0, 2**32 - 1, 2**31, 7, 1, 2, 3, 33, 32, 31, 2**31 - 1, 2**31 + 129, 0xDEADBEEF, 16777217]
BITS = [0, 0x3F800000, 0xC0200000, 0x7F7FFFFF, 0x00800000, 0x3EAAAAAB, 0xBF7FFFFF, 0x4B000001]
VALUES = {"f32": FLOATS, "i32": INTS, "u32": UINTS, "bool": [False, True]}

EXACT, ROUNDED, APPROXIMATE = 0, 1e-6, 1e-4  # of the result's size, or of 1 if it is smaller


@dataclass(frozen=True)
class Operation:
    """`reference` takes float64 or int64 arrays, with components along the last axis."""

    name: str
    storages: tuple[str, ...]
    traced: Callable
    reference: Callable
    tolerance: float = EXACT
    values: tuple | None = None  # in place of the storage's own
    sizes: tuple[int, ...] = (1, 2, 3, 4)
    scalars: tuple[int, ...] = ()  # operands that stay scalars beside vectors


OPERATIONS = []


def define(name, storages, arity, traced, reference, *details, **more):
    OPERATIONS.extend(
        Operation(name, (storage,) * arity, traced, reference, *details, **more)
        for storage in storages.split()
    )


def intrinsic(name, storages, arity, reference, *details, **more):
    define(name, storages, arity, getattr(sl, name), reference, *details, **more)


def same(function, storages, arity, *details, **more):
    define(function.__name__.strip("_"), storages, arity, function, function, *details, **more)


def unless_zero(function):
    return lambda a, b: np.where(b == 0, 0, function(a, np.where(b == 0, 1, b)))


def single(x):
    return np.asarray(x, np.float32).astype(np.float64)


def float_floor_divide(a, b):
    nearest = np.round(a / b)
    return nearest - (single(nearest * b) * np.sign(b) > a * np.sign(b))


def power(x, exponent):
    result = np.power(x, exponent)
    return np.where(np.isnan(result) | ((x == 0) & (exponent < 0)), 0, result)


def smoothstep(low, high, x):
    t = np.where(low == high, x >= low, np.clip((x - low) / (high - low), 0, 1))
    return t * t * (3 - 2 * t)


def dot(a, b):
    return np.sum(a * b, axis=-1, keepdims=True)


def length(v):
    return np.sqrt(dot(v, v))


def refract(i, n, eta):
    k = 1 - eta**2 * (1 - dot(n, i) ** 2)
    return np.where(k < 0, 0, eta * i - (eta * dot(n, i) + np.sqrt(np.abs(k))) * n)


def converter(storage):
    return lambda x: numeric_type(storage, x._size)(x)


def per_integer(function):
    return np.vectorize(lambda n: function(int(n) % 2**32))


NUMBERS, INTEGERS, VECTORS = "f32 i32 u32", "i32 u32", (2, 3, 4)
SMALL = (0, -2.5, 1, 3, -1, 0.5, -0.5, 2, -2, 0.3)

for each in (operator.add, operator.sub, operator.mul):
    same(each, "f32", 2, ROUNDED)
    same(each, INTEGERS, 2)
    same(each, "f32", 2, ROUNDED, sizes=VECTORS, scalars=(0,))
    same(each, "i32", 2, sizes=(3,), scalars=(1,))
for each in (operator.lt, operator.le, operator.gt, operator.ge):
    same(each, NUMBERS, 2)
    define(f"not {each.__name__}", NUMBERS, 2, *[lambda a, b, f=each: ~f(a, b)] * 2, sizes=(1,))
for each in (operator.eq, operator.ne):
    same(each, f"{NUMBERS} bool", 2)
for each in (operator.and_, operator.or_, operator.xor):
    same(each, f"{INTEGERS} bool", 2)
same(operator.invert, f"{INTEGERS} bool", 1)
for each in (operator.neg, operator.pos, abs):
    same(each, NUMBERS, 1)
for scalars in ((), (0,), (1,)):
    sizes = VECTORS if scalars else (1, *VECTORS)
    quotient = unless_zero(np.divide)
    define("truediv", "f32", 2, operator.truediv, quotient, ROUNDED, sizes=sizes, scalars=scalars)
define("floordiv", "f32", 2, operator.floordiv, unless_zero(float_floor_divide))
define("floordiv", INTEGERS, 2, operator.floordiv, unless_zero(np.floor_divide))
remainder = unless_zero(lambda a, b: a - b * float_floor_divide(a, b))
define("mod", "f32", 2, operator.mod, remainder, 1e-5)  # one rounding of a product near 100
define("mod", INTEGERS, 2, operator.mod, unless_zero(np.mod))
define("divmod", "i32", 2, lambda a, b: divmod(a, b)[1], unless_zero(np.mod), sizes=(1,))
for divisor in (1, 2, 8):
    for each in (operator.floordiv, operator.mod):
        by_divisor = [lambda a, f=each, b=divisor: f(a, b)] * 2
        define(f"{each.__name__} by {divisor}", NUMBERS, 1, *by_divisor, ROUNDED, sizes=(1, 3))
for scalars in ((), (1,)):
    shifts = {"sizes": (3,) if scalars else (1, *VECTORS), "scalars": scalars}
    define("lshift", INTEGERS, 2, operator.lshift, lambda a, n: a << (n & 31), **shifts)
    define("rshift", INTEGERS, 2, operator.rshift, lambda a, n: a >> (n & 31), **shifts)
define("pow", "f32", 2, operator.pow, power, APPROXIMATE, SMALL)
define("fifth power", INTEGERS, 1, lambda a: a**5, lambda a: a**5, sizes=(1, 2))
define("wraps", "i32", 1, lambda a: a + 1 > a, lambda a: a != 2**31 - 1, sizes=(1,))
define("round", "f32", 1, round, np.rint, EXACT, WIDE)

define("to Float", f"{INTEGERS} bool", 1, converter("f32"), single)
define("to Bool", NUMBERS, 1, converter("bool"), lambda x: x != 0)
define("to Int", "u32 bool", 1, converter("i32"), lambda x: x)
define("to UInt", "i32 bool", 1, converter("u32"), lambda x: x)
for name, storage, bounds in (
    ("Int", "i32", (-(2**31), 2**31 - 1)),
    ("UInt", "u32", (0, 2**32 - 1)),
):
    saturated = lambda x, bounds=bounds: np.clip(np.trunc(x), *bounds)  # noqa: E731
    define(f"to {name}", "f32", 1, converter(storage), saturated, EXACT, WIDE)

for name in ("floor", "ceil", "trunc"):
    intrinsic(name, "f32", 1, getattr(np, name), EXACT, WIDE)
for name in ("sin", "cos", "tan", "sinh", "cosh", "exp", "exp2"):
    intrinsic(name, "f32", 1, getattr(np, name), APPROXIMATE, ANGLES)
for name in ("radians", "degrees"):
    intrinsic(name, "f32", 1, getattr(np, name), ROUNDED)
intrinsic("tanh", "f32", 1, np.tanh, APPROXIMATE, WIDE)
intrinsic("atan", "f32", 1, np.arctan, APPROXIMATE, WIDE)
intrinsic("asin", "f32", 1, lambda x: np.arcsin(np.clip(x, -1, 1)), APPROXIMATE, UNIT)
intrinsic("acos", "f32", 1, lambda x: np.arccos(np.clip(x, -1, 1)), APPROXIMATE, UNIT)
intrinsic("atan2", "f32", 2, np.arctan2, APPROXIMATE)
intrinsic("log", "f32", 1, lambda x: np.log(np.where(x > 0, x, 1)), APPROXIMATE, WIDE)
intrinsic("log2", "f32", 1, lambda x: np.log2(np.where(x > 0, x, 1)), APPROXIMATE, WIDE)
intrinsic("sqrt", "f32", 1, lambda x: np.sqrt(np.maximum(x, 0)), ROUNDED, WIDE)
intrinsic("pow", "f32", 2, power, APPROXIMATE, SMALL, sizes=(1,))
intrinsic("fract", "f32", 1, lambda x: x - np.floor(x), ROUNDED, WIDE)
intrinsic("saturate", "f32", 1, lambda x: np.clip(x, 0, 1))
intrinsic("sign", NUMBERS, 1, np.sign)
intrinsic("min", NUMBERS, 2, np.minimum)
intrinsic("max", NUMBERS, 2, np.maximum)
intrinsic("min", "f32", 1, lambda v: v.min(-1, keepdims=True), sizes=VECTORS)
intrinsic("max", "i32", 1, lambda v: v.max(-1, keepdims=True), sizes=VECTORS)
intrinsic("clamp", NUMBERS, 3, lambda x, low, high: np.minimum(np.maximum(x, low), high))
intrinsic("step", "f32", 2, lambda edge, x: x >= edge)
intrinsic("smoothstep", "f32", 3, smoothstep, ROUNDED)
for scalars in ((), (2,)):
    sizes = VECTORS if scalars else (1, *VECTORS)
    line = lambda a, b, t: a + (b - a) * t  # noqa: E731
    intrinsic("mix", "f32", 3, line, ROUNDED, SMALL, sizes=sizes, scalars=scalars)
intrinsic("any", "bool", 1, lambda v: v.any(-1, keepdims=True))
intrinsic("all", "bool", 1, lambda v: v.all(-1, keepdims=True))
for storage in VALUES:
    kinds = ("bool", storage, storage)
    OPERATIONS.append(Operation("select", kinds, sl.select, np.where))
    OPERATIONS.append(Operation("select", kinds, sl.select, np.where, sizes=VECTORS, scalars=(0,)))
intrinsic("dot", "f32", 2, dot, ROUNDED, SMALL, VECTORS)
intrinsic("cross", "f32", 2, np.cross, ROUNDED, SMALL, (3,))
intrinsic("length", "f32", 1, length, ROUNDED)
intrinsic("distance", "f32", 2, lambda a, b: length(a - b), ROUNDED)
intrinsic(
    "normalize", "f32", 1, lambda v: unless_zero(np.divide)(v, length(v)), ROUNDED, None, VECTORS
)
intrinsic("reflect", "f32", 2, lambda i, n: i - 2 * dot(n, i) * n, ROUNDED, SMALL, VECTORS)
intrinsic("refract", "f32", 3, refract, 1e-5, (0, 0.25, 1, 1.5, -0.5), VECTORS, (2,))
intrinsic("float_to_bits", "f32", 1, lambda x: np.float32(x).view(np.uint32), EXACT, [*WIDE, -0.0])
intrinsic("bits_to_float", "u32", 1, lambda x: np.uint32(x).view(np.float32), EXACT, BITS)
intrinsic("count_bits", INTEGERS, 1, per_integer(int.bit_count))
intrinsic("leading_zeros", INTEGERS, 1, per_integer(lambda n: 32 - n.bit_length()))
intrinsic("is_finite", "f32", 1, np.isfinite, EXACT, WIDE)
define(
    "is_finite of an overflow",
    "f32",
    1,
    lambda x: sl.is_finite(x * x),
    lambda x: abs(x) < 1e19,
    EXACT,
    WIDE,
    (1,),
)
