"""What is said of a kernel that is not as its manifest has it, by the host and the worker alike."""

from __future__ import annotations

from collections.abc import Sequence


def missing_entry(entry: str, names: Sequence[str]) -> str:
    """The message for code that has these entries, and not that one."""
    for name in names:
        if name.startswith("_Z") and f"{len(entry)}{entry}" in name:
            return f'its entry {entry} is mangled, as {name}: declare it extern "C"'
    others = ", ".join([name for name in names if not name.startswith("_Z")][:8])
    return f"it has no entry named {entry}" + (f", only {others}" if others else "")


def fits(found: Sequence[int], wanted: Sequence[int]) -> bool:
    """Compares the bytes of a kernel's arguments. The first, Params, may lack its last padding."""
    return bool(found) and [-(-found[0] // 16) * 16, *found[1:]] == list(wanted)
