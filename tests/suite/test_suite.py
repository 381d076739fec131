from dataclasses import replace
from pathlib import Path

import pytest

from fsbench.methods.node.teg import TEG
from fsbench.methods.registry import built_in_methods
from fsbench.runner.plan import make_plan
from fsbench.suite.locate import shipped_suites
from fsbench.suite.runs import sweep_points
from fsbench.suite.suite import load_suite
from tests.support import write_suite

pytestmark = pytest.mark.usefixtures("cli")


def ids(path, **options):
    return set(make_plan(load_suite(path, **options)).runs)


def changed(path, **options):
    plan = make_plan(load_suite(path, **options))
    runs = [(link.label, plan.runs[link.run_id]) for link in plan.invocation.suite_runs]
    return {(label, run.source.name): run.changed_params for label, run in runs}


# The generated graphs have too few test classes for these.
ON_COIL_DEL = "coil-del", "graph-leaderboard-tuned", "robustness"
# One has only values, and the other would embed two real datasets.
UNPLANNED = "tuned", "transfer"


@pytest.mark.parametrize("name", sorted(shipped_suites().keys() - {*ON_COIL_DEL, *UNPLANNED}))
def test_shipped_suites_are_feasible(name):
    suite = load_suite(name)
    assert all(sweep_points(suite, source) for source in suite.sources)
    plan = make_plan(load_suite(name, datasets=["synthetic-nodes", "synthetic-graphs"], seeds=1))
    assert plan.runs
    assert not plan.skipped


@pytest.mark.parametrize("name", ON_COIL_DEL)
def test_shipped_suites_on_real_data_are_feasible(name, real_dataset):
    suite = load_suite(name, seeds=1)
    for source in suite.sources:
        real_dataset(source.name)
    plan = make_plan(suite)
    assert plan.runs
    assert not plan.skipped


@pytest.mark.parametrize("task", ["node", "graph"])
def test_a_leaderboard_has_every_method_of_its_task(task):
    plan = make_plan(load_suite(f"{task}-leaderboard", datasets=[f"synthetic-{task}s"], seeds=1))
    expected = {name for name, method in built_in_methods().items() if method.task == task}
    assert {link.label for link in plan.invocation.suite_runs} >= expected


def test_every_axis_is_expanded_and_methods_meet_their_own_task():
    path = write_suite(
        datasets=["synthetic-nodes", "synthetic-graphs"],
        methods=["teg", "graph-size"],
        ways=[2, 3],
        shots=[1, 2, 2],
        availability=[[100, 100], [50, 0.5]],
        seeds=[7, 3, 9],
        extra="[params.teg]\ngamma = [0.1, 0.2]\nresidual = [true, false]",
    )
    runs = make_plan(load_suite(path)).runs.values()
    assert len(runs) == load_suite(path).size == (4 + 1) * 2 * 2 * 2 * 3
    assert {(run.method.name, run.source.name, run.seed) for run in runs} == {
        (*pair, seed)
        for pair in [("teg", "synthetic-nodes"), ("graph-size", "synthetic-graphs")]
        for seed in (3, 7, 9)
    }


def test_the_way_defaults_to_the_number_of_test_classes():
    runs = make_plan(load_suite(write_suite(ways=None))).runs.values()
    assert {run.setting.way for run in runs} == {12}


def test_layers_of_parameters():
    path = write_suite(
        datasets=["synthetic-nodes", "synthetic-large"],
        methods=["teg", "mine"],
        extra="""
        [params.teg]
        lr = 0.1
        gamma = 0.1
        [params.teg.synthetic-large]
        lr = 0.2
        [variants.mine]
        method = "teg"
        gamma = [1]
        """,
    )
    assert changed(
        path, assignments=["teg.steps=3", "mine.normalize=NONE", "teg.residual=True"]
    ) == {
        ("teg", "synthetic-nodes"): {"lr": 0.1, "gamma": 0.1, "steps": 3},
        ("teg", "synthetic-large"): {"lr": 0.2, "gamma": 0.1, "steps": 3},
        ("mine (gamma=1.0)", "synthetic-nodes"): {
            "lr": 0.1,
            "gamma": 1,
            "steps": 3,
            "normalize": "none",
        },
        ("mine (gamma=1.0)", "synthetic-large"): {
            "lr": 0.2,
            "gamma": 1,
            "steps": 3,
            "normalize": "none",
        },
    }


def test_ids_ignore_spelling_order_defaults_and_the_suite():
    plain = ids(write_suite(methods=["teg"], extra="[params.teg]\nlr = 1.0\nsteps = 3"))
    Path("other.toml").write_bytes(
        b"\xef\xbb\xbfSEEDS = [1, 0]\r\nEpisodes = 5\r\nshots = 2\r\nways = [3]\r\n"
        b"availability = [[100.0, 100]]\r\nmethods = 'Same'\r\ndatasets = [' Synthetic-Nodes']\r\n"
        b"[Variants.same]\r\nMethod = 'TEG'\r\nSteps = 3\r\nLR = 1\r\n"
        b"gamma = 0.5\r\nnormalize = 'Layer'"
    )
    assert ids("other.toml") == plain


def test_adding_a_parameter_changes_no_id_but_a_new_version_does(monkeypatch):
    path = write_suite(methods=["teg"])
    before = ids(path)

    class Params(TEG.Params):
        added: int = 1

    monkeypatch.setattr(TEG, "Params", Params)
    assert ids(path) == before
    monkeypatch.setattr(TEG, "version", TEG.version + 1)
    assert not ids(path) & before


@pytest.mark.parametrize(
    "change",
    [
        *({key: [4]} for key in ("ways", "shots", "seeds")),
        *({key: 4} for key in ("query", "episodes", "holdout")),
        {"availability": [[100, 50]]},
        {"extra": "[params.propagate]\nhops = 1"},
    ],
)
def test_whatever_changes_a_result_changes_its_id(change):
    assert not ids(write_suite()) & ids(write_suite(**change))


def test_data_and_split_are_part_of_an_id():
    suite = load_suite(write_suite())
    [source] = suite.sources
    dataset = source.load()
    variants = [
        dataset,
        replace(dataset, labels=dataset.labels[::-1]),
        replace(dataset, split=replace(dataset.split, test=dataset.split.test[1:])),
        replace(dataset, inputs=replace(dataset.inputs, features=2 * dataset.inputs.features)),
    ]
    plans = [
        make_plan(replace(suite, sources=[replace(source, build=lambda d=d: d)])) for d in variants
    ]
    assert len({run_id for plan in plans for run_id in plan.runs}) == 2 * len(variants)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"shot": 1}, "Did you mean 'shots'?"),
        ({"Shots": 1}, "'shots' is given twice"),
        ({"methods": ["tge"]}, "Did you mean 'teg'?"),
        ({"methods": None}, "`methods` is missing"),
        ({"methods": []}, "`methods` holds []"),
        ({"methods": ["faith"]}, "the methods classify graphs"),
        ({"datasets": ["enzyme"]}, "Did you mean 'enzymes'?"),
        ({"measure": ["anchor"]}, "Did you mean 'anchors'?"),
        ({"measure": ["anchors"]}, "needs the method teg"),
        ({"ways": [1]}, "`ways` holds 1"),
        ({"shots": [0]}, "`shots` holds 0"),
        ({"shots": ["5"]}, "`shots` holds '5'"),
        ({"seeds": 0}, "count from 1 up"),
        ({"seeds": True}, "count from 1 up"),
        ({"availability": [50, 10]}, "pair of percentages"),
        ({"availability": [[50, 101]]}, "`availability` holds 101"),
        ({"ways": [13]}, "13-way needs 13 test classes, and there are 12"),
        ({"seeds": 10**12}, "1,000,000,000,000 runs, and the limit is 100,000"),
        ({"plugins": ["gone.py"]}, "gone.py cannot be read"),
        (
            {"extra": "[params.teg]\ngama = 1"},
            "[params.teg]: Unknown teg parameter 'gama'. Did you mean 'gamma'?",
        ),
        ({"extra": "[params.teg.dbpl]\nlr = 1"}, "Did you mean 'dblp'?"),
        ({"extra": "[params.propagate]\nhops = -1"}, "`hops` holds -1"),
        ({"extra": "[params.propagate]\nhops = []"}, "empty list"),
        ({"methods": ["teg"], "extra": "[params.teg]\nlr = nan"}, "`lr` holds nan"),
        (
            {"methods": ["teg"], "extra": "[params.teg]\nnormalize = 'centre'"},
            "Did you mean 'center'?",
        ),
        ({"extra": "[variants.TEG]\nmethod = 'teg'"}, "has this name"),
        ({"extra": "[variants.x]\nlr = 1"}, "which method it varies"),
        ({"extra": "[data.DBLP]\nformat = 'csv'"}, "has this name"),
        ({"extra": "[data.x]\nformat = 'cvs'"}, "Did you mean 'csv'?"),
        ({"extra": "oops"}, "is not valid TOML"),
    ],
)
def test_mistakes_get_one_message_before_any_work(cli, keys, words):
    code, out, err = cli("run", write_suite(**keys), "--dry-run")
    assert (code, out, len(err.splitlines())) == (2, "", 1)
    assert words in err
    assert not Path("results").exists()


def test_a_vast_sweep_is_counted_and_not_expanded(cli):
    values = list(range(1, 1001))
    sweeps = "".join(f"{key} = {values}\n" for key in ("steps", "width", "patience", "lr"))
    path = write_suite(methods=["teg"], extra=f"[params.teg]\n{sweeps}")
    assert "2,000,000,000,000 runs" in cli("run", path).err


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["quickstrat"], "Did you mean 'quickstart'?"),
        (["suites/diversity.toml"], "name it: diversity"),
        (["quickstart", "--set", "steps=3"], "method.key=value"),
        (["quickstart", "--method", "protonets"], "Did you mean 'protonet'?"),
        (["quickstart", "--shard", "0/2"], "I from 1 to N"),
        (["quickstart", "--devices", "cuda:99"], "no device 'cuda:99'"),
    ],
)
def test_mistaken_options(cli, arguments, words):
    code, _, err = cli("run", *arguments)
    assert code == 2
    assert words in err
