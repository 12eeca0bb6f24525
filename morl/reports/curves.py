"""A report's figures that pool runs: learning curves, profiles, and results by parameter."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, FuncFormatter, LogLocator, MaxNLocator, NullLocator

from morl.core.arrays import Floats
from morl.reports import caveats
from morl.reports.choices import Choices
from morl.reports.groups import Group, solver_looks
from morl.reports.measures import Measure, metric
from morl.reports.result_tables import TARGET_LOSS
from morl.reports.standings import SPREADS, Standing, comparable_means, spread_of
from morl.reports.style import (
    COLUMN_WIDTHS,
    INK,
    add_legend,
    add_note,
    color,
    make_logarithmic,
    new_axes,
    new_figure,
    tidy,
)
from morl.reports.text import escape_mathtext
from morl.results.records import SHIPPED
from morl.scoring.runs import Scored
from morl.scoring.significance import moments

MOST_COLOURED = 8
PANELS = 12

_USUAL = Choices()
_OTHERS = "#b6bcc6"
_MOST_MARKERS = 14
_LINE_STYLES = {"--": "dashed once a run has ended", "-.": "dash-dotted if steps are unknown"}


def learning_curve(
    scored: Scored, group: Group, measure: Measure, choices: Choices = _USUAL
) -> Figure:
    """A measure's mean and spread over steps, for each solver."""
    figure, ax = _new_axes(choices)
    _draw_learning(ax, scored, group, measure, choices, featured([group], measure, choices))
    ax.set(xlabel="Steps", ylabel=_axis_title(measure))
    return _finished(figure, [group], measure, _bands(group, choices))


def learning_panels(
    scored: Scored, groups: Sequence[Group], measure: Measure, choices: Choices
) -> Figure:
    """The learning curves of several benchmarks in one figure, two columns wide."""
    across = 2 if len(groups) in (2, 4) else 3
    down = -(-len(groups) // across)
    figure, coloured = (
        new_figure(COLUMN_WIDTHS[2], 0.3 + 1.75 * down),
        featured(groups, measure, choices),
    )
    for place, group in enumerate(groups):
        ax = tidy(figure.add_subplot(down, across, place + 1))
        _draw_learning(ax, scored, group, measure, choices, coloured)
        add_note(ax, "; ".join(_against(group, measure)), width=110 // across)
        above = 5 + 8.5 * len(ax.get_title("left").splitlines())
        name = escape_mathtext(group.label, 90 // across)
        ax.annotate(name, (0, 1), (0, above), "axes fraction", "offset points", fontsize=8.5)
        ax.set_xlabel("Steps" if place >= len(groups) - across else "")
        ax.set_ylabel("" if place % across else _axis_title(measure))
    bands = " or ".join(dict.fromkeys(_bands(group, choices) for group in groups))
    add_legend(figure, textwrap.fill(_remarks(figure, groups, measure, [bands]), 120))
    return figure


def featured(groups: Sequence[Group], measure: Measure, choices: Choices) -> list[str]:
    """The solvers that get a colour: all that the user named, or else those that end best.

    The user's own come before the shipped baselines.
    """
    solvers = list(dict.fromkeys(solver for group in groups for solver in group.solvers))
    if choices.solvers or len(solvers) <= MOST_COLOURED:
        return solvers
    means = comparable_means([Standing(group, measure, _USUAL) for group in groups], solvers)
    ranks = pd.DataFrame(means).rank(ascending=False, na_option="bottom").mean(axis=1)
    finals = [group.final for group in groups if "source" in group.final]
    shipped = {name for rows in finals for name in rows["solver"][rows["source"] == SHIPPED]}
    order = np.lexsort((ranks, [name in shipped for name in solvers]))
    return [solvers[row] for row in sorted(order[: MOST_COLOURED - 2])]


def _looks(scored: Scored, coloured: Sequence[str]) -> dict[str, dict[str, Any]]:
    """Colours repeat among many solvers. Those in one figure differ, if there are enough."""
    looks = solver_looks(scored)
    if len({looks[solver]["color"] for solver in coloured}) < len(coloured):
        for number, solver in enumerate(coloured):
            looks[solver]["color"] = color(number)
    return looks


def _draw_learning(
    ax: Axes, scored: Scored, group: Group, measure: Measure, choices: Choices, coloured: list[str]
) -> None:
    looks, logarithmic = _looks(scored, coloured), choices.x_axis == "log"
    others, levels = [], []
    for solver, label in zip(group.solvers, group.labels, strict=True):
        steps, matrices, ended = group.history(solver, measure)
        if not len(steps):
            continue
        if not steps[-1]:  # fronts that came with no count of steps
            mean = float(moments(group.samples(matrices))[1][-1])
            look = {"color": looks[solver]["color"], "label": escape_mathtext(label)}
            levels.append((mean, look if solver in coloured else {"color": _OTHERS}))
            continue
        if logarithmic:
            steps, matrices = steps[steps > 0], matrices[steps > 0]
        if solver in coloured:
            found = _band(group, matrices, measure, choices)
            _draw_band(ax, steps, found, label, looks[solver], ended)
        else:
            others.append(np.column_stack([steps, moments(group.samples(matrices))[1]]))
    _draw_others(ax, others)
    if logarithmic and ax.has_data():
        make_logarithmic(ax, "x")
    _label_steps(ax)
    for mean, look in levels:
        ax.axhline(mean, linewidth=1.2, linestyle="-.", **look)
    _mark_the_best(ax, [group], measure, choices)


def _band(group: Group, matrices: Floats, measure: Measure, choices: Choices) -> Floats:
    """Rows of a mean and its band, which stops at an optimum that is exact."""
    found = spread_of(group, matrices, choices.spread or "interval")
    if measure.best is not None and caveats.reference_of(group, measure) == "exact":
        mean, low, high = found.T
        if measure.lower_is_better:
            np.maximum(low, np.minimum(mean, measure.best), out=low)
        else:
            np.minimum(high, np.maximum(mean, measure.best), out=high)
    return found


def _draw_others(ax: Axes, curves: Sequence[Floats]) -> None:
    if curves:
        look: dict[str, Any] = {"colors": _OTHERS, "linewidths": 0.6, "zorder": 0.8}
        ax.add_collection(LineCollection(curves, label="other solvers", **look))
        if dots := [curve[0] for curve in curves if len(curve) == 1]:
            ax.plot(*np.transpose(dots), ".", color=_OTHERS, markersize=3, zorder=0.8)
        ax.update_datalim(np.concatenate(curves))
        ax.autoscale_view()


def _label_steps(ax: Axes) -> None:
    low, high = ax.get_xlim()
    if ax.get_xscale() == "log" and high > 4 * low:
        ax.xaxis.set_major_locator(
            LogLocator(subs=(1,) if high > 50 * low else (1, 2, 5), numticks=8)
        )
    else:
        ax.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], integer=True))
    ax.xaxis.set_major_formatter(EngFormatter(sep="", usetex=False, useMathText=False))
    ax.xaxis.set_minor_locator(NullLocator())


def parameter_curve(
    scored: Scored,
    groups: Sequence[Group],
    values: Sequence[Any],
    name: str,
    measure: Measure,
    choices: Choices = _USUAL,
) -> Figure:
    """A measure's final mean and spread on benchmarks that differ in one parameter."""
    figure, ax = _new_axes(choices)
    numeric = all(type(value) in (int, float) for value in values)
    places = values if numeric else range(len(values))
    looks = _looks(scored, coloured := featured(groups, measure, choices))
    curves: dict[str, dict[float, Floats]] = {}
    for place, group in zip(places, groups, strict=True):
        found = _band(group, group.matrices(measure), measure, choices)
        for solver, row in zip(group.solvers, found, strict=True):
            if np.isfinite(row[0]):
                curves.setdefault(solver, {})[place] = row
    whole, others = _together(groups), []
    for solver, label in zip(whole.solvers, whole.labels, strict=True):
        at = sorted(curves.get(solver, ()))
        rows = np.array([curves[solver][place] for place in at])
        if at and solver in coloured:
            _draw_band(ax, np.array(at), rows, label, looks[solver])
        elif at:
            others.append(np.column_stack([at, rows[:, 0]]))
    _draw_others(ax, others)
    if len(values) <= 8 or not numeric:
        ax.set_xticks(places, [escape_mathtext(value) for value in values])
    ax.set(xlabel=escape_mathtext(name), ylabel=_axis_title(measure))
    _mark_the_best(ax, groups, measure, choices)
    return _finished(figure, groups, measure, _bands(groups[0], choices))


def profile(scored: Scored, group: Group, measure: Measure, choices: Choices = _USUAL) -> Figure:
    """The share of runs that end within each loss. One without a result is within none."""
    figure, ax = _new_axes(choices)
    losses, expected = group.final_values(measure), group.counts(measure)[1]
    levels = np.unique([0.0, *np.geomspace(TARGET_LOSS / 100, np.nanmax([1.0, *losses]), 300)])
    looks, others = _looks(scored, coloured := featured([group], measure, choices)), []
    for number, (solver, label) in enumerate(zip(group.solvers, group.labels, strict=True)):
        own = np.sort(losses[group.final_solvers == number])
        shares = np.searchsorted(own, levels, side="right") / max(len(own), expected[number])
        if solver in coloured:
            look = {"label": escape_mathtext(label), "color": looks[solver]["color"]}
            ax.step(levels, shares, where="post", **look)
        else:
            others.append(np.column_stack([levels.repeat(2)[1:], shares.repeat(2)[:-1]]))
    _draw_others(ax, others)
    ax.set_xscale("symlog", linthresh=TARGET_LOSS, linscale=0.6)
    ax.xaxis.set_major_formatter(FuncFormatter(lambda loss, _: f"{loss:g}"))
    ax.xaxis.set_minor_locator(NullLocator())
    ax.set(xlim=(0, levels[-1]), ylim=(-0.02, 1.02), xlabel=_axis_title(measure))
    ax.set_ylabel("Share of runs at or under")
    return _finished(figure, [group], measure, "")


def _draw_band(
    ax: Axes,
    places: Floats,
    rows: Floats,
    label: str,
    look: Mapping[str, Any],
    ended: float = np.inf,
) -> None:
    """The line is dashed where some runs have ended, and count with their last answer."""
    value, low, high = rows.T
    whole = max(1, int((places <= ended).sum()))
    marks: dict[str, Any] = {"markersize": 3.5, "markevery": -(-whole // _MOST_MARKERS), **look}
    ax.plot(places[:whole], value[:whole], label=escape_mathtext(label), linewidth=1.4, **marks)
    if whole < len(places):
        ax.plot(places[whole - 1 :], value[whole - 1 :], "--", linewidth=1, color=look["color"])
    if len(places) > 1:
        ax.fill_between(places, low, high, color=look["color"], alpha=0.16, linewidth=0)
    else:
        ax.vlines(places, low, high, color=look["color"])


def _new_axes(choices: Choices) -> tuple[Figure, Axes]:
    return new_axes(COLUMN_WIDTHS[choices.columns], 2.6 if choices.columns == 1 else 3.0)


def _axis_title(measure: Measure) -> str:
    return escape_mathtext(measure.label, 60)


def _bands(group: Group, choices: Choices) -> str:
    joint = "" if choices.spread in ("deviation", "error") else "with a "
    return f"means {joint}{SPREADS[choices.spread or 'interval']} over {group.unit}"


def _together(groups: Sequence[Group]) -> Group:
    """Only to describe them; their scores may be in different units."""
    if len(groups) == 1:
        return groups[0]
    lost = tuple(run for each in groups for run in each.lost)
    return Group("", pd.concat([each.final for each in groups]), lost=lost)


def _against(group: Group, measure: Measure) -> list[str]:
    reference, point = caveats.reference_of(group, measure), caveats.ref_point_of(group, measure)
    if not reference and measure.column in _OF_THE_REFERENCE and "reference_label" in group.rows:
        reference = caveats.reference_of(group, metric(_OF_THE_REFERENCE[measure.column]))
    notes = {
        "Reference:": reference,
        "reference point": point,
        "utility": caveats.utility_of(group, measure),
    }
    return [escape_mathtext(f"{name} {text}", 200) for name, text in notes.items() if text]


def _finished(figure: Figure, groups: Sequence[Group], measure: Measure, bands: str) -> Figure:
    """A figure travels without its page, so it says what its numbers are."""
    text = _remarks(figure, groups, measure, [*_against(_together(groups), measure), bands])
    add_note(figure.axes[0], text, width=int(18 * (figure.get_figwidth() - 0.45)))
    figure.set_figheight(
        figure.get_figheight() + 0.11 * figure.axes[0].get_title("left").count("\n")
    )
    add_legend(figure)
    return figure


def _remarks(figure: Figure, groups: Sequence[Group], measure: Measure, first: list[str]) -> str:
    brief = dict.fromkeys(note for each in groups for note in caveats.brief_notes(each, measure))
    styles = {line.get_linestyle() for ax in figure.axes for line in ax.lines}
    explained = [words for style, words in _LINE_STYLES.items() if style in styles]
    text = "; ".join(filter(None, [*first, *brief, *explained]))
    return text[:1].upper() + text[1:]


# For a score that needs no reference, the one that compares it with the reference's.
_OF_THE_REFERENCE = {
    "eum": "eum_loss",
    "utility": "utility_regret",
    "hypervolume": "hypervolume_ratio",
}


def _best_value(group: Group, measure: Measure) -> float:
    """The reference's score, as a mean over the instances; NaN unless all have one."""
    gap = _OF_THE_REFERENCE.get(measure.column)
    if measure.best is not None or gap not in group.rows:
        return np.nan if measure.best is None else measure.best
    rows = group.rows
    best = (
        rows["reference_hypervolume"]
        if gap == "hypervolume_ratio"
        else rows[measure.column] + rows[gap]
    )
    return float(best.groupby(group.rows["instance"]).mean().mean(skipna=False))


def _mark_the_best(ax: Axes, groups: Sequence[Group], measure: Measure, choices: Choices) -> None:
    best = _best_value(groups[0], measure)
    if len(groups) > 1 and measure.best is None:  # it differs from one benchmark to the next
        best = np.nan
    if np.isfinite(best):
        exact = all(_against(group, measure)[:1] == ["Reference: exact"] for group in groups)
        label = "optimum" if exact else "reference"
        ax.axhline(best, color=INK, linewidth=0.9, linestyle=":", zorder=3, label=label)
        ax.update_datalim([(ax.get_xlim()[0], best)], updatex=False)
        ax.autoscale_view(scalex=False)
    if choices.y_axis == "linear" or not (choices.y_axis or measure.normalised):
        return
    heights = np.concatenate([np.empty(0), *(np.ravel(line.get_ydata()) for line in ax.lines)])
    if measure.best is None and len(heights) and heights.min() > 0:
        make_logarithmic(ax, "y")
        return
    gaps = np.abs(heights - (measure.best or 0))
    if measure.normalised and not choices.y_axis:
        _spread_small_losses(ax, measure.best or 0, TARGET_LOSS, least_range=10 * TARGET_LOSS)
    elif gaps.any():
        smallest = max(gaps[gaps > 0].min(), 1e-5 * gaps.max())
        _spread_small_losses(ax, measure.best or 0, 10 ** np.floor(np.log10(smallest)))


def _spread_small_losses(ax: Axes, best: float, unit: float, least_range: float = 0) -> None:
    """Make the axis logarithmic in the distance from the best value, and linear right beside it."""
    low, high = np.array(ax.dataLim.intervaly) - best
    if max(-low, high) < least_range or not np.isfinite([low, high]).all():
        return

    def forward(value: Any) -> Any:
        return np.arcsinh((value - best) / (unit / 2))

    def inverse(place: Any) -> Any:
        return np.sinh(place) * (unit / 2) + best

    ax.set_yscale("function", functions=(forward, inverse))
    limits = inverse(forward(best + np.array([min(low, 0), max(high, 0)])) + np.array([-0.4, 0.4]))
    decades = unit * 10.0 ** np.arange(12)
    ticks = best + np.concatenate([-decades[::-1], [0.0], decades])
    ticks = ticks[(limits[0] <= ticks) & (ticks <= limits[1])]
    ax.set_yticks(ticks, [f"{round(tick, 15):.9g}".replace("-", "−") for tick in ticks])
    ax.yaxis.set_minor_locator(NullLocator())
    ax.set_ylim(*limits)
