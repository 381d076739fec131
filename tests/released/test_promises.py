"""What a release stored opens whole, and programs that were written for it run."""

import gzip
import json
import runpy
import shutil
from pathlib import Path

import duckdb
import pytest

import fsbench
from fsbench.store import schema
from fsbench.store.spool import spool_folder
from tests.support import DATABASE, RELEASE, contents, rows

pytestmark = pytest.mark.usefixtures("cli")
SUITE = RELEASE / "suite.toml"


def released_database(path):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_bytes(gzip.decompress((RELEASE / "database.duckdb.gz").read_bytes()))
    return path


@pytest.fixture(params=["database", "imported database", "export", "spool"])
def stored(request, cli):
    """Puts what the release stored into the default database, in each way that a user can."""
    if request.param == "database":
        released_database(DATABASE)
    elif request.param == "spool":
        shutil.copytree(RELEASE / "spool", spool_folder(DATABASE))
    else:
        origin = RELEASE / "export" if request.param == "export" else released_database("old.db")
        assert "12 runs added" in cli("db", "import", origin).out
    return request.param


def test_every_table_and_view_keeps_its_columns_and_rows(stored):
    with duckdb.connect(released_database("untouched.duckdb"), read_only=True) as released:
        names = {name for (name,) in released.execute("SHOW TABLES").fetchall()}
        for name in names - {"schema_version"}:
            columns = [column for column, *_ in released.execute(f"DESCRIBE {name}").fetchall()]
            assert [column for column, *_ in rows(f"DESCRIBE {name}")][: len(columns)] == columns
            if stored == "spool":  # which is from another invocation
                columns = [column for column in columns if not column.endswith(("_at", "seconds"))]
            # Later releases know more papers.
            old = "WHERE dataset != 'coil-del'" if name == "published" else ""
            query = f"SELECT {', '.join(columns)} FROM {name} {old} ORDER BY ALL"
            expected, found = released.execute(query).df(), fsbench.results(DATABASE, query)
            assert len(expected)
            assert parsed(found) == parsed(expected), name


def parsed(frame):
    return json.loads(frame.to_json(date_format="iso", date_unit="us", double_precision=15))


def test_stored_runs_are_reported_and_not_repeated(cli, stored):
    assert "77.78*" in cli("report", "--suite", "suite").out
    assert "It fails on purpose." in cli("status").out
    assert "1 to do, 5 already done, 6 skipped" in cli("run", SUITE, "--dry-run").out


def test_the_suite_and_its_plugins_give_their_episodes_again(cli):
    assert "5 done, 0 already done, 6 skipped, 1 failed" in cli("run", SUITE).err
    released = released_database("released.duckdb")
    assert contents(tables=["episodes"]) == contents(released, ["episodes"])


def test_the_script_runs():
    assert len(runpy.run_path(str(RELEASE / "script.py"))["episodes"]) == 3


def test_stored_runs_have_the_fit_ids_of_new_ones(cli, stored):
    cli("run", SUITE, "--db", "new.duckdb")
    query = "SELECT run_id, fit_id FROM runs WHERE fit_id IS NOT NULL ORDER BY ALL"
    assert rows(query) == rows(query, "new.duckdb")
    assert len(rows(query)) == 12


@pytest.fixture
def later_migration(cli, monkeypatch):
    later = Path("999_later.sql")
    later.write_text("ALTER TABLE runs ADD COLUMN added INTEGER DEFAULT 7")
    monkeypatch.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, later])


def test_a_later_column_gives_old_rows_its_default(later_migration, stored):
    assert rows("SELECT added, count(*) FROM runs GROUP BY ALL") == [(7, 12)]


def test_an_import_or_export_leaves_an_older_database_as_it_is(cli):
    before = Path(released_database("old.duckdb")).read_bytes()
    assert cli("db", "import", "old.duckdb").code == 0
    assert cli("db", "export", "out", "--db", "old.duckdb").code == 0
    assert Path("old.duckdb").read_bytes() == before
