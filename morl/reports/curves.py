"""A report's figures that pool runs: learning curves, profiles, and results by parameter."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullLocator

from morl.reports.groups import (
    Group,
    Measure,
    by_solver,
    reference_kinds,
    solver_label,
    solver_looks,
)
from morl.reports.style import MUTED, add_legend, name_reference, new_axes
from morl.reports.summaries import TARGET_LOSS, estimate
from morl.reports.text import escape_mathtext
from morl.scoring.runs import Scored, score_matrix
from morl.scoring.statistics import Estimate, performance_profile


def learning_curve(scored: Scored, group: Group, measure: Measure) -> Figure:
    """A measure's mean and interval over steps, for each solver."""
    figure, ax = new_axes()
    for solver, rows in by_solver(group.rows):
        runs = rows["final"].sum()
        # A mean over only those runs that have an answer yet would flatter the solver.
        curve = {
            steps: found
            for steps, at in rows.groupby("steps")
            if at[measure.column].count() == runs and (found := estimate(at, measure.column))
        }
        draw_estimates(ax, curve, solver_label(solver, rows), solver_looks(scored)[solver])
    if ax.lines:
        ax.set_xscale("log")
    ax.set_xlabel("Steps")
    return _finished(figure, ax, measure, group.final)


def parameter_curve(
    scored: Scored, groups: Sequence[Group], values: Sequence[Any], name: str, measure: Measure
) -> Figure:
    """A measure's final mean and interval on benchmarks that differ in one parameter."""
    figure, ax = new_axes()
    numeric = all(type(value) in (int, float) for value in values)
    places = values if numeric else range(len(values))
    curves: dict[tuple[str, str], dict[float, Estimate]] = {}
    for place, group in zip(places, groups, strict=True):
        for solver, rows in by_solver(group.final):
            if found := estimate(rows, measure.column):
                curves.setdefault((solver, solver_label(solver, rows)), {})[place] = found
    for (solver, label), curve in curves.items():
        draw_estimates(ax, curve, label, solver_looks(scored)[solver])
    if len(values) <= 8 or not numeric:
        ax.set_xticks(places, [escape_mathtext(value) for value in values])
    ax.set_xlabel(escape_mathtext(name))
    return _finished(figure, ax, measure, pd.concat([group.final for group in groups]))


def profile(scored: Scored, group: Group, measure: Measure) -> Figure:
    """The share of runs that end within each loss."""
    figure, ax = new_axes()
    losses: pd.Series = group.final[measure.column]
    losses = 1 - losses if measure.best else losses
    levels = np.unique([0.0, *np.geomspace(TARGET_LOSS / 100, max(1.0, losses.max()), 300)])
    for solver, rows in by_solver(group.final.assign(score=-losses.fillna(2 * levels[-1]))):
        shares = performance_profile(score_matrix(rows, "score"), -levels)
        label = escape_mathtext(solver_label(solver, rows))
        ax.step(
            levels, shares, where="post", label=label, color=solver_looks(scored)[solver]["color"]
        )
    ax.set_xscale("symlog", linthresh=TARGET_LOSS, linscale=0.6)
    ax.xaxis.set_major_formatter(FuncFormatter(lambda loss, _: f"{loss:g}"))
    name = f"1 − {measure.title}" if measure.best else measure.title
    ax.set(xlim=(0, levels[-1]), ylim=(-0.02, 1.02), xlabel=f"{name}, normalised")
    ax.set_ylabel("Share of runs at or under")
    name_reference(ax, reference_kinds(group.final, measure.reference))
    add_legend(figure)
    return figure


def draw_estimates(
    ax: Axes, curve: Mapping[float, Estimate], label: str, look: Mapping[str, Any]
) -> None:
    """A line through the estimates with a band for their intervals."""
    if not curve:
        return
    places = sorted(curve)
    value, low, high = np.array([curve[place] for place in places]).T
    ax.plot(places, value, label=escape_mathtext(label), markersize=3.5, linewidth=1.4, **look)
    if len(places) > 1:
        ax.fill_between(places, low, high, color=look["color"], alpha=0.16, linewidth=0)
    else:
        ax.vlines(places, low, high, color=look["color"])


def _finished(figure: Figure, ax: Axes, measure: Measure, rows: pd.DataFrame) -> Figure:
    if measure.reference:
        name_reference(ax, reference_kinds(rows, measure.reference))
    if measure.best is None:
        ax.set_ylabel(measure.title)
    else:
        ax.set_ylabel(f"{measure.title}, normalised")
        ax.axhline(measure.best, color=MUTED, linewidth=0.8, linestyle=":", zorder=1)
        _spread_small_losses(ax, measure.best)
    add_legend(figure)
    return figure


def _spread_small_losses(ax: Axes, best: float) -> None:
    """Make the axis logarithmic in the distance from the best value, and linear right beside it."""
    low, high = np.array(ax.dataLim.intervaly) - best
    if max(-low, high) < 10 * TARGET_LOSS or not np.isfinite([low, high]).all():
        return

    def forward(value: Any) -> Any:
        return np.arcsinh((value - best) / (TARGET_LOSS / 2))

    def inverse(place: Any) -> Any:
        return np.sinh(place) * (TARGET_LOSS / 2) + best

    ax.set_yscale("function", functions=(forward, inverse))
    decades = TARGET_LOSS * 10.0 ** np.arange(12)
    ticks = best + np.concatenate([-decades, [0.0], decades])
    ax.set_yticks(np.sort(ticks), [f"{tick:g}".replace("-", "−") for tick in np.sort(ticks)])
    ax.yaxis.set_minor_locator(NullLocator())
    ax.set_ylim(inverse(forward(best + min(low, 0)) - 0.4), inverse(forward(best + high) + 0.4))
