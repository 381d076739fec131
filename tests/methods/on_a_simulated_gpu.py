"""Run by test_simulated_gpu.py, in a process of its own."""

import pytest
import torch
from torch.optim.optimizer import register_optimizer_step_post_hook

import fsbench
from fsbench.api import loading, training
from fsbench.methods import contract
from fsbench.methods.contract import Subject
from fsbench.methods.fitting import fitted
from fsbench.methods.graph import as_maml
from fsbench.methods.registry import built_in_methods
from fsbench.runner import devices, scheduling
from tests.plain.dense import with_dense_features
from tests.simulated_gpu import DEVICE, counts
from tests.support import REPOSITORY, rows, write_suite

METHODS = built_in_methods()
BRIEF = {"steps": 2, "fine_tune_steps": 2, "inner_steps": 2, "episodes_per_step": 2}
VARIANTS = [
    ("teg", {"normalize": "center", "task_graph": "complete", "equivariant": False}),
    ("faith", {"classifier": "bilinear", "adjacency": "gcn", "sampling": "random"}),
    ("faith", {"hierarchy": False, "classifier": "euclidean", "features": "tags"}),
    ("g-meta", {"radius": 2}),
    ("naq", {"similarity": "diffusion"}),
    ("sugrl", {"batch_size": 50}),
    ("wl", {"classifier": "svm"}),
]


def brief(name, **params):
    method = METHODS[name]
    known = {key: value for key, value in BRIEF.items() if key in method.Params.model_fields}
    return method, method.Params(**known | params)


@pytest.fixture(autouse=True)
def short(monkeypatch):
    """Every operation passes through Python here."""
    monkeypatch.setattr("fsbench.protocol.problem.VALIDATION_EPISODES", 2)
    monkeypatch.setattr(as_maml, "MOST_STEPS", as_maml.FEWEST_STEPS)
    for module in (training, loading, scheduling, devices):
        monkeypatch.setattr(module, "parse_devices", lambda text: [str(DEVICE)])


def test_the_device_refuses_to_mix_and_counts_waits():
    x = torch.ones(2, device=DEVICE)
    with pytest.raises(RuntimeError, match="two devices"):
        x + torch.ones(2)
    before = counts["waits"]
    assert (float(x.sum()), counts["waits"]) == (2, before + 1)


@pytest.mark.parametrize(
    ("name", "params"), [*((name, {}) for name in METHODS), *VARIANTS], ids=str
)
def test_a_method_gives_the_cpus_scores_and_restores_and_embeds(name, params):
    on_cpu, there = (Subject(*brief(name, **params), place) for place in (contract.CPU, DEVICE))
    assert (there.scores - on_cpu.scores).abs().max() <= 1e-3 * on_cpu.scores.abs().max()
    assert {weight.device for weight in there.model.parameters()} <= {DEVICE}
    contract.restores(there)
    contract.embeds(there)


@pytest.mark.parametrize(
    ("name", "waits", "uploads"), [("teg", 0, 4), ("gpn", 0, 8), ("pn", 0, 8), ("faith", 2, 12)]
)
def test_a_training_step_seldom_waits_or_uploads(name, waits, uploads):
    subject, after = Subject(*brief(name)), []
    with register_optimizer_step_post_hook(lambda *_: after.append(counts.copy())):
        fitted(subject.method, subject.params, subject.problem, DEVICE, validating=False)
    step = after[1] - after[0]
    assert step["waits"] <= waits
    assert 0 < step["uploads"] <= uploads


def test_a_suite_saves_and_measures_and_its_fit_is_used(cli):
    keys = {"save": ["predictions", "weights", "embeddings"], "extra": "[params.teg]\nsteps = 2"}
    suite = write_suite(methods="teg", seeds=1, measure=["equivariance", "anchors"], **keys)
    assert cli("run", suite, "--jobs", 1).code == 0
    [(run_id, device, accuracy)] = rows("SELECT run_id, device, test_accuracy FROM runs")
    assert device == str(DEVICE)
    fit = fsbench.load_fit(run_id, device="cuda")
    assert fit.evaluate().accuracy.mean() == pytest.approx(accuracy)
    assert fit.embed([1, 2]).shape == (2, 64)
    assert len(fit.classify({"a": [1, 2], "b": [3]}, [4, 5])) == 2


def test_tuning_and_test_conditions_work(cli, monkeypatch):
    monkeypatch.setattr("fsbench.protocol.problem.TRIAL_EPISODES", 2)
    extra = "[params.gpn]\nsteps = 1\n[test]\nsupport_noise = 50\nquery_imbalance = 2"
    suite = write_suite(methods="gpn", seeds=1, inductive=True, extra=extra)
    assert cli("tune", suite, "--trials=2", "--out=tuned.toml", "--jobs=1").code == 0
    assert cli("run", "tuned.toml", "--jobs=1").code == 0
    assert rows("SELECT device, status FROM runs") == [(str(DEVICE), "done")]


def test_dense_features_work():
    dataset = with_dense_features(contract.easy_dataset("node"), width=48)
    for name in ("maml", "gpn", "tent", "sugrl", "propagate"):
        keys = {"way": 3, "shot": 2, "episodes": 2, "params": brief(name)[1].model_dump()}
        assert fsbench.fit(name, dataset, **keys).model.device == DEVICE


@pytest.mark.parametrize("example", ["node_method.py", "graph_method.py"])
def test_the_example_plug_ins_pass_their_checks_there(cli, monkeypatch, example):
    monkeypatch.setattr(contract, "MOST_STEPS", 10)
    out = cli("check", REPOSITORY / "examples" / example, "--devices", "cuda").out
    assert f"on {DEVICE}" in out
    assert "FAILED" not in out
