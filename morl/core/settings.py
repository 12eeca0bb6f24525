"""Immutable, validated settings: the base of instances, families and solvers."""

import reprlib
from collections.abc import Iterable, Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from morl.errors import InputError, unknown_name


class SettingsError(InputError):
    """All that is wrong with some settings; `problems` pairs each key with its complaint."""

    def __init__(self, problems: Iterable[tuple[str, str]]) -> None:
        self.problems = list(problems)
        super().__init__(
            "; ".join(f"{key}: {text}" if key else text for key, text in self.problems)
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.problems,)


class Settings(BaseModel):
    """A pydantic model whose errors name the key, the value and what is accepted."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    def __init__(self, /, **values: Any) -> None:
        known, fields = self.accepted_keys(), type(self).model_fields
        problems = [("", unknown_name("key", key, known)) for key in values if key not in known]
        # pydantic would read true as 1.
        problems += [
            (key, f"{value!r} is not accepted: this is not a true-or-false setting")
            for key, value in values.items()
            if isinstance(value, bool)
            and key in fields
            and not _takes_flags(fields[key].annotation)
        ]
        try:
            super().__init__(**{key: value for key, value in values.items() if key in known})
        except ValidationError as error:
            problems += _problems(error, fields)
        if problems:
            raise SettingsError(problems)

    @classmethod
    def accepted_keys(cls) -> list[str]:
        return list(cls.model_fields)

    def replace(self, **changes: Any) -> Self:
        """A validated copy with some settings changed."""
        kept = {key: getattr(self, key) for key in self.model_fields_set}
        return type(self)(**{**kept, **changes})

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        # pydantic's copy would skip validation and keep cached properties, such as an old id.
        return self.replace(**(update or {}))

    def __getstate__(self) -> dict[str, Any]:
        # Cached properties are rebuilt on demand, not sent to workers.
        fields = {key: self.__dict__[key] for key in type(self).model_fields}
        return {**super().__getstate__(), "__dict__": fields}


def _takes_flags(annotation: object) -> bool:
    return any(word in str(annotation) for word in ("bool", "Any", "True", "False"))


def _problems(error: ValidationError, fields: Mapping[str, Any]) -> list[tuple[str, str]]:
    problems: dict[str, list[tuple[str, str]]] = {}
    for detail in error.errors():
        # Beyond the key, a location also names the member of a union that was tried.
        path = [detail["loc"][0]] if detail["loc"] else []
        key = "".join(map(str, path)) + "".join(
            f"[{step}]" for step in detail["loc"][1:] if isinstance(step, int)
        )
        cause = detail.get("ctx", {}).get("error")
        if isinstance(cause, SettingsError):
            found = [(".".join(filter(None, (key, inner))), text) for inner, text in cause.problems]
        elif cause is not None:
            found = [(key, str(cause))]
        elif detail["type"] == "missing":
            found = [(key, "is required")]
        else:
            wanted = detail["msg"].replace("Input should", "it should", 1)
            if detail["type"] == "string_pattern_mismatch" and key in fields:
                wanted = f"it should be {words}" if (words := fields[key].description) else wanted
            found = [(key, f"{reprlib.repr(detail['input'])} is not accepted: {wanted}")]
        problems.setdefault(key, found)
    return [problem for found in problems.values() for problem in found]
