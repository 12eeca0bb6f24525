"""Who leads an event."""

from typing import NamedTuple

import numpy as np
from scipy.stats import rankdata

from morl.competitions.events import Event, Phase
from morl.competitions.folder import Entry


class Standing(NamedTuple):
    place: int | None  # None if a failure leaves the entrant unranked
    entrant: str
    score: float | None
    completed: int
    instances: int


def standings(event: Event, entries: list[Entry], phase: Phase) -> list[Standing]:
    """The entrants by the mean score of their best public run.

    Scores of unknown tasks have no common unit, so there the latest run counts, by its mean rank
    over the tasks. Ties share their ranks, and a failure ranks last.
    """
    by_rank, runs = event.keys.framework == "unknown", dict[str, np.ndarray]()
    for entry in entries:
        if entry.phase == phase and event.label in entry.scores and not entry.private:
            scores = np.array(
                [-np.inf if each is None else each for each in entry.scores[event.label]]
            )
            if by_rank or scores.mean() >= runs.get(entry.entrant, scores).mean():
                runs[entry.entrant] = scores
    if not runs:
        return []
    table = np.array(list(runs.values()))
    means = (rankdata(-table, axis=0) if by_rank else table).mean(axis=1)
    places = rankdata(means if by_rank else -means, method="min").tolist()
    found = [
        Standing(place, entrant, mean, int(np.isfinite(scores).sum()), len(scores))
        for place, mean, (entrant, scores) in zip(places, means.tolist(), runs.items(), strict=True)
    ]
    return [
        each if np.isfinite(each.score or 0) else each._replace(place=None, score=None)
        for each in sorted(found)
    ]
