"""A report's section on benchmarks with a utility: what each solver earns, and how it is spread."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from morl.core.instance import Instance
from morl.core.policy import Policy
from morl.envs.foreign import GymnasiumInstance
from morl.errors import InputError
from morl.evaluation.distributions import ReturnDistribution, distribution_of
from morl.evaluation.evaluator import Evaluator
from morl.reports import plots
from morl.reports.page import Block, Gallery, Picture, Section
from morl.reports.style import add_legend, new_axes
from morl.reports.tables import Cell, Table, format_number
from morl.results.records import BenchmarkRecord, Optimum
from morl.results.store import ResultStore
from morl.scoring import statistics
from morl.scoring.runs import Scored

_MOST_GALLERIES, _MOST_SOLVERS = 4, 11
_EPISODES = 1000
_CRITERIA = {
    "esr": "ESR, the mean of the episodes' utilities",
    "ser": "SER, the utility of the mean return",
}


def utility_sections(scored: Scored, store: ResultStore) -> list[Section]:
    """One section, if any benchmark has a utility and a run."""
    final = scored.rows[scored.rows["final"].astype(bool)]
    rows_of = dict(iter(final.groupby("benchmark")))
    aimed = [each for each in scored.results.benchmarks if each.utility and each.label in rows_of]
    tested = {run.benchmark for run in scored.results.runs if run.test_set}
    blocks: list[Block] = []
    for number, benchmark in enumerate(aimed):
        rows = rows_of[benchmark.label]
        blocks += [f"{benchmark.label}:", utility_table(benchmark, rows, benchmark.label in tested)]
        if number < _MOST_GALLERIES:
            blocks += _drawn(scored, store, benchmark, rows)
    return [Section("Utility", blocks)] if blocks else []


def utility_table(benchmark: BenchmarkRecord, final: pd.DataFrame, test_set: bool = False) -> Table:
    """Each solver's utility and regret at its last checkpoint, and the optimum's."""
    # Where one trained agent meets all instances, the seeds are the independent samples.
    unit = "seed" if benchmark.split or test_set else "instance"
    table: list[list[Cell]] = []
    for solver, rows in final.groupby("solver", sort=False):
        means = [_mean(rows, column, unit) for column in ("utility", "utility_regret")]
        table.append([str(solver), *means, _kind_of_utility(rows)])
    instances = final["instance"].unique()
    optima = [benchmark.optima[name] for name in instances if name in benchmark.optima]
    if len(optima) == len(instances):
        kind = _sampled([each.standard_error for each in optima])
        best = float(np.mean([each.utility for each in optima]))
        table.append(["Best known" if _error(optima) else "Optimum", best, None, kind])
    criterion = _CRITERIA[str(benchmark.criterion)]
    notes = [f"On {benchmark.label} the utility is {benchmark.utility}, under {criterion}."]
    notes += _optimum_notes(benchmark, optima, len(instances))
    if benchmark.criterion == "ser" and (final["utility_regret"] < 0).any():
        notes.append("A policy that draws at random, or hears its rewards, can pass the optimum.")
    return Table(
        ["Solver", "Utility", "Regret", "Each utility is"],
        table,
        "Means with 95% intervals. Of a set of policies, the one of highest utility counts.",
        notes,
    )


def _mean(rows: pd.DataFrame, column: str, unit: str) -> Cell:
    if not rows[column].count():
        return None
    samples = rows.dropna(subset=column).groupby(unit)[column].agg(list)
    return statistics.mean(pd.DataFrame(samples.tolist()).to_numpy(float))


def _kind_of_utility(rows: pd.DataFrame) -> str:
    known = rows.dropna(subset="utility")
    if known.empty:
        if "source" in rows and rows["source"].isin(["recorded", "imported"]).all():
            imported = (rows["source"] == "imported").all()
            if imported or (rows["values"] != "claimed").all():
                return "unknown: " + ("imported" if imported else "recorded without the utility")
        return "unknown: it needs a policy"
    claimed = (known["values"] == "claimed").any()
    kind = "claimed" if claimed else _sampled(known["utility_standard_error"].tolist())
    if kind == "exact" and (known["values"] == "estimated").any():
        kind = "sampled"
    return kind + f", in {len(known)} of {len(rows)} runs" * (len(known) < len(rows))


def _sampled(errors: list[float]) -> str:
    return f"sampled, standard error ≤ {max(errors):.2g}" if max(errors) else "exact"


def _error(optima: list[Optimum]) -> float:
    return max(each.error for each in optima)


def _optimum_notes(benchmark: BenchmarkRecord, optima: list[Optimum], count: int) -> Iterator[str]:
    if len(optima) < count:
        note = benchmark.optimum_note.removesuffix(".")
        yield f"{count - len(optima)} of {count} instances have no optimum, and no regret: {note}."
    if not optima:
        return
    if not (error := _error(optima)):
        yield "Regret is against the exact optimum."
    elif math.isinf(error):
        yield "Regret is against the best policy known. Nothing is proven, so it may be higher."
    else:
        yield f"Regret is against the best policy known. The optimum is at most {error:.3g} higher."


def _drawn(
    scored: Scored, store: ResultStore, benchmark: BenchmarkRecord, final: pd.DataFrame
) -> Iterator[Block]:
    """The returns on the instance of highest mean regret, after each solver's first seed."""
    if not final["utility"].count():
        return
    regrets = final.dropna(subset="utility").groupby("instance", sort=False)["utility_regret"]
    name = str(regrets.mean().fillna(-math.inf).idxmax())
    try:
        instance = store.instance(name).modelled
    except InputError:  # someone's own domain, which this process does not know
        instance = None
    if instance is None or isinstance(instance, GymnasiumInstance):
        yield "Returns are not drawn, since that would run code from outside this package."
        return
    spreads, absent = _distributions(scored, store, benchmark, instance, name)
    caption = f"The returns of single episodes on {name}, after each solver's first seed."
    caption += " Regret is highest there." * (len(regrets) > 1 and bool(benchmark.optima))
    if instance.n_objectives in (2, 3):
        caption += " A disc's area is its chance."
    caption += f" No policy is stored for {', '.join(absent)}." * bool(absent)
    yield (
        Gallery(_pictures(benchmark.label, spreads, instance.objectives), caption)
        if spreads
        else caption
    )


def _distributions(
    scored: Scored, store: ResultStore, benchmark: BenchmarkRecord, instance: Instance, name: str
) -> tuple[list[tuple[str, float, ReturnDistribution]], list[str]]:
    """Each name with its utility and its returns, and the solvers that have no policy to play."""
    judge, found, absent = Evaluator(instance, _EPISODES, 0), [], []

    def add(label: str, policy: Policy, utility: float, standard_error: float) -> None:
        # To find again that the returns are too many to list would take seconds.
        found.append((label, utility, distribution_of(judge, policy, sample=standard_error > 0)))

    if (best := benchmark.optima.get(name)) and (policy := store.optimal_policy(best)):
        add("best known" if best.error else "optimum", policy, best.utility, best.standard_error)
    runs = [
        run
        for run in scored.results.runs
        if (run.benchmark, run.instance) == (benchmark.label, name)
    ]
    for solver in list(dict.fromkeys(run.solver for run in runs))[:_MOST_SOLVERS]:
        run = next(run for run in runs if run.solver == solver)
        last = run.checkpoints[-1]
        try:
            policies = store.policies(run.key)
        except InputError:  # someone's own kind of policy
            policies = ()
        if policies and last.utilities is not None and last.utility is not None:
            add(solver, policies[int(np.argmax(last.utilities))], last.utility, last.utility_error)
        else:
            absent.append(solver)
    return found, absent


def _pictures(
    label: str, spreads: list[tuple[str, float, ReturnDistribution]], objectives: tuple[str, ...]
) -> list[Picture]:
    pictures, axes = [], []
    for name, utility, spread in spreads:
        figure, ax = new_axes()
        axes.append(plots.return_distribution(spread, ax=ax, objectives=objectives))
        title = f"{name}: utility {format_number(utility)}"
        pictures.append(Picture(f"{label} returns {name}", figure, title))
    if len(objectives) <= 3:  # parallel coordinates are scaled one by one
        limits = np.array([[*ax.get_xlim(), *ax.get_ylim()] for ax in axes])
        low, high = limits.min(axis=0), limits.max(axis=0)
        for ax in axes:
            ax.set(xlim=(low[0], high[1]), ylim=(low[2], high[3]))
    if len(objectives) == 1:
        for ax in axes:
            ax.locator_params(axis="x", nbins=5)
    if len(objectives) in (2, 3):
        for picture, ax in zip(pictures, axes, strict=True):
            ax.legend().remove()  # among the discs, its cross would pass for the mean
            add_legend(picture.figure)
    if len(objectives) == 3:
        shades = np.array([ax.collections[0].get_clim() for ax in axes])
        for ax in axes:
            ax.collections[0].set_clim(shades.min(), shades.max())
    return pictures
