"""What a table's comments say about the points beneath them: a name, a discount."""

import re
from collections.abc import Callable, Iterable

from morl.errors import InputError
from morl.fronts.cells import label_text
from morl.fronts.layout import trimmed

_DISCOUNT = re.compile(r"\b(?:gamma|γ|discount)\s*[=:]\s*(\d*\.?\d+)", re.IGNORECASE)


class Comments:
    """Blocks of points are numbered by the comments and repeated headers above them."""

    def __init__(self, names: list[str], split: Callable[[str], list[str]]) -> None:
        self._names, self._split = names, split
        self._titles: dict[int, str] = {}
        self._discounts: dict[int, str] = {}

    def add(self, block: int, comment: str, where: str) -> None:
        text = comment.strip("#% \t")
        cells = [label_text(cell) for cell in trimmed(self._split(text))]
        if cells != self._names and sorted(cells) == sorted(self._names):
            raise InputError(f"{where}: the columns change their order: split the file here")
        if found := _DISCOUNT.search(text):
            self._discounts[block] = found[1]
        if cells != self._names and (title := _DISCOUNT.sub("", text).strip(" ,;")):
            self._titles[block] = title

    def labels(self, blocks: Iterable[int], with_names: bool) -> dict[str, dict[int, str]]:
        """Each label that every block has, with its value by block."""
        titles, discounts, title, discount = {}, {}, "", ""
        filled = set(blocks)
        for block in range(max(filled) + 1):
            title, discount = self._titles.get(block, title), self._discounts.get(block, discount)
            if block in filled:
                titles[block], discounts[block], title = title, discount, ""
        found = {"gamma": discounts} if all(discounts.values()) else {}
        # Comments that differ only in numbers, as "run 1" and "run 2" do, mark repetitions.
        stems = {re.sub(r"(?<![a-z])\d[\d.]*", "", each.lower()) for each in titles.values()}
        if with_names and len(stems) > 1 and all(t and "=" not in t for t in titles.values()):
            found["name"] = titles
        return found
