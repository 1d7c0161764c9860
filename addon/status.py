"""What the last bake had to say. It is not saved: an export must leave the file as it was."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .plan import Result


@dataclass
class Status:
    """For the sidebar."""

    adapter: str = ""
    error: str = ""
    notes: list[str] = field(default_factory=list)
    warnings: list[Any] = field(default_factory=list)

    def succeeded(self, result: Result) -> None:
        """Take over what a bake found."""
        adapters = dict.fromkeys(maps.adapter for maps in result.sets.values())
        self.adapter = ", ".join(adapters) or self.adapter
        self.error, self.notes, self.warnings = "", result.plan.notes, result.warnings

    def failed(self, message: str) -> None:
        """Replace the last bake's messages with an error."""
        self.error, self.notes, self.warnings = message, [], []

    def clear(self) -> None:
        """Forget everything."""
        self.failed("")
        self.adapter = ""


last = Status()
