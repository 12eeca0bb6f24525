"""A metric of `morl.scoring.columns`, as a report shows it."""

from dataclasses import dataclass

from morl.scoring.columns import metric_columns
from morl.scoring.scores import Scores


@dataclass(frozen=True)
class Measure:
    """The attributes are those of `Column`, but for the last two.

    Attributes
    ----------
    of_values
        Whether it comes from the answer's values, which may be claimed or estimated.
    weights
        For a regret: which of an instance's sets of weights counts, from 0 for the commonest.
    """

    column: str
    title: str
    best: float | None = None
    lower_is_better: bool = False
    needs: str = ""
    unit_free: str | None = None
    error: str | None = None
    of_values: bool = True
    weights: int = 0

    @property
    def sign(self) -> int:
        """What to multiply it by so that higher is better."""
        return -1 if self.lower_is_better else 1

    @property
    def normalised(self) -> bool:
        return self.column.startswith("normalised_")

    @property
    def at_weights(self) -> bool:
        """Whether its value depends on the weights that an agent was asked for."""
        return self.column.endswith("preference_regret")

    @property
    def reference(self) -> str:
        """The prefix of the columns that describe its reference; empty if it needs none."""
        return "" if self.needs == "ref_point" else self.needs

    @property
    def name(self) -> str:
        """For files."""
        return f"{self.column} weights {self.weights + 1}" if self.weights else self.column

    @property
    def label(self) -> str:
        return self.title + ", normalised" * self.normalised

    @property
    def heading(self) -> str:
        return f"{self.label} {'↓' if self.lower_is_better else '↑'}"


def metric(name: str, scalar: bool = False) -> Measure:
    columns = metric_columns()
    column = columns[name]
    # A normalised form is an estimate if what it is made from is one.
    errors = [each.error for each in columns.values() if each.normalised == name and each.error]
    return Measure(
        name,
        (scalar and column.scalar_title) or column.title,
        column.best,
        column.lower_is_better,
        column.needs,
        column.normalised,
        column.error or (errors[-1] if errors else None),
        of_values=column.source is Scores or column.error is not None,
    )
