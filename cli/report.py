"""The JSON file of --report. docs/command-line.md lists its fields."""

from __future__ import annotations

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ..edsl.errors import ShadeloomError
from ..files.inputs import ReplacesInput
from ..loading.failures import script_errors

VERSION = 1  # raised when a field goes or changes its meaning


def installed_version(package: str = "shadeloom") -> str | None:
    """A package's version, found without importing it."""
    from importlib import metadata

    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return None


@contextmanager
def reporting(path: Path | None) -> Iterator[dict[str, Any]]:
    """Gives the report to fill in. It is written after a failure too, so that none is stale."""
    from ..files.writing import check_writable, write_file

    report: dict[str, Any] = {"version": VERSION, "shadeloom": installed_version()}
    started = time.perf_counter()

    def write(status: str, error: str | None) -> None:
        report.update(status=status, error=error, seconds=round(time.perf_counter() - started, 3))
        if path is not None:
            write_file(path, json.dumps(report, indent=2, default=str).encode() + b"\n")

    if path is not None:
        check_writable(path)
    try:
        with script_errors():
            yield report
    except BaseException as error:
        if isinstance(error, ReplacesInput) and error.path == path:
            raise
        with suppress(ShadeloomError):  # the first failure is the one to tell
            write("failed", str(error) or type(error).__name__)
        raise
    write("ok", None)
