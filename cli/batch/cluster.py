"""Running jobs on Dask distributed, whose scheduler gives a lost worker's jobs to the others."""

from __future__ import annotations

import itertools
import logging
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from ...edsl.errors import ShadeloomError
from ..console import say
from .folder import Job
from .runner import Batch, Result, close_children, failure, run_job

_QUEUED = 1024  # jobs that the scheduler knows of at a time
_POLL_SECONDS = 1.0


@contextmanager
def connected(address: str, *, verbose: bool) -> Iterator[Any]:
    """A client of that scheduler."""
    try:
        import distributed
    except ImportError:
        raise ShadeloomError(
            "--scheduler needs Dask: install Shadeloom's extra `cluster`"
        ) from None
    if not verbose:  # It logs a traceback for a lost connection, which is reported here in a line.
        logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    try:
        client = distributed.Client(address, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise ShadeloomError(f"cannot reach a Dask scheduler at '{address}': {error}") from None
    with client:
        yield client


def run_on_cluster(jobs: Sequence[Job], batch: Batch, client: Any) -> Generator[tuple[Job, Result]]:
    """Each job with its result, as they finish. Closing the generator stops those at work."""
    import distributed

    waiting = iter(jobs)
    running: dict[Any, Job] = {}
    deserted: float | None = None
    try:
        while True:
            _require_connection(client)
            for job in itertools.islice(waiting, _QUEUED - len(running)):
                running[client.submit(run_job, job, batch, pure=False)] = job
            if not running:
                return
            with suppress(TimeoutError, distributed.CancelledError), client.as_current():
                distributed.wait(list(running), _POLL_SECONDS, "FIRST_COMPLETED")
            finished = [future for future in running if future.done()]
            deserted = None if finished else _without_workers_since(client, deserted, batch.timeout)
            for future in finished:
                result = _result(client, future)
                yield running.pop(future), result
    finally:
        batch.permit.unlink(missing_ok=True)
        if client.status == "running":
            with suppress(OSError):
                client.cancel(list(running))
                client.run(close_children, on_error="ignore")


def _require_connection(client: Any) -> None:
    if client.status != "running":
        raise ShadeloomError("the Dask scheduler was lost: run the batch again to go on from here")


def _without_workers_since(client: Any, since: float | None, patience: float) -> float | None:
    """Since when the cluster has had no worker. They may yet come, as on a cluster that scales."""
    _require_connection(client)
    if client.nthreads():
        return None
    if since is None:
        say("waiting for the cluster to get a worker")
    elif time.monotonic() - since > patience:
        raise ShadeloomError(f"the cluster has had no worker for {patience:g} s")
    return since or time.monotonic()


def _result(client: Any, future: Any) -> Result:
    import distributed

    try:
        return dict(future.result())
    except distributed.KilledWorker:
        return failure("every worker that took it died")
    except (Exception, distributed.CancelledError) as error:  # noqa: BLE001 - only one job's
        _require_connection(client)
        return failure(f"the worker could not run it: {type(error).__name__}: {error}")
