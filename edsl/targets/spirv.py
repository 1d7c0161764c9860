"""Kernels on their way to SPIR-V: Slang source, with the bindings and the layout of WGSL's."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ..errors import TraceError
from ..tracer.body import INDENT, Body, Line
from ..tracer.trace import Storage
from ..types.arrays import Array
from ..types.value import Value
from .base import Target
from .hlsl import HLSL
from .wgsl import WGSL

_OURS = frozenset(
    "Atomic Params params grid origin thread invocation invocation_lane invocation_cell".split()
)


class SPIRV(HLSL):
    """It takes HLSL's syntax, and none of what stands for an engine's inputs there."""

    name = "spirv"
    reserved = HLSL.reserved | _OURS
    largest_table = WGSL.largest_table
    has_kernels = True
    shades_pixels = is_for_fxc = False
    attribute = Target.attribute  # type: ignore[assignment]
    material = Target.material  # type: ignore[assignment]
    own_input = Target.own_input
    reading = Target.reading

    def passed(self, needs: set[str]) -> list[str]:
        return []

    def shared(self, name: str, kind: type[Value]) -> str:
        return f"groupshared {self.type_name(kind)} {name};"

    def barrier(self) -> str:
        return "AllMemoryBarrierWithGroupSync();"

    def atomic(self, operation: str, element: str, operands: Sequence[str]) -> str:
        if operation == "compare_exchange":
            raise TraceError(
                "wgpu cannot load SPIR-V that uses compare_exchange, as a sparse field's stores "
                "do: export without --artifact spv"
            )
        return f"{element}.{operation}({', '.join(operands)})"

    def _binding(self, slot: int, storage: Storage) -> str:
        element = self.type_name(storage.kind)
        element = f"Atomic<{element}>" if storage.atomic else element
        kind = f"{'RW' * storage.writable}StructuredBuffer<{element}>"
        return f"[[vk::binding({slot})]] {kind} {storage.name};"

    def _zeroing(self) -> list[str]:
        cell, threads, lines = "invocation_cell", math.prod(self.trace.workgroup), []
        for variable in self.trace.shared:
            name, kind = variable.text, variable.kind
            if issubclass(kind, Array):
                steps = (
                    f"uint {cell} = invocation_lane; {cell} < {kind._length}; {cell} += {threads}"
                )
                lines.append(f"for ({steps}) {{ {name}[{cell}] = {{}}; }}")
            else:
                lines.append(f"if (invocation_lane == 0) {{ {name} = {{}}; }}")
        return [*lines, self.barrier()] if lines else []

    def kernel(self, name: str, body: Body) -> list[Line]:
        trace = self.trace
        fields = [(field.name, self.type_name(field.kind)) for field in trace.fields]
        head = [
            self.struct("Params", [("grid", "int3"), ("origin", "int3"), *fields]),
            "",
            "[[vk::binding(0)]] ConstantBuffer<Params> params;",
            *(self._binding(slot, entry) for slot, entry in enumerate(trace.storage.values(), 1)),
            "static int3 thread;",
            "",
        ]
        start = ["thread = int3(invocation) + params.origin;", *self._zeroing()]
        if not body.has_barrier:
            start.append("if (any(thread >= params.grid)) { return; }")
        built_ins = "uint3 invocation : SV_DispatchThreadID, uint invocation_lane : SV_GroupIndex"
        entry = [
            f"[numthreads{trace.workgroup}]",
            f"void {name}({built_ins}) {{",
            *(INDENT + line for line in start),
        ]
        return [
            *((text, None) for text in head),
            *trace.declarations,
            *((text, None) for text in entry),
            *body.text(),
            ("}", None),
        ]
