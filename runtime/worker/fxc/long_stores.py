"""FXC takes minutes over some hundred stores to a buffer in a row, and no time over a loop."""

from __future__ import annotations

import re

MOST_IN_A_ROW = 16

_SETTER = re.compile(r"^fn (\w+)\(index: i32, value: .*\{\n(?:    .*\n)+\}", re.MULTILINE)
_STORE = re.compile(r"^    (\w+)\[(\w+)(?: \+ (\d+))?\] =", re.MULTILINE)


def storing_in_loops(source: str) -> str:
    """A long element of a buffer is gathered first. The source is changed line for line."""

    def changed(setter: re.Match[str]) -> str:
        stores = _STORE.findall(setter[0])
        if (count := len(stores)) <= MOST_IN_A_ROW:
            return setter[0]
        buffer, first, _ = stores[0]
        unit = re.search(rf"var<storage, read_write> {buffer}: array<(\w+)>;", source)
        if not unit or stores != [(buffer, first, str(at or "")) for at in range(count)]:
            return setter[0]
        gathered = f"gathered__{setter[1]}"
        text = _STORE.sub(lambda store: f"    {gathered}[{store[3] or 0}] =", setter[0])
        step = f"{buffer}[{first} + i__] = {gathered}[i__];"
        return (
            f"{text[:-1]}for (var i__ = 0; i__ < {count}; i__++) {{ {step} }} }} "
            f"var<private> {gathered}: array<{unit[1]}, {count}>;"
        )

    return _SETTER.sub(changed, source)
