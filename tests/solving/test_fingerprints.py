"""A fingerprint changes with all that a result depends on, and with nothing else."""

import shutil
from pathlib import Path

import pytest

from morl.solving.factories import all_settings, find_solver, plain
from morl.solving.fingerprints import declare_inputs, fingerprint
from morl.solving.inputs import files_read, unchanged
from morl.solving.user_code import import_named

pytestmark = pytest.mark.usefixtures("workspace")

NETWORK = "import torch\nnet = torch.nn.Linear(2, 1)\nnet.weight.data[:], net.bias.data[:] = X, 0\n"
IN_TORCH = [
    NETWORK + "held = net",
    NETWORK + "held = net.forward",
    NETWORK + "held = torch.optim.Adam(net.parameters())",
    NETWORK + "class Own(torch.nn.Module): pass\nheld = Own()\nheld.net = net",
    "import torch\nheld = torch.tensor([X])",
    "import torch\nheld = torch.utils.data.TensorDataset(torch.tensor([X]))",
]


def loaded(source, tail="def rules(): return held"):
    Path("holder.py").write_text(f"import numpy as np\n{source}\n{tail}\n")
    shutil.rmtree("__pycache__", ignore_errors=True)
    return import_named("holder:rules", Path())


@pytest.mark.parametrize(
    "holder",
    [
        *(pytest.param(holder, marks=pytest.mark.slow) for holder in IN_TORCH),
        "import pandas\nheld = pandas.DataFrame({'a': [X / 1000, 1], 'b': ['u', 'v']})",
        "import scipy.sparse\nheld = scipy.sparse.csr_array([[X]])",
        "import scipy.interpolate\nheld = scipy.interpolate.interp1d([0, 1], [0, X])",
        "import types\nheld = types.SimpleNamespace(table=np.array([1 + X / 1e6]))",
        "held = np.array([{'a': X}] * 2000)",
        "held = {'rate': X}.get",
        "held = np.random.default_rng(int(X * 1e6))",
        "def held(): pass\nheld.rate = X",
    ],
)
def test_what_comes_from_a_data_file_counts_wherever_it_is_held(holder, peer):
    if "torch" in holder:
        peer("torch")
    source = "X = float(np.loadtxt('x.txt'))\n" + holder
    found = []
    for x in "1.000001", "1.000012", "1.000001":
        Path("x.txt").write_text(x)
        loaded("")  # so that the same source is imported afresh
        found.append(fingerprint(loaded(source)))
    assert found[0] == found[2] != found[1]


def test_a_constant_of_a_module_in_a_package_counts():
    Path("tuned").mkdir()
    Path("tuned/__init__.py").touch()
    found = set()
    for rate in 1, 20:
        Path("tuned/rates.py").write_text(f"RATE = {rate}")
        found.add(fingerprint(loaded("import tuned.rates", "rules = lambda: tuned.rates.RATE")))
    assert len(found) == 2


@pytest.mark.parametrize("name", ["'OWN_RATE'", "f'OWN_{key.upper()}'"])
def test_only_the_environment_variables_that_it_names_count(monkeypatch, name):
    rules = loaded("from os import environ", f"def rules(key='rate'): return environ.get({name})")
    unset = fingerprint(rules)
    monkeypatch.setenv("ANOTHER", "1")
    assert fingerprint(rules) == unset
    monkeypatch.setenv("OWN_RATE", "1")
    assert fingerprint(rules) != unset


def is_reused(function):
    with files_read() as files:
        declare_inputs(function)
    return unchanged(files)


def test_loggers_locks_and_generators_do_not_stop_reuse():
    rules = loaded(
        "import logging, random, re, sys, threading\n"
        "held = [np.random.default_rng(), random.Random(), threading.Lock(), sys.stdout,\n"
        "    logging.getLogger('own'), re.compile('a+'), (n for n in range(3))]"
    )
    before = fingerprint(rules)
    rules()[0].random(), rules()[1].random(), rules()[2].acquire(), next(rules()[-1])
    assert fingerprint(rules) == before and is_reused(rules)


def test_what_has_no_fingerprint_is_not_reused_but_its_seed_repeats():
    source = "import mmap\nheld = mmap.mmap(-1, 8)"
    first = loaded(source)
    found = fingerprint(first), plain({"rules": first})
    assert not is_reused(first)
    loaded("")
    assert found == (fingerprint(again := loaded(source)), plain({"rules": again}))


@pytest.mark.slow
def test_a_network_among_settings_counts_by_its_weights_except_for_a_recorder(peer):
    def solve(env, steps, seed, net):
        yield []

    nets = [peer("torch").nn.Linear(2, 2) for _ in range(2)]
    first, second = (all_settings(find_solver(solve).build({"net": net})) for net in nets)
    assert first != second and plain({"net": nets[0]}) == plain({"net": nets[1]})


def test_a_digest_that_recorded_runs_hold_stays():
    source = (
        "import argparse, pathlib, re\n"
        "held = [argparse.Namespace(a=0.1), pathlib.PurePosixPath('a'), re.compile('a'), range(3)]"
    )
    assert fingerprint(loaded(source)) == "eed2ef433d8352c0"


@pytest.mark.parametrize("base", ["typing.NamedTuple", "dict"])
def test_the_methods_of_a_container_count(base):
    source = "import typing\nclass Rates({}):\n    def rate(self): return {}\nheld = Rates()"
    assert len({fingerprint(loaded(source.format(base, rate))) for rate in (1, 20)}) == 2
