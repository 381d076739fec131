"""Inductive training, and testing on another dataset."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

import fsbench
from fsbench.data import text_models
from fsbench.data.generated import generate_nodes
from fsbench.data.graphs import Graph, canonical
from fsbench.methods.fitting import fitted
from fsbench.methods.registry import built_in_methods
from fsbench.methods.restoring import copied_weights, moved, weights_file
from fsbench.protocol.problem import Problem
from fsbench.protocol.setting import Setting
from tests.support import REPOSITORY, rows, write_plugin, write_suite

DATASET = generate_nodes(classes=(5, 2, 4), nodes=220, features=120, signal=0.6)
TRAINED = {
    name: method
    for name, method in built_in_methods().items()
    if method.task == "node" and not method.control
}
BRIEF = "[params.tent]\nsteps = 10\nlr = 0.01\n"


def with_other_test_nodes(dataset):
    is_test, rng = np.isin(dataset.labels, dataset.split.test), np.random.default_rng(0)
    adjacency, features = dataset.inputs.adjacency.toarray(), dataset.inputs.features.toarray()
    features[is_test] = rng.permutation(features[is_test], axis=1)
    flipped = np.triu(rng.random(adjacency.shape) < 0.02, 1) & (is_test | is_test[:, None])
    adjacency = adjacency.astype(bool) ^ (flipped | flipped.T)
    return replace(dataset, inputs=Graph(canonical(adjacency), canonical(features)))


def same_weights(method, inductive):
    params, setting = method.Params(steps=2), Setting(3, 2, 3, inductive=inductive)
    first, second = (
        copied_weights(fitted(method, params, Problem(one, setting, 0), validating=False))
        for one in (DATASET, with_other_test_nodes(DATASET))
    )
    return all(map(torch.equal, first.values(), second.values()))


@pytest.mark.parametrize("name", TRAINED)
def test_inductive_training_is_blind_to_the_test_nodes(name):
    assert same_weights(TRAINED[name], inductive=True)
    assert same_weights(TRAINED[name], inductive=False) == (name in ("maml", "protonet"))


def test_validation_and_unlabelled_nodes_stay():
    labels = DATASET.labels.copy()
    labels[:10] = -1
    plain, inductive = (
        Problem(replace(DATASET, labels=labels), Setting(2, 2, inductive=flag), 0)
        for flag in (False, True)
    )
    kept = np.flatnonzero(~np.isin(labels, DATASET.split.test))
    assert len(inductive.inputs) == len(inductive.pool) == len(kept)
    assert np.array_equal(
        kept[np.concatenate(inductive.available)], np.concatenate(plain.available)
    )
    ids = [problem.validation_episodes.episodes.examples for problem in (inductive, plain)]
    assert np.array_equal(kept[ids[0]], ids[1])
    assert inductive.test_episodes.hash == plain.test_episodes.hash


def test_a_method_that_ignores_edges_embeds_alike_either_way_and_another_does_not(cli):
    extra = f"{BRIEF}[params.protonet]\nsteps = 20"
    keys = {"inductive": [False, True], "seeds": 1, "save": ["weights", "embeddings"]}
    path = write_suite(methods=["protonet", "tent"], extra=extra, **keys)
    assert "whole graph" in cli("run", path).out
    assert rows("SELECT DISTINCT kept_step FROM runs WHERE method = 'tent'") == [(10,)]
    vectors = "SELECT DISTINCT method, vector FROM runs JOIN embeddings USING (fit_id)"
    [(examples,)] = rows("SELECT count(DISTINCT example) FROM embeddings")
    assert rows(f"SELECT method, count(*) FROM ({vectors}) GROUP BY ALL ORDER BY ALL") == [
        ("protonet", examples),
        ("tent", 2 * examples),
    ]
    assert rows("SELECT count(*) FROM summary") == [(2,)]
    [(run_id, accuracy)] = rows(
        "SELECT run_id, test_accuracy FROM runs WHERE inductive AND method = 'tent'"
    )
    setting = {"way": 3, "shot": 2, "episodes": 5, "inductive": True}
    setting["params"] = {"steps": 10, "lr": 0.01}
    for fit in (fsbench.load_fit(run_id), fsbench.fit("tent", "synthetic-nodes", **setting)):
        assert fit.evaluate().accuracy.mean() == pytest.approx(accuracy)
    assert cli("report", "--suite", path, "--figure=robustness").code == 0


@pytest.mark.parametrize(
    ("fit", "predict", "cause"),
    [
        (
            "self.seen = training.examples",
            "scores[..., 0] += self.x[self.seen].sum()",
            "training ex",
        ),
        (
            "self.source = training",
            "scores[..., 0] += self.x[self.source.examples[:3]].sum()",
            "training ex",
        ),
        ("self.register_buffer('d', torch.tensor(graph.degrees))", "", "`d` is sized by"),
        ("self.register_buffer('e', torch.tensor(graph.adjacency.indices))", "", "`e` is sized by"),
        ("torch.optim.SGD([torch.zeros(1)]).step()", "", "would train there too"),
        ("self.sign = 1 if training.can_validate else -1", "", "cannot be restored"),
    ],
)
def test_a_method_that_is_bound_to_its_graph_is_refused(fit, predict, cause, cli):
    write_plugin(fit=fit, predict=predict)
    outcome = cli(
        "run", write_suite(methods="mine", plugins="mine.py", inductive=[False, True], seeds=1)
    )
    assert (outcome.code, cause in outcome.err) == (1, True), outcome.err
    assert rows("SELECT inductive FROM runs WHERE status = 'done'") == [(False,)]


def test_a_method_without_weights_is_told_that_it_starts_anew(cli):
    write_plugin()
    outcome = cli(
        "run", write_suite(methods=["mine", "propagate"], plugins="mine.py", inductive=True)
    )
    assert (outcome.code, outcome.err.count("computed anew")) == (0, 1)


def test_rows_per_node_are_refused_on_a_graph_of_the_same_size_too():
    class Remembering(built_in_methods()["propagate"]):
        def fit(self, graph, training):
            super().fit(graph, training)
            self.register_buffer("degrees", torch.tensor(graph.degrees))

    problem, params = Problem(DATASET, Setting(3, 2), 0), Remembering.Params()
    model = fitted(Remembering, params, problem)
    file = weights_file(copied_weights(model), model, problem)
    with pytest.raises(fsbench.UserError, match="sized by the training graph"):
        moved(Remembering, params, problem, file, with_other_test_nodes(DATASET).inputs)


def write_texts(name, nodes, more=""):
    """A node's text names its class."""
    Path(name).mkdir()
    lines = (f"{n},{name}{n % 8},{(n % 8 + len(name)) % 12}{more}" for n in range(nodes))
    Path(name, "nodes.csv").write_text("\n".join([f"id,label,text{more and ',year'}", *lines]))
    Path(name, "edges.csv").write_text("source,target\n0,8\n1,9")


def data(name, model="one", path=None, split="train = 4, test = 4"):
    keys = f"format = 'csv'\npath = '{path or name}'\ntext = 'text'\nsplit = {{ {split} }}"
    return f"[data.{name}]\n{keys}\ntext_model = '{model}'\n"


@pytest.fixture
def texts(cli, monkeypatch):
    """Two made-up text models of one width, and two datasets. Returns what has been encoded."""
    encoded = []

    def encode(model, texts):
        encoded.append(len(texts))
        noise = np.random.default_rng(0).normal(0, 0.3, (len(texts), 12))
        return (np.eye(12)[[*map(int, texts)]] + noise).astype(np.float32)

    for name in ("one", "two"):
        Path(name).mkdir()
        Path(name, "config.json").write_text(f"{name} {Path.cwd()}")
    monkeypatch.setattr(text_models, "_encode", encode)
    write_texts("big", 160)
    write_texts("small", 80)
    return encoded


def test_one_fit_is_tested_on_the_other_datasets_own_episodes(cli, texts):
    plugin = {"plugins": str(REPOSITORY / "examples/node_method.py"), "seeds": 1}
    keys = {"methods": ["tent", "sage-protonet", "propagate"], **plugin}
    extra = f"{BRIEF}[params.sage-protonet]\nsteps = 3\n{data('big')}{data('small')}"
    test = "[test]\ndatasets = ['big', 'small']"
    path = write_suite(datasets="big", extra=extra + test, save="predictions", **keys)
    outcome = cli("run", path)
    assert (outcome.code, "trained on big" in outcome.out) == (0, True), outcome.err
    assert rows("SELECT count(*), count(DISTINCT fit_id) FROM runs") == [(6, 3)]
    assert rows("SELECT DISTINCT dataset FROM summary") == [("big",)]
    labels = "SELECT DISTINCT dataset, label[:-2] FROM predictions JOIN runs USING (run_id)"
    assert sorted(rows(labels)) == [("big", "big"), ("small", "small")]
    assert cli("report", "--suite", path, "--figure=robustness").code == 0

    cli("run", write_suite("own", datasets="small", extra=extra, **keys))
    on_small = "FROM runs WHERE dataset = 'small'"
    assert rows(f"SELECT count(DISTINCT episodes_hash), min(test_accuracy) > 0.45 {on_small}") == [
        (1, True)
    ]
    assert rows(f"SELECT count(DISTINCT test_accuracy) {on_small} AND control") == [(1,)]


def test_only_one_text_model_and_nothing_beside_it_is_accepted(cli, texts):
    def refusal(other):
        extra = f"{data('big', split='train = 6, test = 2')}{other}[test]\ndatasets = 'other'"
        outcome = cli("run", write_suite(datasets="big", extra=extra))
        assert outcome.code == 2
        return outcome.err

    assert "their text models differ" in refusal(data("other", "two", "small"))
    assert texts == []
    assert "would see the labels of test nodes" in refusal(data("other", path="big"))
    write_texts("dated", 80, more=",1")
    assert "other features beside" in refusal(data("other", path="dated"))


def test_a_graph_without_features_cannot_be_inductive(cli):
    Path("nodes.csv").write_text("\n".join(["id,label", *(f"{n},{n % 8}" for n in range(80))]))
    Path("edges.csv").write_text("source,target\n0,8")
    outcome = cli(
        "run", write_suite(datasets="d", inductive=True, extra="[data.d]\nformat = 'csv'")
    )
    assert (outcome.code, "`inductive` needs features" in outcome.err) == (2, True)
