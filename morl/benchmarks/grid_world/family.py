"""Grid worlds with drawn maps."""

from typing import Any, ClassVar

from pydantic import Field

from morl.benchmarks.common.maps import has_way, random_barriers
from morl.benchmarks.grid_world.instance import START, GridWorldInstance
from morl.core.family import Family
from morl.core.instance import Instance
from morl.core.seeds import Draws


class GridWorld(Family[GridWorldInstance]):
    """Find the way to a goal among barriers, of which one in four only slows the walker."""

    instance_type: ClassVar[type[Instance]] = GridWorldInstance

    n_barriers: int = Field(5, ge=0, le=100)

    def draw(self, draws: Draws) -> dict[str, Any]:
        corner = draws.shuffled([draws.below(9), 4 + draws.below(5)])
        goal = (20.0 * corner[0], 20.0 * corner[1], 40.0, 40.0)
        barriers = random_barriers(draws, self.n_barriers, (1.0, 1.0, 1.0, 0.25), START, goal)
        return {"goal": goal, "barriers": barriers}

    def accepts(self, instance: GridWorldInstance) -> bool:
        return has_way(START, instance.goal, instance.barriers)

    def advice(self) -> str:
        return f"no way led to the goal: lower n_barriers={self.n_barriers}, or enlarge the goal"
