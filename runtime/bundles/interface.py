"""What the readers of source and artifacts find."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

_COMMENT = re.compile(r"//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)


@dataclass
class Interface:
    """An entry's outside. What a file does not tell is left empty."""

    entries: list[str] | None = None
    workgroup: tuple[int, ...] = ()
    most_threads: int = 0
    argument_bytes: list[int] = field(default_factory=list)
    # By group and slot: "uniform", "read-only" or "writable"; an element's scalar; its stride.
    bindings: dict[tuple[int, int], tuple[str, str, int]] = field(default_factory=dict)
    words: dict[int, str] | None = None  # the type of each word of the uniform block


def uncommented(code: bytes) -> str:
    """The text of a C-like source."""
    return _COMMENT.sub(" ", code.decode().removesuffix("\0"))
