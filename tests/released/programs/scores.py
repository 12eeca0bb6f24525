"""Metrics, statistics and front files, through the names that 0.1.0 offered."""

import contextlib
import io
import json
from pathlib import Path

import morl
from morl import metrics, statistics
from morl.cli import main


def printed(*words):
    with contextlib.redirect_stdout(text := io.StringIO()), contextlib.suppress(SystemExit):
        main(list(words))
    return json.loads(text.getvalue())


Path("runs.csv").write_text("algorithm,seed,time,gold\na,0,-6,1\na,0,-8,3\na,1,-7,2\nb,0,-5,0\n")
Path("true.pf").write_text("-5 0\n-6 1\n-8 2.5\n")
field = {"domain": "traveller", "resources": [{"x": 0, "y": 3, "type": 0}], "horizon": 12}
morl.save_instances(morl.instance_from_dict(field), "calm.json")
fronts = morl.read_fronts("runs.csv")

RESULT = {
    "eum": {name: metrics.expected_utility(each) for name, each in fronts.maximised().items()},
    "mean": list(statistics.mean([[1, 2, 3], [2, 4, 9]])),
    "axes": morl.plots.fronts(fronts).get_xlabel(),
    "union": printed("score", "runs.csv", "--json"),
    "groups": printed("score", "runs.csv", "--json", "--by", "group", "--normalise"),
    "file": printed("score", "runs.csv", "--json", "--reference", "true.pf", "--normalise"),
    "exact": printed("score", "runs.csv", "--json", "--reference", "calm.json"),
}
