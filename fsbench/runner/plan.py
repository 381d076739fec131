"""Turning a suite into runs and table cells, and finding what cannot be run, before any work."""

import json
import logging
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime

from fsbench.data.dataset import Dataset
from fsbench.data.source import Source
from fsbench.data.statistics import dataset_statistics
from fsbench.errors import DataError, UserError
from fsbench.methods.base import Method
from fsbench.methods.evaluation import no_embeddings
from fsbench.protocol.setting import Setting
from fsbench.runner.feasibility import (
    Datasets,
    check_datasets,
    reasons_to_skip,
    warn_of_small_classes,
)
from fsbench.runner.records import now
from fsbench.store.records import Batch, DatasetRecord, SuiteCellRecord, SuiteRecord, SuiteRunRecord
from fsbench.suite.runs import Run, SweepPoint, Target, by_fit, expand_runs, sweep_points
from fsbench.suite.suite import Suite

log = logging.getLogger(__name__)
MOST_SAVED_SCORES = 5_000_000  # of one run, which travels and is stored in one piece


@dataclass
class Plan:
    runs: dict[str, Run] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)  # reasons, by run id
    places: dict[str, int] = field(default_factory=dict)  # the same on every machine, by run id
    lacking: list[str] = field(default_factory=list)  # names of datasets
    targets: dict[str, Target] = field(default_factory=dict)  # the datasets of [test], by name
    invoked_at: datetime = field(default_factory=now)
    invocation: Batch = field(default_factory=Batch)


def make_plan(suite: Suite) -> Plan:
    # Every parameter is checked before any dataset is read.
    points = {source.name: sweep_points(suite, source) for source in suite.sources}
    plan, file = Plan(), suite.file
    _check_labels(points.values())
    _warn_of_nothing_to_save(suite)
    _warn_of_overrides(suite)
    tested = {source.name: _load(plan, source) for source in suite.test_sources}
    for source in suite.test_sources:
        if dataset := tested[source.name]:
            plan.targets[source.name] = Target(source, dataset.fingerprint, dataset.ids_hash)
    for source in suite.sources:
        if not points[source.name]:
            continue
        if suite.edges_only:
            source = source.edges_only or source
        if dataset := tested[source.name] if source.name in tested else _load(plan, source):
            datasets = {name: one for name, one in tested.items() if one} | {source.name: dataset}
            _add_dataset(plan, suite, points[source.name], source, datasets)
    if plan.lacking:
        tasks = sorted({source.task for source in suite.sources if source.name in plan.lacking})
        flags = " ".join(f"--dataset synthetic-{task}s" for task in tasks)
        log.warning(f"To try the suite on generated data, which needs no download, add {flags}.")
    plan.invocation.suites.append(
        SuiteRecord(
            suite=suite.name,
            description=file.description,
            methods=file.methods,
            datasets=file.datasets,
            invoked_at=plan.invoked_at,
        )
    )
    return plan


def _load(plan: Plan, source: Source) -> Dataset | None:
    if dataset := loaded(source):
        statistics = vars(dataset_statistics(source, dataset))
        plan.invocation.datasets.append(DatasetRecord(**statistics, loaded_at=plan.invoked_at))
    else:
        plan.lacking.append(source.name)
    return dataset


def loaded(source: Source) -> Dataset | None:
    """None, after a warning, if a built-in dataset is missing or damaged."""
    try:
        return load_with_notes(source)
    except DataError as error:
        log.warning(error)
        return None


def load_with_notes(source: Source) -> Dataset:
    dataset = source.load()
    if source.own:
        for note in dataset.notes:
            log.warning(f"{source.name}: {note}")
    return dataset


def _add_dataset(
    plan: Plan, suite: Suite, points: list[SweepPoint], source: Source, datasets: Datasets
) -> None:
    """`datasets` has the source's own, and those of [test]."""
    dataset = datasets[source.name]
    if not suite.edges_only:
        check_datasets(suite.file, source.name, datasets)
    runs: dict[str, Run] = {}
    cells = {}
    for position, point in enumerate(points):
        for run in expand_runs(suite, point, source, dataset, plan.targets):
            runs.setdefault(run.id, run)
            link = SuiteRunRecord(suite.name, point.label, run.id, run.group_id)
            plan.invocation.suite_runs.append(link)
            if (point.label, run.group_id) not in cells:
                cells[point.label, run.group_id] = _cell(
                    suite, point, position, run, plan.invoked_at
                )
    plan.invocation.suite_cells += cells.values()

    # Shards deal out each dataset's fits on their own, so a machine that lacks one shifts none.
    first_place = [source.name for source in suite.sources].index(source.name)
    for place, fit in enumerate(by_fit(runs.values()), start=first_place):
        plan.places |= {run.id: place for run in fit}
    # Seed by seed, so that among fits of one length every cell gets a seed before any gets two.
    plan.runs |= {run.id: run for run in sorted(runs.values(), key=lambda run: run.seed)}

    plan.skipped |= reasons_to_skip(runs.values(), datasets)
    feasible = [run for run in runs.values() if run.id not in plan.skipped]
    warn_of_small_classes(feasible, datasets)
    for run in feasible:
        if run.setting and "predictions" in run.saves:
            _check_saved_scores(run.condition.applied_to(run.setting))


def _cell(
    suite: Suite, point: SweepPoint, position: int, run: Run, invoked_at: datetime
) -> SuiteCellRecord:
    file, entry, dataset, setting = suite.file, point.entry.name, run.source.name, run.setting
    # What the command line adds comes after what the file lists.
    entries = file.methods + [entry.name for entry in suite.entries]
    datasets = file.datasets + [source.name for source in suite.sources]
    return SuiteCellRecord(
        suite=suite.name,
        label=point.label,
        group_id=run.group_id,
        entry=entry,
        swept=point.swept,
        title=point.title,
        control=run.method.control,
        dataset=dataset,
        dataset_fingerprint=run.fingerprint,
        way=setting.way if setting else None,
        shot=setting.shot if setting else None,
        class_percent=setting.class_percent if setting else None,
        label_percent=setting.label_percent if setting else None,
        split=setting.split if setting else 0,
        entry_position=entries.index(entry),
        sweep_position=position,
        dataset_position=datasets.index(dataset),
        entry_listed=entry in file.methods,
        dataset_listed=dataset in file.datasets,
        invoked_at=invoked_at,
        inductive=bool(setting and setting.inductive),
        test_way=run.condition.way,
        test_shot=run.condition.shot,
        test_dataset=run.condition.dataset,
        test_fingerprint=run.condition.fingerprint,
        support_noise=run.condition.support_noise,
        query_imbalance=run.condition.query_imbalance,
        trials=run.tuning.trials if run.tuning else None,
        exhaustive=bool(run.tuning and run.tuning.exhaustive),
        tuned_params=run.tuning.values if run.tuning else None,
    )


def _check_labels(points_by_dataset: Iterable[list[SweepPoint]]) -> None:
    owners: dict[str, tuple[str, str]] = {}
    for point in (point for points in points_by_dataset for point in points):
        owner = point.entry.name, json.dumps(point.swept, default=str)
        if owners.setdefault(point.label, owner) != owner:
            raise UserError(f"Two rows would be named '{point.label}'. Rename or drop one.")


def _check_saved_scores(setting: Setting) -> None:
    if (scores := setting.episodes * setting.query * setting.way**2) > MOST_SAVED_SCORES:
        raise UserError(
            f"The predictions of a {setting} run would hold {scores:,} scores, and the limit is "
            f"{MOST_SAVED_SCORES:,}. Use fewer `episodes`, or do not save predictions."
        )


def _warn_of_nothing_to_save(suite: Suite) -> None:
    if suite.save and suite.edges_only:
        log.warning("This suite only measures edges, and so has nothing to save.")
    elif "embeddings" in suite.save:
        lacking = (e.method.name for e in suite.entries if "embeddings" not in suite.saves(e))
        for name in dict.fromkeys(lacking):
            log.warning(no_embeddings(name))


def _warn_of_overrides(suite: Suite) -> None:
    for name, method in {e.method.name: e.method.load() for e in suite.entries}.items():
        if method.evaluate is not Method.evaluate:
            log.warning(
                f"{name} defines `evaluate`, and is scored by its `predict` alone. The first "
                "release called `evaluate`, so repeat any runs from then with --rerun."
            )
