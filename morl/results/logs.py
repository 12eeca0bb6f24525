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
    lines, size
        The number of whole lines, and of all bytes.
    """

    path: Path
    heading: dict[str, Any]
    calls: list[list[Checkpoint]]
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
    heading, calls = dict[str, Any](), dict[int, list[Checkpoint]]()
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
        if own := {call[0].steps: call for call in log.calls}:
            heading, first = log.heading, min(own) if log.heading.get("resumes") else 0
            calls = {steps: call for steps, call in calls.items() if steps < first}
            calls = _in_order_of(heading, calls, logs) | own
    by_instance = list(zip(*(calls[steps] for steps in sorted(calls)), strict=True))
    runs = runs_from(folder.name, heading, by_instance) if calls else []
    return History(runs, logs, log_path(folder, int(names[-1][:6]) + 1 if names else 1), faults)


def _in_order_of(
    heading: dict[str, Any], calls: dict[int, list[Checkpoint]], logs: list[Log]
) -> dict[int, list[Checkpoint]]:
    """The earlier calls, for a start that may list its instances in another order."""
    if not calls:
        return calls
    before = next(log for log in reversed(logs[:-1]) if log.calls).heading["instances"]
    place = {name: number for number, name in enumerate(before)}
    order = [place[name] for name in heading["instances"]]
    return {steps: [call[number] for number in order] for steps, call in calls.items()}


def log_path(folder: Path, number: int) -> Path:
    return folder / f"{number:06d}-start.jsonl"


def log_text(runs: Sequence[Run], **start: Any) -> bytes:
    """A log that holds these runs of one training."""
    calls = list(zip(*(run.checkpoints for run in runs), strict=True))
    heading = {"format": FORMAT, **heading_of(runs), "calls": len(calls), **start}
    return b"".join([_line(heading), *map(call_text, calls)])


def call_text(checkpoints: Sequence[Checkpoint]) -> bytes:
    return _line({"checkpoints": list(map(checkpoint_data, checkpoints))})


def write_at(log: Path, offset: int, text: bytes) -> int:
    """Write from the end of the last whole line, and return the new end once it is on the disk.

    At offset 0 the log must be new, which decides between two processes that start at once.
    """
    if not offset:
        log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("r+b" if offset else "xb") as file:
        file.seek(offset)
        file.truncate()  # what a full disk has left of the call before
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    return offset + len(text)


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
    calls = []
    for number, line in enumerate(lines[1:] if heading else (), 2):
        try:
            call = json.loads(line)["checkpoints"] if old or _is_whole(line) else []
            calls.append([checkpoint_from(call[n]) for n in range(len(heading["instances"]))])
        except _DAMAGE:
            faults.append(f"line {number} of {path} is damaged, so its checkpoint is left out")
    if len(lines) <= heading.get("calls", 0) and not faults:
        if heading and heading["source"] != RECORDED:  # else no call has returned yet
            faults.append(f"{path} is cut short, so its checkpoints are left out")
        heading, calls = {}, []
    return Log(path, heading, calls, len(lines), len(data))


def _parsed(line: bytes) -> dict[str, Any]:
    try:
        return dict(json.loads(line))
    except _DAMAGE:
        return {}
