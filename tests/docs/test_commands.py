"""Every command in the README and the manual, in its page's order and at a small size."""

import re
import runpy
import shlex
import sys
import tomllib
from pathlib import Path

import pytest

from fsbench.methods.base import Method
from fsbench.suite.extending import read_extended
from fsbench.suite.locate import read_toml, shipped_suites
from tests.docs.pages import PAGES, blocks, commands, page
from tests.support import REPOSITORY, made_up, rows, write_own_data, write_suite

NEEDS_OTHER_HARDWARE = "--devices cuda", "--scheduler"
SMALLER = {
    r"\b(stacks|wordnet)\b": "synthetic-nodes",
    r"--trials \d+": "--trials 2",
    r"\$SLURM_ARRAY_TASK_ID": "1",
}


def smaller(text):
    for pattern, replacement in SMALLER.items():
        text = re.sub(pattern, replacement, text)
    return text


@pytest.fixture
def follow(cli, monkeypatch):
    """Runs a page's commands, and returns what they print. `keys` replace those of every suite."""
    build = Method.__init__

    def build_for_one_step(self, params, *rest):
        brief = {"steps": 1} if hasattr(params, "steps") else {}
        build(self, params.model_copy(update=brief), *rest)

    def run(command):
        program, *words = shlex.split(smaller(command), comments=True)
        if program == "python":
            monkeypatch.setattr(sys, "argv", words)
            runpy.run_path(str(REPOSITORY / words[0]), run_name="__main__")
            return ""
        if "*" in words[-1]:
            words[-1:] = Path().glob(words[-1])
        outcome = cli(*words)
        assert outcome.code == 0, f"{command}\n{outcome.err}"
        return outcome.out

    def follow_page(name, **keys):
        keys = {"seeds": 1, "episodes": 5} | keys
        monkeypatch.setattr("fsbench.suite.suite.read_extended", lambda p: read_extended(p) | keys)
        runnable = [c for c in commands(name) if not any(o in c for o in NEEDS_OTHER_HARDWARE)]
        assert runnable
        return " ".join(" ".join(map(run, runnable)).split())

    monkeypatch.setattr(Method, "__init__", build_for_one_step)
    monkeypatch.setattr("fsbench.protocol.problem.VALIDATION_EPISODES", 5)
    monkeypatch.setattr("fsbench.protocol.problem.TRIAL_EPISODES", 5)
    return follow_page


def save_own_method():
    Path("mine.py").write_text(blocks("own-method.md", "python")[0])
    Path("mine.toml").write_text(blocks("own-method.md", "toml")[0])


def test_each_page_that_has_commands_is_followed_below():
    followed = re.findall(r'follow\(\s*"(.*?)"', Path(__file__).read_text("utf-8"))
    assert sorted(followed) == sorted(path.name for path in PAGES if commands(path.name))


def test_readme(follow):
    assert "TEG" in follow("README.md", ways=[4], availability=[[50, 10]])
    assert "synthetic" in Path("table.tex").read_text("utf-8").lower()


def test_results(follow):
    assert "Meta-GNN" in follow("results.md")


def test_own_method(follow):
    save_own_method()
    follow("own-method.md")
    assert "mine" in Path("table.tex").read_text("utf-8")


def test_tuning(follow):
    save_own_method()
    space = re.search(r"    search_space = .*", page("tuning.md"))[0]
    source = Path("mine.py").read_text().replace("= 64", "= 64\n        dropout: float = 0")
    Path("mine.py").write_text(f"{source}\n{space}")
    Path("mine.toml").write_text(Path("mine.toml").read_text() + blocks("tuning.md", "toml")[0])
    assert "TEG, mine with 2 trials" in follow("tuning.md")


def test_conditions(follow):
    save_own_method()
    robust, transfer = blocks("conditions.md", "toml")
    Path("robust.toml").write_text(robust)
    follow("conditions.md")
    assert len(rows(blocks("conditions.md", "sql")[0])) == 2 * 3
    assert tomllib.loads(transfer)["test"] == read_toml(shipped_suites()["transfer"])["test"]


def test_paper(follow):
    Path("mine.py").write_text(blocks("paper.md", "python")[0])
    for name, text in zip(("paper", "sweep", "robust"), blocks("paper.md", "toml"), strict=True):
        Path(f"{name}.toml").write_text(smaller(text).replace('"gpn", "tent", ', ""))
    follow("paper.md", seeds=3)
    used = re.findall(r"(?:input|linewidth\]){(\w+)}", blocks("paper.md", "latex")[0])
    assert sorted(used) == sorted(f.stem for f in Path().iterdir() if f.suffix in (".tex", ".pdf"))


def test_saving(follow):
    follow("saving.md")
    assert all(rows(query) for query in blocks("saving.md", "sql")[0].split(";")[:-1])
    names = {}
    exec(blocks("saving.md", "python")[0], names)
    assert len(names["one_shot"]) == 5
    assert (names["vectors"].shape, len(names["labels"])) == ((2, 64), 3)


def test_other_frameworks(follow):
    assert "logistic" in follow("other-frameworks.md")


def test_predict(follow):
    write_own_data()
    with Path("nodes.csv").open("a", encoding="utf-8") as nodes:
        nodes.write("\nann;;0;1\nbob;;0;1\ncy;;7;1\ndee;;7;1")
    data = '[data.mine]\nformat = "csv"\nsplit = { train = 4, test = 4 }'
    write_suite("suite", data, datasets=["mine"], methods=["teg"])
    support = re.search(r"    id,label\n(    .*\n)+", page("predict.md"))[0]
    Path("support.csv").write_text(support.replace("    ", ""))
    follow("predict.md")
    assert Path("labels.csv").read_text("utf-8-sig").splitlines()[1].startswith("dee,")


def test_reports(follow):
    made_up("mine", "teg", [0.7, 0.71, 0.73])
    made_up("mine", "protonet", [0.5, 0.52, 0.51])
    assert "20.33" in follow("reports.md")
    assert "downarrow" in Path("table.tex").read_text("utf-8")


def test_database(follow):
    made_up("mine", "teg", [0.7])
    made_up("mine", "gpn", [0.6], database=Path("other.duckdb"))
    follow("database.md")
    assert rows("SELECT method FROM runs WHERE dataset = 'dblp' ORDER BY 1") == [("gpn",), ("teg",)]


def test_clusters(follow):
    follow("clusters.md", datasets=["synthetic-nodes"], methods=["propagate"], seeds=2)
    assert 0 < len(rows("FROM runs")) < 2 * 6


def test_contributing(follow):
    follow("CONTRIBUTING.md", methods=["propagate"], ways=[5], shots=[1])
    assert Path("new-reference/runs.parquet").exists()
