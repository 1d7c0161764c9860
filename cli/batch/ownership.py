"""Telling a batch's earlier output from a person's files, where the batch chooses the name."""

from __future__ import annotations

import itertools
import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .folder import REPORT, SHEET, Job
from .sheet import is_unedited_sheet

_REPORT_FIELDS = {"version", "shadeloom", "status", "seconds", "counts", "jobs"}


def report_path(folder: Path) -> Path:
    """Where the report goes."""
    return _free_or_own(folder / REPORT, lambda content: _jobs_of(content) is not None)


def sheet_path(folder: Path) -> Path:
    """Where the contact sheet goes."""
    return _free_or_own(folder / SHEET, is_unedited_sheet)


def reported_outputs(folder: Path) -> set[str]:
    """What the last batch wrote, or may have written just before it was killed."""
    jobs = _jobs_of(_content(report_path(folder))) or []
    return {str(job.get("output")) for job in jobs if job.get("status") != "failed"}


def is_foreign(job: Job, reported: set[str]) -> bool:
    """Whether a file that no batch wrote lies where the job's output would go."""
    is_own = job.name in reported or job.record.exists()
    return not is_own and os.path.lexists(job.folder / job.name)


def _free_or_own(path: Path, is_own: Callable[[bytes], bool]) -> Path:
    numbered = (path.with_stem(f"{path.stem}_{number}") for number in itertools.count(2))
    choices = itertools.chain([path], numbered)
    return next(each for each in choices if not os.path.lexists(each) or is_own(_content(each)))


def _content(path: Path) -> bytes:
    try:
        return path.read_bytes() if path.is_file() else b""
    except OSError:
        return b""


def _jobs_of(content: bytes) -> list[dict[str, Any]] | None:
    """None if this is not the report of a batch."""
    try:
        report = json.loads(content)
        return list(map(dict, report["jobs"])) if set(report) >= _REPORT_FIELDS else None
    except (ValueError, LookupError, TypeError, RecursionError):
        return None
