"""Spares the worker from parsing wgpu's C header, which takes longer than a driver takes to start.

wgpu gives its header to cffi as text. cffi parses that in Python, and parses again for each type
that is named later. Its compiled form of a header does neither, and is kept beside the bytecode.
"""

from __future__ import annotations

import importlib
import importlib.util
import io
import marshal
import os
import sys
import zlib
from contextlib import redirect_stdout, suppress
from pathlib import Path
from types import CodeType
from typing import Any

import cffi

_ParsingFfi = cffi.FFI
_CHECKSUM_BYTES = 4


class _CompiledFfi:
    """As much of cffi.FFI as wgpu uses."""

    def __init__(self) -> None:
        self._header = ""
        self._names: dict[str, Any] = {}

    def cdef(self, header: str) -> None:
        self._header += header

    def set_source(self, *_: object) -> None:
        """It only matters for compiling."""

    def __getattr__(self, name: str) -> Any:
        if not self._names:
            exec(_compiled(self._header), self._names)
        setattr(self, name, found := getattr(self._names["ffi"], name))
        return found


def import_native() -> None:
    """Imports wgpu's native backend. Only for the worker, where nothing else uses cffi."""
    cffi.FFI = _CompiledFfi
    try:
        importlib.import_module("wgpu.backends.wgpu_native")
    finally:
        cffi.FFI = _ParsingFfi


def _compiled(header: str) -> CodeType:
    path = Path(importlib.util.cache_from_source(__file__)).with_suffix(".header")
    made_from = f"{cffi.__version__} {importlib.util.MAGIC_NUMBER!r} {header}".encode()

    def checksum(content: bytes) -> bytes:
        return zlib.crc32(content, zlib.crc32(made_from)).to_bytes(_CHECKSUM_BYTES, "little")

    with suppress(OSError):
        kept = path.read_bytes()
        if kept[:_CHECKSUM_BYTES] == checksum(content := kept[_CHECKSUM_BYTES:]):
            code: CodeType = marshal.loads(content)
            return code
    code = _compile(header)
    if not sys.dont_write_bytecode:
        content = marshal.dumps(code)
        with suppress(OSError):
            _write_whole(path, checksum(content) + content)
    return code


def _compile(header: str) -> CodeType:
    parsing, source = _ParsingFfi(), io.StringIO()
    parsing.cdef(header)
    parsing.set_source("wgpu_header", None)
    with redirect_stdout(io.StringIO()):
        parsing.emit_python_code(source)
    return compile(source.getvalue(), "wgpu's header", "exec")


def _write_whole(path: Path, content: bytes) -> None:
    """Several workers may start at once."""
    path.parent.mkdir(parents=True, exist_ok=True)
    own = path.with_suffix(f".{os.getpid()}")
    try:
        own.write_bytes(content)
        own.replace(path)
    finally:
        own.unlink(missing_ok=True)
