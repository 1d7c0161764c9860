"""A Script node for an OSL program. Blender only prints what goes wrong, so this looks for it."""

from __future__ import annotations

import codecs
import importlib
import locale
import os
import re
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import bpy

from ...edsl.errors import ShadeloomError
from ...edsl.program import Program
from ...runtime.errors import CompileError
from .. import bundled, generated_texts
from ..journal import Journal

_ERROR = re.compile(r"\.osl:(\d+):(?:\d+:)? *(?:fatal )?error: *(.*)", re.IGNORECASE)


def turn_on_osl(scene: Any, journal: Journal) -> None:
    """Without this Script nodes get no sockets, and render white."""
    if not hasattr(scene, "cycles"):
        raise ShadeloomError("Cycles is not enabled: turn it on in Preferences > Add-ons")
    if not importlib.import_module("_cycles").with_osl:
        raise ShadeloomError("this Blender was built without OSL: bake the material instead")
    bundled.expose("oslquery")
    journal.set(scene.render, "engine", "CYCLES")
    journal.set(scene.cycles, "shading_system", True)


def add_script_node(tree: Any, program: Program, journal: Journal) -> Any:
    """The node, with its sockets. OSL must be on in the current scene."""
    # Cycles writes the source to a file in the locale's encoding, which in bpy may not be UTF-8.
    encoding = codecs.lookup(locale.getpreferredencoding(do_setlocale=False)).name
    if encoding != "utf-8" and not program.source.isascii():
        mend = "set PYTHONUTF8=1 before Python starts"
        raise ShadeloomError(f"Cycles cannot read the names in {program.entry} here: {mend}")
    text = bpy.data.texts.new(f"{program.entry}.osl")
    journal.callback(bpy.data.texts.remove, text)
    generated_texts.write(text, program.source)
    text.use_fake_user = False
    node = tree.nodes.new("ShaderNodeScript")
    node.script = text
    if not node.outputs:
        raise _compile_error(program)
    return node


def _compile_error(program: Program) -> CompileError:
    log = _compiler_log(program.source)
    head = f"{program.entry} does not compile as OSL"
    found = _ERROR.search(log)
    if found is None:
        return CompileError(f"{head}: {log.strip() or 'see the system console'}")
    number = int(found[1])
    row = "".join(program.source.split("\n")[number - 1 : number]).strip()
    message = f"{head}: {found[2].strip()}\n  line {number}: {row[:200]}"
    return CompileError(message, program.origin_of(number))


def _compiler_log(source: str) -> str:
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as log:
        path = Path(folder, "shader.osl")
        path.write_text(source, encoding="utf-8")
        with _errors_into(log):
            importlib.import_module("_cycles").osl_compile(str(path), str(path.with_suffix(".oso")))
        log.seek(0)
        return log.read().decode(errors="replace")


@contextmanager
def _errors_into(file: IO[bytes]) -> Iterator[None]:
    """The compiler writes to the process's standard error, not to Python's."""
    sys.stderr.flush()
    kept = os.dup(2)
    try:
        os.dup2(file.fileno(), 2)
        yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)
