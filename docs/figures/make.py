"""`python docs/figures/make.py results/demo` draws the manual's two pictures again."""

import io
import sys
from pathlib import Path

from matplotlib.figure import Figure
from PIL import Image

import morl
from morl.core.registry import DOMAINS
from morl.experiments.store import ResultStore
from morl.reports.groups import benchmark_groups
from morl.reports.showcase import showcase
from morl.scoring.runs import score_results

HERE = Path(__file__).parent


def save_sheet(name, pictures, columns, height):
    sheet = Figure(figsize=(12, height), layout="constrained")
    for place, (title, picture) in enumerate(pictures.items(), 1):
        ax = sheet.add_subplot(-(-len(pictures) // columns), columns, place)
        ax.imshow(picture)
        ax.set_title(title)
        ax.set_axis_off()
    sheet.savefig(HERE / name, dpi=100)
    Image.open(HERE / name).convert("RGB").quantize(128).save(HERE / name, optimize=True)


def demo(folder):
    store, pictures = ResultStore(folder), {}
    scored = score_results(store.read())
    for each in showcase(scored, benchmark_groups(scored)[0], store).pictures:
        each.figure.savefig(content := io.BytesIO(), format="png", dpi=150)
        pictures[each.title] = Image.open(content)
    save_sheet("demo.png", pictures, 3, 6.5)


def gallery():
    pictures = {}
    for name in morl.domains():
        env = morl.make_env(DOMAINS[name]().instance(1))
        info = env.reset(seed=0)[1]
        env.action_space.seed(0)
        for _ in range({"vgdl": 120, "tetris": 40, "rts": 300}.get(name, 5)):
            state = env.state.copy()
            *_, terminated, truncated, info = env.step(
                env.action_space.sample(info.get("action_mask"))
            )
            if terminated or truncated:
                break
        pictures[name] = env.instance.render(state)
    save_sheet("gallery.png", pictures, 5, 17)


demo(sys.argv[1])
gallery()
