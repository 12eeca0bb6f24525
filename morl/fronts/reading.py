"""What the readers of every format share: their options, their limits and what they return."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from morl.errors import InputError, TooLargeError, unknown_name
from morl.metrics.arrays import MAX_OBJECTIVES, Floats

MAX_VALUES = 50_000_000
MAX_SETS = 100_000
MAX_BYTES = 2**30

Columns: TypeAlias = str | int | Sequence[str | int]
# A line's number with its cells, or with its text if it is a comment. A blank line has no cells.
Row: TypeAlias = tuple[int, list[str] | str]


class FrontFileWarning(UserWarning):
    """A file could be read in another way. The message says which was taken, and how to choose."""


class NoFrontError(InputError):
    """A file or sheet holds nothing like a set of points, so a search may pass over it."""


@dataclass(frozen=True)
class Options:
    """The keywords of `read_fronts` that settle how one file is read."""

    objectives: Columns | None = None
    labels: Columns | None = None
    header: bool | None = None
    delimiter: str | None = None
    decimal: str | None = None
    blank_lines: str | None = None
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise InputError(f"decimal must be '.' or ',', not {self.decimal!r}")
        if self.blank_lines not in (None, "split", "ignore"):
            raise InputError(unknown_name("blank_lines", self.blank_lines, ("split", "ignore")))
        if self.delimiter is not None and (len(self.delimiter) != 1 or self.delimiter in '"\r\n'):
            raise InputError(
                f"delimiter must be one character, 'tab' or 'space', not {self.delimiter!r}"
            )


@dataclass(frozen=True, eq=False)
class Part:
    """One set as its file has it. `objectives` and `minimise` are None where it does not say."""

    points: Floats
    labels: dict[str, str]
    objectives: tuple[str, ...] | None = None
    minimise: tuple[bool, ...] | None = None


def option(name: str, value: str | bool | None = None) -> str:
    """Spell an option for both the command line and Python."""
    flag = name.replace("_", "-")
    if isinstance(value, bool):
        return f"--{'' if value else 'no-'}{flag} ({name}={value})"
    return f"--{flag} ({name}=)" if value is None else f"--{flag} {value} ({name}={value!r})"


def listed(given: Columns) -> list[str]:
    """The items of a list, or of a string in which commas part them."""
    items = given.split(",") if isinstance(given, str) else given
    return [str(item).strip() for item in ([items] if isinstance(items, int) else items)]


def pick(given: Columns, names: Sequence[str], what: str) -> list[int]:
    """The positions of the columns that a user names, or counts from 0. A name goes first."""
    folded = [name.casefold() for name in names]
    found = []
    for item in filter(None, listed(given)):
        if item in names:
            found.append(names.index(item))
        elif item.casefold() in folded:
            found.append(folded.index(item.casefold()))
        elif item.isdecimal() and int(item) < len(names):
            found.append(int(item))
        else:
            numbers = f"numbers from 0 to {len(names) - 1}"
            raise InputError(unknown_name(what, item, [*filter(None, names), numbers]))
    if len(set(found)) < len(found):
        raise InputError(f"{given!r} names one {what} twice")
    return found


def check_size(source: str, rows: int, columns: int, sets: int = 1) -> None:
    """Refuse more than fits in memory."""
    for count, limit, what in (
        (columns, MAX_OBJECTIVES, "objectives (each row must be one point)"),
        (rows * columns, MAX_VALUES, "values"),
        (sets, MAX_SETS, "sets"),
    ):
        if count > limit:
            raise TooLargeError(f"{source} has more than the limit of {limit:,} {what}")
