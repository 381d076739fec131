"""FAITH's training step beside a plain torch-geometric one.

Run from the repository root: python -m benchmarks.graphs [DATASET...]
"""

import sys

import torch
from tabulate import tabulate
from torch import nn

from benchmarks.timing import one_core, seconds_per_call
from fsbench.data.catalogue import CATALOGUE
from fsbench.methods.graph.faith import FAITH
from fsbench.protocol.setting import Setting
from fsbench.protocol.training import Training
from fsbench.protocol.trial import Trial
from tests.plain.faith import PlainFAITH

DATASETS = ["letter-high", "enzymes", "triangles", "reddit-12k"]


def step_seconds(model: nn.Module, training: Training) -> float:
    optimizer = torch.optim.Adam(model.parameters(), fused=True)

    def step() -> None:
        optimizer.zero_grad()
        model.loss(training).backward()
        optimizer.step()

    return seconds_per_call(step, seconds=3.0)


def compare(name: str) -> tuple[str, float, float, float]:
    """Both sides start from the same weights and the same stream of episodes."""
    dataset = CATALOGUE[name].load()
    trial = Trial(dataset, Setting(way=len(dataset.split.test), shot=5, query=10), seed=0)
    model = FAITH.fitted(FAITH.Params(steps=0), trial)
    plain, ours = (
        step_seconds(side, trial.training(model.evaluate, None, model.device))
        for side in (PlainFAITH(model, dataset.inputs), model)
    )
    return name, plain, ours, plain / ours


def main(names: list[str]) -> None:
    with one_core():
        rows = [compare(name) for name in names or DATASETS]
    print("Seconds per training step of FAITH, 5-shot with 10 queries per class, on one core\n")
    print(tabulate(rows, ["dataset", "plain", "fsbench", "ratio"], floatfmt=".3g"))


if __name__ == "__main__":
    main(sys.argv[1:])
