from pathlib import Path

import pytest
import torch

import fsbench
from fsbench.methods.node.propagate import Propagate
from fsbench.protocol.randomness import stream
from tests.support import contents, rows, write_suite


def shown():
    table = fsbench.table(suite="small")
    return sorted(zip(table.label, table.dataset, table.seeds, strict=True))


def test_every_episode_is_stored_and_the_table_is_printed(cli):
    code, out, err = cli(
        "run", write_suite(methods=["propagate", "protonet"]), "--set", "protonet.steps=5"
    )
    assert code == 0
    assert "[4/4, 0:00:00 left]" in err
    assert rows(
        "SELECT count(*), count(DISTINCT run_id), count(DISTINCT episodes_hash) FROM results"
    ) == [(20, 4, 2)]
    assert rows("""
        SELECT bool_and(
            accuracy = correct / total AND total = way * query AND correct = list_sum(class_correct)
            AND len(classes) = way AND list_min(classes::INT[]) >= 50 AND generated
        ) FROM results""") == [(True,)]
    per_seed = "SELECT avg(accuracy) AS a FROM results WHERE method = 'protonet' GROUP BY seed"
    [(mean, std)] = rows(f"SELECT avg(a), stddev_samp(a) FROM ({per_seed})")
    assert f"{100 * mean:.2f} ± {100 * std:.2f}*" in out
    [summary] = rows(
        "SELECT mean, std, seeds, (params ->> 'width')::INT FROM summary WHERE method = 'protonet'"
    )
    assert summary == pytest.approx((mean, std, 2, 16))


def test_the_step_that_validated_best_is_stored(cli):
    flags = "--set=protonet.steps=3", "--set=protonet.lr=0.0"  # all steps tie, so the last is kept
    cli("run", write_suite(methods=["propagate", "protonet"]), *flags)
    selected = rows("SELECT method, kept_step FROM runs WHERE kept_step IS NOT NULL")
    assert selected == [("protonet", 3)] * 2


def test_a_finished_run_is_not_repeated_even_from_another_suite(cli):
    cli("run", write_suite())
    stored = contents(tables=["runs", "episodes"])
    assert "0 done, 2 already done" in cli("run", write_suite("other")).err
    assert contents(tables=["runs", "episodes"]) == stored
    assert "2 done, 0 already done" in cli("run", "small.toml", "--rerun").err
    assert contents(tables=["episodes"])["episodes"] == stored["episodes"]
    assert contents(tables=["runs"])["runs"] != stored["runs"]


def test_a_dry_run_lists_the_runs_and_writes_nothing(cli):
    out = cli("run", write_suite(ways=[3, 20]), "--dry-run").out
    assert (
        "propagate on synthetic-nodes, 3-way 2-shot, seed 1\n2 to do, 0 already done, 2 skipped"
        in out
    )
    assert not Path("results").exists()


def test_an_impossible_cell_is_skipped_with_its_reason(cli):
    code, out, _ = cli("run", write_suite(ways=[3, 20]))
    assert code == 0
    assert "20-way needs 20 test classes" in out
    assert rows("SELECT way, status, count(*) FROM runs GROUP BY ALL ORDER BY 1") == [
        (3, "done", 2),
        (20, "skipped", 2),
    ]
    assert "2 runs of propagate on synthetic-nodes skipped" in cli("status").out


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (lambda: 1 / 0, "ZeroDivisionError"),
        (lambda: torch.zeros(1), "returned the shape [1]"),
        (lambda: torch.full((5, 15, 3), torch.nan), "NaN"),
        (lambda: exec("raise SystemExit('\\ud800')"), "SystemExit"),
        (lambda: exec("raise torch.OutOfMemoryError"), "--devices cpu"),
    ],
)
def test_a_failed_run_stops_no_other_and_is_tried_again(cli, monkeypatch, fault, cause):
    suite = write_suite(methods=["propagate", "protonet"], extra="[params.protonet]\nsteps = 0")
    with monkeypatch.context() as patch:
        patch.setattr(Propagate, "predict", lambda *_: fault())
        code, _, err = cli("run", suite)
    assert code == 1
    assert "2 done, 0 already done, 0 skipped, 2 failed" in err
    status = cli("status").out
    assert cause in status
    assert "Traceback" in status
    assert "2 done, 2 already done" in cli("run", suite).err
    assert rows("SELECT DISTINCT status, error IS NULL FROM runs") == [("done", True)]


def test_a_failed_rerun_keeps_the_finished_result(cli, monkeypatch):
    cli("run", write_suite())
    stored = contents(tables=["runs", "episodes"])
    monkeypatch.setattr(Propagate, "predict", None)
    assert cli("run", "small.toml", "--rerun").code == 1
    assert contents(tables=["runs", "episodes"]) == stored


def test_test_episodes_are_drawn_only_after_training(cli, monkeypatch):
    events, fit = [], Propagate.fit
    monkeypatch.setattr(Propagate, "fit", lambda *a: (fit(*a), events.append("trained")))
    for module in ("problem", "conditions"):
        monkeypatch.setattr(
            f"fsbench.protocol.{module}.stream", lambda *a: (events.append(a[1]), stream(*a))[1]
        )
    cli("run", write_suite(seeds=1))
    assert events[:4] == ["validation", "training episodes", "trained", "test"]


def test_a_method_that_edits_its_inputs_affects_no_later_run(cli, monkeypatch):
    cli("run", write_suite(), "--db", "clean.duckdb")
    fit = Propagate.fit
    monkeypatch.setattr(Propagate, "fit", lambda *a: (fit(*a), a[1].features.data.fill(0)))
    cli("run", "small.toml")
    assert contents(tables=["episodes"]) == contents("clean.duckdb", ["episodes"])


def test_the_latest_invocation_decides_each_cell(cli):
    nodes, large = "synthetic-nodes", "synthetic-large"
    suite = write_suite(
        methods=["propagate", "near"], extra="[variants.near]\nmethod = 'propagate'\nhops = 1"
    )
    cli("run", suite)
    cli("run", suite, "--seeds", 1, "--method", "propagate", "--dataset", nodes, "--dataset", large)
    assert shown() == [("near", nodes, 2), ("propagate", large, 1), ("propagate", nodes, 2)]

    out = cli("run", suite, "--seeds", 1, "--method", "near", "--set", "near.hops=[0, 3]").out
    assert "(n=1)" in out
    assert shown()[:2] == [("near (hops=0)", nodes, 1), ("near (hops=3)", nodes, 1)]

    cli("run", write_suite())
    assert shown() == [("propagate", large, 1), ("propagate", nodes, 2)]
    assert rows("SELECT count(*) FROM runs") == [(7,)]


def test_a_measure_repeats_a_run_once_and_is_kept(cli):
    keys = {"methods": ["teg"], "seeds": 1, "extra": "[params.teg]\nsteps = 0"}
    cli("run", write_suite(**keys))
    measuring = write_suite("measuring", measure=["equivariance"], **keys)
    assert "1 done" in cli("run", measuring).err
    measured = contents(tables=["measurements", "episodes"])
    assert "0 done" in cli("run", measuring).err
    cli("run", "small.toml", "--rerun")
    assert contents(tables=["measurements", "episodes"]) == measured
    assert rows("SELECT count(*), count(DISTINCT setting) FROM measurements") == [(1100, 11)]
    assert cli("report", "--figure", "equivariance", "--suite", "measuring").code == 0


def test_shards_are_disjoint_and_their_import_is_the_whole_suite(cli):
    suite = write_suite(seeds=4, shots=[1, 2])
    whole = cli("run", suite, "--db", "whole.duckdb").out
    parts = [f"part{index}.duckdb" for index in (1, 2, 3)]
    for index, part in enumerate(parts, start=1):
        cli("run", suite, "--shard", f"{index}/3", "--db", part)
    assert [rows("SELECT count(*) FROM runs", part)[0][0] for part in parts] == [3, 3, 2]
    assert cli("db", "import", *parts).code == 0
    assert contents(tables=["episodes", "suite_runs"]) == contents(
        "whole.duckdb", ["episodes", "suite_runs"]
    )
    assert cli("report", "--suite", "small").out == whole
