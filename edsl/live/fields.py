"""A field in a live shader. Its value on the surface is an input, as a mask's is."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NoReturn

from ..fields.field import Field
from ..program import Given
from ..tracer import origins
from ..tracer.body import active
from ..types import packing
from ..types.numeric import numeric_type
from .interface import FieldSample

if TYPE_CHECKING:
    from .mesh import MeshInputs

SHADED = "surface:shaded"  # the origin of the pixel's own Surface
_PLACES = ("position", "world_position")


class FieldOnSurface(Field[Any]):
    """It has no cells."""

    def __init__(self, mesh: MeshInputs, name: str, element: Any) -> None:
        self._kind, self._layout = packing.element_of(element)
        self._name = self._label = name
        self._element, self._mesh = element, mesh

    def _sampled(self, position: Any, filter: str, wrap: str) -> Any:
        body, read, kind = active(), origins.reading_of(position), self._element.kind
        if read is None or read.field not in _PLACES:
            self._refuse()
        origin = origins.origin_of(read.surface, body)
        if not isinstance(origin, Given) or origin.name != SHADED:
            self._refuse()
        if kind._storage != "f32" and filter == "nearest":
            raise body.target.unsupported("a field's whole numbers: filter them, or bake this")
        kind = kind if kind._storage == "f32" else numeric_type("f32", kind._size)
        sample = FieldSample(self._name, self._element, read.field, filter, wrap, kind._size)
        return self._mesh.field(sample, kind, read.surface)

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise active().target.unsupported(
            "this use of a field: write sample(s.position) or sample(s.world_position) "
            "with the material's own s, or bake this"
        )

    _call = __getitem__ = is_active = _refuse
