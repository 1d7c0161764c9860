"""Names and counts, as they appear in files and messages."""

from __future__ import annotations

from collections.abc import Iterable


def distinct_names(names: Iterable[str]) -> list[str]:
    """The names, with a number after each that an earlier one has taken, whatever its case."""
    counts: dict[str, int] = {}
    result = []
    for name in names:
        free, key = name, name.casefold()
        while free.casefold() in counts:
            counts[key] += 1
            free = f"{name}_{counts[key]}"
        counts[free.casefold()] = 1
        result.append(free)
    return result


def listed(names: Iterable[str]) -> str:
    """Each once, and of many only the first few."""
    names = list(dict.fromkeys(names))
    if len(names) <= 4:
        return ", ".join(names)
    return f"{', '.join(names[:3])} and {len(names) - 3} more"


def counted(count: int, noun: str) -> str:
    """As "1 set" and "2 sets"."""
    return f"{count:,} {noun}{'s' * (count != 1)}"
