"""Where jobs are performed: on this machine, or on a Dask cluster."""

import asyncio
import contextlib
import logging
import pickle
import queue
import threading
import uuid
from abc import ABC, abstractmethod
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from morl.errors import InputError, import_extra
from morl.experiments.jobs import Outcome, failed
from morl.experiments.worker import Job, Worker
from morl.solving.user_code import UserCode

_DASK_BACKLOG = 4096
"""Enough tasks at once to fill a large cluster, and to make an adaptive one grow."""


class Pool(ABC):
    capacity: int

    @abstractmethod
    def submit(self, job: Job) -> Any:
        """Returns a future of the job's `Outcome`."""

    def outcome(self, future: Any) -> Outcome:
        """What a finished future holds. An error in getting it fails that job alone."""
        try:
            outcome: Outcome = future.result()
        except Exception as error:
            return failed(error)
        return outcome

    @abstractmethod
    def close(self) -> None:
        """Abandon the jobs under way."""


class LocalPool(Pool):
    def __init__(self, size: int, code: UserCode) -> None:
        self.capacity = size
        self._workers = [Worker(code, quiet=left > 1) for left in range(size, 0, -1)]
        self._idle: queue.LifoQueue[Worker] = queue.LifoQueue()
        for worker in self._workers:
            self._idle.put(worker)
        self._threads = ThreadPoolExecutor(size)

    def submit(self, job: Job) -> Any:
        return self._threads.submit(self._perform, job)

    def _perform(self, job: Job) -> Outcome:
        worker = self._idle.get()
        try:
            return worker.perform(job)
        finally:
            self._idle.put(worker)

    def close(self) -> None:
        for worker in self._workers:
            worker.close()
        self._threads.shutdown(cancel_futures=True)


class DaskPool(Pool):
    """Each thread of a Dask worker keeps a `Worker`, so that a job cannot hang or kill Dask's.

    The user's modules travel with the jobs, and results come back to the runner.
    """

    def __init__(self, scheduler: Any, size: int | None, code: UserCode) -> None:
        distributed = import_extra("distributed", "cluster")
        logging.getLogger("distributed.client").addFilter(_is_no_cancellation)
        self.capacity = size or _DASK_BACKLOG
        self._borrowed = isinstance(scheduler, distributed.Client)
        try:
            self._client = (
                scheduler if self._borrowed else distributed.Client(scheduler, set_as_default=False)
            )
        except (OSError, ValueError, TypeError) as error:
            raise InputError(
                f"cannot reach a Dask scheduler at {scheduler!r} ({error}): "
                "give the address that `dask scheduler` prints, such as tcp://HOST:8786"
            ) from None
        self._session = uuid.uuid4().hex
        self._code = self._client.submit(
            bytes, pickle.dumps(code), key=f"morl-code-{self._session}"
        )

    def submit(self, job: Job) -> Any:
        key = f"morl-{self._session}{job.key}"
        self._check_connection()
        return self._client.submit(_perform_remotely, self._session, self._code, job, key=key)

    def outcome(self, future: Any) -> Outcome:
        outcome = super().outcome(future)
        if not outcome.runs and not outcome.archive:
            self._check_connection(lost=future.cancelled())
        return outcome

    def _check_connection(self, lost: bool = False) -> None:
        if lost or self._client.status != "running":
            raise InputError(
                "the Dask scheduler was lost. Finished runs are kept, and the same command resumes"
            )

    def close(self) -> None:
        with contextlib.suppress(OSError):
            if self._client.status == "running":
                self._client.cancel(self._code)  # and with it every task that waits for it
                self._client.run(_end_session, self._session, on_error="ignore")
        if not self._borrowed:
            self._client.close()


def _is_no_cancellation(record: logging.LogRecord) -> bool:
    """A client that is closed while it seeks a lost scheduler logs that with a traceback."""
    return not (record.exc_info and isinstance(record.exc_info[1], asyncio.CancelledError))


_workers: dict[tuple[str, int], Worker] = {}
"""On a Dask worker: the `Worker` of each runner's session and each thread."""


def _perform_remotely(session: str, code: bytes, job: Job) -> Outcome:
    key = session, threading.get_ident()
    if key not in _workers:
        _workers[key] = Worker(pickle.loads(code))
    return _workers[key].perform(job)


def _end_session(session: str) -> None:
    for key in list(_workers):
        if key[0] == session:
            _workers.pop(key).close()
