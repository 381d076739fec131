import json
from pathlib import Path

import duckdb
import pytest

from fsbench.store import published, schema, spool
from fsbench.store.database import take_in
from fsbench.store.query import describe_schema
from fsbench.store.transfer import TABLES
from tests.support import DATABASE, contents, made_up, rows, write_suite

pytestmark = pytest.mark.usefixtures("cli")

PROMISED = {
    "runs": "run_id method dataset way shot query class_percent label_percent seed params status "
    "error train_seconds test_seconds validation_accuracy device",
    "episodes": "run_id episode correct total accuracy macro_f1 classes class_correct",
    "suite_runs": "suite label run_id",
    "measurements": "run_id name setting value",
    "results": "run_id method dataset shot seed episode accuracy",
    "summary": "method dataset way shot query class_percent label_percent params mean std seeds",
    "published": "source dataset method way shot class_percent label_percent mean std note",
}


@pytest.mark.parametrize("table", PROMISED)
def test_promised_names_exist_and_are_described(cli, table):
    assert set(PROMISED[table].split()) <= {name for name, *_ in rows(f"DESCRIBE {table}")}
    assert f"\n{table}: One row per" in "\n" + cli("sql").out
    assert not Path("results").exists()


def test_published_figures_are_fractions_that_join_summary():
    assert rows("SELECT count(*), count(std), max(mean) < 1 FROM published") == [(320, 224, True)]
    made_up("faith-main", "faith", [0.7], dataset="letter-high", way=4)
    keys = "method, dataset, way, shot, class_percent, label_percent"
    assert rows(f"SELECT p.mean, p.std FROM summary JOIN published p USING ({keys})") == [
        (0.7155, 0.0358)
    ]


def test_a_changed_published_figure_needs_no_migration(monkeypatch):
    take_in(DATABASE)
    execute("INSERT INTO published SELECT * REPLACE ('mine' AS source) FROM published LIMIT 1")
    first, *others = published.ACCURACIES
    monkeypatch.setattr(published, "ACCURACIES", [first._replace(mean=1.0), *others])
    assert rows("SELECT count(*), count(*) FILTER (mean = 1) FROM published") == [(321, 1)]


def test_a_migration_applies_whole_or_not_at_all(monkeypatch):
    made_up("s", "teg", [0.5])
    take_in(DATABASE)
    later = Path("999_later.sql")
    later.write_text("ALTER TABLE runs ADD COLUMN added INTEGER DEFAULT 7; SELECT error('broken');")
    released = len(schema.MIGRATIONS)
    with monkeypatch.context() as patch:
        patch.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, later])
        with pytest.raises(duckdb.Error, match="broken"):
            take_in(DATABASE)
    assert "added" not in {name for name, *_ in rows("DESCRIBE runs")}
    later.write_text(later.read_text().partition(";")[0])
    monkeypatch.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, later])
    assert rows("SELECT test_accuracy, added, version FROM runs, schema_version") == [
        (0.5, 7, released + 1)
    ]


def test_the_file_is_in_a_format_that_older_duckdbs_read():
    take_in(DATABASE)
    with duckdb.connect(DATABASE, read_only=True) as connection:
        [(tags,)] = connection.execute(
            "SELECT tags FROM duckdb_databases() WHERE NOT internal"
        ).fetchall()
    assert tags["storage_version"].startswith("v1.2.0")


def execute(sql):
    with duckdb.connect(DATABASE) as connection:
        connection.execute(sql)


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda: DATABASE.write_text("my notes"), "is damaged or is not a DuckDB database"),
        (lambda: DATABASE.write_bytes(DATABASE.read_bytes()[:20_000]), "is damaged"),
        (lambda: execute("UPDATE schema_version SET version = 999"), "Upgrade fsbench"),
        (lambda: execute("DROP TABLE schema_version"), "is not an fsbench database"),
    ],
)
def test_a_database_that_cannot_be_used_is_left_alone(cli, spoil, words):
    take_in(DATABASE)
    spoil()
    made_up("s", "teg", [0.5])
    before = DATABASE.read_bytes()
    for command in (["run", write_suite()], ["status"], ["report"], ["sql", "FROM runs"]):
        code, _, err = cli(*command)
        assert code == 2
        assert words in err
    assert DATABASE.read_bytes() == before
    assert len(spool.waiting(DATABASE)) == 1


def test_a_folder_that_cannot_be_written_is_named_before_any_work(cli):
    Path("taken").write_text("a file")
    code, _, err = cli("run", write_suite(), "--db", "taken/results.duckdb")
    assert (code, len(err.splitlines())) == (2, 1)
    assert "cannot be saved in taken" in err


def test_a_damaged_spool_file_is_named_and_kept_and_the_rest_taken_in(cli):
    made_up("s", "teg", [0.5])
    made_up("s", "gpn", [0.5])
    damaged = spool.waiting(DATABASE)[0]
    damaged.write_bytes(damaged.read_bytes().replace(b"0.5", b"0.9"))
    assert f"{damaged} is damaged" in cli("status").err
    assert rows("SELECT method FROM runs") == [("gpn",)]
    assert spool.waiting(DATABASE) == [damaged]


def test_a_spool_file_taken_in_twice_is_stored_once():
    """As after a kill between the commit and the file's removal."""
    made_up("s", "teg", [[0.5, 0.6]])
    [file] = spool.waiting(DATABASE)
    content = file.read_bytes()
    tables = (
        "runs",
        "episodes",
        "suites",
        "suite_runs",
        "(SELECT * EXCLUDE sequence FROM suite_cells)",
    )
    stored = contents(tables=tables)
    file.write_bytes(content)
    assert contents(tables=tables) == stored


def test_a_connection_in_the_same_process_is_worked_round():
    take_in(DATABASE)
    with duckdb.connect(DATABASE):
        made_up("s", "teg", [0.5])
        assert rows("SELECT method FROM runs") == [("teg",)]


def test_an_export_imports_whole_and_only_once(cli):
    suite = write_suite(methods=["teg"], ways=[3, 50], measure=["anchors", "equivariance"], seeds=1)
    cli("run", suite, "--set", "teg.steps=0")
    folder, copy = "it's [1]", "o'ther.csv"
    assert cli("db", "export", folder).code == 0
    assert "2 runs added" in cli("db", "import", folder, "--db", copy).out
    imported = contents(copy, TABLES)
    assert imported | {"suite_origins": ""} == contents(tables=TABLES) | {"suite_origins": ""}
    assert (
        "0 runs added, 2 already stored" in cli("db", "import", folder, DATABASE, "--db", copy).out
    )
    assert contents(copy, TABLES) == imported
    assert "holds Parquet files already" in cli("db", "export", folder).err


def test_an_import_never_replaces_a_result(cli):
    made_up("s", "teg", [0.5, 0.5])
    made_up("s", "teg", [0.5, 0.9, 0.7], database=Path("other.duckdb"))
    _, out, err = cli("db", "import", "other.duckdb")
    assert "1 run added, 1 already stored" in out
    assert rows("SELECT run_id FROM runs WHERE seed = 1")[0][0] in err
    assert rows("SELECT accuracy FROM results ORDER BY seed") == [(0.5,), (0.5,), (0.7,)]


@pytest.mark.parametrize(
    ("spoil", "words"),
    [(Path.unlink, "lacks episodes"), (lambda f: f.write_text("x"), "is damaged")],
)
def test_a_damaged_export_imports_nothing(cli, spoil, words):
    made_up("s", "teg", [0.5], database=Path("other.duckdb"))
    cli("db", "export", "out", "--db", "other.duckdb")
    spoil(Path("out/episodes.parquet"))
    assert words in cli("db", "import", "out").err
    assert "There is no database" in cli("db", "import", "gone.duckdb").err
    assert rows("FROM runs") == []


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM runs",
        "SELECT 1; DROP TABLE episodes",
        "EXPLAIN ANALYZE DELETE FROM runs",
        "COPY runs TO 'leak.csv'",
        "ATTACH 'leak.csv'",
        "SET enable_external_access = true",
        "SELECT nothing FROM runs",
        "SELEC 1",
        " ",
    ],
)
def test_sql_that_writes_or_is_wrong_is_refused(cli, query):
    made_up("s", "teg", [0.5])
    stored = contents()
    code, out, err = cli("sql", query)
    assert (code, out) == (2, "")
    assert err.startswith("Error: ")
    assert contents() == stored
    assert not Path("leak.csv").exists()


def test_sql_formats_keep_text_as_text(cli):
    query = "SELECT '1e5' AS id, '=1+1' AS name, -0.5 AS x, NULL AS y"
    assert "1e5" in cli("sql", query).out
    assert cli("sql", query, "--format", "CSV").out == "id,name,x,y\n1e5,'=1+1,-0.5,\n"
    assert json.loads(cli("sql", query, "--format", "json").out) == [
        {"id": "1e5", "name": "=1+1", "x": -0.5, "y": None}
    ]
    assert cli("sql", "PIVOT published ON shot USING count(*) GROUP BY source").code == 0
    assert cli("sql", "SELECT now() FROM range(1)").code == cli("sql", "FROM runs").code == 0


def test_every_table_view_and_column_is_described():
    described = describe_schema(DATABASE)
    names = {name for (name,) in rows("SHOW TABLES")} - {"schema_version"}
    assert {relation.name for relation in described} == names
    for relation in described:
        columns = [row[:2] for row in rows(f"DESCRIBE {relation.name}")]
        assert [(name, kind) for name, kind, comment in relation.columns if comment] == columns
