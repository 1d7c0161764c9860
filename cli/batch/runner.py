"""Running one job in a child process, on this machine or on a cluster's worker."""

from __future__ import annotations

import json
import os
import queue
import shutil
import signal
import site
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any

from ...runtime.process import FIRST_WINDOWS_FAULT
from ...runtime.scratch import make_temporary_folder
from . import records
from .folder import Job, remove_drafts
from .pictures import can_draw

Result = dict[str, Any]

_POLL_SECONDS = 0.1


@dataclass(frozen=True)
class Batch:
    """What all jobs of one run share."""

    permit: Path  # jobs stop when this file is gone
    version: str | None
    timeout: float
    force: bool
    pictures: bool
    verbose: bool


class _Lost(Exception):
    """The child has died, or has to."""


class _Crashed(_Lost):
    """It died by itself."""


class _Child:
    def __init__(self, batch: Batch) -> None:
        self.batch, self.jobs_done = batch, 0
        self._scratch = str(make_temporary_folder())
        places = dict.fromkeys(("TMPDIR", "TEMP", "TMP"), self._scratch)
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.child"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=None if batch.verbose else subprocess.DEVNULL,
            env={**os.environ, **places, "PYTHONPATH": _python_path()},
            start_new_session=True,  # Ctrl-C is for the parent to handle.
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self._answers: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        assert self.process.stdout is not None
        with self.process.stdout as pipe:
            for line in pipe:
                self._answers.put(line)
        self._answers.put(b"")

    def ask(self, verb: str, job: Job) -> Result:
        assert self.process.stdin is not None
        order = json.dumps([verb, astuple(job), self.batch.verbose], default=str)
        with suppress(OSError):
            self.process.stdin.write(order.encode() + b"\n")
            self.process.stdin.flush()
        deadline = time.monotonic() + self.batch.timeout
        while os.path.exists(self.batch.permit):
            try:
                answer = self._answers.get(timeout=_POLL_SECONDS)
            except queue.Empty:
                if time.monotonic() > deadline:
                    raise _Lost(
                        f"it took longer than --timeout, {self.batch.timeout:g} s"
                    ) from None
                if self.process.poll() is None:
                    continue
                answer = b""
            if not answer.endswith(b"\n"):
                raise _Crashed(_describe_death(self.process.wait()))
            self.jobs_done += 1
            return dict(json.loads(answer))
        raise _Lost("the batch was stopped")

    def close(self) -> None:
        assert self.process.stdin is not None
        self.process.kill()  # It has nothing to save, and its GPU worker ends with it.
        self.process.wait()
        with suppress(OSError):
            self.process.stdin.close()
        shutil.rmtree(self._scratch, ignore_errors=True)


_idle: list[_Child] = []
_lock = threading.Lock()


def run_job(job: Job, batch: Batch) -> Result:
    """Skip or bake one job, and draw its picture. Its failure is a result, and no exception."""
    if (version := records.version_of("shadeloom")) != batch.version:
        return failure(f"the worker has Shadeloom {version}, and this machine {batch.version}")
    if not os.path.exists(batch.permit):
        return failure(f"the worker does not see {job.folder}: all machines must share that path")
    if not batch.force and (earlier := records.earlier_result(job)) is not None:
        result = earlier | {"status": "unchanged"}
    else:
        result = _ask("bake", job, batch)
        result["status"] = "failed" if "error" in result else "baked"
    wants_picture = batch.pictures and can_draw(job) and not job.picture.exists()
    if wants_picture and "error" not in result and (error := _ask("draw", job, batch).get("error")):
        result["notes"] = [*result.get("notes", ()), f"It has no picture: {error}"]
    return result


def failure(message: str) -> Result:
    """The result of a job that did not work."""
    return {"status": "failed", "error": message}


def close_children() -> None:
    """End the processes that wait for more jobs."""
    with _lock:
        while _idle:
            _idle.pop().close()


def _ask(verb: str, job: Job, batch: Batch, *, fresh: bool = False) -> Result:
    with _lock:
        child = _idle.pop() if _idle and not fresh else None
    if child and child.batch != batch:
        child.close()
        child = None
    child = child or _Child(batch)
    try:
        result = child.ask(verb, job)
    except _Lost as error:
        child.close()
        remove_drafts([job], killed=child.process.pid)
        if isinstance(error, _Crashed) and child.jobs_done:  # An earlier job may be to blame.
            return _ask(verb, job, batch, fresh=True)
        return {"error": str(error)}
    with _lock:
        _idle.append(child)
    return result


def _python_path() -> str:
    """It holds from any working folder, and finds a Shadeloom that was never installed."""
    entries = list(filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep)))
    package = Path(__file__).parents[2]
    if package.name == "shadeloom" and str(package.parent) not in site.getsitepackages():
        entries.append(str(package.parent))
    return os.pathsep.join(map(os.path.abspath, entries))


def _describe_death(status: int) -> str:
    if status >= FIRST_WINDOWS_FAULT:
        return f"its process crashed: {status:#x}"
    if status >= 0:
        return f"its process ended with status {status}. --verbose shows what it said"
    if -status == signal.SIGKILL:
        return "its process was killed, perhaps for lack of memory"
    return f"its process crashed: {signal.strsignal(-status)}"
