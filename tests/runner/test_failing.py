"""A failure names its cause, and blocks nothing else."""

import os
import tracemalloc
from pathlib import Path

import duckdb
import numpy as np
import pytest
import torch

import fsbench
from fsbench.methods.node import propagate
from fsbench.nn.graphs import structure
from fsbench.protocol import scoring
from fsbench.runner.execute import execute
from fsbench.runner.plan import make_plan
from fsbench.store import spool
from fsbench.suite.suite import load_suite
from tests.support import DATABASE, made_up, rows, write_plugin, write_suite

pytestmark = pytest.mark.usefixtures("cli")
MINE = {"methods": "mine", "plugins": "mine.py", "seeds": 1}


def cause():
    [(error,)] = rows("SELECT error FROM runs")
    return error.splitlines()[0]


@pytest.mark.parametrize("locked", [False, True])
@pytest.mark.parametrize("spoilt", [{"control": None}, {"status": "odd"}, {"seed": "x"}])
def test_a_record_that_cannot_be_stored_is_set_aside_and_named(cli, spoilt, locked):
    made_up("s", "teg", [0.5])
    cli("status")
    with duckdb.connect(DATABASE if locked else ":memory:"):
        made_up("s", "gpn", [0.5], **spoilt)
        made_up("s", "tent", [0.5])
        bad = spool.waiting(DATABASE)[0]
        assert bad.stem in cli("report", "--suite", "s").err
        assert rows("SELECT method FROM runs ORDER BY 1") == [("teg",), ("tent",)]
    code, out, _ = cli("status")
    assert (code, f"{bad.stem}.set-aside" in out, spool.waiting(DATABASE)) == (0, True, [])


def test_what_the_database_would_refuse_is_mended_or_refused_at_once(cli):
    members = "transductive = None\nclass Params(fsbench.Parameters):\n    note: str = ''"
    write_plugin(top="import numpy", members=members, fit="training.kept_step = numpy.int64(2)")
    code, _, err = cli("run", write_suite(**MINE), "--set", os.fsdecode(b"mine.note=caf\xe9"))
    assert (code, "UTF-8" in err) == (2, True)
    cli("run", "small.toml")
    assert rows("SELECT transductive, kept_step FROM runs") == [(False, 2)]


def test_a_damaged_block_is_named_by_every_command(cli):
    cli("run", write_suite())
    whole = DATABASE.read_bytes()
    blocks = range(3 * 4096, len(whole), 2**18)
    for damaged in (blocks[:1], blocks[1:]):
        content = bytearray(whole)
        for start in damaged:
            content[start + 100 : start + 164] = b"\xa5" * 64
        DATABASE.write_bytes(content)
        for command in (["status"], ["sql", "FROM results"], ["run", "small.toml"]):
            code, _, err = cli(*command)
            assert (code, "is damaged" in err) == (2, True)
        assert DATABASE.read_bytes() == content


def test_status_shows_a_failed_repeat_until_one_succeeds(cli):
    write_plugin(top="import os", fit="assert not os.path.exists('broken'), 'no licence'")
    cli("run", write_suite(**MINE))
    Path("broken").touch()
    cli("run", "small.toml", "--rerun")
    cli("db", "import", DATABASE, "--db", "copy.duckdb")
    for database in (DATABASE, "copy.duckdb"):
        assert "AssertionError: no licence" in cli("status", "--db", database).out
    Path("broken").unlink()
    cli("run", "small.toml", "--rerun")
    assert "no licence" not in cli("status").out


def diverging(loss):
    members = f"""
        class Params(fsbench.EpisodicParameters):
            steps: int = 9
            validate_every: int = 5

        def loss(self, training):
            self.step += 1
            return {loss}
    """
    fit = """
        self.sign, self.step = torch.nn.Parameter(torch.ones(())), 0
        fsbench.train(self, self.loss, training, self.params)
    """
    write_plugin(members=members, fit=fit)
    return write_suite(**MINE)


def test_a_loss_that_turns_nan_is_reported_with_its_step(cli):
    cli("run", diverging("(self.sign * (6.5 - self.step)).sqrt()"))
    assert "The training loss became NaN at step 7" in cause()
    assert "became NaN at step 7" in " ".join(cli("check", "mine.py").out.split())


def test_nan_weights_from_a_finite_loss_are_named(cli):
    cli("run", diverging("(self.sign * (self.step < 9)).sqrt()"))
    assert "Training left NaN weights in `sign`" in cause()


def test_a_nan_loss_that_spoils_no_score_only_warns(cli):
    code, _, err = cli("run", diverging("self.sign + float('nan')"))
    assert (code, "became NaN at step 1" in err) == (0, True)


def test_debug_lets_breakpoints_and_exceptions_through(cli, monkeypatch):
    stops = []
    monkeypatch.setattr("sys.breakpointhook", lambda: stops.append(os.getpid()))
    write_plugin(fit="breakpoint()")
    assert cli("run", write_suite(**MINE), "--debug").code == 0
    assert stops == [os.getpid()]

    write_plugin(fit="1 / 0")
    with pytest.raises(ZeroDivisionError):
        cli("run", "small.toml", "--debug")
    Path("model.py").write_text("\n1 / 0")
    write_plugin(top="import model")
    assert 'model.py", line 2' in cli("run", "small.toml", "--debug").err


def test_a_debugger_in_a_worker_points_to_debug(cli):
    write_plugin(top="import bdb", fit="raise bdb.BdbQuit")
    cli("run", write_suite(**MINE))
    assert "--debug" in cause()


@pytest.mark.parametrize(
    ("fit", "predict", "words"),
    [
        ("self.w = torch.nn.Parameter(torch.ones(()))", "self.w.add_(1e-6)", "weights (`w`)"),
        ("", "self.sign += 1", "keeps state between calls"),
    ],
)
def test_check_names_a_predict_that_changes_the_model(cli, fit, predict, words):
    write_plugin(fit=fit, predict=predict)
    code, out, _ = cli("check", "mine.py")
    assert (code, out.count("FAILED"), words in " ".join(out.split())) == (1, 1, True)


def test_memory_in_testing_does_not_grow_with_the_episodes(monkeypatch):
    monkeypatch.setattr(scoring, "SCORES_PER_BATCH", 2**14)
    monkeypatch.setattr("fsbench.protocol.episodes.BYTES_IN_MEMORY", 2**14)

    class Guess(fsbench.NodeMethod):
        def fit(self, graph, training):
            pass

        def predict(self, episodes):
            return torch.rand(*episodes.query.shape, episodes.support.shape[1])

    trained, peaks = fsbench.fit(Guess, "synthetic-nodes", way=10, shot=1, query=20), []
    for episodes in (50, 1000):
        tracemalloc.start()
        trained.evaluate(episodes=episodes)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    # The further episodes' queries alone take 1.5 MB, and their scores 15 MB.
    assert peaks[1] - peaks[0] < 1.4e6


def test_small_batches_and_blocks_give_the_same_records(cli, monkeypatch):
    suite = write_suite(episodes=7, seeds=1, save="predictions")
    [run] = make_plan(load_suite(suite)).runs.values()
    whole = execute((run,), "cpu", 1)
    monkeypatch.setattr(scoring, "SCORES_PER_BATCH", 200)
    monkeypatch.setattr(propagate, "NON_ZEROS_AT_ONCE", 2000)
    parts = execute((run,), "cpu", 1)
    assert (parts.episodes, parts.predictions) == (whole.episodes, whole.predictions)
    drawn = fsbench.draw_episodes("synthetic-nodes", way=3, shot=2, episodes=7)
    assert parts.runs[0].episodes_hash == drawn.hash
    assert parts.runs[0].validation_accuracy == whole.runs[0].validation_accuracy


def test_triangles_are_counted_alike_in_blocks(monkeypatch):
    graphs = fsbench.load_dataset("synthetic-graphs").inputs
    cubed = (graphs.adjacency @ graphs.adjacency @ graphs.adjacency).diagonal()
    monkeypatch.setattr(structure, "NON_ZEROS_AT_ONCE", 500)
    assert np.array_equal(
        structure.triangle_counts(graphs), structure.graph_sums(graphs, cubed) / 6
    )
