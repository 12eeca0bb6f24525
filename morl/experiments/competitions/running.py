"""Plays an entry: a fresh agent on each secret instance."""

from dataclasses import replace
from typing import Any

from morl import metrics
from morl.core.agent import AgentSolver
from morl.core.seeds import derive_seed
from morl.core.solver import Task
from morl.errors import InputError
from morl.experiments.competitions.events import Event, Phase
from morl.experiments.competitions.folder import Competition, Entry
from morl.experiments.entrants import find_entrant
from morl.experiments.loading import load_experiment
from morl.experiments.records import Checkpoint
from morl.experiments.runner import run_experiment
from morl.experiments.solving import run_solver


def enter(
    competition: Competition,
    entrant: str,
    phase: Phase,
    agent: Any,
    settings: dict[str, Any],
    *,
    private: bool = False,
    jobs: int | None = None,
) -> Entry:
    """Run an `Agent` class, or a bundled solver that learns by interaction, in worker processes."""
    found = find_entrant(agent)
    solver = found.build(settings)
    bundled = type(solver).__module__.startswith("morl.") and found.solver_type
    if solver.access != "interaction" or not (bundled or isinstance(solver, AgentSolver)):
        raise InputError(
            f"{found.label} could see the secret instances: enter a subclass of morl.extend.Agent, "
            "or a bundled solver that learns by interaction"
        )
    entry = competition.admit(entrant, phase, private)
    sets = {event.label: event.instances(phase, competition.secret) for event in competition.events}
    benchmarks = [
        {
            "label": event.label,
            "steps": event.steps,
            "instances": sets[event.label],
            "references": [],
        }
        for event in competition.events
    ]
    table = {**settings, "name": agent, "label": "entry"}
    keys: dict[str, Any] = {
        "seeds": [_seed(competition, entry)],
        "checkpoints": 1,
        "solvers": [table],
    }
    if not any(event.multi_objective for event in competition.events):
        keys["episodes"] = 2  # only the rewards count, not the judge's estimate of the policy
    keys["time_limit"] = competition.keys.time_limit
    experiment = load_experiment({**keys, "benchmarks": benchmarks})
    results = run_experiment(experiment, competition.folder_of(entry), jobs=jobs)
    finals = {(run.benchmark, run.instance): run.checkpoints[-1] for run in results.runs}
    scores = {
        event.label: [
            _score(event, finals.get((event.label, each.id))) for each in sets[event.label]
        ]
        for event in competition.events
    }
    competition.record(entry := replace(entry, scores=scores))
    return entry


def enter_here(
    competition: Competition, entrant: str, phase: Phase, solver: AgentSolver, private: bool
) -> Entry:
    """Run in this process, one instance after another, as an agent behind one connection needs."""
    entry, scores = competition.admit(entrant, phase, private), dict[str, list[float | None]]()
    for event in competition.events:
        for number, instance in enumerate(event.instances(phase, competition.secret)):
            task = Task(
                instance, [event.steps], derive_seed(_seed(competition, entry), event.label, number)
            )
            try:
                final = run_solver(solver, task)[1][-1]
            except (InputError, OSError):  # leaving early must not buy another try
                final = None
            scores.setdefault(event.label, []).append(_score(event, final))
    competition.record(entry := replace(entry, scores=scores))
    return entry


def _seed(competition: Competition, entry: Entry) -> int:
    return derive_seed(competition.secret, "entry", entry.number) % 2**53


def _score(event: Event, final: Checkpoint | None) -> float | None:
    """The sum of all rewards or, with several objectives, the EUM of what was measured."""
    if final is None:
        return None
    if len(final.online_reward) == 1:
        episodes = max(final.episodes, 1) if event.keys.per_episode else 1
        return float(final.online_reward[0]) / episodes
    if final.measured and len(final.values):
        return metrics.expected_utility(final.values)
    # Claims never count: what the agent earned while it played does.
    return float(final.online_reward.mean()) / max(final.episodes, 1)
