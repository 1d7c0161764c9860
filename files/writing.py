"""Files written whole or not at all, under names that every system accepts."""

from __future__ import annotations

import errno
import functools
import os
import re
import secrets
import shutil
import socket
import unicodedata
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from ..edsl.errors import ShadeloomError
from ..naming import distinct_names
from ..runtime.errors import NO_MEMORY, OutOfMemory

# A file's bytes, perhaps in pieces, which saves joining them.
Content = bytes | Sequence[bytes | memoryview]

_NAME_BYTES = 120  # leaves room for suffixes within the usual limit of 255
_WINDOWS_DEVICES = re.compile(r"con|prn|aux|nul|(com|lpt)\d", re.IGNORECASE)
_CAUSES = {
    errno.ENOSPC: "the disk is full. Free some space, or write elsewhere",
    errno.EDQUOT: "the disk quota is used up. Free some space, or write elsewhere",
    errno.EFBIG: "the file is larger than this system allows. Bake at a smaller size",
    errno.EROFS: "the disk is read-only. Write elsewhere",
    errno.EACCES: "it or its folder is read-only, or in use. Write elsewhere",
    errno.EPERM: "it or its folder is read-only, or in use. Write elsewhere",
    errno.ENOTDIR: "a part of its path is a file, not a folder",
}


@contextmanager
def system_errors() -> Iterator[None]:
    """Makes a short message of memory that runs out, and of a full or read-only disk."""
    try:
        yield
    except MemoryError:
        raise OutOfMemory(NO_MEMORY) from None
    except OSError as error:
        if error.errno == errno.ENOMEM:
            raise OutOfMemory(NO_MEMORY) from None
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS):
            raise
        raise _failure(error.filename or "a temporary file", error) from error


def write_file(path: Path | str, data: bytes) -> None:
    """Write a file and any missing folders. After a failure, what was there before still is."""
    write_files({Path(path): data})


def write_files(
    files: Mapping[Path, Content | Path] | Iterable[tuple[Path, Content | Path]],
) -> list[Path]:
    """Write all of the files or none, and return their paths.

    Pairs may come from a generator, so that only one file need be in memory. Files appear in the
    order given: put last the one that refers to the others. A path as content is from `drafting`.
    """
    staged: list[tuple[Path, Path, Path]] = []
    replaced: list[Path] = []
    with system_errors(), ExitStack() as undo:
        for path, data in files.items() if isinstance(files, Mapping) else files:
            with _writing(path):
                staged.append((path, *_stage(path, data, undo)))
        for path, target, draft in staged:
            with _writing(path):
                if path is not staged[-1][0]:  # The last file needs no way back.
                    replaced += _set_aside(target, undo)
                os.replace(draft, target)
        undo.pop_all()
    for old in replaced:
        _remove(old)
    for folder in {target.parent for _, target, _ in staged}:
        remove_orphans(folder)
    return [path for path, _, _ in staged]


@contextmanager
def drafting() -> Iterator[Callable[[Path, bytes], Path]]:
    """Gives a function that keeps a file on the disk, beside a path, until its name is known."""
    with system_errors(), ExitStack() as undo:

        def draft(path: Path, data: bytes) -> Path:
            with _writing(path):
                return _draft(Path(os.path.realpath(path.parent), path.name), data, undo)

        yield draft


def check_writable(path: Path | str) -> None:
    """Raise now what writing this file would raise after a long bake. Leaves nothing behind."""
    with _writing(Path(path)), ExitStack() as undo:
        _stage(Path(path), b"", undo)


def remove_orphans(folder: Path, killed: int | None = None) -> None:
    """Remove the drafts of this machine's processes that have ended, as `killed` is known to."""
    drafts = re.compile(rf"{re.escape(_own_prefix())}(\d{{1,9}})-\w+\.tmp")
    with suppress(OSError):
        for found in filter(None, map(drafts.fullmatch, os.listdir(folder))):
            if int(found[1]) == killed or _has_ended(int(found[1])):
                _remove(folder / found[0])


def safe_name(name: str) -> str:
    """A name from a scene as a file name's stem: letters, digits, `-` and `_` only."""
    stem = re.sub(r"[^\w-]+", "_", unicodedata.normalize("NFC", name)).strip("_-")
    stem = stem.encode()[:_NAME_BYTES].decode(errors="ignore") or "unnamed"
    return f"{stem}_" if _WINDOWS_DEVICES.fullmatch(stem) else stem


def safe_names(names: Iterable[str]) -> list[str]:
    """Safe stems that differ from each other, also on a disk that ignores case."""
    return distinct_names(safe_name(name) for name in names)


def _stage(path: Path, data: Content | Path, undo: ExitStack) -> tuple[Path, Path]:
    """Write the data beside where it belongs. Returns that place, and the draft."""
    target = Path(os.path.realpath(path))
    if target.exists():
        if not target.is_file():
            kind = "a folder" if target.is_dir() else "not an ordinary file"
            raise ShadeloomError(f"cannot write {path}: it is {kind}. Choose another name")
        if not os.access(target, os.W_OK):
            raise PermissionError(errno.EACCES, "read-only")
    return target, _draft(target, data, undo)


def _draft(target: Path, data: Content | Path, undo: ExitStack) -> Path:
    for folder in reversed([parent for parent in target.parents if not parent.exists()]):
        folder.mkdir(exist_ok=True)
        undo.callback(_remove, folder)
    draft = _temporary(target)
    undo.callback(_remove, draft)
    if isinstance(data, Path):
        shutil.move(data, draft)
    else:
        with draft.open("xb") as file:
            file.writelines([data] if isinstance(data, bytes) else data)
    return draft


def _set_aside(target: Path, undo: ExitStack) -> list[Path]:
    if not target.exists():
        undo.callback(_remove, target)
        return []
    old = _temporary(target)
    undo.callback(_put_back, old, target)
    try:
        os.link(
            target, old
        )  # so that the file is there at every moment, even if this one is killed
    except OSError:
        os.replace(target, old)
    return [old]


def _put_back(old: Path, target: Path) -> None:
    if old.exists():
        os.replace(old, target)
        _remove(old)  # Renaming one link to another of the same file leaves both.


def _temporary(target: Path) -> Path:
    return target.with_name(f"{_own_prefix()}{os.getpid()}-{secrets.token_hex(6)}.tmp")


@functools.cache
def _own_prefix() -> str:
    """Differs between machines and containers, whose process ids mean nothing to each other."""
    place = socket.gethostname()
    with suppress(OSError):
        place += os.readlink("/proc/self/ns/pid")
    return f".shadeloom-{zlib.crc32(os.fsencode(place)):08x}-"


def _has_ended(process: int) -> bool:
    if os.name != "posix":  # where signal 0 does more than ask
        return False
    try:
        os.kill(process, 0)
    except ProcessLookupError:
        return True
    except PermissionError:
        pass  # another user's, and alive
    return False


def _remove(path: Path) -> None:
    """Remove a file or an empty folder, if that is possible."""
    with suppress(OSError):
        (os.rmdir if path.is_dir() else os.unlink)(path)


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise _failure(path, error) from error


def _failure(path: Path | str, error: OSError) -> ShadeloomError:
    cause = _CAUSES.get(error.errno or 0, error.strerror or str(error))
    return ShadeloomError(f"cannot write {path}: {cause}")
