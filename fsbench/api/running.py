"""Running suites, and looking at datasets and episodes."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fsbench.data.catalogue import CATALOGUE
from fsbench.data.dataset import Dataset
from fsbench.errors import UserError
from fsbench.names import resolve
from fsbench.protocol.conditions import check_testable
from fsbench.protocol.episodes import LabelledEpisodes
from fsbench.protocol.problem import Problem
from fsbench.protocol.setting import AS_IN_TRAINING, Condition, Setting
from fsbench.runner.invocation import Invocation
from fsbench.runner.scheduling import Options
from fsbench.store.connection import database_path
from fsbench.suite.schema import MOST_SPLITS, ConditionKeys, SuiteFile
from fsbench.suite.sources import suite_sources
from fsbench.suite.suite import load_suite
from fsbench.validation import validated


def run(
    suite: str | Path,
    *,
    datasets: Sequence[str] = (),
    methods: Sequence[str] = (),
    seeds: int | None = None,
    jobs: int | None = None,
    devices: str = "auto",
    rerun: bool = False,
    save: Sequence[str] = (),
    plugins: Sequence[str | Path] = (),
    db: str | Path | None = None,
) -> pd.DataFrame:
    """Run a suite and store it, as `fsbench run` does, and return its table.

    If a run fails or lacks data, the rest are stored, and then this raises.
    """
    files = [*map(Path, [plugins] if isinstance(plugins, str | Path) else plugins)]
    loaded = load_suite(
        suite, datasets=datasets, methods=methods, seeds=seeds, save=save, plugins=files
    )
    options = Options(jobs=jobs, devices=devices, rerun=rerun)
    invocation = Invocation(loaded, database_path(db), options)
    tally = invocation.run()
    if tally.failed or tally.lacking:
        raise UserError(f"{loaded.name}: {tally}")
    return pd.DataFrame(invocation.table().records)


def load_dataset(name: str, *, suite: str | Path | None = None) -> Dataset:
    """A built-in dataset, or one of a suite's."""
    sources = CATALOGUE | (suite_sources(suite) if suite else {})
    return sources[resolve(name, sources, "dataset")].load()


def draw_episodes(
    dataset: str | Dataset,
    *,
    way: int,
    shot: int,
    query: int = 5,
    episodes: int = 200,
    seed: int = 0,
    split: int = 0,
) -> LabelledEpisodes:
    """The test episodes that every method meets in this setting, with their answers."""
    return make_problem(
        dataset, seed, split, ways=way, shots=shot, query=query, episodes=episodes
    ).test_episodes


def make_problem(dataset: str | Dataset, seed: int, split: int, **keys: Any) -> Problem:
    seed = int(seed) if isinstance(seed, np.integer) else seed
    if not isinstance(split, int | np.integer) or not 0 <= split < MOST_SPLITS:
        raise UserError(f"`split` is a whole number from 0 to {MOST_SPLITS - 1}, not {split!r}.")
    setting = replace(checked_setting(seeds=[seed], **keys), split=int(split))
    loaded = load_dataset(dataset) if isinstance(dataset, str) else dataset
    check_testable(loaded, setting, AS_IN_TRAINING, seed)
    return Problem(loaded, setting, seed)


def checked_setting(**keys: Any) -> Setting:
    """The arguments are checked as a suite's keys are."""
    setting, *others = validated(
        SuiteFile, {"datasets": "", "methods": "", **_plain(keys)}
    ).settings()
    if others:
        raise UserError("Give one way and one shot. For several, call it once for each.")
    return setting


def checked_condition(**keys: Any) -> Condition:
    condition, *others = validated(ConditionKeys, _plain(keys)).conditions()
    if others:
        raise UserError("Give one level of each condition. For several, call it once for each.")
    return condition


def _plain(keys: dict[str, Any]) -> dict[str, Any]:
    """A number from a DataFrame or an array is NumPy's."""
    return {key: v.item() if isinstance(v, np.generic) else v for key, v in keys.items()}
