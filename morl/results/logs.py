"""The stored form of every run: a folder with a log for each time that the run was started.

A log's first line is the run's heading. Each further line is a call: a checkpoint for every
instance. Only one process ever writes to a log, so nothing is locked.
"""

import dataclasses
import json
import os
import re
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from morl.core.files import check_format
from morl.results import migrations
from morl.results.encoding import checkpoint_data, checkpoint_from, heading_of, runs_from
from morl.results.records import RECORDED, Run
from morl.solving.checkpoint import Checkpoint

FORMAT = 2

_NAME = re.compile(r"\d{6}-\w+\.jsonl")
_CHECKSUM = b'{"crc32":"%08x",'
_AFTER_CHECKSUM = len(_CHECKSUM % 0)
_DAMAGE = KeyError, TypeError, ValueError, IndexError


@dataclasses.dataclass(frozen=True, eq=False)
class Log:
    """One start of a run.

    Attributes
    ----------
    heading
        Beside the run's own fields: `calls`, how many were written together with it; `resumes`,
        whether earlier starts still count; and `follows`, the lines that each of those then had.
        It is empty if the start was cut short before it had stored anything.
    calls
        By steps, and then by instance.
    lines, size
        The number of whole lines, and of all bytes.
    """

    path: Path
    heading: dict[str, Any]
    calls: dict[int, dict[str, Checkpoint]]
    lines: int
    size: int


@dataclasses.dataclass(frozen=True, eq=False)
class History:
    """All the starts of a run, taken together.

    Attributes
    ----------
    runs
        One for each instance; none if no call was finished.
    logs
        The starts that were not made while an earlier one went on.
    next_log
        Where a further start goes.
    faults
        What could not be read or used.
    """

    runs: list[Run]
    logs: list[Log]
    next_log: Path
    faults: list[str]

    @property
    def latest(self) -> Log | None:
        """The start that made the last checkpoint."""
        return next((log for log in reversed(self.logs) if log.calls), None)


def read_history(folder: Path) -> History:
    """A start supersedes the earlier ones' calls from its own first step on."""
    try:
        names = sorted(filter(_NAME.fullmatch, os.listdir(folder)))
    except FileNotFoundError:
        names = []
    logs: list[Log] = []
    faults: list[str] = []
    heading, calls = dict[str, Any](), dict[int, dict[str, Checkpoint]]()
    for name in names:
        log = _read_log(folder / name, own_faults := list[str]())
        seen = log.heading.get("follows", {})
        if any(each.lines > seen.get(each.path.name, each.lines) for each in logs):
            faults.append(
                f"{log.path} is left out, since an earlier start with the same seed went on "
                "beside it"
            )
            continue
        logs.append(log)
        faults = own_faults if log.calls and not log.heading.get("resumes") else faults + own_faults
        if own := log.calls:
            first: float = min(own) if log.heading.get("resumes") else 0
            if log.heading.get("resumes") and log.heading["format"] == 1:
                first = migrations.first_superseded(own, calls)
            calls = {steps: call for steps, call in calls.items() if steps < first}
            # The earlier calls may be an earlier evaluator's.
            heading = log.heading | ({"evaluator": heading["evaluator"]} if calls else {})
            calls |= own
    order = sorted(calls)
    by_instance = [[calls[steps][name] for steps in order] for name in heading.get("instances", ())]
    runs = runs_from(folder.name, heading, by_instance) if calls else []
    return History(runs, logs, log_path(folder, int(names[-1][:6]) + 1 if names else 1), faults)


def log_path(folder: Path, number: int) -> Path:
    return folder / f"{number:06d}-start.jsonl"


def log_text(runs: Sequence[Run], **start: Any) -> bytes:
    """A log that holds these runs of one training."""
    calls = list(zip(*(run.checkpoints for run in runs), strict=True))
    heading = {"format": FORMAT, **heading_of(runs), "calls": len(calls), **start}
    return b"".join([_line(heading), *map(call_text, calls)])


def call_text(checkpoints: Sequence[Checkpoint]) -> bytes:
    return _line({"checkpoints": list(map(checkpoint_data, checkpoints))})


def append(log: Path, text: bytes, is_new: bool = False) -> None:
    """Returns once the text is on the disk. `is_new` decides between two that start at once."""
    if is_new:
        log.parent.mkdir(parents=True, exist_ok=True)
        log.touch(exist_ok=False)
    end = log.stat().st_size
    try:
        with log.open("ab") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
    except BaseException:  # what a full disk has left would spoil the next call
        if is_new:
            log.unlink()
        else:
            os.truncate(log, end)
        raise


def _line(data: dict[str, Any]) -> bytes:
    rest = json.dumps(data, separators=(",", ":")).encode()[1:]
    return _CHECKSUM % zlib.crc32(rest) + rest + b"\n"


def _is_whole(line: bytes) -> bool:
    return line.startswith(_CHECKSUM % zlib.crc32(line[_AFTER_CHECKSUM:].rstrip()))


def _read_log(path: Path, faults: list[str]) -> Log:
    data = path.read_bytes()
    *lines, unfinished = data.split(b"\n")
    heading = _parsed(lines[0]) if lines else {}
    if "format" in heading:
        check_format(heading["format"], FORMAT, str(path))
    if old := heading.get("format") == 1:
        heading, lines = migrations.upgraded_log(heading, lines, unfinished)
    elif _is_whole(unfinished):
        lines.append(unfinished)  # it has lost only its line break
    if lines and not (heading if old else _is_whole(lines[0])):
        faults.append(f"the first line of {path} is damaged, so its checkpoints are left out")
        heading = {}
    calls = {}
    for number, line in enumerate(lines[1:] if heading else (), 2):
        try:
            call = json.loads(line)["checkpoints"] if old or _is_whole(line) else []
            found = dict(zip(heading["instances"], map(checkpoint_from, call), strict=True))
            calls[call[0]["steps"]] = found
        except _DAMAGE:
            faults.append(f"line {number} of {path} is damaged, so its checkpoint is left out")
    if len(lines) <= heading.get("calls", 0) and not faults:
        if heading and heading["source"] != RECORDED:  # else no call has returned yet
            faults.append(f"{path} is cut short, so its checkpoints are left out")
        heading, calls = {}, {}
    return Log(path, heading, calls, len(lines), len(data))


def _parsed(line: bytes) -> dict[str, Any]:
    try:
        return dict(json.loads(line))
    except _DAMAGE:
        return {}
