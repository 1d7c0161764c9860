"""OSL as a language of engines: a material is a function, which another's shader calls."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..tracer.body import active
from ..types.basic_types import IVec2, Vec4
from ..types.numeric import Numeric
from .forms import call
from .osl import OSL
from .raster import RasterTarget

_LOOK_UP = """\
Vec4 {name}(string file, vector uv, vector along_x, vector along_y, string wrap, string filter) {
    float alpha = 1;
    color found = texture(
        file, uv.x, uv.y, along_x.x, along_x.y, along_y.x, along_y.y,
        "wrap", wrap, "interp", filter, "fill", 1.0, "alpha", alpha);
    found /= alpha > 0 ? alpha : 1; // OSL's images come multiplied by it
    return Vec4(found[0], found[1], found[2], alpha);
}"""
_WRAPS = {"repeat": "periodic", "clamp": "clamp", "mirror": "mirror"}


def _guarded(struct: str) -> str:
    """Another material's file, in the same shader, may declare the same one."""
    guard = f"SHADELOOM_{struct.split()[1].upper()}"
    return f"#ifndef {guard}\n#define {guard}\n{struct}\n#endif"


class LiveOSL(RasterTarget, OSL):
    """It needs `as_arguments`, since OSL has no global variables. A sampler is a file's name."""

    operations = {**OSL.operations, "dx": call("Dx"), "dy": call("Dy")}  # noqa: RUF012
    top_row_first = True
    in_out_type = OSL.in_out_type
    substitute = OSL.substitute

    def struct(self, name: str, fields: Sequence[tuple[str, str]]) -> str:
        """The context is written last and goes first, so it brings the structs of vectors."""
        first = map(_guarded, self.vector_structs) if name == self.supply.context_type else ()
        return "\n".join([*first, super().struct(name, fields)])

    def numeric_type(self, kind: type[Numeric]) -> str:
        known, name = len(self.vector_structs), super().numeric_type(kind)
        for text in self.vector_structs[known:]:
            self.prelude(_guarded(text))
        return name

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

    def _size(self, sampler: Sequence[str]) -> tuple[int, int]:
        """As it is now, since not every renderer answers gettextureinfo."""
        pixels = self.sampler_of(sampler).pixels
        return len(pixels[0]), len(pixels)

    def _look_up(self, *arguments: str) -> str:
        self.type_name(Vec4)
        return f"{self.helper('texture', _LOOK_UP)}({', '.join(arguments)})"

    def image_size(self, sampler: Sequence[str]) -> str:
        return f"{self.type_name(IVec2)}{self._size(sampler)}"

    def texel(self, sampler: Sequence[str], at: str) -> str:
        body, (width, height) = active(), self._size(sampler)
        body.statement(self.variable(place := body.claim("place"), IVec2, at))
        uv = f"vector(({place}.x + 0.5) / {width}, ({place}.y + 0.5) / {height}, 0)"
        return self._look_up(sampler[0], uv, "vector(0)", "vector(0)", '"clamp"', '"closest"')

    def filtered(self, sampler: Sequence[str], uv: str, along_x: str, along_y: str) -> str:
        own = self.sampler_of(sampler)
        how = _WRAPS[own.wrap], own.filter.replace("nearest", "closest")
        return self._look_up(sampler[0], uv, along_x, along_y, *(f'"{each}"' for each in how))
