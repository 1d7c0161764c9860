"""The process in which jobs run, so that a crash or a hang costs only one of them.

It reads an order from each line of standard input, and answers with a line of JSON.
"""

from __future__ import annotations

import ctypes
import json
import os
import queue
import signal
import sys
import tempfile
import threading
import time
import traceback
from contextlib import suppress
from pathlib import Path
from typing import Any, TextIO

from ...loading.failures import script_errors
from ...loading.script import forget_scripts
from ..bake_command import read_command
from ..baking import carry_out
from ..main import explain
from . import hidden_inputs, records
from .bake_options import bake_parser
from .folder import Job
from .pictures import draw
from .reads import Reads

_PR_SET_PDEATHSIG = 1
_FROM_REPORT = ("adapter", "sets", "notes", "warnings")


def serve() -> None:
    """Work until the parent closes the pipe, or dies."""
    if sys.platform == "linux":  # The thread below cannot run while Blender hangs holding the GIL.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    orders: queue.SimpleQueue[str] = queue.SimpleQueue()
    # Scripts and Blender may read and print, so the pipes move out of their way.
    pipe_in, pipe_out = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    threading.Thread(target=_listen, args=(pipe_in, orders), daemon=True).start()
    reads = Reads(tempfile.gettempdir())
    while True:
        verb, (name, source, flags, directory, folder), verbose = json.loads(orders.get())
        job = Job(name, source, tuple(flags), Path(directory), Path(folder))
        result: dict[str, Any] = {}
        try:
            with script_errors():
                if verb == "bake":
                    _bake(job, reads, result, verbose=verbose)
                else:
                    draw(job)
        except Exception as error:  # noqa: BLE001 - the next job must still run
            traceback.print_exc()
            result["error"] = explain(error)
        print(json.dumps(result), file=pipe_out, flush=True)


def _listen(pipe: TextIO, orders: queue.SimpleQueue[str]) -> None:
    for line in pipe:
        orders.put(line)
    os._exit(0)


def _bake(job: Job, reads: Reads, result: dict[str, Any], *, verbose: bool) -> None:
    os.chdir(job.directory)
    forget_scripts()  # so that each job records the files that a script reads as it loads
    started, path = time.time_ns(), Path(tempfile.gettempdir(), "report.json")
    path.unlink(missing_ok=True)
    arguments = bake_parser().parse_args([f"--report={path}", *job.command_line])
    arguments.verbose = verbose
    request = read_command(arguments)
    try:
        with reads.noting() as read:
            carry_out(request)
    finally:
        report = json.loads(path.read_bytes()) if path.exists() else {}
        result |= {key: report[key] for key in _FROM_REPORT if key in report}
    with suppress(FileNotFoundError, NotADirectoryError):
        job.picture.unlink()
    result["files"] = [Path(os.path.relpath(f, job.folder)).as_posix() for f in report["files"]]
    result["seconds"], patterns = report["seconds"], list[str]()
    hidden = hidden_inputs.in_files(read)
    if request.is_blend:
        from ...addon.scene.file_references import referenced_files

        paths, patterns = referenced_files()
        read.update([job.source, *paths])
        hidden = hidden or _hidden_in_blend(request.trust_scripts)
    if hidden:
        result["notes"].append(f"It is baked every time, since its inputs are not known: {hidden}")
    records.save(job, read, patterns, started, result, hidden)


def _hidden_in_blend(trusted: bool) -> str | None:
    from ...addon.scene.file_references import python_texts, unlisted_input

    for name, source in python_texts().items() if trusted else ():
        if cause := hidden_inputs.in_source(source):
            return f"the text {name} {cause}"
    return unlisted_input(trusted)


if __name__ == "__main__":
    serve()
