"""A kernel that was not traced: `blur.wgsl`, or any other kind of code, with `blur.json` beside it.

The short manifest is filled out to what a bundle holds, and then read as that is.
"""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...edsl.program import ORIGIN_OFFSET, Layout, Program
from ...edsl.types.packing import element_of
from ...edsl.types.rebuilding import BUILT_IN
from .. import slang
from ..errors import BadBundle
from ..foreign import EXTENSIONS, ForeignProgram
from . import schema
from .container import check_version, read_file
from .reading import Trust, read_program, require_trust
from .records import Record, read_type, type_record

FORMAT = "shadeloom-kernel"
SLANG = ("slang", "slang-module")  # which are compiled to WGSL as they are loaded
# For each extension, its target. Of several files for one target, the first is taken.
KINDS = {"wgsl": "wgsl", **dict.fromkeys(SLANG, "wgsl"), **EXTENSIONS}


def sibling(path: Path, extension: str) -> Path:
    """The file of the same stem with this extension, in upper case if it has that."""
    if path.suffix[1:].lower() == extension:
        return path
    upper = path.with_suffix(f".{extension.upper()}")
    return upper if os.path.isfile(upper) else path.with_suffix(f".{extension}")


def siblings(path: Path) -> dict[str, Path]:
    """The files of code that share a manifest, by extension."""
    files = {extension: sibling(path, extension) for extension in KINDS}
    return {extension: file for extension, file in files.items() if os.path.isfile(file)}


def read_kernel(path: Path, trust: Trust) -> tuple[dict[str, Program], str]:
    """The program of one file of code, or for a manifest, of each target. And its description."""
    if not os.path.isfile(manifest := sibling(path, "json")):
        raise BadBundle(f"it needs a manifest beside it, {manifest.name}")
    document = schema.parse(read_file(manifest, 1 << 20), manifest.name)
    check_version(document, FORMAT)
    schema.check(document, schema.schema()["$defs"]["kernel"], "manifest")
    files = siblings(path) if path == manifest else {path.suffix[1:].lower(): path}
    if not files:
        raise BadBundle(f"no {path.stem}.{', .'.join(KINDS)} lies beside it")
    programs: dict[str, Program] = {}
    for extension, file in files.items():
        if KINDS[extension] not in programs:
            require_trust(path, f"{file.stem}.{extension}", trust)
            programs[KINDS[extension]] = _read_code(file, extension, _filled_out(document))
    return programs, document.get("description", "")


def _read_code(file: Path, extension: str, record: Record) -> Program:
    code = read_file(file)
    if extension not in SLANG:
        return read_program(record, f"{file.stem}.{extension}", code, lambda _: b"")
    code = slang.compile_file(file, record["entry"], "wgsl")
    program = read_program(record, f"{file.name}, as .wgsl", code, lambda _: b"")
    assert isinstance(program, ForeignProgram)
    return replace(program, slang_file=file)


def _filled_out(document: Record) -> dict[str, Any]:
    """Lays the uniform block out as WGSL, GLSL and aligned C++ all do."""
    end = ORIGIN_OFFSET + 3

    def reserve(words: int) -> int:
        nonlocal end
        first = end + -end % (4 if words == 3 else words)
        end = first + words
        return 4 * first

    bindings = []
    for each in document["bindings"]:
        binding = {"dimensions": 1, "writable": False, **each, "type": type_record(_layout(each))}
        bindings.append(binding | {"size_offset": reserve(binding["dimensions"])})
    parameters = []
    for each in document.get("parameters", ()):
        layout = _layout(each)
        if layout.fields or len(layout.shape) > 1 or layout.name.startswith("Array"):
            raise BadBundle(f"the parameter {each['name']} must be a scalar or a vector")
        first = reserve(layout.words)
        offsets = list(range(first, first + 4 * layout.words, 4))
        parameters.append({**each, "type": type_record(layout), "offsets": offsets})
    return {
        "entry": document["entry"],
        "workgroup": [*document["workgroup"], 1, 1][:3],
        "traced": False,
        "divisible": document.get("divisible", False),
        "uniform_bytes": 4 * (end + -end % 4),
        "parameters": parameters,
        "bindings": bindings,
    }


def _layout(record: Record) -> Layout:
    kind = record["type"]
    if isinstance(kind, dict):
        schema.check(kind, schema.schema()["$defs"]["type"], f"the type of {record['name']}")
        return read_type(kind)
    if kind not in BUILT_IN:
        raise BadBundle(f"{kind!r} is not a type such as Float, Vec3 or Unorm8[Vec4]")
    return element_of(BUILT_IN[kind])[1]
