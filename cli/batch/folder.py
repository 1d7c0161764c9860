"""The output folder of a batch: what is kept where, and one batch in it at a time."""

from __future__ import annotations

import hashlib
import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from ...edsl.errors import ShadeloomError
from ...files.writing import check_writable, remove_orphans

REPORT, SHEET, PICTURES, STATE = "report.json", "index.html", "thumbnails", ".shadeloom"


@dataclass(frozen=True)
class Job:
    """One bake."""

    name: str  # its output, below the output folder; that of a folder of maps ends in a slash
    source: str
    flags: tuple[str, ...]
    directory: Path  # that relative paths in the flags start from
    folder: Path

    @property
    def command_line(self) -> list[str]:
        """For `shadeloom bake`."""
        return [*self.flags, f"--output={os.path.join(self.folder, self.name)}", "--", self.source]

    @property
    def record(self) -> Path:
        """Where what it read and wrote is noted."""
        return self.folder / STATE / f"{self._hash}.json"

    @property
    def picture(self) -> Path:
        """Where its thumbnail goes."""
        return self.folder / PICTURES / f"{self._hash}.png"

    @property
    def _hash(self) -> str:
        return hashlib.sha256(os.fsencode(self.name)).hexdigest()[:24]


@contextmanager
def occupied(folder: Path) -> Iterator[Path]:
    """Lock the folder, and give a file that exists for as long as this batch's jobs may write.

    Workers on other machines watch that file. The next batch removes it if this one is killed.
    """
    check_writable(folder / STATE / "lock")
    (folder / STATE).mkdir(parents=True, exist_ok=True)
    try:  # The system releases the lock when its process ends, however it ends.
        lock = FileLock(folder / STATE / "lock").acquire(blocking=False)
    except Timeout:
        raise ShadeloomError(
            f"another batch is writing to {folder}: wait, or choose another"
        ) from None
    with lock:
        for stale in (folder / STATE).glob("*.running"):
            stale.unlink()
        permit = folder / STATE / f"{secrets.token_hex(8)}.running"
        permit.touch()
        try:
            yield permit
        finally:
            permit.unlink(missing_ok=True)


def remove_drafts(jobs: Iterable[Job], killed: int | None = None) -> None:
    """Delete the half-written files that dead processes left where these jobs write."""
    places = {
        job.folder / name for job in jobs for name in (os.path.dirname(job.name), STATE, PICTURES)
    }
    for place in places:
        remove_orphans(place, killed)
