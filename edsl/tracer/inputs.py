"""A program's inputs: uniforms and bindings, declared by name from anywhere in a trace."""

from __future__ import annotations

from typing import Any

from ..errors import TypeMismatch
from ..program import Parameter
from ..types.basic_types import Bool, Float, Int
from ..types.buffers import is_resource_annotation, split_annotation
from ..types.numeric import Numeric, numeric_type
from ..types.value import coerce, describe, is_concrete, leaves
from . import origins
from .body import active
from .feed import Feed
from .signature import ABSENT, Control, Signature, Slot

MAX_UNIFORM_WORDS = 8000  # CUDA's limit on a kernel's arguments, less room for the buffers

_FIXED_TYPES: dict[Any, Any] = {float: Float, int: Int, bool: Bool}


def describe_parameter(name: str, kind: Any, control: Control, **more: Any) -> Parameter:
    default = None
    if control.default is not ABSENT:
        value = coerce(control.default, kind, f"the default of {name}")
        default = value.plain()
        for number in (leaf.plain() for leaf in leaves(value)):
            too_low = control.min is not None and number < Float(control.min).plain()
            if too_low or (control.max is not None and number > Float(control.max).plain()):
                raise TypeMismatch(f"the default of {name}, {number}, is outside its own range")
    return Parameter(
        name, kind._layout, default, control.min, control.max, control.description, **more
    )


def _once(name: str, annotation: Any, declare: Any) -> Any:
    once = active().trace.once
    if ("input", name) not in once:
        once["input", name] = annotation, declare()
    first, made = once["input", name]
    if first != annotation:
        raise TypeMismatch(f"the input {name} is declared twice, with different types")
    return made


def uniform(name: str, kind: Any, default: Any = ABSENT) -> Any:
    """The parameter of that name, which any function may read. `default` may come from `param`."""
    trace = active().trace
    control = default if isinstance(default, Control) else Control(default)
    if (own := trace.target.own_input(name, kind, control)) is not None:
        return origins.named(own, name)

    def declare() -> list[Any]:
        fields: list[Any] = []
        offsets: list[int] = []
        for part in _numeric_parts(kind):
            stored = numeric_type("u32", part._size) if part._storage == "bool" else part
            field, offset = trace.add_field(name, stored)
            fields.append(field)
            offsets += range(offset, offset + part._size)
        if offsets[-1] >= MAX_UNIFORM_WORDS:
            raise TypeMismatch(f"parameters hold at most {MAX_UNIFORM_WORDS} numbers: use a Buffer")
        trace.parameters.append(describe_parameter(name, kind, control, offsets=tuple(offsets)))
        return fields

    return origins.named(_gather(kind, iter(_once(name, kind, declare))), name)


def _numeric_parts(kind: Any) -> list[Any]:
    if issubclass(kind, Numeric):
        return [kind]
    return [part for member in kind._members() for part in _numeric_parts(member)]


def _gather(kind: Any, fields: Any) -> Any:
    if issubclass(kind, Numeric):
        return kind(next(fields))
    return kind._assemble([_gather(member, fields) for member in kind._members()])


def bind(name: str, annotation: Any) -> Any:
    """The buffer or image of that name, for an annotation such as `Buffer[Vec3]`."""
    origin, element = split_annotation(annotation)
    element = element or origin._default_element
    if element is None:
        raise TypeMismatch(f"{name} needs an element type, as in {origin.__name__}[Float]")
    own = active().target.own_input(name, annotation, None)
    return origins.named(own or _once(name, annotation, lambda: origin(name, element)), name)


def parameters_of(signature: Signature, slots: tuple[Slot, ...]) -> tuple[Parameter, ...]:
    """What a user can set, known without tracing. Checks every annotation."""
    found = []
    try:
        for slot in slots:
            kind = slot.annotation
            if is_concrete(kind):
                found.append(describe_parameter(slot.name, kind, slot.control))
            elif kind in _FIXED_TYPES:
                found.append(
                    describe_parameter(slot.name, _FIXED_TYPES[kind], slot.control, fixed=True)
                )
            elif kind is ABSENT:
                raise TypeMismatch(f"{slot.name} of {signature.name}() needs a type, such as Float")
    except TypeMismatch as error:
        error.location = signature.origin
        raise
    return tuple(found)


def is_fixed(slot: Slot) -> bool:
    return not is_concrete(slot.annotation) and not is_resource_annotation(slot.annotation)


def argument(slot: Slot, fixed: dict[str, Any]) -> Any:
    """What an entry point's parameter stands for."""
    if is_concrete(slot.annotation):
        return uniform(slot.name, slot.annotation, slot.control)
    if is_resource_annotation(slot.annotation):
        if isinstance(feed := fixed.get(slot.name), Feed):
            from ..calls.feeding import bind_feed  # which builds on this module

            return bind_feed(feed, slot.name, slot.annotation)
        return bind(slot.name, slot.annotation)
    thing = fixed.get(slot.name, slot.control.default)
    if thing is ABSENT:
        raise TypeMismatch(f"{slot.name} has a Python type, so it needs a value before tracing")
    if slot.annotation in _FIXED_TYPES and _FIXED_TYPES[slot.annotation]._coerce(thing) is None:
        raise TypeMismatch(f"{slot.name} must be {slot.annotation.__name__}, not {describe(thing)}")
    return thing
