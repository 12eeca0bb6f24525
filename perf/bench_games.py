"""VGDL beside GVGAI's engine, and GDL beside ggp-base.

It needs their game files. Their rates are read from the conformance data, where they were recorded
on a machine like the one in `docs/performance.md`; they are not measured in this run.
"""

import json
import os
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import morl
from morl.algorithms.deep.dqn import DQN
from morl.benchmarks.gdl import load_game
from morl.core import rules
from morl.core.compile.kernel import rules_kernel
from morl.core.random import below
from morl.core.solver import Task
from morl.core.world import advance, begin, restore, running
from perf.bench_envs import step_seconds
from perf.measure import report, seconds

DATA = Path(os.environ.get("MORL_CONFORMANCE_DATA", "../shared/data"))
TICKS = 20_000


@rules_kernel
def play(world, spare, copying):
    for _ in range(TICKS):
        if not running(world):
            rules.reset(world.params, spare, world.rng)
            restore(world, spare, 0)
        if copying:
            rules.copy_state(world.params, world.state, spare)
        advance(world, below(world.rng, world.n_actions))


def vgdl():
    ratios = {"advance": [], "copy_and_advance": []}
    for name, game in json.loads((DATA / "vgdl" / "expected.json").read_text())["games"].items():
        keys = {"domain": "vgdl", "game": str(DATA / "vgdl" / f"{name}.txt")}
        world = Task(morl.instance_from_dict({**keys, "block": "native"}), [2**60], 0).world
        begin(world)
        for kind, found in ratios.items():
            copying = kind != "advance"
            rate = TICKS / seconds(partial(play, world, world.state.copy(), copying), repeats=2)
            found.append(rate / game["ticks_per_second"][kind])
            report(f"{name}: {kind}", found[-1], detail=f"{rate:,.0f} a second")
    report("VGDL: ticks, geometric mean", geometric_mean(ratios["advance"]), at_least=3)
    report("VGDL: copy and tick", geometric_mean(ratios["copy_and_advance"]), at_least=10)


def pixels():
    game = {"domain": "vgdl", "game": "boulderdash", "horizon": 20}
    frame = step_seconds(morl.make_env(game))
    solver, instance = DQN(learning_starts=32, device="cpu"), morl.instance_from_dict(game)
    learning = seconds(lambda: list(solver.run(Task(instance, [400], 0))), repeats=1) / 400
    detail = f"{frame * 1e6:.0f} µs of {learning * 1e6:.0f}"
    report(
        "share of a DQN step spent on tick and pixels",
        100 * frame / learning,
        "%",
        at_most=10,
        detail=detail,
    )


def gdl():
    ratios = {"prover": [], "propnet": []}
    for name, theirs in json.loads((DATA / "gdl" / "expected.json").read_text())["games"].items():
        game = load_game(DATA / "gdl" / f"{name}.kif")
        rate = 1024 / seconds(partial(game.playouts, game.initial_state(), 1024), repeats=2)
        for kind, found in ratios.items():
            found.append(rate / theirs[kind]["playouts_per_second"])
        report(
            f"{name}: against the network", ratios["propnet"][-1], detail=f"{rate:,.0f} a second"
        )
    report(
        "GDL: against the prover, geometric mean", geometric_mean(ratios["prover"]), at_least=100
    )
    report("GDL: against the network", geometric_mean(ratios["propnet"]), at_least=5)


if __name__ == "__main__":
    vgdl()
    pixels()
    gdl()
