"""Derives what follows from a state bottom-up, by hash joins. It needs no grounding."""

import time
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import TypeAlias

from morl.benchmarks.gdl.kif import DEEPEST, Term, depth_of, show, variables_in
from morl.benchmarks.gdl.rulesheet import (
    DISTINCT,
    Atom,
    Literal,
    Relation,
    Rule,
    Rulesheet,
    relation_of,
)
from morl.errors import TooLargeError

Facts: TypeAlias = dict[Relation, set[Atom]]
_Row: TypeAlias = tuple[Term, ...]
_Table: TypeAlias = Mapping[_Row, list[_Row]]

_MOST_ROWS, _LONGEST_FACT = 2_000_000, 10_000


class Interpreter:
    """`seconds` bounds each derivation. Relations that never change are worked out once."""

    def __init__(self, sheet: Rulesheet, seconds: float) -> None:
        self._sheet, self.seconds = sheet, seconds
        self._fixed: Facts = {}
        self._fixed_tables: dict[tuple[Atom, tuple[str, ...]], _Table] = {}
        self._deadline = 0.0

    def derive(self, facts: Facts, *wanted: Relation) -> Facts:
        """Add the wanted relations to `facts`, which holds `true`, `does` and what is known."""
        sheet, self._deadline = self._sheet, time.monotonic() + self.seconds
        needed = sheet.needed_for(*wanted)
        facts.update(self._fixed)
        for stratum in sheet.strata:
            if stratum[0] in needed and stratum[0] not in facts:
                self._close([r for each in stratum for r in sheet.rules.get(each, ())], facts)
                if stratum[0] not in sheet.changing:
                    self._fixed.update({each: facts.setdefault(each, set()) for each in stratum})
        return facts

    def reachable(self) -> Facts:
        """The relaxed rules' model: a superset of all that is ever true or done."""
        rules = self._sheet.relaxed()
        used = {relation_of(atom) for rule in rules for _, atom in rule.filters}
        used |= {relation_of(rule.head) for rule in rules}
        facts = self.derive({}, *(used - self._sheet.changing))
        self._close([rule for rule in rules if relation_of(rule.head) not in facts], facts)
        return facts

    def _close(self, rules: list[Rule], facts: Facts) -> None:
        """Semi-naive evaluation: after the first round, one literal must match something new."""
        for rule in rules:
            facts[relation_of(rule.head)] = set()
        found = {atom for rule in rules for atom in self._fire(rule, facts)}
        while found:
            new: Facts = defaultdict(set)
            for atom in found:
                new[relation_of(atom)].add(atom)
                facts[relation_of(atom)].add(atom)
            self._check(sum(map(len, facts.values())))
            found = set()
            for rule in rules:
                for place, atom in enumerate(rule.positives):
                    if relation_of(atom) in new:
                        fired = self._fire(rule, facts, place, new[relation_of(atom)])
                        found |= set(fired) - facts[relation_of(rule.head)]

    def _fire(
        self, rule: Rule, facts: Facts, place: int = -1, new: Iterable[Atom] = ()
    ) -> list[Atom]:
        positives, filters = list(rule.positives), list(rule.filters)
        names: list[str] = []
        rows: list[_Row] = [()]
        while rows:
            for literal in [each for each in filters if set(variables_in(each[1])) <= set(names)]:
                filters.remove(literal)
                rows = [row for row in rows if _holds(literal, _bind(names, row), facts)]
            if not positives:
                break
            atom = positives.pop(place if place >= 0 else _cheapest(positives, names, facts))
            bound = tuple(name for name in variables_in(atom) if name in names)
            table = _table(atom, bound, new) if place >= 0 else self._table_of(atom, bound, facts)
            keys, place = [names.index(name) for name in bound], -1
            matches = [table.get(tuple(row[key] for key in keys), ()) for row in rows]
            self._check(sum(map(len, matches)))
            rows = [row + more for row, each in zip(rows, matches, strict=True) for more in each]
            names += [name for name in variables_in(atom) if name not in bound]
            later = variables_in((rule.head, *positives, *(each for _, each in filters)))
            if len(kept := [n for n, name in enumerate(names) if name in later]) < len(names):
                names, rows = (
                    [names[n] for n in kept],
                    list({tuple(r[n] for n in kept) for r in rows}),
                )
        heads = [tuple(_fill(part, _bind(names, row)) for part in rule.head) for row in rows]
        if any(isinstance(part, tuple) for part in rule.head):
            for head in heads:
                if len(show(head)) > _LONGEST_FACT or depth_of(head) > DEEPEST:
                    raise self._sheet.error(rule.line, "this rule makes terms that grow for ever")
        return heads

    def _table_of(self, atom: Atom, bound: tuple[str, ...], facts: Facts) -> _Table:
        if relation_of(atom) not in self._fixed:
            return _table(atom, bound, facts.get(relation_of(atom), ()))
        if (atom, bound) not in self._fixed_tables:
            self._fixed_tables[atom, bound] = _table(atom, bound, facts[relation_of(atom)])
        return self._fixed_tables[atom, bound]

    def _check(self, rows: int) -> None:
        if rows > _MOST_ROWS or time.monotonic() > self._deadline:
            limits = f"{self.seconds:g} s or {_MOST_ROWS:,} facts"
            raise TooLargeError(f"{self._sheet.file}: one inference takes more than {limits}")


def _cheapest(atoms: list[Atom], names: list[str], facts: Facts) -> int:
    """Guess how many matches each row would get, as if variables were independent."""

    def matches(place: int) -> float:
        own = variables_in(atoms[place])
        free = sum(name not in names for name in own)
        return float(len(facts.get(relation_of(atoms[place]), ())) ** (free / max(len(own), 1)))

    return min(range(len(atoms)), key=matches)


def _table(atom: Atom, bound: tuple[str, ...], facts: Iterable[Atom]) -> _Table:
    """From the values of the bound variables to those of the others."""
    free, table = [name for name in variables_in(atom) if name not in bound], defaultdict(list)
    for fact in facts:
        values: dict[str, Term] = {}
        if _match(atom, fact, values):
            table[tuple(values[name] for name in bound)].append(tuple(values[n] for n in free))
    return table


def _match(pattern: Term, term: Term, values: dict[str, Term]) -> bool:
    if isinstance(pattern, str):
        return (values.setdefault(pattern, term) if pattern[0] == "?" else pattern) == term
    if isinstance(term, str) or len(pattern) != len(term):
        return False
    return all(map(_match, pattern, term, [values] * len(term)))


def _bind(names: list[str], row: _Row) -> dict[str, Term]:
    return dict(zip(names, row, strict=True))


def _fill(term: Term, values: dict[str, Term]) -> Term:
    return (
        values.get(term, term) if isinstance(term, str) else tuple(_fill(t, values) for t in term)
    )


def _holds(literal: Literal, values: dict[str, Term], facts: Facts) -> bool:
    sign, atom = literal
    filled = _fill(atom, values)
    if relation_of(atom) == DISTINCT:
        return (filled[1] != filled[2]) == sign
    return filled not in facts.get(relation_of(atom), ())
