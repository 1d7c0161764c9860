"""Images. They are filtered by code in the shader, so every backend gives the same numbers."""

from __future__ import annotations

from typing import Any, TypeVar

from ..calls.functions import function
from ..calls.intrinsics import all, floor, max, min, mix, select
from ..calls.shader import Shader
from ..errors import TypeMismatch
from ..tracer.body import Body, active
from .basic_types import Float, Int, IVec2, Vec2, Vec4
from .buffers import Resource
from .value import coerce

T = TypeVar("T")

FILTERS = ("nearest", "linear", "cubic")
WRAPS = ("repeat", "clamp", "mirror", "clip")


class Image(Resource[T]):
    """A grid of Vec4, or of what `Image[...]` names. Row 0 is at the bottom, as in Blender.

    `image[x, y]` reads a texel: the nearest one, if that is outside.
    """

    _dimensions = 2
    _default_element = Vec4

    @property
    def size(self) -> IVec2:
        """Width and height."""
        return coerce(self._size, IVec2, "size")

    @property
    def width(self) -> Int:
        """The number of texels in a row."""
        return Int(self.size.x)

    @property
    def height(self) -> Int:
        """The number of rows."""
        return Int(self.size.y)

    def __getitem__(self, texel: Any) -> Any:
        def load(body: Body, at: Any) -> None:
            inside = body.settle(max(min(at, self.size - 1), 0), "texel")
            body.leave(self._load(body, inside.y * self.width + inside.x))

        return self._call("at", [coerce(texel, IVec2, "a texel")], load, pure=not self._writable)

    def __setitem__(self, texel: Any, thing: Any) -> None:
        def store(body: Body, at: Any, value: Any) -> None:
            inside = all((at >= 0) & (at < self.size))
            self._store_if(body, inside, at.y * self.width + at.x, value)

        self._call("set", [coerce(texel, IVec2, "a texel"), self._checked(thing)], store)

    def sample(
        self, uv: Any, filter: str = "linear", wrap: str = "repeat", decode: Any = None
    ) -> Any:
        """The image at `uv`, which runs from 0 to 1 across it.

        `filter` is nearest, linear or cubic (a B-spline). `wrap` is repeat, clamp, mirror, or clip,
        for which all outside is zero. `decode`, a function, is applied to each texel first.
        """
        for name, choice, choices in (("filter", filter, FILTERS), ("wrap", wrap, WRAPS)):
            if choice not in choices:
                raise TypeMismatch(f"{name} must be one of {', '.join(choices)}, not {choice!r}")
        if getattr(self._kind, "_storage", "") != "f32" and filter != "nearest":
            raise TypeMismatch(f"an image of {self._layout.name} can only be sampled as nearest")
        if follower := active().follower:
            uv = follower.image_place(coerce(uv, Vec2, "uv"), wrap)
        return self._filtered(uv, filter, wrap, decode)

    def _filtered(self, uv: Any, filter: str, wrap: str, decode: Any) -> Any:
        return sample(self, uv, filter, wrap, decode)


class OutputImage(Image[T]):
    """A kernel's result, stored to as `image[x, y] = value`. It starts as zeros, or as given."""

    _writable = True


@function
def wrapped_texel(sh: Shader, image: Image[Any], at: IVec2, wrap: str, decode: Any) -> Any:
    size = image.size
    if wrap == "repeat":
        at = at % size
    elif wrap == "mirror":
        sh.folded = at % (2 * size)
        at = min(sh.folded, 2 * size - 1 - sh.folded)
    texel = decode(image[at]) if decode else image[at]
    return select(all((at >= 0) & (at < size)), texel, texel._zero()) if wrap == "clip" else texel


def _spline_weights(t: Float) -> list[Any]:
    s = 1 - t
    return [s**3 / 6, (t * t * (3 * t - 6) + 4) / 6, (s * s * (3 * s - 6) + 4) / 6, t**3 / 6]


@function
def sample(sh: Shader, image: Image[Any], uv: Vec2, filter: str, wrap: str, decode: Any) -> Any:
    sh.position = uv * Vec2(image.size) - (0 if filter == "nearest" else 0.5)
    sh.corner = IVec2(floor(sh.position))

    def texel(dx: int, dy: int) -> Any:
        return wrapped_texel(image, sh.corner + (dx, dy) if dx or dy else sh.corner, wrap, decode)  # noqa: RUF005

    if filter == "nearest":
        return texel(0, 0)
    sh.t = sh.position - floor(sh.position)
    if filter == "linear":
        below, above = (mix(texel(0, dy), texel(1, dy), sh.t.x) for dy in (0, 1))
        return mix(below, above, sh.t.y)
    across, up = _spline_weights(sh.t.x), _spline_weights(sh.t.y)
    return sum(
        sum(texel(dx, dy) * across[dx + 1] for dx in range(-1, 3)) * up[dy + 1]
        for dy in range(-1, 3)
    )
