"""`morl generate`."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from morl.core.registry import DOMAINS
from morl.errors import InputError


def register(app: typer.Typer) -> None:
    settings = {"allow_extra_args": True, "ignore_unknown_options": True}
    app.command(context_settings=settings)(generate)


def generate(
    context: typer.Context,
    domain: Annotated[str, typer.Argument(help="A domain that `morl list` names.")],
    count: Annotated[int, typer.Option(min=1, help="The number of instances.")] = 10,
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same batch.")] = 0,
    out: Annotated[
        Path | None, typer.Option(help="A .jsonl or .json file.", show_default="standard output")
    ] = None,
) -> None:
    """Write a batch of instances.

    Further options are the family's parameters, which `morl list DOMAIN` shows:
    --width 7 --n-resources 6 --amounts 0.2,3 --no-pick-up.
    """
    from morl.core.instance_files import save_instances
    from morl.core.outputs import drafted

    family_type = DOMAINS[domain]
    parameters = parse_parameters(context.args, family_type.accepted_keys())
    instances = family_type(**parameters).sample(count, seed)
    if out is None:
        print("\n".join(json.dumps(instance.to_dict()) for instance in instances))
    else:
        with drafted(out, "generate") as draft:
            save_instances(instances, draft)
        print(f"Wrote {count} instance{'s' * (count > 1)} to {out}", file=sys.stderr)


def parse_parameters(arguments: Sequence[str], known: Sequence[str]) -> dict[str, Any]:
    """Read `--key value`, `--key=value`, `--key a b`, `--key a,b`, `--flag` and `--no-flag`."""
    words_of: dict[str, list[str]] = {}
    words: list[str] | None = None
    for argument in arguments:
        if argument.startswith("--"):
            name, equals, value = argument[2:].partition("=")
            key, words = name.replace("-", "_"), [value] if equals else []
            if key not in known and key.removeprefix("no_") in known and not equals:
                key, words = key.removeprefix("no_"), ["false"]
            if key in words_of:
                raise InputError(f"--{name} is given twice")
            words_of[key] = words
        elif words is None:
            raise InputError(f"{argument!r} belongs to no option: write parameters as --width 7")
        else:
            words.append(argument)
    return {
        key: _value(words[0]) if len(words) == 1 else [_value(word) for word in words] or True
        for key, words in words_of.items()
    }


def _value(word: str) -> Any:
    spelt = {"none": "null", "true": "true", "false": "false"}.get(word.lower(), word)
    for candidate in (spelt, f"[{spelt.strip('()')}]" if "," in spelt else spelt):
        try:
            return json.loads(candidate)
        except ValueError:
            continue
    # JSON has no ".5", and pydantic reads such numbers from text.
    parts = word.strip("()[]").split(",")
    return parts if len(parts) > 1 and not Path(word).exists() else word
