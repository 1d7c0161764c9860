"""HLSL, from Shader Model 5 on. It keeps to what the versions before and after 2021 share."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import dropwhile
from typing import TYPE_CHECKING, Any

from ..live.interface import Port
from ..tracer.body import INDENT, SPILL_LENGTH, Body, active
from ..tracer.places import Subvalue, path_of
from ..types.arrays import Array
from ..types.numeric import Numeric, Vector
from ..types.structs import Struct
from ..types.value import Value
from .forms import (
    ATOM,
    C_OPERATORS,
    UNARY,
    Expression,
    Form,
    call,
    conditional,
    operand,
    template,
)
from .raster import SCALAR_TYPES, RasterTarget
from .reserved import HLSL_WORDS

if TYPE_CHECKING:
    from ..tracer.trace import Trace

_SAME_NAME = (
    "abs all any atan atan2 ceil cos cosh cross dot exp exp2 floor length log log2 max min pow "
    "round saturate sin sinh sqrt tan tanh trunc"
)
_BUILT_INS = {
    "clip": "SV_Position",
    "is_front": "SV_IsFrontFace",
    "vertex_index": "SV_VertexID",
    "instance_index": "SV_InstanceID",
}


def _width(kind: str) -> int:
    return int(kind[-1]) if kind[-1].isdigit() else 1


class HLSL(RasterTarget):
    """Structs and arrays have no constructors, so each gets a function that makes one."""

    name = "hlsl"
    reserved = HLSL_WORDS
    top_row_first = True
    is_for_fxc = True  # the compiler of Direct3D 11
    operations = {  # noqa: RUF012 (a ClassVar in the base)
        **C_OPERATORS,
        **{name: call(name) for name in _SAME_NAME.split()},
        "fract": call("frac"),
        "mix": call("lerp"),
        "select": conditional,
        "truncate": call("int"),
        "count_bits": call("countbits"),
        "bitcast:u32": call("asuint"),
        "bitcast:f32": call("asfloat"),
        "dx": call("ddx"),
        "dy": template("-ddy({0})", UNARY),
    }

    def __init__(self, trace: Trace) -> None:
        super().__init__(trace)
        self._counters: set[tuple[Body, str]] = set()

    def is_reserved(self, name: str) -> bool:
        bodies = self.trace.bodies
        return super().is_reserved(name) or bool(bodies and (bodies[-1], name) in self._counters)

    def for_header(self, index: str, kind: type[Value], start: str, test: str, step: str) -> str:
        # Before HLSL 2021, a loop's counter stays declared after the loop.
        self._counters.add((self.trace.bodies[-1], index))
        return super().for_header(index, kind, start, test, step)

    def assignment(self, place: Subvalue, text: str, value: str) -> str:
        """FXC stores by a traced index to an array in a struct only through a copy of the array."""
        variable, path = path_of(place)
        in_structs = dropwhile(lambda step: isinstance(step.whole, Array), path)
        if not self.is_for_fxc or not any(step.in_range for step in in_structs):
            return super().assignment(place, text, value)
        body, text, is_member = active(), variable.text, False
        before, after = [], list[str]()
        for step in path:
            if step.in_range and is_member:
                copy = body.claim("copy")
                before.append(self.variable(copy, type(step.whole), text))
                after.insert(0, f"{text} = {copy};")
                text, is_member = copy, False
            text = step.access(body, (text, ATOM))
            is_member |= isinstance(step.whole, Struct)
        return " ".join([*before, f"{text} = {value};", *after])

    def numeric_type(self, kind: type[Numeric]) -> str:
        return self._numeric(kind._storage, kind._size)

    @staticmethod
    def _numeric(storage: str, size: int) -> str:
        return SCALAR_TYPES[storage] + str(size) * (size > 1)

    def array_type(self, kind: type[Array]) -> str:
        # Not a struct round it: FXC cannot store to an array in one by a traced index.
        element, name = self.type_name(kind._element), self.trace.names.claim(kind.__name__)
        self.trace.declare([(self.alias(name, element, kind._length), None)])
        return name

    def alias(self, name: str, element: str, length: int) -> str:
        return f"typedef {element} {name}[{length}];"

    def find_form(self, operation: str, kind: type[Numeric]) -> Form | None:
        verb, _, storage = operation.partition(":")
        if verb == "convert":
            is_defined = kind._storage != "f32" or storage == "bool"
            return call(self._numeric(storage, kind._size)) if is_defined else None
        if operation == "sign":  # which gives integers
            return template(f"{self.type_name(kind)}(sign({{0}}))")
        if kind._size > 1 and kind._storage == "bool" and operation in ("and", "or", "select"):
            return None
        return super().find_form(operation, kind)

    def number(self, number: float, storage: str) -> str:
        if storage == "i32" and number == -(2**31):
            return "int(0x80000000u)"
        return super().number(number, storage) + ("f" if storage == "f32" else "")

    def construct(self, kind: type[Value], members: Sequence[Expression]) -> Expression:
        if issubclass(kind, Numeric):
            return super().construct(kind, members)
        return call(self._maker(kind, bool(members)))(*members)

    def _maker(self, kind: Any, has_members: bool) -> str:
        key = "maker", kind, has_members
        if key not in self.trace.once:
            whole, members = self.type_name(kind), kind._members()
            if has_members:
                declared = [f"{self.type_name(each)} m{i}" for i, each in enumerate(members)]
                lines = [f"{self._slot(kind, i)} = m{i};" for i in range(len(members))]
            else:
                declared, zero = [], self.spell(members[0]._zero())[0]
                lines = [f"for (int i = 0; i < {len(members)}; i++) {{ made[i] = {zero}; }}"]
            name = self.trace.names.claim(f"{'make' if has_members else 'zero'}_{kind.__name__}")
            body = "".join(f"{INDENT}{row}\n" for row in [f"{whole} made;", *lines, "return made;"])
            self.trace.declare([(f"{whole} {name}({', '.join(declared)}) {{\n{body}}}", None)])
            self.trace.once[key] = name
        return str(self.trace.once[key])

    def _slot(self, kind: Any, index: int) -> str:
        is_array = issubclass(kind, Array)
        return f"made[{index}]" if is_array else f"made.{self.field_name(kind, index)}"

    def splat(self, kind: type[Vector], scalar: Expression) -> Expression:
        return f"({self.type_name(kind)}){operand(scalar)}", UNARY

    def global_constant(self, name: str, value: Value) -> str:
        declared = f"static const {self.type_name(type(value))} {name}"
        self.trace.declare([(f"{declared} = {self._in_braces(value)};", None)])
        return name

    def _in_braces(self, value: Value) -> str:
        if isinstance(value, Numeric):
            return self.spell(value)[0]
        if isinstance(value, Struct):
            value._spelled()
        members = [self._in_braces(member) for member in value._literal]
        if sum(map(len, members)) <= SPILL_LENGTH:
            return f"{{{', '.join(members)}}}"
        return "{" + ",".join(f"\n{INDENT}{member}" for member in members) + "\n}"

    def uniform_block(self, members: Sequence[tuple[str, str]]) -> list[str]:
        # With the widest first, Direct3D, Vulkan and WebGPU all give the same offsets.
        by_width = sorted(members, key=lambda each: ("x" not in each[1], -_width(each[1])))
        # Compilers differ in the order of a matrix that they assume.
        ordered = ((name, "column_major " * ("x" in kind) + kind) for name, kind in by_width)
        fields = (INDENT + self.exported(f"{kind} {name};") for name, kind in ordered)
        return [self.exported(f"cbuffer {self.supply.block_name} {{"), *fields, "};"]

    def matrix_type(self, size: int) -> str:
        return f"float{size}x{size}"

    def matrix_row(self, matrix: str, index: int) -> str:
        return f"{matrix}[{index}]"

    def matrix_of(self, rows: Sequence[str]) -> str:
        return f"{self.matrix_type(len(rows))}({', '.join(rows)})"

    def sampler_variables(self, name: str) -> list[tuple[str, str]]:
        state = self.uniform_name(f"{name.removeprefix(self.supply.options.prefix)}_state")
        return [(name, "Texture2D"), (state, "SamplerState")]

    def sampler_block(self, variables: Sequence[tuple[str, str]]) -> list[str]:
        return [self.exported(f"{kind} {name};") for name, kind in variables]

    def image_size(self, sampler: Sequence[str]) -> str:
        if "image size" not in self.trace.once:
            name = self.trace.once["image size"] = self.trace.names.claim("size_of")
            lines = "uint x, y;", "image.GetDimensions(x, y);", "return int2(x, y);"
            body = "".join(f"{INDENT}{line}\n" for line in lines)
            self.trace.declare([(f"int2 {name}(Texture2D image) {{\n{body}}}", None)])
        return f"{self.trace.once['image size']}({sampler[0]})"

    def texel(self, sampler: Sequence[str], at: str) -> str:
        return f"{sampler[0]}.Load(int3({at}, 0))"

    def filtered(self, sampler: Sequence[str], uv: str, along_x: str, along_y: str) -> str:
        return f"{sampler[0]}.SampleGrad({sampler[1]}, {uv}, {along_x}, {along_y})"

    def stage_header(self, stage: str, ports: Sequence[Port]) -> tuple[str, list[str]]:
        declared = [
            f"{'nointerpolation ' * port.is_flat}{'out ' * port.is_output}{port.type} {port.name}"
            f" : {_BUILT_INS.get(port.built_in, port.semantic)}"
            for port in ports
            if port.built_in != "color"
        ]
        listed = ",\n".join(INDENT + each for each in declared)
        result, after = ("float4", " : SV_Target") if stage == "fragment" else ("void", "")
        return f"{stage}_main", [f"{result} {stage}_main(\n{listed}\n){after} {{"]

    def color_output(self, port: Port, color: str) -> str:
        return f"return {color};"
