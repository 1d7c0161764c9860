"""What the last bake had to say. It is not saved: an export must leave the file as it was."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from ..edsl.tracer.location import Location
    from .tasks import Task


class Output(NamedTuple):
    """A file or a folder that an export has written."""

    path: Path
    folder: Path
    bytes: int
    counts: dict[str, int]  # by a noun, as "material"


@dataclass
class Status:
    """For the sidebar."""

    adapter: str = ""
    error: str = ""
    location: Location | None = None  # of the error
    output: Output | None = None  # which stays through the bakes that follow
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

    def wrote(self, path: Path, files: list[Path], **counts: int) -> None:
        """An export has ended."""
        folder = path if path.is_dir() else path.parent
        self.output = Output(path, folder, sum(each.stat().st_size for each in files), counts)

    def failed(self, error: Exception | str) -> None:
        """Replace the last bake's messages with an error."""
        self.error, self.notes, self.warnings = str(error), [], []
        self.location = getattr(error, "location", None)
        self.serial += 1

    def clear(self) -> None:
        """Forget everything."""
        self.failed("")
        self.adapter, self.output = "", None


last = Status()
running: Task[Any] | None = None  # what a button has started
