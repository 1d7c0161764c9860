"""Godot 4's shading language, which is GLSL ES 3.00 with words of its own and no hidden names."""

from __future__ import annotations

from ..types.numeric import Numeric
from .forms import Form, call
from .glsl import GLSL

_KEYWORDS = """
    fragment global group_uniforms instance instance_index light render_mode shader_type
    source_color stencil_mode vertex color_conversion_disabled
"""
# A uniform may not have the name of any built-in function.
_FUNCTIONS = """
    acos acosh asin asinh atanh bitCount degrees determinant distance faceforward fma frexp fwidth
    inverse inversesqrt isinf isnan ldexp mod modf normalize radians reflect refract round
    smoothstep step texture
"""


class Godot(GLSL):
    name = "godot"
    reserved = GLSL.reserved | frozenset([*_KEYWORDS.split(), *_FUNCTIONS.split()])
    top_row_first = True

    def is_reserved(self, name: str) -> bool:
        is_hint = name.startswith(("hint_", "filter_", "repeat_")) and not name[-1].isdigit()
        return is_hint or super().is_reserved(name)

    def find_form(self, operation: str, kind: type[Numeric]) -> Form | None:
        form = super().find_form(operation, kind)
        if form and operation in ("shl", "shr") and kind._storage == "i32":  # of one sign only
            return lambda number, count: form(number, call(self.type_name(kind))(count))
        return form

    def sampler_variables(self, name: str) -> list[tuple[str, str]]:
        return [(name, "sampler2D")]
