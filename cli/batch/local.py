"""Running jobs on this machine."""

from __future__ import annotations

import itertools
from collections.abc import Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

from .folder import Job
from .runner import Batch, Result, close_children, run_job


def run_locally(jobs: Sequence[Job], batch: Batch, workers: int) -> Generator[tuple[Job, Result]]:
    """Each job with its result, as they finish. Closing the generator stops those at work."""
    waiting = iter(jobs)
    running: dict[Future[Result], Job] = {}
    pool = ThreadPoolExecutor(workers)
    try:
        while True:
            for job in itertools.islice(waiting, workers - len(running)):
                running[pool.submit(run_job, job, batch)] = job
            if not running:
                return
            # With a timeout, since on Windows Ctrl-C does not end an endless wait.
            for future in wait(running, 0.5, FIRST_COMPLETED).done:
                yield running.pop(future), future.result()
    finally:
        batch.permit.unlink(missing_ok=True)
        pool.shutdown()
        close_children()
