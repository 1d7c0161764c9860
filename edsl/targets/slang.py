"""Slang: HLSL's expressions, in a module."""

from __future__ import annotations

from collections.abc import Sequence

from ..live.interface import Port
from ..tracer.names import Names
from .hlsl import HLSL


class SLANG(HLSL):
    """Types, parameters and the entry point are public, and the functions between are not."""

    name = "slang"
    is_for_fxc = False

    def opening(self, name: str) -> list[str]:
        return [f"module {Names(self.is_reserved).claim(name)};", ""]

    def exported(self, header: str) -> str:
        return f"public {header}"

    def struct(self, name: str, fields: Sequence[tuple[str, str]]) -> str:
        return "public " + super().struct(name, [(n, f"public {kind}") for n, kind in fields])

    def alias(self, name: str, element: str, length: int) -> str:
        return f"public typealias {name} = {element}[{length}];"

    def stage_header(self, stage: str, ports: Sequence[Port]) -> tuple[str, list[str]]:
        entry, lines = super().stage_header(stage, ports)
        return entry, [f'[shader("{stage}")]', *lines]
