"""The parts of the reward under each scheme."""

from morl.core.arrays import Array, Floats
from morl.core.compile.kernel import kernel

GOAL, WIN, RL_GGP = range(3)
LEGAL, ILLEGAL, LOST = range(3)
"""RL-GGP's parts. Those of GOAL are the roles' goals, and those of WIN are a win and a loss."""


@kernel
def pay_for_move(scheme: int, legal: bool, reward: Floats) -> None:
    if scheme == RL_GGP:
        reward[LEGAL], reward[ILLEGAL] = (1.0, 0.0) if legal else (0.0, -1.0)


@kernel
def pay_for_end(scheme: int, goals: Array, role: int, moves: int, reward: Floats) -> None:
    """A role wins with more than every other and loses with less than one. Alone, it needs 100."""
    rival = 99.5 if len(goals) == 1 else 0.0
    for other in range(len(goals)):
        if scheme == GOAL:
            reward[other] = goals[other]
        if other != role:
            rival = max(rival, goals[other])
    if scheme == WIN:
        reward[0], reward[1] = (
            1.0 if goals[role] > rival else 0.0,
            -1.0 if goals[role] < rival else 0.0,
        )
    elif scheme == RL_GGP and goals[role] < rival:
        reward[LOST] = -1.0 * moves
