"""Images and buffers of a live shader, as the engine's samplers."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ..calls.functions import function
from ..calls.intrinsics import all, clamp, length, max, select
from ..calls.shader import Shader
from ..derivatives.functions import ddx, ddy
from ..errors import TypeMismatch
from ..fields.field import Field
from ..targets.forms import ATOM
from ..tracer.body import active
from ..tracer.following import opaque
from ..types import packing
from ..types.arrays import Array, constant
from ..types.basic_types import Int, IVec2, Vec2, Vec4
from ..types.buffers import Buffer, split_annotation
from ..types.images import Image, sample
from ..types.value import coerce
from .fields import FieldOnSurface
from .interface import Sampler

if TYPE_CHECKING:
    from .supply import Supply

_TABLE_WIDTH = 1024


class Images:
    """The samplers of one trace."""

    def __init__(self, supply: Supply) -> None:
        self.supply = supply
        self.samplers: list[Sampler] = []
        self.has_pixels = True  # False in a vertex stage, where there is no mipmap to choose

    def resource(self, name: str, annotation: Any, value: Any) -> Any:
        target = self.supply.target
        origin, element = split_annotation(annotation)
        element = element or origin._default_element
        kind, layout = packing.element_of(element)
        is_floats = getattr(kind, "_storage", "") == "f32"
        if origin is Image and is_floats:
            return SampledImage(self, name, element, value)
        if origin is Field:
            return FieldOnSurface(self.supply.mesh, name, element)
        if origin is not Buffer:
            raise target.unsupported(f"{name}, as {origin.__name__}[{layout.name}]: bake this")
        if value is None:
            raise TypeMismatch(f"{name} is a buffer, whose numbers must be known: give it a value")
        items = value.tolist() if hasattr(value, "tolist") else value
        rows = [coerce(item, kind, f"an element of {name}") for item in items]
        if self.supply.options.inline_tables or not is_floats:
            return InlineTable(name, element, rows)
        return SampledTable(self, name, element, rows)


def _sampler_state(filter: str, wrap: str) -> tuple[str, str]:
    """The nearest that an engine has. The shader itself does the rest of cubic and of clip."""
    return "nearest" if filter == "nearest" else "linear", wrap.replace("clip", "clamp")


def _narrowed(kind: Any, texel: Any) -> Any:
    return kind(getattr(texel, "xyzw"[: kind._size]) if kind._size < 4 else texel)


class SampledImage(Image[Any]):
    """It has a sampler for each way in which it is filtered."""

    def __init__(
        self, images: Images, name: str, element: Any, pixels: Any, is_table: bool = False
    ) -> None:
        self._kind, self._layout = packing.element_of(element)
        self._name, self._element, self._images = name, element, images
        self._blank = Sampler("", (), name, self._layout, "nearest", "clamp", is_table, pixels)
        self._samplers: dict[tuple[str, str], Sampler] = {}

    def _sampler(self, *state: str) -> list[str]:
        """The variables of the one with that filter and wrap, or else of any."""
        filter, wrap = state or next(iter(self._samplers), ("nearest", "clamp"))
        if (filter, wrap) not in self._samplers:
            target = self._images.supply.target
            variables = tuple(target.sampler_variables(target.uniform_name(self._name)))
            made = replace(self._blank, name=variables[0][0], variables=variables)
            self._samplers[filter, wrap] = replace(made, filter=filter, wrap=wrap)
            self._images.samplers.append(self._samplers[filter, wrap])
        sampler = self._samplers[filter, wrap]
        active().needs.add(sampler.name)
        return [name for name, _ in sampler.variables]

    @property
    def size(self) -> IVec2:
        text = self._images.supply.target.image_size(self._sampler())
        return active().temporary(IVec2, text, "size")

    def __getitem__(self, texel: Any) -> Any:
        return fetch(self, coerce(texel, IVec2, "a texel"))

    def _filtered(self, uv: Any, filter: str, wrap: str, decode: Any) -> Any:
        self._sampler(*_sampler_state(filter, wrap))
        if not self._images.has_pixels:
            return sample(self, uv, filter, wrap, decode)
        uv = active().settle(coerce(uv, Vec2, "uv"), "uv")
        return look_up(self, uv, ddx(uv), ddy(uv), filter, wrap, decode)

    def _by_hardware(self, filter: str, wrap: str, *places: Any) -> Any:
        target, body = self._images.supply.target, active()
        uv, along_x, along_y = places
        if target.top_row_first:
            uv, along_x, along_y = Vec2(uv.x, 1 - uv.y), along_x * (1, -1), along_y * (1, -1)
        texts = (body.use(each)[0] for each in (uv, along_x, along_y))
        texel = body.temporary(
            Vec4, target.filtered(self._sampler(*_sampler_state(filter, wrap)), *texts), "texel"
        )
        return _narrowed(self._kind, texel)


@function
def fetch(sh: Shader, image: Image[Any], at: IVec2) -> Any:
    assert isinstance(image, SampledImage)
    body, target = active(), image._images.supply.target
    sh.last = image.size - 1
    sh.inside = clamp(at, 0, sh.last)
    place = IVec2(sh.inside.x, sh.last.y - sh.inside.y) if target.top_row_first else sh.inside
    text = target.texel(image._sampler(), body.use(place)[0])
    return _narrowed(image._kind, body.value(Vec4, (text, ATOM)))


@function
def look_up(
    sh: Shader,
    image: Image[Any],
    uv: Vec2,
    along_x: Vec2,
    along_y: Vec2,
    filter: str,
    wrap: str,
    decode: Any,
) -> Any:
    """From afar the engine filters. From close by, its 256 levels between texels would terrace a
    bump, and it has no cubic filter, so the texels are blended as in a bake.

    The gradients come from the arithmetic, and so hold in a branch and across a jump of `uv`.
    """
    assert isinstance(image, SampledImage)
    sh.size = Vec2(image.size)
    with sh.if_(max(length(along_x * sh.size), length(along_y * sh.size)) <= 1):
        sh.return_(sample(image, uv, filter, wrap, decode))
    sh.far = opaque(lambda at: image._by_hardware(filter, wrap, at, along_x, along_y), uv)
    found = decode(sh.far) if decode else sh.far
    return select(all((uv >= 0) & (uv < 1)), found, found._zero()) if wrap == "clip" else found


class InlineTable(Buffer[Any]):
    """A buffer whose numbers are in the source."""

    def __init__(self, name: str, element: Any, rows: list[Any]) -> None:
        self._kind, self._layout = packing.element_of(element)
        self._name, self._element, self._size = name, element, Int(len(rows))
        self._rows = rows or [self._kind._zero()]
        self._table: Any = None

    def __getitem__(self, index: Any) -> Any:
        index = clamp(self._index(index), 0, len(self._rows) - 1)
        return self._row(index) if index._literal is None else self._rows[index._literal]

    def _row(self, index: Any) -> Any:
        if self._table is None:
            self._table = constant(Array(self._rows), self._name)
        return self._table[index]


class SampledTable(InlineTable):
    """A buffer of Floats in the rows of a texture, which drivers take far better than an array."""

    def __init__(self, images: Images, name: str, element: Any, rows: list[Any]) -> None:
        super().__init__(name, element, rows)
        numbers = [row.plain() if row._size > 1 else (row.plain(),) for row in self._rows]
        texels = [(*each, 0.0, 0.0, 0.0)[:4] for each in numbers]
        width = min(len(texels), _TABLE_WIDTH)
        texels += texels[-1:] * (-len(texels) % width)
        pixels = [texels[first : first + width] for first in range(0, len(texels), width)]
        self._table = SampledImage(images, name, Vec4, pixels, is_table=True)

    def _row(self, index: Any) -> Any:
        index = active().settle(index, "row")
        return _narrowed(self._kind, self._table[index % _TABLE_WIDTH, index // _TABLE_WIDTH])
