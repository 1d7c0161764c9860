"""The table of node kinds. Every module in kinds/ is imported, and adds its entries.

An entry gets a node and the identifier of one output, and *describes* how to compute it:

    @kind("ShaderNodeInvert")
    def invert(node: NodeView, output: str) -> Expr:
        return call(color.invert, node["Color"], factor=node["Fac"])

- `node[identifier]` is an input, converted to the socket's type: Float, Vec3, Color, Int or Bool.
  Read only those that the mode needs, as whatever leads to them is traced.
- The result must have exactly the output socket's type.
- `call` takes the functions and types of `shadeloom` and of library.py, as a converted script
  imports them. They must accept a Python number for a Float. Other arguments, such as modes, are
  plain Python values.
- Equal calls are made once, so outputs may be `call(...).field("color")` or `call(...)[1]`.
"""

from __future__ import annotations

import functools
import importlib
import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from .expression import Expr

if TYPE_CHECKING:
    from .view import NodeView

Translate = Callable[["NodeView", str], Expr]


@dataclass(frozen=True)
class Kind:
    """What is known of one bl_idname."""

    support: str  # "exact", "approximate", "structure" (see walk.py) or "unsupported"
    note: str = ""  # for the manual; of an unsupported node, also the reason that the user sees
    translate: Translate | None = None


_KINDS: dict[str, Kind] = {}


def _add(names: tuple[str, ...], entry: Kind) -> None:
    for name in names:
        if name in _KINDS:
            raise ValueError(f"{name} is in the table twice")
        _KINDS[name] = entry


def kind(*names: str, note: str = "", exact: bool = True) -> Callable[[Translate], Translate]:
    """Register an entry. One that is not `exact` calls `node.warn` whenever it approximates."""

    def register(translate: Translate) -> Translate:
        _add(names, Kind("exact" if exact else "approximate", note, translate))
        return translate

    return register


def unsupported(*names: str, reason: str) -> None:
    """Declare nodes that send their material to Cycles."""
    _add(names, Kind("unsupported", reason))


def structural(*names: str, note: str = "") -> None:
    """Declare nodes that compute nothing, and that the walk follows by itself."""
    _add(names, Kind("structure", note))


@functools.cache
def all_kinds() -> Mapping[str, Kind]:
    """The whole table, by bl_idname."""
    package = importlib.import_module(".kinds", __package__)
    for module in pkgutil.iter_modules(package.__path__):
        importlib.import_module(f"{package.__name__}.{module.name}")
    return _KINDS
