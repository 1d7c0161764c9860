"""Reading the outside of a WGSL kernel, where it is spelled plainly. The compiler sees the rest."""

from __future__ import annotations

import re

from .interface import Interface, uncommented

_ATTRIBUTES = r"((?:@\w+\s*(?:\([^()]{0,200}\)\s*)?){1,4})"
_FUNCTION = re.compile(_ATTRIBUTES + r"fn\s+(\w+)")
_VARIABLE = re.compile(_ATTRIBUTES + r"var\s*<([\w\s,]{1,40})>\s*\w+\s*:([^;]{1,200});")
_NUMERIC = re.compile(r"(?:atomic<|vec([234])<?)?([fiu])(?:32>?)?")


def read(code: bytes, entry: str) -> Interface:
    """See Interface."""
    text = uncommented(code)
    entries = {name: marks for marks, name in _FUNCTION.findall(text) if "@compute" in marks}
    found = Interface(list(entries))
    if sides := re.search(r"@workgroup_size\s*\(([\d\siu,]+)\)", entries.get(entry, "")):
        found.workgroup = (*map(int, re.findall(r"\d+", sides[1])), 1, 1)[:3]
    for marks, space, spaced in _VARIABLE.findall(text) if len(entries) == 1 else ():
        numbers, kind = dict(re.findall(r"@(\w+)\s*\(\s*(\d+)", marks)), "".join(spaced.split())
        if not {"group", "binding"} <= numbers.keys():
            continue
        access = "writable" if "write" in space else "read-only"
        scalar, count = _numeric(kind.removeprefix("array<").removesuffix(">"))
        if "uniform" in space:
            access, found.words = "uniform", _words(text, kind)
        stride = 16 if count == 3 else 4 * count
        found.bindings[int(numbers["group"]), int(numbers["binding"])] = access, scalar, stride
    return found


def _numeric(kind: str) -> tuple[str, int]:
    found = _NUMERIC.fullmatch(kind)
    return (f"{found[2]}32", int(found[1] or 1)) if found else ("", 0)


def _words(text: str, name: str) -> dict[int, str] | None:
    struct = re.search(rf"\bstruct\s+{re.escape(name)}\s*\{{([^{{}}]*)\}}", text)
    if struct is None:
        return None
    words, offset = {}, 0
    for member in filter(None, "".join(struct[1].split()).split(",")):
        scalar, count = _numeric(member.partition(":")[2])
        aligned = re.match(r"@align\(([1-9]\d{0,3})\)", member)  # as Slang writes it
        if not count or member.count("@") > bool(aligned):
            return None
        offset += -offset % max(int(aligned[1]) // 4 if aligned else 1, 4 if count == 3 else count)
        words.update(dict.fromkeys(range(offset, offset + count), scalar))
        offset += count
    return words
