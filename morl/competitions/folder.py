"""An organiser's folder. Only its `public` subfolder is for entrants to see."""

import json
import re
import secrets
import time
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from morl.competitions.events import PHASES, Phase, commitment, read_events
from morl.core.files import PathLike, check_format, read_text, write_atomically
from morl.core.instance_files import load_instances, save_instances
from morl.errors import InputError
from morl.experiments.experiment import Experiment, digest
from morl.experiments.loading import load_experiment

FORMAT = 1
_DAY = 86_400


@dataclass(frozen=True)
class Entry:
    """One proving or test run.

    `scores` has a score for each instance of the events entered, or None for a failure.
    """

    number: int
    entrant: str
    phase: Phase
    time: float
    private: bool
    scores: dict[str, list[float | None]] = field(default_factory=dict)


class Competition:
    def __init__(self, folder: PathLike) -> None:
        self.folder = Path(folder)
        self.public = self.folder / "public"
        if not (self.folder / "private/secret.json").is_file():
            raise InputError(
                f"{folder} is no organiser's folder: make one with `morl compete open`"
            )
        self.secret = _read_string(self.folder / "private/secret.json", "secret")
        self.name = _read_string(self.public / "competition.json", "name")
        self.commitment = _read_string(self.public / "competition.json", "commitment")
        self.experiment = _load(self.folder / "private/experiment.toml")
        self.keys, self.events = read_events(self.experiment)
        if commitment(self.experiment, self.secret) != self.commitment:
            raise InputError(
                f"the rules or the secret in {folder} have changed since it was opened"
            )

    @classmethod
    def open(cls, source: PathLike, folder: PathLike) -> Self:
        """Draw a secret, and publish the training instances and the hash of all the others."""
        return cls._create(_load(source), folder)

    @classmethod
    def _create(cls, experiment: Experiment, folder: PathLike) -> Self:
        root = Path(folder)
        if (root / "private/secret.json").exists():
            raise InputError(f"{folder} already holds a competition: choose another folder")
        for part in root / "private", root / "public":
            if any(part.glob("*")):
                raise InputError(
                    f"{part} holds files that could be replaced: choose another folder"
                )
        (keys, events), secret = read_events(experiment), secrets.token_hex(32)
        (root / "private").mkdir(mode=0o700, parents=True, exist_ok=True)
        _save_rules(experiment, root / "private")
        for event in events:
            if event.keys.framework != "unknown":
                save_instances(event.training, root / "public/training" / _file_name(event.label))
        _write_json(
            root / "public/competition.json",
            name=experiment.name,
            commitment=commitment(experiment, secret),
            proving_runs=keys.proving_runs,
            period_days=keys.period_days,
            events={e.label: {"framework": e.keys.framework, "steps": e.steps} for e in events},
        )
        _write_json(root / "private/secret.json", secret=secret)
        return cls(root)

    @classmethod
    def resume(cls, rules: Experiment, folder: PathLike) -> Self:
        """The folder's competition if it has these rules and inputs; otherwise as `open`."""
        if Path(folder, "private/secret.json").exists():
            found = cls(folder)
            if (rules.source, rules.inputs) == (found.experiment.source, found.experiment.inputs):
                return found
        return cls._create(rules, folder)

    @property
    def closed(self) -> bool:
        return (self.public / "revealed/secret.json").exists()

    def entries(self) -> list[Entry]:
        paths = sorted(self.folder.glob("private/entries/*/entry.json"))
        return [Entry(**_read_json(path)) for path in paths]

    def admit(self, entrant: str, phase: Phase, private: bool) -> Entry:
        """Count a run against the entrant's allowance. One that was cut off is taken up again."""
        if self.closed:
            raise InputError(f"{self.folder} is closed, and its secret is public")
        if not (entrant := plain_name(entrant)):
            raise InputError("an entrant needs a name")
        now, period = time.time(), self.keys.period_days * _DAY
        while True:
            own = [e for e in self.entries() if (e.entrant, e.phase) == (entrant, phase)]
            if own and not own[-1].scores:
                return replace(own[-1], private=private)
            if own and phase == "testing":
                raise InputError(f"{entrant!r} has had the one test run")
            if len(recent := [e for e in own if e.time > now - period]) >= self.keys.proving_runs:
                raise InputError(
                    f"{entrant!r} has had this period's {len(recent)} proving run(s): "
                    f"the next is free in {(recent[0].time + period - now) / _DAY:.2g} days"
                )
            number = len(list(self.folder.glob("private/entries/*")))
            entry = Entry(number, entrant, phase, now, private)
            try:
                self.folder_of(entry).mkdir(parents=True)
            except FileExistsError:  # another run took the number, and may be this entrant's
                continue
            self.record(entry)
            return entry

    def folder_of(self, entry: Entry) -> Path:
        return self.folder / f"private/entries/{entry.number:06}"

    def record(self, entry: Entry) -> None:
        if self.closed:
            raise InputError(f"{self.folder} was closed during this run, so the run does not count")
        _write_json(self.folder_of(entry) / "entry.json", **asdict(entry))

    def close(self) -> None:
        """Publish the secret, the rules and the secret instances."""
        revealed = self.public / "revealed"
        _save_rules(self.experiment, revealed)
        for event in self.events:
            for phase in PHASES:
                save_instances(
                    event.instances(phase, self.secret), revealed / phase / _file_name(event.label)
                )
        _write_json(revealed / "secret.json", secret=self.secret)


def plain_name(entrant: str) -> str:
    """Names that differ only in spacing look alike on the page, so they are one entrant's."""
    return " ".join(entrant.split())


def verify(public: PathLike) -> str:
    """The hash that a closed competition's public folder proves."""
    revealed = Path(public, "revealed")
    if not (revealed / "secret.json").is_file():
        raise InputError(
            f"{public} has no revealed secret: give a closed competition's public folder"
        )
    experiment = _load(revealed / "experiment.toml")
    secret = _read_string(revealed / "secret.json", "secret")
    found = commitment(experiment, secret)
    if found != _read_string(Path(public, "competition.json"), "commitment"):
        raise InputError("the revealed secret and rules do not give the published hash")
    for event in read_events(experiment)[1]:
        for phase in PHASES:
            if load_instances(
                path := revealed / phase / _file_name(event.label)
            ) != event.instances(phase, secret):
                raise InputError(f"{path} is not what the secret gives")
    return found


def _load(source: PathLike) -> Experiment:
    return load_experiment(source, need_solvers=False)


def _save_rules(experiment: Experiment, folder: Path) -> None:
    for name, content in {
        **experiment.inputs,
        "experiment.toml": experiment.source.encode(),
    }.items():
        write_atomically(folder / name, content)


def _file_name(label: str) -> str:
    plain = re.sub(r"[^\w-]+", "-", label, flags=re.ASCII)[:60]
    return f"{plain}{'' if plain == label else '-' + digest(label)[:6]}.jsonl"


def _write_json(path: Path, **data: Any) -> None:
    write_atomically(path, json.dumps({"format": FORMAT, **data}, indent=1))


def _read_json(path: Path) -> dict[str, Any]:
    try:
        data = dict(json.loads(read_text(path)))
    except (json.JSONDecodeError, TypeError) as error:
        raise InputError(f"{path} is damaged: {error}") from None
    check_format(data.pop("format", None), FORMAT, str(path))
    return data


def _read_string(path: Path, key: str) -> str:
    if not isinstance(text := _read_json(path).get(key), str):
        raise InputError(f"{path} is damaged: it has no {key}")
    return text
