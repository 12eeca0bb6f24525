"""Finds the benchmarks that differ in one parameter, so that results can be drawn against it."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from morl.results.records import BenchmarkRecord


class Sweep(NamedTuple):
    """Benchmarks' labels with their values of the parameter `name`, and what else they share."""

    name: str
    labels: list[str]
    values: list[Any]
    held: str


def find_sweeps(benchmarks: Sequence[BenchmarkRecord]) -> Iterator[Sweep]:
    alike: dict[tuple[object, ...], list[BenchmarkRecord]] = {}
    for each in benchmarks:
        if "domain" in each.parameters:
            alike.setdefault((each.parameters["domain"], *sorted(each.parameters)), []).append(each)
    for members in alike.values():
        factors = _factors(members)
        for keys in factors:
            lines: dict[str, list[BenchmarkRecord]] = {}
            for each in members:
                others = [key for other in factors if other is not keys for key in other]
                held = ", ".join(f"{key} = {each.parameters[key]}" for key in others)
                lines.setdefault(held, []).append(each)
            for held, line in lines.items():
                values = [each.parameters[keys[0]] for each in line]
                if len(set(map(repr, values))) == len(values) > 1:
                    name = keys[0] + (f" (with {', '.join(keys[1:])})" if keys[1:] else "")
                    yield Sweep(name, [each.label for each in line], values, held)


def _factors(members: Sequence[BenchmarkRecord]) -> list[list[str]]:
    """The keys that vary. Those that only vary together, such as width and height, are one."""
    by_pattern: dict[tuple[int, ...], list[str]] = {}
    for key in members[0].parameters:
        values = [repr(each.parameters[key]) for each in members]
        if len(set(values)) > 1:
            by_pattern.setdefault(tuple(map(values.index, values)), []).append(key)
    return list(by_pattern.values())
