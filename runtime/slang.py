"""Slang's compiler, which the extra `slang` brings. It runs in a process of its own."""

from __future__ import annotations

import importlib.util
import re
import struct
import subprocess
import sys
from pathlib import Path

from .errors import CompileError
from .scratch import temporary_folder

MISSING = 'install it with `pip install "shadeloom[slang]"`'

_SECONDS = 600
# Before SPIR-V 1.4, Slang writes an atomic load, store or exchange as a plain one, and wrongly.
_OPTIONS = {"spirv": ("-profile", "spirv_1_4", "-O0", "-fvk-use-entrypoint-name")}
_ERROR = re.compile(r"^[\w ]*error\S*: (.*)\n\s*--> (?:\./)?(.*?):(\d+):\d+$", re.MULTILINE)
_HEADER_WORDS, _OP_SOURCE = 5, 3


def library() -> Path | None:
    """The compiler's library, if the extra is installed. Importing slangpy would load far more."""
    spec = importlib.util.find_spec("slangpy")
    folders = (spec.submodule_search_locations or ()) if spec else ()
    return next((file for at in folders for file in Path(at).glob("*slang-compiler*")), None)


def compile_file(path: Path, entry: str, target: str, stage: str = "compute") -> bytes:
    """A `.slang` or `.slang-module` as "wgsl", "spirv" or another of Slang's targets.

    What it imports is found from its own folder.
    """
    options = ["-entry", entry, "-stage", stage, "-target", target, *_OPTIONS.get(target, ())]
    language = () if path.suffix.lower() == ".slang-module" else ("-lang", "slang")
    code = _run(path, *language, f"./{path.name}", *options)
    return _without_language(code) if target == "spirv" else code


def compile_source(source: str, entry: str, target: str, stage: str = "compute") -> bytes:
    """As `compile_file`, for text that imports nothing."""
    with temporary_folder() as folder:
        path = Path(folder, "generated.slang")
        path.write_bytes(source.encode())
        return compile_file(path, entry, target, stage)


def _run(path: Path, *arguments: str) -> bytes:
    if (found := library()) is None:
        raise CompileError(f"{path.name} needs Slang's compiler: {MISSING}")
    script = Path(__file__).parent / "worker" / "slangc.py"
    try:
        done = subprocess.run(
            [sys.executable, "-P", script, found.absolute(), *arguments],
            cwd=path.parent,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_SECONDS,
            check=False,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    except subprocess.TimeoutExpired:
        raise CompileError(f"Slang took over {_SECONDS} s for {path.name}") from None
    if done.returncode or not done.stdout:
        raise CompileError(_error_message(path, done.stderr.decode(errors="replace").strip()))
    return done.stdout


def _error_message(path: Path, log: str) -> str:
    log = log.replace("\r\n", "\n")
    if error := _ERROR.search(log):
        shown = log[error.end() :].partition("\n--")[0]
        return f"{path.name} does not compile: {error[1]}, in {error[2]}, line {error[3]}{shown}"
    if path.suffix.lower() == ".slang-module":
        mend = "is damaged, or was built by another version of Slang: build it again"
        return f"{path.name} {mend}\n{log[:1000]}".strip()
    return f"{path.name} does not compile: {log[:1000] or 'the compiler crashed'}"


def _without_language(module: bytes) -> bytes:
    """Drops the note that names Slang as the source, which older validators do not know."""
    words, at = struct.unpack(f"<{len(module) // 4}I", module), _HEADER_WORDS
    while at < len(words) and words[at] >> 16:
        count, operation = divmod(words[at], 1 << 16)
        if operation == _OP_SOURCE:
            return module[: 4 * at] + module[4 * (at + count) :]
        at += count
    return module
