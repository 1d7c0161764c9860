"""OSL as a language of engines: a material is a function, which another's shader calls."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..tracer.definitions import Argument
from ..types.basic_types import IVec2, Vec4
from ..types.numeric import Numeric
from ..types.value import Value
from .base import Target
from .forms import call
from .osl import OSL
from .raster import RasterTarget

_IMAGE_SIZE = """\
IVec2 {name}(string file) {
    int size[2] = {1, 1};
    gettextureinfo(file, "resolution", size);
    return IVec2(size[0], size[1]);
}"""
_LOOK_UP = """\
Vec4 {name}(string file, vector uv, vector along_x, vector along_y, string wrap, string filter) {
    float alpha = 1;
    color found = texture(
        file, uv.x, uv.y, along_x.x, along_x.y, along_y.x, along_y.y,
        "wrap", wrap, "interp", filter, "fill", 1.0, "alpha", alpha);
    return Vec4(found[0], found[1], found[2], alpha);
}"""
_TEXEL = """\
Vec4 {name}(string file, IVec2 at) {{
    IVec2 size = {size}(file);
    vector uv = vector((at.x + 0.5) / size.x, (at.y + 0.5) / size.y, 0);
    return {look_up}(file, uv, vector(0), vector(0), "clamp", "closest");
}}"""
_WRAPS = {"repeat": "periodic", "clamp": "clamp", "mirror": "mirror"}


class LiveOSL(RasterTarget, OSL):
    """It needs `as_arguments`, since OSL has no global variables. A sampler is a file's name."""

    operations = {**OSL.operations, "dx": call("Dx"), "dy": call("Dy")}  # noqa: RUF012
    top_row_first = True
    substitute, swizzle = OSL.substitute, Target.swizzle  # type: ignore[assignment]

    def numeric_type(self, kind: type[Numeric]) -> str:
        """Another material's file, in the same shader, may declare the same structs."""
        name = super().numeric_type(kind)
        while self.vector_structs:
            guard = f"SHADELOOM_{name.upper()}"
            self.prelude(f"#ifndef {guard}\n#define {guard}\n{self.vector_structs.pop()}\n#endif")
        return name

    def function_header(
        self,
        name: str,
        parameters: Sequence[Argument],
        result: type[Value] | None,
        needs: list[str],
    ) -> str:
        opened = OSL.function_header(self, name, parameters, result, []).removesuffix(") {")
        more = ", ".join(map(self.supply.declaration_of, needs))
        return f"{opened}{', ' * bool(parameters and needs)}{more}) {{"

    def stage_header(self, stage: str, ports: Sequence[Any]) -> tuple[str, list[str]]:
        raise self.unsupported(f"a {stage} stage")

    def matrix_type(self, size: int) -> str:
        return "matrix"

    def matrix_row(self, matrix: str, index: int) -> str:
        return f"{self.type_name(Vec4)}({', '.join(f'{matrix}[{index}][{k}]' for k in range(4))})"

    def matrix_of(self, rows: Sequence[str]) -> str:
        raise self.unsupported("a matrix as a result")

    def sampler_variables(self, name: str) -> list[tuple[str, str]]:
        return [(name, "string")]

    def _declared(self, wish: str, text: str) -> str:
        self.type_name(Vec4), self.type_name(IVec2)
        return self.helper(wish, text)

    def image_size(self, sampler: Sequence[str]) -> str:
        return f"{self._declared('image_size', _IMAGE_SIZE)}({sampler[0]})"

    def texel(self, sampler: Sequence[str], at: str) -> str:
        size, look_up = (
            self._declared("image_size", _IMAGE_SIZE),
            self._declared("texture", _LOOK_UP),
        )
        text = _TEXEL.format(name="{name}", size=size, look_up=look_up)
        return f"{self._declared('texel', text)}({sampler[0]}, {at})"

    def filtered(self, sampler: Sequence[str], uv: str, along_x: str, along_y: str) -> str:
        own = self.sampler_of(sampler)
        how = f'"{_WRAPS[own.wrap]}", "{own.filter.replace("nearest", "closest")}"'
        look_up = self._declared("texture", _LOOK_UP)
        return f"{look_up}({sampler[0]}, {uv}, {along_x}, {along_y}, {how})"
