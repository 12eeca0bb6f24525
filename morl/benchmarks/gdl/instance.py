"""One role of one game, as an environment."""

import functools
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self, cast

import numpy as np
from gymnasium import spaces
from pydantic import Field, field_validator, model_validator

from morl.benchmarks.common.keys import Number
from morl.benchmarks.gdl.game import Game, find_game, role_number
from morl.benchmarks.gdl.opponents import Opponent, Table, as_opponent
from morl.benchmarks.gdl.rulesheet import Rulesheet
from morl.benchmarks.gdl.wiring import FACTS, Network
from morl.core.arrays import Array
from morl.core.files import Source
from morl.core.instance import ScalarInstance
from morl.core.seeds import Draws
from morl.core.simulator import Simulator
from morl.errors import InputError

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_GAME = "tictactoe"
_SCHEMES = "goal", "win", "rl-ggp"
_sheet = functools.lru_cache(maxsize=16)(Rulesheet)
_machine = functools.lru_cache(maxsize=16)(Game)


class GDLInstance(ScalarInstance):
    """Play one role. An illegal move changes nothing, and the agent chooses again.

    Attributes
    ----------
    game
        A bundled game's name or a path. The instance holds the text, which its id covers.
    opponents
        `"random"`, `"mcts"` or a saved learner: one for all other roles, or a list in role order.
    simulations
        Of `"mcts"`, for each move.
    rewards
        `"goal"` pays the role's goal at the end, and with `vector_reward` every role's. `"win"`
        pays 1 for a win. `"rl-ggp"` pays the three rewards that follow.
    loss_reward
        Paid at the end of a lost game, for each move that was made in it.
    """

    domain: ClassVar[str] = "gdl"

    game: Source = cast(Source, _GAME)  # `__init__` turns a name into text
    role: int = 0
    opponents: tuple[Opponent, ...] = Field(default=("random",), min_length=1)
    simulations: int = Field(default=100, ge=1, le=10**7)
    rewards: Literal["goal", "win", "rl-ggp"] = "goal"
    legal_reward: Number = 2.0
    illegal_reward: Number = -1.0
    loss_reward: Number = -2.0

    def __init__(self, /, game: Any = _GAME, role: str | int = 0, **keys: Any) -> None:
        source = find_game(game)
        number = role_number(_sheet(source.text, source.name).roles, role)
        keys.update(game=source, role=number)
        super().__init__(**keys)

    @classmethod
    def around(cls, game: Game, **keys: Any) -> Self:
        """An instance that does not ground the game again."""
        instance = cls(game={"name": game.sheet.file, "text": game.text}, **keys)
        instance.__dict__["machine"] = game
        return instance

    @field_validator("opponents", mode="before")
    @classmethod
    def _read_opponents(cls, given: Any) -> Any:
        return [
            as_opponent(each) for each in (given if isinstance(given, list | tuple) else [given])
        ]

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len(self.opponents) not in (1, others := len(self._roles) - 1):
            raise ValueError(f"give one opponent, or {others}, not {len(self.opponents)}")
        return self

    def _identity(self) -> dict[str, Any]:
        return super()._identity() | {"game": self.game.text}

    @property
    def _roles(self) -> list[str]:
        return _sheet(self.game.text, self.game.name).roles

    @functools.cached_property
    def machine(self) -> Game:
        """`machine.facts` names an observation's entries, and `machine.moves[role]` the actions."""
        return _machine(self.game.text, self.game.name)

    @property
    def reward_parts(self) -> dict[str, float]:
        if self.rewards == "goal":
            return {name: float(n == self.role) for n, name in enumerate(self._roles)}
        if self.rewards == "win":
            return {"win": 1.0, "loss": 0.0}
        paid = self.legal_reward, -self.illegal_reward, -self.loss_reward
        return dict(zip(("legal", "illegal", "lost"), paid, strict=True))

    def reward_for(self, legal: bool, goals: list[int] | None = None, moves: int = 0) -> float:
        """The scalar reward for a choice; `goals` are given if it ended a game of `moves` moves."""
        from morl.benchmarks.gdl import payoffs

        parts, scheme = np.zeros(len(self.reward_parts)), _SCHEMES.index(self.rewards)
        payoffs.pay_for_move(scheme, legal, parts)
        if goals:
            payoffs.pay_for_end(scheme, np.array(goals), self.role, moves, parts)
        return float(parts @ self.reward_weights)

    def build_simulator(self) -> Simulator:
        from morl.benchmarks.gdl import plain_rules

        game, roles, scheme = self.machine, len(self._roles), _SCHEMES.index(self.rewards)
        if game.is_terminal(game.initial_state()) or not game.moves[self.role]:
            raise InputError(f"{self.game.name} is over before {self._roles[self.role]} can move")
        start = self.state_of(game.initial_state())
        params: Any = plain_rules.Params(game, self.role, scheme, self._seats, self.simulations)
        bounds = ([0] * roles, [100] * roles), ([0, -1], [1, 0]), ([0, -1, -np.inf], [1, 0, 0])
        return Simulator(
            params=self._compiled_params(self._network, start, scheme) if self._network else params,
            state_size=len(start),
            state_dtype=start.dtype,
            observation_space=spaces.Box(0, 1, (len(game.facts),), np.int8),
            action_space=spaces.Discrete(len(game.moves[self.role])),
            reward_low=bounds[scheme][0],
            reward_high=bounds[scheme][1],
            deterministic=roles == 1,
            masked=True,
        )

    @property
    def _network(self) -> Network | None:
        """None where the environment runs as plain Python."""
        return None if "mcts" in self._seats.values() else self.machine.network

    @functools.cached_property
    def _seats(self) -> dict[int, Opponent]:
        game, others = self.machine, [n for n in range(len(self._roles)) if n != self.role]
        seats = dict(zip(others, self.opponents * len(others), strict=False))
        for role, table in seats.items():
            if isinstance(table, Table) and (
                table.facts != len(game.facts)
                or any(len(code) != 2 * -(-table.facts // 8) for code in table.moves)
                or max(table.moves.values(), default=0) >= len(game.moves[role])
            ):
                raise InputError(f"the opponent for {self._roles[role]} has learnt another game")
        return seats

    def state_of(self, facts: frozenset[str]) -> Array:
        """The simulator's state in which these facts hold."""
        from morl.benchmarks.gdl import network

        flags = [fact in facts for fact in self.machine.facts]
        if not (wired := self._network):
            return np.array([*flags, 0], np.int32)
        state = np.zeros(network.wire_count(wired) + 1 + len(self._roles), np.uint64)
        state[FACTS + np.flatnonzero(flags)] = network.ALL
        network.look(wired, state)
        return state

    def _compiled_params(self, network: Network, start: Array, scheme: int) -> Any:
        from morl.benchmarks.gdl import rules

        draws = Draws("gdl keys")
        keys = np.array(
            [[draws.bits() for _ in self.machine.facts] for _ in self._roles], np.uint64
        )
        known = {
            int(np.bitwise_xor.reduce(keys[role, seen > 0])) ^ role: network.role_ends[role] + move
            for role, table in self._seats.items()
            if isinstance(table, Table)
            for seen, move in zip(table.observations(), table.moves.values(), strict=True)
        }
        moves = np.array([known[key] for key in sorted(known)], np.int64)
        return rules.Params(
            network, start, self.role, scheme, keys, np.array(sorted(known), np.uint64), moves
        )

    def draw(self, ax: "Axes", state: Array) -> None:
        from morl.benchmarks.gdl.drawing import draw_facts

        flags = state[FACTS if self._network else 0 :]
        draw_facts(
            ax, self.machine.facts, [bool(flag) for flag in flags[: len(self.machine.facts)]]
        )
