"""Figures for papers. Each function draws on a Matplotlib `ax`, and returns it.

Without an `ax` they make a new pyplot figure.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize, TwoSlopeNorm

from morl import metrics
from morl.errors import InputError
from morl.fronts import Fronts
from morl.fronts.collection import default_objectives
from morl.metrics.arrays import Floats, Points, as_pair, as_points
from morl.metrics.dominance import as_distribution
from morl.metrics.loss import worst_linear_loss
from morl.metrics.regret import regrets
from morl.metrics.utilities import Utility, best_utilities, is_linear, resolve_utility
from morl.reports import style
from morl.reports.regret_plots import TRIANGLE, draw_regret, frame_simplex
from morl.reports.text import escape_mathtext

__all__ = [
    "fronts",
    "parallel_coordinates",
    "preference_regret",
    "return_distribution",
    "trajectories",
    "utility_loss",
]

Sets = Mapping[str, Points] | Points

_REFERENCE = "#9aa1ab"
_MOST_LABELS = 16
_MOST_VECTOR_POINTS = 5_000


def fronts(
    sets: Sets,
    reference: Points | None = None,
    *,
    ax: Axes | None = None,
    objectives: Sequence[str] | None = None,
) -> Axes:
    """Draw sets as points in up to three objectives, and in parallel coordinates beyond.

    Parameters
    ----------
    sets : array-like of shape (n, d), or a mapping from names to such
        What `morl.read_fronts` returns brings its objectives' names, and has a colour per group.
    reference : array-like of shape (m, d), optional
        Drawn as grey rings, in the same units and signs as the sets.
    ax : Axes, optional
        Three objectives need `projection="3d"`; on flat axes they get parallel coordinates.
    objectives : sequence of str, optional

    Returns
    -------
    Axes
        The axes that were drawn on.
    """
    named, targets, names = _prepare(sets, reference, objectives)
    d = len(names)
    ax = ax or _new_axes("3d" if d == 3 else None)
    if ax.name == "3d" and d != 3:
        raise InputError(f"3-D axes need 3 objectives, not {d}: use flat axes")
    if d > 2 and ax.name != "3d":
        return parallel_coordinates(sets, reference, ax=ax, objectives=objectives)

    def draw(points: Floats, row: int, **look: Any) -> None:
        columns = [points[:, 0], np.full(len(points), row)] if d == 1 else points.T
        ax.plot(*columns, linestyle="", rasterized=len(points) > _MOST_VECTOR_POINTS, **look)

    if targets is not None:
        ring = {"marker": "o", "markersize": 7, "fillstyle": "none", "markeredgewidth": 0.8}
        draw(targets, -1, label="reference", color=_REFERENCE, **ring)
    for row, (name, look) in enumerate(style.looks(named).items()):
        size = 4 if len(named[name]) < 200 else 2.5
        label = escape_mathtext(name)
        draw(named[name], row, label=label, markersize=size, markeredgewidth=0, alpha=0.85, **look)
    for axis, name in zip("xyz", names, strict=False):
        getattr(ax, f"set_{axis}label")(name, fontsize=9)
    if d == 3:
        ax.tick_params(labelsize=7, pad=0)
        ax.set_box_aspect(None, zoom=0.85)  # type: ignore[call-arg]
    else:
        style.tidy(ax).yaxis.set_visible(d == 2)
    return _with_legend(ax)


def parallel_coordinates(
    sets: Sets,
    reference: Points | None = None,
    *,
    ax: Axes | None = None,
    objectives: Sequence[str] | None = None,
) -> Axes:
    """Draw each point as a line across one axis per objective, each with its own range.

    The parameters are those of `fronts`. Better is up, also for a minimised objective.

    Parameters
    ----------
    sets, reference, ax, objectives
        As for `fronts`.

    Returns
    -------
    Axes
        The axes that were drawn on.
    """
    named, targets, names = _prepare(sets, reference, objectives)
    ax = _flat(ax)
    signs = sets.signs if isinstance(sets, Fronts) else np.ones(len(names))
    layers = [
        (named[name], escape_mathtext(name), look["color"], 1.0)
        for name, look in style.looks(named).items()
    ]
    if targets is not None:
        layers.insert(0, (targets, "reference", _REFERENCE, 2.5))
    everything = np.concatenate([points for points, *_ in layers]) * signs
    worst, best = everything.min(axis=0), everything.max(axis=0)
    places = np.arange(len(names))
    for points, label, color, width in layers:
        heights = np.full(points.shape, 0.5)
        np.divide(points * signs - worst, best - worst, out=heights, where=best > worst)
        segments: Any = np.stack([np.broadcast_to(places, heights.shape), heights], axis=-1)
        lines = LineCollection(segments, colors=color, linewidths=width, label=label)
        lines.set(alpha=np.clip(3 / np.sqrt(len(points)), 0.1, 0.6))
        lines.set_rasterized(len(points) > _MOST_VECTOR_POINTS)
        ax.add_collection(lines)
    ax.vlines(places, 0, 1, color=style.INK, linewidth=0.8)
    for j in places.tolist():
        for value, height, side in ((worst[j], -0.015, "top"), (best[j], 1.015, "bottom")):
            ax.text(j, height, f"{value * signs[j] + 0:.4g}", ha="center", va=side, fontsize=7)
    crowded = len(names) * max(map(len, names)) > 45
    slant: dict[str, Any] = {"rotation": 35, "ha": "right"} if crowded else {}
    ax.set_xticks(places, names, fontsize=8, **slant)
    ax.set(xlim=(-0.3, len(names) - 0.7), ylim=(-0.08, 1.08), yticks=[])
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    return _with_legend(ax, loc="upper left", bbox_to_anchor=(1, 1))


def return_distribution(
    distribution: Any, *, ax: Axes | None = None, objectives: Sequence[str] | None = None
) -> Axes:
    """Draw the returns of a policy's episodes by their chances, and mark their mean.

    One objective gives the distribution function. Two or three give a disc for each return, whose
    area is its chance; of three, the first is the colour. Beyond that each return is a line in
    parallel coordinates, as strong as its chance. Of very many returns the likeliest are drawn.

    Parameters
    ----------
    distribution
        What `morl.return_distribution` gives, or a pair of `(n, d)` returns and `(n,)` chances.
    ax, objectives
        As for `fronts`; the axes are flat.

    Returns
    -------
    Axes
        The axes that were drawn on.
    """
    returns, chances = as_distribution(distribution, "distribution")
    names, ax, mean = _prepare(returns, None, objectives)[2], _flat(ax), chances @ returns
    d, notes = len(names), [f"{len(returns):,} return{'s' * (len(returns) > 1)}"]
    if hasattr(distribution, "episodes"):
        notes += [
            "exact" if distribution.exact else f"in {distribution.episodes:,} sampled episodes"
        ]
    shown = np.argsort(-chances)[: _MOST_VECTOR_POINTS if d > 1 else None]
    if len(shown) < len(returns):
        notes += [f"{chances[shown].sum():.1%} of the chance is drawn"]
    points, shares = returns[shown], chances[shown] / chances.max()
    # A return too rare to see would only stretch the axes.
    points, shares = points[shares > 1e-4], shares[shares > 1e-4]
    if d == 1:
        ax.ecdf(points[:, 0], weights=shares, color=style.color(0))
        ax.axvline(mean[0], color=style.color(1), linewidth=1, label="mean")
        ax.set(xlabel=names[0], ylabel="chance of at most this")
    elif d <= 3:
        shade: dict[str, Any] = {"c": points[:, 0]} if d == 3 else {"color": style.color(0)}
        areas = shares * np.clip(1500 / shares.sum(), 10, 400)
        discs = ax.scatter(points[:, -2], points[:, -1], areas, alpha=0.6, linewidths=1, **shade)
        if d == 3:
            ax.figure.colorbar(discs, ax=ax, shrink=0.7).set_label(names[0], fontsize=9)
        ax.plot(*mean[-2:], "+", color=style.color(1), markersize=10, mew=1.5, label="mean")
        ax.set(xlabel=names[-2], ylabel=names[-1])
        ax.margins(0.12)
    else:
        parallel_coordinates({"returns": points, "mean": [mean]}, ax=ax, objectives=objectives)
        lines, mean_line = ax.collections[-3:-1]
        lines.set_alpha(0.02 + 0.7 * shares)
        mean_line.set(alpha=1, linewidth=2)
    ax.set_title(", ".join(notes), loc="left", fontsize=7, color=style.MUTED, pad=2)
    return ax if d > 3 else _with_legend(style.tidy(ax))


def utility_loss(
    front: Sets,
    reference: Points,
    *,
    ax: Axes | None = None,
    objectives: Sequence[str] | None = None,
    utility: Utility | None = None,
    vectorized: bool = False,
) -> Axes:
    """Draw the utility that each user loses by choosing from `front`, and mark the worst served.

    Two objectives give a curve over the first one's weight, and three a map of the weight simplex.
    Beyond that there is a curve per objective: its weight runs from 0 to 1, while the others keep
    the proportions that they have for the worst-served user. That user is exact for linear
    utility, and otherwise the worst among those drawn.

    Parameters
    ----------
    front : array-like of shape (n, d)
        With two objectives, also a mapping from names to sets, which gives a curve each.
    reference : array-like of shape (m, d)
        Objectives are maximised, as in `morl.metrics`.
    ax, objectives
        As for `fronts`.
    utility, vectorized
        As for `morl.metrics.max_utility_loss`.

    Returns
    -------
    Axes
        The axes that were drawn on.
    """
    if isinstance(front, Fronts):
        objectives, front = objectives or front.objectives, front.maximised()
    named, _, names = _prepare(front, reference, objectives)
    d, targets = len(names), as_points(reference, "reference")
    if d == 1:
        raise InputError("with one objective every user loses the same: there is nothing to draw")
    if d > 2 and len(named) > 1:
        raise InputError(f"in {d} objectives the loss is drawn for one set, not {len(named)}")
    function, ax = resolve_utility(utility, d), _flat(ax)
    for name, look in style.looks(named).items():
        loss = _Loss(named[name], targets, function, vectorized)
        if d == 2:
            _loss_curve(ax, loss, 0, escape_mathtext(name), look["color"])
        elif d == 3:
            _loss_map(ax, loss, names)
        else:
            for j, objective in enumerate(names):
                _loss_curve(ax, loss, j, objective, style.color(j))
    if d == 3:
        return ax
    ax.set_xlabel(f"weight of {names[0]}" if d == 2 else "weight of the objective")
    ax.set(ylabel="utility loss", xlim=(0, 1))
    return _with_legend(style.tidy(ax))


def preference_regret(
    values: Points,
    reference: Points,
    *,
    weights: Points,
    ax: Axes | None = None,
    objectives: Sequence[str] | None = None,
) -> Axes:
    """Draw what each user loses by taking the policy that an agent gives for their weights.

    Two objectives give a curve, and three a map of the weight simplex. Beyond that, each weight
    is a point above its largest entry.

    Parameters
    ----------
    values, reference, weights
        As for `morl.metrics.preference_regret`.
    ax, objectives
        As for `fronts`; the axes are flat.

    Returns
    -------
    Axes
        The axes that were drawn on.
    """
    losses, names = regrets(values, reference, weights), _prepare(values, None, objectives)[2]
    if len(names) == 1:
        raise InputError("with one objective every user loses the same: there is nothing to draw")
    ax = style.tidy(_flat(ax))
    draw_regret(ax, as_points(weights), losses, names, "", style.color(len(ax.lines) // 2))
    return _with_legend(ax)


def trajectories(
    instance: Any,
    policy: Any,
    *,
    weights: Sequence[float],
    entries: Sequence[int] | None = None,
    seed: int = 0,
    ax: Axes | None = None,
) -> Axes:
    """Draw a regulator's state at each step under a policy, and dashed under the optimal one.

    Both episodes meet the same noise. The state is the true one, whatever the warp.

    Parameters
    ----------
    instance : Instance or mapping
        Of the domain `"regulator"`.
    policy
        As for `morl.evaluate`. One that takes a preference is given `weights`.
    weights : (d,)
        Those for which the other policy is optimal.
    entries : sequence of int, optional
        Of the state; by default the first four.
    seed : int
    ax : Axes, optional

    Returns
    -------
    Axes
        The axes that were drawn on.
    """
    from morl.reports.trajectories import draw_trajectories, paired_states

    pair = paired_states(instance, policy, weights, entries, seed)
    draw_trajectories(ax := style.tidy(_flat(ax)), pair)
    return ax


class _Loss:
    """A set's loss as a function of the weights, and the weights under which it is largest."""

    def __init__(self, points: Floats, targets: Floats, utility: Utility, vectorized: bool) -> None:
        self.points, self.targets = points, targets
        self.utility, self.vectorized = utility, vectorized
        if is_linear(utility):
            self.worst = worst_linear_loss(points, targets)[1]
        else:
            d = points.shape[1]
            users = np.vstack([np.eye(d), np.random.default_rng(0).dirichlet(np.ones(d), 2048)])
            self.worst = users[self(users).argmax()]

    def __call__(self, weights: Floats) -> Floats:
        wanted, offered = (
            best_utilities(values, weights, self.utility, self.vectorized)
            for values in (self.targets, self.points)
        )
        return wanted - offered


def _loss_curve(ax: Axes, loss: _Loss, j: int, label: str, color: str) -> None:
    own = np.eye(len(loss.worst))[j]
    others = (1 - own) * (loss.worst if loss.worst[j] < 1 else 1)
    shares = np.union1d(np.linspace(0, 1, 401), loss.worst[j])
    if len(own) == 2:  # the curve bends only at the two sets' corner weights
        for values in (loss.points, loss.targets):
            shares = np.union1d(shares, metrics.corner_weights(values)[:, 0])
    losses = loss(np.outer(shares, own) + np.outer(1 - shares, others / others.sum()))
    peak = [int(np.searchsorted(shares, loss.worst[j]))]
    ax.plot(shares, losses, "-o", markevery=peak, ms=4, lw=1.3, color=color, label=label)


def _loss_map(ax: Axes, loss: _Loss, names: list[str]) -> None:
    steps = 90
    first, second = np.triu_indices(steps + 1)
    weights = np.column_stack([first, second - first, steps - second]) / steps
    weights = np.vstack([weights, loss.worst])
    losses = loss(weights)
    low, high = min(losses.min(), 0.0), max(losses.max(), 0.0)
    # Blue marks the users for whom the set beats the reference.
    beaten = low < -1e-9 * np.abs(loss.targets).max()
    reach = max(high, -low) if beaten or high > 1e-12 * np.abs(loss.targets).max() else 1.0
    x, y = (weights @ TRIANGLE).T
    shading = ax.tripcolor(
        x[:-1],
        y[:-1],
        losses[:-1],
        shading="gouraud",
        cmap="RdBu_r" if beaten else "Reds",
        norm=TwoSlopeNorm(0, -reach, reach) if beaten else Normalize(0, reach),
        rasterized=True,
    )
    frame_simplex(ax, names)
    shares = ", ".join(f"{share:.2f}" for share in loss.worst)
    label = f"largest loss {losses[-1]:.3g} at ({shares})"
    ax.plot(x[-1], y[-1], "o", mfc="white", mec=style.INK, ms=5, label=label)
    bar = ax.figure.colorbar(shading, ax=ax, shrink=0.7)
    bar.set_label("utility loss", fontsize=9)
    bar.ax.tick_params(labelsize=8)
    _with_legend(ax, loc="upper center", bbox_to_anchor=(0.5, 0))


def _prepare(
    sets: Sets, reference: Points | None, objectives: Sequence[str] | None
) -> tuple[dict[str, Floats], Floats | None, list[str]]:
    """Checked sets by their legend entries, the reference, and the objectives' labels."""
    if isinstance(sets, Fronts):
        ways = zip(sets.objectives, sets.directions, strict=True)
        objectives = objectives or [
            name + " (minimised)" * (way == "minimise") for name, way in ways
        ]
        if 1 < len(members := sets.members()) < len(sets):
            sets = {
                group: np.vstack([sets[run] for run in runs]) for group, runs in members.items()
            }
    given = sets.items() if isinstance(sets, Mapping) else [("", sets)]
    named = {str(name): as_points(points, f"set {name!r}") for name, points in given}
    if not named:
        raise InputError("there are no sets to draw")
    first = next(iter(named.values()))
    d = first.shape[1]
    for name, points in named.items():
        if points.shape[1] != d:
            raise InputError(f"set {name!r} has {points.shape[1]} objectives but the first has {d}")
    names = default_objectives(d) if objectives is None else objectives
    if isinstance(names, str) or len(names) != d:
        raise InputError(f"objectives must hold {d} names, not {objectives!r}")
    targets = None if reference is None else as_pair(first, reference)[1]
    return named, targets, [escape_mathtext(name) for name in names]


def _new_axes(projection: str | None = None) -> Axes:
    from matplotlib import pyplot

    return pyplot.figure(figsize=(4.8, 3.6), layout="constrained").add_subplot(
        projection=projection
    )


def _flat(ax: Axes | None) -> Axes:
    if ax is not None and ax.name == "3d":
        raise InputError("this figure needs flat axes, not 3-D ones")
    return ax or _new_axes()


def _with_legend(ax: Axes, **place: Any) -> Axes:
    handles, labels = ax.get_legend_handles_labels()
    if 0 < len(labels) <= _MOST_LABELS:
        ax.legend(handles, labels, fontsize=8, frameon=False, handletextpad=0.4, **place)
    return ax
