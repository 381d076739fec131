from dataclasses import replace

import pytest

from fsbench.errors import Infeasible
from fsbench.methods.fitting import fitted
from fsbench.methods.registry import built_in_methods
from fsbench.protocol import problem as problems
from fsbench.protocol.scoring import collect_scores
from tests.plain.graphs import awkward_problem, graph_set

METHODS = {name: method for name, method in built_in_methods().items() if method.task == "graph"}
WITH_FEATURES = [name for name in METHODS if "features" in METHODS[name].Params.model_fields]


def scores(name, problem, **wanted):
    """Scores, which `collect_scores` checks for shape and finiteness, after brief training."""
    method, wanted = METHODS[name], {"steps": 2, "fine_tune_steps": 2} | wanted
    params = method.Params(
        **{key: wanted[key] for key in wanted if key in method.Params.model_fields}
    )
    return collect_scores(fitted(method, params, problem).evaluate, problem.test_episodes.episodes)


def with_graphs(problem, graphs):
    return problems.Problem(replace(problem.dataset, inputs=graphs), problem.setting, problem.seed)


@pytest.mark.parametrize("steps", [0, 2])
@pytest.mark.parametrize("name", METHODS)
def test_one_shot_with_a_smaller_way_in_validation(name, steps, monkeypatch):
    monkeypatch.setattr(problems, "VALIDATION_EPISODES", 2)
    scores(name, awkward_problem(shot=1, validation=(4, 5)), steps=steps, train_query=3)


@pytest.mark.parametrize("name", METHODS)
def test_graphs_that_are_all_one_node(name):
    scores(name, with_graphs(awkward_problem(), graph_set(*[(1, [])] * 72)))


@pytest.mark.parametrize("name", WITH_FEATURES)
def test_each_kind_of_features_is_used(name):
    degree, tags, attributes = (
        scores(name, awkward_problem(), features=kind) for kind in ("degree", "tags", "attributes")
    )
    assert not degree.equal(tags)
    assert not degree.equal(attributes)
    assert not tags.equal(attributes)


@pytest.mark.parametrize("name", WITH_FEATURES)
def test_missing_attributes_make_the_run_infeasible(name):
    problem = awkward_problem()
    bare = replace(problem.dataset.inputs, attributes=problem.dataset.inputs.attributes[:, :0])
    with pytest.raises(Infeasible, match="no node attributes"):
        scores(name, with_graphs(problem, bare), features="attributes")


@pytest.mark.parametrize("name", METHODS)
def test_training_ignores_the_graphs_of_other_classes(name):
    """Only the attributes of the validation classes' graphs change, and no episode holds those."""
    problem = awkward_problem()
    graphs = problem.dataset.inputs
    unseen = (problem.dataset.labels[graphs.graph_of_node] // 2 == 2)[:, None]
    changed = with_graphs(
        problem, replace(graphs, attributes=graphs.attributes + 50 * unseen.astype("f4"))
    )
    expected = scores(name, problem, features="attributes")
    assert (
        scores(name, changed, features="attributes") - expected
    ).abs().max() <= 1e-3 * expected.abs().max()
