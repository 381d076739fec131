"""The results that ship with fsbench are those that today's code would produce."""

from types import SimpleNamespace

import pytest
from pydantic_core import to_jsonable_python

import fsbench
from fsbench.data.dataset import Split
from fsbench.files import shipped
from fsbench.report.studies import read_studies
from fsbench.store.database import reading
from fsbench.store.identities import IDENTITY_COLUMNS, stored_identity
from fsbench.store.transfer import import_from
from fsbench.suite.locate import read_toml, shipped_suites
from fsbench.suite.runs import Target, expand_runs, sweep_points
from fsbench.suite.suite import load_suite
from fsbench.tuning.space import search_space
from fsbench.tuning.studies import plan_studies
from fsbench.tuning.tuned_file import tuned_table

REFERENCE = shipped("results/reference")
TUNED_SUITES = [name for name in shipped_suites() if name.endswith("-tuned")]


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    database = tmp_path_factory.mktemp("reference") / "reference.duckdb"
    import_from(database, REFERENCE)
    return database


@pytest.fixture(scope="module")
def studies(database):
    with reading(database) as connection:
        return read_studies(connection)


@pytest.fixture(scope="module")
def query(database):
    return lambda sql: fsbench.results(database, sql)


def test_importing_them_fills_a_table(cli):
    assert cli("db", "import", "reference").code == 0
    assert "FAITH†" in cli("report", "--table", "1", "--published").out
    assert sum(file.stat().st_size for file in REFERENCE.iterdir()) < 15 * 10**6


def test_each_run_is_one_that_its_suite_asks_for_today(query, studies, monkeypatch):
    tuned_on = {study.asked.dataset: study.asked.fingerprint for study in studies}
    monkeypatch.setattr(
        "fsbench.suite.runs.fingerprint_without_test", lambda data, _: tuned_on[data.name]
    )
    # The stored fingerprints stand for the data, so neither it nor a text model is needed.
    monkeypatch.setattr("fsbench.data.own.sources.model_key", lambda name, _: name)
    fingerprints = query("SELECT DISTINCT dataset, dataset_fingerprint FROM runs").values
    targets = {name: Target(None, fingerprint, "") for name, fingerprint in fingerprints}
    stored = query("""
        SELECT suite, train_dataset, train_fingerprint, test_classes, list((label, run_id, seed))
        FROM runs LEFT JOIN suite_runs USING (run_id)
        JOIN datasets ON datasets.dataset = train_dataset
            AND datasets.dataset_fingerprint = train_fingerprint
        GROUP BY ALL""")
    assert len(stored)
    for name, dataset, fingerprint, test_classes, runs in stored.itertuples(index=False):
        suite = load_suite(name, datasets=[dataset])
        [source] = suite.sources
        loaded = SimpleNamespace(
            name=dataset,
            fingerprint=fingerprint,
            ids_hash="",
            split=Split.of((), (), range(test_classes)),
            members=dict.fromkeys(range(test_classes), range(100)),
        )
        asked = {
            (row.label, run.id, run.seed)
            for row in sweep_points(suite, source)
            for run in expand_runs(suite, row, source, loaded, targets)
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


def test_the_shipped_tuned_values_are_the_best_of_each_complete_study(studies):
    tables = read_toml(shipped_suites()["tuned"])["tuned"]
    expected = [tuned_table(study) for study in studies if study.is_complete]
    assert expected
    assert sorted(tables, key=str) == sorted(expected, key=str)


def of_suite(studies, suite):
    return [
        study
        for study in studies
        if study.asked.dataset in suite.file.datasets
        and (study.asked.class_percent, study.asked.label_percent) in suite.file.availability
    ]


def test_each_study_is_of_todays_method_and_space(studies):
    checked = 0
    for suite in map(load_suite, TUNED_SUITES):
        entries, own = {entry.name: entry for entry in suite.entries}, of_suite(studies, suite)
        assert {study.asked.entry for study in own} == entries.keys()
        for study in own:
            entry = entries[study.asked.entry]
            space = search_space(entry, suite.file.search, study.asked.dataset)
            assert study.asked.space == to_jsonable_python(space)
            assert {trial.method_version for trial in study.trials} <= {entry.method.version}
        checked += len(own)
    assert checked == len(studies)


@pytest.mark.parametrize("name", TUNED_SUITES)
def test_tuning_would_find_the_stored_trials(name, studies, real_dataset):
    for dataset in load_suite(name).file.datasets:
        real_dataset(dataset)
        suite = load_suite(name, datasets=[dataset])
        own = [study.asked for study in of_suite(studies, suite) if study.asked.dataset == dataset]
        planned = plan_studies(suite, max(len(one.trial_ids) for one in own), seed=0).studies
        assert sorted((one.trial_ids, one.fingerprint) for one in planned) == sorted(
            (one.trial_ids, one.fingerprint) for one in own
        )


def test_every_run_of_a_tuned_suite_has_a_complete_study(query, studies):
    complete = {
        (asked.entry, asked.dataset, asked.class_percent, asked.label_percent)
        for asked in (study.asked for study in studies if study.is_complete)
    }
    cells = query("""
        SELECT DISTINCT label, dataset, class_percent, label_percent
        FROM runs JOIN suite_runs USING (run_id) WHERE suite LIKE '%-tuned'""")
    assert len(cells)
    assert set(cells.itertuples(index=False, name=None)) <= complete
