"""Keeping users' text as text in each format that we write. HTML is escaped by its templates."""

import re
import unicodedata

# Control characters, line separators, lone surrogates and the marks that reverse text direction.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def _latex_greek(letter: str) -> str:
    name = unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")
    return f"$\\{name.capitalize() if letter.isupper() else name}$"


_LATEX = str.maketrans(
    {
        **{symbol: "\\" + symbol for symbol in "&%$#_{}"},
        # Braced, or at the start of a row they would be read as an option of the line break.
        **{symbol: "{" + symbol + "}" for symbol in "[]*"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        "−": "$-$",
        "≤": r"$\leq$",
        # pdfLaTeX stops at a Greek letter, and names such as "ε-greedy" are common.
        **{letter: _latex_greek(letter) for letter in "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ"},
    }
)


def printable(text: object) -> str:
    """One line with no control characters, so that it cannot steer a terminal."""
    return _UNPRINTABLE.sub(" ", str(text))


def escape_latex(text: object) -> str:
    """Text for a LaTeX paragraph or table cell."""
    return printable(text).translate(_LATEX).replace("--", "-{}-")


def escape_spreadsheet(text: object) -> str:
    """Text for a CSV cell: an apostrophe goes before what a spreadsheet would run as a formula.

    Numbers must not pass through this, or the negative ones become text.
    """
    line = printable(text)
    return "'" + line if line.lstrip().startswith(("=", "+", "-", "@")) else line


def escape_mathtext(text: object) -> str:
    """Text for a Matplotlib label, in which dollar signs would start a formula.

    A legend skips labels that start with an underscore, so those get a leading space.
    """
    line = printable(text).replace("$", r"\$")
    return " " + line if line.startswith("_") else line


def escape_rich(text: object) -> str:
    """Text for a Rich console or table, in which square brackets would be markup.

    Rich also replaces codes such as `:smile:`, unless the console is made with `emoji=False`.
    """
    from rich.markup import escape

    return escape(printable(text))
