import subprocess
import sys
import tomllib

import pytest
import yaml

from tests.support import REPOSITORY, made_up, rows

WITHOUT_TORCH = """
import sys
from fsbench.cli import app
for command in [
    "--help", "run --help", "status", "sql", "compare teg gpn", "report --published",
    "report --format html", "list datasets", "list tables",
]:
    assert not app(command.split(), standalone_mode=False), command
import fsbench
assert len(fsbench.results()) == 4
assert "torch" not in sys.modules
"""


def test_reading_results_never_imports_torch(cli, monkeypatch):
    made_up("s", "teg", [0.5, 0.6])
    made_up("s", "gpn", [0.5, 0.7])
    done = subprocess.run([sys.executable, "-c", WITHOUT_TORCH], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    ("kind", "words"),
    [
        ("methods", ["teg (node task, transductive)", "gamma=0.5", "KDD 2023"]),
        ("Datasets", ["letter-high", "generated", "Data folder"]),
        ("suites", ["quickstart", "diversity"]),
        ("tables", ["--table 4 | diversity", "--figure gamma"]),
    ],
)
def test_listings(cli, kind, words):
    out = cli("list", kind).out
    assert all(word in out for word in words)


def test_the_environment_names_the_database(cli, monkeypatch, tmp_path):
    made_up("elsewhere", "teg", [0.5], database=tmp_path / "x.duckdb")
    assert "elsewhere" not in cli("status").out
    monkeypatch.setenv("FSBENCH_DB", "x.duckdb")
    assert "elsewhere" in cli("status").out


def test_quickstart_fills_its_table(cli):
    code, out, err = cli("run", "quickstart")
    assert code == 0
    assert "14 done, 0 already done, 0 skipped, 0 failed" in err
    assert all(word in out for word in ("TEG†", "FAITH†", "synthetic-graphs (generated)"))
    # Chance is 0.25, and the generated graphs' sizes say nothing about their classes.
    assert rows("SELECT min(mean) > 0.4 FROM summary WHERE method != 'graph-size'") == [(True,)]


def test_one_version_is_printed_cited_and_described(cli):
    number = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]["version"]
    assert cli("--version").out == f"fsbench {number}\n"
    assert yaml.safe_load((REPOSITORY / "CITATION.cff").read_text())["version"] == number
    assert f"## {number}\n" in (REPOSITORY / "CHANGELOG.md").read_text("utf-8")
