"""What the name of a column, an array or a file says about it."""

import functools
import re
from collections.abc import Callable, Iterable

_LABELS = {
    "solver": "agent alg algo algorithm approach column config configuration exp experiment group "
    "label learner method model name optimiser optimizer solver variant",
    "seed": "execution fold randomseed randomstate rep repeat repetition replicate replication run "
    "runseed seed trainseed trainingseed trial",
    "set": "front set",
    "problem": "benchmark dataset domain env environment instance problem scenario task",
    "discount": "discount discountfactor gamma γ",
    "steps": "checkpoint ckpt epoch evaluations gen generation iter iteration neval ngen nfe",
    "policy": "policy preferenceid preferenceidx prefid prefidx weightid weightidx weightindex",
    "episode": "ep episode episodeseed evalep evalepisode evalseed rollout testepisode",
    "index": "# id idx index indexlevel0 individual level0 no point row solution timestamp unnamed",
}
_KINDS = {word: kind for kind, words in _LABELS.items() for word in words.split()}

# Each of these patterns matches whole words, in the singular or the plural.
_FRONT = "archive|ccs|f|fitness|front|fun|obj|objective|pareto|pf|point|return|reward|value"
_INPUT = (
    "action|con|constr|constraint|dec|decision|genome|genotype|hyperparam|hyperparameter|move|obs"
    "|observation|param|parameter|path|pref|preference|ref ?dir|route|state|tour|trajectory"
    "|trajectories|var|variable|violation|weight|ref(erence)? point|ideal|nadir|plan|waypoint"
)
_WEIGHT = "lambda|omega|pref|preference|w|weight"
_LETTER = "cv|g|w|x"
_METRIC = "crowding|eum|hv|hyper ?volume|igd|scalari[sz]ed|scalari[sz]ation"
_ERROR = "se|sem|stderr|std err(or)?|standard error"
_DEVIATION = "std|stddev|stderr|stdev"
_SPREAD = f"{_ERROR}|{_DEVIATION}|ci|deviation|err|error|iqr|sd|sigma|var|variance"
_RECORD = "arg|config|log|losses|meta|metadata|metric|monitor|progress|setting|stat|summary"
_RUN = r"( (seed |run )?\d+)*"
_TUNED = "batch size|dropout|learning ?rate|lr|momentum|weight decay"
_SETTING = (
    "alpha|batch|beta|budget|cardinality|dominated|elapsed|entropy|episode|epoch|eps|epsilon|eval"
    f"|{_TUNED}|feasible|frame|generation|iteration|lambda|rank|run ?time|scalar|sparsity|done"
    "|(time|total|global|env|training|n|num)?step|temperature|timestamp|utility|wall ?(time|clock)?"
    f"|ep len|is|{_DEVIATION}|sd|sem|ci|variance|cv|theta|hidden|seed|gd|violation|length"
    "|depth|width|layer|unit|decay|tau|id|idx|index|num|terminated|truncated|success"
)
# "seed3" or "run_07", but not a date; and the number of jMetal's "FUN3" and "FUN.3".
_SEED_IN_PATH = re.compile(
    r"(?i)[-_. ]*(?<![a-z])(?:seed|run|trial|rep)[-_= ]?(?!\d{8}_\d{6})(\d+)|(?<=FUN)\.?(\d+)$"
)
_NUMBER_IN_PATH = re.compile(r"(?<![^/])\d+(?![^/])")


@functools.lru_cache(maxsize=1024)
def words(name: str) -> str:
    """`"eval/meanReturn_2"` as `"eval mean return 2"`."""
    return " ".join(re.findall(r"[^\W\d_]+|\d+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def _has(pattern: str, name: str) -> bool:
    return re.search(rf"\b(?:{pattern})s?\b", words(name)) is not None


def _having(pattern: str) -> Callable[[str], bool]:
    return functools.partial(_has, pattern)


speaks_of_values = _having(_FRONT)
is_metric = _having(_METRIC)
is_solver = _having("^(alg|algo|algorithm|method|solver|checkpoint|epoch)")  # and no policy
is_total = _having("total|sum|return|reward|fitness|score|utility|objective")
is_tuned = _having(rf"^(\w+ )?({_TUNED})$")  # a hyperparameter that nobody would maximise
is_count = _having(
    r"^((time|total|global|env|environment|train|training|agent|num|n) )*(time ?)?steps?( total)?$"
    r"|^((total|num|n) )?(episode|epoch|frame|generation|iteration)s$"
)
counts_training = _having("time ?step|global|env|environment|train|training")  # unlike `steps`
only_names_front = _having(rf"^(pareto )?(?:{_FRONT})s?{_RUN}$")  # and no method


@functools.lru_cache(maxsize=1024)
def kind_of(name: str) -> str | None:
    """The kind of label that a column of this name holds; None if it may be an objective."""
    word = re.sub(r"[\s_.:-]", "", name.casefold())
    stem = re.sub(r"(?<=.)(?:id|idx|index|name|no|nr|num|number|#)$|(?<=unnamed)\d+$", "", word)
    return "steps" if is_count(name) else _KINDS.get(word) or _KINDS.get(stem)


def is_run(name: str, value: str) -> bool:
    """Whether a label tells repetitions of one thing apart, rather than different things."""
    return kind_of(name) == "seed" or (kind_of(name) == "set" and value.isdecimal())


def seed_in(path: str) -> str | None:
    return found[1] or found[2] if (found := _SEED_IN_PATH.search(path)) else None


def numbered_seeds(paths: Iterable[str]) -> dict[str, str]:
    """The seeds of paths such as `ours/3/front`, unless the numbers are round enough for steps."""
    found = {path: _NUMBER_IN_PATH.findall(path) for path in paths if not seed_in(path)}
    seeds = {path: numbers[0] for path, numbers in found.items() if len(numbers) == 1}
    numbers = {*map(int, seeds.values())} - {0}
    return {} if numbers and all(n % 10 == 0 for n in numbers) else seeds


def without_seed(path: str, numbered: bool = False) -> str:
    seed = _NUMBER_IN_PATH if numbered else _SEED_IN_PATH
    return re.sub("/+", "/", seed.sub("", path)).strip("/-_. ")


def stem_of(name: str) -> str | None:
    """What stands before the number in a name such as `objective_2`."""
    return found[1] if (found := re.fullmatch(r"(.*) \d+", words(name))) else None


def names_front(name: str) -> bool:
    """Whether an array, a file or a column of vectors is called what fronts are called."""
    return _has(_FRONT, name) and not accompanies_front(name)


def accompanies_front(name: str) -> bool:
    """Whether a name speaks of what is saved beside a front, such as weights or deviations."""
    if _has(_FRONT, name):  # `front_weights` or `std_returns`, but not `path_rewards`
        return _has(rf"(?:{_INPUT})s?( \d+)*$|weight|{_METRIC}|{_SPREAD}", name)
    return _has(f"{_INPUT}|{_LETTER}|{_METRIC}|{_SPREAD}|{_RECORD}", name)


def only_accompanies(name: str, *, letters: bool) -> bool:
    """Whether the name speaks of nothing else. One such as `random_weights` may be a method's."""
    pattern = f"{_INPUT}|{_METRIC}|{_RECORD}|{_DEVIATION}" + f"|{_LETTER}" * letters
    jmetal = re.search(r"^(BEST|MEDIAN)_.*(FUN|VAR)$|^QualityIndicator", name)
    return bool(jmetal) or _has(rf"^(train(ing)? )?(?:{pattern})s?{_RUN}$", name)


def is_parameter(name: str) -> bool:
    """Whether a column is one of a family of inputs: `x1`, `weight_0`, Optuna's `params_depth`."""
    family = re.match(r"(params|variables|(user|system)_attrs|datetime)[_./]|_runtime$", name)
    return bool(family) or _has(rf"(?:{_INPUT}|{_LETTER}|{_DEVIATION})s? \d+$", name)


def is_weight(name: str) -> bool:
    return _has(_WEIGHT, name) and not _has(f"{_TUNED}|return|{_METRIC}", name)


def is_standard_error(name: str, of: str) -> bool:
    return _has(_ERROR, name) and _subject(name) == _subject(of)


def objective_in(name: str) -> str:
    """What is left of `w_gold` or `mean_return_gold` to say which objective it concerns."""
    return " ".join(re.sub(rf"\b(?:{_WEIGHT}|{_FRONT}|r|ret)s?\b", "", _subject(name)).split())


def is_no_objective(name: str, beside: Iterable[str]) -> bool:
    """Whether a column holds an input, a metric, or the spread of one of those `beside` it."""
    measured = (_subject(other) for other in beside if not _has(_SPREAD, other))
    if _has(_SPREAD, name) and _subject(name) and _subject(name) in measured:
        return True
    return is_parameter(name) or is_metric(name) or _has("constraint|feasible|dominated", name)


@functools.lru_cache(maxsize=1024)
def _subject(name: str) -> str:
    """What a name such as `mean_time` or `time_std` gives a statistic of."""
    statistic = rf"\b(?:{_SPREAD}|mean|avg|average|median)\b|(?<=\bci) 9\d"
    return " ".join(re.sub(statistic, "", words(name)).split())


def may_be_no_objective(name: str) -> bool:
    """Whether a column of this name is often a setting, or a measure of the training's progress."""
    whole = _has("^(w|n( .+)?|number|weights?|len|pref(erence)?|(config|param) .+)$", name)
    return whole or bool(kind_of(name)) or (_has(_SETTING, name) and not names_front(name))
