import random
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import fsbench
from fsbench.protocol.classifying import likeliest_classes
from fsbench.store.weights import weights_folder
from tests.support import DATABASE, RELEASE, rows, write_own_data, write_suite

SETTING = {"way": 3, "shot": 2, "episodes": 5}


@pytest.fixture(scope="module")
def teg():
    return fsbench.fit("teg", "synthetic-nodes", params={"steps": 5}, **SETTING)


def test_a_fit_has_its_model_and_curves(teg):
    assert (teg.model.name, teg.model.training) == ("teg", False)
    means = teg.curves.pivot(index="step", columns="name", values="value").loc[5]
    assert means.loss == pytest.approx((means.task_loss + means.graph_loss) / 2)


def test_another_shot_meets_the_episodes_of_a_run_at_that_shot():
    fit, other = fsbench.fit("propagate", "synthetic-nodes", **SETTING), {"way": 4, "shot": 1}
    expected = fsbench.evaluate("propagate", "synthetic-nodes", query=2, episodes=7, **other)
    assert fit.evaluate(query=2, episodes=7, **other).equals(expected)


def test_faith_pools_each_task_by_its_own_shot():
    params = {"steps": 0, "hierarchy": False, "classifier": "euclidean", "support_tasks": 2}
    fit = fsbench.fit("faith", "synthetic-graphs", params=params, **SETTING)
    for shot in (1, 5):
        episodes = fsbench.draw_episodes("synthetic-graphs", way=4, shot=shot, episodes=2).episodes
        z = fit.model.levels.linear(fit.model.embed_examples(episodes.examples))
        expected = fsbench.prototype_scores(*episodes.separate(z))
        torch.testing.assert_close(fit.model.evaluate(episodes), expected, rtol=1e-3, atol=1e-4)


def test_classify_gives_an_episodes_softmax(teg):
    drawn = fsbench.draw_episodes("synthetic-nodes", **SETTING).episodes[:1]
    table = teg.classify(dict(zip("xyz", drawn.support[0], strict=True)), drawn.query[0])
    score, best = teg.model.evaluate(drawn)[0].softmax(1).max(1)
    assert table.example.tolist() == drawn.query[0].tolist()
    assert table.predicted.tolist() == ["xyz"[index] for index in best]
    assert table.score.tolist() == pytest.approx(score.tolist(), abs=1e-4)


@given(st.lists(st.integers(1, 9), min_size=2, max_size=4), st.integers(1, 30), st.integers(1, 12))
def test_every_example_of_unequal_classes_serves(sizes, count, queries):
    support = [100 * label + np.arange(size) for label, size in enumerate(sizes)]
    examples, seen = 1000 + np.arange(count)[::-1].repeat(2), []

    def predict(episodes):
        seen.append(episodes)
        return 50.0 * (episodes.query[..., None] % len(sizes) == torch.arange(len(sizes)))

    with patch("fsbench.protocol.classifying.EXAMPLES_AT_ONCE", 40):
        classes, scores = likeliest_classes(predict, support, examples, queries, seed=0)
    assert classes.tolist() == (examples % len(sizes)).tolist()
    assert scores == pytest.approx(np.ones(len(examples)))
    assert all(len(episodes) == 1 or episodes.examples.numel() <= 40 for episodes in seen)
    supports = torch.cat([episodes.support for episodes in seen])
    assert [supports[:, c].unique().tolist() for c in range(len(sizes))] == [*map(list, support)]
    assert (supports.sort(2).values.diff(dim=2) > 0).all()
    assert seen[0].support.shape[2:] + seen[0].query.shape[1:] == (min(sizes), min(queries, count))


def test_the_callers_generators_are_left_alone():
    def draws():
        return random.random(), np.random.random(), torch.rand(1).item()

    def seed():
        random.seed(1), np.random.seed(1), torch.manual_seed(1)

    seed()
    expected = [draws(), draws()]
    seed()
    fit = fsbench.fit("protonet", "synthetic-nodes", params={"steps": 1}, **SETTING)
    first = draws()
    fit.evaluate()
    assert [first, draws()] == expected


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda fit: fit.embed([3, 7500]), "No node has the id '7500'.* '0' to '7499'"),
        (lambda fit: fit.embed([-1]), "No node has the id '-1'"),
        (lambda fit: fit.embed([]), "is empty"),
        (lambda fit: fit.classify({"a": [1], "b": [2]}, ["x"]), "No node has the id 'x'"),
        (lambda fit: fit.classify({"a": [1]}, [2]), "at least two classes"),
        (lambda fit: fit.classify({"a": [1], "b": []}, [2]), "'b' is empty"),
        (lambda fit: fit.classify({"a": [1], "b": [1]}, [2]), "'1' is given for two"),
        (lambda fit: fit.evaluate(way=50), "needs 50 test classes"),
        (lambda fit: fit.evaluate(shot=0), "holds 0"),
        (lambda fit: fit.evaluate(shot=[1, 5]), "one way and one shot"),
        (lambda fit: fit.embed(None), "No node has the id 'None'"),
        (lambda fit: fit.classify([[1], [2]], [3]), "at least two classes"),
        (lambda fit: fsbench.fit(fit.model, fit.dataset, **SETTING), "name or its class"),
    ],
)
def test_a_mistake_is_named(teg, call, words):
    with pytest.raises(fsbench.UserError, match=words):
        call(teg)


def test_arguments_may_come_from_pandas_and_numpy(teg):
    support = {"a": [1, 2], "b": [3]}
    assert teg.classify(pd.Series(support), iter([4, 5])).equals(teg.classify(support, [4, 5]))
    assert teg.evaluate(shot=np.int64(1)).equals(teg.evaluate(shot=1))


def test_what_a_method_lacks_is_named():
    fit = fsbench.fit("maml", "synthetic-nodes", params={"steps": 0}, **SETTING)
    assert len(fit.evaluate(way=2)) == 5
    with pytest.raises(fsbench.UserError, match=r"no embeddings.*embed_examples"):
        fit.embed([1])
    with pytest.raises(fsbench.UserError, match="Train it with way=4"):
        fit.evaluate(way=4)


@pytest.fixture
def run_id(cli):
    """Of a plug-in on a user's data."""
    write_own_data()
    embedding = (
        "    def embed_examples(self, ids):\n        return self.encoder(ids)\n\n    def loss"
    )
    Path("mine.py").write_text(
        (RELEASE / "plugin.py").read_text().replace("    def loss", embedding)
    )
    keys = {"datasets": ["own"], "methods": ["old-nodes"], "plugins": "mine.py", "ways": [2]}
    suite = write_suite(extra="[data.own]\nformat = 'csv'", seeds=[4], **keys)
    fsbench.run(suite, save=["weights", "embeddings"])
    return rows("SELECT run_id FROM runs")[0][0]


def test_a_loaded_fit_gives_what_was_stored_without_training(run_id, monkeypatch):
    monkeypatch.setattr(torch.optim.Adam, "step", None)
    fit = fsbench.load_fit(run_id, "small.toml")
    query = "SELECT * EXCLUDE (run_id, class_total) FROM episodes ORDER BY episode"
    stored = fsbench.results(query=query)
    assert fit.evaluate().to_json() == stored.to_json()
    assert fit.curves.values.tolist() == [
        [*row] for row in rows("SELECT step, name, value FROM curves ORDER BY ALL")
    ]
    ids, vectors = zip(*rows("SELECT example, vector FROM embeddings"), strict=True)
    assert fit.embed(ids) == pytest.approx(np.stack(vectors), abs=1e-6)
    table = fit.classify({"first": ["nöde 0", "nöde 8"], 2: "nöde 5"}, ["nöde 13", "nöde 16"])
    assert table.predicted.tolist() == [2, "first"]
    with pytest.raises(fsbench.UserError, match=r"dataset\.ids\[positions\]"):
        fit.embed(torch.tensor([1, 2]))


def flip_last_byte():
    [file] = weights_folder(DATABASE).iterdir()
    content = file.read_bytes()
    file.write_bytes(content[:-1] + bytes([content[-1] ^ 1]))


def append(name, text):
    Path(name).write_text(Path(name).read_text("utf-8") + text, "utf-8")


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (flip_last_byte, "is damaged.*--rerun --save weights"),
        (lambda: next(weights_folder(DATABASE).iterdir()).unlink(), "No such file.*--save weights"),
        (lambda: append("mine.py", "# edited"), "old-nodes has changed"),
        (lambda: append("edges.csv", "\nnöde 1;nöde 2"), "split of own has changed"),
        (lambda: write_suite(plugins="mine.py"), "'own' is not built in"),
        (write_suite, "'old-nodes' is a plug-in"),
        (DATABASE.unlink, "has no run"),
    ],
)
def test_a_fit_that_cannot_be_loaded_says_why(run_id, spoil, words):
    spoil()
    with pytest.raises(fsbench.UserError, match=words):
        fsbench.load_fit(run_id, suite="small.toml")


def test_a_run_without_weights_says_why(cli):
    cli("run", write_suite(ways=[3, 50], seeds=1))
    cli("run", write_suite("edges", methods=["teg"], measure="anchors", seeds=1))
    stored = rows("SELECT run_id FROM runs ORDER BY way")
    for (run_id,), words in zip(
        stored, ["--save weights", "is skipped", "only measured"], strict=True
    ):
        with pytest.raises(fsbench.UserError, match=words):
            fsbench.load_fit(run_id)
