"""A bake's warnings and notes, with those that say the same of several things merged."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

from ..naming import counted, listed


class Message(NamedTuple):
    """`first` is the first of those that were merged, as it was given."""

    text: str
    subjects: tuple[str, ...]  # materials, objects or sets of maps
    first: Any

    def __str__(self) -> str:
        return f"{listed(self.subjects)}: {self.text}" if self.subjects else self.text


def merged(messages: Iterable[Any]) -> list[Message]:
    """They are texts that may start with "Subject: ", or warnings about a material's node."""
    found: dict[str, tuple[dict[str, None], Any]] = {}
    for each in messages:
        if hasattr(each, "material"):
            subject, text = each.material, each.message
        else:
            subject, _, text = str(each).partition(": ")
            subject, text = (subject, text) if text else ("", subject)
        found.setdefault(text, ({}, each))[0].update({subject: None} if subject else {})
    return [Message(text, tuple(subjects), first) for text, (subjects, first) in found.items()]


def heading(warnings: int, notes: int) -> str:
    """As "2 warnings, 1 note"."""
    counts = (warnings, "warning"), (notes, "note")
    return ", ".join(counted(count, noun) for count, noun in counts if count)
