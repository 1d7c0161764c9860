"""`@function`: traced on first use, and again whenever anything that it can see has changed."""

from __future__ import annotations

import functools
import inspect
import typing
from collections.abc import Callable, Sequence
from typing import Any, Generic, Self, TypeVar

from ..checks.authors import AUTHORS, USER
from ..checks.reuse import definition_for
from ..checks.snapshot import Root, is_inert
from ..checks.watch import EarlyReturn
from ..errors import MissingReturn, NotAVariable, PythonControlFlow, Recursion, TypeMismatch
from ..targets.forms import ATOM
from ..tracer import origins, places
from ..tracer.blocks import check_blocks
from ..tracer.body import ACTIVE, Body, Variable, active
from ..tracer.definitions import Argument, Definition, define
from ..tracer.following import Passage
from ..tracer.signature import ABSENT, Signature, Slot
from ..types.buffers import check_resource, is_resource_annotation
from ..types.generics import Bound, alternatives, is_shader_annotation, match, substitute
from ..types.numeric import Scalar
from ..types.structs import Results, Struct, from_class, results_type
from ..types.value import Value, describe, is_concrete
from . import outside
from .fixed import Fixed
from .in_out import Accesses, Borrowed, InOut, in_order_of_return
from .shader import Shader, leave
from .threads import note_barrier

R = TypeVar("R")
T = TypeVar("T")


def _is_in_out(slot: Slot) -> bool:
    return typing.get_origin(slot.annotation) is InOut


def _classify(slot: Slot, thing: Any, bound: Bound, role: str) -> Value | Fixed:
    annotation = slot.annotation
    if type(thing) is annotation and isinstance(thing, Value):
        return thing
    if _is_in_out(slot):
        thing = thing.value if isinstance(thing, InOut) else thing
        (wanted,) = annotation.__args__
        if not isinstance(thing, Value) or match(wanted, thing, bound, role) is not thing:
            raise NotAVariable(f"{role} is InOut: it must be a variable of exactly its type")
        return thing
    if thing is None and type(None) in alternatives(annotation):
        return Fixed(thing, role)
    if is_shader_annotation(annotation):
        return match(annotation, thing, bound, role)
    if is_resource_annotation(annotation):
        check_resource(annotation, thing, bound, role)
    elif isinstance(thing, Value) and annotation in (ABSENT, Any):
        return thing
    elif isinstance(thing, Scalar) and thing._literal is not None:
        thing = thing.plain()
    return Fixed(thing, role)


def _bound_by(instance: Any) -> Bound:
    """What `Self` and a generic struct's variables mean in a method of this instance."""
    generic, arguments = getattr(instance, "_specialises", (Struct, ()))
    return {Self: type(instance), **dict(zip(generic._variables, arguments, strict=True))}


def _result_type(annotation: Any, bound: Bound, role: str) -> type[Value] | None:
    """What the annotation settles. None leaves it to the first return."""
    if typing.get_origin(annotation) is tuple:
        kinds = tuple(substitute(each, bound) for each in typing.get_args(annotation))
        return results_type(kinds) if all(map(is_concrete, kinds)) else None
    if annotation in (float, int, bool):
        raise TypeMismatch(f"{role} must be a shader type: write {annotation.__name__.title()}")
    kind = substitute(annotation, bound)
    return kind if is_concrete(kind) else None


def run_body(signature: Signature, body: Body, arguments: Sequence[Any]) -> None:
    """Run the Python function into the body, and see that every path ends as it should."""
    body.code = signature.python.__code__
    returned = signature.run(Shader(body), arguments)
    check_blocks(body)
    if returned is not None:
        try:
            leave(body, returned)
        except (TypeMismatch, PythonControlFlow) as error:
            error.location = signature.origin  # its frame is gone, so the caller would be blamed
            raise
    elif not body.root.returned and (body.result or signature.result not in (ABSENT, None, Any)):
        raise MissingReturn(
            f"{signature.name}() can reach its end without a value: end it with return",
            signature.origin,
        )


class Function(Generic[R]):
    """A function of the shader. Call it without `sh`."""

    def __init__(self, python: Callable[..., R], *, is_method: bool = False) -> None:
        self.signature = Signature(python, is_method)
        self.name = python.__name__
        self._is_users = AUTHORS[python.__code__.co_filename] is USER
        functools.update_wrapper(self, python)

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = f"{owner.__name__}_{name}"
        variables = {each.__name__: each for each in getattr(owner, "_variables", ())}
        self.signature.names |= {**variables, owner.__name__: owner}

    def __get__(self, instance: object, owner: type | None = None) -> Callable[..., R]:
        return self if instance is None else functools.partial(self, instance)

    def __call__(self, *positional: Any, **named: Any) -> R:
        if ACTIVE.get() is None:
            return typing.cast(R, outside.call(self, positional, named))
        body, slots = active(), self.signature.slots
        given = self.signature.bind(positional, named)
        bound = _bound_by(given[0]) if self.signature.is_method and given else {}
        # Traced arguments come first, so that they decide what a type variable means to literals.
        for index in sorted(range(len(slots)), key=lambda i: not isinstance(given[i], Value)):
            role = f"{slots[index].name} of {self.name}()"
            given[index] = _classify(slots[index], given[index], bound, role)
        kinds = (each.key if isinstance(each, Fixed) else type(each) for each in given)
        in_out, module = [*map(_is_in_out, slots)], self.signature.python.__module__ or ""
        passage = body.follower.passage(module, given, in_out) if body.follower else None
        key: Any = self, passage and passage.key, *kinds
        key += (followed,) if (followed := origins.key_of(self, given, body)) else ()
        code = self.signature.python.__code__ if self._is_users else None
        definition = definition_for(
            body, key, self._roots(given), code, lambda: self._define(body, given, bound, passage)
        )
        if definition is None:
            raise Recursion(f"{self.name}() calls itself: use a loop, or count down a Python int")
        result: R = self._emit_call(body, definition, given, passage)
        return result

    def _roots(self, given: Sequence[Value | Fixed]) -> list[Root]:
        """What leads to all the Python state that a call can see."""
        roots: list[Root] = [(self.name, self.signature.python, "")]
        for slot, each in zip(self.signature.slots, given, strict=True):
            if isinstance(each, Fixed):
                roots.append((slot.name, each.thing, ""))
            elif self._is_users:
                roots.append((slot.name, type(each), ""))  # a struct has methods
        return [root for root in roots if not is_inert(root[1])]

    def _define(
        self, caller: Body, given: Sequence[Value | Fixed], bound: Bound, passage: Passage | None
    ) -> Definition:
        signature = self.signature
        parameters: list[Argument] = []
        arguments: list[Any] = []
        accesses, returns = Accesses(), list[EarlyReturn]()
        with caller.trace.function(self.name) as body:
            body.result = _result_type(signature.result, bound, f"the result of {self.name}()")
            body.returns_nothing = signature.result is None
            if self._is_users:
                body.on_return = lambda: returns.append(EarlyReturn(self._roots(given)))
            for slot, each in zip(signature.slots, given, strict=True):
                if isinstance(each, Fixed):
                    arguments.append(each.thing)
                    continue
                name, kind = body.claim(slot.name), type(each)
                parameters.append((name, kind, _is_in_out(slot)))
                if _is_in_out(slot):
                    text = body.target.dereference(name)
                    arguments.append(InOut(Variable(slot.name, text, kind, body.root), accesses))
                else:
                    arguments.append(body.value(kind, (name, ATOM)))
            parameters += passage.enter(body, arguments) if passage else []
            body.call = origins.Call(self, caller, arguments, given)
            run_body(signature, body, arguments)
            for early in returns:
                early.finish()
            body.store_order = accesses.order(body)
        wish = self._wish(caller, given)
        return (passage.define if passage else define)(body, wish, parameters, signature.origin)

    def _wish(self, caller: Body, given: Sequence[Value | Fixed]) -> str:
        """Its own name, and for a further specialisation, what sets that one apart."""
        marks = [each.mark if isinstance(each, Fixed) else type(each).__name__ for each in given]
        first = caller.trace.once.setdefault((self, "first"), marks)
        different = (mark for mark, old in zip(marks, first, strict=True) if mark != old)
        return "_".join([self.name, *dict.fromkeys(different)])

    def _emit_call(
        self,
        body: Body,
        definition: Definition,
        given: Sequence[Value | Fixed],
        passage: Passage | None,
    ) -> Any:
        """Calls are made at once, which keeps them in Python's order."""
        slots = self.signature.slots
        pairs = [(s, v) for s, v in zip(slots, given, strict=True) if isinstance(v, Value)]
        changed = [Borrowed(body, value) if _is_in_out(slot) else None for slot, value in pairs]
        variables = [each.variable for each in changed if each]
        borrowed = in_order_of_return(self.name, [*filter(None, changed)], definition.store_order)
        values = [value for _, value in pairs]
        if variables and body.target.aliases_arguments:
            values = [
                v if each else body.settle(v) for each, v in zip(changed, values, strict=True)
            ]
        texts = [
            (body.target.reference(each.variable.text), ATOM) if each else body.use(value)
            for each, value in zip(changed, values, strict=True)
        ]
        texts += passage.arguments(definition) if passage else []
        for variable in variables:
            variable.stored_at = body.effect_at = len(body.lines)
        if definition.has_barrier:
            note_barrier(body)
        result: Any = None
        if definition.result is None:
            body.statement(definition.call(body, texts) + ";")
        else:
            wish = f"{self.name}_result"
            result = body.temporary(definition.result, definition.call(body, texts), wish)
        if passage:
            passage.receive(result)
        for each in borrowed:
            each.give_back()
        if variables and body.trace.watcher:
            body.trace.watcher.stored(body)
        for slot, value in pairs:
            if _is_in_out(slot):
                places.retire(value)
        if isinstance(result, Results):
            return tuple(result._member(index) for index in range(len(result._members())))
        return result


def function(python: Callable[..., R]) -> Function[R]:
    """Emit a Python function as a function of the shader.

    A parameter with a shader type is passed on the GPU. One with a Python type is fixed while
    tracing. One with a TypeVar, or no annotation, follows its argument.
    """
    return Function(python)


def struct(plain: type[T]) -> Any:
    """Make a class with annotated fields a shader type. Its methods become shader functions.

    A method that needs the generator takes `sh` beside `self`. Subclass `Generic[...]` for
    parameters, which may be types or lengths.
    """
    if not inspect.isclass(plain):
        raise TypeMismatch(f"@struct takes a class, not {describe(plain)}")
    for name in ("__init__", "__new__", "__post_init__"):
        if name in vars(plain):
            raise TypeMismatch(f"a struct cannot have {name}: build it in a classmethod")
    methods = {
        name: Function(member, is_method=True)
        for name, member in vars(plain).items()
        if inspect.isfunction(member) and name not in _PYTHON_PROTOCOL
    }
    return from_class(plain, methods)


# Python needs their answers while tracing.
_PYTHON_PROTOCOL = (
    "__len__",
    "__iter__",
    "__repr__",
    "__str__",
    "__annotate_func__",
    "__annotate__",
)
