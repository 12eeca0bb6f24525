"""The names and keywords that a release's manual shows, whether or not a program of it runs them.

`names.txt` has a line for each function, class, domain, solver, command and table of keys.
"""

import dataclasses
import inspect
import re

import morl
from morl.core.registry import DOMAINS, SOLVERS
from tests import manual
from tests.released.frozen_programs import MODULES

_OTHER_SENSES = {"__init__", "compiled"}
"""The manual has these words, but not as members of the classes that have them."""


def public():
    """What the API reference lists."""
    modules = MODULES | {"morl.benchmarks": morl.benchmarks}
    return {f"{prefix}.{n}": getattr(m, n) for prefix, m in modules.items() for n in m.__all__}


def signature(function):
    return inspect.signature(getattr(function, "py_func", function))


def keywords(function):
    """As in a signature, with `=` after those that may be left out, and `_` for a nameless one."""
    words = []
    for each in signature(function).parameters.values():
        if each.kind == each.KEYWORD_ONLY and "*" not in words:
            words.append("*")
        if each.kind == each.POSITIONAL_ONLY:
            words.append("_")
        elif each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
            words.append(each.name + "=" * (each.default is not each.empty))
    return words


def lost_keywords(function, words):
    """The ways of calling that these words allow, and the function does not."""
    names = [word.rstrip("=") for word in words]
    by_place = names[: names.index("*")] if "*" in names else names
    now = [word.rstrip("=") for word in keywords(function)]
    lost = [] if now[: len(by_place)] == by_place else [f"the order {by_place}"]
    for given in names, [word for word in words if not word.endswith("=")]:
        try:
            by_name = {name: None for name in given if name not in ("*", "_")}
            signature(function).bind(*[None] * given.count("_"), **by_name)
        except TypeError as error:
            lost.append(str(error))
    return lost


def members(owner):
    fields = dataclasses.fields(owner) if dataclasses.is_dataclass(owner) else ()
    return {*dir(owner), *(each.name for each in fields), *getattr(owner, "model_fields", ())}


def listed(root):
    """The flags of each command, and the keys of each table, from the generated pages."""
    found = {}
    for page in "commands.md", "keys.md":
        for section in (root / "docs" / page).read_text("utf-8").split("\n## ")[1:]:
            cells = " ".join(re.findall(r"^\| (`[^|]*)", section, re.M))
            title = section.partition("\n")[0]
            found[f"{page} {title}"] = set(re.findall(r"`([a-z_-]+)`", cells))
    return found


def offered(root):
    """The members, settings and flags that exist, by their owner."""
    classes = {name: members(each) for name, each in public().items() if inspect.isclass(each)}
    domains = {f"domain {name}": set(DOMAINS[name].accepted_keys()) for name in morl.domains()}
    solvers = {f"solver {name}": set(SOLVERS[name].model_fields) for name in SOLVERS.names()}
    return dict.fromkeys(public(), frozenset()) | classes | domains | solvers | listed(root)


def keep_names(root, folder):
    """A member or a setting is shown if a page has it as code, or a class's docstring lists it."""
    text = "".join(page.read_text("utf-8") for page in manual.pages(root))
    as_code = set(re.findall(r"[\w-]+", " ".join(re.findall(r"```.*?```|`[^`]+`", text, re.S))))
    lines, things = [], public()
    for owner, words in offered(root).items():
        thing = things.get(owner)
        if inspect.isfunction(getattr(thing, "py_func", thing)):
            lines.append(f"{owner}(): {' '.join(keywords(thing))}")
            continue
        shown = as_code
        if inspect.isclass(thing):
            attributes = inspect.getdoc(thing).partition("Attributes\n---")[2]
            heads = " ".join(re.findall(r"^\w[^:\n]*", attributes, re.M))
            own = {*vars(thing), *getattr(thing, "__annotations__", ())}
            shown = ((as_code & own) - _OTHER_SENSES) | set(re.findall(r"\w+", heads))
            if "Parameters\n---" in inspect.getdoc(thing):
                lines.append(f"{owner}(): {' '.join(keywords(thing))}")
        lines.append(f"{owner}: {' '.join(sorted(words & shown))}")
    (folder / "names.txt").write_text("".join(f"{line.strip()}\n" for line in lines), "utf-8")


def lost_names(folder):
    things, now, lost = public(), offered(manual.ROOT), {}
    for line in (folder / "names.txt").read_text("utf-8").splitlines():
        owner, _, rest = line.partition(":")
        if (name := owner.removesuffix("()")) not in now:
            lost[owner] = "all of it"
        elif name != owner:
            lost[owner] = lost_keywords(things[name], rest.split())
        else:
            lost[owner] = sorted(set(rest.split()) - now[name])
    return {owner: what for owner, what in lost.items() if what}
