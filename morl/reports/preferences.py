"""A report's section on agents that take a preference: which users they serve badly."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from morl.core.arrays import Floats
from morl.metrics.regret import regrets
from morl.reports import style
from morl.reports.groups import reference_kinds, solver_looks
from morl.reports.page import Gallery, Picture, Section
from morl.reports.regret_plots import draw_regret
from morl.reports.text import escape_mathtext
from morl.results.records import Run
from morl.scoring.runs import Scored

_MOST_PICTURES = 12


def preference_sections(scored: Scored) -> Iterator[Section]:
    if pictures := list(itertools.islice(_pictures(scored), _MOST_PICTURES)):
        caption = (
            "What a user with each weight loses by taking the policy that the agent gives for it, "
            "at the last checkpoint. It is the mean over runs, in the problem's own units."
        )
        yield Section("Regret over the weights", [Gallery(pictures, caption)])


def _pictures(scored: Scored) -> Iterator[Picture]:
    """Runs are pooled only if they were asked for the same weights."""
    seen = {each.label for each in scored.results.benchmarks if each.split == "train"}
    pools: dict[tuple[str, str, bytes], list[Run]] = {}
    for run in scored.results.runs:
        weights = run.checkpoints[-1].weights
        if weights is not None and weights.shape[1] > 1 and run.benchmark not in seen:
            pools.setdefault((run.benchmark, run.solver, weights.tobytes()), []).append(run)
    curves: dict[str, list[list[Run]]] = {}
    for (benchmark, solver, _), runs in pools.items():
        alone = len(scored.results.instances[runs[0].instance].objectives) > 2
        curves.setdefault(f"{benchmark}, {solver}" if alone else benchmark, []).append(runs)
    for title, members in curves.items():
        yield Picture(f"{title} regret over weights", _figure(scored, members), title)


def _figure(scored: Scored, members: list[list[Run]]) -> Figure:
    figure, ax = style.new_axes()
    looks, first = solver_looks(scored), members[0][0]
    names = list(map(escape_mathtext, scored.results.instances[first.instance].objectives))
    for runs in members:
        weights: Any = runs[0].checkpoints[-1].weights
        losses: list[Floats] = [
            regrets(run.checkpoints[-1].values, scored.scorers[run.instance].convex.values, weights)
            for run in runs
        ]
        label, color = escape_mathtext(runs[0].solver), looks[runs[0].solver]["color"]
        draw_regret(ax, weights, np.mean(losses, axis=0), names, label, color)
    rows = scored.rows[scored.rows["benchmark"] == first.benchmark]
    sampled = any(r.checkpoints[-1].standard_errors is not None for r in itertools.chain(*members))
    kinds = reference_kinds(rows, "convex_reference")
    style.name_reference(ax, kinds + "; values estimated from episodes" * sampled)
    style.add_legend(figure)
    return figure
