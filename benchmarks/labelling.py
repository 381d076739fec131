"""What `fsbench predict` costs after training: python -m benchmarks.labelling [METHOD...]."""

from tabulate import tabulate

import fsbench
from benchmarks.command import chosen
from benchmarks.timing import isolated, peak_megabytes, timed
from fsbench.methods.registry import built_in_methods

NODES = 100_000
NOTE = f"{NODES:,} nodes of wordnet, from 5 examples of 5 classes, on one core. Must: 60 seconds."


def run(method: str) -> tuple[float, float]:
    dataset = fsbench.load_dataset("wordnet")
    # How long it trained plays no part in what labelling costs.
    params = {"steps": 0} if "steps" in built_in_methods()[method].Params.model_fields else {}
    fit = fsbench.fit(method, dataset, way=5, shot=5, params=params)
    support = {label: dataset.ids[dataset.members[label][:5]] for label in dataset.split.test[:5]}
    before = peak_megabytes()
    return timed(lambda: fit.classify(support, dataset.ids[:NODES]))[1], before


if __name__ == "__main__":
    names, _ = chosen([name for name, one in built_in_methods().items() if one.task == "node"])
    rows = [(name, *found, peak) for name in names for found, peak in [isolated(run, name)]]
    headings = "method", "CPU seconds", "peak MB before", "peak MB after"
    print(tabulate(rows, headings, floatfmt=".1f"), NOTE, sep="\n\n")
