"""Reads other programs' fronts, and works out the benchmark, solver, seed and steps of each."""

import re
import warnings
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

from morl.core.arrays import Floats
from morl.core.seeds import derive_seed
from morl.core.solutions import checked_values
from morl.errors import InputError, unknown_name
from morl.fronts import FrontFileWarning, Fronts, read
from morl.fronts.formats.wandb import COUNTER
from morl.fronts.names import is_run, kind_of, numbered_seeds, seed_in, without_seed
from morl.fronts.options import Options
from morl.fronts.paths import short_names
from morl.recording.patterns import PathPattern
from morl.scoring.sets import warn_of_luck

_FIELDS = {"problem": "benchmark", "solver": "solver", "steps": "steps", "episode": "steps"}
_COLUMN = re.compile(r"\{([^{}]+)\}")
_STEPS = re.compile(r"(\d+(?:\.\d*)?(?:e\+?\d\d?)?) ?([km]?)")
_THOUSANDS = re.compile(r"(?<=\d)[,_' \u00a0\u202f](?=\d{3}(?!\d))")


@dataclass(frozen=True, eq=False)
class Claim:
    """One set of values, with every objective maximised.

    Attributes
    ----------
    signs, directed
        These lead back to the file's own values, and say whether the user or a file chose them.
    origin, file, part
        Where it was read, in words; and as a path, with what picks the set out of that file.
    guessed
        Whether nothing but a file's name gave the solver's.
    """

    benchmark: str
    solver: str
    seed: int
    steps: int
    values: Floats
    standard_errors: Floats | None
    weights: Floats | None
    columns: tuple[str, ...]
    signs: Floats
    gamma: float | None
    origin: str
    file: Path
    part: str
    directed: bool
    guessed: bool


def read_claims(
    sources: Sequence[Path],
    out: Path,
    pattern: str | None,
    given: Mapping[str, str],
    reading: Mapping[str, Any],
) -> tuple[list[Claim], list[Path], list[str]]:
    """The sets, the files that do not match the pattern, and the reader's summaries.

    `given` sets fields, to texts in which `{column}` stands for a label's value. `reading` holds
    the keywords of `read_fronts`.
    """
    unmatched: list[Path] = []
    found: list[tuple[Fronts, dict[str, dict[str, str]] | None]]
    if pattern is None:
        for source in (each for each in sources if out.resolve().is_relative_to(each.resolve())):
            raise InputError(f"--out {out} lies in {source}: choose another, or give a --pattern")
        found = [(_read(sources, reading, given), None)]
    else:
        matched, unmatched, reading = _matching(sources, out, PathPattern(pattern), reading)
        found = list(_read_by_benchmark(matched, reading, given))
    name = _source_name(sources[0])
    claims = [c for fronts, paths in found for c in _claims(fronts, paths, given, name, reading)]
    first: dict[tuple[Any, ...], Claim] = {}
    for claim in claims:
        place = claim.benchmark, claim.solver, claim.seed, claim.steps
        if (other := first.setdefault(place, claim)) is not claim:
            raise InputError(
                f"{other.origin} and {claim.origin} are both {claim.solver!r} on "
                f"{claim.benchmark!r} with seed {claim.seed} after {claim.steps:,} steps: tell "
                "them apart with a field of --pattern, or with a column, as in --seed '{column}'"
            )
    return claims, unmatched, [fronts.summary() for fronts, _ in found]


def _source_name(source: Path) -> str:
    """Without its seed, so that the seeds of one study share a name when they come one by one."""
    path = source.resolve()
    own = path.name if path.is_dir() else short_names([source])[0]
    names = (without_seed(name) for name in (own, *path.parts[-2:0:-1]) if not name.isdecimal())
    return next(filter(None, names), own)


def _seed_in_path(name: str, path: Path, numbered: Mapping[str, str]) -> str | None:
    """From the file's name below the source, or else from the folders above it."""
    parent, *further = path.resolve().parts[-2::-1]
    numbered = (
        numbered if "/" in name else {name: numbered_seeds([parent]).get(parent, ""), **numbered}
    )
    # Further up, "run_3" is more likely a project than a seed.
    above = (seed_in(each) for each in further if "seed" in each.casefold())
    return next(filter(None, [seed_in(name), seed_in(parent), numbered.get(name), *above]), None)


def _matching(
    sources: Sequence[Path], out: Path, pattern: PathPattern, reading: Mapping[str, Any]
) -> tuple[dict[Path, dict[str, str]], list[Path], dict[str, Any]]:
    """The files with their fields, the other files, and the conditions that fields do not meet."""
    where = dict(reading.get("where") or {})
    wanted = {name: where.pop(name) for name in pattern.fields if name in where}
    matched, unmatched = {}, []
    for source in sources:
        if not source.exists():
            raise InputError(f"cannot read {source}: there is no such file or folder")
        for path, below in _files(source, out.resolve()):
            if (fields := pattern.read(below)) is None:
                unmatched.append((path, below))
            elif wanted.items() <= fields.items():
                matched[path] = fields
    if not matched:
        condition = "".join(f" with {name}={value}" for name, value in wanted.items())
        example = f"; the paths there are like {unmatched[0][1]}" if unmatched else ""
        raise InputError(f"no file in {sources[0]} matches {pattern.text}{condition}{example}")
    return matched, [path for path, _ in unmatched], {**reading, "where": where}


def _files(source: Path, out: Path) -> Iterator[tuple[Path, str]]:
    if source.is_file():
        yield source, source.name
    inside = out != source.resolve() and out.is_relative_to(source.resolve())
    for path in sorted(source.rglob("*")):
        parts = path.relative_to(source).parts
        hidden = any(part.startswith((".", "__")) for part in parts)
        if path.is_file() and not hidden and not (inside and path.resolve().is_relative_to(out)):
            yield path, "/".join(parts)


def _read_by_benchmark(
    matched: dict[Path, dict[str, str]], reading: Mapping[str, Any], given: Mapping[str, str]
) -> Iterator[tuple[Fronts, dict[str, dict[str, str]] | None]]:
    """Benchmarks differ in their objectives. Each comes with its files' fields, by short name."""
    benchmarks: defaultdict[str | None, dict[Path, Path]] = defaultdict(dict)
    for path, fields in matched.items():
        if (other := benchmarks[fields.get("benchmark")].setdefault(path.resolve(), path)) != path:
            raise InputError(f"{other} and {path} are one file, which would count as two runs")
    for files in benchmarks.values():
        paths = list(files.values())
        own = ({**matched[path], "file": str(path)} for path in paths)
        fronts = _read(paths, reading, given)
        yield fronts, dict(zip(short_names(paths), own, strict=True))


def _read(paths: Sequence[Path], reading: Mapping[str, Any], given: Mapping[str, str]) -> Fronts:
    """Read as `morl score` does. A column that fills a field is a label."""
    fronts = read(paths, Options(**reading, more_labels=_columns_in(given)))
    warn_of_luck(fronts)
    return fronts


def _columns_in(given: Mapping[str, str]) -> set[str]:
    return {name for text in given.values() for name in _COLUMN.findall(text)}


def _claims(
    fronts: Fronts,
    paths: dict[str, dict[str, str]] | None,
    given: Mapping[str, str],
    source: str,
    reading: Mapping[str, Any],
) -> Iterator[Claim]:
    directed = reading.get("minimise") is not None or "minimise" in fronts.directions
    values: defaultdict[str, set[str]] = defaultdict(set)
    for labels in fronts.labels.values():
        for name, value in labels.items():
            values[name].add(value)
    varying = {name for name, seen in values.items() if len(seen) > 1}
    used, numbered = _columns_in(given), {} if paths else numbered_seeds(values["file"])
    for name, points in fronts.maximised().items():
        labels = dict(fronts.labels[name])
        file = labels.pop("file")
        in_path = dict(paths[file]) if paths else {}
        origin = in_path.pop("file", file) + "".join(f", {k}={v}" for k, v in labels.items())
        fields = _in_labels({k: v for k, v in labels.items() if k not in used}, varying)
        for field, text in in_path.items():
            if field in ("seed", "steps") and field in fields and field not in given:
                _check_agreement(field, text, fields[field], origin)
        fields |= in_path
        if seed := _seed_in_path(file, fronts._paths[file], numbered):
            fields.setdefault("seed", seed)
        stem = without_seed(file, file in numbered)
        _check_steps_are_known(file if not paths else "", stem, labels, {*given, *in_path}, origin)
        if "solver" not in fields and "variant name" in fields and "file" not in varying:
            fields |= {"solver": fields["variant name"], "variant": ""}
        guessed = "solver" not in {*fields, *given}
        fields.setdefault("solver", stem if stem and not paths else source)
        fields = {"benchmark": source, "seed": "0", "steps": "0", **fields}
        known = {"file": file, **fields, **labels, **in_path}
        chosen = fields | {field: _filled(field, text, known) for field, text in given.items()}
        variant = "" if "solver" in given else fields.get("variant", "")
        yield Claim(
            chosen["benchmark"],
            chosen["solver"] + variant,
            _seed(chosen["seed"]),
            _steps(chosen["steps"], origin),
            checked_values(points, f"{origin} has"),
            fronts.standard_errors.get(name),
            fronts.weights.get(name),
            fronts.objectives,
            fronts.signs,
            _discount(labels, origin),
            origin,
            fronts._paths[file],
            repr(sorted({**labels, **(reading.get("where") or {})}.items())),
            directed,
            guessed,
        )


def _check_steps_are_known(
    file: str, stem: str, labels: Mapping[str, str], settled: set[str], origin: str
) -> None:
    if COUNTER in labels and "steps" not in settled:
        raise InputError(
            f"{origin}: the table's training step is in wandb's log, a file run-….wandb, which is "
            f"not in the run's folder. Put it back, or give --steps '{{{COUNTER}}}' to count the "
            "calls of wandb.log instead"
        )
    parts = file.split("/")
    if file and any(map(str.isdecimal, stem.split("/"))) and not settled & {"solver", "steps"}:
        last = max(i for i, part in enumerate(parts) if part.isdecimal())
        shape = "/".join(["**", "{}", *parts[last + 1 :]]) + ".*"
        shapes = (shape.replace("{}", field, 1) for field in ("{steps}", "{seed}"))
        raise InputError(
            f"the number {parts[last]} in the path {file} may be a count of steps or a seed: give "
            + " or ".join(f"--pattern '{shape}'" for shape in shapes)
        )


def _in_labels(labels: dict[str, str], varying: set[str]) -> dict[str, str]:
    """The fields that columns give. Other columns that vary make a `variant` of the solver."""
    found: defaultdict[str, list[str]] = defaultdict(list)
    for name, value in labels.items():
        kind = kind_of(name)
        is_seed = is_run(name, value) or (seed_in(value) and not without_seed(value))
        if field := "seed" if is_seed else _FIELDS.get(kind or ""):
            found[field].append(name)
        elif name in varying and kind != "discount":
            found["variant"].append(name)
    others = found.pop("variant", [])
    fields = {"variant": "".join(f", {name}={labels[name]}" for name in others)}
    if others and "solver" not in found:
        fields["variant name"] = "/".join(labels[name] for name in others)
    for field, names in found.items():
        # Of "run" and "seed", or "epoch" and "global_step", one says all.
        best = [name for name in names if field.removesuffix("s") in name.casefold()] or names
        best.sort(key="_step".__eq__)  # wandb's own counter
        chosen = best[:1] if field in ("seed", "steps") else names
        fields[field] = "/".join(labels[name] for name in chosen)
    return fields


def _check_agreement(field: str, in_path: str, in_column: str, origin: str) -> None:
    number = _seed if field == "seed" else lambda text: _steps(text, origin)
    if number(in_path) != number(in_column):
        _warn(f"the {field} in a file's path and in its columns differ; the path's is used")


def _filled(field: str, text: str, known: Mapping[str, str]) -> str:
    def value(match: re.Match[str]) -> str:
        if match[1] not in known:
            labels = [name for name in known if not name.startswith("variant")]
            raise InputError(
                f"--{field}: {unknown_name('label', match[1], labels)}; --labels names the columns "
                "that are labels"
            )
        return known[match[1]]

    if not (filled := _COLUMN.sub(value, text).strip()):
        raise InputError(f"--{field} is empty: give a name or a number")
    return filled


def _seed(text: str) -> int:
    if match := re.fullmatch(r"(?:[^\W\d]+[-_= ]?)?(\d{1,15})(?:\.0*)?", text):
        return int(match[1])
    _warn("some seeds are not whole numbers, so each is given a number made from its text")
    return derive_seed(text) % 10**12


def _steps(text: str, origin: str) -> int:
    plain = _THOUSANDS.sub("", text.strip().lower())
    if match := _STEPS.fullmatch(plain):
        count = Decimal(match[1]) * {"": 1, "k": 10**3, "m": 10**6}[match[2]]
        if count == count.to_integral_value() and count <= 2**53:
            return int(count)
    raise InputError(
        f"{origin}: the steps are {text!r}, but must be a whole number, such as 50000, 5e4 or 50k; "
        "--steps sets them"
    )


def _discount(labels: Mapping[str, str], origin: str) -> float | None:
    for text in (value for name, value in labels.items() if kind_of(name) == "discount"):
        try:
            return float(text.replace(",", "."))
        except ValueError:
            raise InputError(f"{origin}: the discount must be a number, not {text!r}") from None
    return None


def _warn(message: str) -> None:
    warnings.warn(message, FrontFileWarning, stacklevel=2)
