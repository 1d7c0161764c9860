"""CUDA C++: one file that includes nothing, for NVRTC or nvcc."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..tracer.body import INDENT, Body, Line
from ..types.arrays import Array
from ..types.numeric import Numeric, Vector
from ..types.value import Value
from .base import Target
from .forms import (
    ATOM,
    C_OPERATORS,
    SYMBOLS,
    UNARY,
    Expression,
    Form,
    arguments,
    call,
    conditional,
    template,
)
from .reserved import C_LIBRARY, CUDA_WORDS

if TYPE_CHECKING:
    from ..tracer.trace import Trace

_WITH_SUFFIX = (
    "acos asin atan atan2 ceil cos cosh exp exp2 floor log log2 pow sin sinh sqrt tan tanh trunc"
)
_SCALARS = {"f32": "float", "i32": "int", "u32": "unsigned", "bool": "bool"}
_CONSTANT_WORDS = 15_000  # constant memory holds 64 KiB in all
_ATOMICS = {"exchange": "atomicExch", "store": "atomicExch", "compare_exchange": "atomicCAS"}

# Signed overflow is undefined in C++, so these go through unsigned arithmetic.
_WRAPPING = {
    "add": "(int a, int b) { return int(unsigned(a) + unsigned(b)); }",
    "sub": "(int a, int b) { return int(unsigned(a) - unsigned(b)); }",
    "mul": "(int a, int b) { return int(unsigned(a) * unsigned(b)); }",
    "shl": "(int a, unsigned count) { return int(unsigned(a) << count); }",
    "neg": "(int a) { return int(0u - unsigned(a)); }",
    "abs": "(int a) { return a < 0 ? int(0u - unsigned(a)) : a; }",
}
_ARRAY = """\
template <typename T, int N> struct Array {
    T items[N];
    __device__ T& operator[](int index) { return items[index]; }
    __device__ const T& operator[](int index) const { return items[index]; }
};"""
# NVRTC 13.0 crashes on `T{c ? float2{x, y} : b}`.
_PICK = "template <typename T> __device__ T pick(T a, T b, bool c) { return c ? a : b; }"
_ATOMIC_LOAD = """\
template <typename T> __device__ T atomic_load(const volatile T* element) { return *element; }"""
_ZERO_SHARED = """\
template <typename T> __device__ void zero_shared(T& memory) {
    const unsigned first = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
    for (unsigned i = first; i < sizeof(T); i += blockDim.x * blockDim.y * blockDim.z) {
        reinterpret_cast<char*>(&memory)[i] = 0;
    }
}"""
_THREAD = """\
    const int3 thread = {
        int(blockIdx.x * blockDim.x + threadIdx.x) + params.origin.x,
        int(blockIdx.y * blockDim.y + threadIdx.y) + params.origin.y,
        int(blockIdx.z * blockDim.z + threadIdx.z) + params.origin.z,
    };"""
_LEAVE_IF_OUTSIDE = """\
    if (thread.x >= params.grid.x || thread.y >= params.grid.y || thread.z >= params.grid.z) {
        return;
    }"""


class CUDA(Target):
    """CUDA's vectors have no operations, so each is declared from the scalar one on first use."""

    name = "cuda"
    has_swizzles = False
    function_prefix, in_out_type = "__device__ ", "{}&"
    reserved = CUDA_WORDS
    largest_table = 2048
    operations = {  # noqa: RUF012 (a ClassVar in the base)
        **C_OPERATORS,
        **{name: call(f"{name}f") for name in _WITH_SUFFIX.split()},
        **{f"convert:{storage}": call(name) for storage, name in _SCALARS.items()},
        "convert:i32 f32": call("__float2int_rz"),
        "convert:u32 f32": call("__float2uint_rz"),
        "bitcast:u32": call("__float_as_uint"),
        "bitcast:f32": call("__uint_as_float"),
        "abs": call("fabsf"),
        "min": call("min"),
        "max": call("max"),
        "min f32": call("fminf"),
        "max f32": call("fmaxf"),
        "round": call("rintf"),
        "select": conditional,
        "count_bits": template("unsigned(__popc({0}))"),
        "leading_zeros": template("unsigned(__clz(int({0})))"),
    }

    def __init__(self, trace: Trace) -> None:
        super().__init__(trace)
        self._constant_words = 0

    def entry_name(self, wish: str) -> str:
        # The namespace keeps every other name apart from the C library's.
        name = super().entry_name(wish)
        return super().entry_name(f"{name}_kernel") if name in C_LIBRARY else name

    def numeric_type(self, kind: type[Numeric]) -> str:
        if kind._size == 1:
            return _SCALARS[kind._storage]
        name = f"{'uint' if kind._storage == 'u32' else _SCALARS[kind._storage]}{kind._size}"
        if kind._storage == "bool":
            self.prelude(f"struct {name} {{ bool {', '.join('xyzw'[: kind._size])}; }};")
        return name

    def array_type(self, kind: type[Array]) -> str:
        self.prelude(_ARRAY)
        return f"Array<{self.type_name(kind._element)}, {kind._length}>"

    def find_form(self, operation: str, kind: type[Numeric]) -> Form | None:
        if kind._size > 1 and (operation != "select" or kind._storage == "bool"):
            return None
        if kind._size > 1:
            self.prelude(_PICK)
            return call("pick")
        if kind._storage == "i32" and operation in _WRAPPING:
            self.prelude(f"__device__ int wrap_{operation}{_WRAPPING[operation]}")
            return call(f"wrap_{operation}")
        return super().find_form(operation, kind)

    def overload(self, operation: str) -> tuple[str, Form] | None:
        symbol = SYMBOLS.get(operation)
        return (f"operator{symbol}", C_OPERATORS[operation]) if symbol else None

    def number(self, number: float, storage: str) -> str:
        if storage == "i32" and number == -(2**31):
            return "int(0x80000000)"
        return super().number(number, storage) + ("f" if storage == "f32" else "")

    def construct(self, kind: type[Value], members: Sequence[Expression]) -> Expression:
        listed = arguments(members)
        if members and issubclass(kind, Array):
            listed = f"{{{listed}}}"
        return f"{self.type_name(kind)}{{{listed}}}", ATOM

    def splat(self, kind: type[Vector], scalar: Expression) -> Expression:
        if scalar[1] <= UNARY and "(" not in scalar[0]:
            return self.construct(kind, [scalar] * kind._size)
        name, single = self.type_name(kind), _SCALARS[kind._storage]
        copies = ", ".join("x" * kind._size)
        self.prelude(f"__device__ {name} splat{kind._size}({single} x) {{ return {{{copies}}}; }}")
        return call(f"splat{kind._size}")(scalar)

    def scratch(self, name: str, kind: type[Value], zero: str) -> str:
        return f"{self.type_name(kind)} {name};"

    def increment(self, index: str, step: Expression) -> str:
        if step[0] in ("1", "1u", "-1"):
            return f"{index}--" if step[0] == "-1" else f"{index}++"
        return f"{index} += unsigned({step[0]})"

    def declared_need(self, need: str) -> str:
        if need in ("params", "thread"):
            return "const Params& params" if need == "params" else "int3 thread"
        storage = self.trace.storage[need]
        element = self.type_name(storage.kind)
        return f"{element}* {need}" if storage.writable else f"const {element}* __restrict__ {need}"

    def passed(self, needs: set[str]) -> list[str]:
        return [need for need in ("params", "thread", *self.trace.storage) if need in needs]

    def global_constant(self, name: str, value: Value) -> str:
        self._constant_words += value._layout.words
        space = "__constant__" if self._constant_words <= _CONSTANT_WORDS else "__device__"
        declared = self.constant(name, type(value), self.spell_in_rows(value))
        self.trace.declare([(f"{space} {declared}", None)])
        return name

    def shared(self, name: str, kind: type[Value]) -> str:
        self.prelude(_ZERO_SHARED)
        return f"__shared__ {self.type_name(kind)} {name};"

    def barrier(self) -> str:
        return "__syncthreads();"

    def atomic(self, operation: str, element: str, operands: Sequence[str]) -> str:
        name = _ATOMICS.get(operation, f"atomic{operation.title()}")
        if operation == "load":
            self.prelude(_ATOMIC_LOAD)
            name = "atomic_load"
        return f"{name}({', '.join([f'&{element}', *operands])})"

    def kernel(self, name: str, body: Body) -> list[Line]:
        trace = self.trace
        fields = [("grid", "alignas(16) int3"), ("origin", "alignas(16) int3")]
        for field in trace.fields:
            alignment = "alignas(16) " if field.kind._layout.words == 3 else ""
            fields.append((field.name, alignment + self.type_name(field.kind)))
        declared = [
            "const __grid_constant__ Params params",
            *map(self.declared_need, trace.storage),
        ]
        head = [
            f"// Launch {name} with blocks of {' x '.join(map(str, trace.workgroup))} threads.",
            "namespace shadeloom {",
            "",
            self.struct("Params", fields),
            "",
        ]
        entry = [
            f'extern "C" __global__ void __launch_bounds__({math.prod(trace.workgroup)}) {name}(',
            ",\n".join(INDENT + parameter for parameter in declared),
            ") {",
            _THREAD,
            *(f"{INDENT}zero_shared({variable.text});" for variable in trace.shared),
            *([INDENT + self.barrier()] if trace.shared else []),
            *([] if body.has_barrier else [_LEAVE_IF_OUTSIDE]),
        ]
        return [
            *((text, None) for text in head),
            *trace.declarations,
            *((text, None) for text in entry),
            *body.text(),
            ("}\n\n}  // namespace shadeloom", None),
        ]
