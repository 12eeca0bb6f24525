"""The forms in which a task's variables appear in a Polyathlon's observation."""

from typing import Annotated, Literal, Self, get_args

from pydantic import Field, model_validator

from morl.core.settings import Settings

Faithful = Literal["plain", "flipped", "square", "cube", "root", "half", "cosine"]
Decoy = Literal["zero", "noise", "coin", "dimmed", "product", "mean"]
Form = Literal[Faithful, Decoy]

FAITHFUL: tuple[Form, ...] = get_args(Faithful)
"""Forms from which the variable can be recovered."""
DECOYS: tuple[Form, ...] = get_args(Decoy)
NOISY = ("noise", "coin", "dimmed")


def arity(form: str) -> int:
    """How many variables a form takes."""
    return {"zero": 0, "noise": 0, "coin": 0, "product": 2, "mean": 2}.get(form, 1)


class Feature(Settings):
    """One entry of the observation: a form, and the task's variables that it is `of`."""

    form: Form
    of: tuple[Annotated[int, Field(ge=0)], ...] = ()

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len(self.of) != arity(self.form):
            raise ValueError(
                f"the form {self.form!r} takes {arity(self.form)} in `of`, not {list(self.of)}"
            )
        return self

    @property
    def row(self) -> tuple[int, ...]:
        """As the rules take it."""
        return ((FAITHFUL + DECOYS).index(self.form), *self.of, 0, 0)[:3]
