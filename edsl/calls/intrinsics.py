"""The built-in functions. They work by component, and on plain numbers give plain numbers."""

from __future__ import annotations

import builtins
import functools
import math
from collections.abc import Callable
from typing import Any

from ..errors import PythonControlFlow, TypeMismatch
from ..targets.forms import ATOM
from ..tracer import safe
from ..tracer.body import ACTIVE, active
from ..tracer.primitives import primitive
from ..types import conversion, operators
from ..types.basic_types import Bool, Float, Vec3
from ..types.numeric import Numeric, Vector
from ..types.value import Value, coerce, describe
from .overloads import NUMBERS, apply, apply_to_vectors, has_value

pi = math.pi
tau = math.tau


def _limited(name: str, limit: float) -> Callable[[Any], Any]:
    return lambda x: primitive(name, type(x), clamp(x, -limit, limit))


def floor(x: Any) -> Any:
    """The largest whole number not above x, as a Float."""
    return apply("floor", (x,))


def ceil(x: Any) -> Any:
    """The smallest whole number not below x, as a Float."""
    return apply("ceil", (x,))


def trunc(x: Any) -> Any:
    """x without its fraction, as a Float."""
    return apply("trunc", (x,))


def fract(x: Any) -> Any:
    """`x - floor(x)`."""
    return apply("fract", (x,))


def saturate(x: Any) -> Any:
    """x, kept from 0 to 1."""
    return apply("saturate", (x,))


def sqrt(x: Any) -> Any:
    """The square root, and 0 below zero."""
    return apply("sqrt", (x,), safe.square_root)


def exp(x: Any) -> Any:
    """e to the power of x."""
    return apply("exp", (x,))


def exp2(x: Any) -> Any:
    """2 to the power of x."""
    return apply("exp2", (x,))


def log(x: Any) -> Any:
    """The natural logarithm, and 0 unless x is above zero."""
    return apply("log", (x,), safe.safe_log)


def log2(x: Any) -> Any:
    """The logarithm to base 2, and 0 unless x is above zero."""
    return apply("log2", (x,), safe.safe_log2)


def sin(x: Any) -> Any:
    """The sine of an angle in radians."""
    return apply("sin", (x,))


def cos(x: Any) -> Any:
    """The cosine of an angle in radians."""
    return apply("cos", (x,))


def tan(x: Any) -> Any:
    """The tangent of an angle in radians."""
    return apply("tan", (x,))


def asin(x: Any) -> Any:
    """The arc sine of x, which is first kept from -1 to 1."""
    return apply("asin", (x,), safe.arc_sine)


def acos(x: Any) -> Any:
    """The arc cosine of x, which is first kept from -1 to 1."""
    return apply("acos", (x,), safe.arc_cosine)


def atan(x: Any) -> Any:
    """The arc tangent."""
    return apply("atan", (x,))


def sinh(x: Any) -> Any:
    """The hyperbolic sine."""
    return apply("sinh", (x,))


def cosh(x: Any) -> Any:
    """The hyperbolic cosine."""
    return apply("cosh", (x,))


def tanh(x: Any) -> Any:
    """The hyperbolic tangent."""
    return apply("tanh", (x,), _limited("tanh", 15))


def radians(x: Any) -> Any:
    """An angle in degrees, in radians."""
    return apply("radians", (x,), lambda v: v * (pi / 180))


def degrees(x: Any) -> Any:
    """An angle in radians, in degrees."""
    return apply("degrees", (x,), lambda v: v * (180 / pi))


def _extreme(name: str, things: tuple[Any, ...], options: dict[str, Any]) -> Any:
    if len(things) == 1:
        things = tuple(things[0])
        if not has_value(things) or options:
            return getattr(builtins, name)(things, **options)
    elif not has_value(things) or options:
        return getattr(builtins, name)(*things, **options)
    if len(things) > 1 and builtins.all(isinstance(thing, tuple | list) for thing in things):
        raise TypeMismatch(
            f"Python's {name}() of tuples goes by their first items, and a shader's by component: "
            "use select(a < b, ...) for the one, or vectors for the other"
        )
    return functools.reduce(lambda a, b: apply(name, (a, b), takes=NUMBERS), things)


def min(*values: Any, **options: Any) -> Any:
    """The smallest, by component. Of one vector, its smallest component. Else as Python's."""
    return _extreme("min", values, options)


def max(*values: Any, **options: Any) -> Any:
    """The largest, by component. Of one vector, its largest component. Else as Python's."""
    return _extreme("max", values, options)


def _reduce(name: str, conditions: Any, combine: str) -> Any:
    if isinstance(conditions, Numeric):
        if conditions._storage != "bool":
            raise TypeMismatch(f"{name}() takes Bools, not {describe(conditions)}")
        return primitive(name, Bool, conditions) if conditions._size > 1 else conditions
    items: list[Any] = []
    body, effect_at = ACTIVE.get(), -1
    for item in conditions:
        if body and items and body.effect_at != effect_at:
            raise PythonControlFlow(
                f"Python's {name}() stops early, but a shader makes every call: "
                "collect them in a list first, or use sh.if_(...)"
            )
        effect_at = body.effect_at if body else -1
        if isinstance(item, Value):
            items.append(conversion.condition(item, f"an item of {name}()"))
        elif bool(item) == (name == "any"):
            return bool(item)
    if not items:
        return name == "all"
    return functools.reduce(functools.partial(operators.bitwise, combine), items)


def any(conditions: Any) -> Any:
    """Whether any component of a vector of Bools, or any item of an iterable, is true."""
    return _reduce("any", conditions, "or")


def all(conditions: Any) -> Any:
    """Whether every component of a vector of Bools, or every item of an iterable, is true."""
    return _reduce("all", conditions, "and")


def select(condition: Any, if_true: Any, if_false: Any) -> Any:
    """Python's `if_true if condition else if_false`, with both sides evaluated.

    A vector of Bools chooses by component.
    """
    if isinstance(condition, bool):
        return if_true if condition else if_false
    for side in (if_true, if_false):
        if isinstance(side, Value) and not isinstance(side, Numeric):
            sides = [
                coerce(each, type(side), "each side of select()") for each in (if_true, if_false)
            ]
            return _select_whole(
                conversion.condition(condition, "the condition of select()"), *sides
            )
    kind, sides = conversion.unify("select()", (if_true, if_false))
    if not (isinstance(condition, Vector) and condition._storage == "bool"):
        condition = conversion.condition(condition, "the condition of select()")
    elif kind._size == 1:
        kind, (*sides, _) = conversion.unify(
            "select()", (*sides, (kind._zero(),) * condition._size)
        )
    elif kind._size != condition._size:
        raise TypeMismatch(f"select() cannot choose a {kind.__name__} by {describe(condition)}")
    if isinstance(condition._literal, bool):
        return conversion.relabel(kind, sides[not condition._literal])
    return primitive("select", kind, *sides, condition)


def _select_whole(condition: Any, if_true: Value, if_false: Value) -> Any:
    if condition._literal is not None:
        return if_true if condition._literal else if_false
    body, kind = active(), type(if_true)
    name = body.claim("chosen")
    body.emit(body.target.variable(name, kind, body.use(if_false)[0]))
    body.emit(f"if ({body.use(condition)[0]}) {{ {name} = {body.use(if_true)[0]}; }}")
    value = body.value(kind, (name, ATOM))
    return body.follower.chosen(value, condition, if_true, if_false) if body.follower else value


def clamp(x: Any, low: Any = 0, high: Any = 1) -> Any:
    """`min(max(x, low), high)`, so `high` wins where the bounds cross."""

    def build(x: Any, low: Any, high: Any) -> Any:
        return primitive("min", type(x), primitive("max", type(x), x, low), high)

    return apply("clamp", (x, low, high), build, NUMBERS)


def sign(x: Any) -> Any:
    """-1, 0 or 1."""
    return apply(
        "sign",
        (x,),
        lambda v: min(v, 1) if v._storage == "u32" else primitive("sign", type(v), v),
        NUMBERS,
    )


def mix(a: Any, b: Any, t: Any) -> Any:
    """`a` at t = 0 and `b` at t = 1, in a line that goes on beyond them. Structs mix by field."""
    if isinstance(a, Value) and not isinstance(a, Numeric):
        return a._mix(coerce(b, type(a), "the second argument of mix()"), t)
    if type(t) is Float and (isinstance(a, Vector) or isinstance(b, Vector)):
        return apply("mix", (a, b), lambda a, b: primitive("mix", type(a), a, b, t))
    return apply("mix", (a, b, t))


def step(edge: Any, x: Any) -> Any:
    """1 where `x >= edge`, and else 0."""
    return apply("step", (edge, x), lambda edge, x: type(x)(x >= edge))


def smoothstep(low: Any, high: Any, x: Any) -> Any:
    """An S-curve from 0 at `low` to 1 at `high`, in either order. Equal edges make a step."""
    return apply("smoothstep", (low, high, x), safe.smooth_step)


def atan2(y: Any, x: Any) -> Any:
    """The angle of (x, y), above -pi and up to pi. 0 at the origin."""
    return apply("atan2", (y, x), safe.safe_atan2)


def pow(x: Any, exponent: Any, modulus: Any = None) -> Any:
    """`x ** exponent`: 1 for an exponent of 0, and 0 where no real or finite result exists."""
    if modulus is not None or (isinstance(x, int) and isinstance(exponent, int)):
        return builtins.pow(x, exponent, modulus)
    return apply("pow", (x, exponent), operators.power, NUMBERS)


def dot(a: Any, b: Any) -> Any:
    """The sum of the products of the components."""
    return apply_to_vectors("dot", (a, b), lambda a, b: primitive("dot", Float, a, b))


def cross(a: Any, b: Any) -> Vec3:
    """The right-handed cross product."""
    operands = [coerce(each, Vec3, "each argument of cross()") for each in (a, b)]
    product: Vec3 = primitive("cross", Vec3, *operands)
    return product


def length(v: Any) -> Any:
    """The length of a vector, or the size of a number."""
    return apply("length", (v,), lambda v: primitive("length", Float, v) if v._size > 1 else abs(v))


def distance(a: Any, b: Any) -> Any:
    """`length(a - b)`."""
    return apply("distance", (a, b), lambda a, b: length(a - b))


def normalize(v: Any) -> Any:
    """The vector with length 1. Zero stays zero."""
    return apply_to_vectors("normalize", (v,), safe.unit)


def reflect(incoming: Any, normal: Any) -> Any:
    """A direction mirrored in the surface that has this unit normal."""
    return apply_to_vectors("reflect", (incoming, normal), lambda i, n: i - n * (2 * dot(n, i)))


def refract(incoming: Any, normal: Any, eta: Any) -> Any:
    """A unit direction bent by the ratio `eta` of refractive indices. Zero if all is reflected."""

    def build(i: Any, n: Any) -> Any:
        cosine = dot(n, i)
        k = 1 - eta * eta * (1 - cosine * cosine)
        return select(k < 0, 0.0, i * eta - n * (eta * cosine + sqrt(k)))

    return apply_to_vectors("refract", (incoming, normal), build)
