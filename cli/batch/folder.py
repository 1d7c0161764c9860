"""The output folder of a batch: what is kept where, and one batch in it at a time."""

from __future__ import annotations

import hashlib
import os
import secrets
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from ...edsl.errors import ShadeloomError
from ...files.writing import check_writable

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
    check_writable(folder / REPORT)
    (folder / STATE).mkdir(parents=True, exist_ok=True)
    with open(folder / STATE / "lock", "ab") as lock:
        if not _try_to_lock(lock.fileno()):
            raise ShadeloomError(f"another batch is writing to {folder}: wait, or choose another")
        for stale in (folder / STATE).glob("*.running"):
            stale.unlink()
        permit = folder / STATE / f"{secrets.token_hex(8)}.running"
        permit.touch()
        try:
            yield permit
        finally:
            permit.unlink(missing_ok=True)


def remove_drafts(folder: Path, jobs: list[Job]) -> None:
    """Delete the half-written files that a killed job left beside its output."""
    parents = {folder / os.path.dirname(job.name) for job in jobs}
    for parent in parents | {folder, folder / STATE, folder / PICTURES}:
        with suppress(OSError):
            for draft in parent.glob(".shadeloom-*.tmp"):
                draft.unlink()


def _try_to_lock(descriptor: int) -> bool:
    """The system releases such a lock when its process ends, however it ends."""
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    except OSError:  # Some network file systems have no locks.
        pass
    return True
