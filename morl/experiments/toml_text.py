"""Writes an experiment as TOML, which the standard library can only read."""

import json
import re
from collections.abc import Mapping
from typing import Any


def experiment_text(experiment: Mapping[str, Any]) -> str:
    """`experiment` holds only what JSON can. Nulls are left out, except an infinite horizon."""
    top = {key: value for key, value in experiment.items() if key != "benchmarks"}
    tables = ["\n".join(["[[benchmarks]]", *_pairs(table)]) for table in experiment["benchmarks"]]
    return "\n\n".join(["\n".join(_pairs(top)), *tables]) + "\n"


def _pairs(table: Mapping[str, Any]) -> list[str]:
    return [
        f"{key if re.fullmatch(r'[A-Za-z0-9_-]+', key) else _value(key)} = {_value(value)}"
        for key, value in table.items()
        if value is not None or key == "horizon"
    ]


def _value(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{ " + ", ".join(_pairs(value)) + " }"
    if isinstance(value, list):
        return "[" + ", ".join(map(_value, value)) + "]"
    if value is None:
        return "inf"
    if isinstance(value, float):
        return repr(value)
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
