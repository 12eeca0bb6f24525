"""Cat-Mouse on drawn maps."""

from itertools import product
from typing import Annotated, Any, ClassVar

from pydantic import Field

from morl.benchmarks.cat_mouse.instance import (
    CAT_START,
    CATS,
    CONTINUOUS_GOAL,
    MOUSE_START,
    CatMouseInstance,
    Variant,
)
from morl.benchmarks.common.keys import refuse_unless
from morl.benchmarks.common.maps import has_way, random_barriers, reachable
from morl.core.family import Family
from morl.core.instance import Instance
from morl.core.seeds import Draws

Side = Annotated[int, Field(ge=3, le=200)]


class CatMouse(Family[CatMouseInstance]):
    """Slip past a cat, on maps where a way leads to the goal.

    Attributes
    ----------
    width, height, wall_share
        Of a discrete map. The mouse starts on its left edge, the goal is on the right edge, and
        the cat starts in the column before that.
    n_barriers
        Of a continuous map. The kind of cat is drawn too.
    """

    instance_type: ClassVar[type[Instance]] = CatMouseInstance

    variant: Variant = "discrete"
    width: Side = 7
    height: Side = 7
    wall_share: float = Field(0.2, ge=0, le=0.6)
    n_barriers: int = Field(5, ge=0, le=100)

    def check(self) -> None:
        if self.variant == "discrete":
            refuse_unless("continuous", self, ("n_barriers",))
        else:
            refuse_unless("discrete", self, ("width", "height", "wall_share"))

    def draw(self, draws: Draws) -> dict[str, Any]:
        if self.variant == "continuous":
            clear = MOUSE_START, CAT_START, CONTINUOUS_GOAL
            barriers = random_barriers(draws, self.n_barriers, (1.0,), *clear)
            return {"variant": self.variant, "barriers": barriers, "cat": draws.choice(CATS)}
        columns, rows = range(self.width), range(self.height)
        homes = {"M": 0, "C": self.width - 2, "G": self.width - 1}
        marks = {(column, draws.choice(rows)): mark for mark, column in homes.items()}
        rest = draws.shuffled(cell for cell in product(columns, rows) if cell not in marks)
        marks |= dict.fromkeys(rest[: round(self.wall_share * self.width * self.height)], "#")
        return {"layout": ["".join(marks.get((x, y), ".") for x in columns) for y in rows]}

    def accepts(self, instance: CatMouseInstance) -> bool:
        if instance.variant == "continuous":
            return has_way(MOUSE_START, instance.goal, instance.barriers)
        free = set(zip(*(instance.cells != "#").nonzero(), strict=True))
        found = reachable(instance.place_of("M"), lambda x, y: (x, y) in free)
        return {instance.place_of("C"), instance.place_of("G")} <= found

    def advice(self) -> str:
        key = "wall_share" if self.variant == "discrete" else "n_barriers"
        return f"no way led to the goal: lower {key}={getattr(self, key)}"
