"""The wgpu backend with what Direct3D 12 needs besides."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ..backend import Code, Triple
from ..player import ORIGIN, ORIGIN_AT, next_part
from ..wgpu_backend import WgpuBackend
from ..wire import Refusal
from .copies import storing_through_copies
from .long_stores import storing_in_loops
from .spilling import Spilled, spilled
from .syntax import Types

_LARGE_WORDS = 128
_MANY_ELEMENTS = 2048  # half of FXC's registers, since it makes copies
_SPILL_BYTES = 128 << 20
_NO_REGISTERS = "error X4505"
_TRACED = (
    "struct Params {\n    grid: vec3i,\n    origin: vec3i,\n",
    "invocation: vec3u) {\n    let thread = vec3i(invocation) + params.origin;\n",
)


@dataclass
class _Spilling:
    pipeline: Any
    group: Triple
    group_bytes: int
    table_bytes: bytes
    tables: Any = None  # their buffer, from the first dispatch on


def sizes_to_try(source: str) -> list[int | None]:
    """The most numbers in a value that stays in registers: None for any, and fewer if that fails.

    FXC can take a minute to fail, so sizes that will hardly do are left out.
    """
    types = Types(source)
    arrays = {kind: types.words(kind) > _LARGE_WORDS for kind in types.named if types.array(kind)}
    elements = Counter[bool]()
    for kind, is_large in arrays.items():
        elements[is_large] += source.count(f"{kind}(") * len(types.members(kind))
    if elements[False] > _MANY_ELEMENTS:
        return [0]
    structs = (kind for kind in types.named if kind not in arrays and types.holds_array(kind))
    if elements.total() > _MANY_ELEMENTS or any(types.words(x) > _LARGE_WORDS for x in structs):
        return [_LARGE_WORDS, 0]
    return [None, _LARGE_WORDS, 0] if any(arrays.values()) else [None, 0]


class FxcBackend(WgpuBackend):
    """On Direct3D 12, it brings WGSL into a form that FXC accepts. Elsewhere it adds nothing."""

    _spill: Any = None  # the buffer, which all dispatches use in turn

    @property
    def uses_fxc(self) -> bool:
        return bool(self.adapter["api"] == "D3D12")

    def compile(
        self, code: Code, entry: str, writable: Sequence[bool], uniform_bytes: int, group: Triple
    ) -> Any:
        if not self.uses_fxc or not isinstance(code, str):
            return super().compile(code, entry, writable, uniform_bytes, group)
        is_traced = all(mark in code for mark in _TRACED)
        for most in sizes_to_try(code) if is_traced else [None]:
            moved = None if most is None else spilled(code, most, len(writable) + 1, group)
            source = storing_through_copies(moved.source if moved else code)
            source = storing_in_loops(source) if is_traced else source
            access = [*writable, True, False] if moved else writable
            try:
                pipeline = super().compile(source, entry, access, uniform_bytes, group)
            except Refusal as refusal:
                if _NO_REGISTERS not in str(refusal):
                    raise
            else:
                return self._spilling(pipeline, group, moved) if moved else pipeline
        raise Refusal(
            "Direct3D 12 gives a thread room for 4,096 array elements in all, counting copies: "
            "use shorter arrays or a buffer, or install a driver with Vulkan"
        )

    def _spilling(self, pipeline: Any, group: Triple, moved: Spilled) -> _Spilling:
        """It touches no buffer, since several threads may be compiling."""
        group_bytes = 4 * max(moved.words, 1) * math.prod(group)
        if group_bytes > self.max_buffer_bytes:
            raise Refusal(f"its variables hold {moved.words:,} numbers: use a smaller workgroup")
        return _Spilling(pipeline, group, group_bytes, moved.tables or bytes(4))

    def _buffers_of(self, spilling: _Spilling) -> list[Any]:
        size = max(spilling.group_bytes, min(_SPILL_BYTES, self.max_buffer_bytes))
        if self._spill is None or self._spill.size < size:
            self._spill = self.allocate(size)
        if spilling.tables is None:
            spilling.tables = self.allocate(len(spilling.table_bytes))
            self.write(spilling.tables, 0, memoryview(spilling.table_bytes))
        return [self._spill, spilling.tables]

    def dispatch(self, pipeline: Any, uniforms: bytes, buffers: list[Any], groups: Triple) -> None:
        """One that spills goes in as many parts as it takes for each thread to have its room."""
        if not isinstance(pipeline, _Spilling):
            super().dispatch(pipeline, uniforms, buffers, groups)
            return
        block, origin = bytearray(uniforms), ORIGIN.unpack_from(uniforms, ORIGIN_AT)
        bound = [*buffers, *self._buffers_of(pipeline)]
        done, most = 0, self._spill.size // pipeline.group_bytes
        while done < math.prod(groups):
            if done:
                self.submit()  # The caller has counted one dispatch towards its batch.
            first, part = next_part(groups, done, most, self.max_groups)
            moved = (
                at + x * size for at, x, size in zip(origin, first, pipeline.group, strict=True)
            )
            ORIGIN.pack_into(block, ORIGIN_AT, *moved)
            super().dispatch(pipeline.pipeline, bytes(block), bound, part)
            done += math.prod(part)

    def close(self) -> None:
        super().close()
        self._spill = None
