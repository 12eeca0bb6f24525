"""Collects everything that is wrong with an experiment, so that it is all reported at once."""

import contextlib
from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

from morl.core.settings import Settings, SettingsError
from morl.errors import InputError

SettingsT = TypeVar("SettingsT", bound=Settings)


class Problems:
    def __init__(self) -> None:
        self._lines: dict[str, None] = {}

    def add(self, key: str, text: str) -> None:
        self._lines[f"{key}: {text}" if key else text] = None

    @contextlib.contextmanager
    def at(self, key: str) -> Iterator[None]:
        """Note an `InputError` under `key`, and carry on after the block."""
        try:
            yield
        except SettingsError as error:
            for inner, text in error.problems:
                self.add(".".join(filter(None, (key, inner))), text)
        except InputError as error:
            self.add(key, str(error))

    def settings(self, key: str, kind: type[SettingsT], given: Mapping[str, Any]) -> SettingsT:
        """`given` as settings. Defaults stand in for what is wrong, so that checking can go on."""
        with self.at(key):
            return kind(**given)
        valid = {}
        for name, value in given.items():
            with contextlib.suppress(InputError):
                kind(**{name: value})
                valid[name] = value
        return kind(**valid)

    def raise_any(self, where: str) -> None:
        if len(self._lines) == 1:
            raise InputError(f"{where}: {next(iter(self._lines))}")
        if self._lines:
            raise InputError("\n  ".join([f"{where} has {len(self._lines)} errors:", *self._lines]))


def split(table: Mapping[str, Any], kind: type[Settings]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The keys of a table that belong to `kind`, and the others."""
    own = {key: value for key, value in table.items() if key in kind.model_fields}
    return own, {str(key): value for key, value in table.items() if key not in own}
