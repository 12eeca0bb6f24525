"""The programs of a manual, today's or a release's, and how to run them."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import morl

ROOT = Path(__file__).resolve().parents[1]
RELEASED = sorted(ROOT.glob("tests/released/manuals/*"))
NEEDS = {
    "mujoco.md": "mujoco",
    "agents.md": "torch",
    "frameworks.md": "gymnax",
    "jax_pqn.py": "gymnax",
    "own_agent.py": "torch",
    "morl_baselines_pql.py": "morl_baselines",
}
TRAINED = ("jax_pqn", "own_agent")  # examples that take a number of steps
OWN_MODULE = """
def solve(env, steps, seed, alpha=0.1):
    yield lambda observation: 0
"""


def pages(root):
    return [root / "README.md", *sorted(root.glob("docs/**/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def commands(page):
    """The words after `morl` in each command. The `make` and `pip` lines are what CI runs."""
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("morl ")]


def programs(root):
    """The pages with Python in them, and the examples."""
    examples = sorted([*root.glob("examples/*.py"), *root.glob("examples/*.toml")])
    return [page for page in pages(root) if blocks(page, "python")] + examples


def code(program):
    if program.suffix == ".md":
        return blocks(program, "python"), commands(program) if program.stem == "README" else []
    # An experiment may name the module beside it.
    return [file.read_text("utf-8") for file in sorted(program.parent.glob(f"{program.stem}.*"))]


def python(folder, *arguments):
    paths = os.pathsep.join([str(Path(morl.__file__).parents[1]), str(folder)])
    env = {**os.environ, "PYTHONPATH": paths, "MPLBACKEND": "Agg"}
    done = subprocess.run(
        [sys.executable, *map(str, arguments)], cwd=folder, env=env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout


def run(program, folder):
    """What its Python code prints. A page is one program, but each block of the README is one."""
    if program.suffix == ".toml":
        python(folder, "-m", "morl", "run", program)
        return ""
    if program.suffix == ".py":
        return python(folder, program, *([5000] if program.stem in TRAINED else []))
    if program.stem != "README":
        return python(folder, "-c", "\n".join(blocks(program, "python")))
    assert commands(program)
    for words in commands(program):
        python(folder, "-m", "morl", *words)
    printed = [python(folder, "-c", block) for block in blocks(program, "python")]
    assert all(printed)
    return "".join(printed)


def experiment_ids(page, folder):
    """The first and last id of each set of instances, in each experiment that a page shows."""
    (folder / "my_module.py").write_text(OWN_MODULE)
    found = []
    for text in blocks(page, "toml"):
        if "[[benchmarks]]" not in text:
            text = f'solvers = ["momcts", "chvi"]\n[[benchmarks]]\ndomain = "traveller"\n{text}'
        (file := folder / "experiment.toml").write_text(text, "utf-8")
        sets = morl.experiment_instances(file)
        found.append({label: [len(each), each[0].id, each[-1].id] for label, each in sets.items()})
    return found
