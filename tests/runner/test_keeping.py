"""What a run keeps, and fits that several runs share."""

import shutil
from dataclasses import fields
from pathlib import Path
from typing import get_args, get_type_hints

import duckdb
import numpy as np
import pytest
import safetensors.torch
import torch

import fsbench
from fsbench.methods.node.propagate import Propagate
from fsbench.methods.node.protonet import ProtoNet
from fsbench.runner.machine import PeakMemory
from fsbench.store.merge import TABLES
from fsbench.store.records import Batch
from fsbench.store.weights import weights_folder
from tests.support import DATABASE, contents, rows, write_own_data, write_suite

pytestmark = pytest.mark.usefixtures("cli")
EVERYTHING = "--save", "predictions", "--save", "weights", "--save", "embeddings"
KEPT = "curves", "predictions", "embeddings"


def brief_suite(name="small", **keys):
    extra = "[params.protonet]\nsteps = 10\nvalidate_every = 4\n" + keys.pop("extra", "")
    return write_suite(name, extra, **{"methods": ["protonet"], "seeds": 1} | keys)


def weights(database=DATABASE):
    return {file.name: file.read_bytes() for file in weights_folder(Path(database)).glob("*")}


def count(table, database=DATABASE):
    return rows(f"SELECT count(*) FROM {table}", database)[0][0]


@pytest.mark.parametrize("table", [table for table in TABLES if table != "failed_repeats"])
def test_a_record_has_its_tables_columns(table):
    [record] = get_args(get_type_hints(Batch)[table])
    # Merging derives the failed repeats, and gives each cell its place in the sequence.
    merged = {"sequence"} if table == "suite_cells" else set()
    columns = {row[0] for row in rows(f"DESCRIBE {table}")}
    assert {field.name for field in fields(record)} == columns - merged


def test_curves_and_the_machine_are_always_kept_and_nothing_else(cli):
    cli("run", brief_suite())
    steps = "SELECT name, list(step ORDER BY step)::VARCHAR FROM curves GROUP BY 1 ORDER BY 1"
    assert rows(steps) == [("loss", "[4, 8, 10]"), ("validation_accuracy", "[0, 4, 8, 10]")]
    assert rows("""
        SELECT value = validation_accuracy, len(processor) > 2, peak_memory > 1e8
        FROM runs JOIN curves USING (fit_id) WHERE step = kept_step AND name != 'loss'""") == [
        (True, True, True)
    ]
    assert (count("predictions"), count("embeddings"), weights()) == (0, 0, {})


def test_peak_memory_is_not_that_of_an_earlier_run():
    cpu, size = torch.device("cpu"), 200 * 2**20
    memory = PeakMemory(cpu)
    np.ones(size, np.uint8)
    peak = memory.read()
    assert peak - PeakMemory(cpu).read() == pytest.approx(size, rel=0.2)


def test_a_failed_fit_keeps_the_curve_that_shows_why(cli, monkeypatch):
    loss = ProtoNet.loss
    with monkeypatch.context() as patch:
        patch.setattr(ProtoNet, "loss", lambda *arguments: torch.nan * loss(*arguments))
        assert cli("run", brief_suite()).code == 1
        assert rows("SELECT step, isnan(value) FROM curves WHERE name = 'loss'") == [(4, True)]
    cli("run", "small.toml")
    finished = contents(tables=["curves"])
    assert rows("SELECT count(*), bool_or(isnan(value)) FROM curves") == [(7, False)]
    monkeypatch.setattr(ProtoNet, "loss", None)
    assert cli("run", "small.toml", "--rerun").code == 1
    assert contents(tables=["curves"]) == finished


def test_predictions_agree_with_episodes_and_carry_the_users_names(cli):
    """Half of the nodes have the same features, so there are ties."""
    labels = write_own_data(features=lambda node: (node % 2 * (node % 8), 1))
    suite = brief_suite(
        datasets=["own"],
        query=2,
        episodes=30,
        extra="[data.own]\nformat = 'csv'\nsplit = { train = 3, test = 5 }",
    )
    assert cli("run", suite, *EVERYTHING).code == 0
    assert rows("""
        SELECT count(*), bool_and(hits = correct AND queries = total) FROM episodes JOIN (
            SELECT episode, count(*) AS queries, count(*) FILTER (label = predicted) AS hits
            FROM predictions GROUP BY episode
        ) USING (episode)""") == [(30, True)]
    assert rows("""
        SELECT bool_and(scores[list_position(classes, predicted)] = list_max(scores)),
            bool_or(len(list_distinct(scores)) < 3)
        FROM predictions JOIN episodes USING (run_id, episode)""") == [(True, True)]
    for table in ("predictions", "embeddings"):
        assert set(rows(f"SELECT example, label FROM {table}")) <= labels.items()
    assert count("embeddings") == 5 * 8


def test_saving_changes_no_number_and_repeats_a_run_once(cli):
    cli("run", brief_suite())
    plain = contents(tables=["episodes", "curves"])
    for thing in ("predictions", "Weights", "embeddings"):
        _, _, err = cli("run", "small.toml", "--save", thing)
        assert "1 done" in err
        assert "trained again" not in err
    assert "0 done" in cli("run", brief_suite(save=["predictions", "weights"]), *EVERYTHING).err
    kept, files = contents(tables=KEPT), weights()
    assert (count("predictions"), len(files)) == (5 * 15, 1)
    cli("run", brief_suite(), "--rerun")
    assert contents(tables=["episodes", "curves"]) == plain
    assert (contents(tables=KEPT), weights()) == (kept, files)

    [(fit_id,)] = rows("SELECT fit_id FROM runs")
    file = weights_folder(DATABASE) / f"{fit_id}.safetensors"
    assert safetensors.torch.load_file(file)["encoder.weight"].shape == (600, 16)
    file.unlink()
    assert "1 done" in cli("run", "small.toml", "--save", "weights").err
    assert weights() == files


def test_embeddings_are_of_a_bounded_sample_that_all_methods_share(cli, monkeypatch):
    monkeypatch.setattr("fsbench.runner.records.MOST_EMBEDDED_EXAMPLES", 50)
    monkeypatch.setattr("fsbench.runner.records.MOST_EMBEDDED_NUMBERS", 6000)
    suite = brief_suite(methods=["protonet", "propagate", "maml"], seeds=2, save="embeddings")
    code, _, err = cli("run", suite, "--set", "maml.steps=0")
    assert (code, err.count("maml has no embeddings")) == (0, 1)
    assert rows("""
        SELECT method, len(vector), count(*), count(DISTINCT example), min(label::INT) >= 50
        FROM runs JOIN embeddings USING (fit_id) GROUP BY ALL ORDER BY ALL""") == [
        ("propagate", 600, 20, 10, True),
        ("protonet", 16, 100, 50, True),
    ]
    assert rows("SELECT count(DISTINCT example) FROM embeddings") == [(50,)]
    assert "0 done" in cli("run", suite, "--set", "maml.steps=0").err


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"save": "prediction"}, "Did you mean 'predictions'"),
        ({"save": True}, "`save` holds True"),
        ({"save": "predictions", "episodes": 100_000, "ways": [10]}, "limit is 5,000,000"),
    ],
)
def test_what_cannot_be_saved_is_refused_before_any_work(cli, keys, words):
    code, _, err = cli("run", write_suite(**keys))
    assert (code, words in err, Path("results").exists()) == (2, True, False)


def test_weights_that_cannot_be_written_leave_no_row(cli):
    DATABASE.parent.mkdir()
    weights_folder(DATABASE).write_text("a file")
    code, _, err = cli("run", brief_suite(), "--save", "weights")
    assert (code, "Weights cannot be saved" in err, count("runs")) == (2, True, 0)


def test_a_fit_is_trained_once_for_all_its_runs_and_a_change_is_told(cli, monkeypatch):
    cli("run", brief_suite(), *EVERYTHING)
    before, trainings, fit = weights(), [], ProtoNet.fit

    def on_another_processor(model, graph, training):
        trainings.append(torch.rand(1))
        fit(model, graph, training)

    monkeypatch.setattr(ProtoNet, "fit", on_another_processor)
    _, _, err = cli("run", brief_suite("longer", episodes=8), "--rerun")
    assert len(trainings) == 1
    assert "1 done, 0 already done" in err
    assert "trained again, and its accuracy over 5 episodes went from" in err
    assert rows("SELECT count(DISTINCT (fit_id, weights_hash)), count(*) FROM runs") == [(1, 2)]
    assert rows("SELECT count(DISTINCT (episode, macro_f1)), count(*) FROM episodes") == [(8, 13)]
    assert (count("curves"), count("predictions")) == (7, 5 * 15)
    assert weights().keys() == before.keys()
    assert weights() != before


def test_one_evaluation_does_not_shift_anothers_draws(cli, monkeypatch):
    monkeypatch.setattr(ProtoNet, "predict", lambda _, e: torch.rand(*e.query.shape, 3))
    flags = "--set", "protonet.steps=0"
    cli("run", brief_suite(), *flags)
    assert "trained again" not in cli("run", brief_suite("longer", episodes=8), *flags).err
    assert count("runs") == 2


@pytest.mark.parametrize("origin", ["export", DATABASE])
@pytest.mark.parametrize("has_the_run", [False, True])
def test_all_that_is_kept_moves_with_an_import(cli, origin, has_the_run):
    cli("run", brief_suite(), *EVERYTHING)
    cli("db", "export", "export")
    if has_the_run:
        cli("run", "small.toml", "--db", "other.duckdb")
    for _ in range(2):
        assert cli("db", "import", origin, "--db", "other.duckdb").code == 0
        assert contents("other.duckdb", KEPT) == contents(tables=KEPT)
        assert weights("other.duckdb") == weights()
    assert "0 to do" in cli("run", "small.toml", *EVERYTHING, "--dry-run", "--db=other.duckdb").out


def test_an_import_adds_a_measure_and_loses_no_prediction(cli):
    keys = {"methods": ["teg"], "seeds": 1, "extra": "[params.teg]\nsteps = 0"}
    cli("run", write_suite(save="predictions", **keys))
    cli("run", write_suite(measure="equivariance", **keys), "--db", "other.duckdb")
    cli("db", "import", "other.duckdb")
    assert (count("predictions"), count("measurements")) == (75, 1100)
    assert "0 to do" in cli("run", "small.toml", "--dry-run", "--save", "predictions").out


def test_nothing_of_another_result_is_imported(cli, monkeypatch):
    cli("run", brief_suite(), "--save", "weights")
    kept, files, fit = contents(tables=KEPT), weights(), ProtoNet.fit
    monkeypatch.setattr(ProtoNet, "fit", lambda *arguments: (torch.rand(1), fit(*arguments)))
    cli("run", "small.toml", *EVERYTHING, "--db", "other.duckdb")
    assert "has another result" in cli("db", "import", "other.duckdb").err
    assert (contents(tables=KEPT), weights()) == (kept, files)


def test_lost_weights_are_named_and_stop_no_export_or_import(cli):
    cli("run", brief_suite(), "--save", "weights")
    cli("db", "export", "export")
    next(Path("export/weights").iterdir()).write_text("damaged")
    code, _, err = cli("db", "import", "export", "--db", "other.duckdb")
    assert (code, "is damaged" in err) == (0, True)
    assert (count("runs", "other.duckdb"), weights("other.duckdb")) == (1, {})
    shutil.rmtree(weights_folder(DATABASE))
    code, _, err = cli("db", "export", "again")
    assert (code, "Weights were left out" in err) == (0, True)


def test_all_that_is_kept_waits_for_a_locked_database(cli):
    cli("run", brief_suite(), *EVERYTHING, "--db", "free.duckdb")
    cli("run", write_suite("first"))
    with duckdb.connect(DATABASE):
        assert "Finished runs are safe" in cli("run", "small.toml", *EVERYTHING).err
        [(run_id,)] = rows("SELECT run_id FROM runs WHERE method = 'protonet'")
        assert len(fsbench.load_fit(run_id).evaluate()) == 5
    assert contents(tables=KEPT) == contents("free.duckdb", KEPT)


def test_datasets_that_differ_only_in_ids_keep_their_own(cli):
    write_own_data()
    suite = write_suite(datasets=["own"], ways=[2], seeds=1, extra="[data.own]\nformat = 'csv'")
    cli("run", suite, "--save", "predictions")
    for file in (Path("nodes.csv"), Path("edges.csv")):
        file.write_text(file.read_text("utf-8").replace("nöde", "item"), "utf-8")
    cli("run", suite, "--rerun")
    assert rows("SELECT DISTINCT example[:4] FROM predictions") == [("item",)]
    assert count("runs") == 1


def test_faulty_embeddings_cost_nothing_else(cli, monkeypatch):
    monkeypatch.setattr(Propagate, "embed_examples", lambda *_: 1 / 0)
    code, _, err = cli("run", write_suite(seeds=1), *EVERYTHING)
    assert (code, "embeddings were not saved. ZeroDivisionError" in err) == (0, True)
    assert (count("predictions"), count("embeddings"), len(weights())) == (75, 0, 1)


def test_a_failed_repeat_shows_its_traceback(cli, monkeypatch):
    cli("run", write_suite(seeds=1))
    monkeypatch.setattr(Propagate, "predict", lambda *_: 1 / 0)
    err = cli("run", "small.toml", "--save", "weights").err
    assert "keeps its earlier result" in err
    assert "Traceback" in cli("status").out


def test_an_override_that_the_first_release_called_is_named(cli, monkeypatch):
    assert "`evaluate`" not in cli("run", write_suite(), "--dry-run").err
    monkeypatch.setattr(Propagate, "evaluate", lambda *_: None)
    assert "propagate defines `evaluate`" in cli("run", "small.toml", "--dry-run").err
