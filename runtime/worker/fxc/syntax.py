"""Traced WGSL as nested tokens, and its types as rows of words."""

from __future__ import annotations

import re
import struct
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_TYPE = r"(?:array<)+\w+(?:<bool>)?(?:, \d+>)+|vec\d<bool>"
_TOKEN = re.compile(
    r"((?:\s|/\*.*?\*/|//.*)*)"
    rf"(ptr<function, (?:{_TYPE}|\w+)>|{_TYPE}|\d[\w.]*|\.?\w+|[-+*/|&^<>=!]=|->|\S|$)"
)
_STRUCT = re.compile(r"^struct (\w+) \{\n(.*?)^\}", re.MULTILINE | re.DOTALL)
_FIELD = re.compile(r"(\w+): (.*),")
_ARRAY = re.compile(r"array<(.*), (\d+)>")
_VECTOR = re.compile(r"vec(\d)([fiu]|<bool>)")
_CLOSING = {"(": ")", "[": "]", "{": "}"}


class Token(NamedTuple):
    """A word or sign. A whole type is one, and an opening bracket holds all up to its end."""

    space: str  # before it
    text: str
    inner: Sequence[Token] = ()
    end: str = ""

    def around(self, inner: str) -> str:
        return self.space + self.text + inner + self.end


def parse(source: str) -> list[Token]:
    """The tokens, which `written` makes the same source again."""
    levels: list[list[Token]] = [[]]
    for space, text in _TOKEN.findall(source):
        if text in _CLOSING.values():
            inner = levels.pop()
            levels[-1][-1] = levels[-1][-1]._replace(inner=inner, end=space + text)
        else:
            levels[-1].append(Token(space, text))
            if text in _CLOSING:
                levels.append([])
    return levels[0]


def written(tokens: Sequence[Token]) -> str:
    return "".join(token.around(written(token.inner)) for token in tokens)


def names_in(tokens: Sequence[Token]) -> Iterator[str]:
    for token in tokens:
        yield token.text
        yield from names_in(token.inner)


def statements(tokens: Sequence[Token]) -> Iterator[Sequence[Token]]:
    """Each up to its semicolon, or up to the end of its block."""
    start = 0
    for end, token in enumerate(tokens, 1):
        if token.text in (";", "{") or end == len(tokens):
            yield tokens[start:end]
            start = end


def listed(bracket: Token) -> list[list[Token]]:
    """What commas part inside it."""
    items: list[list[Token]] = [[]]
    for token in bracket.inner:
        if token.text == ",":
            items.append([])
        else:
            items[-1].append(token)
    return [item for item in items if item]


class Member(NamedTuple):
    step: str  # as in `.x` or `[3]`
    kind: str
    offset: int


class Types:
    """Those of one source, by their names in it. Their numbers lie end to end, a word each."""

    def __init__(self, source: str) -> None:
        self._structs = {name: _FIELD.findall(body) for name, body in _STRUCT.findall(source)}
        self._words: dict[str, int] = {}
        self.named = [*self._structs, *dict.fromkeys(re.findall(_TYPE, source))]

    @staticmethod
    def array(kind: str) -> tuple[str, int] | None:
        """An array's element and length."""
        return (found[1], int(found[2])) if (found := _ARRAY.fullmatch(kind)) else None

    def members(self, kind: str) -> list[Member]:
        """A scalar has none."""
        if array := self.array(kind):
            parts = [(f"[{index}]", array[0]) for index in range(array[1])]
        elif vector := _VECTOR.fullmatch(kind):
            scalar = "bool" if vector[2] == "<bool>" else f"{vector[2]}32"
            parts = [(f".{name}", scalar) for name in "xyzw"[: int(vector[1])]]
        else:
            parts = [(f".{name}", field) for name, field in self._structs.get(kind, ())]
        members, offset = [], 0
        for step, member in parts:
            members.append(Member(step, member, offset))
            offset += self.words(member)
        return members

    def member(self, kind: str, step: str) -> Member | None:
        """A field or a component."""
        members = self.members(kind) if step.startswith(".") else []
        return next((member for member in members if member.step == step), None)

    def words(self, kind: str) -> int:
        if kind not in self._words:
            self._words[kind] = sum(self.words(each.kind) for each in self.members(kind)) or 1
        return self._words[kind]

    def packed(self, kind: str, literal: Sequence[Token]) -> bytes:
        """The words of a constant."""
        members = self.members(kind)
        if not members:
            text = "".join(names_in(literal)).removeprefix("i32(").removesuffix("u")
            if kind == "f32":
                return struct.pack("<f", float(text))
            number = text == "true" if kind == "bool" else int(text)
            return struct.pack("<I", number % 2**32)
        if not (given := listed(literal[1])):
            return bytes(4 * self.words(kind))
        given *= len(members) // len(given)  # A vector may name one number for all.
        return b"".join(self.packed(each.kind, x) for each, x in zip(members, given, strict=True))

    def holds_array(self, kind: str) -> bool:
        fields = self._structs.get(kind, ())
        return bool(self.array(kind)) or any(self.holds_array(field) for _, field in fields)
