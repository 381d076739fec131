"""The methods that read the whole graph, on wordnet: python -m benchmarks.large [CASE...]."""

import os
from tempfile import TemporaryDirectory

from tabulate import tabulate

import fsbench
from benchmarks.command import chosen
from benchmarks.timing import isolated, timed

CASES = {
    "naq": ("naq", {}),
    "sugrl-batched": ("sugrl", {"batch_size": 4096, "lr": 0.001, "weight_decay": 0.0}),
    "sugrl": ("sugrl", {}),
}
NOTE = "A whole 5-way 5-shot run on one core, with nothing cached. Must: 10 minutes and 4,096 MB."


def run(method: str, params: dict[str, object]) -> tuple[float, float, int]:
    dataset = fsbench.load_dataset("wordnet")
    with TemporaryDirectory() as os.environ["FSBENCH_CACHE"]:
        fit, training = timed(lambda: fsbench.fit(method, dataset, way=5, shot=5, params=params))
        _, testing = timed(fit.evaluate)
    validation = fit.curves[fit.curves.name == "validation_accuracy"]
    return (training + testing) / 60, 100 * validation.value.max(), validation.step.max()


if __name__ == "__main__":
    names, _ = chosen(CASES)
    rows = [(name, *found, peak) for name in names for found, peak in [isolated(run, *CASES[name])]]
    headings = "run", "CPU minutes", "validation accuracy", "steps", "peak MB"
    print(tabulate(rows, headings, floatfmt=".1f"), NOTE, sep="\n\n")
