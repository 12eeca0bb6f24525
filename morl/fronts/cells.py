"""Numbers as people and spreadsheets write them."""

import contextlib
import csv
import functools
import math
import re
import unicodedata
from collections.abc import Callable, Iterable

import numpy as np

from morl.errors import InputError
from morl.fronts.literals import points_in
from morl.fronts.options import option

_SPELLINGS = str.maketrans(
    {**dict.fromkeys("−–‐‑‒－", "-"), **dict.fromkeys("\u00a0\u202f\u2009’", "'"), "\ufeff": None}
)
_EXPONENT = r"(?:[eE][-+]?\d+)?"
_NUMBER = re.compile(rf"[-+]?(?:\d+(?:['.,]\d{{3}})*(?:[.,]\d*)?|[.,]\d+){_EXPONENT}")
_SCALAR = re.compile(r"(?:np\.\w+|array|tensor)\(([^\s,\[(]+)(?:, \w+=.*)?\)")
_MISSING = re.compile(
    r"[-+]?(?:nan|inf|infinity|∞)|n/?a|<na>|null|none|[-?—]|#(?:n/a|[a-z/0]+[!?])", re.IGNORECASE
)
# A number with something around it, such as "12 ms", "(3.5)" or "$4"; not a date or a time.
_DRESSED = re.compile(r"(?!\d+[-/:]\d+[-/:]\d|\d+:\d\d)[^\w\[]{0,3}\d[\d\W_]*[^\d]{0,8}")
# As deep as array([[np.float64(1)]]).
_BRACKETS = functools.reduce(lambda inner, _: rf"[\[(](?:[^][()]|{inner})*+[])]", range(4), "(?!)")
_THOUSANDS = re.compile(r"[\u00a0\u202f](?<=\d.)(?=\d{3}\b)")  # a no-break space amid digits
_GROUPED = {
    mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(?:[{marks}]\d{{3}})+(?P<fraction>[{mark}]\d*)?")
    for mark, marks in ((".", ",' "), (",", ".' "))
}


def split(line: str, delimiter: str) -> list[str]:
    """Cut a line at the delimiters that are outside quotes and brackets."""
    if delimiter == " ":
        line = " ".join(_THOUSANDS.sub("'", line.partition(" # ")[0]).split())
    if '"' not in line:
        if "[" not in line and "(" not in line:
            return line.split(delimiter)
        line = re.sub(rf"(?:{_BRACKETS}|[^{re.escape(delimiter)}])++", r'"\g<0>"', line)
    try:
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    except csv.Error as error:
        raise ValueError(error) from None


def _plain(cell: str) -> str:
    if (cell := cell.strip()).endswith(")") and (wrapped := _SCALAR.fullmatch(cell)):
        return wrapped[1]
    return cell if cell.isascii() else unicodedata.normalize("NFKC", cell.translate(_SPELLINGS))


def is_number(cell: str) -> bool:
    """Whether the cell is a number under either decimal mark."""
    return _NUMBER.fullmatch(_plain(cell)) is not None


def is_value(cell: str) -> bool:
    """Whether the cell is a number or a vector."""
    return is_number(cell) or bool(points_in(cell))


def is_whole(cell: str) -> bool:
    found = re.fullmatch(r"[-+]?\d+([.,]0*)?|(\d+\.?\d*[eE]\+?\d+)", _plain(cell))
    return bool(found and float(found[2] or 0).is_integer())


def is_missing(cell: str) -> bool:
    """Whether the cell is a word that programs write in place of a number."""
    return _MISSING.fullmatch(_plain(cell)) is not None


def resembles_number(cell: str) -> bool:
    """Whether the cell is more likely a number, perhaps a spoilt one, than a name."""
    return is_number(cell) or _DRESSED.fullmatch(_plain(cell)) is not None


def resembles_scalar(cell: str) -> bool:
    return is_number(cell[1:-1] if cell[0] == "(" else cell)


def as_cell(value: object) -> str:
    """A value from JSON or a spreadsheet, as a text file would hold it."""
    return "" if value is None else str(value.tolist() if type(value) is np.ndarray else value)


def label_text(cell: str) -> str:
    """A label without the differences that saving a file brings, such as run 3 becoming 3.0."""
    text = unicodedata.normalize("NFC", " ".join(cell.split()))
    return whole[1] if (whole := re.fullmatch(r"(-?\d+)[.,]0+", text)) else text


def as_names(cells: Iterable[str], tidy: Callable[[str], str] = label_text) -> list[str]:
    """Without the empty cells at the end."""
    names = [tidy(cell.lstrip("\ufeff")) for cell in cells]
    while names and not names[-1]:
        names.pop()
    return names


def same_label(cell: str, wanted: str) -> bool:
    """Whether a cell meets a condition, however either spells a number or a truth value."""
    texts = label_text(cell), label_text(wanted)
    with contextlib.suppress(ValueError):
        if all(is_number(text) and re.search("[.,eE]", text) for text in texts):
            return len({float(text.replace(",", ".")) for text in texts}) == 1
    return texts[0] == texts[1] or {*map(str.lower, texts)} in ({"true"}, {"false"})


def decimal_mark(sample: Iterable[str], delimiter: str | None = None) -> str:
    """The mark that most of the numbers have. "1,234" could have either, and so has no vote."""
    numbers = [_plain(cell) for cell in sample if is_number(cell)]
    commas, points = (
        sum(n.rfind(mark) > n.rfind(other) and not _GROUPED[other].fullmatch(n) for n in numbers)
        for mark, other in (",.", ".,")
    )
    if commas or points:
        return "," if commas > points else "."
    return "," if delimiter == ";" and not any("." in n for n in numbers) else "."


def number(cell: str, mark: str, mark_is_given: bool = False) -> float:
    """One cell's value. The error says what is wrong with it, but not where it is."""
    text, other = _plain(cell), ",."[mark == ","]
    if not text:
        raise InputError("the cell is empty, where a number must be")
    if grouped := _GROUPED[mark].fullmatch(text):
        if other in text and not (mark_is_given or grouped["fraction"]):
            raise InputError(
                f"in {cell!r}, {other!r} may mark thousands or decimals: name the decimal "
                f"mark with {option('decimal', '.')} or {option('decimal', ',')}"
            )
        text = re.sub(f"[{other}' ]", "", text)
    if other in text and is_number(text):
        raise InputError(
            f"{cell!r} does not have the decimal mark {mark!r} of the other numbers; "
            f"{option('decimal')} sets the mark"
        )
    with contextlib.suppress(ValueError):
        if "_" not in text and math.isfinite(value := float(text.replace(",", "."))):
            return value
    finite = "finite " * (is_missing(text) or is_number(text))
    raise InputError(f"{cell!r:.60} is not a {finite}number")
