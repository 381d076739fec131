"""The results that ship with fsbench are those that today's code would produce."""

from types import SimpleNamespace

import pytest

import fsbench
from fsbench.files import shipped
from fsbench.store.identities import IDENTITY_COLUMNS, stored_identity
from fsbench.store.transfer import import_from
from fsbench.suite.runs import expand_runs, sweep_points
from fsbench.suite.suite import load_suite

REFERENCE = shipped("results/reference")


@pytest.fixture(scope="module")
def query(tmp_path_factory):
    database = tmp_path_factory.mktemp("reference") / "reference.duckdb"
    import_from(database, REFERENCE)
    return lambda sql: fsbench.results(database, sql)


def test_importing_them_fills_a_table(cli):
    assert cli("db", "import", "reference").code == 0
    assert "FAITH†" in cli("report", "--table", "1", "--published").out
    assert sum(file.stat().st_size for file in REFERENCE.iterdir()) < 10 * 2**20


def test_each_run_is_one_that_its_suite_asks_for_today(query):
    stored = query("""
        SELECT suite, dataset, dataset_fingerprint, test_classes, list((label, run_id, seed))
        FROM runs LEFT JOIN suite_runs USING (run_id)
        JOIN datasets USING (dataset, dataset_fingerprint) GROUP BY ALL""")
    assert len(stored)
    for name, dataset, fingerprint, test_classes, runs in stored.itertuples(index=False):
        suite = load_suite(name, datasets=[dataset])
        [source] = suite.sources
        loaded = SimpleNamespace(
            fingerprint=fingerprint, ids_hash="", split=SimpleNamespace(test=range(test_classes))
        )
        asked = {
            (row.label, run.id, run.seed)
            for row in sweep_points(suite, source)
            for run in expand_runs(suite, row, source, loaded)
        }
        assert set(map(tuple, runs)) <= asked, f"{name} on {dataset} is stale"


def test_a_stored_runs_columns_give_its_id(query):
    runs = query(f"SELECT run_id, {IDENTITY_COLUMNS} FROM runs WHERE way IS NOT NULL")
    assert [stored_identity(row[1:]).run_id for row in runs.astype(object).values] == [*runs.run_id]


@pytest.mark.parametrize(("method", "name"), [("wl", "enzymes"), ("propagate", "clothing-20")])
def test_a_stored_run_gives_its_number_again(method, name, query, real_dataset):
    dataset = real_dataset(name)
    run = query(f"FROM runs WHERE method = '{method}' AND dataset = '{name}' AND status = 'done'")
    run = run.sort_values("run_id").iloc[0]
    assert dataset.fingerprint == run.dataset_fingerprint
    setting = {key: int(run[key]) for key in ("way", "shot", "query", "seed")}
    again = fsbench.evaluate(method, dataset, **setting).accuracy.mean()
    assert again == pytest.approx(run.test_accuracy, abs=0.001)
