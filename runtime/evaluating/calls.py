"""Tracing one call into a kernel with a thread for each point, and running it."""

from __future__ import annotations

import inspect
import sys
import typing
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...edsl.calls import outside
from ...edsl.calls.functions import Function
from ...edsl.calls.in_out import InOut
from ...edsl.calls.kernel import trace_kernel
from ...edsl.calls.material import Material
from ...edsl.calls.shader import declare
from ...edsl.calls.threads import thread_index
from ...edsl.errors import OwnFramesHidden, TraceError, TypeMismatch
from ...edsl.program import Program
from ...edsl.tracer.body import ACTIVE, Body
from ...edsl.tracer.inputs import bind
from ...edsl.tracer.location import Location, is_language, is_ours
from ...edsl.tracer.signature import ABSENT
from ...edsl.types.buffers import Output
from ...edsl.types.conversion import lift, python_number
from ...edsl.types.structs import results_type
from ...edsl.types.surface import ATTRIBUTE_VALUES, Surface, presence_parameter
from ...edsl.types.value import Value, describe, is_concrete
from .. import loops
from ..convert import convert
from ..device import Device, get_device
from ..errors import BadArgument
from ..layouts import host_dtype
from .arguments import VARYING, Arguments, Maker
from .records import as_plain
from .surfaces import add_surface

_RESULTS = "call:results"
_WORDS_AT_ONCE = 2**22  # of a buffer of points


def evaluate_shader(code: Callable[..., Any], /, *positional: Any, **named: Any) -> Any:
    """Run any Python function of shader values on arrays: `evaluate_shader(sin, angles)`.

    An array's last axis is a vector's components if it has 2 to 4 of them. `backend` is "wgpu" or
    "cuda". A @function, a material and `noise` can be called without it.
    """
    if ACTIVE.get() is not None:
        mend = "call the function itself"
        raise TypeMismatch(f"evaluate_shader() is for use outside a shader: {mend}", _users_line())
    backend = named.pop("backend", "wgpu")
    return _run(code, positional, named, getattr(code, "kinds", {}), backend, False)


def _call_outside(
    callee: Any, positional: Sequence[Any], named: Mapping[str, Any], kinds: Mapping[str, Any]
) -> Any:
    # Frame 3 is the caller's. The library gets the result as a constant of the language, since
    # with a plain tuple `p * 2` would repeat it.
    frame = sys._getframe(3)
    is_for_library = is_language(frame.f_code.co_filename)
    return _run(callee, positional, named, kinds, "wgpu", is_for_library)


outside.runner = _call_outside


def _run(
    callee: Any,
    positional: Sequence[Any],
    named: Mapping[str, Any],
    kinds: Mapping[str, Any],
    backend: str,
    as_constants: bool,
) -> Any:
    device = get_device(backend)
    with OwnFramesHidden():
        try:
            call = _Call(callee, positional, named, kinds)
            program = trace_kernel(f"call_{call.name}", device.target, (64, 1, 1), call.fill)
        except TraceError as error:
            if error.location and error.location.file.startswith(__file__.removesuffix("calls.py")):
                error.location = _users_line()
            raise
    if program.required_attributes:
        raise BadArgument(
            f"{call.name}() reads the attribute {program.required_attributes[0]!r}, which only a "
            "mesh has: give s.attribute(...) a default"
        )
    if program.computed:
        raise BadArgument(f"{call.name}() reads a kernel, so it needs a bake or a preview")
    if not call.kinds:
        return None
    arguments = call.arguments
    results = loops.watch_loops(device, lambda: _results(device, program, arguments))

    def item(number: int) -> Any:
        kind, column = call.kinds[number], results[f"item{number}"]
        plain = as_plain(
            kind, column.reshape(arguments.shape + column.shape[1:]), is_single=not arguments.shape
        )
        return _as_constant(kind, plain) if as_constants and not arguments.shape else plain

    return _rebuilt(call.form, item)


def _users_line() -> Location | None:
    frame: Any = sys._getframe()
    while frame and is_ours(frame):
        frame = frame.f_back
    return frame and Location(frame.f_code.co_filename, frame.f_lineno)


def _as_constant(kind: Any, plain: Any) -> Any:
    if not (members := kind._members()):
        return kind(plain)
    items = [plain[name] for name in plain] if isinstance(plain, Mapping) else plain
    return kind._assemble(list(map(_as_constant, members, items)))


class _Call:
    def __init__(
        self,
        callee: Any,
        positional: Sequence[Any],
        named: Mapping[str, Any],
        kinds: Mapping[str, Any],
    ) -> None:
        if not callable(callee):
            raise TypeMismatch(f"evaluate_shader() takes a function first, not {describe(callee)}")
        self._callee, self.arguments = callee, Arguments()
        self.name = str(getattr(callee, "name", None) or getattr(callee, "__name__", "function"))
        self.kinds: list[Any] = []  # of the values that it gives
        self.form: Any = None  # its result, with the place in `kinds` for each of those
        if isinstance(callee, Function):
            slots, given = callee.signature.slots, callee.signature.bind(positional, named)
            names = [slot.name for slot in slots]
            kinds = {slot.name: slot.annotation for slot in slots}
            if isinstance(callee, Material):
                kinds[names[0]] = Surface
            positional = [g for s, g in zip(slots, given, strict=True) if not s.by_name_only]
            named = {s.name: g for s, g in zip(slots, given, strict=True) if s.by_name_only}
        else:
            names = _positional_names(callee, len(positional))
        self._changed: list[Any] = []
        pairs = zip(names, positional, strict=False)
        self._positional = [self._add(name, kinds.get(name, ABSENT), x) for name, x in pairs]
        self._named = {n: self._add(n, kinds.get(n, ABSENT), x) for n, x in named.items()}

    def _add(self, name: str, annotation: Any, thing: Any) -> Maker:
        is_hint = not isinstance(self._callee, Function) and is_concrete(annotation)
        if is_hint and isinstance(thing, tuple | list):  # as a scale, which may be for each axis
            annotation = ABSENT
        if annotation is Surface:
            return add_surface(self.arguments, name, thing)
        if typing.get_origin(annotation) is not InOut:
            return self.arguments.add(name, annotation, thing)
        initial = self.arguments.add(name, annotation.__args__[0], thing)

        def variable() -> Any:
            body: Any = ACTIVE.get()
            self._changed.append(declare(body, name, lift(initial(), name)))
            return body.read(self._changed[-1])

        return variable

    def fill(self, body: Body) -> None:
        positional = [make() for make in self._positional]
        result = self._callee(*positional, **{name: make() for name, make in self._named.items()})
        if self._changed:
            own = () if result is None else result if isinstance(result, tuple) else (result,)
            every = (*own, *map(body.read, self._changed))
            result = every if len(every) > 1 else every[0]
        values: list[Value] = []
        self.form = None if result is None else self._gathered(result, values)
        self.kinds = [type(value) for value in values]
        if values:
            element, output = results_type(tuple(self.kinds)), typing.cast(Any, Output)
            bind(_RESULTS, output[element])[thread_index()] = element(*values)

    def _gathered(self, result: Any, values: list[Value]) -> Any:
        if isinstance(result, tuple | list):
            return tuple(self._gathered(item, values) for item in result)
        if isinstance(result, dict):
            return {key: self._gathered(item, values) for key, item in result.items()}
        if not isinstance(result, Value) and python_number(result) is None:
            raise TypeMismatch(
                f"{self.name}() gives {describe(result)}, which is no shader value: "
                "evaluate a lambda that reads one of its outputs"
            )
        values.append(lift(result, "the result"))
        return len(values) - 1


def _positional_names(callee: Any, count: int) -> list[str]:
    try:
        parameters = list(inspect.signature(callee).parameters.values())
    except (TypeError, ValueError):
        parameters = []
    names = [each.name for each in parameters if each.kind <= each.POSITIONAL_OR_KEYWORD]
    return names + [f"argument {number + 1}" for number in range(len(names), count)]


def _rebuilt(form: Any, item: Callable[[int], Any]) -> Any:
    if isinstance(form, dict):
        return {key: _rebuilt(each, item) for key, each in form.items()}
    return tuple(_rebuilt(each, item) for each in form) if isinstance(form, tuple) else item(form)


def _results(device: Device, program: Program, arguments: Arguments) -> NDArray[Any]:
    given = arguments.uniforms | {presence_parameter(name): False for name in program.attributes}
    values = {each.name: given[each.name] for each in program.parameters if each.name in given}
    bindings = {binding.name: binding for binding in program.bindings if binding.data is None}
    layout = bindings.pop(_RESULTS).layout
    varying = bindings.pop(VARYING, None)
    at_once = max(_WORDS_AT_ONCE // max(layout.words, varying.layout.words if varying else 1), 1)
    resources = {ATTRIBUTE_VALUES: np.zeros((1, 4)), **arguments.resources}
    results = np.empty(arguments.count, host_dtype(layout))
    with ExitStack() as stack:
        shared = {}
        for name, binding in bindings.items():
            if name not in resources:
                raise BadArgument(f"the shader reads {name!r}, which only a bake can give it")
            data = convert(name, binding.layout, resources[name], binding.dimensions)
            array = device.upload(binding.layout, data, binding.dimensions)
            shared[name] = stack.enter_context(closing(array))
        for first in range(0, len(results), at_once):
            some = results[first : first + at_once]
            with ExitStack() as own:
                arrays = {_RESULTS: own.enter_context(closing(device.array(layout, len(some))))}
                if varying:
                    points = device.upload(varying.layout, arguments.points(first, len(some)))
                    arrays[VARYING] = own.enter_context(closing(points))
                loops.dispatch(device, program, len(some), values, shared | arrays)
                device.wait()
                some[:] = arrays[_RESULTS].read()
    return results
