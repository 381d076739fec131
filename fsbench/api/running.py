"""Running suites and single methods, and looking at datasets and episodes."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import torch
from threadpoolctl import threadpool_limits

from fsbench.api.reading import table
from fsbench.data.catalogue import CATALOGUE
from fsbench.data.dataset import Dataset
from fsbench.errors import UserError
from fsbench.methods.base import Method
from fsbench.methods.registry import available_methods
from fsbench.names import resolve
from fsbench.protocol.episodes import LabelledEpisodes
from fsbench.protocol.problem import Problem
from fsbench.protocol.scoring import score
from fsbench.runner.devices import parse_devices
from fsbench.runner.invocation import Invocation, Options
from fsbench.runner.records import episode_rows
from fsbench.store.connection import database_path
from fsbench.suite.schema import SuiteFile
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
    db: str | Path | None = None,
) -> pd.DataFrame:
    """Run a suite and store it, as `fsbench run` does, and return its table.

    If a run fails or lacks data, the rest are stored, and then this raises.
    """
    loaded = load_suite(suite, datasets=datasets, methods=methods, seeds=seeds)
    options = Options(jobs=jobs, devices=devices, rerun=rerun)
    tally = Invocation(loaded, database_path(db), options).run()
    if tally.failed or tally.lacking:
        raise UserError(f"{loaded.name}: {tally}")
    return table(suite=loaded.name, db=db)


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
) -> LabelledEpisodes:
    """The test episodes that every method meets in this setting, with their answers."""
    return _problem(
        dataset, seed, ways=way, shots=shot, query=query, episodes=episodes
    ).test_episodes


def evaluate(
    method: str | type[Method],
    dataset: str | Dataset,
    *,
    way: int,
    shot: int,
    query: int = 5,
    episodes: int = 200,
    availability: tuple[float, float] = (100, 100),
    holdout: int = 0,
    seed: int = 0,
    params: Mapping[str, Any] | None = None,
    device: str = "cpu",
) -> pd.DataFrame:
    """Train and test one method in this process, and return its episodes. Nothing is stored."""
    if isinstance(method, str):
        methods = available_methods()
        method = methods[resolve(method, methods, "method")].load()
    checked = validated(method.Params, params or {}, "parameter")
    keys = {"query": query, "episodes": episodes, "holdout": holdout}
    problem = _problem(dataset, seed, ways=way, shots=shot, availability=[[*availability]], **keys)
    if method.task != problem.dataset.task:
        raise UserError(f"The method classifies {method.task}s, not {problem.dataset.task}s.")
    threads = torch.get_num_threads()
    try:
        # One thread, as in a suite, so that the numbers are the same.
        torch.set_num_threads(1)
        with threadpool_limits(1):
            model = method.fitted(checked, problem, torch.device(parse_devices(device)[0]))
            outcome = score(model.evaluate, problem.test_episodes)
    finally:
        torch.set_num_threads(threads)
    return pd.DataFrame(episode_rows(problem, outcome))


def _problem(dataset: str | Dataset, seed: int, **keys: Any) -> Problem:
    """The arguments are checked as a suite's keys are."""
    file = validated(SuiteFile, {"datasets": "", "methods": "", "seeds": [seed], **keys})
    [setting] = file.settings()
    return Problem(load_dataset(dataset) if isinstance(dataset, str) else dataset, setting, seed)
