"""What textures share: points of one to four dimensions, the grid of cells, and lazy outputs."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Generic, TypeVar, get_args

from ..calls.intrinsics import floor, max, select
from ..calls.shader import Shader, var
from ..errors import TypeMismatch
from ..tiling import fitting
from ..tiling.lattices import Repeat
from ..tracer.body import active
from ..types.basic_types import Float
from ..types.conversion import lift
from ..types.numeric import Numeric, Vector, numeric_type
from ..types.value import Value, coerce, describe

T = TypeVar("T")

NEWEST_BLENDER = (5, 2)


def parts(value: Any) -> list[Any]:
    """The components of a vector, or a scalar alone."""
    return list(value) if isinstance(value, Vector) else [value]


def joined(items: Sequence[Any], storage: str = "f32") -> Any:
    """The reverse of `parts`."""
    return numeric_type(storage, len(items))(*items)


def converted(value: Any, storage: str) -> Any:
    """As many components, in another storage."""
    return numeric_type(storage, value._size)(value)


def inner(a: Any, b: Any) -> Any:
    """A dot product that takes scalars too."""
    return sum(parts(a * b))


def as_point(thing: Any, texture: str, sizes: Sequence[int] = (1, 2, 3, 4)) -> Any:
    """A texture's coordinates, whose type gives the number of dimensions."""
    value = Float(thing) if isinstance(thing, int) else lift(thing, f"the point of {texture}()")
    kinds = [numeric_type("f32", size) for size in sizes]
    if not isinstance(value, Numeric) or value._storage != "f32" or value._size not in sizes:
        wanted = " or ".join(kind.__name__ for kind in kinds)
        raise TypeMismatch(f"the point of {texture}() must be {wanted}, not {describe(value)}")
    return kinds[sizes.index(value._size)](value)


def as_floats(texture: str, **things: Any) -> list[Any]:
    """Each argument as a Float, or an error that names it."""
    return [coerce(thing, Float, f"{name} of {texture}()") for name, thing in things.items()]


def check_choice(texture: str, name: str, choice: object, options: Any) -> None:
    """Refuse a mode that `options`, a `Literal` type or a collection of names, does not list."""
    names = get_args(options) or tuple(options)
    if not isinstance(choice, str) or choice not in names:
        listed = ", ".join(map(repr, names))
        raise TypeMismatch(f"{name} of {texture}() must be one of {listed}, not {describe(choice)}")


def known(value: Value) -> Any:
    """The number, if it is known while tracing, and else None."""
    return value._literal


def per_axis(thing: Any, point: Any, role: str) -> Any:
    """One Float, or one for each of the point's axes."""
    single = Float._coerce(thing)
    return coerce(thing, type(point), role) if single is None else single


def in_cells(texture: str, p: Any, scale: Any, period: Any) -> tuple[Any, Any]:
    """The scaled point, and a tile's size in cells along each axis, or None."""
    point = as_point(p, texture)
    scale = per_axis(scale, point, f"scale of {texture}()")
    if period is not None:
        period = abs(type(point)(per_axis(period, point, f"period of {texture}()")) * scale)
    return point * scale, period


def fitted(period: Any) -> tuple[Any, Any]:
    """The whole number of cells nearest to a period, and the stretch that makes them fill it."""
    cells = select(period > 0, max(floor(period + 0.5), 1), 0)
    return cells, select(period > 0, cells / period, 1)


def wrapped(cell: Any, cells: Any) -> Any:
    """A cell's number within its tile. An axis of 0 cells does not repeat."""
    if cells is None:
        return cell
    if isinstance(cells, Repeat):
        return fitting.wrap(cell, cells)
    # Floats divide much faster than integers, and the half keeps rounding away from the floor.
    return cell - converted(cells * floor((converted(cell, "f32") + 0.5) / cells), "i32")


def counting(sh: Shader, name: str, first: Any, last: Any) -> Iterator[Any]:
    """Opens a loop that runs at least once, and yields its index, which is `sh.<name>`.

    The test comes last, since a software driver goes through all of a round that it has left.
    """
    setattr(sh, name, var(first))
    with sh.while_(lambda: True):
        yield getattr(sh, name)
        setattr(sh, name, getattr(sh, name) + 1)
        with sh.if_(getattr(sh, name) > last):
            sh.break_()


def neighbours(sh: Shader, size: int, reach: int, *, unroll: bool = True) -> Iterator[Any]:
    """Opens loops over the cells around the origin, and yields their offsets, x fastest.

    Unrolling x lets a row share work, and spends few of a software driver's 65,535 iterations.
    """

    def walk(outer: tuple[Any, ...]) -> Iterator[Any]:
        if len(outer) == size:
            yield joined(outer, "i32")
        elif unroll and len(outer) == size - 1:
            for x in range(-reach, reach + 1):
                yield from walk((x, *outer))
        else:
            for index in counting(sh, "xyzw"[size - 1 - len(outer)], -reach, reach):
                yield from walk((index, *outer))

    return walk(())


class Lazy(Generic[T]):
    """An output that is traced when first read, and again only if that block has closed."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute = compute
        self._key = f"_{compute.__name__}"
        self.__doc__ = compute.__doc__

    def __get__(self, owner: Any, kind: type | None = None) -> T:
        if owner is None:
            return self  # type: ignore[return-value]
        value = vars(owner).get(self._key)
        if value is None or not _is_usable(value):
            value = vars(owner)[self._key] = self._compute(owner)
        result: T = value
        return result


def _is_usable(value: Value) -> bool:
    return known(value) is not None or (value._scope.open and value._scope.body is active())
