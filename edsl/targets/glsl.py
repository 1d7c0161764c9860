"""GLSL ES 3.00, for WebGL 2. Desktop GLSL takes it from version 3.30 on."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..live.interface import Port
from ..types.arrays import Array
from ..types.numeric import Numeric
from ..types.value import Value
from .forms import (
    ATOM,
    C_OPERATORS,
    Expression,
    Form,
    arguments,
    call,
    conditional,
    operand,
    template,
)
from .raster import SCALAR_TYPES, RasterTarget
from .reserved import GLSL_WORDS

_SAME_NAME = (
    "abs all any atan ceil cos cosh cross dot exp exp2 floor fract length log log2 max min mix pow "
    "sign sin sinh sqrt tan tanh trunc"
)
_VECTORS = {"f32": "vec", "i32": "ivec", "u32": "uvec", "bool": "bvec"}
_COMPARISONS = {
    "lt": "lessThan",
    "le": "lessThanEqual",
    "gt": "greaterThan",
    "ge": "greaterThanEqual",
    "eq": "equal",
    "ne": "notEqual",
}


class GLSL(RasterTarget):
    """An array of arrays, which ES 3.00 lacks, is an array of structs."""

    name = "glsl"
    reserved = GLSL_WORDS
    has_one_entry = True
    built_ins = {  # noqa: RUF012 (a ClassVar in the base)
        "clip": "gl_Position",
        "is_front": "gl_FrontFacing",
        "vertex_index": "gl_VertexID",
        "instance_index": "gl_InstanceID",
    }
    operations = {  # noqa: RUF012 (a ClassVar in the base)
        **C_OPERATORS,
        **{name: call(name) for name in _SAME_NAME.split()},
        "atan2": call("atan"),
        "round": call("roundEven"),
        "saturate": template("clamp({0}, 0.0, 1.0)"),
        "select": conditional,
        "truncate": call("int"),
        "bitcast:u32": call("floatBitsToUint"),
        "bitcast:f32": call("uintBitsToFloat"),
        "dx": call("dFdx"),
        "dy": call("dFdy"),
    }

    def numeric_type(self, kind: type[Numeric]) -> str:
        return self._numeric(kind._storage, kind._size)

    @staticmethod
    def _numeric(storage: str, size: int) -> str:
        return SCALAR_TYPES[storage] if size == 1 else f"{_VECTORS[storage]}{size}"

    def array_type(self, kind: type[Array]) -> str:
        if not issubclass(kind._element, Array):
            return f"{self.type_name(kind._element)}[{kind._length}]"
        return f"{self._row_type(kind._element)}[{kind._length}]"

    def _row_type(self, kind: type[Array]) -> str:
        key: Any = "row", kind
        if key not in self.trace.once:
            items = "items", self.type_name(kind)
            name = self.trace.once[key] = self.trace.names.claim(kind.__name__)
            self.trace.declare([(self.struct(name, [items]), None)])
        return str(self.trace.once[key])

    def find_form(self, operation: str, kind: type[Numeric]) -> Form | None:
        verb, _, storage = operation.partition(":")
        if verb == "convert":
            is_defined = kind._storage != "f32" or storage == "bool"
            return call(self._numeric(storage, kind._size)) if is_defined else None
        if kind._size > 1 and operation in _COMPARISONS:
            return call(_COMPARISONS[operation])
        if kind._size > 1 and kind._storage == "bool" and operation not in ("all", "any"):
            return {"not": call("not"), "xor": call("notEqual")}.get(operation)
        return super().find_form(operation, kind)

    def number(self, number: float, storage: str) -> str:
        if storage == "i32" and number == -(2**31):
            return "(-2147483647 - 1)"
        return super().number(number, storage)

    def construct(self, kind: type[Value], members: Sequence[Expression]) -> Expression:
        if issubclass(kind, Array):
            members = members or [self.spell(kind._element._zero())] * kind._length
            if issubclass(kind._element, Array):
                members = [*map(call(self._row_type(kind._element)), members)]
        return f"{self.type_name(kind)}({arguments(members)})", ATOM

    def element(self, array: Expression, kind: type[Array], index: str) -> str:
        return f"{operand(array)}[{index}]{'.items' * issubclass(kind._element, Array)}"

    def global_constant(self, name: str, value: Value) -> str:
        declared = f"const {self.type_name(type(value))} {name}"
        self.trace.declare([(f"{declared} = {self.spell_in_rows(value)};", None)])
        return name

    def matrix_type(self, size: int) -> str:
        return f"mat{size}"

    def matrix_row(self, matrix: str, index: int) -> str:
        return f"transpose({matrix})[{index}]"

    def matrix_of(self, rows: Sequence[str]) -> str:
        return f"transpose({self.matrix_type(len(rows))}({', '.join(rows)}))"

    def sampler_variables(self, name: str) -> list[tuple[str, str]]:
        return [(name, "highp sampler2D")]

    def image_size(self, sampler: Sequence[str]) -> str:
        return f"textureSize({sampler[0]}, 0)"

    def texel(self, sampler: Sequence[str], at: str) -> str:
        return f"texelFetch({sampler[0]}, {at}, 0)"

    def filtered(self, sampler: Sequence[str], uv: str, along_x: str, along_y: str) -> str:
        return f"textureGrad({sampler[0]}, {uv}, {along_x}, {along_y})"

    def stage_opening(self, name: str) -> list[str]:
        return ["#version 300 es", "precision highp float;", "precision highp int;", ""]

    def stage_header(self, stage: str, ports: Sequence[Port]) -> tuple[str, list[str]]:
        lines = []
        for port in (each for each in ports if each.built_in not in self.built_ins):
            is_attribute = stage == "vertex" and not port.is_output
            before = f"layout(location = {port.location}) " * is_attribute + "flat " * port.is_flat
            lines.append(f"{before}{'out' if port.is_output else 'in'} {port.type} {port.name};")
        return "main", [*lines, "", "void main() {"]
