"""What the last bake had to say. It is not saved: an export must leave the file as it was."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ..edsl.tracer.location import Location
    from .tasks import Task


@dataclass
class Status:
    """For the sidebar."""

    adapter: str = ""
    error: str = ""
    location: Location | None = None  # of the error
    serial: int = 0  # counts the changes
    notes: list[str] = field(default_factory=list)
    warnings: list[Any] = field(default_factory=list)

    def succeeded(self, result: Any) -> None:
        """Take over what a BakeResult holds, or anything with `notes` and `warnings`."""
        is_bake = hasattr(result, "baked")
        adapters = (
            dict.fromkeys(each.first.adapter for each in result.baked.values()) if is_bake else ()
        )
        self.adapter = ", ".join(adapters) or self.adapter
        self.failed("")
        self.notes, self.warnings = result.notes, result.warnings

    def failed(self, error: Exception | str) -> None:
        """Replace the last bake's messages with an error."""
        self.error, self.notes, self.warnings = str(error), [], []
        self.location = getattr(error, "location", None)
        self.serial += 1

    def clear(self) -> None:
        """Forget everything."""
        self.failed("")
        self.adapter = ""


last = Status()
running: Task[Any] | None = None  # what a button has started
