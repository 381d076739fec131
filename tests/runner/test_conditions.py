"""One fit, tested under several conditions."""

import pickle
from pathlib import Path

import pytest

import fsbench
from fsbench.hashing import checksum
from fsbench.runner import evaluating
from fsbench.store.weights import SavedFit, write_weights
from tests.support import contents, rows, write_plugin, write_suite

BRIEF = "[params.protonet]\nsteps = 4\n[params.maml]\nsteps = 1\n"
ALL = "[test]\nways = [3, 4]\nshots = [2, 5]\nsupport_noise = [0, 40]\nquery_imbalance = [0, 2]\n"


@pytest.fixture
def trainings(monkeypatch):
    done, real = [], evaluating.fitted

    def counted(method, *others, **options):
        done.append(method.name)
        return real(method, *others, **options)

    monkeypatch.setattr(evaluating, "fitted", counted)
    return done


def suite(test="", **keys):
    return write_suite(**{"methods": "protonet", "seeds": 1, "extra": BRIEF + test} | keys)


def prose(outcome):
    return " ".join(outcome.out.split())


def test_all_conditions_share_one_training_and_the_plain_one_keeps_its_id(cli, trainings):
    outcome = cli("run", suite(ALL), "--db=all.duckdb")
    assert (trainings, outcome.err.count("from the same fit")) == (["protonet"], 15)
    for words in (
        "trained 3-way 2-shot",
        "40% noise (1 of 2)",
        "40% noise (2 of 5)",
        "Dirichlet 2",
        "Noise: so many",
    ):
        assert words in prose(outcome)
    cli("run", suite())
    for view in ("results", "summary"):
        query = f"SELECT COLUMNS('_id|accuracy|mean|^way|^shot') FROM {view} ORDER BY ALL"
        assert rows(query, "all.duckdb") == rows(query) != []
    counts = "SELECT count(*), count(DISTINCT (train_way, train_shot)) FROM all_summary"
    assert rows(counts, "all.duckdb") == [(16, 1)]


def test_a_stored_run_is_what_its_fit_gives_in_python(cli):
    cli("run", suite(ALL, save="weights"))
    keys = {"way": 4, "shot": 5, "support_noise": 40, "query_imbalance": 2}
    where = " AND ".join(f"{key} = {value}" for key, value in keys.items())
    stored = fsbench.results(query=f"FROM all_results WHERE {where} ORDER BY episode")
    again = fsbench.load_fit(stored.run_id[0]).evaluate(**keys)
    assert again.accuracy.tolist() == stored.accuracy.tolist()
    assert again.class_total.tolist() == [[*totals] for totals in stored.class_total]
    assert {sum(totals) for totals in again.class_total} == {20}


def test_saved_weights_serve_a_later_invocation(cli, trainings):
    cli("run", suite(ALL), "--db=live.duckdb")
    cli("run", suite(save="weights"))
    curves, trainings[:] = contents(tables=["curves"]), []
    assert cli("run", suite(ALL)).err.count("from saved weights") == 15
    assert (trainings, contents(tables=["curves"])) == ([], curves)
    query = "SELECT run_id, test_accuracy, validation_accuracy, kept_step FROM runs ORDER BY ALL"
    assert rows(query) == rows(query, "live.duckdb")
    assert rows("SELECT count(DISTINCT (weights_hash, train_seconds)) FROM runs") == [(1,)]

    cli("run", suite("[test]\nshots = 3"), "--rerun")
    assert (trainings, rows("SELECT count(*), bool_or(restored) FROM runs")) == (
        ["protonet"],
        [(17, False)],
    )


def test_saved_weights_travel_to_a_worker_that_lacks_the_file(tmp_path):
    write_weights(tmp_path, "fit", b"weights")
    saved = SavedFit(tmp_path, "fit", checksum(b"weights"), None, 1.0, None)
    arrived = pickle.loads(pickle.dumps(saved))
    (tmp_path / "fit.safetensors").unlink()
    assert (saved.content, pickle.loads(pickle.dumps(arrived)).read()) == (None, b"weights")


def test_damaged_weights_or_a_method_that_cannot_be_restored_train_again(cli, trainings):
    write_plugin(fit="self.sign = 1 if training.can_validate else -1")
    keys = {"methods": ["protonet", "mine"], "plugins": "mine.py", "save": "weights"}
    cli("run", suite(**keys))
    [(fit_id,)] = rows("SELECT fit_id FROM runs WHERE method = 'protonet'")
    Path(f"results/fsbench.duckdb.weights/{fit_id}.safetensors").write_bytes(b"cut")
    outcome = cli("run", suite("[test]\nshots = 3", **keys))
    assert (outcome.code, len(trainings), "It was trained again" in outcome.err) == (0, 4, True)
    assert rows("SELECT min(test_accuracy) > 0.4 FROM runs WHERE method = 'mine'") == [(True,)]


def test_what_cannot_be_tested_is_skipped_with_its_reason(cli):
    outcome = cli(
        "run", suite("[test]\nways = [2, 4, 13]\nsupport_noise = [0, 10]", methods="maml")
    )
    assert (outcome.code, rows("SELECT way FROM runs WHERE status = 'done'")) == (0, [(2,)])
    for reason in ("cannot score 4", "13-way needs 13 test classes", "10% noise rounds to none"):
        assert reason in prose(outcome)


def test_training_may_have_a_larger_way_than_the_test_classes_allow(cli):
    assert "1 done" in cli("run", suite("[test]\nways = 3", ways=13)).err


def test_a_crash_under_one_condition_spares_the_others(cli):
    write_plugin(predict="assert episodes.support.shape[1] <= 3")
    outcome = cli("run", suite("[test]\nways = [4, 3]", methods="mine", plugins="mine.py"))
    assert outcome.code == 1
    assert rows("SELECT way, status FROM runs ORDER BY way") == [(3, "done"), (4, "failed")]
    outcome = cli("check", "mine.py")
    assert (outcome.code, "way_limited = True" in prose(outcome)) == (0, True)


def test_the_checks_notice_a_method_that_is_at_chance_at_another_shot(cli):
    write_plugin(predict="scores *= episodes.support.shape[2] in (1, 3)")
    assert "Tested 2-shot, it scored" in prose(cli("check", "mine.py"))


def test_an_untrained_fit_is_counted_once(cli):
    write_plugin(fit="training.kept_step = 0")
    path = suite("[test]\nshots = [1, 2, 3]", methods="mine", plugins="mine.py")
    assert "mine in 1 of 1 run." in prose(cli("run", path))


def test_comparisons_and_figures_keep_conditions_apart(cli):
    path = suite("[test]\nsupport_noise = [0, 50]", methods=["protonet", "propagate"])
    cli("run", path)
    cells = fsbench.table(suite=path).set_index(["label", "support_noise"])["mean"]
    assert cells["propagate", 50] < cells["propagate", 0] - 10
    assert "3-way 2-shot, 50% noise (1 of 2)" in prose(cli("compare", "protonet", "propagate"))
    for figure in ("robustness", "curves", "diversity"):
        assert cli("report", "--suite", path, "--figure", figure, "--out=figure.svg").code == 0
    assert cli("report", "--out=all.html").code == 0


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"test": "[test]\nsupport_noise = [101]"}, "[test]: `support_noise` holds 101"),
        ({"test": "[test]\nsupport_noise = -1"}, "`support_noise` holds -1"),
        ({"test": "[test]\nquery_imbalance = -0.5"}, "`query_imbalance` holds -0.5"),
        ({"test": "[test]\nquery_imbalance = nan"}, "`query_imbalance` holds nan"),
        ({"test": "[test]\nways = []"}, "`ways` holds []"),
        ({"test": "[test]\nshot = 1"}, "Did you mean 'shots'"),
        ({"test": "[test]\ndatasets = 'wordnte'"}, "Did you mean 'wordnet'"),
        ({"test": "[test]\ndatasets = 'wordnet'"}, "both need the same `text_model`"),
        ({"test": "[test]\ndatasets = 'enzymes'"}, "is for node datasets"),
        ({"inductive": True, "datasets": "enzymes", "methods": "pn"}, "is for node datasets"),
        ({"inductive": "yes"}, "`inductive` holds 'yes'"),
        ({"inductive": True, "methods": "teg", "measure": "anchors"}, "a suite of its own"),
    ],
)
def test_a_bad_condition_is_refused_before_any_work(keys, message, cli):
    outcome = cli("run", suite(**keys))
    assert (outcome.code, message in outcome.err) == (2, True), outcome.err
    assert not Path("results").exists()
