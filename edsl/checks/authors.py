"""Whose Python a file holds. Only the user's is watched, which keeps the library quick to trace."""

from __future__ import annotations

import enum
import os
import sys
from types import FrameType, ModuleType

_PACKAGE = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
_OURS = tuple(
    os.path.join(_PACKAGE, name, "")
    for name in os.listdir(_PACKAGE)
    if os.path.exists(os.path.join(_PACKAGE, name, "__init__.py"))  # which presets have not
) + tuple(os.path.join(_PACKAGE, name) for name in ("__init__.py", "language.py"))
_STANDARD_LIBRARY = os.path.join(os.path.dirname(enum.__file__), ""), "<frozen "
_INSTALLED = "site-packages", "dist-packages"
_BLENDERS = frozenset(["bpy", "_bpy", "bpy_types", "_bpy_types", "bmesh", "idprop", "mathutils"])
_HEAP_TYPE = 1 << 9


class Author(enum.Enum):
    USER = enum.auto()  # presets and examples too
    SHADELOOM = enum.auto()
    OTHER = enum.auto()


USER, SHADELOOM, OTHER = Author.USER, Author.SHADELOOM, Author.OTHER


class _Authors(dict[str, Author]):
    def __missing__(self, file: str) -> Author:
        if file.startswith(_OURS):
            author = SHADELOOM
        elif file.startswith(os.path.join(_PACKAGE, "presets")):
            author = USER
        elif any(folder in file for folder in _INSTALLED):
            author = USER if _holds_shaders(file) else OTHER
        else:
            author = OTHER if file.startswith(_STANDARD_LIBRARY) else USER
        return self.setdefault(file, author)


def _holds_shaders(file: str) -> bool:
    """Whether an installed file is a library of shaders, and not one such as numpy."""
    try:
        with open(file, "rb") as source:
            return file.endswith(".py") and b"shadeloom" in source.read()
    except OSError:
        return False


AUTHORS = _Authors()


def is_users(frame: FrameType) -> bool:
    return AUTHORS[frame.f_code.co_filename] is USER


def author_of_module(module: ModuleType) -> Author:
    names = vars(module)
    if names.get("__name__", "").partition(".")[0] in _BLENDERS:
        return OTHER
    if isinstance(file := names.get("__file__"), str):
        return OTHER if file.endswith((".so", ".pyd")) else AUTHORS[file]
    is_built_in = getattr(names.get("__spec__"), "origin", None) in ("built-in", "frozen")
    return OTHER if is_built_in else USER


def author_of_class(kind: type) -> Author:
    if not kind.__flags__ & _HEAP_TYPE:
        return OTHER
    name = str(kind.__module__)
    if name.partition(".")[0] in _BLENDERS:
        return OTHER
    # Text that is run without a module's name puts its classes in `builtins`.
    module = None if name in ("builtins", "__main__") else sys.modules.get(name)
    return author_of_module(module) if isinstance(module, ModuleType) else USER
