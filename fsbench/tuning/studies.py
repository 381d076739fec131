"""Turning a suite into studies and their trials, and finding what cannot be tuned."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice

from pydantic_core import to_jsonable_python

from fsbench.data.dataset import Dataset
from fsbench.data.source import Source
from fsbench.data.statistics import DatasetStatistics, dataset_statistics
from fsbench.errors import Infeasible, UserError, warn_once
from fsbench.parameters import Parameters
from fsbench.protocol.inductive import check_inductive
from fsbench.protocol.setting import Setting
from fsbench.protocol.splits import (
    ONE_HELD_OUT,
    draw_split,
    fingerprint_without_test,
    has_one_held_out,
    large_enough,
)
from fsbench.runner.plan import loaded
from fsbench.search import SearchSpace
from fsbench.store.records import StudyRecord
from fsbench.suite.entries import Entry
from fsbench.suite.runs import make_run
from fsbench.suite.suite import MOST_RUNS, Suite
from fsbench.tuning.space import points, search_space
from fsbench.tuning.trials import Trial
from fsbench.validation import located, validated

DRAWS = 3  # of held-out classes, on a dataset without validation classes


@dataclass(frozen=True)
class Candidates:
    """What an entry tries on one dataset."""

    entry: Entry
    space: SearchSpace
    params: list[Parameters]
    exhaustive: bool


@dataclass
class StudyPlan:
    studies: list[StudyRecord] = field(default_factory=list)
    trials: dict[str, Trial] = field(default_factory=dict)  # by id; studies may share them
    datasets: list[DatasetStatistics] = field(default_factory=list)
    lacking: list[str] = field(default_factory=list)  # names of datasets


def plan_studies(suite: Suite, budget: int, seed: int) -> StudyPlan:
    _check_size(suite, budget)
    # Every space is checked before any dataset is read.
    with located(suite.path.name):
        candidates = {
            source.name: [
                _candidates(suite, entry, source.name, budget, seed)
                for entry in suite.entries_for(source)
            ]
            for source in suite.sources
        }
    plan, obstacles = StudyPlan(), []
    for source in (source for source in suite.sources if candidates[source.name]):
        if (dataset := loaded(source)) is None:
            plan.lacking.append(source.name)
            continue
        if any(suite.file.inductive):
            with located(source.name):
                check_inductive(dataset)
        plan.datasets.append(dataset_statistics(source, dataset))
        for setting in _settings(suite, dataset):
            try:
                with located(source.name):
                    held_out = _classes_to_hold_out(dataset, setting, seed)
            except Infeasible as error:
                obstacles.append(f"{error}.")
                continue
            for one in candidates[source.name]:
                position = [*suite.file.methods, one.entry.name].index(one.entry.name)
                _add_study(plan, one, position, source, dataset, setting, held_out, seed)
    if obstacles and not plan.studies:
        raise UserError(" ".join(["Nothing can be tuned.", *dict.fromkeys(obstacles)]))
    for obstacle in obstacles:
        warn_once(f"Nothing is tuned on {obstacle}")
    return plan


def _check_size(suite: Suite, budget: int) -> None:
    if suite.edges_only:
        raise UserError("This suite only measures edges, and so has nothing to tune.")
    rows = sum(len(suite.entries_for(source)) for source in suite.sources)
    settings = len(suite.file.availability) * suite.file.splits * len(suite.file.inductive)
    if (size := rows * settings * budget) > MOST_RUNS:
        raise UserError(
            f"This is up to {size:,} trials, and the limit is {MOST_RUNS:,}. "
            "Use fewer trials, or split the suite."
        )


def _candidates(suite: Suite, entry: Entry, dataset: str, budget: int, seed: int) -> Candidates:
    space = search_space(entry, suite.file.search, dataset)
    params = list(islice(_distinct(entry, dataset, space, seed), budget + 1))
    return Candidates(entry, space, params[:budget], exhaustive=len(params) <= budget)


def _distinct(entry: Entry, dataset: str, space: SearchSpace, seed: int) -> Iterator[Parameters]:
    """The defaults, and then each point that is new."""
    [(_, defaults)] = entry.sweep(dataset)
    yield defaults
    seen, fixed = {defaults.model_dump_json()}, entry.values(dataset)
    for point in points(space, seed):
        with suppress(UserError):  # a method may rule out some combinations of its values
            params = validated(type(defaults), fixed | point)
            if (key := params.model_dump_json()) not in seen:
                seen.add(key)
                yield params


def _settings(suite: Suite, dataset: Dataset) -> list[Setting]:
    """Those at the first way and largest shot. No trial is tested, so `episodes` plays no part."""
    settings = [one for one in suite.file.settings(dataset) if one.shot == max(suite.file.shots)]
    first = [setting for setting in settings if setting.way == settings[0].way]
    return [replace(setting, episodes=Setting.episodes) for setting in first]


def _classes_to_hold_out(dataset: Dataset, setting: Setting, seed: int) -> int:
    """0 if there are validation classes."""
    if has_one_held_out(dataset, setting.holdout):
        raise UserError(f"{ONE_HELD_OUT} Raise it, or leave it out and tuning holds classes out.")
    split = draw_split(dataset, setting, seed)
    if len(large_enough(dataset, split.validation, setting)) >= 2:
        return 0
    count = min(setting.way, len(split.train) - setting.way - 1)
    if count < 2:
        raise Infeasible(
            f"it has no validation classes, and holding two out at {setting.way}-way needs "
            f"{setting.way + 3} training classes, where it has {len(split.train)}"
        )
    for draw in range(DRAWS):
        drawn = draw_split(dataset, replace(setting, holdout=setting.holdout + count), seed + draw)
        if len(large_enough(dataset, drawn.validation, setting)) < 2:
            raise Infeasible(
                f"fewer than two of its held-out classes have {setting.per_class} examples"
            )
    return count


def _add_study(
    plan: StudyPlan,
    candidates: Candidates,
    position: int,
    source: Source,
    dataset: Dataset,
    setting: Setting,
    held_out: int,
    seed: int,
) -> None:
    entry, trials = candidates.entry, []
    trial_setting = replace(setting, holdout=setting.holdout + held_out)
    for number, params in enumerate(candidates.params):
        run = make_run(entry.method, params, source, dataset, trial_setting)
        run = replace(run, setting=run.identity.training_setting, is_trial=True)
        draws = (replace(run, seed=seed + draw) for draw in range(DRAWS if held_out else 1))
        trials.append(Trial(entry.name, number, tuple(draws)))
    plan.trials |= {trial.id: trial for trial in trials}
    plan.studies.append(
        StudyRecord(
            entry=entry.name,
            dataset=source.name,
            way=setting.way,
            shot=setting.shot,
            class_percent=setting.class_percent,
            label_percent=setting.label_percent,
            split=setting.split,
            holdout=setting.holdout,
            inductive=setting.inductive,
            title=entry.title,
            dataset_title=source.title,
            generated=source.generated,
            fingerprint=fingerprint_without_test(dataset, setting.split),
            held_out=held_out,
            fixed={key: trials[0].draws[0].params[key] for key in entry.values(source.name)},
            space=to_jsonable_python(candidates.space),
            trial_ids=[trial.id for trial in trials],
            exhaustive=candidates.exhaustive,
            position=position,
        )
    )
