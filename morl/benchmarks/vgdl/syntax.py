"""The lines of a game file, as a tree."""

from dataclasses import dataclass, field

from morl.errors import InputError

_DEEPEST = 100


@dataclass(eq=False)
class Line:
    """A line's words, the lines indented under it, and where it stands."""

    file: str
    number: int
    indent: int
    words: list[str]
    children: list["Line"] = field(default_factory=list)

    def says(self, message: str) -> str:
        return f"{self.file}, line {self.number}: {message}"

    def error(self, message: str) -> InputError:
        return InputError(self.says(message))

    def sides(self, form: str) -> tuple[list[str], list[str]]:
        """The words before and after the `>`."""
        # The first word may itself be `>`, as a level's character.
        if self.words[1:].count(">") != 1:
            raise self.error(f"expected `{form}`, with spaces around one `>`, not `{self}`")
        arrow = self.words.index(">", 1)
        return self.words[:arrow], self.words[arrow + 1 :]

    def call(self, words: list[str]) -> tuple[str | None, dict[str, str]]:
        """Split `Name key=value ...`, in which the name may be missing."""
        names, values = [word for word in words if "=" not in word], {}
        for word in words:
            if "=" in word:
                key, value = word.split("=")[:2]
                if not key or not value:
                    raise self.error(f"expected key=value, without spaces, not {word!r}")
                values[key] = value
        if len(names) > 1:
            raise self.error(f"expected one name and then key=value pairs, not {' '.join(names)!r}")
        return names[0] if names else None, values

    def __str__(self) -> str:
        return " ".join(self.words)[:80]


def read_tree(text: str, file: str) -> Line:
    """The first line of a description, with all others beneath it. A tab indents by one."""
    open_lines: list[Line] = []
    for number, raw in enumerate(text.split("\n"), 1):
        content = raw.partition("#")[0]
        if not content.strip():
            continue
        line = Line(file, number, len(content) - len(content.lstrip()), content.split())
        if open_lines and line.indent <= open_lines[0].indent:
            raise line.error(f"`{line}` must be indented under `{open_lines[0]}`")
        while open_lines and open_lines[-1].indent >= line.indent:
            open_lines.pop()
        if open_lines:
            open_lines[-1].children.append(line)
        if len(open_lines) == _DEEPEST:
            raise line.error(f"lines are nested more than {_DEEPEST} deep")
        open_lines.append(line)
    if not open_lines:
        raise InputError(f"{file}, line 1: there is no game here: begin with `BasicGame`")
    return open_lines[0]
