"""Whether Python code may read anything but the files that it opens, which `reads` notes.

Python tells nobody of a look at the environment, the clock or a file's existence, nor of what
native code reads. So code counts as safe only if all that it imports is known to do none of that.
"""

from __future__ import annotations

import ast
import os
from collections.abc import Collection, Iterable, Iterator
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

from ...edsl.errors import ShadeloomError
from ...loading.script import decode

_SELF_CONTAINED = frozenset(
    """__future__ abc array base64 binascii bisect cmath collections colorsys contextlib copy csv
    dataclasses decimal enum fractions functools gzip hashlib heapq io itertools json math numbers
    numpy operator PIL pprint random re shadeloom statistics string struct textwrap tomllib types
    typing unicodedata warnings zlib""".split()
)
# These two are safe as long as they only put paths together, and open them.
_PATH_MODULES = frozenset({"os", "pathlib"})
_PATH_ARITHMETIC = frozenset(
    """abspath absolute as_posix basename dirname fspath join joinpath name normpath open parent
    parents parts path read read_bytes read_text close replace resolve sep split splitext stem
    suffix suffixes with_name with_stem with_suffix write write_bytes write_text""".split()
)
_ASKING_THE_SYSTEM = frozenset({"*", *dir(os), *dir(os.path), *dir(Path)}) - _PATH_ARITHMETIC
_NATIVE_READERS = frozenset({"ImageFont", "ImageCms", "ImageGrab", "ctypeslib", "datetime64"})
_DYNAMIC = frozenset({"__import__", "eval", "exec", "input"})


def in_files(read: Collection[str]) -> str | None:
    """Why a job that read these files may have read more. None if it cannot have."""
    scripts = [Path(path) for path in sorted(read) if path.lower().endswith(".py")]
    if native := [path for path in read if path.endswith(tuple(EXTENSION_SUFFIXES))]:
        return f"{os.path.basename(min(native))} is native code"
    for script in scripts:
        try:
            source = decode(script.read_bytes(), str(script))
        except (OSError, ShadeloomError):  # Then it has not run.
            continue
        if cause := in_source(source, _modules_for(script, scripts)):
            return f"{script.name} {cause}"
    return None


def in_source(source: str, checked: Collection[str] = ()) -> str | None:
    """The same for one script. `checked` are the modules whose own source is looked at too."""
    try:
        nodes = list(ast.walk(ast.parse(source)))
    except (SyntaxError, ValueError, RecursionError):  # Then it has not run.
        return None
    modules = {name.partition(".")[0] for name in _imported(nodes)}
    if unknown := modules - _SELF_CONTAINED - _PATH_MODULES - set(checked):
        return f"imports {min(unknown)}"
    suspects = _NATIVE_READERS | (_ASKING_THE_SYSTEM if modules & _PATH_MODULES else frozenset())
    used = suspects.intersection(_members(nodes))
    used |= _DYNAMIC.intersection(node.id for node in nodes if isinstance(node, ast.Name))
    return f"uses {min(used)}" if used else None


def _modules_for(script: Path, scripts: Iterable[Path]) -> set[str]:
    """The names under which the other scripts could have been imported."""
    names = set()
    for other in scripts:
        if other != script:
            apart = (folder for folder in other.parents if not script.is_relative_to(folder))
            names |= {other.stem, *(folder.name for folder in apart)}
    return names


def _imported(nodes: Iterable[ast.AST]) -> Iterator[str]:
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module


def _members(nodes: Iterable[ast.AST]) -> Iterator[str]:
    for node in nodes:
        if isinstance(node, ast.Attribute):
            yield node.attr
        elif isinstance(node, ast.Import):
            yield from (part for alias in node.names for part in alias.name.split(".")[1:])
        elif isinstance(node, ast.ImportFrom) and node.module:
            top, *inner = node.module.split(".")
            if top != "shadeloom":
                yield from (*inner, *(alias.name for alias in node.names))
