"""Storm is under the GPL, so it is no dependency. CI installs it for the comparison."""

import re

import pytest

import morl
from tests.reference.oracles import traveller


def test_the_model_of_a_small_gamble(cli, tmp_path):
    outcomes = [(0, 0, 0, 0.25, (2, -1)), (0, 0, -1, 0.75, (0, -1))]
    gamble = {"domain": "tabular", "outcomes": outcomes, "gamma": 0.9, "horizon": 3}
    morl.save_instances([gamble], tmp_path / "a.json")
    assert cli("export", tmp_path / "a.json", "--out", tmp_path / "a.prism").status == 0
    text = (tmp_path / "a.prism").read_text()
    assert 'multi(R{"gain0"}max=? [C], R{"cost1"}min=? [C])' in text
    for line in "[a0] s=0 -> 9/40:(s'=0) + 31/40:(s'=1);", "[a0] t<3 ->", "[a0] s=0 : 1/2;":
        assert line in text
    assert re.findall(r"^module (\w+)", text, re.MULTILINE) == ["problem", "timer"]  # not keywords


@pytest.mark.slow
@pytest.mark.parametrize(
    "keys",
    [
        {"horizon": 8},
        {"horizon": None, "gamma": 0.9},
        {"horizon": 5, "gamma": 0.5, "pick_up": False, "actions": "tiny"},
    ],
)
def test_storm_finds_the_same_optima_in_rational_arithmetic(peer, tmp_path, keys):
    stormpy = peer("stormpy")
    instance, path = traveller(width=3, height=3, failure=0.4, **keys), tmp_path / "a.prism"
    morl.export_prism(instance, path)
    front, text = morl.reference_front(instance, "convex"), path.read_text()
    structures = dict(re.findall(r'rewards "(\w+)"\n(.*?)endrewards', text, re.DOTALL))
    for weights in [(1, 0, 0), (0, 1, 1), (1, 9, 5), (1, 30, 60)]:
        factors = {"cost0": -weights[0], "gain1": weights[1], "gain2": weights[2]}
        mixed = "".join(structures[key].replace(" : ", f" : {w} * ") for key, w in factors.items())
        path.write_text(f'{text}rewards "mixed"\n{mixed}endrewards\n')
        model = stormpy.build_model[stormpy.Rational](stormpy.parse_prism_program(path))
        result = stormpy.model_checking(model, stormpy.parse_property('R{"mixed"}max=? [F "end"]'))
        best = float(result.get_value(model.initial_states[0]))
        assert -1e-12 <= (best - (front.values @ weights).max()) / sum(weights) <= front.error
