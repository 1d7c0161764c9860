"""Choosing names in a folder, so that an output replaces only its own earlier files."""

from __future__ import annotations

import hashlib
import itertools
import os
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path

from ..naming import listed
from .inputs import Inputs
from .png import is_own_png
from .writing import Content

# Set while a file is read only to learn whose it is. A batch does not take that for an input.
is_inspecting = ContextVar("is_inspecting", default=False)


@dataclass(frozen=True)
class Origin:
    """What an output is made from."""

    source: Path | str  # the input's file, or a name for an input that has none
    inputs: Inputs = field(default_factory=Inputs)
    part: str = ""  # of the input, such as a scene or a selection
    former: str | None = None  # the name that the input had before it had a file
    written_later: Path | None = None  # a report, whose name no other file may take

    @property
    def name(self) -> str:
        """For files that are called after the input."""
        return Path(self.source).stem

    def marks(self, folder: Path) -> list[str]:
        """What stands for the input in that folder's files. New files get the first.

        A path from the folder holds when a project moves, and its digest gives no name away.
        """
        name = self.source
        if isinstance(name, Path):
            name = os.path.realpath(name)
            with suppress(ValueError):  # It is on another drive.
                name = os.path.relpath(name, os.path.realpath(folder))
            name = f"file:{unicodedata.normalize('NFC', Path(name).as_posix())}"
        return [digest(os.fsencode(each)) for each in filter(None, [name, self.former])]


class Names:
    """Hands out the names of one output's files."""

    def __init__(
        self, folder: Path, own: Iterable[str], inputs: Inputs, reserved: Iterable[str] = ()
    ) -> None:
        """`own` may be replaced, unless it is read or `reserved` by something that stays."""
        self._folder, self._inputs = folder, inputs
        self._taken, present, own = set(map(_key, reserved)), listing(folder), set(own)
        self._own = {
            name
            for name in own.intersection(present)
            if _key(name) not in self._taken and folder / name not in inputs
        }
        self._taken.update(_key(name) for name in present if name not in self._own)
        self._claimed: set[str] = set()
        self._detours: list[tuple[str, str]] = []

    def claim(self, stem: str, endings: Collection[str], avoid: Collection[str] = ()) -> str:
        """The stem, with a number if it is not free with each ending, or is one to `avoid`."""
        shunned = set(map(_key, avoid))
        for choice in itertools.chain([stem], (f"{stem}_{n}" for n in itertools.count(2))):
            names = [choice + ending for ending in endings]
            is_ours = not self._claimed.isdisjoint(map(_key, names))
            if not is_ours and _key(choice) not in shunned and all(map(self._is_free, names)):
                break
        self._claimed.update(map(_key, names))
        if choice != stem:
            self.note_detour(stem + min(endings), choice + min(endings))
        return choice

    def note_detour(self, usual: str, chosen: str) -> None:
        """Have the notes tell of a file that does not get its usual name."""
        self._detours.append((usual, chosen))

    def remove_leftovers(self, written: Iterable[Path]) -> list[str]:
        """Call it once all is written. Gives notes on the names, and on what was removed."""
        new, removed = Inputs(written), []
        for name in sorted(self._own):
            if self._folder / name not in new:
                with suppress(OSError):
                    (self._folder / name).unlink()
                    removed.append(name)
        notes = []
        if self._detours:
            usual, chosen = map(listed, zip(*self._detours, strict=True))
            notes.append(f"Wrote {chosen} in place of {usual}, so that no other work is replaced")
        if removed:
            notes.append(f"Removed what was left of the earlier output: {listed(removed)}")
        return notes

    def _is_free(self, name: str) -> bool:
        return _key(name) not in self._taken and self._folder / name not in self._inputs


def digest(data: Content) -> str:
    """Of a file's content."""
    found = hashlib.sha256()
    for piece in [data] if isinstance(data, bytes) else data:
        found.update(piece)
    return found.hexdigest()[:32]


def unchanged(folder: Path, digests: Mapping[str, str]) -> list[str]:
    """The files that are as they were written. One that has been edited is the user's."""
    return [name for name, known in digests.items() if digest(inspect(folder / name)) == known]


def seems_unchanged(path: Path, written_after: Path) -> bool:
    """For the files of Shadeloom 0.1.0, which recorded no digests."""
    if path.suffix == ".png":
        return is_own_png(inspect(path))
    try:
        return path.stat().st_mtime_ns <= written_after.stat().st_mtime_ns
    except OSError:
        return False


def listing(folder: Path) -> list[str]:
    """The names in a folder, which need not exist."""
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []


def inspect(path: Path, most_bytes: int | None = None, first: int | None = None) -> bytes:
    """A file's content or its `first` bytes. Nothing if it is unreadable, or too large."""
    token = is_inspecting.set(True)
    try:
        if not path.is_file() or (most_bytes is not None and path.stat().st_size > most_bytes):
            return b""
        with path.open("rb") as file:
            return file.read(None if first is None else min(first, path.stat().st_size))
    except (OSError, ValueError):
        return b""
    finally:
        is_inspecting.reset(token)


@contextmanager
def taking_turns(folder: Path) -> Iterator[None]:
    """Keeps two processes from choosing the same free name, where a folder can be locked."""
    with ExitStack() as stack:
        with suppress(ImportError, OSError):
            import fcntl

            stack.callback(os.close, descriptor := os.open(folder, os.O_RDONLY))
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield


def _key(name: str) -> str:
    """Equal for names that some disk takes for the same."""
    return unicodedata.normalize("NFC", name).casefold()
