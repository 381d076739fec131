import sys
from pathlib import Path

import pytest

from tests.support import REPOSITORY, rows, write_suite

SOURCE = """import numpy as np
import torch
import fsbench

class Mine(fsbench.NodeMethod):
    name = "mine"

    def fit(self, graph, training):
        self.x = torch.from_numpy(graph.features.toarray())

    def predict(self, episodes):
        support, query = self.x[episodes.support], self.x[episodes.query]
        return fsbench.prototype_scores(support, query)
"""


def with_line(line):
    return SOURCE.replace("        return", f"        {line}\n        return")


@pytest.mark.parametrize(
    ("line", "rule"),
    [
        ("query = query + 0.1 * torch.arange(query.shape[1])[:, None]", "Permuting"),
        ("support = support - 0.1 * support.mean((0, 1, 2))", "share its batch"),
        ("query = query - 0.1 * query.mean(1, keepdim=True)", "declared transductive"),
        ("query = query + np.random.default_rng().random()", "same seed"),
        ("support = support + 0 * support.std(2, keepdim=True)", "at 1 shot"),
        ("support = support.roll(1, 1)", "beats chance"),
        ("1 / 0", "It trains"),
    ],
)
@pytest.mark.filterwarnings("ignore:std")
def test_each_check_catches_the_method_that_breaks_it(cli, line, rule):
    Path("mine.py").write_text(with_line(line))
    code, out, _ = cli("check", "mine.py")
    assert code == 1
    assert rule in next(line for line in out.splitlines() if "FAILED" in line)


def test_a_declared_transductive_method_passes(cli):
    source = with_line("query = query - 0.1 * query.mean(1, keepdim=True)")
    Path("mine.py").write_text(source.replace('"mine"', '"mine"\n    transductive = True'))
    assert cli("check", "mine.py").code == 0


@pytest.mark.parametrize("name", ["node_method.py", "graph_method.py"])
def test_the_examples_are_short_and_keep_the_contract(cli, name):
    path = REPOSITORY / "examples" / name
    assert len(path.read_text().splitlines()) < 40
    assert cli("check", path).code == 0


def test_the_example_suite_runs(cli):
    short = [f"--set={name}.steps=2" for name in ("protonet", "sage-protonet", "pooled-protonet")]
    assert cli("run", REPOSITORY / "examples/example.toml", "--seeds=1", *short).code == 0
    assert rows("SELECT count(DISTINCT method) FROM results") == [(4,)]


def test_editing_a_plugin_makes_its_runs_new_ones(cli):
    suite = write_suite(methods=["Mine", "propagate"], plugins="mine.py")
    Path("mine.py").write_text(SOURCE)
    cli("run", suite)
    Path("mine.py").write_bytes(SOURCE.replace("\n", "\r\n").encode())
    assert "0 done, 4 already done" in cli("run", suite).err
    Path("mine.py").write_text(with_line("query = -query"))
    assert "2 done, 2 already done" in cli("run", suite).err
    assert rows("SELECT count(*) FROM suite_runs") == [(4,)]


def test_an_installed_package_adds_methods_by_an_entry_point(cli, tmp_path, monkeypatch):
    Path("site/my_package-1.dist-info").mkdir(parents=True)
    Path("site/my_package-1.dist-info/METADATA").write_text("Name: my-package\nVersion: 1\n")
    Path("site/my_package-1.dist-info/entry_points.txt").write_text(
        "[fsbench.methods]\nmine = my_package:Mine\n"
    )
    Path("site/my_package.py").write_text(SOURCE)
    monkeypatch.syspath_prepend(tmp_path / "site")
    assert "mine (node task)" in cli("list", "methods").out
    assert cli("run", write_suite(methods=["mine"])).code == 0
    assert "my_package" not in sys.modules  # it was imported within its sandbox alone


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (
            SOURCE.replace("import torch", "import torchh"),
            "mine.py, line 2, fails to import: ModuleNotFoundError",
        ),
        (
            SOURCE.replace("episodes):", "episodes)"),
            "mine.py, line 11, fails to import: SyntaxError",
        ),
        (SOURCE.replace('"mine"', '"TEG"'), "the name 'TEG' is taken"),
        (SOURCE.replace("def predict", "def guess"), "Mine lacks `predict`"),
        (SOURCE.replace('name = "mine"', ""), "defines no method"),
        (SOURCE + "    class Params(fsbench.Parameters):\n        k: int", "a default for each"),
    ],
)
def test_a_faulty_plugin_is_refused_with_its_cause(cli, source, words):
    Path("mine.py").write_text(source)
    for command in (["check", "mine.py"], ["run", write_suite(plugins=["mine.py"])]):
        code, _, err = cli(*command)
        assert code == 2
        assert words in err


@pytest.mark.parametrize(
    ("addition", "words"),
    [
        (
            "    def embed_examples(self, ids):\n        return self.x[ids, 0]",
            "Return [ids, width]",
        ),
        (
            "    def embed_examples(self, ids):\n        return self.x[ids.sort().values]",
            "vector changed",
        ),
    ],
)
def test_a_fault_in_what_is_optional_is_noted_and_fails_no_check(cli, addition, words):
    Path("mine.py").write_text(SOURCE + addition)
    code, out, _ = cli("check", "mine.py")
    assert (code, out.count("  note  ")) == (0, 1)
    assert words in " ".join(out.split())
