"""An organiser's folder. Only its `public` subfolder is for entrants to see."""

import importlib.machinery
import re
import secrets
import time
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from morl.competitions.events import PHASES, CompetitionKeys, Event, Phase, read_events
from morl.competitions.secret import Secret, read_json, write_json
from morl.core.files import PathLike, write_atomically
from morl.core.instance import Instance
from morl.core.instance_files import load_instances, save_instances
from morl.errors import InputError
from morl.experiments.experiment import Experiment
from morl.experiments.loading import load_experiment
from morl.results.keys import digest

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
        self._secret = Secret.read(private := self.folder / "private")
        self.secret = self._secret.seed
        self.name = _read_string(self.public / "competition.json", "name")
        self.commitment = _read_string(self.public / "competition.json", "commitment")
        self.experiment = _load(private / "experiment.toml")
        self.keys, self.events = read_events(self.experiment, self._secret.format)
        if _commitment(self.experiment, self.events, self._secret, private) != self.commitment:
            raise InputError(
                f"the rules, their files or the secret in {folder} have changed since it was opened"
            )

    @classmethod
    def open(cls, source: PathLike, folder: PathLike) -> Self:
        """Draw a secret, and publish the training instances and the hash of all the others."""
        return cls._create(_load(source), folder)

    @classmethod
    def _create(cls, experiment: Experiment, folder: PathLike) -> Self:
        root = Path(folder)
        private, public = root / "private", root / "public"
        if (private / "secret.json").exists():
            raise InputError(f"{folder} already holds a competition: choose another folder")
        for part in private, public:
            if any(part.glob("*")):
                raise InputError(
                    f"{part} holds files that could be replaced: choose another folder"
                )
        keys, events = read_events(experiment)
        secret = Secret(secrets.token_hex(32), tuple(sorted(experiment.inputs)))
        private.mkdir(parents=True, exist_ok=True)
        private.chmod(0o700)
        _save_rules(experiment, experiment.inputs, private)
        commitment = _commitment(experiment, events, secret, private)
        for path, instances in _training_files(events, public).items():
            save_instances(instances, path)
        write_json(
            public / "competition.json",
            name=experiment.name,
            commitment=commitment,
            **_public_rules(keys, events),
        )
        secret.write(private)
        (private / "secret.json").chmod(0o600)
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
        stored = map(read_json, paths)
        return [Entry(**{key: each[key] for key in each if key != "format"}) for each in stored]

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
        write_json(self.folder_of(entry) / "entry.json", **asdict(entry))

    def close(self) -> None:
        """Publish the secret, the rules and the secret instances."""
        revealed = self.public / "revealed"
        files = self.experiment.inputs | self._secret.contents(self.folder / "private")
        _save_rules(self.experiment, files, revealed)
        for path, instances in _secret_files(self.events, self.secret, revealed).items():
            save_instances(instances, path)
        self._secret.write(revealed)


def plain_name(entrant: str) -> str:
    """Names that differ only in spacing look alike on the page, so they are one entrant's."""
    return " ".join(entrant.split())


def verify(public: PathLike, *, run_code: bool = False) -> str:
    """The hash that a closed competition's public folder proves."""
    root, revealed = Path(public), Path(public, "revealed")
    if not (revealed / "secret.json").is_file():
        raise InputError(
            f"{public} has no revealed secret: give a closed competition's public folder"
        )
    if not run_code and (code := _code_in(revealed)):
        raise InputError(
            f"reading these rules may run the organiser's code in {code[0]}: "
            "if you trust it, give --run-code"
        )
    experiment, secret = _load(revealed / "experiment.toml"), Secret.read(revealed)
    keys, events = read_events(experiment, secret.format)
    found = _commitment(experiment, events, secret, revealed)
    published = read_json(notice := root / "competition.json")
    if found != published.get("commitment"):
        raise InputError("the revealed secret, rules and files do not give the published hash")
    for key, value in _public_rules(keys, events).items():
        if published.get(key) != value:
            raise InputError(f"{notice} has {key} = {published.get(key)}, and the rules {value}")
    expected = _training_files(events, root) | _secret_files(events, secret.seed, revealed)
    for path, instances in expected.items():
        if load_instances(path) != instances:
            raise InputError(f"{path} is not what the rules and the secret give")
    for folder in root / "training", *(revealed / phase for phase in PHASES):
        if others := sorted(set(folder.glob("[!.]*.jsonl")) - expected.keys()):
            raise InputError(f"{others[0]} belongs to no event of the rules")
    return found


def _code_in(folder: Path) -> list[Path]:
    """What Python could import from beside the rules, in a linked folder too."""
    suffixes = tuple(importlib.machinery.all_suffixes())
    return sorted(p for p in folder.rglob("*") if p.name.endswith(suffixes) or p.is_symlink())


def _commitment(rules: Experiment, events: list[Event], secret: Secret, folder: Path) -> str:
    sets = [event.instances(phase, secret.seed) for event in events for phase in PHASES]
    return secret.commitment(rules.source, [[each.id for each in one] for one in sets], folder)


def _public_rules(keys: CompetitionKeys, events: list[Event]) -> dict[str, Any]:
    return {
        "proving_runs": keys.proving_runs,
        "period_days": keys.period_days,
        "events": {e.label: {"framework": e.keys.framework, "steps": e.steps} for e in events},
    }


def _training_files(events: list[Event], public: Path) -> dict[Path, list[Instance]]:
    sets = {public / "training" / _file_name(e.label): list(e.training) for e in events}
    return {path: instances for path, instances in sets.items() if instances}


def _secret_files(events: list[Event], seed: str, revealed: Path) -> dict[Path, list[Instance]]:
    return {
        revealed / phase / _file_name(event.label): event.instances(phase, seed)
        for event in events
        for phase in PHASES
    }


def _load(source: PathLike) -> Experiment:
    return load_experiment(source, need_solvers=False)


def _save_rules(experiment: Experiment, files: dict[str, bytes], folder: Path) -> None:
    for name, content in {**files, "experiment.toml": experiment.source.encode()}.items():
        write_atomically(folder / name, content)


def _file_name(label: str) -> str:
    plain = re.sub(r"[^\w-]+", "-", label, flags=re.ASCII)[:60]
    return f"{plain}{'' if plain == label else '-' + digest(label)[:6]}.jsonl"


def _read_string(path: Path, key: str) -> str:
    if not isinstance(text := read_json(path).get(key), str):
        raise InputError(f"{path} is damaged: it has no {key}")
    return text
