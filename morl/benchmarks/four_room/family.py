"""Four rooms with drawn doors and items."""

import itertools
from typing import Any, ClassVar, Literal

from pydantic import Field

from morl.benchmarks.common.keys import refuse_beside_preset
from morl.benchmarks.four_room.instance import MOST_ITEMS, FourRoomInstance
from morl.core.family import Family
from morl.core.instance import Instance
from morl.core.seeds import Draws


class FourRoom(Family[FourRoomInstance]):
    """Collect three kinds of item on the way to a goal. Only a discount makes them conflict.

    Attributes
    ----------
    preset
        The published maze. Without it, the doors and the items' places are drawn.
    """

    instance_type: ClassVar[type[Instance]] = FourRoomInstance

    preset: Literal["standard"] | None = None
    size: int = Field(13, ge=5, le=100)
    items_per_kind: int = Field(4, ge=1, le=MOST_ITEMS // 3)

    def check(self) -> None:
        refuse_beside_preset(self, "size", "items_per_kind")
        if (count := 3 * self.items_per_kind) > (room := (self.size - 1) ** 2 + 2):
            raise ValueError(f"size={self.size} has room for {room} items, not {count}")

    def draw(self, draws: Draws) -> dict[str, Any]:
        if self.preset:
            return {}
        size, middle = self.size, self.size // 2
        cells = list(itertools.product(range(size), repeat=2))
        maze = {place: "#" if middle in place else "." for place in cells}
        for half in range(middle), range(middle + 1, size):
            maze[middle, draws.choice(half)] = maze[draws.choice(half), middle] = "."
        maze[size - 1, 0], maze[0, size - 1] = "S", "G"
        free = draws.shuffled(place for place in cells if maze[place] == ".")
        maze.update(zip(free, "123" * self.items_per_kind, strict=False))
        return {"maze": ["".join(maze[r, c] for c in range(size)) for r in range(size)]}
