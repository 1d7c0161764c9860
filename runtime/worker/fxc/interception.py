"""Answering wgpu's calls of FXC from a cache, since wgpu keeps nothing on Direct3D 12.

wgpu looks up `D3DCompile` once, as it starts. For that moment its own import of `GetProcAddress`
leads here, so that it gets a function which tries the cache first. No other library is touched.
The key is all that FXC reads: its own file, the HLSL, and the options. So no entry can be stale.
"""

from __future__ import annotations

import ctypes
import functools
import hashlib
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from ctypes import POINTER, c_char_p, c_long, c_size_t, c_uint, c_uint32, c_void_p
from pathlib import Path
from typing import Any

from .cache import Cache

assert sys.platform == "win32"

_BLOB = POINTER(c_void_p)
_LOOKUP = ctypes.WINFUNCTYPE(c_void_p, c_void_p, c_void_p, use_last_error=True)
_COMPILE = ctypes.WINFUNCTYPE(
    *(c_long, c_void_p, c_size_t, c_char_p, c_void_p, c_void_p),
    *(c_char_p, c_char_p, c_uint, c_uint, _BLOB, _BLOB),
)
_CREATE_BLOB = ctypes.WINFUNCTYPE(c_long, c_size_t, _BLOB)
_BLOB_ADDRESS, _BLOB_SIZE = 3, 4  # places among the methods of ID3DBlob
_HEADER_AT = 0x3C  # where a DLL tells the place of its header
_IMPORTS_AT = 24 + 112 + 12 * 8  # where that header tells the place and size of imported addresses
_LAST_ORDINAL = 0xFFFF
_READ_WRITE = 4

_KERNEL = ctypes.WinDLL("kernel32", use_last_error=True)
_KERNEL.VirtualProtect.argtypes = c_void_p, c_size_t, c_uint32, POINTER(c_uint32)
_KERNEL.GetModuleFileNameW.argtypes = c_void_p, ctypes.c_wchar_p, c_uint32
_LOOKUP_ADDRESS = ctypes.cast(_KERNEL.GetProcAddress, c_void_p).value or 0
_real_lookup = _LOOKUP(_LOOKUP_ADDRESS)


@contextmanager
def caching(wgpu_library: str) -> Iterator[None]:
    """A wgpu instance that is made inside the block keeps what FXC compiles for it."""
    slots = []
    if os.environ.get("LOCALAPPDATA"):
        with suppress(OSError):
            slots = _imports_of(wgpu_library, _LOOKUP_ADDRESS)
    for slot in slots:
        _overwrite(slot, _address(_own_lookup))
    try:
        yield
    finally:
        for slot in slots:
            _overwrite(slot, _LOOKUP_ADDRESS)


def _address(function: Any) -> int:
    return ctypes.cast(function, c_void_p).value or 0


def _imports_of(library: str, function: int) -> list[int]:
    """Where a loaded DLL keeps the address of a function that it imports."""
    base = ctypes.WinDLL(library)._handle
    header = base + c_uint32.from_address(base + _HEADER_AT).value
    start, size = (c_uint32 * 2).from_address(header + _IMPORTS_AT)
    slots = range(base + start, base + start + size, ctypes.sizeof(c_void_p))
    return [slot for slot in slots if c_void_p.from_address(slot).value == function]


def _overwrite(slot: int, address: int) -> None:
    before, size = c_uint32(), ctypes.sizeof(c_void_p)
    if _KERNEL.VirtualProtect(slot, size, _READ_WRITE, before):
        c_void_p.from_address(slot).value = address
        _KERNEL.VirtualProtect(slot, size, before.value, before)


def _look_up(module: int, name: int | None) -> int | None:
    found: int | None = _real_lookup(module, name)
    if found and name and name > _LAST_ORDINAL and ctypes.string_at(name) == b"D3DCompile":
        return _address(_compiler(module, found).entry)
    return found


_own_lookup = _LOOKUP(_look_up)


class _Compiler:
    """Stands in for `D3DCompile`."""

    def __init__(self, module: int, function: int) -> None:
        self._module, self._real = module, _COMPILE(function)
        self._cache = Cache(Path(os.environ["LOCALAPPDATA"], "Shadeloom", "fxc"))
        self.entry = _COMPILE(self._answer)

    @functools.cached_property
    def _version(self) -> bytes:
        name = ctypes.create_unicode_buffer(1 << 15)
        _KERNEL.GetModuleFileNameW(self._module, name, len(name))
        return hashlib.sha256(Path(name.value).read_bytes()).digest()

    def _answer(self, *arguments: Any) -> int:
        source, size, name, macros, includes, *options, blob, _ = arguments
        key = None
        # An exception would leave a callback with any status at all.
        with suppress(Exception):
            if not macros and not includes:
                told = repr([name, *options]).encode()
                key = self._version + told + ctypes.string_at(source, size)
                if (code := self._cache.load(key)) and self._fill(blob, code):
                    return 0
        status: int = self._real(*arguments)
        with suppress(Exception):
            if key and status >= 0:
                extent = (_ask(blob[0], method) for method in (_BLOB_ADDRESS, _BLOB_SIZE))
                self._cache.save(key, ctypes.string_at(*extent))
        return status

    def _fill(self, blob: Any, code: bytes) -> bool:
        create = _real_lookup(self._module, b"D3DCreateBlob")
        if not create or _CREATE_BLOB(create)(len(code), blob) < 0:
            return False
        ctypes.memmove(_ask(blob[0], _BLOB_ADDRESS), code, len(code))
        return True


_compiler = functools.cache(_Compiler)  # wgpu holds on to each for good


def _ask(blob: int, method: int) -> int:
    methods = ctypes.cast(blob, POINTER(POINTER(c_void_p)))[0]
    return int(ctypes.WINFUNCTYPE(c_size_t, c_void_p)(methods[method])(blob))
