"""Temporary folders that say so when their disk is full."""

from __future__ import annotations

import errno
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..edsl.errors import Cancelled, ShadeloomError

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT)
_LEAST_FREE_BYTES = 1 << 16
_MEND = f"Free some space there, or name another in {'TEMP' if os.name == 'nt' else 'TMPDIR'}"


def make_temporary_folder() -> Path:
    """A new one, which the caller removes."""
    try:
        return Path(tempfile.mkdtemp(prefix="shadeloom-"))
    except OSError as error:
        if tempfile.tempdir and error.errno in _NO_ROOM:
            raise _disk_full(Path(tempfile.tempdir)) from error
        message = f"no temporary folder can be written to ({error.strerror}). {_MEND}"
        raise ShadeloomError(message) from error


@contextmanager
def temporary_folder() -> Iterator[Path]:
    """Blender and other libraries tell of a full disk in their own words, or not at all."""
    folder = make_temporary_folder()
    try:
        yield folder
    except Exception as error:
        if not isinstance(error, Cancelled) and _has_run_out(folder, error):
            raise _disk_full(folder.parent) from error
        raise
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _has_run_out(folder: Path, error: BaseException) -> bool:
    """What was half written may be gone again, so the free space alone does not tell."""
    cause = error.__cause__ if str(folder) in str(error) and error.__cause__ else error
    if getattr(cause, "errno", None) in _NO_ROOM or os.strerror(errno.ENOSPC) in str(error):
        return True
    with suppress(OSError):
        return shutil.disk_usage(folder).free < _LEAST_FREE_BYTES
    return False


def _disk_full(folder: Path) -> ShadeloomError:
    return ShadeloomError(f"the temporary folder {folder} is full. {_MEND}")
