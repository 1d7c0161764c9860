"""A batch from its command line to its report."""

from __future__ import annotations

import argparse
import os
import shlex
import sys
from collections.abc import Iterable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from ...edsl.errors import ShadeloomError
from ...loading.presets import preset_files
from ...loading.resolve import split_spec
from ..console import ProgressLine, say
from ..options import UsageError
from . import bake_options, records
from .cluster import connected, run_on_cluster
from .folder import REPORT, SHEET, Job, occupied, remove_drafts
from .job_file import Entry, read_job_file
from .local import run_locally
from .parameters import check_parameters, from_here
from .plan import plan
from .runner import Batch, Result
from .summary import Summary


def run_batch(arguments: argparse.Namespace) -> None:
    """Raises ShadeloomError at the end if any job failed."""
    if not arguments.timeout > 0 or arguments.workers < 1:
        raise UsageError("--timeout and --workers must be above 0")
    if arguments.scheduler == "" or arguments.output == "":
        raise UsageError("--scheduler and --output cannot be empty")
    source = Path(os.path.abspath(os.path.expanduser(arguments.jobs)))
    directory = source if os.path.isdir(source) else source.parent
    folder = Path(os.path.realpath(os.path.expanduser(arguments.output or directory / "baked")))
    jobs = plan(_entries(source, arguments.name), _overrides(arguments), directory, folder)
    if arguments.dry_run:
        check_parameters(jobs)
        for job in jobs:
            skipped = not arguments.force and records.earlier_result(job) is not None
            words = shlex.join([job.source, *job.flags])
            print(f"{'unchanged' if skipped else 'to bake':<10}{job.name}  {words}")
        return
    summary = Summary(source.name, folder, jobs)
    _carry_out(jobs, folder, summary, arguments)
    print(f"{summary}: see {summary.sheet}")
    if failed := summary.counts["failed"]:
        raise ShadeloomError(f"{failed} of {len(jobs)} jobs failed")


def _entries(source: Path, name: str | None) -> list[Entry]:
    if os.path.isdir(source):
        return [Entry("", [str(source)], name)]
    if not os.path.isfile(source):
        raise ShadeloomError(f"there is no folder or file at {source}")
    if source.suffix.lower() != ".toml":
        raise UsageError(f"a batch is a folder or a .toml job list, not {source.name}")
    entries = read_job_file(source)
    for entry in entries:
        entry.output = name or entry.output
    return entries


def _overrides(arguments: argparse.Namespace) -> dict[str, Any]:
    """A path on the command line starts from here, not from the job list's folder."""
    given = bake_options.given_options(arguments)
    where = split_spec(given.get("material", ""))[0]
    is_path = Path(where).suffix or "/" in where or os.path.isdir(where)
    if is_path and where not in preset_files():
        given["material"] = os.path.abspath(os.path.expanduser(given["material"]))
    if "set" in given:
        given["set"] = list(map(from_here, given["set"]))
    return given


def _carry_out(
    jobs: list[Job], folder: Path, summary: Summary, arguments: argparse.Namespace
) -> None:
    with ExitStack() as stack:
        client = None
        if arguments.scheduler:
            client = stack.enter_context(connected(arguments.scheduler, verbose=arguments.verbose))
        batch = Batch(
            permit=stack.enter_context(occupied(folder)),
            version=records.version_of("shadeloom"),
            timeout=arguments.timeout,
            force=arguments.force,
            pictures=not arguments.no_pictures,
            verbose=arguments.verbose,
        )
        for path, usual in ((summary.report, REPORT), (summary.sheet, SHEET)):
            if path.name != usual:
                say(f"note: {usual} is not a batch's own output, so {path.name} is written")
        summary.write("running")  # After a kill, the last report must not speak for this run.
        if client:
            results = run_on_cluster(jobs, batch, client)
        else:
            results = run_locally(jobs, batch, arguments.workers)
        try:
            with closing(results):
                _show_progress(results, summary, len(jobs))
        finally:
            remove_drafts(jobs)
            outcome = "failed" if summary.counts["failed"] else "ok"
            summary.write("interrupted" if summary.counts["pending"] else outcome)


def _show_progress(results: Iterable[tuple[Job, Result]], summary: Summary, total: int) -> None:
    clear_line = "\r\x1b[K" if sys.stderr.isatty() else ""
    with ProgressLine(sys.stderr) as progress:
        progress(0.0, str(summary))
        for number, (job, result) in enumerate(results, 1):
            summary.add(job, result)
            progress(number / total, str(summary))
            line = f"[{number:{len(str(total))}}/{total}] {result['status']} {job.name}"
            if warnings := len(result.get("warnings", ())):
                line += f" ({warnings} warning{'s' * (warnings > 1)})"
            say(clear_line + line + (f": {result['error']}" if "error" in result else ""))
