"""Lists of parameter values, expanded into every combination, and labels that tell them apart."""

import itertools
import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, get_args, get_origin

import numpy as np

from morl.core.settings import SettingsError


@dataclass(frozen=True)
class Choice:
    """One combination: all the given settings, and those of them that were swept."""

    settings: dict[str, Any]
    swept: dict[str, Any]


def expand(given: Mapping[str, Any], annotations: Mapping[str, Any]) -> list[Choice]:
    """Every combination of the lists in `given`.

    Where a setting is itself a list, as `amounts = [0.2, 3]` is, a list of lists sweeps.
    `{ sweep = [...] }` always sweeps.
    """
    options = {key: _options(value, annotations.get(key)) for key, value in given.items()}
    swept = {key: values for key, values in options.items() if values is not None}
    if empty := [key for key, values in swept.items() if not values]:
        raise SettingsError(
            (key, "there are no values to sweep: give one or more") for key in empty
        )
    combinations = [
        dict(zip(swept, row, strict=True)) for row in itertools.product(*swept.values())
    ]
    return [Choice({**given, **chosen}, chosen) for chosen in combinations]


def _options(value: Any, annotation: Any) -> list[Any] | None:
    if isinstance(value, Mapping) and list(value) == ["sweep"] and isinstance(value["sweep"], list):
        return list(value["sweep"])
    if not isinstance(value, list):
        return None
    depths, depth = _depths(annotation), _depth(value)
    if not value:
        return None if max(depths) else value
    return value if depth > max(depths) or (depth not in depths and depth - 1 in depths) else None


def _depth(value: Any) -> int:
    return 1 + max(map(_depth, value), default=0) if isinstance(value, list | tuple) else 0


def _depths(annotation: Any) -> set[int]:
    """How deeply lists may be nested in a value of this type."""
    if isinstance(annotation, str):
        return {len(re.findall(r"\b(?:list|tuple|sequence|ndarray)\b", annotation.lower()))}
    kind = get_origin(annotation) or annotation
    members = [each for each in get_args(annotation) if each is not ...]
    if kind is np.ndarray:
        return {1}
    if kind in (list, tuple, Sequence, set, frozenset):
        return {1 + depth for each in members or [None] for depth in _depths(each)}
    if getattr(kind, "__name__", "") == "Annotated":
        return _depths(members[0])
    if "Union" in getattr(kind, "__name__", ""):
        return {depth for each in members if each is not type(None) for depth in _depths(each)}
    return {0}


def labels(named: Sequence[tuple[str, Choice]]) -> list[str]:
    """Each name with its swept settings, and with all that differ where that is not enough."""
    result = [_label(name, choice.swept) for name, choice in named]
    counts, alike = Counter(result), list(result)
    for number, (name, choice) in enumerate(named):
        if counts[alike[number]] > 1:
            rivals = [
                each.settings
                for (_, each), label in zip(named, alike, strict=True)
                if label == alike[number]
            ]
            telling = {
                key: value
                for key, value in choice.settings.items()
                if key in choice.swept or any(repr(each.get(key)) != repr(value) for each in rivals)
            }
            result[number] = _label(name, telling)
    seen: Counter[str] = Counter()
    for number, label in enumerate(result):
        seen[label] += 1
        if seen[label] > 1:
            result[number] = f"{label} #{seen[label]}"
    return result


def _label(name: str, settings: Mapping[str, Any]) -> str:
    texts = [
        f"{key}={value if isinstance(value, str) else json.dumps(value, default=_short_name)}"
        for key, value in settings.items()
    ]
    return f"{name}({', '.join(texts)})" if texts else name


def _short_name(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else getattr(value, "__name__", str(value))
