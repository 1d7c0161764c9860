"""Moving a traced kernel's large values out of FXC's 4,096 registers, into a buffer.

A variable, argument or result of a large type becomes the address of its words, of which each
thread has a row. WGSL has no recursion, so all room is laid out here: a function's lies above that
of the functions that it calls. No traced name has a doubled underscore, as those added here do.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from .accessors import TABLES_AT, Accessors
from .syntax import Token, Types, listed, names_in, parse, statements, written

Tokens = Sequence[Token]

_POINTER = "ptr<function, "


class Spilled(NamedTuple):
    source: str  # changed line for line, with more at its end
    words: int  # that each thread of a dispatch needs in the first buffer
    tables: bytes  # the second buffer


def spilled(source: str, most: int, slot: int, group: tuple[int, int, int]) -> Spilled | None:
    """With each value that holds an array and over `most` numbers in two buffers from `slot` on.

    None if there is no such value, or if the source has been edited into another form.
    """
    module = _Module(Types(source), most)
    try:
        changed = "".join(map(module.declaration, statements(parse(source))))
    except (LookupError, ValueError):
        return None
    words, tables = max(module.tops.values()), bytes(module.table_bytes)
    if not words and not tables:
        return None
    return Spilled(changed + module.accessors.source(slot, group, bool(tables)), words, tables)


class _Signature(NamedTuple):
    copied: dict[int, str]  # the parameters that a store through another could reach, with types
    result: str | None  # if it is large


class _Value(NamedTuple):
    text: str
    kind: str | None = None  # if it is large, and so the text is its address


class _Module:
    def __init__(self, types: Types, most: int) -> None:
        self.types, self._most = types, most
        self.accessors = Accessors(types, self.is_large)
        self.shared: dict[str, str] = {}  # the large ones so far, with their types
        self.tables: dict[str, str] = {}  # the same
        self.table_bytes = bytearray()
        self.functions: dict[str, _Signature] = {}  # those that take or give a large value
        self.tops: dict[str, int] = {}  # where each function's room ends

    def is_large(self, kind: str) -> bool:
        return self.types.holds_array(kind) and self.types.words(kind) > self._most

    def declaration(self, tokens: Tokens) -> str:
        words = [token.text for token in tokens]
        if words[0] == "var" and self.is_large(kind := words[words.index(":") + 1]):
            return self._global(words[words.index(":") - 1], kind, tokens)
        return self._function(words, tokens) if "fn" in words else written(tokens)

    def _global(self, name: str, kind: str, tokens: Tokens) -> str:
        text = written(tokens)
        if tokens[2].text == "workgroup":
            self.shared[name] = kind
            return text
        self.tables[name], address = kind, TABLES_AT + len(self.table_bytes) // 4
        self.table_bytes += self.types.packed(kind, tokens[-3:-1])
        return "\n" * text.count("\n") + f"const {name} = {address}u;"

    def _function(self, words: list[str], tokens: Tokens) -> str:
        at = words.index("fn") + 2
        bracket, body = tokens[at], tokens[-1]
        result = words[-2] if "->" in words and self.is_large(words[-2]) else None
        parameters = ["result__: u32"] if result else []
        large, by_value = dict[str, str](), dict[int, str]()
        for number, parameter in enumerate(listed(bracket)):
            name, given = parameter[0].text, parameter[-1].text
            kind = given[len(_POINTER) : -1] if given.startswith(_POINTER) else given
            if self.is_large(kind):
                large[name] = kind
                by_value |= {number: kind} if kind == given else {}
            parameters.append(f"{name}: u32" if name in large else written(parameter).strip())
        called = set(names_in(body.inner)) & self.tops.keys()
        function = _Function(self, max((self.tops[n] for n in called), default=0), result)
        text = function.block(body.inner, self.tables | large)
        if words[0] == "@":
            parameters.append("@builtin(num_workgroups) groups__: vec3u")
            text = " spill__begin(invocation, groups__);" + text
        copied = by_value if len(by_value) < len(large) else {}
        self.tops[words[at - 1]] = function.top
        if large or result:
            self.functions[words[at - 1]] = _Signature(copied, result)
        returns = " -> u32" if result else written(tokens[at + 1 : -1])
        head = written(tokens[:at]) + bracket.around(", ".join(parameters)) + returns
        return head + body.around(text)


class _Function:
    """Rewrites one body."""

    def __init__(self, module: _Module, bottom: int, result: str | None) -> None:
        self._module, self._types, self._access = module, module.types, module.accessors
        self._bottom, self._result = bottom, result
        self.top = bottom
        self._taken: list[range] = []
        # The names in scope, with the types of the large ones. Any may hide a name at file scope.
        self._locals: dict[str, str | None] = {}

    def _room(self, kind: str) -> str:
        """The lowest address that is free for such a value."""
        start, size = self._bottom, self._types.words(kind)
        for taken in sorted(self._taken, key=lambda each: each.start):
            if taken.start - start >= size:
                break
            start = taken.stop
        self._taken.append(range(start, start + size))
        self.top = max(self.top, start + size)
        return f"{start}u"

    def block(self, tokens: Tokens, names: Mapping[str, str | None]) -> str:
        """A name keeps its room until the last statement that mentions it."""
        outer, self._locals, before = self._locals, dict(names), self._taken
        each = list(statements(tokens))
        last = {name: at for at, statement in enumerate(each) for name in names_in(statement)}
        kept: list[tuple[int, range]] = []
        pieces = []
        for at, statement in enumerate(each):
            kept = [(until, room) for until, room in kept if until >= at]
            self._taken = [*before, *(room for _, room in kept)]
            first = len(self._taken)
            pieces.append(self._statement(statement))
            if statement[0].text in ("let", "var") and self._locals[statement[1].text]:
                kept += [(last[statement[1].text], room) for room in self._taken[first:]][:1]
        self._locals, self._taken = outer, before
        return "".join(pieces)

    def _statement(self, tokens: Tokens) -> str:
        words, space = [token.text for token in tokens], tokens[0].space
        if words[0] == "return" and self._result:
            given = self._value(tokens[1:-1]).text.strip()
            return f"{space}return {self._access.store(self._result, 'result__', given)};"
        if words[0] == "for":
            outer, self._locals = self._locals, self._locals | {tokens[1].inner[1].text: None}
            text, self._locals = self._value(tokens).text, outer
            return text
        if "=" not in words:
            return self._value(tokens).text
        at = words.index("=")
        if words[0] in ("let", "var"):
            return self._declare(tokens[:at], tokens[at + 1 : -1]) + ";"
        value = self._value(tokens[at + 1 : -1])
        if whole := self._locals.get(name := _root(tokens[0])):
            address, kind, _ = self._follow(name, whole, tokens[:at], 1)
            return f"{space}{self._access.store(kind, address, value.text.strip())};"
        if value.kind:
            place, indices, _, _ = self._follow_shared(tokens[:at], 0)
            return f"{space}{self._access.exchange(value.kind, value.text, place, indices, False)};"
        return f"{self._value(tokens[:at]).text} ={value.text};"

    def _declare(self, head: Tokens, tokens: Tokens) -> str:
        first, name = len(self._taken), head[1].text
        text, kind = self._value(tokens)
        self._locals[name] = kind
        if kind is None:
            return f"{written(head)} ={text}"
        # What a call or a constructor has just filled needs no copy.
        if [token.text for token in tokens[1:]] != ["("]:
            text = " " + self._access.store(kind, self._room(kind), text.strip())
            self._taken.insert(first, self._taken.pop())
        return f"{head[0].space}let {name} ={text}"

    def _value(self, tokens: Tokens) -> _Value:
        """Any run of tokens. No operator takes a large value, so one of those stands alone."""
        if [token.text for token in tokens[:-1]] == ["&"] and self._locals.get(tokens[1].text):
            tokens = tokens[1:]
        pieces, kind, at = [], None, 0
        while at < len(tokens):
            token = tokens[at]
            if found := self._spilled(tokens, at):
                address, kind, at = found
                pieces.append(token.space + self._access.load(kind, address))
            elif token.text in self._module.functions and token.text not in self._locals:
                pieces.append(token.space + self._call(token.text, tokens[at + 1]))
                at += 2
            else:
                is_block = token.text == "{"
                inner = self.block(token.inner, self._locals) if is_block else self._inside(token)
                pieces.append(token.around(inner))
                at += 1
        return _Value("".join(pieces), kind if kind and self._module.is_large(kind) else None)

    def _inside(self, token: Token) -> str:
        return self._value(token.inner).text if token.inner else ""

    def _call(self, name: str, bracket: Token) -> str:
        copied, result = self._module.functions[name]
        arguments = [self._room(result)] if result else []
        for number, tokens in enumerate(listed(bracket)):
            text = self._value(tokens).text.strip()
            kind = copied.get(number)
            arguments.append(self._access.store(kind, self._room(kind), text) if kind else text)
        return f"{name}({', '.join(arguments)})"

    def _spilled(self, tokens: Tokens, at: int) -> tuple[str, str, int] | None:
        """The address and type of what begins here, if that is in the buffer, and its end."""
        name, module = _root(tokens[at]), self._module
        if name in self._locals:
            whole = self._locals[name]
            return self._follow(name, whole, tokens, at + 1) if whole else None
        if name in module.shared:
            place, indices, kind, end = self._follow_shared(tokens, at)
            if not module.is_large(kind):
                return None
            return self._access.exchange(kind, self._room(kind), place, indices, True), kind, end
        if module.is_large(name) and at + 1 < len(tokens) and tokens[at + 1].text == "(":
            room = self._room(name)
            values = [self._value(each).text.strip() for each in listed(tokens[at + 1])]
            return self._follow(self._access.make(name, room, values), name, tokens, at + 2)
        if name in module.functions and (result := module.functions[name].result):
            return self._follow(self._call(name, tokens[at + 1]), result, tokens, at + 2)
        return None

    def _follow(self, address: str, kind: str, tokens: Tokens, at: int) -> tuple[str, str, int]:
        """Takes the members and elements that come next."""
        while at < len(tokens):
            if tokens[at].text == "[" and (array := self._types.array(kind)):
                kind = array[0]
                address += f" + u32({self._inside(tokens[at])}) * {self._types.words(kind)}u"
            elif member := self._types.member(kind, tokens[at].text):
                address, kind = f"{address} + {member.offset}u", member.kind
            else:
                break
            at += 1
        return address, kind, at

    def _follow_shared(self, tokens: Tokens, at: int) -> tuple[str, list[str], str, int]:
        """The same from workgroup memory, which stays where it is."""
        place, indices = tokens[at].text, []
        kind, at = self._module.shared[place], at + 1
        while at < len(tokens) and self._module.is_large(kind):
            if tokens[at].text == "[" and (array := self._types.array(kind)):
                place, kind = place + "[{}]", array[0]
                indices.append(self._inside(tokens[at]))
            elif member := self._types.member(kind, tokens[at].text):
                place, kind = place + member.step, member.kind
            else:
                break
            at += 1
        return place, indices, kind, at


def _root(token: Token) -> str:
    """The name, also of a pointer that is followed, as in `(*name)`."""
    is_followed = token.text == "(" and len(token.inner) == 2 and token.inner[0].text == "*"
    return token.inner[1].text if is_followed else token.text
