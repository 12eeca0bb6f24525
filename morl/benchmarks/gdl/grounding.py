"""Has clingo ground a game. Every symbol is replaced by a number, so no rule text reaches it."""

import json
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from morl.benchmarks.gdl.kif import Term
from morl.benchmarks.gdl.rulesheet import (
    DOES,
    GOAL,
    LEGAL,
    NEXT,
    TERMINAL,
    TRUE,
    Atom,
    Rule,
    Rulesheet,
)

_OUTPUTS = LEGAL, NEXT, GOAL, TERMINAL


class Ground(NamedTuple):
    """As much as was done within the limits; the rest is None.

    Attributes
    ----------
    inputs
        The `true` and `does` atoms that can occur.
    named
        The number of each of those and of each output, or True for one that always holds.
    rules
        A head, then its body; a negated atom is negative.
    """

    inputs: list[Atom] | None = None
    named: dict[Atom, int] | None = None
    rules: list[list[int]] | None = None


def ground(sheet: Rulesheet, seconds: float, most_rules: int) -> Ground:
    numbers = sheet.numbers | {
        name: len(sheet.numbers) + n for n, name in enumerate(("?f", "?r", "?m"))
    }
    real = [rule for each in sheet.needed_for(*_OUTPUTS) for rule in sheet.rules.get(each, ())]
    job = {
        "relaxed": _program(sheet.relaxed(), numbers),
        "rules": _program(real, numbers),
        "inputs": [(f"s{numbers[name]}", arity) for name, arity in (TRUE, DOES)],
        "outputs": [(f"s{numbers[name]}", arity) for name, arity in _OUTPUTS],
        "most_rules": most_rules,
    }
    command = [sys.executable, "-P", str(Path(__file__).with_name("clingo_worker.py"))]
    try:
        text = json.dumps(job).encode()
        written = subprocess.run(command, input=text, capture_output=True, timeout=seconds).stdout
    except subprocess.TimeoutExpired as late:
        written = late.stdout or b""
    symbols, lines = list(sheet.numbers), [json.loads(line) for line in written.split(b"\n")[:-1]]

    def term(given: Any) -> Any:
        return symbols[given] if isinstance(given, int) else tuple(map(term, given))

    if len(lines) < 2:
        return Ground(list(map(term, lines[0])) if lines else None)
    named = {term(atom if isinstance(atom, list) else [atom]): n for atom, n in lines[1][0]}
    return Ground(list(map(term, lines[0])), named, lines[1][1])


def _program(rules: Iterable[Rule], numbers: dict[str, int]) -> str:
    def write(term: Term) -> str:
        if isinstance(term, str):
            return f"{'V' if term[0] == '?' else 's'}{numbers[term]}"
        return f"{write(term[0])}({','.join(map(write, term[1:]))})"

    def test(sign: bool, atom: Atom) -> str:
        if atom[0] == "distinct":
            return f"{write(atom[1])}{'!=' if sign else '='}{write(atom[2])}"
        return f"not {write(atom)}"

    bodies = ((r.head, [*map(write, r.positives), *(test(*f) for f in r.filters)]) for r in rules)
    return "\n".join(sorted(f"{write(head)}:-{','.join(body)}." for head, body in bodies))
