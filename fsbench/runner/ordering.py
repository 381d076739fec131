"""The order of work: the longest fits first, so that a suite does not end on one busy worker."""

from collections.abc import Iterable, Sequence

from fsbench.data.statistics import DatasetStatistics
from fsbench.report.results import grouped
from fsbench.suite.runs import FitRuns, Run

# What `Method.typical_seconds` supposes.
TYPICAL_NODES = {"node": 10_000, "graph": 30}  # in one graph
TYPICAL_EXAMPLES = 50  # in one episode


def longest_first(fits: Sequence[FitRuns], datasets: Iterable[DatasetStatistics]) -> list[FitRuns]:
    """A dataset's fits stay together, since a worker holds one dataset at a time."""
    sizes = {d.dataset: d.nodes / d.graphs / TYPICAL_NODES[d.task] for d in datasets}

    def length(fit: FitRuns) -> float:
        return _seconds(fit[0]) * sizes[fit[0].source.name]

    ordered = sorted(fits, key=length, reverse=True)
    by_dataset = grouped(ordered, lambda fit: fit[0].source.name)
    return [fit for group in by_dataset.values() for fit in group]


def _seconds(run: Run) -> float:
    """A guess, on a dataset of typical size."""
    if run.setting is None:
        return 0
    method = run.method.load()
    seconds = method.typical_seconds * run.setting.way * run.setting.per_class / TYPICAL_EXAMPLES
    steps = run.changed_params.get("steps")
    if isinstance(steps, int) and isinstance(usual := method.Params().model_dump()["steps"], int):
        seconds *= steps / max(usual, 1)
    return seconds
