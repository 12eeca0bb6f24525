"""What the name of a column says about it."""

import functools
import re
from typing import Literal, TypeAlias

Kind: TypeAlias = Literal["method", "run", "set", "problem", "discount", "stage", "index"]

_WORDS: dict[Kind, str] = {
    "method": "agent alg algo algorithm approach config configuration exp experiment group label "
    "method model name optimiser optimizer solver variant",
    "run": "execution fold randomseed randomstate rep repeat repetition replicate replication run "
    "seed trial",
    "set": "front set",
    "problem": "benchmark dataset domain env environment instance problem scenario task",
    "discount": "discount discountfactor gamma γ",
    "stage": "checkpoint epoch evaluations gen generation globalstep iter iteration nfe step "
    "timestep",
    "index": "# id idx index individual level0 no point policy row solution timestamp unnamed",
}
_KINDS = {word: kind for kind, words in _WORDS.items() for word in words.split()}


@functools.lru_cache(maxsize=1024)
def kind_of(name: str) -> Kind | None:
    """The kind of label that a column of this name holds; None if it may be an objective."""
    word = _word(name)
    stem = re.sub(r"(?<=.)(?:id|idx|index|name|no|nr|num|number|#)$|(?<=unnamed)\d+$", "", word)
    return _KINDS.get(word) or _KINDS.get(stem)


def may_be_no_objective(name: str) -> bool:
    """Whether a column of this name is often a setting, or a measure of the training's progress."""
    words = (
        "(time|total|global|env|training|n|num)?steps|episodes?|epochs|iterations|generations|evals"
        "|frames|budget|lr|learningrate|alpha|epsilon|batchsize|runtime|wall(time|clock)"
    )
    return re.fullmatch(words, _word(name)) is not None


def _word(name: str) -> str:
    return re.sub(r"[\s_.:-]", "", name.casefold())


def is_run(name: str, value: str) -> bool:
    """Whether a label tells repetitions of one thing apart, rather than different things."""
    return kind_of(name) == "run" or (kind_of(name) == "set" and value.isdecimal())


def numbered_as(stems: str, name: str) -> bool:
    """Whether a name is one of the `|`-separated stems and a number, such as `objective_2`."""
    return re.fullmatch(rf"(?:{stems})[\s_.\[-]*\d+\]?", name, re.IGNORECASE) is not None


def accompanies_front(name: str) -> bool:
    """Whether an array of this name is saved beside a front: weights, variables or constraints."""
    stems = "x|g|cv|w|weights?|preferences?|variables|params|parameters|ref_?dirs"
    return re.fullmatch(stems, name, re.IGNORECASE) is not None
