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
from fsbench.methods.registry import built_in_methods
from fsbench.protocol.scoring import collect_scores
from fsbench.protocol.setting import Setting
from fsbench.protocol.trial import Trial

NODES, GRAPHS_PER_CLASS, EPISODES, STEPS = 5000, 50, 20, 20

NOTE = f"""\
Each figure is a large cost over a small one, in CPU time or peak memory: {NODES:,} nodes or
{16 * GRAPHS_PER_CLASS} graphs against ten times as many, and {EPISODES} test episodes against \
{10 * EPISODES}. "All" is set-up with an empty cache, {STEPS} steps and the test episodes."""


class Cost(NamedTuple):
    step: float | None
    testing: float
    total: float


def generated_trial(task: str, scale: int, episodes: int) -> Trial:
    if task == "node":
        dataset = generate_nodes(classes=(20, 0, 5), nodes=scale * NODES, features=600)
    else:
        dataset = generate_graphs(classes=(12, 0, 4), per_class=scale * GRAPHS_PER_CLASS)
    return Trial(dataset, Setting(way=4, shot=5, episodes=episodes), seed=0)


def cost(method: type[Method], trial: Trial) -> Cost:
    def fit() -> tuple[Method, float | None]:
        if "steps" not in method.Params.model_fields:
            return method.fitted(method.Params(), trial), None
        return timed_steps(lambda: method.fitted(method.Params(steps=STEPS), trial))

    with TemporaryDirectory() as os.environ["FSBENCH_CACHE"]:
        (model, step), fitting = timed(fit)
        episodes = trial.test_episodes.episodes
        _, testing = timed(lambda: collect_scores(model.evaluate, episodes))
    return Cost(step, testing, fitting + testing)


def growth(method: type[Method]) -> dict[str, object]:
    (small, small_memory), (large, large_memory), (long, _) = (
        isolated(cost, method, generated_trial(method.task, scale, episodes))
        for scale, episodes in [(1, EPISODES), (10, EPISODES), (1, 10 * EPISODES)]
    )
    return {
        "method": method.name,
        "10× data: step": small.step and large.step / small.step,
        "all": large.total / small.total,
        "memory": large_memory / small_memory,
        "10× episodes: testing": long.testing / small.testing,
    }


if __name__ == "__main__":
    names, _ = chosen(built_in_methods())
    rows = [growth(built_in_methods()[name]) for name in names]
    print(tabulate(rows, "keys", floatfmt=".1f"), NOTE, sep="\n\n")
