"""`python docs/figures/declared.py` prints the table of declared fronts and draws its picture."""

import warnings
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import morl
from morl import metrics
from morl.core.solutions import Reference
from morl.envs.foreign import GymnasiumInstance

DISCOUNTS = {
    "deep-sea-treasure-v0": (0.9, 0.99, 1),
    "deep-sea-treasure-concave-v0": (0.9, 0.99, 1),
    "deep-sea-treasure-mirrored-v0": (0.9, 0.99, 1),
    "fruit-tree-v0": (0.99,),
    "resource-gathering-v0": (0.9, 0.99, 1),
    "minecart-deterministic-v0": (0.9, 0.98, 0.99, 1),
    "minecart-v0": (0.98,),
}
SHOWN = {  # the objectives on the axes
    ("deep-sea-treasure-v0", 0.9): [1, 0],
    ("resource-gathering-v0", 0.99): [1, 2],
    ("minecart-deterministic-v0", 0.98): [0, 1],
}
ROUNDING = 1e-5

warnings.simplefilter("ignore")
figure = Figure(figsize=(12, 3.8), layout="constrained")
axes = iter(figure.subplots(1, len(SHOWN)))
print("| Id | γ | Declared | Ours | Kind | Dominated | Beyond | Missing | Utility lost |")
print("|---" * 9 + "|")
for name, gamma in ((key, each) for key in DISCOUNTS for each in DISCOUNTS[key]):
    twin = morl.instance_from_gymnasium(name, gamma=gamma)
    declared = GymnasiumInstance(env_id=name, gamma=gamma).declared_front()
    ours = morl.reference_front(twin)
    gains = ours.values[None] - declared[:, None]
    equal, covers = (abs(gains) < ROUNDING).all(axis=2), (gains > -ROUNDING).all(axis=2)
    counts = (covers & ~equal).any(axis=1), ~covers.any(axis=1), ~equal.any(axis=0)
    loss = metrics.max_utility_loss(declared, morl.reference_front(twin, "convex").values)
    label = Reference.computed(ours.values, ours.error).label
    cells = f"`{name}`", gamma, len(declared), len(ours), label, *map(np.sum, counts)
    print("|", " | ".join(map(str, (*cells, f"{max(float(loss), 0):.3f}"))), "|")
    if shown := SHOWN.get((name, gamma)):
        ax = next(axes)
        ax.plot(*declared[:, shown].T, "x", color="#d1604d", label="declared")
        ax.plot(*ours.values[:, shown].T, "o", color="#30343b", mfc="none", label=label)
        x, y = (twin.objectives[objective] for objective in shown)
        ax.set(title=f"{name}, γ = {gamma}", xlabel=x, ylabel=y)
        ax.legend()
figure.savefig(Path(__file__).with_name("declared.png"), dpi=90)
