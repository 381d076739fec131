"""What a dataset cannot give, found before any work."""

from collections.abc import Iterable, Mapping
from functools import cache

from fsbench.data.dataset import Dataset
from fsbench.errors import Infeasible, warn_once
from fsbench.methods.evaluation import too_many_classes
from fsbench.protocol.conditions import check_testable
from fsbench.protocol.inductive import check_inductive
from fsbench.protocol.setting import Condition, Setting
from fsbench.protocol.splits import (
    ONE_HELD_OUT,
    draw_split,
    has_one_held_out,
    large_enough,
    numbered_split,
)
from fsbench.protocol.transfer import check_transfer
from fsbench.suite.runs import Run
from fsbench.suite.schema import SuiteFile
from fsbench.validation import located

Datasets = Mapping[str, Dataset]  # by name


def check_datasets(file: SuiteFile, trained: str, datasets: Datasets) -> None:
    """Refuse what the suite asks of the one that it trains on, or of those that it tests on."""
    own = datasets[trained]
    for name, dataset in datasets.items():
        with located(name):
            numbered_split(dataset.split, file.splits - 1)
    for name in sorted(datasets.keys() - {trained}):
        with located(f"From {trained} to {name}"):
            for split in range(file.splits):
                check_transfer(own, datasets[name], split)
    if any(file.inductive):
        with located(trained):
            check_inductive(own)
    if has_one_held_out(own, file.holdout):
        warn_once(f"{trained}: {ONE_HELD_OUT} The last weights are tested.")


def reasons_to_skip(runs: Iterable[Run], datasets: Datasets) -> dict[str, str]:
    """By run id."""

    @cache
    def obstacle(trained: str, setting: Setting, condition: Condition, seed: int) -> str | None:
        try:
            check_testable(datasets[condition.dataset or trained], setting, condition, seed)
            draw_split(datasets[trained], setting, seed)
        except Infeasible as error:
            return str(error)
        return None

    reasons = {
        run.id: obstacle(run.source.name, run.setting, run.condition, run.seed) or _limit(run)
        for run in runs
        if run.setting
    }
    return {run_id: reason for run_id, reason in reasons.items() if reason}


def _limit(run: Run) -> str | None:
    assert run.setting
    return too_many_classes(run.method.load(), run.setting.way, run.condition.way or 0)


def warn_of_small_classes(runs: Iterable[Run], datasets: Datasets) -> None:
    uses = {
        (name, setting.per_class): setting
        for run in runs
        if run.setting
        for name, setting in (
            (run.source.name, run.setting),
            ((run.target or run).source.name, run.condition.applied_to(run.setting)),
        )
    }
    for (name, size), setting in sorted(uses.items(), key=lambda use: use[0]):
        dataset = datasets[name]
        classes = [*dataset.split.train, *dataset.split.validation, *dataset.split.test]
        if small := sorted(set(classes) - set(large_enough(dataset, classes, setting))):
            warn_once(
                f"{name}: classes with fewer than {size} examples are left out of "
                f"{setting.shot}-shot episodes: {dataset.name_classes(small)}."
            )
