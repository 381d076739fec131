"""Time the trained graph methods beside their plain torch-geometric versions.

From the repository root: python -m benchmarks.graphs [METHOD...] [--dataset NAME]
"""

from typing import NamedTuple

from tabulate import tabulate

from benchmarks.command import chosen
from benchmarks.timing import isolated, timed, timed_steps
from fsbench.methods.base import CPU
from fsbench.methods.fitting import fitted
from fsbench.methods.registry import built_in_methods
from fsbench.nn.meta.training import TrainingParameters, train
from fsbench.protocol.problem import Problem
from fsbench.protocol.scoring import collect_scores
from fsbench.protocol.setting import Setting
from tests.plain.graph import PLAIN

# The steps that both sides are timed for. One plain step on Reddit can take half a minute.
STEPS = {"letter-high": 30, "enzymes": 30, "triangles": 30, "reddit-12k": 4}
OUR_EPISODES, PLAIN_EPISODES = 25, 2
FAITHS_TARGETS = {"letter-high": "3.5×, 5×", "enzymes": "3.5×, 5×", "triangles": "2.5×, 3×"}

NOTE = f"""\
CPU seconds on one core, 5-shot with 10 queries per class. Both sides start from the same weights
and the same stream of episodes. A run is the default steps and 200 test episodes, scaled up from a
few steps, {OUR_EPISODES} episodes of ours and {PLAIN_EPISODES} plain ones."""


class Cost(NamedTuple):
    step: float
    episode: float

    def of_run(self, name: str) -> float:
        return built_in_methods()[name].Params().steps * self.step + Setting.episodes * self.episode


def our_cost(name: str, problem: Problem, steps: int) -> Cost:
    method = built_in_methods()[name]
    model, step = timed_steps(lambda: fitted(method, method.Params(steps=steps + 1), problem))
    episodes = problem.test_episodes.episodes[:OUR_EPISODES]
    _, testing = timed(lambda: collect_scores(model.evaluate, episodes))
    return Cost(step, testing / OUR_EPISODES)


def plain_cost(name: str, problem: Problem, steps: int) -> Cost:
    method = built_in_methods()[name]
    model = PLAIN[name](fitted(method, method.Params(steps=0), problem), problem.dataset.inputs)
    training, params = problem.training(None, None, CPU), TrainingParameters(steps=steps + 1)
    _, step = timed_steps(lambda: train(model, model.loss, training, params))
    episodes = problem.test_episodes.episodes[:PLAIN_EPISODES]
    _, testing = timed(lambda: collect_scores(model.eval().predict, episodes))
    return Cost(step, testing / PLAIN_EPISODES)


def compare(name: str, problem: Problem, steps: int) -> dict[str, object]:
    ours, our_memory = isolated(our_cost, name, problem, steps)
    plain, plain_memory = isolated(plain_cost, name, problem, steps)
    return {
        "step, s": f"{ours.step:.3f}",
        "plain step, s": f"{plain.step:.3f}",
        "step ratio": f"{plain.step / ours.step:.1f}×",
        "run, s": round(ours.of_run(name)),
        "run ratio": f"{plain.of_run(name) / ours.of_run(name):.1f}×",
        "peak MB": round(our_memory),
        "plain MB": round(plain_memory),
    }


if __name__ == "__main__":
    methods, datasets = chosen(PLAIN, STEPS, default=STEPS)
    for title, dataset in datasets.items():
        problem = Problem(dataset, Setting(way=len(dataset.split.test), shot=5, query=10), seed=0)
        rows = [{title: name} | compare(name, problem, STEPS[title]) for name in methods]
        for row in rows:
            row["step's must, goal"] = FAITHS_TARGETS.get(title) if row[title] == "faith" else None
        print(tabulate(rows, "keys", floatfmt=".3f"), end="\n\n", flush=True)
    print(NOTE)
