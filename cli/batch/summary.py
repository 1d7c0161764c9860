"""The report of a batch. docs/command-line.md lists its fields."""

from __future__ import annotations

import json
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...files.writing import write_files
from ..report import installed_version
from .folder import Job
from .ownership import report_path, sheet_path
from .pictures import picture_of
from .runner import Result
from .sheet import contact_sheet

VERSION = 1  # raised when a field goes or changes its meaning
STATUSES = ("baked", "unchanged", "failed", "pending")

_BLANK: Result = {"status": "pending", "error": None, "files": [], "picture": None}
_BLANK |= {"sets": {}, "notes": [], "warnings": [], "adapter": None, "seconds": None}


class Summary:
    """The state of every job."""

    def __init__(self, title: str, folder: Path, jobs: Sequence[Job]) -> None:
        self._title, self._jobs = title, jobs
        self.report, self.sheet = report_path(folder), sheet_path(folder)
        self._results: dict[str, Result] = {}
        self._started = time.perf_counter()
        self.counts = Counter(dict.fromkeys(STATUSES, 0) | {"pending": len(jobs)})

    def add(self, job: Job, result: Result) -> None:
        """Note a job's end."""
        self._results[job.name] = result | {"picture": picture_of(job, result.get("files", ()))}
        self.counts.update({"pending": -1, result["status"]: 1})

    def __str__(self) -> str:
        return ", ".join(f"{count} {status}" for status, count in self.counts.items() if count)

    def write(self, status: str) -> None:
        """The report and the contact sheet."""
        report: dict[str, Any] = {
            "version": VERSION,
            "shadeloom": installed_version(),
            "status": status,
            "seconds": round(time.perf_counter() - self._started, 3),
            "counts": self.counts,
            "jobs": [
                {"output": job.name, "input": job.source, "options": job.flags}
                | _BLANK
                | self._results.get(job.name, {})
                for job in self._jobs
            ],
        }
        page = contact_sheet(self._title, str(self), self.report.name, report["jobs"])
        write_files(
            {
                self.sheet: page,
                self.report: json.dumps(report, indent=1).encode() + b"\n",
            }
        )
