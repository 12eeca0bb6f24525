"""Folders as other programs leave them."""

import json
from pathlib import Path

import pytest

from morl.results.store import ResultStore

FRONTS = {3: [[1.0, -1.0]], 12: [[1.0, -1.0], [4.0, -3.0]], 13: [[2.0, -1.0], [4.0, -3.0]]}
STEPS = {3: 5000, 12: 20000, 13: 20000}
RUN = "wandb/run-20250607_081500-k3x9"


def write(files):
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())


def stored():
    runs = ResultStore("out").read().runs
    return {
        (r.benchmark, r.solver, r.seed, at.steps): at.values.tolist()
        for r in runs
        for at in r.checkpoints
    }


def varint(n):
    return bytes([n]) if n < 128 else bytes([n % 128 + 128]) + varint(n // 128)


def field(number, content):
    return varint(number * 8 + 2) + varint(len(content)) + content


def items(values):
    pairs = (field(1, k.encode()) + field(16, json.dumps(v).encode()) for k, v in values.items())
    return b"".join(field(1, pair) for pair in pairs)


def log_of(records):
    """Records in blocks of 32 KiB, cut where they cross from one to the next."""
    log = b":W&B\xe1\xbe\0"
    for record in records:
        first = True
        while record:
            piece, record = record[: (room := 2**15 - len(log) % 2**15 - 7)], record[room:]
            kind = (2 if record else 1) if first else (3 if record else 4)
            log, first = (
                log + bytes(4) + len(piece).to_bytes(2, "little") + bytes([kind]) + piece,
                False,
            )
    return log


@pytest.fixture
def run(workspace):
    tables = {n: f"media/table/eval/front_{n}_ab12.table.json" for n in FRONTS}
    for n, path in tables.items():
        table = {"columns": ["objective_1", "objective_2"], "data": FRONTS[n]}
        write({f"{RUN}/files/{path}": json.dumps(table)})
    write({f"{RUN}/files/requirements.txt": "a==1 2\n", f"{RUN}/files/wandb-metadata.json": "{}"})
    history = [
        {"padding": "x" * 40_000, "eval/front": {"path": path}, "global_step": STEPS[n], "_step": n}
        for n, path in tables.items()
    ]
    start = field(4, items({"gamma": 0.9})) + field(8, b"sea-v0__GPI-LS__7__1749284100")
    write(
        {
            f"{RUN}/run-k3x9.wandb": log_of(
                [field(17, start), *(field(2, items(h)) for h in history)]
            )
        }
    )


@pytest.mark.parametrize("source", ["wandb", RUN, f"{RUN}/files/media/table/eval"])
def test_a_wandb_run_has_its_true_steps(run, cli, source):
    assert cli("import", source, "--out", "out").status == 0
    assert stored() == {
        ("sea-v0", "GPI-LS", 7, 5000): FRONTS[3],
        ("sea-v0", "GPI-LS", 7, 20000): FRONTS[13],
    }


def test_without_its_log_the_steps_are_asked_for(run, cli):
    Path(f"{RUN}/run-k3x9.wandb").unlink()
    write({f"{RUN}/files/config.yaml": "algo:\n  desc: null\n  value: PCN\nseed:\n    value: 4\n"})
    assert "--steps '{counter}'" in cli("import", "wandb", "--out", "out").err
    assert cli("import", "wandb", "--out", "out", "--steps", "{counter}").status == 0
    assert stored() == {("wandb", "PCN", 4, n): front for n, front in FRONTS.items()}


@pytest.mark.parametrize(("calls", "known"), [(4, True), (90, False)])
def test_a_summary_gives_the_steps_only_if_the_run_ended_there(workspace, cli, calls, known):
    table = "media/table/eval/front_3_ab12.table.json"
    summary = {"eval/front": {"path": table}, "global_step": 700, "_step": calls}
    write(
        {f"{RUN}/files/{table}": "[[1, 2]]", f"{RUN}/files/wandb-summary.json": json.dumps(summary)}
    )
    assert (cli("import", "wandb", "--out", "out").status == 0) == known
    assert not known or stored() == {("wandb", "k3x9", 0, 700): [[1, 2]]}


@pytest.mark.slow
def test_the_log_is_read_as_wandb_writes_its_records(run, cli, peer):
    peer("wandb")
    from wandb.proto.wandb_internal_pb2 import Record

    start, row = Record(num=1), Record(num=2)
    start.run.config.update.add(key="seed", value_json="11")
    row.history.item.add(nested_key=["global_step"], value_json="750")
    row.history.item.add(
        nested_key=["eval/front", "path"], value_json='"a/front_3_ab12.table.json"'
    )
    write({f"{RUN}/run-k3x9.wandb": log_of([start.SerializeToString(), row.SerializeToString()])})
    table = f"{RUN}/files/media/table/eval/front_3_ab12.table.json"
    assert cli("import", table, "--out", "out", "--benchmark", "b").status == 0
    assert stored() == {("b", "k3x9", 11, 750): FRONTS[3]}


@pytest.mark.parametrize("sources", [["ours"], ["ours/3/objs.txt", "ours/4/objs.txt"]])
def test_numbered_folders_are_seeds(workspace, cli, sources):
    write({"ours/3/objs.txt": "1,2\n", "ours/4/objs.txt": "2,1\n"})
    for source in sources:
        assert cli("import", source, "--out", "out", "--benchmark", "b").status == 0
    assert stored() == {("b", "objs", 3, 0): [[1, 2]], ("b", "objs", 4, 0): [[2, 1]]}


def test_round_numbers_may_be_steps(workspace, cli):
    write({"ours/20/objs.txt": "1,2\n", "ours/40/objs.txt": "2,1\n"})
    pattern = "**/{steps}/objs.*"
    assert f"--pattern '{pattern}'" in cli("import", "ours", "--out", "out").err
    assert cli("import", "ours", "--out", "out", "--pattern", pattern).status == 0
    assert stored() == {("ours", "ours", 0, 20): [[1, 2]], ("ours", "ours", 0, 40): [[2, 1]]}
