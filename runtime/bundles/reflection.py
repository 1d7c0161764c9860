"""Checking a manifest against what can be read from its source or artifact."""

from __future__ import annotations

import math
import struct
from collections.abc import Callable, Iterator

from ...edsl.program import Layout, Program
from ..errors import BadBundle
from ..worker.entries import fits, missing_entry
from . import cuda_images, spirv, wgsl_text
from .interface import Interface

_READERS: dict[str, Callable[[bytes, str], Interface]] = {
    "wgsl": wgsl_text.read,
    "spv": spirv.read,
    "cu": cuda_images.read_source,
    "ptx": cuda_images.read_ptx,
    "cubin": cuda_images.read_cubin,
    "fatbin": cuda_images.read_fatbin,
}


def check_code(program: Program, code: bytes, file: str) -> None:
    """Refuses a file that is not what its extension says, or that differs from the program."""
    extension = file.rpartition(".")[2]
    try:
        found = _READERS[extension](code, program.entry)
    except (ValueError, LookupError, TypeError, struct.error, RecursionError):
        raise BadBundle(f"{file} is damaged, or is not a .{extension} file") from None
    for fault in _faults(program, found):
        raise BadBundle(f"{file} does not match its manifest: {fault}")


def _faults(program: Program, found: Interface) -> Iterator[str]:
    if found.entries is not None and program.entry not in found.entries:
        yield missing_entry(program.entry, found.entries)
    if found.workgroup and found.workgroup != program.workgroup:
        yield f"its workgroup is {found.workgroup}, not {program.workgroup}"
    if found.most_threads and found.most_threads < math.prod(program.workgroup):
        yield f"it allows {found.most_threads} threads in a workgroup, not {program.workgroup}"
    sizes = [4 * program.uniform_words, *[8] * len(program.bindings)]
    if found.argument_bytes and not fits(found.argument_bytes, sizes):
        yield f"its arguments have {found.argument_bytes} bytes, not {sizes}"
    yield from _binding_faults(program, found)
    if found.words is not None:
        wanted = _words(program)
        for offset in sorted(wanted.keys() | found.words.keys()):
            name, scalar = wanted.get(offset, ("in the manifest", "nothing"))
            if (seen := found.words.get(offset, "nothing")) != scalar:
                yield f"byte {4 * offset} of its uniforms has {seen}, not {scalar} ({name})"


def _binding_faults(program: Program, found: Interface) -> Iterator[str]:
    for (group, slot), (access, scalar, stride) in sorted(found.bindings.items()):
        if group or slot > len(program.bindings):
            yield f"it has a binding {slot} in group {group}, of which the manifest knows nothing"
        binding = program.bindings[slot - 1] if slot else None
        wanted = "uniform" if binding is None else "writable" if binding.writable else "read-only"
        if access != wanted:
            name = binding.name if binding else "Params"
            yield f"binding {slot} ({name}) is {access}, not {wanted}"
        if binding and stride and 4 * binding.layout.words % stride:
            yield f"{binding.name} has elements of {stride} bytes, not {4 * binding.layout.words}"
        if binding and scalar not in ("", "u32", *_scalars(binding.layout)):
            yield f"{binding.name} holds {scalar}, not {binding.layout.name}"


def _scalars(layout: Layout) -> list[str]:
    one = [scalar for _, part in layout.fields for scalar in _scalars(part)]
    return (one or [layout.scalar.replace("bool", "u32")]) * math.prod(layout.shape)


def _words(program: Program) -> dict[int, tuple[str, str]]:
    """The name and the type of each word of the uniform block that is in use."""
    words = {offset: ("grid" if offset < 4 else "origin", "i32") for offset in (0, 1, 2, 4, 5, 6)}
    for binding in program.bindings:
        for axis in range(binding.dimensions):
            words[binding.size_offset + axis] = f"the size of {binding.name}", "i32"
    for parameter in program.parameters:
        for offset, scalar in zip(parameter.offsets, _scalars(parameter.layout), strict=True):
            words[offset] = parameter.name, scalar
    return words
