"""Under a constraint on means: what policies can earn, the bound, the optimum and the runs."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from morl import metrics
from morl.core.arrays import Floats
from morl.reports.groups import solver_looks
from morl.reports.page import Gallery, Picture
from morl.reports.style import GRID, INK, MUTED, add_legend, add_note, new_axes
from morl.reports.text import escape_mathtext
from morl.results.records import BenchmarkRecord, InstanceRecord, Run
from morl.scoring.runs import Scored

_MOST_BOUNDS, _MOST_SOLVERS = 4, 11


def hull_gallery(
    scored: Scored, benchmark: BenchmarkRecord, final: pd.DataFrame
) -> Iterator[Gallery]:
    """A figure for each bound, on the benchmark's first instance."""
    if not (constraint := benchmark.constraint) or benchmark.criterion != "ser":
        return
    instance, looks = scored.results.instances[final["instance"].iloc[0]], solver_looks(scored)
    place, best = (benchmark.label, instance.id), benchmark.optima.get(instance.id)
    runs = [run for run in scored.results.runs if (run.benchmark, run.instance) == place]
    pictures = []
    for objective, least in list(zip(constraint.bounded, constraint.least, strict=True))[
        :_MOST_BOUNDS
    ]:
        (figure, ax), pair = new_axes(), [objective, constraint.maximise]
        _draw_references(ax, instance, pair)
        ax.axvline(least, color=INK, linestyle="--", linewidth=0.9, label="bound")
        if best and len(best.value):
            star: dict[str, Any] = {"color": INK, "markersize": 16, "markerfacecolor": "none"}
            label = "best known" if best.error else "optimum"
            ax.plot(*np.array(best.value)[pair], "*", label=label, zorder=4, **star)
        solvers = list(dict.fromkeys(run.solver for run in runs))[:_MOST_SOLVERS]
        # Solvers often find the same point, so each is drawn smaller than the one beneath.
        for solver, size in zip(solvers, np.geomspace(11, 3, len(solvers)), strict=True):
            look = looks[solver] | {"markersize": size}
            _draw_runs(ax, [run for run in runs if run.solver == solver], pair, look)
        ax.locator_params(axis="x", nbins=6)
        left, right = ax.get_xlim()
        ax.axvspan(left, least, color=GRID, alpha=0.6, linewidth=0, zorder=0, label="infeasible")
        names = [escape_mathtext(instance.objectives[each]) for each in pair]
        ax.set(xlim=(left, right), xlabel=f"Mean {names[0]}", ylabel=f"Mean {names[1]}")
        add_note(ax, escape_mathtext(f"{instance.id}; a point for each seed", 120))
        add_legend(figure)
        title = f"The bound on {instance.objectives[objective]}"
        pictures.append(Picture(f"{benchmark.label} hull {objective}", figure, title))
    caption = "Mixtures reach the line, and each deterministic policy one point on or under it."
    caption += " The line ignores the other bounds." * (len(constraint.bounded) > 1)
    yield Gallery(pictures, caption)


def _draw_references(ax: Axes, instance: InstanceRecord, pair: list[int]) -> None:
    """Each is projected on the two objectives."""
    if known := instance.references.get("convex") or instance.references.get("pareto"):
        hull = metrics.convex_coverage_set(known.values[:, pair])
        ax.plot(*hull[hull[:, 0].argsort()].T, color=MUTED, linewidth=1.2, label="convex hull")
    if known := instance.references.get("pareto"):
        front = metrics.pareto_front(known.values[:, pair])
        ax.plot(*front.T, ".", color=MUTED, markersize=4, label="deterministic")


def _draw_runs(ax: Axes, runs: Sequence[Run], pair: list[int], look: dict[str, Any]) -> None:
    """A sampled point has bars of one standard error."""
    points: list[Floats] = []
    for last in (run.checkpoints[-1] for run in runs):
        if (row := last.best_row) is not None:
            points.append(point := last.values[row, pair])
            if last.standard_errors is not None:
                across, up = last.standard_errors[row, pair]
                ax.errorbar(point[0], point[1], up, across, color=look["color"], linewidth=0.7)
    if points:
        style = {"linestyle": "", "zorder": 3, **look}
        ax.plot(*np.transpose(points), label=escape_mathtext(runs[0].solver), **style)
