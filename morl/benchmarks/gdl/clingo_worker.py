"""Grounds a game with clingo. It is a process of its own, since only that can be stopped in time.

It reads one JSON object, and writes a line for the vocabulary and then one for the ground rules.
"""

import contextlib
import json
import sys
from typing import Any

import clingo

_MOST_BYTES = 3 * 2**30


class _Rules(clingo.Observer):
    def __init__(self, most: int) -> None:
        self.found: list[list[int]] = []
        self._most = most

    def rule(self, choice: bool, head: Any, body: Any) -> None:
        self.found.append([*head, *body])
        if len(self.found) > self._most:
            sys.exit(1)


def _ground(program: str, observer: _Rules | None = None) -> clingo.Control:
    control = clingo.Control(["--warn=none"])
    if observer:
        control.register_observer(observer, replace=True)
    control.add("base", [], program)
    control.ground([("base", [])])
    return control


def _numbers(symbol: clingo.Symbol) -> Any:
    number, arguments = int(symbol.name[1:]), symbol.arguments
    return [number, *map(_numbers, arguments)] if arguments else number


def _atoms(control: clingo.Control, signatures: list[Any]) -> list[clingo.SymbolicAtom]:
    return [atom for each in signatures for atom in control.symbolic_atoms.by_signature(*each)]


def main() -> None:
    with contextlib.suppress(ImportError, ValueError, OSError):
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (_MOST_BYTES, _MOST_BYTES))
    job = json.load(sys.stdin)
    relaxed = _ground(job["relaxed"])
    inputs = [atom.symbol for atom in _atoms(relaxed, job["inputs"])]
    print(json.dumps([_numbers(symbol) for symbol in inputs]), flush=True)
    rules = _Rules(job["most_rules"])
    control = _ground("".join(f"#external {each}.\n" for each in inputs) + job["rules"], rules)
    named = [
        [_numbers(atom.symbol), True if atom.is_fact else atom.literal]
        for atom in _atoms(control, job["inputs"] + job["outputs"])
    ]
    print(json.dumps([named, rules.found]), flush=True)


if __name__ == "__main__":
    main()
