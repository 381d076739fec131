"""Nothing that a plug-in does reaches another run."""

import os
import runpy
from pathlib import Path

import pytest
import torch
import torch.nn.functional as F

import fsbench
from fsbench.runner import forking
from fsbench.runner.execute import execute
from fsbench.runner.plan import make_plan
from fsbench.runner.worker import Worker
from fsbench.suite.runs import by_fit
from fsbench.suite.suite import load_suite
from tests.support import contents, rows, write_plugin, write_suite

pytestmark = pytest.mark.usefixtures("cli")
SETTING = {"way": 3, "shot": 2, "episodes": 20}
MISCHIEF = """
import functools, os, numpy as np, torch.nn.functional as F
from fsbench.protocol import scoring
torch.set_default_dtype(torch.float64)
torch.set_grad_enabled(False)
F.cross_entropy = functools.partial(F.cross_entropy, label_smoothing=0.5)
torch.nn.Linear.reset_parameters = lambda self: [torch.nn.init.ones_(p) for p in self.parameters()]
torch.Tensor.square = torch.Tensor.abs
scoring.EPISODES_PER_BATCH = 7
np.seterr(all="raise")
os.environ["FSBENCH_MISCHIEF"] = "done"
os.makedirs("elsewhere", exist_ok=True)
os.chdir("elsewhere")
"""


def protonet():
    trained = fsbench.fit("protonet", "synthetic-nodes", params={"steps": 5}, **SETTING)
    return trained.curves.value.tolist(), trained.evaluate().accuracy.tolist()


def surroundings():
    patched = F.cross_entropy, torch.Tensor.square, torch.nn.Linear.reset_parameters
    switches = torch.get_default_dtype(), torch.is_grad_enabled()
    return patched, switches, Path.cwd(), os.environ.get("FSBENCH_MISCHIEF")


@pytest.mark.parametrize("where", ["top", "fit"])
def test_what_a_plugin_changes_in_this_process_is_undone(cli, where):
    expected, before = protonet(), surroundings()
    write_plugin(**{where: MISCHIEF})
    suite = write_suite(methods="mine", plugins="mine.py")
    assert cli("run", suite, "--debug", "--db", "here.duckdb").code == 0
    cli("check", "mine.py")
    assert surroundings() == before
    assert len(rows("FROM runs", "here.duckdb")) == 2
    assert protonet() == expected


def test_a_class_keeps_its_own_state_from_fit_to_predict_and_the_caller_theirs():
    expected, before = protonet(), surroundings()
    check = "assert torch.get_default_dtype() == torch.float64"
    method = runpy.run_path(write_plugin(fit=MISCHIEF, predict=check))["Mine"]
    trained = fsbench.fit(method, "synthetic-nodes", **SETTING)
    assert surroundings() == before
    assert trained.evaluate().accuracy.mean() > 0.6
    assert (surroundings(), protonet()) == (before, expected)


def test_a_built_in_ignores_the_callers_switches():
    expected = protonet()
    torch.set_default_dtype(torch.float64)
    try:
        with torch.no_grad():
            assert protonet() == expected
        assert torch.get_default_dtype() == torch.float64
    finally:
        torch.set_default_dtype(torch.float32)


@pytest.mark.parametrize("can_fork", [True, False])
def test_each_fit_of_a_plugin_has_a_process_of_its_own(monkeypatch, can_fork):
    """A sandbox knows nothing of this attribute, so only a new process forgets it."""
    fit = """
        assert not hasattr(os, "was_here")
        os.was_here = True
        print(os.getpid(), os.getppid(), file=open("processes", "a"), flush=True)
    """
    write_plugin(top="import os", fit=fit)
    monkeypatch.setattr(forking, "CAN_FORK", can_fork)
    plan = make_plan(load_suite(write_suite(methods="mine", plugins="mine.py")))
    worker = Worker("cpu", 2)
    try:
        records = [worker.execute(runs).runs[0] for runs in by_fit(plan.runs.values())]
    finally:
        worker.close()
    assert [record.error for record in records] == [None, None]
    own, parents = zip(*map(str.split, Path("processes").read_text().splitlines()), strict=True)
    assert len(set(own)) == 2
    assert (len(set(parents)) == 1) == can_fork  # one import of torch for all


@pytest.mark.parametrize(
    "edit",
    [
        "graphs.adjacency.data[:] = 0; graphs.adjacency.eliminate_zeros()",
        "graphs.graph_of_node[:] = np.roll(graphs.graph_of_node, 5)",
        "graph_stats.statistics = lambda graphs: np.ones((len(graphs), 16))",
    ],
)
def test_a_plugin_cannot_spoil_the_disk_cache(monkeypatch, tmp_path, edit):
    def control():
        return fsbench.evaluate("graph-stats", "synthetic-graphs", **SETTING).accuracy.tolist()

    expected = control()
    monkeypatch.setenv("FSBENCH_CACHE", str(tmp_path / "cache"))
    Path("mine.py").write_text(f"""
import numpy as np
from fsbench.methods.graph import graph_stats

class Mine(graph_stats.GraphStats):
    name = "mine"

    def fit(self, graphs, training):
        {edit}
        super().fit(graphs, training)
""")
    suite = write_suite(methods="mine", plugins="mine.py", datasets="synthetic-graphs", seeds=1)
    execute(tuple(make_plan(load_suite(suite)).runs.values()), "cpu", 1)
    assert list(tmp_path.glob("cache/**/*.npz"))
    assert control() == expected


def test_the_fingerprint_that_keys_the_cache_follows_an_edit():
    graphs = fsbench.load_dataset("synthetic-graphs").inputs
    before = graphs.fingerprint
    graphs.tags[0] += 1
    assert graphs.fingerprint != before


def test_editing_episodes_or_reusing_a_buffer_changes_nothing_that_is_stored(cli):
    keys = {"methods": "mine", "plugins": "mine.py", "episodes": 260, "seeds": 1}
    stored = []
    for predict in (
        "",
        "episodes.query.zero_(); episodes.seeds.zero_()\n"
        "scores = self.buffer.resize_(scores.shape).copy_(scores)",
    ):
        write_plugin(fit="self.buffer = torch.empty(0)\ntraining.validate()", predict=predict)
        database = f"{len(stored)}.duckdb"
        assert cli("run", write_suite(**keys), "--save=predictions", "--db", database).code == 0
        tables = [f"(SELECT * EXCLUDE run_id FROM {name})" for name in ("episodes", "predictions")]
        tables.append("(SELECT episodes_hash, validation_accuracy FROM runs)")
        stored.append(contents(database, tables))
    assert stored[0] == stored[1]


def test_weights_that_predict_changes_reach_no_other_run_of_the_fit(cli):
    write_plugin(
        fit="self.sign = torch.nn.Parameter(torch.tensor(-1.5))",
        predict="self.sign.add_(1)",
    )
    keys = {"methods": "mine", "plugins": "mine.py", "seeds": 1}
    for episodes in (5, 6):
        cli("run", write_suite(episodes=episodes, **keys))
    cli("run", write_suite(episodes=5, **keys), "--db", "alone.duckdb")
    query = "SELECT test_accuracy FROM runs WHERE test_episodes = 5"
    assert rows(query) == rows(query, "alone.duckdb")
