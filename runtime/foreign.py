"""Programs that were not traced here: hand-written source, and compiled artifacts."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ..edsl.program import Program

# For each extension, its target. The first of a target is source, and the rest are native code.
EXTENSIONS = {
    "wgsl": "wgsl",
    "spv": "wgsl",
    "cu": "cuda",
    "ptx": "cuda",
    "cubin": "cuda",
    "fatbin": "cuda",
}
SOURCES = {"wgsl": "wgsl", "cuda": "cu"}
NATIVE = tuple(extension for extension in EXTENSIONS if extension not in SOURCES.values())


@dataclass(frozen=True)
class ForeignProgram(Program):
    """Its `source` is empty, since what edits traced source must leave this alone."""

    code: bytes = b""
    extension: str = ""
    divisible: bool = False  # whether it adds `origin` to its thread, and so can run in parts
    slang_file: Path | None = None  # that it was compiled from

    @cached_property
    def key(self) -> str:
        """Equal for programs that can share one compiled pipeline."""
        access = [binding.writable for binding in self.bindings]
        head = f"{self.entry}{access}{self.extension}{self.divisible}{self.uniform_words}"
        return hashlib.sha256(head.encode() + self.code).hexdigest()


def code_of(program: Program) -> str | bytes:
    """Text to compile, or bytes to load as they are."""
    if not isinstance(program, ForeignProgram):
        return program.source
    return program.code if program.extension in NATIVE else program.code.decode()


def text_of(program: Program) -> str:
    """Its source, for reading."""
    code = code_of(program)
    return code if isinstance(code, str) else f"// {program.entry} is {len(code)} compiled bytes.\n"


def is_divisible(program: Program) -> bool:
    """Whether a part of its grid can be dispatched."""
    return not isinstance(program, ForeignProgram) or program.divisible


def compile_arguments(
    program: Program,
) -> tuple[str | bytes, str, list[bool], int, tuple[int, int, int]]:
    """What a backend's `compile` takes."""
    writable = [binding.writable for binding in program.bindings]
    return code_of(program), program.entry, writable, program.uniform_words * 4, program.workgroup
