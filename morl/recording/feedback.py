"""The scores that a `Recorder` hands back: what is settled of its row of `results.csv`."""

from morl.experiments.journals import Heading
from morl.recording.problems import warn_of_other_point
from morl.results.store import ResultStore
from morl.scoring.runs import lasting_scores


class Feedback:
    def __init__(self, store: ResultStore, heading: Heading) -> None:
        benchmark, instances = store.setting(heading)
        self.scores = lasting_scores(benchmark, list(instances))
        warn_of_other_point(store, benchmark, heading)
