"""Where jobs are performed: on this machine, or on a Dask cluster."""

import queue
import tempfile
import threading
import uuid
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Protocol

from morl.errors import InputError, import_extra
from morl.experiments.jobs import Outcome
from morl.experiments.worker import Job, Worker

_DASK_BACKLOG = 4096
"""Enough tasks at once to fill a large cluster, and to make an adaptive one grow."""


class Pool(Protocol):
    capacity: int

    def submit(self, job: Job) -> Any:
        """Returns a future of the job's `Outcome`."""

    def close(self) -> None:
        """Abandon the jobs under way."""


class LocalPool:
    def __init__(self, size: int, import_roots: Sequence[str]) -> None:
        self.capacity = size
        self._workers = [Worker(import_roots) for _ in range(size)]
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


class DaskPool:
    """Each thread of a Dask worker keeps a `Worker`, so that a job cannot hang or kill Dask's.

    The user's modules travel with the jobs, and results come back to the runner.
    """

    def __init__(self, scheduler: Any, size: int | None, code: dict[str, bytes]) -> None:
        distributed = import_extra("distributed", "cluster")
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
        self._code = self._client.submit(_as_is, _Code(code), key=f"morl-code-{self._session}")

    def submit(self, job: Job) -> Any:
        key = f"morl-{self._session}{job.key}"
        return self._client.submit(_perform_remotely, self._session, self._code, job, key=key)

    def close(self) -> None:
        try:
            if self._client.status == "running":
                self._client.cancel(self._code)  # and with it every task that waits for it
                self._client.run(_end_session, self._session, on_error="ignore")
        finally:
            if not self._borrowed:
                self._client.close()


class _Code:
    """Opaque to Dask, which would search a dictionary for tasks."""

    def __init__(self, files: dict[str, bytes]) -> None:
        self.files = files


def _as_is(code: _Code) -> _Code:
    return code


class _Session:
    def __init__(self, code: _Code) -> None:
        self.folder = tempfile.TemporaryDirectory(prefix="morl-")
        for name, content in code.files.items():
            file = Path(self.folder.name, name)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content)
        self.workers: dict[int, Worker] = {}


_sessions: dict[str, _Session] = {}
_sessions_lock = threading.Lock()


def _perform_remotely(session_id: str, code: _Code, job: Job) -> Outcome:
    with _sessions_lock:
        if session_id not in _sessions:
            _sessions[session_id] = _Session(code)
        session = _sessions[session_id]
        worker = session.workers.setdefault(threading.get_ident(), Worker([session.folder.name]))
    return worker.perform(job)


def _end_session(session_id: str) -> None:
    with _sessions_lock:
        session = _sessions.pop(session_id, None)
    if session:
        for worker in session.workers.values():
            worker.close()
        session.folder.cleanup()
