"""Tunes the weights that `tetris-linear` plays with."""

from typing import Any

from morl.benchmarks.tetris.features import FEATURES
from morl.benchmarks.tetris.instance import TetrisInstance
from morl.benchmarks.tetris.solvers import TetrisCrossEntropy
from morl.core.agent import Spaces
from morl.core.agent import train as train_agent

_STEPS = 100_000_000


def train(seed: int, effort: float = 1.0) -> dict[str, Any]:
    """Search on a low board, where even good policies lose soon enough to be compared."""
    instance = TetrisInstance(width=10, height=12)
    agent = TetrisCrossEntropy(games=3).new_agent(Spaces.of(instance), seed)
    train_agent(agent, instance, max(1, round(effort * _STEPS)), seed)
    return {"features": FEATURES, "weights": agent.policy.weights.round(4).tolist()}
