"""Convert to Script: a description as a Python file that makes the same calls."""

from __future__ import annotations

import builtins
import operator
import textwrap
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from ..edsl.calls.functions import function
from ..edsl.calls.material import material
from ..edsl.lib.lookup import Lookup, stored_image
from ..edsl.tracer.signature import param
from ..edsl.types.matrices import Mat4
from ..edsl.types.pbr import PBR
from . import library
from .expression import (
    OPERATORS,
    SURFACE,
    Call,
    Expr,
    Fixed,
    Routine,
    Setting,
    Table,
    Texels,
    in_order,
)
from .graph import Picture, Rows
from .material import Description
from .naming import Namer
from .printing import INDENT, WIDTH, Printer, bracketed, number, quoted, statement

_SYNTAX = (*OPERATORS, operator.neg, operator.getitem)
_STRAIGHT = 3e-7  # a row this near the line between others is left out of a table
_WIDEST_RANGE = 1e6  # beyond this, a limit means that there is none


@dataclass(frozen=True)
class Script:
    """The source, and the pictures that it expects by name in an .npz file of its own name."""

    text: str
    pictures: Mapping[str, Picture]
    scripts: Mapping[str, bytes] = field(default_factory=dict)  # that it loads from beside it


def to_script(description: Description, public: Mapping[str, Any]) -> Script:
    """The script. It imports the `public` names from the package, and the rest from library.py."""
    file = ScriptFile(public)
    file.add_nodes(description)
    return file.finish("A material, converted from its nodes by Shadeloom.")


class ScriptFile:
    """A script that is being written, with the names that all its parts share."""

    def __init__(self, public: Mapping[str, Any], reserved: Iterable[str] = ()) -> None:
        self.namer = Namer(["s", "sh", "np", "Path", "IMAGES", "float", "abs", *reserved])
        self.imported: dict[Any, str] = {}
        self.notes: list[str] = []
        self.blocks: list[list[str]] = []
        self._public, self._private = public, Namer()
        self._imports: dict[str, list[str]] = {}
        self._pictures: dict[str, Picture] = {}

    def add_nodes(self, description: Description, is_private: bool = False) -> str:
        """Define a material, and give its name. A private one is not taken for the script's."""
        self.notes.append(f"Material: {quoted(description.name)}")
        warnings = description.warnings
        self.notes += [f"Approximated: {quoted(each.place)}: {each.message}" for each in warnings]
        return _Writer(description, self).write(self.private if is_private else self._public_name)

    def private(self, title: str) -> str:
        """A free name that starts with an underscore."""
        return "_" + self._private.claim(title)

    def _public_name(self, title: str) -> str:
        self.namer.taken.add(name := Namer(self.namer.taken).claim(title))
        return name

    def name_of(self, thing: Any) -> str:
        """Of a function, a type or a module of the package, which is then imported."""
        name = thing.__name__.rpartition(".")[2]
        if thing in self.imported or getattr(builtins, name, None) is thing:
            self.namer.taken.add(self.imported.setdefault(thing, name))
            return self.imported[thing]
        module = self._home(thing, name)
        alias = self.imported[thing] = self.namer.claim(name) if name in self.namer.taken else name
        self.namer.taken.add(alias)
        self._imports.setdefault(module, []).append(name if alias == name else f"{name} as {alias}")
        return alias

    def array(self, picture: Picture) -> str:
        """What stands for an array that is saved beside the script."""
        name = Namer([*self._pictures, "file", "allow_pickle"]).claim(picture.name)
        self._pictures[name] = picture
        return f"IMAGES[{quoted(name)}]"

    def finish(self, summary: str) -> Script:
        sections = [self._header(summary), *self.blocks]
        return Script("\n\n\n".join("\n".join(each) for each in sections) + "\n", self._pictures)

    def _home(self, thing: Any, name: str) -> str:
        homes = {"shadeloom": self._public, "shadeloom.nodes.library": vars(library)}
        for module, names in homes.items():
            if names.get(name) is thing:
                return module
        raise TypeError(f"a script could not import {name}: add it to nodes/library.py")

    def _header(self, summary: str) -> list[str]:
        # Nothing from the file may stand in the first two lines, where Python seeks an encoding.
        lines = [f'"""{summary}"""', ""]
        lines += [line for note in self.notes for line in comment(note)] + [""] * bool(self.notes)
        if self._pictures:
            lines += ["from pathlib import Path", "", "import numpy as np", ""]
        for module, names in sorted(self._imports.items()):
            start, listed = f"from {module} import ", bracketed("", sorted(names))
            line = start + ", ".join(listed.items)
            lines += [line] if len(line) <= WIDTH else statement(start, listed, "")
        if self._pictures:
            lines += ["", 'IMAGES = dict(np.load(Path(__file__).with_suffix(".npz")))']
        return lines


def comment(note: str, indent: str = "") -> list[str]:
    """Lines that no text can break out of."""
    printable = "".join(each if each.isprintable() else " " for each in note)
    starts = {"initial_indent": f"{indent}# ", "subsequent_indent": f"{indent}#   "}
    return textwrap.wrap(printable, WIDTH, **starts)  # type: ignore[arg-type]


class _Writer:
    """Adds one description to a file."""

    def __init__(self, description: Description, file: ScriptFile) -> None:
        self.description, self.file, self.namer = description, file, file.namer
        self.all = list(in_order([description.result], into_routines=True))
        self.names: dict[Any, str] = {SURFACE.key: "s"}

    def write(self, claim: Callable[[str], str]) -> str:
        self.names |= {thing: self.file.name_of(thing) for thing in self._needed()}
        data = [line for expr in self.all for line in self._data(expr)]
        routines = [expr for expr in self.all if isinstance(expr, Routine)]
        self.names |= {each.key: self.namer.claim(each.title) for each in routines}
        self.file.blocks += [self._routine(each) for each in routines]
        name = claim(self.description.name)
        self.file.blocks += [self._material(name), *([data] if data else [])]
        return name

    def _needed(self) -> Iterator[Any]:
        yield from (material, PBR, SURFACE.kind)
        for expr in self.all:
            if isinstance(expr, Call) and callable(expr.function) and expr.function not in _SYNTAX:
                yield expr.function
            elif isinstance(expr, Fixed):
                items = expr.value if isinstance(expr.value, tuple) else (expr.value,)
                yield from filter(callable, items)
            elif isinstance(expr, Setting):
                yield from (expr.kind, param) if expr.title and range_of(expr) else (expr.kind,)
            elif isinstance(expr, Routine):
                yield from (function, *(each.kind for each in expr.parameters))
            elif isinstance(expr, Table | Texels):
                yield Lookup if isinstance(expr, Table) else stored_image

    def _data(self, expr: Expr) -> list[str]:
        """What is too long to stand where it is used."""
        if isinstance(expr, Texels):
            self.names[expr.key] = f"{self.names[stored_image]}({self.file.array(expr.picture)})"
        elif isinstance(expr, Table):
            name = self.names[expr.key] = self.namer.claim(expr.title, upper=True)
            rows = [f"{INDENT}{index}: {number(expr.rows[index])}," for index in _bends(expr.rows)]
            return [f"{name} = {self.names[Lookup]}({{", *rows, "})"]
        elif isinstance(expr, Setting) and expr.kind is Mat4:
            name = self.names[expr.key] = self.namer.claim(expr.name, upper=True)
            rows = [number(row) for row in expr.value]
            return statement(f"{name} = ", bracketed(self.names[Mat4], rows), "")
        return []

    def _function(self, decorator: Any, name: str, routine: Routine, defaults: bool) -> list[str]:
        namer, names, parameters = Namer(self.namer.taken), dict(self.names), []
        for each in routine.parameters:
            names[each.key] = "s" if each is SURFACE else namer.claim(each.title)
            default = self._default(each) if defaults and isinstance(each, Setting) else ""
            parameters.append(f"{names[each.key]}: {self.names[each.kind]}{default}")
        header = bracketed(name, ["sh", *parameters] if defaults else parameters)
        end = f" -> {self.names[PBR]}:" if defaults else ":"
        body = Printer(self.description, names, namer).body(routine.result)
        return [f"@{self.names[decorator]}", *statement("def ", header, "", end), *body]

    def _routine(self, routine: Routine) -> list[str]:
        return self._function(function, self.names[routine.key], routine, defaults=False)

    def _material(self, name: str) -> list[str]:
        controls = [expr for expr in self.all if isinstance(expr, Setting) and expr.title]
        whole = Routine("", [SURFACE, *controls], self.description.result)
        return self._function(material, name, whole, defaults=True)

    def _default(self, setting: Setting) -> str:
        value, limits = number(setting.value), range_of(setting)
        if not limits:
            return f" = {value}"
        ends = [f"{name}={number(limit)}" for name, limit in limits.items()]
        return f" = {bracketed(self.names[param], [value, *ends]).text}"


def range_of(setting: Setting) -> dict[str, float]:
    """The limits that mean something. Blender lets a typed value pass them."""
    if setting.limits is None or isinstance(setting.value, tuple):
        return {}
    low, high = setting.limits
    limits = {"min": min(low, setting.value), "max": max(high, setting.value)}
    return {name: limit for name, limit in limits.items() if abs(limit) < _WIDEST_RANGE}


def _bends(rows: Rows) -> list[int]:
    """The rows between which the table runs straight."""

    def is_straight(start: int, end: int) -> bool:
        return all(
            abs(a + (b - a) * (index - start) / (end - start) - value)
            <= _STRAIGHT * max(abs(a), abs(b))
            for index in range(start + 1, end)
            for a, b, value in zip(rows[start], rows[end], rows[index], strict=True)
        )

    kept = [0]
    while (start := kept[-1]) < len(rows) - 1:
        kept.append(next(e for e in range(len(rows) - 1, start, -1) if is_straight(start, e)))
    return kept
