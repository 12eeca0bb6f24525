"""Prefix KIF. A term is a symbol, or a tuple of terms."""

import re
from collections.abc import Iterator
from typing import TypeAlias

from morl.errors import InputError

Term: TypeAlias = "str | tuple[Term, ...]"

DEEPEST = 64
_TOKEN = re.compile(r";[^\r\n]*|\r\n?|\n|[()]|[^\s();]+")


def read_terms(text: str, file: str) -> list[tuple[Term, int]]:
    """The top-level terms, each with the line on which it begins."""
    terms: list[tuple[Term, int]] = []
    unclosed: list[list[Term]] = []
    line = first_line = 1
    for match in _TOKEN.finditer(text):
        token: Term = match[0]
        line += token[0] in ("\r", "\n")
        if token[0] in ("\r", "\n", ";"):
            continue
        first_line = first_line if unclosed else line
        if token == "(":
            if len(unclosed) == DEEPEST:
                raise InputError(f"{file}, line {line}: brackets are nested over {DEEPEST} deep")
            unclosed.append([])
            continue
        if token == ")":
            if not unclosed:
                raise InputError(f"{file}, line {line}: this `)` closes nothing")
            token = tuple(unclosed.pop())
        if unclosed:
            unclosed[-1].append(token)
        else:
            terms.append((token, first_line))
    if unclosed:
        raise InputError(f"{file}, line {first_line}: the `(` that opens here is never closed")
    return terms


def read_term(text: str, what: str) -> Term:
    terms = read_terms(text, what)
    if len(terms) != 1:
        raise InputError(f"{what} must be one KIF term, not {text!r:.60}")
    return terms[0][0]


def show(term: Term) -> str:
    return term if isinstance(term, str) else f"({' '.join(map(show, term))})"


def depth_of(term: Term) -> int:
    return 0 if isinstance(term, str) else 1 + max(map(depth_of, term), default=0)


def symbols_in(term: Term) -> Iterator[str]:
    if isinstance(term, str):
        yield term
    else:
        for part in term:
            yield from symbols_in(part)


def variables_in(term: Term) -> list[str]:
    return list(dict.fromkeys(symbol for symbol in symbols_in(term) if symbol[0] == "?"))
