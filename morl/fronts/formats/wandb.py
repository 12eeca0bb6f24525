"""What a run's folder, as wandb leaves it, says about the tables in it."""

import contextlib
import functools
import itertools
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from morl.core.files import read_text
from morl.fronts.cells import label_text

COUNTER = "counter"  # the label of a table whose steps are not known: a count of `wandb.log` calls
TABLE = re.compile(r"(?P<key>.+)_(?P<counter>\d+)_[0-9a-z]+\.table\.json")
_RUN = re.compile(r"(?:offline-)?run-\d{8}_\d{6}-\w+")
_RUN_NAME = re.compile(r"(?P<env_id>.+?)__(?P<algo>.+)__(?P<seed>\d+)__\d+")  # of morl-baselines
_YAML_ENTRY = re.compile(r"""(?m)^(\w+):\n(?:\s+desc:.*\n)?\s+value: *['"]?(.+?)['"]?$""")
_BLOCK, _HEADER = 2**15, 7


def run_folder(path: Path) -> Path | None:
    return next((folder for folder in path.resolve().parents if _RUN.fullmatch(folder.name)), None)


def table_labels(path: Path) -> dict[str, str] | None:
    """None if the table was logged again at the same step."""
    if not (found := TABLE.fullmatch(path.name)) or not (folder := run_folder(path)):
        return {}
    logs = *folder.glob("*.wandb"), *folder.glob("files/*.*")
    config, steps = _read_run(folder, tuple(log.stat().st_mtime_ns for log in logs))
    labels = {key: config[key] for key in ("env_id", "algo", "seed", "gamma") if key in config}
    if path.name not in steps:
        return labels | {COUNTER: found["counter"]}
    same = [n for n in steps if steps[n] == steps[path.name] and n.startswith(found["key"] + "_")]
    again = any(path.with_name(name).exists() for name in same[same.index(path.name) + 1 :])
    return None if again else labels | {"global_step": steps[path.name]}


@functools.lru_cache(maxsize=1)
def _read_run(folder: Path, version: object) -> tuple[dict[str, str], dict[str, str]]:
    """The settings, and the training step of each table by its file's name."""
    config: dict[str, Any] = {"algo": folder.name.rpartition("-")[2]}
    history: list[str] = []
    for record in (record for log in folder.glob("*.wandb") for record in _records(log)):
        with contextlib.suppress(RecursionError, ValueError):  # a damaged record
            if b".table.json" in record:
                history += [json.dumps(_items(row)) for row in _field(record, 2)]
            for run in _field(record, 17) if b"__" in record or b"seed" in record else ():
                named = _RUN_NAME.fullmatch(b"".join(_field(run, 8)).decode())
                config |= (named.groupdict() if named else {}) | _items(b"".join(_field(run, 4)))
    if (file := folder / "files/config.yaml").is_file():
        config |= dict(_YAML_ENTRY.findall(read_text(file)))
    if (file := folder / "files/wandb-history.jsonl").is_file():
        history += read_text(file).splitlines()
    # The summary has the last step of all, which is a table's only if little was logged after it.
    tables = [TABLE.fullmatch(each.name) for each in folder.glob("files/media/**/*.table.json")]
    if (file := folder / "files/wandb-summary.json").is_file() and len(tables) == 1 and tables[0]:
        calls = re.findall(r'"_step": *(\d+)', summary := read_text(file))
        history += [summary] * (
            not history and int(["0", *calls][-1]) <= int(tables[0]["counter"]) + 1
        )
    steps = {
        name: label_text(step)
        for row in history
        for step in re.findall(r'"global_step": *([\d.e+]+)', row)
        for name in re.findall(r'(?<=[/"\\])[^/"\\]+\.table\.json', row)
    }
    return {key: str(value) for key, value in config.items() if value not in (None, "null")}, steps


def _records(log: Path) -> Iterator[bytes]:
    """The log has LevelDB's form: blocks, which hold records or pieces of them after a header."""
    with log.open("rb") as file:
        record, at = b"", _HEADER
        while block := file.read(_BLOCK):
            while at + _HEADER <= len(block):
                size, piece = int.from_bytes(block[at + 4 : at + 6], "little"), block[at + 6]
                record = record * (piece > 2) + block[at + _HEADER : at + _HEADER + size]
                at += _HEADER + size
                if piece in (1, 4):  # a whole record, or its last piece
                    yield record
            at = 0


def _field(message: bytes, number: int) -> Iterator[bytes]:
    """The strings or messages in one field of a protocol buffer."""
    data = iter(message)

    def integer(byte: int) -> int:
        return byte if byte < 128 else byte - 128 + 128 * integer(next(data, 0))

    for byte in data:
        field, form = divmod(integer(byte), 8)
        size = 8 if form == 1 else 4 if form == 5 else integer(next(data, 0)) * (form == 2)
        content = bytes(itertools.islice(data, size))
        if (field, form) == (number, 2):
            yield content


def _items(message: bytes) -> dict[str, Any]:
    """The keys and values of a row of history, or of a configuration."""
    return {
        b"/".join([*_field(item, 1), *_field(item, 2)]).decode(): json.loads(text)
        for item in _field(message, 1)
        for text in _field(item, 16)
    }
