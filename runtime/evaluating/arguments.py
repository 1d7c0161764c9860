"""A call's plain arguments as a program's inputs, broadcast against each other."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ...edsl.calls.threads import thread_index
from ...edsl.errors import TypeMismatch
from ...edsl.tracer.inputs import bind, uniform
from ...edsl.types.basic_types import Triple, Vec3
from ...edsl.types.buffers import Buffer, is_resource_annotation, split_annotation
from ...edsl.types.conversion import lift, relabel
from ...edsl.types.generics import alternatives
from ...edsl.types.numeric import Numeric, numeric_type
from ...edsl.types.structs import results_type
from ...edsl.types.value import Value, coerce, describe, is_concrete
from ..convert import convert
from ..errors import BadArgument
from .records import Record, is_record

VARYING = "call:points"
_STORAGE = {"f": "f32", "i": "i32", "u": "u32", "b": "bool"}  # by numpy's kind

Maker = Callable[[], Any]  # gives an argument, while tracing


class Arguments:
    """Numbers are inputs and not literals, so that the next call finds its pipeline compiled."""

    def __init__(self) -> None:
        self.shape: tuple[int, ...] = ()  # of the points, without the axes of their types
        self.uniforms: dict[str, Any] = {}
        self.resources: dict[str, Any] = {}
        self._varying: list[tuple[Any, NDArray[Any]]] = []
        self._shapes: dict[str, tuple[int, ...]] = {}

    @property
    def count(self) -> int:
        return math.prod(self.shape)

    def add(self, name: str, annotation: Any, thing: Any) -> Maker:
        """What has no shader type and is no array stays Python's, as it does in a shader."""
        if isinstance(thing, Value) and thing._literal is None:
            raise TypeMismatch(f"{name} is {describe(thing)}, and its shader is not being traced")
        if is_resource_annotation(annotation):
            return self._resource(name, annotation, thing)
        kind = annotation if is_concrete(annotation) else _kind_for(name, annotation, thing)
        return self._typed(name, kind, thing) if kind else lambda: thing

    def points(self, first: int, count: int) -> dict[str, NDArray[Any]]:
        """Some of the elements of the buffer VARYING."""
        where = np.unravel_index(np.arange(first, first + count), self.shape)
        return {
            f"item{number}": np.broadcast_to(array, self.shape + kind._layout.shape)[where]
            for number, (kind, array) in enumerate(self._varying)
        }

    def _resource(self, name: str, annotation: Any, thing: Any) -> Maker:
        origin, element = split_annotation(annotation)
        if origin._writable:
            raise BadArgument(f"{name} is an {origin.__name__}, which only a kernel can give")
        if element is Any or isinstance(element, TypeVar):
            array = np.asarray(thing)
            size = array.shape[-1] if array.ndim > origin._dimensions else 1
            if not 1 <= size <= 4:
                raise BadArgument(f"{name} must hold numbers or vectors, not {size} numbers each")
            annotation = origin[numeric_type(_storage_of(name, array), size)]  # type: ignore[index]
        self.resources[name] = thing
        return lambda: bind(name, annotation)

    def _typed(self, name: str, kind: Any, thing: Any) -> Maker:
        if is_record(kind):
            return self._struct(name, kind, thing)
        if kind is Triple:
            vector = self._typed(name, Vec3, thing)
            return lambda: relabel(Triple, vector())
        array, own = _as_array(name, kind, thing), kind._layout.shape
        points = array.shape[: max(array.ndim - len(own), 0)]
        if not _ends_with(array.shape, own):
            wanted = ", ".join(["...", *map(str, own)])
            raise BadArgument(
                f"{name} is a {kind.__name__}, so its shape must be ({wanted}), not {array.shape}"
            )
        flat = convert(name, kind._layout, array.reshape(math.prod(points), *own), 1)
        if not points:
            self.uniforms[f"call:{name}"] = flat[0]
            return lambda: uniform(f"call:{name}", kind)
        self._broadcast(name, points)
        number = len(self._varying)
        self._varying.append((kind, flat.reshape(array.shape)))
        return lambda: self._point()._member(number)

    def _point(self) -> Any:
        buffer: Any = Buffer
        element = results_type(tuple(kind for kind, _ in self._varying))
        return bind(VARYING, buffer[element])[thread_index()]

    def _broadcast(self, name: str, points: tuple[int, ...]) -> None:
        self._shapes[name] = points
        try:
            self.shape = np.broadcast_shapes(self.shape, points)
        except ValueError:
            listed = ", ".join(f"{shape} for {each}" for each, shape in self._shapes.items())
            raise BadArgument(f"the points do not broadcast together: {listed}") from None

    def _struct(self, name: str, kind: Any, thing: Any) -> Maker:
        if type(thing) is kind:
            thing = {field: thing._member(index) for index, field in enumerate(kind._fields)}
        elif names := getattr(getattr(thing, "dtype", None), "names", None):
            thing = {field: thing[field] for field in names}
        if not isinstance(thing, Mapping):
            wanted = f"a {kind.__name__} or a dict of its fields"
            raise BadArgument(f"{name} must be {wanted}, not {describe(thing)}")
        if unknown := [field for field in thing if field not in kind._fields]:
            raise BadArgument(f"{name} has no field {unknown[0]}; it has {', '.join(kind._fields)}")
        makers = {f: self.add(f"{name}.{f}", kind._fields[f], thing[f]) for f in thing}
        return lambda: kind(**{field: make() for field, make in makers.items()})


def _as_array(name: str, kind: Any, thing: Any) -> NDArray[Any]:
    """One value converts as it does in a shader, where 0.5 may stand for a grey."""
    if isinstance(thing, Value) or np.isscalar(thing) or thing is None:
        thing = coerce(thing, kind, name)
    elif not hasattr(thing, "__array__") and (single := kind._coerce(thing)) is not None:
        thing = single
    if kind._layout.fields and isinstance(thing, Value):
        return convert(name, kind._layout, thing, 0)
    try:
        return np.asarray(thing.plain() if isinstance(thing, Value) else thing)
    except (ValueError, TypeError):
        raise BadArgument(f"{name} must be a {kind.__name__} or an array of them") from None


def _storage_of(name: str, array: NDArray[Any]) -> str:
    if array.dtype.kind not in _STORAGE:
        raise BadArgument(f"{name} must hold numbers, not {array.dtype}")
    return _STORAGE[array.dtype.kind]


def _kind_for(name: str, annotation: Any, thing: Any) -> Any:
    """The type of an argument whose annotation leaves a choice. None passes it on as it is."""
    if isinstance(thing, Record):
        return thing._kind
    if annotation in (int, float, bool, str):
        if isinstance(thing, np.ndarray):
            raise BadArgument(f"{name} is a Python {annotation.__name__}, and cannot be an array")
        return None
    options = getattr(annotation, "__constraints__", ()) or alternatives(annotation)
    options = [each for each in options if is_concrete(each)]
    is_list = isinstance(thing, list) and bool(options or annotation is Numeric)
    if not isinstance(thing, np.ndarray) and not is_list:
        if thing is None or isinstance(annotation, TypeVar) or isinstance(thing, Value):
            return None
        fitting = (each for each in options if each._coerce(thing) is not None)
        return type(lift(thing, name)) if annotation is Numeric else next(fitting, None)
    array = _listed(name, thing)
    storage = _storage_of(name, array)
    if shaped := [each for each in options if _ends_with(array.shape, each._layout.shape)]:
        return max(shaped, key=lambda e: (len(e._layout.shape), e._layout.scalar == storage))
    size = array.shape[-1] if array.ndim and 2 <= array.shape[-1] <= 4 else 1
    kind = numeric_type(storage, size)
    return Triple if kind is Vec3 else kind


def _ends_with(shape: tuple[int, ...], end: tuple[int, ...]) -> bool:
    return shape[max(len(shape) - len(end), 0) :] == end


def _listed(name: str, thing: Any) -> NDArray[Any]:
    try:
        return np.asarray(thing)
    except ValueError:
        raise BadArgument(f"{name} must be an array, not a ragged list") from None
