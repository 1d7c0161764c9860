"""What each finished job read and wrote, by content. A job whose record still holds is skipped."""

from __future__ import annotations

import glob
import hashlib
import json
import os
import time
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from ...files.writing import write_file
from ...loading.presets import preset_files
from ...loading.resolve import split_spec
from ..report import installed_version
from . import hidden_inputs
from .folder import Job

VERSION = 1  # a record of any other version counts as none
_CHANGED = "changed during the bake"
_SETTLED_NS = 3 * 10**9  # Some file systems' times are as coarse as two seconds.

version_of = lru_cache(installed_version)


def save(
    job: Job,
    read: Iterable[str],
    patterns: Iterable[str],
    since_ns: int,
    result: dict[str, Any],
    hidden_input: str | None,
) -> None:
    """Note a bake that began at `since_ns`. `patterns` match the files of tiles and sequences.

    `hidden_input` says why it may have read more than these, and keeps it from being skipped.
    """
    found = {pattern: sorted(glob.glob(pattern)) for pattern in patterns}
    paths = sorted({*read, *(path for paths in found.values() for path in paths)})
    record = {
        "version": VERSION,
        "recipe": _recipe(job),
        "patterns": found,
        "read": {path: _CHANGED if _touched(path, since_ns) else digest(path) for path in paths},
        "written": {str(job.folder / n): digest(str(job.folder / n)) for n in result["files"]},
        "hidden_input": hidden_input,
        "result": result,
    }
    write_file(job.record, json.dumps(record).encode())


def earlier_result(job: Job) -> dict[str, Any] | None:
    """What the last bake gave, if another would read the same and its outputs are whole."""
    try:
        record = json.loads(job.record.read_bytes())
        holds = (
            (record["version"], record["recipe"]) == (VERSION, _recipe(job))
            and all(sorted(glob.glob(key)) == paths for key, paths in record["patterns"].items())
            and all(digest(path) == known for path, known in record["read"].items())
            and all(known and digest(path) == known for path, known in record["written"].items())
            and _inputs_are_known(job, record)
        )
        return dict(record["result"]) if holds else None
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return None


def _inputs_are_known(job: Job, record: dict[str, Any]) -> bool:
    if "hidden_input" in record:
        return record["hidden_input"] is None
    # The records of Shadeloom 0.1.0 do not say.
    return "--trust-scripts" not in job.flags and hidden_inputs.in_files(record["read"]) is None


def digest(path: str) -> str | None:
    """Of a file's content. None if there is no file to read."""
    try:
        if not os.path.isfile(path):
            return None
        status = os.stat(path)
        # Many jobs may share one large input. Any write to it changes its ctime.
        stamp = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
        is_settled = time.time_ns() - max(stamp[2:]) > _SETTLED_NS
        return _hash(path, stamp) if is_settled else _hash.__wrapped__(path, stamp)
    except OSError:
        return None


@lru_cache(maxsize=256)
def _hash(path: str, _stamp: tuple[int, ...]) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _touched(path: str, since_ns: int) -> bool:
    return os.path.isfile(path) and since_ns <= os.stat(path).st_ctime_ns <= time.time_ns()


def _recipe(job: Job) -> list[Any]:
    """All that decides a job's result, other than the content of files."""
    names = [flag.partition("=")[2] for flag in job.flags if flag.startswith("--material=")]
    preset = preset_files().get(split_spec(names[0])[0]) if names else None
    blender = version_of("bpy") if job.source.lower().endswith(".blend") else None
    versions = [version_of("shadeloom"), blender]
    return [versions, job.command_line, str(job.directory), preset and str(preset[1])]
