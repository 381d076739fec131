"""Time whole runs of the node methods beside their plain torch-geometric versions.

From the repository root: python -m benchmarks.nodes [METHOD...] [--dataset NAME]
"""

from collections.abc import Iterator
from itertools import cycle
from typing import NamedTuple

import torch
from tabulate import tabulate
from torch import Tensor

from benchmarks.command import chosen
from benchmarks.timing import isolated, seconds_per_call, timed
from fsbench.data.catalogue import CATALOGUE
from fsbench.methods.base import CPU
from fsbench.methods.fitting import fitted
from fsbench.methods.registry import built_in_methods
from fsbench.protocol.episodes import Episodes
from fsbench.protocol.problem import Problem
from fsbench.protocol.scoring import mean_accuracy
from fsbench.protocol.setting import Setting
from fsbench.protocol.training import Training
from tests.plain.node import PLAIN
from tests.plain.node.base import Plain

NOTE = """\
CPU seconds on one core for a whole 5-way 5-shot run: set-up, training, validations and 200 test
episodes. Ours is timed in full. Plain is timed for its set-up, a few steps and a few episodes, and
scaled up to the steps and episodes of our run."""
TARGETS = {"teg": "200×, 300×", "gpn": "150×, 200×", "tent": "40×, 100×"}  # on clothing-20


class Run(NamedTuple):
    accuracy: float
    steps: int
    episodes: int  # scored in validation and testing
    seconds: float


def run_ours(name: str, problem: Problem) -> Run:
    class Counted(built_in_methods()[name]):
        steps = episodes = 0

        def loss(self, training: Training) -> Tensor:
            self.steps += 1
            return super().loss(training)

        def predict(self, episodes: Episodes) -> Tensor:
            if not self.training:
                self.episodes += len(episodes)
            return super().predict(episodes)

    model, fitting = timed(lambda: fitted(Counted, Counted.Params(), problem))
    accuracy, testing = timed(lambda: mean_accuracy(model.evaluate, problem.test_episodes))
    return Run(accuracy, model.steps, model.episodes, fitting + testing)


def plain_seconds(name: str, plain: type[Plain], problem: Problem, run: Run) -> float:
    params = built_in_methods()[name].Params()
    training = problem.training(None, None, CPU)
    model, set_up = timed(lambda: plain(params, problem.dataset.inputs, training))
    optimizer = torch.optim.Adam(model.parameters(), params.lr, weight_decay=params.weight_decay)

    def step() -> None:
        optimizer.zero_grad()
        model.loss(training).backward()
        optimizer.step()

    per_step = seconds_per_call(step)
    model.eval()
    episodes = cycle(problem.test_episodes.episodes.split(1))
    with torch.no_grad():
        per_episode = seconds_per_call(lambda: model.predict(next(episodes)))
    return set_up + run.steps * per_step + run.episodes * per_episode


def compare(name: str, problem: Problem) -> Iterator[dict[str, object]]:
    run, our_memory = isolated(run_ours, name, problem)
    for plain in PLAIN[name]:
        seconds, plain_memory = isolated(plain_seconds, name, plain, problem, run)
        yield {
            "accuracy": 100 * run.accuracy,
            "steps": run.steps,
            "episodes": run.episodes,
            "run, s": run.seconds,
            "plain run, s": seconds,
            "ratio": f"{seconds / run.seconds:.1f}×",
            "must, goal": TARGETS.get(name),
            "peak MB": round(our_memory),
            "plain MB": round(plain_memory),
            "plain encodes": plain.encodes,
        }


if __name__ == "__main__":
    titles = [name for name, source in CATALOGUE.items() if source.task == "node"]
    methods, datasets = chosen(PLAIN, titles, default=["clothing-20"])
    for title, dataset in datasets.items():
        problem = Problem(dataset, Setting(way=5, shot=5), seed=0)
        rows = [{title: name} | row for name in methods for row in compare(name, problem)]
        print(tabulate(rows, "keys", floatfmt=".1f"), end="\n\n", flush=True)
    print(NOTE)
