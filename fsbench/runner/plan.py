"""Turning a suite into runs and table cells, and finding what cannot be run, before any work."""

import logging
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from fsbench.data.dataset import Dataset
from fsbench.data.source import Source
from fsbench.data.statistics import dataset_row
from fsbench.errors import DataError, Infeasible
from fsbench.protocol.setting import Setting
from fsbench.protocol.splits import draw_split, large_enough
from fsbench.runner.records import now
from fsbench.store.spool import Batch
from fsbench.suite.runs import Run, SweepPoint, expand_runs, sweep_points
from fsbench.suite.suite import Suite

log = logging.getLogger(__name__)


@dataclass
class Plan:
    runs: dict[str, Run] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)  # reasons, by run id
    places: dict[str, int] = field(default_factory=dict)  # the same on every machine, by run id
    lacking: list[str] = field(default_factory=list)  # names of datasets
    invocation: Batch = field(default_factory=lambda: defaultdict(list))


def make_plan(suite: Suite) -> Plan:
    # Every parameter is checked before any dataset is read.
    points = {source.name: sweep_points(suite, source) for source in suite.sources}
    plan, file, invoked_at = Plan(), suite.file, now()
    for source in suite.sources:
        if not points[source.name]:
            continue
        if suite.edges_only:
            source = source.edges_only or source
        try:
            dataset = source.load()
        except DataError as error:
            log.warning(error)
            plan.lacking.append(source.name)
            continue
        if source.own:
            for note in dataset.notes:
                log.warning(f"{source.name}: {note}")
        plan.invocation["datasets"].append(dataset_row(source, dataset) | {"loaded_at": invoked_at})
        _add_dataset(plan, suite, points[source.name], source, dataset)
    if plan.lacking:
        tasks = sorted({source.task for source in suite.sources if source.name in plan.lacking})
        flags = " ".join(f"--dataset synthetic-{task}s" for task in tasks)
        log.warning(f"To try the suite on generated data, which needs no download, add {flags}.")
    for cell in plan.invocation["suite_cells"]:
        cell["invoked_at"] = invoked_at
    about = file.model_dump(include={"description", "methods", "datasets"})
    plan.invocation["suites"].append({"suite": suite.name, "invoked_at": invoked_at, **about})
    return plan


def _add_dataset(
    plan: Plan, suite: Suite, points: list[SweepPoint], source: Source, dataset: Dataset
) -> None:
    runs: dict[str, Run] = {}
    cells = {}
    for position, point in enumerate(points):
        for run in expand_runs(suite, point, source, dataset):
            runs.setdefault(run.id, run)
            link = {"suite": suite.name, "label": point.label, "group_id": run.group_id}
            plan.invocation["suite_runs"].append({**link, "run_id": run.id})
            if (point.label, run.group_id) not in cells:
                cells[point.label, run.group_id] = link | _cell(suite, point, position, run)
    plan.invocation["suite_cells"] += cells.values()

    # Shards deal out each dataset's runs on their own, so a machine that lacks one shifts none.
    first_place = [source.name for source in suite.sources].index(source.name)
    plan.places |= {run_id: place for place, run_id in enumerate(runs, start=first_place)}
    # Seed by seed, so that a table is whole early and then gains seeds.
    plan.runs |= {run.id: run for run in sorted(runs.values(), key=lambda run: run.seed)}

    problems = {(run.setting, run.seed) for run in runs.values() if run.setting}
    obstacles = {problem: _obstacle(dataset, *problem) for problem in problems}
    for run in runs.values():
        if run.setting and (reason := obstacles[run.setting, run.seed]):
            plan.skipped[run.id] = reason
    feasible = {setting.per_class: setting for (setting, _), why in obstacles.items() if not why}
    for _, setting in sorted(feasible.items()):
        _warn_of_small_classes(source, dataset, setting)


def _cell(suite: Suite, point: SweepPoint, position: int, run: Run) -> dict[str, Any]:
    file, entry, dataset = suite.file, point.entry.name, run.source.name
    # What the command line adds comes after what the file lists.
    entries = file.methods + [entry.name for entry in suite.entries]
    datasets = file.datasets + [source.name for source in suite.sources]
    return {
        "entry": entry,
        "swept": point.swept,
        "title": point.title,
        "control": run.method.load().control,
        "dataset": dataset,
        "dataset_fingerprint": run.fingerprint,
        **(vars(run.setting) if run.setting else {}),
        "entry_position": entries.index(entry),
        "sweep_position": position,
        "dataset_position": datasets.index(dataset),
        "entry_listed": entry in file.methods,
        "dataset_listed": dataset in file.datasets,
    }


def _obstacle(dataset: Dataset, setting: Setting, seed: int) -> str | None:
    try:
        draw_split(dataset, setting, seed)
    except Infeasible as error:
        return str(error)
    return None


def _warn_of_small_classes(source: Source, dataset: Dataset, setting: Setting) -> None:
    split = dataset.split
    classes = [*split.train, *split.validation, *split.test]
    if small := sorted(set(classes) - set(large_enough(dataset, classes, setting))):
        log.warning(
            f"{source.name}: classes with fewer than {setting.per_class} examples are left out of "
            f"{setting.shot}-shot episodes: {dataset.name_classes(small)}."
        )
