"""Exact Pareto fronts of the deterministic Traveller."""

from collections import deque

import morl
from morl.benchmarks.traveller.family import CollectingTraveller
from morl.benchmarks.traveller.instance import TravellerInstance
from morl.metrics import additive_epsilon, pareto_front
from perf.measure import peak_mebibytes, report, seconds

LARGE = {"width": 50, "height": 50, "n_resources": 20, "n_types": 3, "amounts": (0.2, 3.0)}


def breadth_first_front(instance: TravellerInstance):
    """Plain Python search over (cell, set of resources), with the sets as bit masks."""
    goal, moves, here = (instance.width - 1, instance.height - 1), instance.moves, {}
    for number, each in enumerate(instance.resources):
        here[each.x, each.y] = here.get((each.x, each.y), 0) | 1 << number
    queue, seen, finished = deque([(0, 0, 0, 0)]), {(0, 0, 0)}, []
    while queue:
        x, y, taken, steps = queue.popleft()
        for east, north in moves:
            cell = min(max(x + east, 0), goal[0]), min(max(y + north, 0), goal[1])
            state = (*cell, taken | here.get(cell, 0))
            if state not in seen:
                seen.add(state)
                (finished if cell == goal else queue).append((*state, steps + 1))
    values = []
    for _, _, taken, steps in finished:
        values.append([-steps] + [0.0] * instance.n_types)
        for number, each in enumerate(instance.resources):
            values[-1][1 + each.type] += each.reward * (taken >> number & 1)
    return pareto_front(values)


def main() -> None:
    family = CollectingTraveller(width=10, height=10, n_resources=10, amounts=(0.2, 3.0))
    instances = family.sample(5)
    for instance in instances:
        ours, plain = morl.reference_front(instance).values, breadth_first_front(instance)
        assert max(additive_epsilon(ours, plain), additive_epsilon(plain, ours)) < 1e-9
    ours = seconds(lambda: [morl.reference_front(each) for each in instances]) / 5
    plain = seconds(lambda: [breadth_first_front(each) for each in instances], repeats=2) / 5
    report(
        "Exact front, 10×10, 10 resources, against breadth-first search",
        plain / ours,
        at_least=100,
        detail=f"{ours * 1e3:.2f} ms and {plain * 1e3:.0f} ms",
    )

    large = CollectingTraveller(**LARGE).instance(0)
    taken = seconds(lambda: morl.reference_front(large), repeats=1)
    draw = f"morl.benchmarks.CollectingTraveller(**{LARGE}).instance(0)"
    report(
        "Exact front, 50×50, 20 resources, 3 types",
        peak_mebibytes(f"import morl; morl.reference_front({draw})"),
        "MiB",
        at_most=1024,
        detail=f"{taken:.2f} s, {len(morl.reference_front(large)):,} points",
    )


if __name__ == "__main__":
    main()
