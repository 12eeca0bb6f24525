"""Writes one start of a recorded run, and keeps a second training from being spliced into it.

Nothing is locked. On one machine, a log names its process, and a start is refused while that
process has it open. Between machines, a start notes how long the earlier logs were: if one of them
grows, that training is still going on, and the later start is refused and does not count.
"""

import contextlib
import gc
import os
import platform
import weakref
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import psutil

from morl.core.files import write_atomically
from morl.errors import InputError
from morl.results import logs
from morl.results.keys import digest
from morl.results.records import Run

_open_here: weakref.WeakValueDictionary[Path, "Start"] = weakref.WeakValueDictionary()


class Start:
    """A log that follows a run's `history`. It is made at the first call.

    Attributes
    ----------
    held
        Whether its owner is known to be in use. Otherwise a new start may be about to replace it.
    """

    def __init__(self, history: logs.History, run: Run, resumes: bool) -> None:
        self.held = False
        self._history, self._run, self._resumes = history, run, resumes
        self._path, self._begun = history.next_log, False

    def check_free(self, patient: bool = False) -> None:
        """Refuse if another start is still going on. `patient` spares one that may be replaced."""
        if (latest := self._history.latest) is None:
            return
        if (other := _open_here.get(latest.path.resolve())) is not None:
            if patient and not other.held:
                return
            del other
            gc.collect()
        if latest.path.resolve() in _open_here or _is_open_elsewhere(latest):
            raise self._taken()

    def write(self, runs: Sequence[Run]) -> None:
        """Add the runs' one checkpoint each. It is on the disk when this returns."""
        if any(log.path.stat().st_size != log.size for log in self._history.logs):
            raise self._taken()
        if self._begun:
            logs.append(self._path, logs.call_text([run.checkpoints[0] for run in runs]))
            return
        follows = {log.path.name: log.lines for log in self._history.logs}
        text = logs.log_text(runs, resumes=self._resumes, follows=follows, writer=_this_process())
        try:
            logs.append(self._path, text, is_new=True)
        except FileExistsError:
            raise self._taken() from None
        _open_here[self._path.resolve()], self._begun = self, True
        self._mark_ended = weakref.finalize(self, _mark_ended, self._path, os.getpid())

    def save_policies(self, content: bytes | None) -> None:
        """Keep those of the last checkpoint, in place of this start's earlier ones."""
        if content:
            write_atomically(self._path.with_suffix(".npz"), content)
        else:
            self._path.with_suffix(".npz").unlink(missing_ok=True)

    def end(self) -> None:
        if self._begun:
            _open_here.pop(self._path.resolve(), None)
            self._mark_ended()

    def _taken(self) -> InputError:
        return InputError(
            f"another Recorder is recording {self._run.solver!r} with seed={self._run.seed} in "
            f"{self._path.parent}: give each training a seed of its own. If that one has "
            "finished, end its `with` block or delete it"
        )


def _this_process() -> dict[str, Any]:
    """The machine's name is not stored, since folders are shared."""
    started = psutil.Process().create_time()
    return {"machine": digest(platform.node()), "process": os.getpid(), "started": started}


def _is_open_elsewhere(log: logs.Log) -> bool:
    writer, here = log.heading.get("writer"), _this_process()
    if not writer or writer["machine"] != here["machine"] or writer["process"] == here["process"]:
        return False
    with contextlib.suppress(psutil.Error):
        process = psutil.Process(writer["process"])
        alive = process.create_time() == writer["started"] and process.status() != "zombie"
        return alive and not log.path.with_suffix(".ended").exists()
    return False


def _mark_ended(log: Path, process: int) -> None:
    """For a process that lives on, as a notebook's does."""
    if os.getpid() == process:
        with contextlib.suppress(OSError):
            log.with_suffix(".ended").touch()
