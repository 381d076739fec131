import os
from pathlib import Path

import pytest

import fsbench
from fsbench.search import Range
from fsbench.suite.suite import load_suite
from tests.support import write_own_data, write_plugin, write_suite

pytestmark = pytest.mark.usefixtures("cli")


def write(name, text):
    Path(name).parent.mkdir(exist_ok=True, parents=True)
    Path(name).write_text(text)
    return name


def test_tables_merge_lists_replace_and_this_file_comes_last():
    tuned = "[[tuned]]\nentry = 'teg'\ndataset = 'dblp'\ntrials = {}"
    first = f"""
        shots = [1, 2]
        query = 3
        [params.teg]
        lr = 0.1
        gamma = [0.1, 0.2]
        dblp = {{ width = 1, steps = 1 }}
        [search.teg]
        dropout = {{ low = 0.1, high = 0.5, log = true }}
        width = [1]
        {tuned.format(1)}
    """
    second = f"""
        Extends = ["Diversity", "first.toml"]
        Shots = 4
        [Params.TEG]
        Gamma = 0.3
        DBLP = {{ width = 2 }}
        [search.teg]
        dropout = {{ low = 0, high = 0.4 }}
        {tuned.format(2)}
    """
    write("a/first.toml", first)
    suite = load_suite(write("a/second.toml", second), methods=["teg"])
    file = suite.file
    assert (file.ways, file.shots, file.query, len(file.availability)) == ([5, 10], [4], 3, 3)
    assert suite.entries[0].values("dblp") == {"lr": 0.1, "gamma": 0.3, "width": 2, "steps": 1}
    assert file.search == {"teg": {"dropout": Range(0, 0.4), "width": [1]}}
    assert [table.trials for table in file.tuned] == [1, 2]


@pytest.mark.parametrize("path", ["", "path = '.'"])
def test_a_path_is_from_the_file_that_holds_it(path, cli):
    Path("base").mkdir()
    os.chdir("base")
    write_own_data()
    write_plugin()
    data = f"[data.own]\nformat = 'csv'\n{path}\nsplit = {{ train = 4, test = 4 }}"
    write_suite(datasets="own", methods="mine", plugins="mine.py", extra=data)
    os.chdir("..")
    write_plugin("middle/other.py", name="other")
    middle = "extends = '..\\base\\small.toml'\nplugins = 'other.py'\n[data.own]\nformat = 'csv'"
    write("middle/middle.toml", middle)
    heir = "extends = ['middle/middle.toml']\nmethods = ['mine', 'other']\ndata.own.split.test = 3"
    assert "4 done" in cli("run", write("heir.toml", heir)).err
    split = fsbench.load_dataset("own", suite="heir.toml").split
    assert (len(split.train), len(split.test)) == (4, 3)


def test_two_parents_may_share_theirs():
    write_plugin()
    write_suite(methods="mine", plugins="mine.py")
    for name in "ab":
        write(f"{name}.toml", "extends = 'small.toml'")
    assert load_suite(write("c.toml", "extends = ['a.toml', 'b.toml']")).size == 2


@pytest.mark.parametrize(
    ("parent", "message"),
    [
        ("extends = 'heir.toml'", "circle: heir.toml extends parent.toml extends heir.toml"),
        ("extends = './parent.toml'", "circle"),
        ("extends = 'absent.toml'", "parent.toml: There is no suite file absent.toml"),
        ("extends = 'diversty'", "Did you mean 'diversity'"),
        ("extends = 3", "parent.toml: `extends` holds 3"),
        ("shots = 0", "parent.toml: `shots` holds 0"),
        ("shots = [", "parent.toml is not valid TOML"),
        ("shots = 1", "heir.toml: `datasets` is missing"),
    ],
)
def test_a_fault_is_refused_with_the_file_that_has_it(parent, message, cli):
    write("parent.toml", parent)
    outcome = cli("run", write("heir.toml", "extends = 'parent.toml'"))
    assert (outcome.code, message in outcome.err) == (2, True), outcome.err
