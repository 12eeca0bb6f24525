"""The manual's code runs as written, and its links lead somewhere."""

import re

import pytest

import morl
from morl.core.registry import SOLVERS
from tests import manual
from tests.manual import ROOT

PAGES = sorted(ROOT.glob("docs/**/*.md"))
RELEASED = [manual.code(each) for folder in manual.RELEASED for each in manual.programs(folder)]
# The others are run by `tests/released`.
NEW = [each for each in manual.programs(ROOT) if manual.code(each) not in RELEASED]


@pytest.mark.slow
@pytest.mark.parametrize("program", NEW, ids=lambda path: path.name)
def test_the_pages_and_examples(peer, program, tmp_path):
    if program.name in manual.NEEDS:
        peer(manual.NEEDS[program.name])
    manual.run(program, tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [p for p in PAGES if manual.blocks(p, "toml")], ids=lambda p: p.name
)
@pytest.mark.usefixtures("workspace")
def test_the_experiment_files_load(page, tmp_path):
    assert all(manual.experiment_ids(page, tmp_path))


def test_links_lead_somewhere_and_every_public_name_is_in_the_manual():
    for page in (*PAGES, *ROOT.glob("*.md")):
        for target, anchor in re.findall(
            r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")
        ):
            file = page.parent / (target or page.name)
            assert file.exists(), (page, target)
            if anchor:
                headings = re.findall(r"^#+ (.*)", file.read_text("utf-8").lower(), re.M)
                assert anchor in [re.sub(r"[^\w-]", "", h.replace(" ", "-")) for h in headings]
    text = "".join(page.read_text("utf-8") for page in PAGES)
    modules = morl, morl.metrics, morl.plots, morl.statistics, morl.extend, morl.benchmarks
    names = [name for module in modules for name in module.__all__] + morl.domains()
    assert not [name for name in (*names, *SOLVERS.names()) if not re.search(rf"\b{name}\b", text)]
