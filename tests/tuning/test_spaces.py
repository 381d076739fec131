import math
from itertools import islice

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fsbench.methods.registry import built_in_methods
from fsbench.search import Range
from fsbench.suite.suite import load_suite
from fsbench.tuning.space import points, search_space
from fsbench.tuning.studies import plan_studies
from tests.support import write_plugin, write_suite

pytestmark = pytest.mark.usefixtures("cli")
shares = st.floats(0, 1, exclude_max=True)
BOTH = ["synthetic-nodes", "synthetic-graphs"]


def space_of(path):
    suite = load_suite(path)
    return search_space(suite.entries[0], suite.file.search, "synthetic-nodes")


def tried(path, budget, seed=0):
    plan = plan_studies(load_suite(path), budget, seed)
    return [trial.draws[0].changed_params for trial in plan.trials.values()]


@given(st.floats(1e-9, 1e3), st.floats(1e-6, 1e6), st.booleans(), shares)
def test_a_rounded_value_stays_in_its_range_and_near_its_place(low, growth, log, share):
    span = Range(low, low * (1 + growth), log)
    assert span.low <= span.value_at(share) <= span.high
    assert span.share_of(span.value_at(share)) == pytest.approx(share, abs=0.01)


@pytest.mark.parametrize("log", [False, True])
def test_whole_numbers_reach_both_ends(log):
    values = [Range(1, 4, log).value_at(n / 1000) for n in range(1000)]
    assert set(values) == {1, 2, 3, 4}
    assert values.count(1) == (math.ceil(1000 * math.log(2, 5)) if log else 250)


def test_the_points_are_pinned():
    """Stored trials are found again only while SciPy's sequence stays the same."""
    space = {"lr": Range(1e-4, 1e-2, log=True), "width": [16, 32, 64]}
    assert [tuple(point.values()) for point in islice(points(space, 0), 3)] == [
        (0.00377, 32),
        (0.000463, 64),
        (0.000182, 16),
    ]


@pytest.mark.parametrize("name", built_in_methods())
def test_a_built_in_searches_all_its_parameters_or_up_to_seven(name):
    path = write_suite(methods=name, datasets=BOTH)
    space, method = space_of(path), built_in_methods()[name]
    assert len(space) <= 7
    assert bool(space) == bool(method.Params.model_fields)
    assert ("feature_scaling" in space) == (method.task == "node")
    assert ("lr" in space) == ("lr" in method.Params.model_fields)
    trials = tried(path, 20)
    assert len({str(params) for params in trials}) == len(trials)
    assert len(trials) == {"wl": 12, "graphlet": 2, "propagate": 18}.get(name, 20 if space else 1)


def test_the_defaults_come_first_and_a_larger_budget_only_adds():
    path = write_suite(methods="teg")
    assert tried(path, 5)[0] == {}
    assert tried(path, 5) == tried(path, 30)[:5]
    assert tried(path, 5)[1:] != tried(path, 5, seed=1)[1:]


def test_even_the_rarest_value_of_a_small_space_is_tried():
    extra = "[search.propagate]\nhops = {low = 1, high = 900, log = true}\nfeature_scaling = 'L2'"
    hops = [params.get("hops", 2) for params in tried(write_suite(extra=extra), 1000)]
    assert sorted(hops) == [*range(1, 901)]


def test_a_plugin_gets_the_optimisers_ranges_and_adds_its_own():
    params = "class Params(fsbench.EpisodicParameters):\n    lr: float = 0.003\n    width: int = 8"
    free = {"lr": Range(0.0003, 0.03, True), "weight_decay": Range(1e-6, 1e-2, True)}
    path = write_suite(methods="mine", plugins="mine.py")
    write_plugin(members=params)
    assert space_of(path) == free
    write_plugin(members=params + "\nsearch_space = {'width': fsbench.Range(4, 16)}")
    assert space_of(path) == free | {"width": Range(4, 16)}
    write_plugin()
    assert space_of(path) == {}


def test_the_suite_replaces_ranges_and_what_it_fixes_is_not_searched(caplog):
    extra = """
        [params.gpn]
        lr = 0.1
        [params.gpn.synthetic-nodes]
        width = 4
        [search.GPN]
        Dropout = {LOW = 0, high = 0.2}
        steps = [5, 10]
        [variants.other]
        method = "gpn"
        feature_scaling = "l1"
        [search.other]
        steps = 7
        lr = [1, 2]
    """
    space = space_of(write_suite(methods="other", extra=extra))
    assert space == {"dropout": Range(0, 0.2), "steps": [7], "weight_decay": space["weight_decay"]}
    assert isinstance(space["dropout"].low, float)
    assert "`lr` is fixed" in caplog.text


def test_combinations_that_a_method_rules_out_take_no_trial():
    members = """
        class Params(fsbench.Parameters):
            width: int = 4
            heads: int = 2

            @pydantic.model_validator(mode="after")
            def divides(self):
                assert self.width % self.heads == 0
                return self

        search_space = {"width": [4, 9], "heads": [2, 3]}
    """
    write_plugin(top="import pydantic", members=members)
    assert tried(write_suite(methods="mine", plugins="mine.py"), 9) == [
        {},
        {"width": 9, "heads": 3},
    ]


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        ("[search.teg]\ngama = [0.1]", "Did you mean 'gamma'"),
        ("[search.tge]\ngamma = [0.1]", "Did you mean 'teg'"),
        ("[search.teg]\ngamma = []", "empty list"),
        ("[search.teg]\ngamma = {low = 0.5, high = 0.5}", "range is empty"),
        ("[search.teg]\ngamma = {low = 0.6, high = 0.5}", "range is reversed"),
        ("[search.teg]\ngamma = {low = 0, high = 2}", "less than or equal to 1"),
        ("[search.teg]\ngamma = {low = 0}", "`high` is missing"),
        ("[search.teg]\ngamma = {min = 0, max = 1}", "Choose from: low, high, log"),
        ("[search.teg]\nlr = {low = 0, high = 1, log = true}", "must start above 0"),
        ("[search.teg]\nlr = {low = 1, high = inf}", "`high` holds inf"),
        ("[search.teg]\nwidth = {low = 1.5, high = 8}", "valid integer"),
        ("[search.teg]\nresidual = {low = 0, high = 1}", "valid boolean"),
        ("[search.teg]\nnormalize = {low = 0, high = 1}", "'layer', 'center' or 'none'"),
        ("[search.teg]\nnormalize = ['layer', 'batch']", "Unknown `normalize` value 'batch'"),
        ("[search.teg]\nlr = [[0.1, 1]]", "a list of values"),
        ("[params.teg]\ngamma = [0.1, 0.2]", "a sweep cannot be tuned"),
    ],
)
def test_a_bad_search_is_refused_before_any_data_is_read(extra, message, cli, tmp_path):
    suite = write_suite(methods="teg", datasets="stacks", extra=extra)
    outcome = cli("tune", suite, "--trials=2", "--out=out.toml")
    assert (outcome.code, message in outcome.err) == (2, True), outcome.err
    assert [file.name for file in tmp_path.iterdir()] == [suite.name]


def test_a_plugins_member_of_that_name_stops_only_tuning(cli):
    write_plugin(members="def search_space(self): ...")
    suite = write_suite(methods="mine", plugins="mine.py")
    assert cli("run", suite).code == 0
    assert "Make it a dictionary" in cli("tune", suite, "--trials=2", "--out=out.toml").err
