"""How each method's cost grows with ten times the nodes, graphs or test episodes.

From the repository root: python -m benchmarks.growth [METHOD...]. All data here is generated.
"""

import os
from tempfile import TemporaryDirectory
from typing import NamedTuple

from tabulate import tabulate

from benchmarks.command import chosen
from benchmarks.timing import isolated, timed, timed_steps
from fsbench.data.generated import generate_graphs, generate_nodes
from fsbench.methods.base import Method
from fsbench.methods.fitting import fitted
from fsbench.methods.registry import built_in_methods
from fsbench.protocol.episodes import Episodes
from fsbench.protocol.problem import Problem
from fsbench.protocol.scoring import EPISODES_PER_BATCH, collect_scores
from fsbench.protocol.setting import Setting

NODES, GRAPHS_PER_CLASS, STEPS, FEW_EPISODES = 5000, 50, 20, 20

NOTE = f"""\
Each figure is a large cost over a small one, in CPU time or peak memory. The small data has
{NODES:,} nodes, or {GRAPHS_PER_CLASS} graphs in each class. "All" is set-up with an empty cache, \
{STEPS} steps and {FEW_EPISODES}
test episodes. Testing is timed for one batch of {EPISODES_PER_BATCH} episodes and for ten."""


class Cost(NamedTuple):
    step: float | None
    total: float


def generated_problem(task: str, scale: int, episodes: int) -> Problem:
    if task == "node":
        dataset = generate_nodes(classes=(20, 0, 5), nodes=scale * NODES, features=600)
    else:
        dataset = generate_graphs(classes=(12, 0, 4), per_class=scale * GRAPHS_PER_CLASS)
    return Problem(dataset, Setting(way=4, shot=5, episodes=episodes), seed=0)


def briefly_fitted(method: type[Method], problem: Problem) -> tuple[Method, float | None]:
    """The briefly trained method, and the seconds of a step if it takes any."""
    if "steps" not in method.Params.model_fields:
        return fitted(method, method.Params(), problem), None
    params = method.Params(**method.check_params | {"steps": STEPS})
    return timed_steps(lambda: fitted(method, params, problem))


def testing_seconds(model: Method, episodes: Episodes) -> float:
    return timed(lambda: collect_scores(model.evaluate, episodes))[1]


def cost(method: type[Method], problem: Problem) -> Cost:
    with TemporaryDirectory() as os.environ["FSBENCH_CACHE"]:
        (model, step), fitting = timed(lambda: briefly_fitted(method, problem))
    return Cost(step, fitting + testing_seconds(model, problem.test_episodes.episodes))


def growth_in_testing(method: type[Method], problem: Problem) -> float:
    (model, _), episodes = briefly_fitted(method, problem), problem.test_episodes.episodes
    return testing_seconds(model, episodes) / testing_seconds(model, episodes[:EPISODES_PER_BATCH])


def growth(method: type[Method]) -> dict[str, object]:
    (small, small_memory), (large, large_memory) = (
        isolated(cost, method, generated_problem(method.task, scale, FEW_EPISODES))
        for scale in (1, 10)
    )
    long = generated_problem(method.task, 1, 10 * EPISODES_PER_BATCH)
    return {
        "method": method.name,
        "10× data: step": small.step and large.step / small.step,
        "all": large.total / small.total,
        "memory": large_memory / small_memory,
        "10× episodes: testing": isolated(growth_in_testing, method, long)[0],
    }


if __name__ == "__main__":
    names, _ = chosen(built_in_methods())
    rows = [growth(built_in_methods()[name]) for name in names]
    print(tabulate(rows, "keys", floatfmt=".1f"), NOTE, sep="\n\n")
