"""Files of the kinds that research repositories hold, with what each must give."""

import pytest

import morl
from morl import metrics

pytestmark = pytest.mark.filterwarnings("ignore::morl.fronts.FrontFileWarning")


@pytest.mark.parametrize(
    "name",
    """front.mat labelled_lines.txt list_cells_beside_numbers.csv np_cells.csv np_list.txt
    numbered_header.xlsx
    np_print.txt optuna_categorical.csv optuna_trials.csv pandas_default.csv pandas_default.xlsx
    platypus_constrained.json rewards_and_actions.npz run_folder trial_column.csv tuples.txt
    two_sheets.xlsx""".split(),  # noqa: SIM905
)
def test_one_set_of_six(conformance_data, name):
    where = {0: "Objectives:"} if name == "labelled_lines.txt" else {}
    fronts = morl.read_fronts(conformance_data / "front-cases" / name, minimise="all", where=where)
    [points] = fronts.maximised().values()
    assert (points.shape, metrics.hypervolume(points, [-10, -10])) == ((6, 2), 51)


@pytest.mark.parametrize(
    ("name", "options", "shapes"),
    [
        ("records_with_moves.json", {}, [(3, 3)]),
        ("records_with_words.json", {}, [(3, 2)]),
        ("list_cells.csv", {}, [(3, 2)] * 2),
        ("std.csv", {}, [(2, 2)]),
        ("hv.csv", {}, [(2, 2)] * 2),
        ("optuna_categorical.csv", {"objectives": "values_0,values_1"}, [(6, 2)]),
        ("optuna_pruned.csv", {"where": {"state": "COMPLETE"}}, [(5, 2)]),
        ("two_sheets.xlsx", {"where": {"sheet": "front"}}, [(6, 2)]),
        ("feasible.csv", {"where": {"feasible": True}, "labels": "seed"}, [(5, 2)] * 2),
        ("jmetal_study", {}, [(5, 2)] * 6),
        ("starts_at_0_1.csv", {}, [(4, 2)]),
        ("cat_swapped.csv", {}, [(2, 2)] * 2),
        ("meanrow.csv", {}, [(2, 2), (1, 2)]),
        ("perm.set", {}, [(3, 2)]),
        ("real500.set", {}, [(3, 2)]),
        ("v4.set", {}, [(3, 2)]),
        ("episodes_by_weight.csv", {}, [(2, 2)]),
        ("timesteps.csv", {}, [(2, 2)] * 2),
        ("trials_with_depth.csv", {"objectives": "gold,fuel"}, [(6, 2)]),
        ("front_per_column.csv", {}, [(2, 2), (1, 2), (2, 2)]),
        ("one_per_objective", {}, [(3, 2)]),
        ("evaluations.npz", {}, [(1, 1)] * 3),
        ("numbered_seeds", {}, [(2, 2)] * 2),
    ],
)
def test_shapes(conformance_data, name, options, shapes):
    fronts = morl.read_fronts(conformance_data / "front-cases" / name, **options)
    assert [points.shape for points in fronts.values()] == shapes
