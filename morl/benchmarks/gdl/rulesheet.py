"""A game's rules, checked, with every `or` expanded and the relations sorted into strata."""

import hashlib
import itertools
import math
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

from morl.benchmarks.gdl.graphs import components_in_order
from morl.benchmarks.gdl.kif import Term, read_term, read_terms, show, symbols_in, variables_in
from morl.errors import InputError

Atom: TypeAlias = tuple[Term, ...]
"""A relation's name and its arguments."""
Relation: TypeAlias = tuple[Term, int]
Literal: TypeAlias = tuple[bool, Atom]

ROLE, INIT, TRUE, DOES = ("role", 1), ("init", 1), ("true", 1), ("does", 2)
LEGAL, NEXT, GOAL, TERMINAL = ("legal", 2), ("next", 1), ("goal", 2), ("terminal", 0)
BASE, INPUT, DISTINCT = ("base", 1), ("input", 2), ("distinct", 2)

_ARITIES = dict([ROLE, INIT, TRUE, DOES, LEGAL, NEXT, GOAL, TERMINAL, DISTINCT])
_KEYWORDS = (*_ARITIES, "base", "input", "<=", "not", "or", "and")
_MOST_RULES, _MOST_LITERALS = 200_000, 500


class Rule(NamedTuple):
    """`filters` are the negations and the tests with `distinct`, in any order."""

    head: Atom
    positives: tuple[Atom, ...]
    filters: tuple[Literal, ...]
    line: int


def relation_of(atom: Atom) -> Relation:
    return atom[0], len(atom) - 1


class Rulesheet:
    """Symbols ignore case, and keep the spelling of their first use. So do `good` and `(good)`.

    Attributes
    ----------
    numbers
        Each symbol's place in the order of first use, which renaming does not change.
    strata
        Sets of relations that depend on each other, each after those that it needs.
    changing, moved
        The relations that depend on the state or the moves; those that depend on the moves.
    """

    def __init__(self, text: str, file: str) -> None:
        self.file = file
        self._spellings = {word: word for word in _KEYWORDS}
        self._bracketed: dict[str, bool] = {}
        self.rules: defaultdict[Relation, list[Rule]] = defaultdict(list)
        self._room, forms = _MOST_RULES, list[Term]()
        for term, line in read_terms(text, file):
            for symbol in symbols_in(term):
                self._spellings.setdefault(symbol.lower(), symbol)
            self._note_brackets(term, is_argument=False)
            forms.append(self.spelled(term))
            self._add(forms[-1], line)
        self.numbers = {symbol: n for n, symbol in enumerate(self._spellings.values())}
        # Scramblers keep numerals, which alone tell a game from one with other payoffs.
        numerals = {n: symbol for symbol, n in self.numbers.items() if symbol.isdigit()}
        shape = repr((self.order(tuple(forms)), numerals))
        self.digest = hashlib.sha256(shape.encode()).hexdigest()[:16]
        self.needs = {
            relation: {relation_of(atom) for rule in rules for atom in _body(rule)} - {DISTINCT}
            for relation, rules in self.rules.items()
        }
        self.strata = components_in_order(self.needs)
        self.changing, self.moved = self._depending_on(TRUE, DOES), self._depending_on(DOES)
        self._check_dependencies()
        self.roles = list(dict.fromkeys(self.written(rule.head[1]) for rule in self.rules[ROLE]))
        for relation in (ROLE, LEGAL, TERMINAL, GOAL):
            if not self.rules[relation]:
                raise InputError(f"{file}, line 1: a game needs `{relation[0]}`, and has none")

    def spelled(self, term: Term) -> Term:
        if isinstance(term, str):
            return self._spellings.get(term.lower(), term)
        bare = len(term) == 1 and isinstance(term[0], str)
        return self.spelled(term[0]) if bare else tuple(map(self.spelled, term))

    def normal(self, text: str) -> str:
        """A term as this game writes it, whatever its case and spacing."""
        return self.written(self.read(text))

    def read(self, text: str) -> Term:
        return self.spelled(read_term(text, "a move or fact"))

    def written(self, term: Term) -> str:
        """Other programs tell `(good)` from `good`, so a term leaves as the rules wrote it."""
        if isinstance(term, str):
            return f"({term})" if self._bracketed.get(term.lower()) else term
        return f"({' '.join([*map(show, term[:1]), *map(self.written, term[1:])])})"

    def _note_brackets(self, term: Term, is_argument: bool) -> None:
        name, *parts = (term,) if isinstance(term, str) else term or ("",)
        if is_argument and not parts:
            self._bracketed.setdefault(show(name).lower(), not isinstance(term, str))
        joins_literals = not is_argument and show(name).lower() in ("<=", "not", "or", "and")
        for part in parts:
            self._note_brackets(part, is_argument=not joins_literals)

    def order(self, term: Term) -> tuple[object, ...]:
        """A key to sort by that does not depend on the symbols' names."""
        return (0, self.numbers[term]) if isinstance(term, str) else (1, *map(self.order, term))

    def needed_for(self, *relations: Relation) -> set[Relation]:
        needed = set(relations)
        for stratum in reversed(self.strata):
            if needed.intersection(stratum):
                needed.update(stratum, *(self.needs.get(each, ()) for each in stratum))
        return needed

    def relaxed(self) -> list[Rule]:
        """Rules whose `true` and `does` include every fact and move that can occur."""
        rules = [
            rule._replace(
                filters=tuple(f for f in rule.filters if relation_of(f[1]) not in self.changing)
            )
            for relation in self.needed_for(INIT, NEXT, LEGAL)
            for rule in self.rules.get(relation, ())
        ]
        rules += [Rule(("true", "?f"), ((name, "?f"),), (), 1) for name in ("init", "next")]
        return [*rules, Rule(("does", "?r", "?m"), (("legal", "?r", "?m"),), (), 1)]

    def error(self, line: int, message: str) -> InputError:
        return InputError(f"{self.file}, line {line}: {message}")

    def _add(self, term: Term, line: int) -> None:
        first, *body = (
            term[1:] if isinstance(term, tuple) and len(term) > 1 and term[0] == "<=" else (term,)
        )
        head = self._atom(first, line)
        if head[0] in ("true", "does", "distinct", "not", "or", "and"):
            raise self.error(line, f"`{head[0]}` cannot be a fact or the head of a rule")
        if relation_of(head) == ROLE and body:
            raise self.error(line, "a role must be a plain fact")
        bodies = self._alternatives(("and", *body), True, line)
        self._room -= len(bodies)
        for literals in bodies:
            binds = [sign and atom[0] != "distinct" for sign, atom in literals]
            positives = tuple(atom for _, atom in itertools.compress(literals, binds))
            filters = tuple(each for each, bind in zip(literals, binds, strict=True) if not bind)
            used = variables_in((head, *(atom for _, atom in filters)))
            unsafe = sorted(set(used) - set(variables_in(positives)))
            if unsafe and relation_of(head) not in (BASE, INPUT):
                raise self.error(
                    line, f"this rule is unsafe: {unsafe[0]} is in no positive literal"
                )
            if not unsafe:
                self.rules[relation_of(head)].append(Rule(head, positives, filters, line))

    def _alternatives(self, term: Term, sign: bool, line: int) -> list[list[Literal]]:
        """The disjunctive normal form."""
        if isinstance(term, str) or term[:1] not in (("not",), ("or",), ("and",)):
            return [[(sign, self._atom(term, line))]]
        if term[0] == "not":
            if len(term) != 2:
                raise self.error(line, f"`not` takes one literal, not {len(term) - 1}")
            return self._alternatives(term[1], not sign, line)
        either, parts = (term[0] == "or") == sign, []
        for part in term[1:]:
            parts.append(self._alternatives(part, sign, line))
            count = (sum if either else math.prod)(map(len, parts))
            if count > self._room or len(parts) > _MOST_LITERALS:
                raise self.error(
                    line, "this rule is too large once each `or` is expanded: split it"
                )
        if either:
            return list(itertools.chain(*parts))
        if (
            sum(max(map(len, part), default=0) for part in parts) * math.prod(map(len, parts))
            > 10**6
        ):
            raise self.error(line, "this rule is too large once each `or` is expanded: split it")
        return [list(itertools.chain(*choice)) for choice in itertools.product(*parts)]

    def _atom(self, term: Term, line: int) -> Atom:
        atom = (term,) if isinstance(term, str) else term
        if not _well_formed(atom) or atom[0] == "<=":
            raise self.error(line, f"`{show(term):.60}` is malformed: a list begins with a name")
        if _ARITIES.get(str(atom[0]), len(atom) - 1) != len(atom) - 1:
            wanted = _ARITIES[str(atom[0])]
            raise self.error(line, f"`{atom[0]}` takes {wanted} argument(s), not {len(atom) - 1}")
        return atom

    def _depending_on(self, *relations: Relation) -> set[Relation]:
        found = set(relations)
        for stratum in self.strata:
            if any(found & self.needs.get(each, set()) for each in stratum):
                found.update(stratum)
        return found

    def _check_dependencies(self) -> None:
        for stratum in map(set, self.strata):
            for rule in (rule for relation in stratum for rule in self.rules.get(relation, ())):
                for _, atom in rule.filters:
                    if relation_of(atom) in stratum:
                        cycle = f"`{rule.head[0]}` depends on itself through `not {atom[0]}`"
                        raise self.error(rule.line, f"the rules are not stratified: {cycle}")
        for relation in (LEGAL, GOAL, TERMINAL, INIT):
            banned, what = (self.changing, "true") if relation == INIT else (self.moved, "does")
            for rule in self.rules.get(relation, ()):
                if banned.intersection(map(relation_of, _body(rule))):
                    raise self.error(rule.line, f"`{relation[0]}` may not depend on `{what}`")


def _body(rule: Rule) -> Iterable[Atom]:
    return *rule.positives, *(atom for _, atom in rule.filters)


def _well_formed(term: Term) -> bool:
    if isinstance(term, str):
        return True
    named = bool(term) and isinstance(term[0], str) and term[0][0] != "?"
    return named and all(map(_well_formed, term[1:]))
