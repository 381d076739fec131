"""Labelling a dataset's examples from a few labelled ones, with a method of a suite."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch

from fsbench.api.fits import Fit, as_in_a_worker
from fsbench.api.training import on_the_whole_graph, trained_fit
from fsbench.data.dataset import UNLABELLED, Dataset
from fsbench.data.own.classes import label_notes
from fsbench.data.readers.common import reading
from fsbench.data.readers.examples import read_examples, read_support
from fsbench.data.source import Source
from fsbench.errors import UserError
from fsbench.methods.evaluation import too_many_classes
from fsbench.protocol.problem import Problem
from fsbench.runner.devices import parse_devices
from fsbench.runner.feasibility import check_datasets, reasons_to_skip
from fsbench.runner.pending import check_defaults, finished_runs
from fsbench.runner.plan import load_with_notes
from fsbench.suite.runs import Run, expand_runs, sweep_points
from fsbench.suite.schema import ConditionKeys
from fsbench.suite.suite import Suite

log = logging.getLogger(__name__)
HEADER = "id", "label", "score"


class Labelling(NamedTuple):
    labels: pd.DataFrame  # id, label and score
    run: Run  # whose fit gave them
    accuracy: float  # of that run, on the suite's test classes
    is_restored: bool


def label_examples(
    suite: Suite,
    support: Path,
    examples: Path | None,
    out: Path,
    encoding: str,
    device: str,
    database: Path,
) -> Labelling:
    """With the suite's one method. The files are checked before anything is trained."""
    source = _only_source(suite)
    dataset = load_with_notes(source)
    _check_out(out, [support, *filter(None, [examples])], dataset)
    classes = read_support(support, dataset, encoding, source.no_labels or ())
    for note in label_notes(list(classes), source.no_labels, source.task == "node"):
        log.warning(f"{support}: {note}")
    ids = read_examples(examples, dataset, encoding) if examples else _unlabelled(dataset, classes)
    run = _nearest_run(suite, source, dataset, len(classes), min(map(len, classes.values())))
    fit, is_restored = _fit(run, dataset, torch.device(parse_devices(device)[0]), database)
    labels = fit.classify(classes, ids).set_axis(HEADER, axis=1)
    return Labelling(labels, run, fit.evaluate().accuracy.mean(), is_restored)


def _check_out(out: Path, inputs: list[Path], dataset: Dataset) -> None:
    """Only earlier predictions give way. A table of every example may be the dataset's own."""
    if out.suffix.casefold() not in (".csv", ".txt") or out.is_dir():
        raise UserError(f"--out is a CSV file. Let its name end in .csv, unlike {out}.")
    if not out.exists():
        return
    with reading(out, "earlier predictions"):
        lines = out.read_bytes().splitlines()
    is_ours = not lines or (
        lines[0] == ",".join(HEADER).encode() and len(lines) <= len(dataset.ids)
    )
    if not is_ours or out.resolve() in map(Path.resolve, inputs):
        raise UserError(f"{out} may hold your data, and is not overwritten. Name another file.")


def _only_source(suite: Suite) -> Source:
    sources = [source for source in suite.sources if suite.entries_for(source)]
    if len(sources) > 1:
        names = ", ".join(source.name for source in sources)
        raise UserError(f"{suite.name} has several datasets. Choose one with --dataset: {names}.")
    if suite.edges_only:
        raise UserError(f"{suite.name} only measures edges, and trains nothing.")
    return sources[0]


def _unlabelled(dataset: Dataset, classes: dict[str, list[str]]) -> list[str]:
    given = dataset.positions(one for ids in classes.values() for one in ids)
    rest = np.setdiff1d(np.flatnonzero(dataset.labels == UNLABELLED), given)
    if not len(rest):
        raise UserError(
            f"Every {dataset.task} has a label, in the dataset or the support file. List the ids "
            "to label in a file, and give it as --examples."
        )
    return list(dataset.ids[rest])


def _nearest_run(suite: Suite, source: Source, dataset: Dataset, way: int, shot: int) -> Run:
    """Of the first seed: with the most labels, and then the way and shot most like these."""
    point, *others = sweep_points(suite, source)
    if others:
        key = next(iter(point.swept))
        raise UserError(
            f"{point.entry.name} is a sweep. Choose the value that validated best, as in "
            f"--set {point.entry.name}.{key}={point.swept[key]}."
        )
    file = suite.file.model_copy(update={"test": ConditionKeys(), "splits": 1})
    check_datasets(file, source.name, {source.name: dataset})
    runs = [*expand_runs(replace(suite, file=file, seeds=suite.seeds[:1]), point, source, dataset)]
    reasons = reasons_to_skip(runs, {source.name: dataset})
    for run in runs:
        assert run.setting
        if reason := too_many_classes(run.method.load(), run.setting.way, way):
            reasons.setdefault(run.id, f"{reason}. Add {way} to the suite's `ways`")
    if len(reasons) == len(runs):
        raise UserError(f"{point.entry.name} cannot be trained for this: {reasons[runs[-1].id]}.")

    def distance(run: Run) -> tuple[float, ...]:
        setting = run.setting
        assert setting
        labels = setting.class_percent * setting.label_percent
        return setting.inductive, -labels, abs(setting.way - way), abs(setting.shot - shot)

    return min((run for run in runs if run.id not in reasons), key=distance)


def _fit(run: Run, dataset: Dataset, device: torch.device, database: Path) -> tuple[Fit, bool]:
    """And whether saved weights gave it."""
    setting = run.identity.training_setting
    assert setting
    problem, (method, sandbox) = Problem(dataset, setting, run.seed), run.method.start()
    params = method.Params.model_validate(run.params, strict=False)
    stored = (one for one in finished_runs(database).values() if one.fit_id == run.fit_id)
    if saved := next((one.saved_fit for one in stored if one.saved_fit), None):
        try:
            check_defaults(database, [run])
            with as_in_a_worker(sandbox, device):
                weights = saved.read()
                model = on_the_whole_graph(
                    method, params, problem, weights, device, saved.kept_step
                )
                return Fit(model, problem, [], sandbox), True
        except UserError as error:
            log.warning(f"The saved weights are not used. {error}")
    log.warning(f"Training {run}.")
    return trained_fit(method, params, problem, device, sandbox), False
