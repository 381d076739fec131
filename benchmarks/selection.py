"""What selection on test classes would report: python -m benchmarks.selection [METHOD...].

FAITH's released code reports the best test accuracy that it sees in training, with one fixed set of
supports. fsbench allows no such look, so this script watches a training from outside.
"""

from dataclasses import replace
from statistics import fmean
from typing import Any

import numpy as np
import torch
from tabulate import tabulate

from benchmarks.command import chosen
from benchmarks.timing import isolated
from fsbench.data.dataset import Dataset
from fsbench.methods.evaluation import predictor
from fsbench.methods.fitting import fitted
from fsbench.methods.registry import built_in_methods
from fsbench.protocol.episodes import LabelledEpisodes, draw_episodes
from fsbench.protocol.problem import Problem
from fsbench.protocol.randomness import stream
from fsbench.protocol.scoring import mean_accuracy
from fsbench.protocol.setting import Setting
from fsbench.protocol.training import Training
from fsbench.report.statistics import paired_estimate

DATASETS = "letter-high", "enzymes", "triangles"
SEEDS, SHOT, QUERY = 3, 5, 10
FIXED_EPISODES = 50
NOTE = f"""{SHOT}-shot test accuracy at the defaults, as a mean over {SEEDS} seeds.
"Last" is what fsbench reports. "Best" is the highest of the looks, one at every validation step.
Each gain has its 95% interval over seeds."""


def with_fixed_supports(problem: Problem) -> LabelledEpisodes:
    """Test episodes in which each class always has the same supports."""
    setting, rng = problem.setting, stream(problem.seed, "fixed supports")
    members = {c: rng.permutation(problem.dataset.members[c]) for c in problem.split.test}
    others = {label: group[setting.shot :] for label, group in members.items()}
    drawn = draw_episodes(
        others, rng, count=FIXED_EPISODES, way=setting.way, shot=0, query=setting.query
    )
    support = [[members[c][: setting.shot] for c in classes] for classes in drawn.classes.tolist()]
    return replace(drawn, episodes=replace(drawn.episodes, support=torch.tensor(np.array(support))))


def looks(name: str, problem: Problem, **params: Any) -> np.ndarray:
    """Test accuracies, [2, looks]: on the protocol's episodes, and with fixed supports."""
    method = built_in_methods()[name]
    tests, seen = (problem.test_episodes, with_fixed_supports(problem)), []

    class Watched(method):
        def fit(self, graphs: Any, training: Training) -> None:
            # Nothing flows back, and testing draws from no stream that training uses.
            training.record = lambda step: seen.append(
                [mean_accuracy(predictor(self), episodes) for episodes in tests]
            )
            super().fit(graphs, training)

    fitted(Watched, method.Params(**params), problem)
    return np.array(seen).T


def row(method: str, dataset: Dataset) -> list[float | str]:
    setting = Setting(way=len(dataset.split.test), shot=SHOT, query=QUERY)
    problems = [Problem(dataset, setting, seed) for seed in range(SEEDS)]
    seen = 100 * np.array([isolated(looks, method, problem)[0] for problem in problems])
    cells: list[float | str] = []
    for accuracies in seen.swapaxes(0, 1):
        last, best = accuracies[:, -1], accuracies.max(1)
        gain = paired_estimate((best - last)[:, None])
        assert gain
        cells += fmean(last), fmean(best), f"{gain.mean:.1f} [{gain.low:.1f}, {gain.high:.1f}]"
    return cells


if __name__ == "__main__":
    methods, datasets = chosen(["pn", "faith"], DATASETS, DATASETS)
    rows = [[name, m, *row(m, dataset)] for name, dataset in datasets.items() for m in methods]
    headings = "dataset", "method", "last", "best", "gain", "fixed supports: last", "best", "gain"
    print(tabulate(rows, headings, floatfmt=".1f"), NOTE, sep="\n\n")
