"""Which runs get a suite's [[tuned]] values, and what its table says of them."""

import pytest

import fsbench
from fsbench.protocol.splits import fingerprint_without_test
from fsbench.runner.plan import make_plan
from fsbench.suite.suite import load_suite
from tests.support import write_suite

pytestmark = pytest.mark.usefixtures("cli")


def table(entry="propagate", trials=20, params="hops = 1", more=""):
    keys = f"entry = '{entry}'\ndataset = 'synthetic-nodes'\ntrials = {trials}"
    return f"[[tuned]]\n{keys}\nparams = {{ {params} }}\n{more}\n"


def runs(path, **options):
    return [*make_plan(load_suite(path, seeds=1, **options)).runs.values()]


def test_the_order_is_defaults_tuned_params_and_set():
    tuned = table("teg", params="lr = 0.1, gamma = 0.1, width = 1")
    path = write_suite(methods="teg", extra=f"{tuned}[params.teg]\ngamma = [0.2, 0.5]\nwidth = 2")
    assert [run.changed_params for run in runs(path, assignments=["teg.width=3"])] == [
        {"lr": 0.1, "gamma": 0.2, "width": 3},
        {"lr": 0.1, "width": 3},
    ]


def test_a_row_whose_tuned_values_are_all_overridden_is_untuned(caplog):
    path = write_suite(extra=table())
    same, other = (runs(path, assignments=[f"propagate.hops={hops}"])[0] for hops in (1, 2))
    assert (same.tuning.trials, other.tuning.trials) == (20, 0)
    assert caplog.text.count("overrides the tuned hops") == 1


def test_a_tuned_run_is_the_run_with_those_parameters():
    by_hand = runs(write_suite(extra="[params.propagate]\nhops = 1"))
    assert [run.id for run in runs(write_suite(extra=table()))] == [run.id for run in by_hand]


def test_a_study_serves_other_ways_and_shots_and_nothing_else(caplog):
    keys = {"ways": [2, 3], "shots": [1, 2], "splits": 2, "availability": [[100, 100], [50, 10]]}
    for run in runs(write_suite(extra=table(more="way = 5\nshot = 5"), **keys)):
        is_its_own = (run.setting.split, run.setting.class_percent) == (0, 100)
        assert run.changed_params == ({"hops": 1} if is_its_own else {})
    assert "another availability, class split" in caplog.text
    assert runs(write_suite(extra=table(), holdout=2))[0].changed_params == {}


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        ("method_version = '0'", "the method has changed"),
        ("method = 'teg'", "the method has changed"),
        ("fingerprint = '0'", "the data or its split has changed"),
    ],
)
def test_a_stale_study_leaves_the_row_untuned_and_marked(more, cause, cli):
    outcome = cli("run", write_suite(extra=table(params="removed = 1", more=more)))
    assert (outcome.code, cause in outcome.err, outcome.out.count("°")) == (0, True, 2)
    assert fsbench.table(suite="small").params.tolist() == [""]


def test_the_last_table_that_holds_is_used():
    own = fingerprint_without_test(fsbench.load_dataset("synthetic-nodes"), 0)
    tables = [
        table(params="hops = 0"),
        table("Propagate", params="Hops = 3", more=f"Fingerprint = '{own}'"),
        table(params="hops = 4", more="method_version = '0'"),
        table("not-in-this-suite"),
    ]
    assert runs(write_suite(extra="".join(tables)))[0].changed_params == {"hops": 3}


def test_tables_name_the_budgets_and_warn_if_they_differ(cli):
    variants = "".join(f"[variants.{name}]\nmethod = 'protonet'\nsteps = 0\n" for name in "abc")

    def report(*tables):
        suite = write_suite("node-leaderboard", variants + "".join(tables), methods=[*"abc"])
        outputs = cli("run", suite), cli("report", "--table=leaderboard"), cli("compare", "a", "b")
        return [" ".join(outcome.out.split()) for outcome in outputs]

    for text in report(table("a", params="width = 8"), table("b", 5, "width = 4")):
        assert "a with 20 trials; b with 5 trials" in text
        assert "Tuning budgets differ on synthetic-nodes" in text
    own, board, _ = report(table("a", params=""), table("b", 5, "", "exhaustive = true"))
    for text in (own, board):
        assert "budgets differ" not in text
        assert "° Not tuned, since no study matches the method, data and setting: c on" in text
    assert "uned" not in report()[0]


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        ("[[tuned]]\nentry = 'teg'", "[[tuned]]: `dataset` is missing"),
        ("tuned = true", "headed [[tuned]]"),
        (table(more="trails = 1"), "Did you mean 'trials'"),
        (table(params="hop = 1"), "[[tuned]] for propagate on synthetic-nodes: Unknown parameter"),
        (table(params="hops = [1, 2]"), "`hops` holds [1, 2]"),
    ],
)
def test_a_bad_table_is_refused(extra, message, cli):
    outcome = cli("run", write_suite(extra=extra))
    assert (outcome.code, message in outcome.err) == (2, True), outcome.err
