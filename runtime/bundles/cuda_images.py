"""Reading the outside of CUDA source, PTX, cubins and fatbins.

The driver is given an address and no length, so a file that is cut short must stop here.
"""

from __future__ import annotations

import math
import re
import struct

from .interface import Interface, uncommented

_PTX_ENTRY = re.compile(r"\.entry\s+([\w$]+)\s*\(([^()]*)\)([^{;]{0,400})\{")
_PTX_ARGUMENT = re.compile(r"\.[bfsu](\d+)\b[^\[]*(?:\[(\d+)\])?")
_ELF = b"\x7fELF\x02\x01"
_CUDA_MACHINE, _NO_BITS = 190, 8
_SIZED_VALUE, _ARGUMENT_INFO = 4, 0x17
_FATBIN = 0xBA55ED50


def read_source(code: bytes, entry: str) -> Interface:
    """Macros can hide anything, so only a plainly wrong name is told before compiling."""
    text = uncommented(code)
    if not re.search(rf"\b{entry}\b", text) and "##" not in text:
        return Interface(re.findall(r"__global__\s+void\s+(?!__)(\w+)", text))
    if not re.search(r'extern\s*"C"', text):
        return Interface([f"_Z{len(entry)}{entry}..."])
    return Interface()


def read_ptx(code: bytes, entry: str) -> Interface:
    """See Interface."""
    text = uncommented(code)
    if not re.match(r"\s*\.version\b", text) or text.count("{") != text.count("}"):
        raise ValueError
    entries = {name: (listed, marks) for name, listed, marks in _PTX_ENTRY.findall(text)}
    found = Interface(list(entries))
    listed, marks = entries.get(entry, ("", ""))
    for argument in listed.split(",") if entry in entries else ():
        bits, count = (_PTX_ARGUMENT.findall(argument) or [("0", "")])[0]
        found.argument_bytes.append(int(bits) // 8 * int(count or 1))
    if most := re.search(r"\.maxntid([\d\s,]+)", marks):
        found.most_threads = math.prod(map(int, most[1].split(",")))
    return found


def read_cubin(code: bytes, entry: str) -> Interface:
    """See Interface."""
    sections = _sections(code)
    found = Interface([name[6:] for name in sections if name.startswith(".text.")])
    info, at, sizes = sections.get(f".nv.info.{entry}", b""), 0, {}
    while at < len(info):
        form, attribute, length = struct.unpack_from("<BBH", info, at)
        if (form, attribute) == (_SIZED_VALUE, _ARGUMENT_INFO):
            _, ordinal, _, packed = struct.unpack_from("<IHHI", info, at + 4)
            sizes[ordinal] = packed >> 18
        at += 4 + (length if form == _SIZED_VALUE else 0)
    found.argument_bytes = [sizes[ordinal] for ordinal in sorted(sizes)]
    return found


def _sections(code: bytes) -> dict[str, memoryview]:
    machine, segments_at, first = struct.unpack_from("<18xH12xQQ", code)
    segment_size, segments, size, count, names = struct.unpack_from("<5H", code, 54)
    is_cut = segments_at + segments * segment_size > len(code) or first + count * size > len(code)
    if not code.startswith(_ELF) or machine != _CUDA_MACHINE or is_cut:
        raise ValueError
    headers = [struct.unpack_from("<II16xQQ", code, first + index * size) for index in range(count)]
    found = {}
    for name, kind, start, length in headers:
        at = headers[names][2] + name
        title = code[at : at + 4096].partition(b"\0")[0].decode()
        if kind != _NO_BITS and start + length > len(code) and title.startswith(".text."):
            raise ValueError
        found[title] = memoryview(code)[start : start + length]
    return found


def read_fatbin(code: bytes, entry: str) -> Interface:
    """That of its first cubin that is not compressed. Without one, only the driver can tell."""
    magic, _, at, size = struct.unpack_from("<IHHQ", code)
    end, found = at + size, None
    if magic != _FATBIN or end > len(code) or not size:
        raise ValueError
    while at < end:
        header, length = struct.unpack_from("<4xIQ", code, at)
        start, at = at + header, at + header + length
        if header < 16 or at > end:
            raise ValueError
        if code.startswith(_ELF, start):
            found = found or read_cubin(code[start:at], entry)
    return found or Interface()
