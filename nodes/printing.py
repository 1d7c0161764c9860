"""Expressions as Python statements. A file's text appears only as a literal or a made-up name."""

from __future__ import annotations

import inspect
import math
import operator
import struct
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ..edsl.lib.bsdf import BSDF
from .expression import OPERATORS, Call, Expr, Field, Fixed, Items, Routine, Setting, in_order
from .material import Description
from .naming import Namer

WIDTH = 100
INDENT = "    "
_LONGEST_INLINE = 44
_ATOM, _UNARY, _COMPARISON = 9, 7, 1
_RANKS = {"*": 6, "/": 6, "%": 6, "@": 6, "+": 5, "-": 5, "&": 4, "|": 3}


class Text(NamedTuple):
    """An expression. One in brackets also has its pieces, so that it can be spread over lines."""

    text: str
    rank: int = _ATOM
    head: str = ""
    items: Sequence[str] = ()

    def within(self, rank: int) -> str:
        return self.text if self.rank >= rank else f"({self.text})"


def bracketed(head: str, items: Sequence[str]) -> Text:
    """A call, or with no head a tuple."""
    comma = "," if not head and len(items) == 1 else ""
    return Text(f"{head}({', '.join(items)}{comma})", _ATOM, head, items)


def statement(start: str, value: Text, indent: str = INDENT, end: str = "") -> list[str]:
    """The lines of `start`, `value` and `end`."""
    line = f"{indent}{start}{value.text}{end}"
    if len(line) <= WIDTH or not value.items:
        return [line]
    items = [f"{indent}{INDENT}{item}," for item in value.items]
    return [f"{indent}{start}{value.head}(", *items, f"{indent}){end}"]


def number(value: Any) -> str:
    """The shortest text that gives the same 32-bit float. Tuples are gone through."""
    if isinstance(value, tuple):
        return bracketed("", [number(item) for item in value]).text
    if not isinstance(value, float):
        return repr(value)
    if not math.isfinite(value) or abs(value) > 3.4028235e38:
        return f'float("{value}")'
    shorter = (float(f"{value:.{digits}g}") for digits in range(1, 10))
    bits = struct.pack("f", value)
    fitting = (x for x in shorter if abs(x) <= 3.4028235e38 and struct.pack("f", x) == bits)
    return repr(next(fitting, value))


def quoted(text: str) -> str:
    """A string literal of one line."""
    literal = repr(text)
    return literal if '"' in text else f'"{literal[1:-1]}"'


class Printer:
    """Prints the body of one function. `names` has what it may refer to, by key or by object."""

    def __init__(self, description: Description, names: Mapping[Any, str], namer: Namer) -> None:
        self._description, self._names, self._namer = description, names, namer
        self._texts: dict[str, Text] = {}
        self._traced: set[str] = set()

    def body(self, result: Expr) -> list[str]:
        """The statements that compute and return `result`."""
        order, lines = list(in_order([result])), []
        uses = Counter(part.key for expr in order for part in expr.parts)
        for expr in order:
            is_parameter = isinstance(expr, Setting) and bool(expr.title)
            if expr.varies or is_parameter or any(p.key in self._traced for p in expr.parts):
                self._traced.add(expr.key)
            text = self._text(expr)
            if expr.parts and expr is not result and self._needs_name(expr, text, uses[expr.key]):
                name = self._namer.claim(self._title(expr))
                lines += statement(f"{name} = ", text)
                text = Text(name)
            self._texts[expr.key] = text
        return lines + statement("return ", self._texts[result.key])

    def _needs_name(self, expr: Expr, text: Text, uses: int) -> bool:
        title = self._description.titles.get(expr.key)
        if title in self._description.labels or len(text.text) > _LONGEST_INLINE:
            return True
        return uses > 1 and not (isinstance(expr, Field) and not expr.parts[0].parts)

    def _title(self, expr: Expr) -> str:
        if title := self._description.titles.get(expr.key):
            return title
        if isinstance(expr, Call) and expr.function not in (*OPERATORS, operator.getitem):
            function = expr.function
            is_routine = isinstance(function, Routine)
            return function.title if is_routine else str(getattr(function, "__name__", function))
        return expr.name if isinstance(expr, Field) else "value"

    def _text(self, expr: Expr) -> Text:
        if expr.key in self._names:
            return Text(self._names[expr.key])
        if isinstance(expr, Fixed):
            return self._plain(expr.value)
        if isinstance(expr, Setting):
            is_vector = isinstance(expr.value, tuple)
            return self._typed(expr) if is_vector else self._plain(expr.value)
        parts = [self._operand(part, expr) for part in expr.parts]
        if isinstance(expr, Items):
            return bracketed("", [part.text for part in parts])
        if isinstance(expr, Field):
            return Text(f"{parts[0].within(_ATOM)}.{expr.name}")
        if not isinstance(expr, Call):
            raise TypeError(f"a {type(expr).__name__} cannot be printed")
        return self._call(expr, parts)

    def _operand(self, part: Expr, whole: Expr) -> Text:
        # Between plain numbers, Python would do the arithmetic, by its own rules.
        if isinstance(part, Setting) and part.key not in self._names and isinstance(whole, Call):
            converts = isinstance(whole.function, type | Routine) or _is_shader(whole.function)
            if whole.key not in self._traced and not converts:
                return self._typed(part)
        return self._texts[part.key]

    def _typed(self, setting: Setting) -> Text:
        values = setting.value if isinstance(setting.value, tuple) else (setting.value,)
        return bracketed(self._names[setting.kind], [number(value) for value in values])

    def _plain(self, value: Any) -> Text:
        if isinstance(value, tuple):
            return bracketed("", [self._plain(item).text for item in value])
        if isinstance(value, str):
            return Text(quoted(value))
        if callable(value):
            return Text(self._names[value])
        text = number(value)
        return Text(text, _UNARY if text.startswith("-") else _ATOM)

    def _call(self, expr: Call, parts: list[Text]) -> Text:
        function = expr.function
        if symbol := OPERATORS.get(function):
            rank = _RANKS.get(symbol, _COMPARISON)
            left = parts[0].within(rank + (rank == _COMPARISON))
            return Text(f"{left} {symbol} {parts[1].within(rank + 1)}", rank)
        if function is operator.neg:
            return Text(f"-{parts[0].within(_ATOM)}", _UNARY)
        if function is operator.getitem:
            return Text(f"{parts[0].within(_ATOM)}[{parts[1].text}]")
        positional, named = expr.split(parts)
        if isinstance(function, str):
            head, positional = f"{positional[0].within(_ATOM)}.{function}", positional[1:]
        else:
            head = self._names[function.key if isinstance(function, Routine) else function]
        defaults = _defaults(function)
        items = [f"{k}={each.text}" for k, each in named.items() if each.text != defaults.get(k)]
        return bracketed(head, [*(each.text for each in positional), *items])


def _is_shader(function: Any) -> bool:
    return getattr(function, "__module__", "") == BSDF.__module__


def _defaults(function: Any) -> dict[str, str]:
    """The text of the arguments that need not be given."""
    if not inspect.isfunction(function := getattr(function, "__wrapped__", function)):
        return {}
    defaults = {name: each.default for name, each in inspect.signature(function).parameters.items()}
    return {
        name: quoted(value) if isinstance(value, str) else number(value)
        for name, value in defaults.items()
        if isinstance(value, str | int | float)
    }
