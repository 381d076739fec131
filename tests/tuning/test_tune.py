import tomllib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import fsbench
from fsbench.data.catalogue import CATALOGUE
from fsbench.data.generated import generate_nodes
from fsbench.methods.evaluation import predictor
from fsbench.methods.fitting import fitted
from fsbench.methods.registry import available_methods
from fsbench.protocol.problem import Problem
from fsbench.protocol.scoring import mean_accuracy
from fsbench.protocol.setting import Setting
from fsbench.runner import validating
from tests.support import contents, rows, write_plugin, write_suite

OUT = Path("out.toml")
BRIEF = "[params.protonet]\nsteps = 6\nvalidate_every = 2"
SIGNED = """
    class Params(fsbench.Parameters):
        sign: float = -1

    search_space = {"sign": [-1, 0, 1]}
"""


@pytest.fixture
def tune(cli, monkeypatch):
    monkeypatch.setattr("fsbench.protocol.problem.TRIAL_EPISODES", 20)

    def tune(suite, trials=3, *flags):
        return cli("tune", suite, f"--trials={trials}", f"--out={OUT}", *flags)

    return tune


@pytest.fixture
def use_data(monkeypatch):
    """Puts a dataset in the place of synthetic-nodes."""

    def use(dataset=None, **sizes):
        dataset = dataset or generate_nodes(nodes=400, features=200, **sizes)
        source = replace(CATALOGUE["synthetic-nodes"], build=lambda: dataset)
        monkeypatch.setitem(CATALOGUE, "synthetic-nodes", source)
        return dataset

    return use


def tuned(path=OUT):
    return tomllib.loads(path.read_text())["tuned"]


def signed_suite(fit="", **keys):
    write_plugin(members=SIGNED, fit=f"self.sign = self.params.sign\n{fit}")
    return write_suite(**{"methods": "mine", "plugins": "mine.py"} | keys)


def prose(outcome):
    return " ".join(outcome.out.split())


def test_the_best_values_are_written_and_then_run(tune, cli):
    suite = signed_suite(methods=["mine", "propagate"], shots=[1, 2], ways=[3, 4])
    outcome = tune(suite, 4)
    assert (outcome.code, "best so far" in outcome.err) == (0, True)
    mine, propagate = tuned()
    assert (mine["params"], mine["trials"], mine["exhaustive"]) == ({"sign": 1}, 3, True)
    assert (propagate["trials"], propagate["way"], propagate["shot"]) == (4, 3, 2)
    assert rows("SELECT (FROM trials SELECT count(*)), (FROM runs SELECT count(*))") == [(7, 0)]

    table = prose(cli("run", OUT))
    assert "mine with 3 trials (the whole space); Propagate with 4 trials" in table
    assert "budgets differ" not in table
    assert rows("SELECT count(*), min(test_accuracy) > 0.4 FROM runs WHERE method = 'mine'") == [
        (8, True)
    ]


@pytest.mark.parametrize("classes", [(8, 3, 4), (8, 0, 4)])
def test_the_test_classes_play_no_part(classes, tune, use_data, monkeypatch):
    monkeypatch.delattr("fsbench.protocol.conditions.draw_episodes")  # which draws all tests
    suite = write_suite(methods=["protonet", "propagate"], extra=BRIEF)
    dataset = use_data(classes=classes)

    def written_after_scrambling(classes):
        labels, hidden = dataset.labels.copy(), np.isin(dataset.labels, classes)
        labels[hidden] = np.random.default_rng(0).permutation(labels[hidden])
        use_data(replace(dataset, labels=labels))
        outcome = tune(suite)
        assert (outcome.code, "6 done, 0 already" in outcome.err) == (0, True)
        return OUT.read_text()

    plain = written_after_scrambling([])
    accuracies = [table["validation_accuracy"] for table in tuned()]
    assert written_after_scrambling(dataset.split.test) == plain
    written_after_scrambling([*dataset.split.train, *dataset.split.validation])
    assert all(
        new["validation_accuracy"] < old for new, old in zip(tuned(), accuracies, strict=True)
    )


def test_a_trial_is_scored_on_other_episodes_than_chose_its_weights(cli):
    cli("tune", write_suite(methods="protonet", extra=BRIEF), "--trials=1", f"--out={OUT}")
    params = {"steps": 6, "validate_every": 2}
    model = fsbench.fit("protonet", "synthetic-nodes", way=3, shot=2, params=params).model
    dataset = fsbench.load_dataset("synthetic-nodes")
    problem = Problem(dataset, Setting(3, 2), seed=0)
    scored, selecting = problem.trial_episodes, problem.validation_episodes
    assert rows("SELECT validation_accuracy FROM trials") == [
        (pytest.approx(mean_accuracy(predictor(model), scored)),)
    ]
    assert len(scored.episodes) == 200
    assert set(scored.classes.unique().tolist()) <= set(dataset.split.validation)
    assert not set(scored.episodes.seeds.tolist()) & set(selecting.episodes.seeds.tolist())


def test_it_resumes_continues_and_shards_to_the_same_file(tune, cli, monkeypatch):
    suite, real = write_suite(), validating.fitted
    tune(suite, 8, "--db=whole.duckdb")
    expected = OUT.read_text()
    OUT.unlink()

    def interrupted(method, params, *others, **options):
        if params != method.Params():
            raise KeyboardInterrupt
        return real(method, params, *others, **options)

    with monkeypatch.context() as patch:
        patch.setattr(validating, "fitted", interrupted)
        assert (tune(suite).code, OUT.exists()) == (130, False)
    assert "2 to do, 1 already done" in tune(suite, 3, "--dry-run").out
    assert "2 done, 1 already done" in tune(suite).err
    assert "5 done, 3 already done" in tune(suite, 8).err
    assert OUT.read_text() == expected

    OUT.unlink()
    for shard in (1, 2):
        assert "not written yet" in tune(suite, 8, f"--shard={shard}/2", f"--db={shard}.duckdb").err
    assert not OUT.exists()
    cli("db", "import", "2.duckdb", "--db=1.duckdb")
    assert "0 done, 8 already done" in tune(suite, 8, "--db=1.duckdb").err
    assert OUT.read_text() == expected


def test_a_smaller_budget_ignores_the_later_trials(tune, cli):
    suite = signed_suite()
    tune(suite, 3)
    tune(suite, 1)
    assert [(table["trials"], table["params"]) for table in tuned()] == [(1, {"sign": -1})]
    assert fsbench.table("tuning").trials.tolist() == [1]


def test_trials_survive_an_export(tune, cli):
    tune(write_suite())
    cli("db", "export", "export")
    for is_first in (True, False):
        outcome = cli("db", "import", "export", "--db=other.duckdb")
        assert (outcome.code, "3 trials added" in outcome.out) == (0, is_first)
    tables = "trials", "studies"
    assert contents(Path("other.duckdb"), tables) == contents(tables=tables)


@pytest.mark.parametrize(
    "fault", ["self.sign = float('nan')", "training.log('loss', float('inf'))"]
)
@pytest.mark.parametrize("flags", [(), ("--debug",)])
def test_a_diverged_trial_is_a_bad_one_and_is_not_repeated(fault, flags, tune):
    suite = signed_suite(fit=f"if self.sign == 1: {fault}")
    outcome = tune(suite, 3, *flags)
    assert (outcome.code, "1 diverged, 0 skipped, 0 failed" in outcome.err) == (0, True)
    assert [(table["trials"], table["params"]) for table in tuned()] == [(3, {"sign": 0})]
    assert "3 already done" in tune(suite).err


def test_a_failed_trial_is_shown_is_not_counted_and_is_tried_again(tune, cli):
    suite = signed_suite(
        fit="assert self.sign != 1 or __import__('os').path.exists('mended'), 'Oh'"
    )
    outcome = tune(suite)
    assert (outcome.code, "1 trial of mine failed: AssertionError: Oh" in outcome.out) == (1, True)
    assert ("2 of 3" in outcome.out, tuned()[0]["trials"]) == (True, 2)
    assert "Traceback" in cli("status").out
    Path("mended").touch()
    assert (tune(suite).code, tuned()[0]["params"]) == (0, {"sign": 1})
    Path("mended").unlink()
    assert (tune(suite, 3, "--rerun").code, tuned()[0]["params"]) == (1, {"sign": 1})


def test_a_method_that_always_diverges_is_not_written(tune):
    outcome = tune(signed_suite(fit="self.sign = float('nan')"))
    assert (outcome.code, "No trial of mine" in outcome.err, OUT.exists()) == (1, True, False)


@pytest.mark.parametrize(("train", "held_out"), [(6, 2), (9, 3)])
def test_without_validation_classes_three_draws_are_held_out(train, held_out, tune, cli, use_data):
    dataset = use_data(classes=(train, 0, 4))
    members = "class Params(fsbench.Parameters):\n    steps: int = 1000\n    width: int = 1"
    write_plugin(members=members, fit="training.kept_step = training.examples.sum() % 1000")
    suite = write_suite(methods="mine", plugins="mine.py")
    assert f"three draws of {held_out} held-out" in prose(tune(suite, 1, "--set=mine.width=4"))
    method = available_methods([Path("mine.py")])["mine"].load()
    problems = [Problem(dataset, Setting(3, 2, holdout=held_out), seed) for seed in range(3)]
    models = [fitted(method, method.Params(), problem) for problem in problems]
    scores = map(mean_accuracy, map(predictor, models), (p.trial_episodes for p in problems))
    [table], steps = tuned(), np.median([model.kept_step for model in models])
    assert table["validation_accuracy"] == pytest.approx(np.mean([*scores]), abs=1e-4)
    assert "not the defaults. mine: width=4." in prose(cli("run", OUT))
    final = "available_classes, holdout, (params ->> 'steps')::INT, (params ->> 'width')::INT"
    assert rows(f"SELECT DISTINCT {final} FROM runs") == [(train, 0, steps, 4)]


def test_too_few_classes_are_refused_or_beside_other_data_skipped(tune, use_data):
    use_data(classes=(5, 0, 4))
    outcome = tune(write_suite())
    assert (outcome.code, "needs 6 training classes" in outcome.err) == (2, True)
    assert not Path("results").exists()
    both = {"datasets": ["synthetic-nodes", "synthetic-graphs"], "methods": ["propagate", "wl"]}
    assert "Nothing is tuned on synthetic-nodes" in tune(write_suite(**both), 1).err
    assert [table["entry"] for table in tuned()] == ["wl"]


def test_one_held_out_class_is_refused_where_selection_needs_it(tune, cli, use_data):
    use_data(classes=(8, 0, 4))
    suite = write_suite(holdout=1)
    outcome = tune(suite)
    assert (outcome.code, "gives no validation episode" in outcome.err) == (2, True)
    outcome = cli("run", suite)
    assert (outcome.code, "gives no validation episode" in outcome.err) == (0, True)
    assert "2 or more" in cli("report", "--suite", suite, "--select=validation").err


def test_each_availability_and_split_has_its_own_study(tune):
    keys = {"availability": [[100, 100], [50, 10]], "splits": 2}
    tune(write_suite(methods=["protonet", "propagate"], extra=BRIEF, **keys), 1)
    assert len({(t["entry"], t.get("split"), *t["availability"]) for t in tuned()}) == 8
    assert rows("SELECT entry, class_percent, split FROM trials ORDER BY ALL") == [
        *(("propagate", 100, split) for split in (0, 1)),  # it reads no labels
        *(("protonet", percent, split) for percent in (50, 100) for split in (0, 1)),
    ]


def test_inductive_runs_have_their_own_study(tune, cli):
    tune(write_suite(), 1)
    assert (
        cli("run", write_suite("both", extends=str(OUT), inductive=[False, True])).out.count("°")
        == 2
    )
    tune(write_suite(inductive=True), 1)
    assert [table.get("inductive") for table in tuned()] == [None, True]
    assert fsbench.table("tuning").inductive.tolist() == [False, True]


def test_a_variant_is_tuned_under_its_own_name(tune):
    extra = (
        "[variants.'a \"b\"']\nmethod = 'propagate'\n[variants.raw]\nmethod = 'propagate'\nhops=0"
    )
    assert tune(write_suite(methods=["propagate", 'a "b"', "raw"], extra=extra)).code == 0
    own, twin, raw = tuned()
    assert twin == own | {"entry": 'a "b"'}
    assert (raw["fixed"], raw["exhaustive"]) == ({"hops": 0}, True)


def test_the_file_gathers_what_was_tuned_apart(tune):
    suite = signed_suite(methods=["mine", "propagate"])
    for trials, method in (1, "mine"), (2, "propagate"), (3, "mine"):
        tune(suite, trials, f"--method={method}")
    assert [(table["entry"], table["trials"]) for table in tuned()] == [
        ("mine", 3),
        ("propagate", 2),
    ]


def test_only_its_own_unedited_file_is_overwritten(tune, cli):
    suite = write_suite()
    tune(suite, 1)
    written = OUT.read_text()
    OUT.write_bytes(b"\xef\xbb\xbf" + written.replace("\n", "\r\n").encode())
    assert (tune(suite, 1).code, OUT.read_text()) == (0, written)
    assert "has the tuned values of small.toml" in tune(write_suite("other")).err
    assert "is the suite" in tune(OUT).err
    assert "one that it extends" in tune(write_suite("heir", extends=str(OUT))).err
    for content in (written.encode() + b"# mine", b"seeds = 3", b"", b"\xff\xfe"):
        OUT.write_bytes(content)
        outcome = tune(suite)
        assert (outcome.code, "not overwritten" in outcome.err) == (2, True)
        assert OUT.read_bytes() == content
    Path("folder.toml").mkdir()
    for out in ("folder.toml", "small.toml/x.toml", "results/fsbench.duckdb"):
        assert cli("tune", suite, "--trials=2", f"--out={out}").code == 2
    assert rows("SELECT count(*) FROM trials") == [(1,)]


def test_the_tuning_table_shows_gain_values_edges_and_budgets(tune, cli):
    assert "fsbench tune" in cli("report", "--table=tuning").err
    suite = signed_suite(methods=["mine", "propagate"])
    tune(suite, 3, "--method=mine")
    tune(suite, 2, "--method=propagate")
    table = prose(cli("report", "--table=tuning"))
    assert "mine: sign=1.0^." in table
    assert "Tuning budgets differ on synthetic-nodes (generated)" in table
    assert table in prose(cli("report"))
    mine = fsbench.table("tuning").set_index("entry").loc["mine"]
    [(first, best)] = rows(
        "SELECT arg_min(validation_accuracy, trial), max(validation_accuracy) FROM trials "
        "WHERE entry = 'mine'"
    )
    assert [mine.default_accuracy, mine.best_accuracy] == pytest.approx([100 * first, 100 * best])
    for ending in ("tex", "md", "html", "csv"):
        assert cli("report", "--table=tuning", f"--out=table.{ending}").code == 0
