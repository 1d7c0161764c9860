"""The few lines that join a material's library to a program. See linking/library.py."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from ..tracer.definitions import Definition
from .base import Target


class Glue(ABC):
    """A library's functions pass on one context, which holds all that its imports need."""

    def __init__(self, target: Target, prefix: str, imported: str, needs: set[str]) -> None:
        self._target, self._prefix, self._imported = target, prefix, imported
        self._passed = target.passed(needs)
        self._context = f"{imported}context"

    @abstractmethod
    def alias(self, name: str, kind: Any) -> str: ...

    @abstractmethod
    def context_value(self) -> str: ...

    @abstractmethod
    def _context_parameter(self) -> str: ...

    @abstractmethod
    def _from_context(self, need: str) -> str: ...

    def context_type(self) -> list[str]:
        return []

    def enclosed(self, source: str) -> str:
        return source

    def exported(self, name: str) -> str:
        return name

    def forward(self, name: str, to: Definition, kinds: Sequence[Any], context: bool) -> str:
        """An import, which calls one of the program's functions."""
        listed = [(f"{self._imported}a{index}", kind, False) for index, kind in enumerate(kinds)]
        header = self._target.function_header(self._imported + name, listed, to.result, [])
        if context:
            before, _, after = header.rpartition(")")
            header = f"{before}{', ' * bool(listed)}{self._context_parameter()}){after}"
        given = [each[0] for each in listed] + [self._from_context(need) for need, _ in to.passed]
        return f"{header} return {to.name}({', '.join(given)}); }}"


class _WGSL(Glue):
    """Only the thread is ever passed, so it is the context."""

    def alias(self, name: str, kind: Any) -> str:
        return f"alias {self._imported}{name} = {self._target.type_name(kind)};"

    def context_value(self) -> str:
        return self._passed[0] if self._passed else "vec3i()"

    def _context_parameter(self) -> str:
        return f"{self._context}: vec3i"

    def _from_context(self, need: str) -> str:
        return self._context


class _CUDA(Glue):
    """A namespace keeps the library's operators and helpers apart from the program's."""

    def alias(self, name: str, kind: Any) -> str:
        return f"using {self._imported}{name} = {self._target.type_name(kind)};"

    def context_type(self) -> list[str]:
        header = self._target.function_header("", [], None, self._passed)
        members = header[header.index("(") + 1 : header.rindex(")")].replace(",", ";")
        return [f"struct {self._imported}Context {{ {members}{';' * bool(members)} }};"]

    def context_value(self) -> str:
        return f"{self._imported}Context{{{', '.join(self._passed)}}}"

    def _context_parameter(self) -> str:
        return f"const {self._imported}Context& {self._context}"

    def _from_context(self, need: str) -> str:
        return f"{self._context}.{need}"

    def enclosed(self, source: str) -> str:
        return f"namespace {self._prefix} {{\n\n{source}\n}}"

    def exported(self, name: str) -> str:
        return f"{self._prefix}::{name}"


GLUES: dict[str, type[Glue]] = {"wgsl": _WGSL, "cuda": _CUDA}
