"""The WGSL functions through which a spilled value is read and written. See spilling.py."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import groupby

from .long_stores import MOST_IN_A_ROW
from .syntax import Types

TABLES_AT = 1 << 31  # Addresses from here on lie in a second buffer, which all threads read.
_GATHERED_ROWS = 256

# Neighbouring threads have neighbouring words, which a GPU fetches together.
_PRELUDE = """
@group(0) @binding({slot}) var<storage, read_write> spill__words: array<u32>;
@group(0) @binding({next_slot}) var<storage, read> spill__tables: array<u32>;
var<private> spill__thread: u32;
var<private> spill__threads: u32;
var<private> spill__gathered: array<vec4u, {rows}>;
fn spill__begin(thread: vec3u, groups: vec3u) {{
    let size = groups * vec3u{group};
    spill__thread = thread.x + size.x * (thread.y + size.y * thread.z);
    spill__threads = size.x * size.y * size.z;
}}
fn spill__read(at: u32) -> u32 {{
    {table}
    return spill__words[at * spill__threads + spill__thread];
}}
fn spill__write(at: u32, word: u32) {{ spill__words[at * spill__threads + spill__thread] = word; }}
fn spill__copy(at: u32, source: u32, count: u32) -> u32 {{
    for (var i = 0u; i < count; i++) {{ spill__write(at + i, spill__read(source + i)); }}
    return at;
}}
fn spill__clear(at: u32, count: u32) -> u32 {{
    for (var i = 0u; i < count; i++) {{ spill__write(at + i, 0u); }}
    return at;
}}
fn spill__flush(at: u32, count: u32) {{
    for (var i = 0u; i < count; i++) {{ spill__write(at + i, spill__gathered[i / 4u][i % 4u]); }}
}}
"""
_TABLE = f"if (at >= {TABLES_AT}u) {{ return spill__tables[at - {TABLES_AT}u]; }}"


class Accessors:
    """Each method gives a call, and declares its function on first use.

    A value of a large type stands for its address, and a call that fills one gives that back.
    """

    def __init__(self, types: Types, is_large: Callable[[str], bool]) -> None:
        self._types, self._is_large = types, is_large
        self._names: dict[str, str] = {}  # by all that follows the name

    def source(self, slot: int, group: tuple[int, int, int], has_tables: bool) -> str:
        prelude = _PRELUDE.format(
            slot=slot,
            next_slot=slot + 1,
            rows=_GATHERED_ROWS,
            group=tuple(group),
            table=_TABLE if has_tables else "",
        )
        return prelude + "".join(f"fn {name}{rest}\n" for rest, name in self._names.items())

    def _declared(self, rest: str) -> str:
        return self._names.setdefault(rest, f"spill__{len(self._names)}")

    def load(self, kind: str, at: str) -> str:
        if self._is_large(kind):
            return at
        if members := self._types.members(kind):
            parts = ", ".join(self.load(each.kind, f"at + {each.offset}u") for each in members)
            name = self._declared(f"(at: u32) -> {kind} {{ return {kind}({parts}); }}")
            return f"{name}({at})"
        return f"{'bool' if kind == 'bool' else f'bitcast<{kind}>'}(spill__read({at}))"

    def store(self, kind: str, at: str, value: str) -> str:
        if self._is_large(kind):
            return f"spill__copy({at}, {value}, {self._types.words(kind)}u)"
        if self._types.members(kind):
            body = self._writes(0, self._words(kind, "value"))
            return f"{self._declared(f'(at: u32, value: {kind}) {{ {body} }}')}({at}, {value})"
        return f"spill__write({at}, {self._words(kind, value)[0]})"

    def _words(self, kind: str, value: str) -> list[str]:
        if members := self._types.members(kind):
            return [word for each in members for word in self._words(each.kind, value + each.step)]
        return [f"u32({value})" if kind == "bool" else f"bitcast<u32>({kind}({value}))"]

    @staticmethod
    def _writes(offset: int, words: Sequence[str]) -> str:
        if len(words) <= MOST_IN_A_ROW:
            return "".join(f"spill__write(at + {at}u, {x}); " for at, x in enumerate(words, offset))
        text = ""
        for start in range(0, len(words), 4 * _GATHERED_ROWS):
            some = words[start : start + 4 * _GATHERED_ROWS]
            for at in range(0, len(some), 4):
                row = [*some[at : at + 4], "0u", "0u", "0u"][:4]
                text += f"spill__gathered[{at // 4}] = vec4u({', '.join(row)}); "
            text += f"spill__flush(at + {offset + start}u, {len(some)}u); "
        return text

    def make(self, kind: str, at: str, values: Sequence[str]) -> str:
        """As the type's constructor."""
        if not values:
            return f"spill__clear({at}, {self._types.words(kind)}u)"
        parameters, body = "", ""
        numbered = enumerate(self._types.members(kind))
        for is_large, run in groupby(numbered, lambda each: self._is_large(each[1].kind)):
            members = {f"m{number}": member for number, member in run}
            words = []
            for name, member in members.items():
                parameters += f", {name}: {'u32' if is_large else member.kind}"
                if is_large:
                    body += self.store(member.kind, f"at + {member.offset}u", name) + "; "
                else:
                    words += self._words(member.kind, name)
            body += self._writes(next(iter(members.values())).offset, words)
        name = self._declared(f"(at: u32{parameters}) -> u32 {{ {body}return at; }}")
        return f"{name}({at}, {', '.join(values)})"

    def exchange(self, kind: str, at: str, place: str, indices: Sequence[str], inward: bool) -> str:
        """Copies from a place in workgroup memory, or to it. The place has `{}` for each index."""
        names = [f"index__{number}" for number in range(len(indices))]
        parameters = "".join(f", {name}: u32" for name in names)
        body = self._moves(kind, "at__", place.format(*names), inward)
        name = self._declared(f"(at__: u32{parameters}) -> u32 {{ {body} return at__; }}")
        return f"{name}({', '.join([at, *(f'u32({index})' for index in indices)])})"

    def _moves(self, kind: str, at: str, place: str, inward: bool) -> str:
        if not self._is_large(kind):
            move = self.store(kind, at, place) if inward else f"{place} = {self.load(kind, at)}"
            return move + ";"
        if array := self._types.array(kind):
            (element, length), i = array, f"i__{place.count('[')}"
            at = f"{at} + {i} * {self._types.words(element)}u"
            body = self._moves(element, at, f"{place}[{i}]", inward)
            return f"for (var {i} = 0u; {i} < {length}u; {i}++) {{ {body} }}"
        return " ".join(
            self._moves(member, f"{at} + {offset}u", place + step, inward)
            for step, member, offset in self._types.members(kind)
        )
