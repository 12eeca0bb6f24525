"""A report's section on agents that take a preference: which users they serve badly."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.figure import Figure

from morl.core.arrays import Floats, Ints
from morl.reports import style
from morl.reports.groups import Group, solver_looks
from morl.reports.page import Gallery, Picture, Section
from morl.reports.regret_plots import draw_regret
from morl.reports.text import escape_mathtext
from morl.results.records import Run
from morl.scoring.runs import Scored
from morl.scoring.scores import Scores

_MOST_PICTURES = 12


def preference_sections(scored: Scored, groups: Sequence[Group]) -> Iterator[Section]:
    if pictures := list(itertools.islice(_pictures(scored, groups), _MOST_PICTURES)):
        caption = (
            "What a user with each weight loses by taking the policy that the agent gives for it, "
            "at the last checkpoint. It is the mean over runs, in the problem's own units."
        )
        yield Section("Regret over the weights", [Gallery(pictures, caption)])


def _pictures(scored: Scored, groups: Sequence[Group]) -> Iterator[Picture]:
    """A figure shows regrets at the same weights only; beyond two objectives, of one solver."""
    runs = {(r.benchmark, r.instance, r.solver, r.seed): r for r in scored.results.runs}
    for group in groups:
        rows = group.final[group.final["preference_regret"].notna()]
        if group.split == "train" or group.scalar or rows.empty:
            continue
        sets = rows["weights"].value_counts(sort=False).sort_values(ascending=False, kind="stable")
        for number, weights in enumerate(sets.index, 1):
            pools: dict[str, list[Run]] = {}
            keys = rows.loc[rows["weights"] == weights, ["benchmark", "instance", "solver", "seed"]]
            for run in map(runs.__getitem__, keys.itertuples(index=False, name=None)):
                pools.setdefault(run.solver, []).append(run)
            title = group.label + f", weights {number}" * (len(sets) > 1)
            figures = {title: list(pools.values())}
            if len(scored.results.instances[keys["instance"].iloc[0]].objectives) > 2:
                figures = {f"{title}, {solver}": [own] for solver, own in pools.items()}
            for name, members in figures.items():
                yield Picture(f"{name} regret over weights", _figure(scored, group, members), name)


def _figure(scored: Scored, group: Group, members: list[list[Run]]) -> Figure:
    figure, ax = style.new_axes()
    looks, first = solver_looks(scored), members[0][0]
    names = list(map(escape_mathtext, scored.results.instances[first.instance].objectives))
    for runs in members:
        weights = _weights_of(runs[0])
        losses: list[Floats] = []
        for run in runs:
            regrets = Scores(run.checkpoints[-1], scored.scorers[run.instance]).regrets
            assert regrets is not None
            # Runs may list the same weights in different orders.
            losses.append(regrets[_order(_weights_of(run))])
        label = escape_mathtext(group.labels[group.solvers.index(runs[0].solver)])
        color = looks[runs[0].solver]["color"]
        draw_regret(ax, weights[_order(weights)], np.mean(losses, axis=0), names, label, color)
    sampled = any(r.checkpoints[-1].standard_errors is not None for r in itertools.chain(*members))
    kinds = group.reference("convex_reference")
    style.name_reference(ax, kinds + "; values estimated from episodes" * sampled)
    style.add_legend(figure)
    return figure


def _weights_of(run: Run) -> Floats:
    weights = np.asarray(run.checkpoints[-1].weights)
    return np.asarray(weights / np.abs(weights).sum(axis=1, keepdims=True).clip(min=1e-300))


def _order(weights: Floats) -> Ints:
    return np.lexsort(weights.round(6).T)
