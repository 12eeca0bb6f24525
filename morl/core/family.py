"""A family: the difficulty stays fixed while the instances are shuffled."""

from abc import abstractmethod
from typing import Any, ClassVar, Generic, Self, TypeVar, cast

from pydantic import ConfigDict, model_validator

from morl.core.instance import Instance
from morl.core.seeds import Draws, whole_number
from morl.core.settings import Settings
from morl.errors import InputError

InstanceT = TypeVar("InstanceT", bound=Instance)


class Family(Settings, Generic[InstanceT]):
    """A distribution over one domain's instances.

    Beside its own parameters a family takes any key of its instances, which then has that value
    in all of them.
    """

    model_config = ConfigDict(extra="allow")

    instance_type: ClassVar[type[Instance]]
    max_tries: ClassVar[int] = 2000

    @classmethod
    def accepted_keys(cls) -> list[str]:
        return list({**cls.model_fields, **cls.instance_type.model_fields})

    @model_validator(mode="after")
    def _check_by_drawing(self) -> Self:
        self.check()
        self._candidate(Draws("check"))
        return self

    def check(self) -> None:
        """Raise `ValueError` if the parameters do not go together. Runs before any draw."""

    @abstractmethod
    def draw(self, draws: Draws) -> dict[str, Any]:
        """The keys of one random instance."""

    def accepts(self, instance: InstanceT) -> bool:
        """Whether a drawn instance qualifies; if not, another is drawn."""
        return True

    def advice(self) -> str:
        """What to change when no instance qualifies."""
        return "relax the family's requirements"

    @property
    def fixed(self) -> dict[str, Any]:
        """The instance keys that were given to the family."""
        return dict(self.model_extra or {})

    def instance(self, index: int, seed: int = 0) -> InstanceT:
        """Instance number `index` of `seed`, the same in every batch and on every platform."""
        key = whole_number("seed", seed), whole_number("index", index)
        draws = Draws(self.instance_type.domain, *key)
        for _ in range(self.max_tries):
            if self.accepts(candidate := self._candidate(draws)):
                return candidate
        raise InputError(f"no instance qualified in {self.max_tries} tries: {self.advice()}")

    def sample(self, count: int, seed: int = 0) -> list[InstanceT]:
        """The first `count` instances of `seed`."""
        return [self.instance(index, seed) for index in range(whole_number("count", count))]

    def _candidate(self, draws: Draws) -> InstanceT:
        return cast(InstanceT, self.instance_type(**{**self.draw(draws), **self.fixed}))
