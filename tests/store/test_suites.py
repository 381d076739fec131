"""Which invocation decides a cell, and which suite it belongs to."""

import shutil
from datetime import datetime
from pathlib import Path

import duckdb
import pytest

import fsbench
from fsbench.runner.invocation import Invocation
from fsbench.runner.scheduling import Options
from fsbench.store import spool
from fsbench.suite.suite import load_suite
from tests.released.test_promises import released_database
from tests.support import DATABASE, RELEASE, contents, made_up, rows, write_suite

pytestmark = pytest.mark.usefixtures("cli")


def with_hops(hops, name="small", **keys):
    return write_suite(name, f"[params.propagate]\nhops = {hops}", seeds=1, **keys)


def hops_shown(suite, database=DATABASE):
    return list(fsbench.table(suite=suite, db=database).params)


def set_clock(monkeypatch, year):
    for module in ("records", "execute"):
        monkeypatch.setattr(f"fsbench.runner.{module}.now", lambda: datetime(year, 1, 1))
    monkeypatch.setattr(spool.time, "time_ns", lambda: (year - 1970) * 3 * 10**16)


def test_no_clock_decides_what_is_latest_even_in_the_spool(cli, monkeypatch):
    cli("run", with_hops(3))
    with duckdb.connect(DATABASE) as connection:
        for table in ("suites", "suite_cells"):
            connection.execute(f"UPDATE {table} SET invoked_at = '2999-01-01'")
        connection.execute("CHECKPOINT")
        for year, hops in [(2100, 0), (2001, 1)]:
            set_clock(monkeypatch, year)
            cli("run", with_hops(hops))
        assert spool.waiting(DATABASE)
    assert hops_shown("small") == ["hops=1"]

    set_clock(monkeypatch, 2000)
    cli("run", with_hops(0), "--rerun")
    assert rows("SELECT year(finished_at) FROM runs WHERE params.hops = 0") == [(2000,)]


def test_a_command_shows_its_own_cells_though_a_later_one_has_displaced_them(cli):
    first = Invocation(load_suite(with_hops(0)), DATABASE, Options())
    first.run()
    cli("run", with_hops(1))
    assert [record["params"] for record in first.table().records] == ["hops=0"]
    assert hops_shown("small") == ["hops=1"]


def test_a_command_shows_no_earlier_cells_for_data_that_it_lacks(cli, monkeypatch):
    made_up("small", "propagate", [0.1234])
    code, out, _ = cli("run", write_suite(datasets=["dblp", "synthetic-nodes"]))
    assert (code, "Propagate" in out, "12.34" in out) == (1, True, False)
    assert "12.34" in cli("report", "--suite", "small").out


def test_suites_of_one_name_in_two_folders_keep_their_tables(cli, monkeypatch):
    files = [with_hops(hops, f"{folder}/s") for hops, folder in [(0, "a/x"), (1, "b/x"), (3, "c")]]
    for file in files:
        assert "hops=" in cli("run", file).out
    assert [hops_shown(file) for file in files] == [["hops=0"], ["hops=1"], ["hops=3"]]
    assert rows("SELECT suite FROM suites ORDER BY 1") == [("s",), ("s@c",), ("s@x-2",)]
    assert "one of: s@c, s@x, s@x-2" in cli("report", "--suite", "s").err
    assert hops_shown("s@x") == ["hops=0"]
    assert cli("report").out.count("Others of its name") == 3

    database = DATABASE.resolve()
    monkeypatch.chdir("b/x")
    assert hops_shown("s", database) == ["hops=1"]


def test_names_that_differ_in_case_are_two_suites(cli):
    cli("run", with_hops(0, "a/sweep"))
    assert "hops=1" in cli("run", with_hops(1, "b/Sweep")).out
    assert [hops_shown("sweep"), hops_shown("Sweep")] == [["hops=0"], ["hops=1"]]


def test_a_moved_suite_keeps_its_table_and_a_copy_finds_its_runs(cli):
    cli("run", with_hops(0, "a/s"), "--seeds", 3)
    Path("a").rename("b")
    assert hops_shown("b/s.toml") == ["hops=0"]
    assert "0 done, 1 already done" in cli("run", "b/s.toml").err
    assert rows("SELECT suite, count(*) FROM suite_runs GROUP BY 1") == [("s", 3)]

    shutil.copytree("b", "c")
    assert "has not been run from there" in cli("report", "--suite", "c/s.toml").err
    assert "0 done, 1 already done" in cli("run", "c/s.toml").err
    cli("run", with_hops(1, "c/s"))
    assert [hops_shown("b/s.toml"), hops_shown("c/s.toml")] == [["hops=0"], ["hops=1"]]


def test_a_project_that_is_copied_with_its_database_is_the_same_suite(cli):
    cli("run", with_hops(0, "a/s"), "--db", "a/r.duckdb")
    shutil.copytree("a", "b")
    cli("run", with_hops(1, "b/s"), "--db", "b/r.duckdb")
    assert rows("SELECT suite FROM suites", "b/r.duckdb") == [("s",)]


def test_an_import_neither_overwrites_a_namesake_nor_is_overwritten(cli):
    cli("run", with_hops(0))
    cli("run", with_hops(1), "--db", "results/colleague.duckdb")  # from the very same path
    assert "--suite small@colleague" in cli("db", "import", "results/colleague.duckdb").err
    stored = contents()
    cli("db", "import", "results/colleague.duckdb")
    assert contents() == stored
    assert [hops_shown("small"), hops_shown("small@colleague")] == [["hops=0"], ["hops=1"]]

    cli("db", "import", "results/colleague.duckdb", "--db", "new.duckdb")
    cli("run", with_hops(3), "--db", "new.duckdb")
    shown = [hops_shown(name, "new.duckdb") for name in ("small", "small@colleague")]
    assert shown == [["hops=3"], ["hops=1"]]


def test_a_shipped_suite_gains_an_imports_other_cells_and_keeps_its_own(cli):
    made_up("teg-main", "teg", [0.1], changed_params={"lr": 1})
    for label in ("teg", "gpn"):
        made_up("teg-main", label, [0.9], database=Path("lab.duckdb"))
    cli("db", "import", "lab.duckdb")
    assert list(fsbench.table(3)["mean"]) == [90, 10]
    assert list(fsbench.table(suite="teg-main@lab")["mean"]) == [90, 90]


def test_a_users_file_with_a_shipped_name_leaves_the_shipped_table(cli):
    made_up("diversity", "teg", [0.5])
    cli("run", with_hops(0, "diversity"))
    assert list(fsbench.table(4).label) == ["teg"]
    assert hops_shown("diversity.toml") == ["hops=0"]


def test_a_suite_of_the_first_release_is_taken_over_by_its_file(cli):
    released_database(DATABASE)
    before = rows("SELECT suite FROM suites ORDER BY 1")
    cli("run", with_hops(0, (RELEASE / "suite.toml").stem))
    assert rows("SELECT suite FROM suites ORDER BY 1") == before
    assert hops_shown("suite") == ["hops=0"]
