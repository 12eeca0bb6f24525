"""Turns ground rules into a network: gates in the order in which they are worked out."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from morl.benchmarks.gdl.graphs import components_in_order
from morl.benchmarks.gdl.kif import Term, show
from morl.benchmarks.gdl.rulesheet import Atom
from morl.core.arrays import Array, Ints

NEVER, ALWAYS, FACTS = range(3)
"""The first wires. From FACTS there is one for each fact, then for each move, then each gate."""


class Network(NamedTuple):
    """Gate g is an OR of the ANDs `gate_ends[g]:gate_ends[g + 1]`.

    Attributes
    ----------
    literals
        Twice a wire, plus 1 if it is negated.
    blocks
        Runs of gates: the first, the end, and 1 where they form a cycle.
    view_blocks
        The blocks that give `legal`, `goal` and `terminal`. The rest are needed only for `next`.
    role_ends
        Where each role's moves begin and end, among all moves.
    goals
        Rows of a wire, a role and a value.
    """

    literals: Array
    rule_ends: Array
    gate_ends: Array
    blocks: Ints
    view_blocks: int
    first_gate: int
    role_ends: Ints
    legal: Ints
    following: Ints
    goals: Ints
    terminal: int


def wire(
    named: dict[Atom, int],
    rules: list[list[int]],
    facts: list[Term],
    moves: dict[Term, list[Term]],
) -> Network:
    bodies: defaultdict[int, set[tuple[int, ...]]] = defaultdict(set)
    for head, *body in rules:
        bodies[head].add(tuple(body))
    done = [(role, move) for role, own in moves.items() for move in own]
    inputs = [*(("true", fact) for fact in facts), *(("does", *each) for each in done)]
    wires = {named[atom]: FACTS + n for n, atom in enumerate(inputs) if atom in named}
    needs = {head: {abs(each) for body in own for each in body} for head, own in bodies.items()}
    components = [each for each in components_in_order(needs) if each[0] in bodies]
    first_gate, gates, blocks, view_blocks = FACTS + len(inputs), list[int](), list[list[int]](), 0
    for outputs in (("legal", "goal", "terminal"), ("next",)):
        view_blocks = len(blocks)
        wanted = {n for atom, n in named.items() if atom[0] in outputs and n is not True}
        for component in reversed(components):
            if wanted.intersection(component):
                wanted.update(*(needs[atom] for atom in component))
        for component in (
            each for each in components if each[0] in wanted and each[0] not in wires
        ):
            cyclic = len(component) > 1 or component[0] in needs[component[0]]
            if cyclic or len(blocks) == view_blocks or blocks[-1][2]:
                blocks.append([len(gates), 0, cyclic])
            wires |= {atom: first_gate + len(gates) + n for n, atom in enumerate(component)}
            gates += component
            blocks[-1][1] = len(gates)

    def output(*atom: Term) -> int:
        number = named.get(atom, 0)
        return ALWAYS if number is True else wires.get(number, NEVER)

    # Moves and facts mostly fail, so they go first, where an AND can stop early.
    ands = [
        sorted((2 * wires.get(abs(n), NEVER) + (n < 0) for n in body), key=lambda n: (n & 1, n))
        for gate in gates
        for body in sorted(bodies[gate])
    ]
    roles = list(moves)
    goals = [
        (output(*atom), roles.index(atom[1]), goal_value(atom[2]))
        for atom in named
        if atom[0] == "goal" and atom[1] in roles
    ]
    return Network(
        literals=np.array([literal for each in ands for literal in each], np.uint32),
        rule_ends=np.cumsum([0, *map(len, ands)], dtype=np.uint32),
        gate_ends=np.cumsum([0, *(len(bodies[gate]) for gate in gates)], dtype=np.uint32),
        blocks=np.array(blocks, np.int64).reshape(-1, 3),
        view_blocks=view_blocks,
        first_gate=first_gate,
        role_ends=np.cumsum([0, *map(len, moves.values())]),
        legal=np.array([output("legal", *each) for each in done], np.int64),
        following=np.array([output("next", fact) for fact in facts], np.int64),
        goals=np.array(goals, np.int64).reshape(-1, 3),
        terminal=output("terminal"),
    )


def goal_value(term: Term) -> int:
    """-1 for what is no goal value. Grounding may find such goals that play never reaches."""
    text = show(term)
    whole = text.isascii() and text.isdigit() and len(text) < 10
    return int(text) if whole and int(text) <= 100 else -1
