"""Reading the outside of a SPIR-V module."""

from __future__ import annotations

import struct
from collections import defaultdict

from .interface import Interface

_MAGIC = 0x07230203
_ENTRY_POINT, _EXECUTION_MODE, _FUNCTION_END, _VARIABLE = 15, 16, 56, 59
_INT, _FLOAT, _VECTOR, _RUNTIME_ARRAY, _STRUCT, _POINTER = 21, 22, 23, 29, 30, 32
_DECORATE, _MEMBER_DECORATE = 71, 72
_BUFFER_BLOCK, _ARRAY_STRIDE, _NON_WRITABLE, _BINDING, _SET, _OFFSET = 3, 6, 24, 33, 34, 35
_COMPUTE, _LOCAL_SIZE, _UNIFORM = 5, 17, 2


def read(code: bytes, entry: str) -> Interface:
    """See Interface."""
    module = _Module(code)
    entries = {
        struct.pack(f"<{len(words) - 2}I", *words[2:]).partition(b"\0")[0].decode(): words[1]
        for words in module.instructions[_ENTRY_POINT]
        if words[0] == _COMPUTE
    }
    found = Interface(list(entries))
    for function, mode, *sides in module.instructions[_EXECUTION_MODE]:
        if function == entries.get(entry) and mode == _LOCAL_SIZE:
            found.workgroup = tuple(sides)
    for pointer, variable, space, *_ in module.instructions[_VARIABLE] if len(entries) == 1 else ():
        marks = module.marks[variable]
        if _BINDING not in marks:
            continue
        block, place = module.types[pointer][2], (marks.get(_SET, 0), marks[_BINDING])
        if space == _UNIFORM and _BUFFER_BLOCK not in module.marks[block]:
            found.bindings[place], found.words = ("uniform", "", 0), module.words(block)
        else:
            is_fixed = _NON_WRITABLE in marks or _NON_WRITABLE in module.marks[block, 0]
            found.bindings[place] = "read-only" if is_fixed else "writable", *module.element(block)
    return found


def renamed(code: bytes, entry: str) -> bytes:
    """The module, with that name for its one entry. Languages differ in the names they reserve."""
    words, at = struct.unpack(f"<{len(code) // 4}I", code), 5
    while words[at] & 0xFFFF != _ENTRY_POINT:
        at += words[at] >> 16
    start = 4 * (at + 3)
    end = code.index(0, start) // 4 * 4 + 4
    name = entry.encode() + bytes(4 - len(entry.encode()) % 4)
    head = struct.pack("<I", words[at] + ((len(name) - (end - start)) // 4 << 16))
    return code[: 4 * at] + head + code[4 * at + 4 : start] + name + code[end:]


class _Module:
    def __init__(self, code: bytes) -> None:
        words = struct.unpack(f"<{len(code) // 4}I", code)
        self.instructions: dict[int, list[tuple[int, ...]]] = defaultdict(list)
        at, operation = 5, 0
        while at < len(words) and words[at] >> 16:
            count, operation = divmod(words[at], 1 << 16)
            self.instructions[operation].append(words[at + 1 : at + count])
            at += count
        if words[0] != _MAGIC or at != len(words) or operation != _FUNCTION_END:
            raise ValueError
        self.types = {
            number: (kind, *rest)
            for kind in (_INT, _FLOAT, _VECTOR, _RUNTIME_ARRAY, _STRUCT, _POINTER)
            for number, *rest in self.instructions[kind]
        }
        self.marks: dict[object, dict[int, int]] = defaultdict(dict)
        for target, mark, *value in self.instructions[_DECORATE]:
            self.marks[target][mark] = value[0] if value else 0
        for target, member, mark, *value in self.instructions[_MEMBER_DECORATE]:
            self.marks[target, member][mark] = value[0] if value else 0

    def words(self, number: int, depth: int = 0) -> dict[int, str] | None:
        """The scalars of a type, by their word. None if it has an array or a matrix."""
        kind, *rest = self.types.get(number, (0,))
        if kind in (_INT, _FLOAT):
            return {0: f"{'f' if kind == _FLOAT else 'i' if rest[1] else 'u'}{rest[0]}"}
        if kind == _VECTOR and rest[1] <= 4 and (scalar := self.words(rest[0], depth)):
            return dict.fromkeys(range(rest[1]), scalar[0])
        if kind != _STRUCT or depth > 1:  # Compilers wrap a block in one more struct.
            return None
        words = {}
        for index, member in enumerate(rest):
            if (inner := self.words(member, depth + 1)) is None:
                return None
            first = self.marks[number, index].get(_OFFSET, 0) // 4
            words.update({first + offset: scalar for offset, scalar in inner.items()})
        return words

    def element(self, block: int) -> tuple[str, int]:
        """The scalar and the stride of a block that is one array."""
        kind, *members = self.types.get(block, (0,))
        array = self.types.get(members[0], (0,)) if kind == _STRUCT and members else (0,)
        if array[0] != _RUNTIME_ARRAY:
            return "", 0
        scalar = (self.words(array[1], depth=2) or {0: ""})[0]
        return scalar, self.marks[members[0]].get(_ARRAY_STRIDE, 0)
